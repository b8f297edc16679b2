"""What a model would have done, beside what happened."""

from dataclasses import dataclass

import numpy as np

from pi_neuron.config.schema import Config
from pi_neuron.simulation.recording import Recording
from pi_neuron.simulation.replay import Replayed

# Another processor may round the network's last bits differently.
TOLERANCE = 1e-9
STEP_TOLERANCE = 1e-5  # steps are stored in single precision
SPANS_LISTED = 20


@dataclass
class Behaviour:
    on_time: float  # seconds for which the load was on
    switches: int | None  # of the load, on or off. None for a pulsed output whose relay was not recorded
    mean: float  # of the value, over time


@dataclass
class OutputComparison:
    recorded: Behaviour | None  # None, with no differences, if the recording lacks this output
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
    holes: list[tuple[float, float]]  # the times of the rows on either side of each gap that counted as a fault
    notes: list[str]  # why even the model that made the history may differ from it


def compare(recorded: Recording, replayed: Replayed, config: Config, baseline: Replayed | None = None) -> Comparison:
    """Compare a replay with the recorded outputs, or with another replay of the same recording."""
    times, lasts = recorded.times, recorded.steps.seconds if recorded.steps else recorded.gaps
    seconds = float(lasts.sum())
    for hole in replayed.holes:  # nobody knows what the outputs did in it
        lasts[hole.row] = hole.faults[0][0]
    base = baseline or Replayed(recorded, lasts, recorded.values, recorded.levels, [])
    outputs = {}
    for index, (name, part) in enumerate(config.outputs.items()):
        before, after = base.rows.values[:, index], replayed.rows.values[:, index]
        gaps = np.nan_to_num(np.abs(before - after))
        differs = gaps > (STEP_TOLERANCE if recorded.steps else TOLERANCE) * np.maximum(np.abs(after), 1)
        edges = np.flatnonzero(np.diff(differs, prepend=False, append=False))[: 2 * SPANS_LISTED]
        outputs[name] = OutputComparison(
            _behaviour(base, index, bool(part.pulse_period)) if np.isfinite(before).any() else None,
            _behaviour(replayed, index, bool(part.pulse_period)),
            int(differs.sum()),
            float(lasts[differs].sum()),
            float(gaps.max()),
            list(zip(times[edges[::2]].tolist(), times[edges[1::2] - 1].tolist(), strict=True)),
        )
    holes = [(float(times[hole.row]), float(times[hole.row + 1])) for hole in replayed.holes]
    notes = []
    if recorded.starts and not recorded.has_every_tick(config.loop.rate):
        notes.append("the history lacks most ticks, so even the model that made it may differ from it")
    if replayed.began_afresh and any(output.differing_rows for output in outputs.values()):
        notes.append(
            "the history does not say what this model remembered, or when it last ran, so it starts afresh. "
            "That alone can make it differ"
        )
    return Comparison(len(times), float(times[0]), seconds, outputs, holes, notes)


def _behaviour(steps: Replayed, index: int, pulsed: bool) -> Behaviour:
    if summed := steps.rows.steps:
        known = np.isfinite(steps.rows.values[:, index])
        seconds, switches = summed.seconds[known], summed.switches[known, index].sum()
        mean = float(np.average(steps.rows.values[known, index], weights=seconds))
        on_time = float(np.nan_to_num(summed.on[known, index]) @ seconds)
        return Behaviour(on_time, None if np.isnan(switches) else int(switches), mean)
    known = np.isfinite(steps.values[:, index])
    values, levels, lasts = steps.values[known, index], steps.levels[known, index], steps.lasts[known]
    mean = float(np.average(values, weights=lasts if lasts.any() else None))
    if pulsed and np.isnan(levels).any():
        return Behaviour(float(values @ lasts), None, mean)
    on = (levels if pulsed else values) != 0
    return Behaviour(float(lasts[on].sum()), int(np.count_nonzero(np.diff(on))), mean)
