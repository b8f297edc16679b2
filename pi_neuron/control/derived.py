"""Inputs that are worked out from the past of another input or of an output."""

from collections.abc import Callable
from functools import partial
from math import isnan, nan
from typing import NamedTuple

from pi_neuron.config.schema import Config
from pi_neuron.control.delay_line import DelayLine
from pi_neuron.control.filters import Filters
from pi_neuron.control.readings import Readings
from pi_neuron.devices.driver import Input
from pi_neuron.guards.chain import GuardChain
from pi_neuron.timing import INSTANT, NEVER, TickGrid

# A sensor that stays silent for this many of its usual intervals is taken to be steady.
SILENT_AFTER = 3
# The same value again within this share of the usual interval is one reading that was sent twice.
REPEAT_WITHIN = 0.1


class Origin(NamedTuple):
    """An input or output that another input can be derived from."""

    read: Callable[[], float]
    is_output: bool = False
    follows_output: bool = False  # it is an output, or is itself derived from one
    read_at: Callable[[], float] | None = None  # for a sensor: the time of its latest reading


class Derived:
    """One `previous` or `rate` input.

    One that is derived from an output changes only on the regular ticks. Otherwise each extra step would feed that
    output back through the network once more.
    """

    def __init__(self, part: Input, source: Origin, ticks: TickGrid) -> None:
        self.source, self.delay = source, part.derived_delay or ticks.period
        self._combine, self._ticks = part.combine, ticks
        self.smoothing_ticks = ticks  # the ticks on which to step while smoothing has not settled
        self.is_watched = True  # false if only a model with a period reads it, so that smoothing needs no steps
        self._filters = Filters(part)
        # A median counts values, so it gets exactly one for each tick.
        self._counts_ticks = part.median > 1
        self._on_ticks_only = source.follows_output or self._counts_ticks
        # An output's value comes from the tick before, so it is one period old already.
        is_late = source.is_output and not part.is_rate_of_change
        self._line = DelayLine(max(self.delay - ticks.period, 0.0) if is_late else self.delay)
        self._slope = Slope(part, source.read_at) if part.is_rate_of_change and source.read_at else None
        self._tick = self._present = self.value = nan

    def update(self, now: float) -> float:
        """Return the value at this time. It is NaN while the source is faulted."""
        present = self.source.read()
        if isnan(present):
            self._forget()
            return nan
        if self._on_ticks_only:
            now = self._ticks.latest(now)
            if now == self._tick:
                return self.value
            self._tick = now
        self._present = present
        past = self._line.held(now, present)
        value = self._slope.update(now, present) if self._slope else None
        if value is None:
            value = self._combine(present, past)
        self.value = self._filters.take(value, now)
        return self.value

    def deadline(self, now: float) -> float:
        """The first tick on which the value may change without a new reading. Call it after the guards."""
        if isnan(self._present):
            return NEVER
        if self._counts_ticks or self.source.read() != self._present:
            return self._ticks.after(now)
        # While readings arrive, the slope between them decides the value, and the delay line does not.
        due = self._slope.ends if self._slope and self._slope.ends != NEVER else self._line.next_change
        if self.is_watched and (low_pass := self._filters.low_pass) and self._time(now) < low_pass.settled_at:
            due = min(due, self.smoothing_ticks.after(now))
        return due if due == NEVER else self._ticks.after(max(now, due - 2 * INSTANT))

    def assume(self, value: float, now: float) -> None:
        """Go on from a recorded value, whose past is unknown."""
        self.value = value
        if self._filters.low_pass and not isnan(value):
            self._filters.low_pass.jump_to(value, self._time(now))

    def _time(self, now: float) -> float:
        return self._tick if self._on_ticks_only else now

    def _forget(self) -> None:
        self._tick = self._present = self.value = nan
        self._line.clear()
        self._filters.forget()
        if self._slope:
            self._slope.forget()


class Slope:
    """A sensor's rate of change, from the straight lines between its readings.

    A sensor's value is a staircase, so its plain difference would jump between 0 and too high a rate.
    """

    def __init__(self, part: Input, read_at: Callable[[], float]) -> None:
        self._combine, self._read_at = part.combine, read_at
        self._line = DelayLine(part.derived_delay)
        self._delay = part.derived_delay
        self._last_read = self._last_value = self._interval = self._value = nan
        self.ends = NEVER  # when the next reading is overdue

    def update(self, now: float, present: float) -> float | None:
        """Return the rate, or None before the second reading and once the sensor has fallen silent."""
        at = self._read_at()
        if at == self._last_read:
            if now - at <= INSTANT and present != self._last_value:  # a second reading at the same moment
                self._add(at, present)
        elif not self._is_repeat(at, present):
            self._add(at, present)
            self._interval, self._last_read = at - self._last_read, at
            self.ends = NEVER if isnan(self._interval) else at + SILENT_AFTER * self._interval
        if now + INSTANT >= self.ends:
            self.ends = NEVER
        return None if self.ends == NEVER else self._value

    def forget(self) -> None:
        self._line.clear()
        self._last_read, self.ends = nan, NEVER

    def _is_repeat(self, at: float, value: float) -> bool:
        gap = at - self._last_read
        return gap < REPEAT_WITHIN * self._interval and gap < self._delay and value == self._last_value

    def _add(self, at: float, value: float) -> None:
        self._line.add(at, value)
        self._last_value, self._value = value, self._combine(value, self._line.interpolated(at))


def origins_of(config: Config, readings: Readings, guards: GuardChain) -> dict[str, Origin]:
    """Make an `Origin` for every input and output, by name."""
    origins = {output.name: Origin(partial(getattr, output, "value"), True, True) for output in guards.outputs}
    # Derived inputs go last, since each needs its source.
    for index, (name, part) in sorted(enumerate(config.inputs.items()), key=lambda item: bool(item[1][1].derived_from)):
        read = partial(readings.values.__getitem__, index)
        if part.derived_from:
            origins[name] = origins[part.derived_from]._replace(read=read, is_output=False)
        else:
            is_sensor = part.max_age is not None and not part.switched
            origins[name] = Origin(read, read_at=partial(readings.read_at.__getitem__, index) if is_sensor else None)
    return origins
