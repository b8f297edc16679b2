"""The times at which the loop's regular ticks fall."""

from math import floor, inf

NEVER = inf
# Times this close together are the same moment, so that rounding decides nothing.
INSTANT = 1e-6


class TickGrid:
    """One tick at `origin`, and another after each period."""

    def __init__(self, rate: float, origin: float) -> None:
        self.rate = rate
        self.period = 1 / rate
        self.origin = origin

    def count(self, time: float) -> int:
        """The number of the latest tick at or before `time`."""
        return floor((time - self.origin + INSTANT) * self.rate)

    def latest(self, time: float) -> float:
        """The latest tick at or before `time`."""
        return self.origin + self.count(time) * self.period

    def after(self, time: float) -> float:
        """The first tick after `time`."""
        return self.origin + (self.count(time) + 1) * self.period
