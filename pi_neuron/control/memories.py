"""A model's own memory: inputs that it works out from the past of a config input or a guarded output."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import isnan, nan

from pi_neuron.control.delay_line import DelayLine
from pi_neuron.control.filters import LowPass
from pi_neuron.timing import INSTANT, NEVER

# The shortest delay or smoothing. With less, an output could feed back into the network within one step.
SHORTEST = 10 * INSTANT


@dataclass(frozen=True)
class BoundMemory:
    """What one memory holds. Two models whose memories are equal can share them."""

    label: int  # a checksum of its source's name and its options, which names it in the history
    source: int  # the index among the config's inputs, or among its outputs if `of_output`
    of_output: bool
    smoothing: float
    delay: float
    # Whether the source is read only when the network runs. That is so for a smoothed input, which changes on every
    # step and would otherwise make the memory depend on the number of steps.
    is_sampled: bool


class Memory:
    """A source's value, delayed and then smoothed. Both are solved exactly, so it needs steps only at changes."""

    saved = ("held", "start", "start_time")  # what `save` gives: the source's value, and where the smoothing stands

    def __init__(self, bound: BoundMemory) -> None:
        self.bound = bound
        self._line = DelayLine(bound.delay if bound.smoothing else max(bound.delay, SHORTEST))
        self._low_pass = LowPass(max(bound.smoothing, SHORTEST)) if bound.smoothing else None
        self._present = self._past = nan

    @property
    def is_empty(self) -> bool:
        return isnan(self._present)

    def note(self, value: float, at: float) -> None:
        """Take the value that the source has from `at` on. NaN is a fault, after which the memory starts afresh."""
        if value == self._present:
            return
        if isnan(value):
            self._line.clear()
            self._past = nan
            if self._low_pass:
                self._low_pass.forget()
        else:
            if self.is_empty:
                self._arrive(at, value)
            self._catch_up(at)
            self._line.add(at, value)
        self._present = value

    def at(self, now: float) -> float:
        self._catch_up(now)
        return self._low_pass.at(now) if self._low_pass else self._past

    def next_change(self, now: float) -> float:
        """When its value may next change, if the source holds still."""
        self._catch_up(now)
        return now if self._low_pass and now < self._low_pass.settled_at else self._line.next_change

    def save(self) -> tuple[float, float, float]:
        return self._present, *(self._low_pass.start if self._low_pass else (nan, nan))

    def restore(self, state: Mapping[str, float]) -> bool:
        """Go on from a saved state, and return whether that was possible. The past that a delay needs is not saved."""
        held, start, start_time = (state.get(name, nan) for name in state_names(self.bound.label))
        if self.bound.delay or self._low_pass is None or isnan(held + start + start_time):
            return False
        self.note(held, start_time)
        self._low_pass.jump_to(start, start_time)
        return True

    def _catch_up(self, now: float) -> None:
        if self._line.next_change != NEVER:
            for at, value in self._line.arrivals(now):
                self._arrive(at, value)

    def _arrive(self, at: float, value: float) -> None:
        self._past = value
        if self._low_pass:
            self._low_pass.hold(value, at)


def state_names(label: int) -> list[str]:
    """The names under which a memory's state is saved."""
    return [f"memory.{label:08x}.{key}" for key in Memory.saved]


def carried_over(wanted: Sequence[BoundMemory], old: Sequence[Memory]) -> list[Memory]:
    """Make a new model's memories. Any that the old model also had is reused, so that the outputs do not jump."""
    kept = {memory.bound: memory for memory in old}
    return [kept.get(bound) or Memory(bound) for bound in wanted]
