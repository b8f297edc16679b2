"""`slew`: the most that a value may change in a second."""

from collections.abc import Sequence
from math import copysign, nan

from pi_neuron.guards.guard import OutputGuard, Setup
from pi_neuron.guards.output import GuardedOutput
from pi_neuron.guards.reason import Reason
from pi_neuron.timing import NEVER

# A ramp that passes through 0 takes this value there, since exactly 0 would count as off and start min_off.
NEARLY_ZERO = 1e-12


class Slew(OutputGuard):
    """A ramp begins at once, and then moves only on the regular ticks.

    Otherwise an extra step just before a ramp turns round would carry it further, and those errors would add up.
    """

    reason = Reason.slew
    saved = ("moved_at", "ramping")

    @staticmethod
    def is_needed(output: GuardedOutput, setup: Setup) -> bool:
        return output.part.stated_slew is not None

    def __init__(self, output: GuardedOutput, setup: Setup) -> None:
        super().__init__(output, setup)
        self._rate, self._ticks = output.part.stated_slew or NEVER, setup.ticks
        self._low, self._high = output.part.range_within_limits
        self.moved_at = output.switched_at
        self.ramping = False
        self._before = self._on_the_way = nan

    def apply(self, now: float, readings: Sequence[float]) -> None:
        output = self.output
        self._before, self._on_the_way = output.value, nan
        if output.forced is not None:
            return
        elapsed = now - self.moved_at
        if self.ramping:
            if self._ticks.count(now) == self._ticks.count(self.moved_at):
                elapsed = 0.0
        elif elapsed > self._ticks.period:
            elapsed = self._ticks.period  # time at rest does not add up to a jump
        goal, most = output.wanted, self._rate * elapsed
        gap = goal - output.value
        if -most <= gap <= most:
            return
        reached = output.value + copysign(most, gap)
        if not reached and most:
            reached = copysign(NEARLY_ZERO, gap)
        if self._low <= reached <= self._high:
            self.hold(output, reached)
        elif self._low <= goal <= self._high:
            # Limits overrule slew, so a value outside them jumps to the nearer limit.
            self.hold(output, min(max(reached, self._low), self._high))
            output.reason = Reason.limit
        if output.wanted != goal:
            self._on_the_way = output.wanted

    def follow(self, now: float) -> float:
        value = self.output.value
        if value != self._before:
            self.moved_at = now
        self.ramping = value == self._on_the_way
        return self._ticks.after(now) if self.ramping else NEVER

    def explain(self, output: GuardedOutput, readings: Sequence[float]) -> str:
        return f"Ramping at its slew rate of {self._rate:g} a second"
