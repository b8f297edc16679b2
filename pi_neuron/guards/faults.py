"""Faults: an output goes safe when an input that it needs has no reading, or the network has no result."""

from collections.abc import Sequence
from math import isnan

from pi_neuron.guards.guard import Guard, Setup
from pi_neuron.guards.output import GuardedOutput
from pi_neuron.guards.reason import OVERRIDE, UNBOUND, Reason


class Faults(Guard):
    name = "faults"
    reason = Reason.fault
    remembers = False

    def __init__(self, setup: Setup) -> None:
        inputs = setup.config.inputs
        self._names = list(inputs)
        self._vital = [index for index, part in enumerate(inputs.values()) if part.fallback is None]
        self._needs = {
            output: self._vital if output.part.needs is None else list(map(self._names.index, output.part.needs))
            for output in setup.outputs.values()
        }
        self.overflowed = False  # whether the network's result is not finite

    def apply(self, now: float, readings: Sequence[float]) -> None:
        if not (self.overflowed or isnan(sum(readings))):
            return
        for output, needs in self._needs.items():
            if output.reason is OVERRIDE and output.part.override_on_fault:
                continue
            lacks_proposal = output.bound and isnan(output.proposal)
            if self.overflowed or lacks_proposal or any(isnan(readings[index]) for index in needs):
                output.faulted = True
                if output.bound or output.reason is not UNBOUND:
                    self.force(output, output.safe)
                else:
                    output.forced = output.safe  # "unbound" remains the better reason

    def explain(self, output: GuardedOutput, readings: Sequence[float]) -> str:
        for candidates in (self._needs[output], self._vital):
            if faulted := [self._names[index] for index in candidates if isnan(readings[index])]:
                return f"Held safe by a fault: no valid reading of {', '.join(faulted)}"
        return "Held safe by a fault: the network's result is not finite"
