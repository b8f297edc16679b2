"""The stop, which holds every output safe until a resume."""

from collections.abc import Sequence

from pi_neuron.guards.guard import Guard, Setup
from pi_neuron.guards.output import GuardedOutput
from pi_neuron.guards.reason import Reason


class Stop(Guard):
    name = "stop"
    reason = Reason.stopped
    saved = ("stopped",)
    remembers = False

    def __init__(self, setup: Setup) -> None:
        self._outputs = list(setup.outputs.values())
        self.stopped = False

    def apply(self, now: float, readings: Sequence[float]) -> None:
        if self.stopped:
            for output in self._outputs:
                self.force(output, output.safe)

    def explain(self, output: GuardedOutput, readings: Sequence[float]) -> str:
        return "Held safe by the stop"
