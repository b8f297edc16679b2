"""One output as the guards see it."""

from math import nan

from pi_neuron.devices.driver import Output
from pi_neuron.guards.reason import UNBOUND, Reason
from pi_neuron.timing import NEVER

NO_GUARD = 0


class GuardedOutput:
    """What the output does now, and the decision that the guards are making for it. NaN means none."""

    saved = ("value", "level", "switched_at", "override", "override_ends")

    def __init__(self, name: str, part: Output, now: float) -> None:
        self.name, self.part, self.safe = name, part, part.safe
        self.pulsed = bool(part.pulse_period)
        self.bound = False  # whether the model has this output

        self.value = part.safe
        self.level = part.safe  # what the driver is given: the value, or 0 or 1 for a pulsed output
        # A start counts as a switch, so that restarts cannot short-cycle a compressor.
        self.switched_at = now
        self.override, self.override_ends = nan, NEVER

        # Each step starts these afresh from the network's proposal.
        self.proposal = nan
        self.wanted = part.safe
        self.reason: Reason = UNBOUND
        self.cause = NO_GUARD  # the number of the guard that decided
        self.until = NEVER  # when the reason ends, where a timer decides
        self.forced: float | None = None  # what a stop, a cut-off or a fault demands
        self.faulted = False
