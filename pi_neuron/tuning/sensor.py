"""What a recording shows of its sensor: glitches, the interval between readings, noise and resolution."""

import numpy as np

from pi_neuron.network.numbers import Array
from pi_neuron.simulation.recording import Recording

# A lone reading is a glitch if it leaps there and back by this many times what nearly all other rows change by.
GLITCH = 20


def without_glitches(readings: Array) -> Array:
    """Put NaN for each lone reading that is far from both its neighbours, such as a DS18B20's 85 °C after a reset."""
    changes = np.diff(readings)
    sizes = np.abs(changes[np.abs(changes) > 0])
    if not len(sizes):
        return readings
    is_leap = np.abs(changes) > GLITCH * np.quantile(sizes, 0.9)
    is_glitch = is_leap[:-1] & is_leap[1:] & (changes[:-1] * changes[1:] < 0)
    return np.where(np.pad(is_glitch, 1), np.nan, readings)


def usual_interval(recording: Recording, clock: Array, reading: Array) -> float:
    """How often a sensor with no `every` reported, as far as its changes show."""
    changed = clock[1:][np.abs(np.diff(reading)) > 0]
    between = np.quantile(np.diff(changed), 0.1) if recording.filtered and len(changed) > 1 else 0.0
    return max(float(between), recording.usual_gap)


def noise_and_resolution(readings: Array) -> tuple[float, float]:
    """The standard deviation of the sensor's noise, and the steps in which it reads."""
    changes = np.abs(np.diff(readings))
    smallest = changes[changes > 1e-9 * np.abs(readings).max()].min(initial=np.inf)
    counts = changes / smallest
    is_stepped = np.isfinite(smallest) and np.mean(np.abs(counts - counts.round()) < 0.1) > 0.95
    resolution = float(smallest) if is_stepped else 0.0
    # A second difference removes the signal's slope. Its largest values are left out, as they may be real bends.
    bends = np.sort(np.diff(readings, 2) ** 2)
    variance = np.mean(bends[: max(1, len(bends) * 98 // 100)]) / 6 / 0.87 if len(bends) else 0.0
    return float(np.sqrt(max(variance - resolution**2 / 12, 0.0))), resolution
