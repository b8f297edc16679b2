"""The guard of a time-proportioned relay."""

from pi_neuron.guards.guard import Decision, Guard, Reason
from pi_neuron.loop.clock import NEVER


class PulsedGuard(Guard):
    """`value` is the demand, which max_on and interlocks watch. min_on and min_off also hold for each pulse."""

    def resume(self, now: float, value: float, since: float = 0.0, reason: Reason = Reason.unbound) -> None:
        super().resume(now, value, since, reason)
        self.level = float(value == 1.0)
        self._level_since = self.switched_at
        self._has_pulsed = bool(self.level)

    def decide(self, now: float, proposed: float) -> Decision:
        before = self.level
        self.held_from = self._level_since if before else -NEVER
        decision = super().decide(now, proposed)
        self.level = before
        if self.value == 0.0 or (self.forced is not None and self.value == self.safe):
            self.level = self.value
        elif now - self._level_since >= self._phase_length():
            self.level = 1.0 - before
        if self.level != before:
            self._level_since, self._has_pulsed = now, True
        return decision

    def next_deadline(self) -> float:
        phase_ends = self._level_since + self._phase_length() if self.value else NEVER
        return min(super().next_deadline(), phase_ends)

    def _phase_length(self) -> float:
        """How long the present level lasts. A pulse or a gap that would be too short stretches the whole period."""
        duty = self.value
        if duty == 1.0 or not self._has_pulsed:  # the first pulse need not sit out a gap
            return NEVER if self.level else self.min_off
        period = max(self.output.pulse_period or 0.0, self.min_on / duty, self.min_off / (1.0 - duty))
        return max(duty * period, self.min_on) if self.level else max((1.0 - duty) * period, self.min_off)
