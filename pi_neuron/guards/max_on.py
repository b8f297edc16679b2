"""`max_on`: the longest time on, after which the output rests for `min_off`."""

from collections.abc import Sequence

from pi_neuron.guards.guard import OutputGuard, Setup
from pi_neuron.guards.output import GuardedOutput
from pi_neuron.guards.reason import Reason
from pi_neuron.timing import NEVER
from pi_neuron.validation import write_duration


class MaxOn(OutputGuard):
    reason = Reason.max_on
    saved = ("resting",)

    @staticmethod
    def is_needed(output: GuardedOutput, setup: Setup) -> bool:
        return output.part.max_on is not None

    def __init__(self, output: GuardedOutput, setup: Setup) -> None:
        super().__init__(output, setup)
        self._max_on, self._rest = output.part.max_on or NEVER, output.part.min_off
        self.resting = False

    def apply(self, now: float, readings: Sequence[float]) -> None:
        output = self.output
        if not output.wanted:
            return
        if output.value:
            if now >= output.switched_at + self._max_on:
                self.resting = True
                self.hold(output, 0.0, now + self._rest)
        elif self.resting and now < (end := output.switched_at + self._rest):
            self.hold(output, 0.0, end)

    def follow(self, now: float) -> float:
        if not self.output.value:
            return NEVER
        self.resting = False
        return self.output.switched_at + self._max_on

    def explain(self, output: GuardedOutput, readings: Sequence[float]) -> str:
        return f"Resting after its longest time on of {write_duration(self._max_on)}"
