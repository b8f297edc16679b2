"""`limits`: the range that the network and overrides may use."""

from collections.abc import Sequence

from pi_neuron.guards.guard import OutputGuard, Setup
from pi_neuron.guards.output import GuardedOutput
from pi_neuron.guards.reason import UNBOUND, Reason


class Limits(OutputGuard):
    reason = Reason.limit
    remembers = False

    @staticmethod
    def is_needed(output: GuardedOutput, setup: Setup) -> bool:
        return output.part.switch_thresholds is None

    def __init__(self, output: GuardedOutput, setup: Setup) -> None:
        super().__init__(output, setup)
        self._low, self._high = output.part.range_within_limits
        # Limits that exclude 0 keep the output on, unless the config also states a deadband.
        self._may_be_off = bool(output.part.stated_deadband) and not self._low <= 0 <= self._high

    def apply(self, now: float, readings: Sequence[float]) -> None:
        output = self.output
        wanted = output.wanted
        if self._low <= wanted <= self._high or output.forced is not None or output.reason is UNBOUND:
            return
        if self._may_be_off and wanted * self._low <= 0:
            if wanted:
                self.hold(output, 0.0)  # the request is on the other side of 0
            return
        self.hold(output, self._low if wanted < self._low else self._high)

    def explain(self, output: GuardedOutput, readings: Sequence[float]) -> str:
        off = "be off, or " if self._may_be_off else ""
        return f"Held at its limit: it may {off}go from {self._low:g} to {self._high:g}"
