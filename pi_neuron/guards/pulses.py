"""Time-proportioning: the pulses of a `slow_pwm` relay."""

from pi_neuron.guards.guard import Setup
from pi_neuron.guards.min_on import MinOn
from pi_neuron.guards.output import GuardedOutput
from pi_neuron.timing import NEVER

# With no minimum times, a tiny duty would otherwise ask for a pulse of no length.
SHORTEST_PHASE = 1e-5


class Pulses(MinOn):
    """Switches the relay on for the value's share of each period.

    `min_on` and `min_off` hold for each pulse and gap. `max_on` and interlocks watch the value.
    """

    saved = ("level_since", "has_pulsed")

    @staticmethod
    def is_needed(output: GuardedOutput, setup: Setup) -> bool:
        return output.pulsed

    def __init__(self, output: GuardedOutput, setup: Setup) -> None:
        super().__init__(output, setup)
        self._period, self._min_off = output.part.pulse_period or 0.0, output.part.min_off
        self.level_since = output.switched_at
        self.has_pulsed = bool(output.level)

    @property
    def on_since(self) -> float:
        return self.level_since

    def follow(self, now: float) -> float:
        output = self.output
        level = output.level
        if not output.value or output.forced == output.value == output.safe:
            level = output.value
        elif now >= self._phase_end():
            level = 1.0 - level
        if level != output.level:
            output.level, self.level_since, self.has_pulsed = level, now, True
        return self._phase_end() if output.value else NEVER

    def _phase_end(self) -> float:
        """When the present pulse or gap ends. One that would be too short stretches the whole period."""
        duty, on = self.output.value, self.output.level
        if duty == 1.0 or not self.has_pulsed:  # the first pulse need not wait for a whole gap
            return NEVER if on else self.level_since + self._min_off
        period = max(self._period, self._min_on / duty, self._min_off / (1.0 - duty))
        length = max(duty * period, self._min_on) if on else max((1.0 - duty) * period, self._min_off)
        return self.level_since + max(length, SHORTEST_PHASE)
