"""Why an output has its value."""

from enum import IntEnum


class Reason(IntEnum):
    """Recordings hold these numbers, so add to the end and never renumber."""

    network = 0
    override = 1
    unbound = 2
    stopped = 3
    cutoff = 4
    fault = 5
    max_on = 6
    interlock = 7
    limit = 8
    min_on = 9
    min_off = 10
    slew = 11


# Looking up a member on an enum is slow, and every tick needs these.
NETWORK, OVERRIDE, UNBOUND = Reason.network, Reason.override, Reason.unbound
