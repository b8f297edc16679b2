"""One input's readings, calibrated, checked and filtered, in that order."""

from collections import deque
from math import expm1
from sys import float_info

from pi_neuron.devices.driver import Input
from pi_neuron.guards.guard import NAN


class Conditioner:
    def __init__(self, part: Input) -> None:
        self._calibrated = part.calibrated if part.calibration else None
        self._low, self._high = part.valid_range or (-float_info.max, float_info.max)
        self._recent = deque[float](maxlen=part.median) if part.median > 1 else None
        self._time_constant = part.smoothing
        self._smoothed = self._smoothed_at = NAN

    def take(self, raw: float, at: float) -> float:
        """The input's new value, or NaN for a reading that is not valid and so reaches no filter."""
        value = self._calibrated(raw) if self._calibrated else raw
        if not self._low <= value <= self._high:
            return NAN
        if self._recent is not None:
            self._recent.append(value)
            ordered = sorted(self._recent)
            value = ordered[len(ordered) // 2] / 2 + ordered[(len(ordered) - 1) // 2] / 2
        if self._time_constant:
            if self._smoothed == self._smoothed:
                share = -expm1(min(self._smoothed_at - at, 0.0) / self._time_constant)
                value = self._smoothed + share * (value - self._smoothed)
            self._smoothed, self._smoothed_at = value, at
        return value

    def forget(self) -> None:
        """After a fault, readings from before it must not linger in a filter."""
        self._smoothed = NAN
        if self._recent is not None:
            self._recent.clear()
