"""The names of the columns in a recorded history, other than the inputs and outputs themselves."""

TIME, STOPPED = "time", "stopped"

# These follow an output's name.
PROPOSAL, OVERRIDE, LEVEL, SINCE, REASON = ".network", ".override", ".level", ".since", ".guard"
SUFFIXES = (PROPOSAL, OVERRIDE, LEVEL, SINCE, REASON)

# This goes before the name of each number in the guards' saved state.
STATE = "state."
CLOCK = STATE + "clock"  # the row's time on the clock that the saved state uses
