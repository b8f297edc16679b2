"""Live control: the clock, the pins, the shared state and the link's messages."""
