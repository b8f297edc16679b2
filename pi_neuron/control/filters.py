"""One input's calibration, range check, median and smoothing, in that order."""

from collections import deque
from math import exp, isnan, nan
from sys import float_info

from pi_neuron.devices.driver import Input
from pi_neuron.timing import NEVER

# After this many time constants, less than a billionth of a step is left.
SETTLED_AFTER = 21


class LowPass:
    """A first-order filter on a held value. It is solved exactly, so it can be read at any time."""

    def __init__(self, time_constant: float) -> None:
        self._time_constant = time_constant
        self._start = self._held = self._since = nan
        self.settled_at = -NEVER

    def hold(self, value: float, at: float) -> None:
        """Move towards `value` from now on. The first value is taken as it is."""
        if value != self._held:
            start = value if isnan(self._held) else self.at(at)
            self._held = value
            self.jump_to(start, at)

    def jump_to(self, value: float, at: float) -> None:
        """Set the filter's output, which then moves towards the held value again."""
        self._start, self._since = value, at
        self.settled_at = -NEVER if value == self._held else at + SETTLED_AFTER * self._time_constant

    @property
    def start(self) -> tuple[float, float]:
        """The output from which it is moving, and the time of that. `jump_to` takes them back."""
        return self._start, self._since

    def at(self, now: float) -> float:
        if now >= self.settled_at:
            return self._held
        left = exp((self._since - now) / self._time_constant) if now > self._since else 1.0
        start, held = self._start, self._held
        value = left * start + (1 - left) * held
        # Rounding may carry it past an end, and so out of the range that requirements are proved for.
        low, high = (start, held) if start < held else (held, start)
        return low if value < low else high if value > high else value

    def forget(self) -> None:
        self._held, self.settled_at = nan, -NEVER


class Filters:
    def __init__(self, part: Input) -> None:
        self._calibrated = part.calibrated if part.calibration else None
        self._low, self._high = part.valid_range or (-float_info.max, float_info.max)
        self._recent = deque[float](maxlen=part.median) if part.median > 1 else None
        self.low_pass = LowPass(part.smoothing) if part.smoothing else None

    def take(self, raw: float, at: float) -> float:
        """Return the input's value at this moment, or NaN for a reading that is not valid and so is ignored."""
        value = self._calibrated(raw) if self._calibrated else raw
        if not self._low <= value <= self._high:
            return nan
        if self._recent is not None:
            self._recent.append(value)
            ordered = sorted(self._recent)
            value = ordered[len(ordered) // 2] / 2 + ordered[(len(ordered) - 1) // 2] / 2
        if self.low_pass:
            self.low_pass.hold(value, at)
            return self.low_pass.at(at)
        return value

    def forget(self) -> None:
        """Empty the filters, so that readings from before a fault do not linger."""
        if self.low_pass:
            self.low_pass.forget()
        if self._recent is not None:
            self._recent.clear()
