"""From a recording's rows to evenly spaced samples, without its gaps, faults and stops."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from pi_neuron.config.schema import Config
from pi_neuron.errors import InvalidError
from pi_neuron.network.numbers import Array
from pi_neuron.simulation.holes import FAR_LONGER, expected_gap
from pi_neuron.simulation.recording import Recording
from pi_neuron.tuning.sensor import noise_and_resolution, usual_interval, without_glitches

EXPLORE = "`pi-neuron explore` records what is needed"
# A longer recording is averaged down to this many samples, in at most this many stretches.
MOST_SAMPLES, MOST_STRETCHES = 16_000, 16
FEWEST_SAMPLES, SAMPLES_PER_MOVE = 20, 20
# A log that has a row only when something changes has long gaps. Only one this rare and long is a hole.
HOLE_QUANTILE = 0.99
# With so few steps, a plant's response cannot be told from its starting state, so it is taken to start near rest.
FEW_MOVES = 2
MANY_MOVES = 16  # of one output. So many are no step test, but a thermostat or another controller at work


@dataclass(frozen=True)
class Stretch:
    """An unbroken part of the recording. A source is an output or another input that moves the reading.

    Each sample of a source is its mean from the reading of the same index until the next.
    """

    start: float
    reading: Array
    sources: dict[str, Array]


@dataclass(frozen=True)
class Samples:
    step: float
    stretches: list[Stretch]
    noise: float  # of one reading
    resolution: float
    interval: float  # between the sensor's readings
    sample_noise: float  # the RMS that noise and resolution give one sample, which may be a mean of many readings
    rows_used: int
    rows_left_out: int
    starts_at_rest: bool

    @property
    def reading(self) -> Array:
        return np.concatenate([stretch.reading for stretch in self.stretches])

    @property
    def breaks(self) -> NDArray[np.intp]:
        """Where in the joined samples each stretch after the first begins."""
        return np.cumsum([len(stretch.reading) for stretch in self.stretches[:-1]], dtype=np.intp)

    def joined(self, source: str) -> Array:
        return np.concatenate([stretch.sources[source] for stretch in self.stretches])


def column_of(recording: Recording, config: Config, name: str) -> Array:
    """An input's values, or what an output's load really got."""
    if name in config.inputs:
        values = recording.inputs[:, list(config.inputs).index(name)]
        low, high = config.inputs[name].valid_range or (-np.inf, np.inf)
        return np.where((low <= values) & (values <= high), values, np.nan)
    index = list(config.outputs).index(name)
    levels = recording.levels[:, index]
    # Use a `slow_pwm` relay's own state only if the rows are close enough to show its pulses, or hold its mean.
    period = config.outputs[name].pulse_period or 0.0
    shows_pulses = period > 0 if recording.steps else recording.usual_gap < period / 20
    return levels if shows_pulses and np.isfinite(levels).all() else recording.values[:, index]


def sample(recording: Recording, config: Config, held: str, sources: Sequence[str]) -> Samples:
    """Resample the longest unbroken parts of the recording, for the held input and each source."""
    reading, gaps = without_glitches(column_of(recording, config, held)), recording.gaps
    columns = {name: column_of(recording, config, name) for name in sources}
    for name, values in {held: reading, **columns}.items():
        if np.isnan(values).all():
            advice = "give it a column, or record with the daemon: `pi-neuron explore` does that"
            raise InvalidError("the recording", f"it has no valid value of {name}", advice)
    usable = np.isfinite([reading, *columns.values()]).all(axis=0) & (recording.stopped == 0)
    runs = _unbroken_runs(recording, np.flatnonzero(usable))
    clock = np.cumsum(gaps) - gaps  # time with the restarts cut out, so that it never goes back
    lengths = np.array([clock[rows[-1]] - clock[rows[0]] for rows in runs])
    kept = np.sort(np.argsort(-lengths)[:MOST_STRETCHES])
    # Averaging must not blur an output's switches. If there are too many for that, keep only the latest share.
    moving = columns[sources[0]]
    if recording.steps and sources[0] in config.outputs:  # steps have averaged a relay's pulses already
        moving = recording.values[:, list(config.outputs).index(sources[0])]
    share = min(1.0, MOST_SAMPLES / SAMPLES_PER_MOVE / max(count_moves(moving[usable]), 1))
    step = max(recording.usual_gap, share * lengths[kept].sum() / MOST_SAMPLES)
    runs = [runs[index] for index in kept if step and share * lengths[index] >= FEWEST_SAMPLES * step]
    left_out = len(recording) - sum(map(len, runs))
    runs = [rows[int((1 - share) * len(rows)) :] for rows in runs]
    if not runs:
        found = f"it is too short: it has no {FEWEST_SAMPLES} rows together without a gap, a fault or a stop"
        advice = "record for longer, or run `pi-neuron explore`"
        if blank := [name for name, values in {held: reading, **columns}.items() if np.isnan(values).mean() > 0.1]:
            found = f"{blank[0]} is empty or outside `valid` on too many rows, and each of those counts as a fault"
            advice = "if the logger writes a value only when it changes, add --empty hold"
        raise InvalidError("the recording", found, advice)

    stretches = []
    for rows in runs:
        times = clock[rows]
        edges = times[0] + step * np.arange(int((times[-1] - times[0]) / step + 1e-6) + 1)
        means = {name: means_between(times, values[rows], edges) for name, values in columns.items()}
        readings = np.interp(edges[:-1], times, reading[rows])
        if step > 2 * recording.usual_gap:
            readings[1:] = means_between(times, reading[rows], edges[1:] - step / 2 + recording.usual_gap / 2)
        start = float(recording.times[rows[0]] - recording.times[0])
        stretches.append(Stretch(start, readings, means))
    interval = config.inputs[held].reading_interval or usual_interval(recording, clock, reading)
    longest = max(runs, key=len)
    # One row for each of the sensor's readings, since the loop may have recorded each many times.
    noise, resolution = noise_and_resolution(reading[longest[:: max(1, round(interval / recording.usual_gap))]])
    moves = max(count_moves(np.concatenate([each.sources[name] for each in stretches])) for name in sources)
    sample_noise = float(np.sqrt((noise**2 + resolution**2 / 12) / max(1.0, step / max(interval, recording.usual_gap))))
    used = sum(map(len, runs))
    return Samples(step, stretches, noise, resolution, interval, sample_noise, used, left_out, moves <= FEW_MOVES)


def count_moves(source: Array) -> int:
    """How often a source changed by a good part of its range."""
    if not len(source):
        return 0
    sizeable, last, moves = np.ptp(source) / 5, source[0], 0
    # A step between two samples shows in both, so look at every other one.
    for value in source[::2][np.flatnonzero(np.diff(source[::2])) + 1].tolist():
        if abs(value - last) > sizeable:
            last, moves = value, moves + 1
    return moves


def _unbroken_runs(recording: Recording, rows: NDArray[np.intp]) -> list[NDArray[np.intp]]:
    """Split the usable rows at each restart, stop, hole and lasting fault. A few faulted rows are bridged."""
    if len(rows) < 2:
        return []
    gaps = recording.gaps
    longest = FAR_LONGER * max(expected_gap(recording), float(np.quantile(gaps, HOLE_QUANTILE, method="lower")))
    interruptions = np.cumsum(recording.fresh_starts | (recording.stopped != 0))
    breaks = (np.diff(interruptions[rows]) > 0) | (np.diff(recording.times[rows]) > longest)
    return [rows[start:end] for start, end in pairwise([0, *(np.flatnonzero(breaks) + 1), len(rows)])]


def means_between(times: Array, values: Array, edges: Array) -> Array:
    """The mean between each two edges, of values that hold until the next row."""
    area = np.concatenate([[0.0], np.cumsum((values[:-1] - values[0]) * np.diff(times))])
    means: Array = values[0] + np.diff(np.interp(edges, times, area)) / np.diff(edges)
    return means
