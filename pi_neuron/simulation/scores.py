"""How well a run held its set-points, and what that cost in wear."""

from dataclasses import dataclass
from itertools import pairwise
from math import inf

import numpy as np

from pi_neuron.config.schema import Config
from pi_neuron.simulation.closed_loop import SimulatedRun

SETTLED_WITHIN = 0.05  # of the change of the set-point


@dataclass(frozen=True)
class Scores:
    overshoot: float  # the furthest that the plant went past a set-point that it was heading for
    settling_time: float  # the longest that it took to stay near a set-point. Infinite if it never did
    mean_error: float  # absolute
    starts_an_hour: float  # how often a load came on. Each start is two switches
    travel: float  # how far the outputs' values moved in an hour, in whole ranges


def score(trace: SimulatedRun, config: Config, since: float = 0.0, tolerance: float = 0.0) -> Scores:
    """Score the run from the time `since`. An error within `tolerance` always counts as settled."""
    first = round(since / trace.step)
    errors = trace.held - trace.set_points
    overshoot = settling_time = 0.0
    for start, end in pairwise([0, *(np.flatnonzero(np.diff(trace.set_points)) + 1).tolist(), len(errors)]):
        if end <= first:
            continue
        distance, leg = errors[start], errors[max(start, first) : end]
        overshoot = max(overshoot, float(np.max(-np.sign(distance) * leg)))
        outside = np.flatnonzero(np.abs(leg) > max(SETTLED_WITHIN * abs(distance), tolerance))
        if (steps := int(outside.max(initial=-1)) + 1) > 0.9 * len(leg):  # a swing that passes by has not settled
            settling_time = inf
        settling_time = max(settling_time, steps * trace.step)
    hours = (len(errors) - first) * trace.step / 3600
    travel = sum(
        float(np.abs(np.diff(values[first:])).sum() / np.ptp(config.outputs[name].range_within_limits))
        for name, values in trace.values.items()
    )
    starts = float(trace.starts[first:].sum())
    return Scores(overshoot, settling_time, float(np.abs(errors[first:]).mean()), starts / hours, travel / hours)
