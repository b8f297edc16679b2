"""`on_above` and `off_below`: turn a proposal into on or off."""

from collections.abc import Sequence
from math import isnan

from pi_neuron.guards.guard import OutputGuard, Setup
from pi_neuron.guards.output import GuardedOutput
from pi_neuron.guards.reason import NETWORK


class Hysteresis(OutputGuard):
    """Between the two thresholds, the output keeps what the network last asked for."""

    reason = NETWORK
    saved = ("on",)

    @staticmethod
    def is_needed(output: GuardedOutput, setup: Setup) -> bool:
        return output.part.switch_thresholds is not None

    def __init__(self, output: GuardedOutput, setup: Setup) -> None:
        super().__init__(output, setup)
        self._off_below, self._on_above = output.part.switch_thresholds or (0.5, 0.5)
        self.remembers = self._off_below != self._on_above
        self.on = output.safe

    def apply(self, now: float, readings: Sequence[float]) -> None:
        output = self.output
        proposal = output.proposal
        if proposal > self._on_above:
            self.on = 1.0
        elif proposal < self._off_below:
            self.on = 0.0
        elif isnan(proposal):
            self.on = output.safe
        if output.reason is NETWORK:
            output.wanted, output.cause = self.on, self.number

    def explain(self, output: GuardedOutput, readings: Sequence[float]) -> str:
        if self.on:
            return f"Follows the network: on until it asks for less than {self._off_below:g}"
        return f"Follows the network: off until it asks for more than {self._on_above:g}"
