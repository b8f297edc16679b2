"""A kettle whose thermostat overshoots, to explore and tune."""
