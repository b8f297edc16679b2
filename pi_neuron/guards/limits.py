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

    def apply(self, now: float, readings: Sequence[float]) -> None:
        output = self.output
        wanted = output.wanted
        if self._low <= wanted <= self._high or output.forced is not None or output.reason is UNBOUND:
            return
        self.hold(output, self._low if wanted < self._low else self._high)

    def explain(self, output: GuardedOutput, readings: Sequence[float]) -> str:
        return f"Held at its limit: it may go from {self._low:g} to {self._high:g}"
