"""`deadband`: small values count as 0."""

from collections.abc import Sequence

from pi_neuron.guards.guard import OutputGuard, Setup
from pi_neuron.guards.output import GuardedOutput
from pi_neuron.guards.reason import UNBOUND

# The default for an output with a timer or an interlock. A sigmoid never quite reaches 0, so it would never be off.
DEFAULT_WITH_TIMERS = 0.01


def width_of(output: GuardedOutput, setup: Setup) -> float:
    if output.part.switch_thresholds:
        return 0.0
    stated = output.part.stated_deadband
    return DEFAULT_WITH_TIMERS * setup.has_timers(output) if stated is None else stated


class Deadband(OutputGuard):
    remembers = False

    @staticmethod
    def is_needed(output: GuardedOutput, setup: Setup) -> bool:
        return width_of(output, setup) > 0

    def __init__(self, output: GuardedOutput, setup: Setup) -> None:
        super().__init__(output, setup)
        self._width = width_of(output, setup)

    def apply(self, now: float, readings: Sequence[float]) -> None:
        output = self.output
        if 0 < abs(output.wanted) < self._width and output.forced is None and output.reason is not UNBOUND:
            output.wanted, output.cause = 0.0, self.number

    def explain(self, output: GuardedOutput, readings: Sequence[float]) -> str:
        return f"Off: it is asked for less than its deadband of {self._width:g}"
