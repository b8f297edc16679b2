"""`min_on`: the shortest time on. For a pulsed output, `Pulses` keeps it."""

from collections.abc import Sequence

from pi_neuron.guards.guard import OutputGuard, Setup
from pi_neuron.guards.output import GuardedOutput
from pi_neuron.guards.reason import Reason
from pi_neuron.validation import write_duration


class MinOn(OutputGuard):
    reason = Reason.min_on

    @staticmethod
    def is_needed(output: GuardedOutput, setup: Setup) -> bool:
        return output.part.min_on > 0 and not output.pulsed

    def __init__(self, output: GuardedOutput, setup: Setup) -> None:
        super().__init__(output, setup)
        self._min_on = output.part.min_on
        self._low, self._high = output.part.range_within_limits

    @property
    def on_since(self) -> float:
        return self.output.switched_at

    def apply(self, now: float, readings: Sequence[float]) -> None:
        output = self.output
        if output.level and not output.wanted and output.forced is None and now < (end := self.on_since + self._min_on):
            self.hold(output, min(max(output.value, self._low), self._high), end)

    def explain(self, output: GuardedOutput, readings: Sequence[float]) -> str:
        return f"Kept on by its minimum on time of {write_duration(self._min_on)}"
