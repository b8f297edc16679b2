"""The names of the columns in a recorded history, other than the inputs and outputs themselves."""

TIME, STOPPED = "time", "stopped"

# These follow an output's name.
PROPOSAL, OVERRIDE, LEVEL, SINCE, REASON = ".network", ".override", ".level", ".since", ".guard"
SUFFIXES = (PROPOSAL, OVERRIDE, LEVEL, SINCE, REASON)

# Only the summary rows of a long history have these. They follow an output's or an input's name, or `time`.
ON, SWITCHES, FAULT, LOW, HIGH, LENGTH = ".on", ".switches", ".fault", ".low", ".high", ".step"
STEP = TIME + LENGTH
STEP_SUFFIXES = (ON, SWITCHES, FAULT, LOW, HIGH, LENGTH)

# This goes before the name of each number in the guards' saved state.
STATE = "state."
CLOCK = STATE + "clock"  # the row's time on the clock that the saved state uses
MEMORY = STATE + "memory."  # goes before the columns that only a model with memories has
CONTINUES = STATE + "continues"  # 1 where the saved state does follow from the rows before
