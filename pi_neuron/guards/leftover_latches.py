"""Latches from before a change of the config. They hold their outputs until a resume."""

from collections.abc import Sequence

from pi_neuron.guards.guard import Guard, Setup
from pi_neuron.guards.output import GuardedOutput
from pi_neuron.guards.reason import Reason


class LeftoverLatches(Guard):
    name = "leftover_latches"
    reason = Reason.cutoff
    remembers = False

    def __init__(self, setup: Setup) -> None:
        self._outputs = setup.outputs
        self.held: dict[str, float] = {}  # the value of each output, by name

    @property
    def is_idle(self) -> bool:
        return not self.held

    def apply(self, now: float, readings: Sequence[float]) -> None:
        for name in self.held:
            self.force(self._outputs[name], self.held[name])

    def explain(self, output: GuardedOutput, readings: Sequence[float]) -> str:
        return "Held by a cut-off that latched before the config was changed; it holds until a resume"
