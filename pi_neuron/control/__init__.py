"""The controller: readings and a time in, guarded outputs out. No clock and no I/O."""
