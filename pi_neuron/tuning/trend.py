"""The level and slope of a noisy reading since a step, at whatever time scale, in bounded memory."""

import numpy as np

MOST_POINTS = 128


class Trend:
    """Keeps means of the readings. As time passes each covers more of them, so slow plants get more smoothing."""

    def __init__(self, time: float, reading: float) -> None:
        self._start = self._now = time
        self._points = np.array([[0.0, reading]])
        self._pending: list[tuple[float, float]] = []
        self._readings_per_point = 1
        self.first = self.level = reading  # `level` is the present reading, smoothed
        self.slope = 0.0  # per second, over the last quarter of the time

    @property
    def elapsed(self) -> float:
        return self._now - self._start

    def add(self, time: float, reading: float) -> None:
        self._now = time
        self._pending.append((self.elapsed, reading))
        if len(self._pending) < self._readings_per_point:
            return
        self._points = np.vstack([self._points, np.mean(self._pending, axis=0)])
        self._pending.clear()
        if len(self._points) == MOST_POINTS:
            self._points = (self._points[::2] + self._points[1::2]) / 2
            self._readings_per_point *= 2
        times, values = self._points[-max(3, len(self._points) // 4) :].T
        times = times - times.mean()
        self.slope = float(times @ values / (times @ times))
        self.level = float(values.mean() + self.slope * times[-1])

    def noise(self) -> float:
        """The standard deviation of one reading, from the second differences of the points."""
        bends = np.diff(self._points[:, 1], 2)
        return float(np.std(bends) * np.sqrt(self._readings_per_point / 6))
