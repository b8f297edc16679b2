"""`min_off`: the shortest time off."""

from collections.abc import Sequence

from pi_neuron.guards.guard import OutputGuard, Setup
from pi_neuron.guards.output import GuardedOutput
from pi_neuron.guards.reason import Reason
from pi_neuron.validation import write_duration


class MinOff(OutputGuard):
    """It delays even a cut-off that switches the output on, unless on is the safe value."""

    reason = Reason.min_off

    @staticmethod
    def is_needed(output: GuardedOutput, setup: Setup) -> bool:
        return output.part.min_off > 0

    def __init__(self, output: GuardedOutput, setup: Setup) -> None:
        super().__init__(output, setup)
        self._min_off = output.part.min_off

    def apply(self, now: float, readings: Sequence[float]) -> None:
        output = self.output
        if output.wanted and not output.value and output.forced != output.safe:
            end = output.switched_at + self._min_off
            if now < end:
                self.hold(output, 0.0, end)

    def explain(self, output: GuardedOutput, readings: Sequence[float]) -> str:
        return f"Kept off by its minimum off time of {write_duration(self._min_off)}"
