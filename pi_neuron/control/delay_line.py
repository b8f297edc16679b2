"""The recent past of one value."""

from collections import deque
from collections.abc import Iterator

from pi_neuron.timing import INSTANT, NEVER

# At most about this many points are kept. Changes closer together than delay / POINTS are merged into one point.
POINTS = 1024


class DelayLine:
    """Gives a value as it was `delay` seconds ago. Until that much time has passed, the first value stands in."""

    def __init__(self, delay: float) -> None:
        self._delay = delay
        self._points = deque[tuple[float, float]]()  # each (time, value), oldest first

    def add(self, at: float, value: float) -> None:
        points = self._points
        if len(points) > 1 and at - points[-1][0] <= self._delay / POINTS:
            points[-1] = (points[-1][0], value)
        else:
            points.append((at, value))

    def clear(self) -> None:
        self._points.clear()

    def held(self, now: float, present: float) -> float:
        """Note the present value and return the past one, for a value that holds between its changes."""
        if not self._points or present != self._points[-1][1]:
            self.add(now, present)
        self._drop_before(now)
        return self._points[0][1]

    def interpolated(self, now: float) -> float:
        """The past value on the straight line between the points around it."""
        self._drop_before(now)
        (start, value), past = self._points[0], now - self._delay
        if len(self._points) == 1 or past <= start:
            return value
        end, next_value = self._points[1]
        return value + (next_value - value) * (past - start) / (end - start)

    def arrivals(self, now: float) -> Iterator[tuple[float, float]]:
        """Yield each change whose delay has ended since the last call, as the time of that end and the value."""
        while (at := self.next_change) <= now + INSTANT:
            self._points.popleft()
            yield at, self._points[0][1]

    @property
    def next_change(self) -> float:
        """When `held` will next give another value."""
        return self._points[1][0] + self._delay if len(self._points) > 1 else NEVER

    def _drop_before(self, now: float) -> None:
        points, past = self._points, now - self._delay + INSTANT
        while len(points) > 1 and points[1][0] <= past:
            points.popleft()
