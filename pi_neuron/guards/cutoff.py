"""`[[cutoffs]]`: force an output while a reading is past a threshold."""

from collections.abc import Iterator, Sequence
from math import isnan
from typing import Self

from pi_neuron.config.cutoffs import Cutoff
from pi_neuron.guards.guard import Guard, Setup
from pi_neuron.guards.output import GuardedOutput
from pi_neuron.guards.reason import Reason


class CutoffGuard(Guard):
    reason = Reason.cutoff
    saved = ("tripped", "latched")

    @classmethod
    def build(cls, setup: Setup) -> Iterator[Self]:
        # The last guard to speak wins, and that must be the first that the config lists.
        return (cls(cutoff, setup) for cutoff in reversed(setup.config.cutoffs))

    def __init__(self, cutoff: Cutoff, setup: Setup) -> None:
        self.cutoff, self.output = cutoff, setup.outputs[cutoff.output]
        self.name = f"{cutoff.output}.cutoff.{cutoff.input}{'>' if cutoff.direction > 0 else '<'}{cutoff.threshold:g}"
        self._input = list(setup.config.inputs).index(cutoff.input)
        self._unit = setup.config.inputs[cutoff.input].unit
        self._value = self.output.safe if cutoff.value is None else cutoff.value
        self._fault_value = self.output.safe if cutoff.fault_value is None else cutoff.fault_value
        self._direction = cutoff.direction
        self._trip = cutoff.direction * cutoff.threshold
        self._release = self._trip if cutoff.release is None else cutoff.direction * cutoff.release
        self.tripped = self.latched = False

    def apply(self, now: float, readings: Sequence[float]) -> None:
        output, level = self.output, self._direction * readings[self._input]
        if isnan(level):
            self.force(output, self._fault_value)
            if output.faulted and self._fault_value == output.safe:
                output.reason = Reason.fault  # the dead sensor alone explains the result
            return
        if level > self._trip:
            self.tripped, self.latched = True, self.cutoff.latch
        elif level <= self._release:
            self.tripped = False
        if self.tripped or self.latched:
            self.force(output, self._value)

    def would_hold(self, readings: Sequence[float]) -> bool:
        """Whether these readings keep the cut-off in force, once it has tripped."""
        return not self._direction * readings[self._input] <= self._release

    def explain(self, output: GuardedOutput, readings: Sequence[float]) -> str:
        cutoff, reading = self.cutoff, readings[self._input]
        if isnan(reading):
            holder = "safe by a fault" if output.reason is Reason.fault else "by a cut-off"
            return f"Held {holder}: no valid reading of {cutoff.input}"
        side = "above" if self._direction > 0 else "below"
        end = "a resume" if self.latched else f"it is back at {self._with_unit(self._direction * self._release)}"
        event = f"{cutoff.input} went {side} {self._with_unit(cutoff.threshold)} and is {self._with_unit(reading)}"
        return f"Held by a cut-off: {event}; it holds until {end}"

    def _with_unit(self, value: float) -> str:
        return f"{value:.4g} {self._unit or ''}".rstrip()
