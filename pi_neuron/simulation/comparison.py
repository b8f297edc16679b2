"""What a model would have done, beside what happened."""

from dataclasses import dataclass

import numpy as np

from pi_neuron.config.schema import Config
from pi_neuron.simulation.recording import Array, Recording

# Another processor may round the network's last bits differently.
TOLERANCE = 1e-9
SPANS_LISTED = 20


@dataclass
class Behaviour:
    on_time: float  # seconds at a value other than 0
    switches: int  # between 0 and any other value
    mean: float  # over time


@dataclass
class OutputComparison:
    recorded: Behaviour | None  # none, and so no differences, if the recording lacks this output
    replayed: Behaviour
    differing_rows: int
    differing_seconds: float
    largest_difference: float
    differences: list[tuple[float, float]]  # the times of the first and last row of the earliest stretches


@dataclass
class Comparison:
    rows: int
    start: float
    seconds: float
    outputs: dict[str, OutputComparison]


def compare(recorded: Recording, replayed: Recording, config: Config) -> Comparison:
    times = recorded.times
    # A row's values hold until the next row, unless control was interrupted between them.
    lasts = np.append(np.where(recorded.fresh_starts[1:], 0.0, np.diff(times)), 0.0)
    outputs = {}
    for name, before, after in zip(config.outputs, recorded.values.T, replayed.values.T, strict=True):
        gaps = np.nan_to_num(np.abs(before - after))
        differs = gaps > TOLERANCE * np.maximum(np.abs(after), 1)
        edges = np.flatnonzero(np.diff(differs, prepend=False, append=False))[: 2 * SPANS_LISTED]
        outputs[name] = OutputComparison(
            _behaviour(before, lasts) if np.isfinite(before).any() else None,
            _behaviour(after, lasts),
            int(differs.sum()),
            float(lasts[differs].sum()),
            float(gaps.max()),
            list(zip(times[edges[::2]].tolist(), times[edges[1::2] - 1].tolist(), strict=True)),
        )
    return Comparison(len(times), float(times[0]), float(lasts.sum()), outputs)


def _behaviour(values: Array, lasts: Array) -> Behaviour:
    known = np.isfinite(values)
    values, lasts = values[known], lasts[known]
    on = values != 0
    mean = np.average(values, weights=lasts if lasts.any() else None)
    return Behaviour(float(lasts[on].sum()), int(np.count_nonzero(np.diff(on))), float(mean))
