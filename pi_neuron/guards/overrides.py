"""Overrides: a value set by hand, in place of the network's, until it expires."""

from collections.abc import Sequence
from math import isnan, nan

from pi_neuron.guards.guard import Guard, Setup
from pi_neuron.guards.output import GuardedOutput
from pi_neuron.guards.reason import OVERRIDE
from pi_neuron.timing import NEVER


class Overrides(Guard):
    name = "overrides"
    reason = OVERRIDE
    remembers = False

    def __init__(self, setup: Setup) -> None:
        self._outputs = list(setup.outputs.values())
        self._first_end = NEVER

    @property
    def is_idle(self) -> bool:
        return all(isnan(output.override) for output in self._outputs)

    def apply(self, now: float, readings: Sequence[float]) -> None:
        self._first_end = NEVER
        for output in self._outputs:
            if isnan(output.override):
                continue
            if now >= output.override_ends:
                output.override, output.override_ends = nan, NEVER
            else:
                self.hold(output, output.override, output.override_ends)
                self._first_end = min(self._first_end, output.override_ends)

    def follow(self, now: float) -> float:
        return self._first_end  # it ends on time even while another guard holds the output

    def explain(self, output: GuardedOutput, readings: Sequence[float]) -> str:
        return "Overridden by hand"
