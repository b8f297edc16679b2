"""The twin: a linear model of how one reading responds to the outputs and to other readings."""

from dataclasses import dataclass, replace

import numpy as np

from pi_neuron.network.numbers import Array


@dataclass(frozen=True)
class Response:
    """How the reading responds to one source: a dead time, and then two first-order lags. Times are in seconds."""

    gain: float  # the reading's final change for each unit of the source
    lag: float  # in a finished twin, the longer of the two
    second_lag: float
    dead_time: float

    @property
    def reaction_time(self) -> float:
        """About how long it takes before the reading clearly moves."""
        return self.dead_time + min(self.lag, self.second_lag)

    def longer_lag_first(self) -> "Response":
        return replace(self, lag=max(self.lag, self.second_lag), second_lag=min(self.lag, self.second_lag))

    def step(self, times: Array) -> Array:
        """The change in the reading at these times after the source rose by 1."""
        elapsed = np.maximum(times - self.dead_time, 0.0)
        lag, second = self.lag, self.second_lag
        if abs(lag - second) < 1e-4 * second:  # the formula divides by their difference
            lag = second * (1 + 1e-4)
        shape: Array = (second * np.expm1(-elapsed / second) - lag * np.expm1(-elapsed / lag)) / (lag - second)
        return self.gain * shape


@dataclass(frozen=True)
class Twin:
    """The reading settles at `offset` plus each source times the gain of its response."""

    offset: float
    responses: dict[str, Response]  # by source: the goal's outputs, its `using`, and other goals' outputs that moved
    usual: dict[str, float]  # each source's mean in the recording
    noise: float  # the standard deviation of one reading
    resolution: float  # the steps in which the sensor reads, or 0
    interval: float  # seconds between readings

    @property
    def usual_reading(self) -> float:
        """Where the reading settles while each source is at its mean."""
        return self.offset + sum(each.gain * self.usual[name] for name, each in self.responses.items())


@dataclass(frozen=True)
class Fit:
    """A twin, and how well it follows the recording. In the arrays, NaN separates the stretches."""

    twin: Twin
    times: Array  # seconds from the start of the recording
    recorded: Array
    followed: Array  # what the twin predicts from the sources alone
    sources: dict[str, Array]
    error: float  # RMS of the difference
    held_out_error: float  # the same on the last quarter, of a twin that was fitted on the rest
    # If loads that were not measured moved the reading too: `held_out_error` with that slow drift taken off.
    held_out_error_without_drift: float | None
    rows_used: int
    rows_left_out: int  # gaps, faults, stops and upsets

    @property
    def recorded_range(self) -> tuple[float, float]:
        return float(np.nanmin(self.recorded)), float(np.nanmax(self.recorded))

    @property
    def seconds(self) -> float:
        return float(self.times[-1] - self.times[0])


def respond(response: Response, source: Array, step: float) -> Array:
    """The reading's change at the start of each sample, for a source that holds each value for `step` seconds.

    Before its first sample, the source was 0.
    """
    size = 1 << (2 * len(source) - 1).bit_length()
    pulse = np.diff(response.step(np.arange(len(source)) * step), prepend=0.0)
    return np.fft.irfft(np.fft.rfft(source, size) * np.fft.rfft(pulse, size), size)[: len(source)]
