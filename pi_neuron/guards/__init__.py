"""The guards, which decide what becomes of the network's proposals."""
