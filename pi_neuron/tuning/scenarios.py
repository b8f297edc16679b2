"""What candidates are tried on: changes of the set-point and of the load, on plants a little unlike the twin."""

from dataclasses import dataclass

import numpy as np

from pi_neuron.network.numbers import Array
from pi_neuron.tuning.problem import TuningProblem
from pi_neuron.tuning.twin import respond

# This many plants are close to the twin. Four more have a very different mass, and count for less in the cost.
NEAR, MASSES, FAR_WEIGHT = 12, (0.55, 0.6, 1.8, 2.0), 0.25
STEPS = 320
HIDDEN_DELAY = 0.05  # the largest `hidden_delay`


@dataclass(frozen=True)
class Scenarios:
    """The last axis of each array is the scenario, and the first, where there are two, is time.

    Readings are in the problem's unit of error, and count from the first set-point.
    """

    weights: Array
    gain: Array  # each of these three is a factor on the twin's
    lag: Array
    reaction: Array
    hidden_delay: Array  # the share of the twin's second lag that is really dead time
    rounding: Array  # from 0 to 1, so that dead times in whole periods are right on average
    first_drive: Array
    set_point: Array
    approach: Array  # 1 or -1 while the reading heads for a new set-point, and so could overshoot. Else 0
    loads: Array  # what all else adds to the reading
    noise: Array
    measured_loads: list[Array]  # each input in `using`, in its standard deviations


def draw_scenarios(problem: TuningProblem, rng: np.random.Generator) -> Scenarios:
    count, twin = NEAR + len(MASSES), problem.twin
    times = np.arange(STEPS)[:, None] * problem.period
    length, reaction_time = STEPS * problem.period, problem.reaction_time
    low, high = problem.drive_range
    near_ends = low + 0.06 * (high - low), high - 0.1 * (high - low)

    def spread(share: float) -> Array:
        factors: Array = np.exp(share * rng.permutation(np.linspace(-1, 1, count)))
        return factors

    def drives() -> Array:
        ends = np.clip([problem.drive_for(each) for each in problem.set_points], *near_ends)
        anywhere = np.interp(rng.random(count), (0, 1), ends)
        usual = problem.usual_drive * rng.uniform(0.6, 1.4, count)
        mixed: Array = np.clip(np.where(rng.random(count) < 0.5, anywhere, usual), *near_ends)
        return mixed

    # A change of the set-point, from small to so large that the output saturates for a third of the run.
    first_drive, full = drives(), problem.reach / problem.error_unit
    upwards = rng.random(count) < (high - first_drive) / (high - low)
    room = np.where(upwards, near_ends[1] + 0.02, near_ends[0] - 0.02) - first_drive
    largest = room * full * -np.expm1(-length / 3 / problem.main.lag)
    smallest = np.minimum(1, np.maximum(0.3, 4 * twin.resolution / problem.error_unit) / np.abs(largest))
    change = largest * smallest ** (rng.permutation(np.linspace(0, 1, count)) ** 2)
    load_at = 0.62 * length
    approach = np.sign(change) * (times < load_at)

    # Then a lasting change of the load, as large as the output can make up for.
    held = first_drive + change / full
    load = np.clip(held + rng.choice([-1, 1], count) * rng.uniform(0.05, 0.3, count), *near_ends) - held
    response = problem.main.step(times - load_at + reaction_time / 2) / problem.main.gain
    loads, measured_loads = -load * full * response, []
    for name, unit in problem.load_spreads.items():
        traces = _stretches_of(problem, name, count, rng)
        loads += (
            np.column_stack([respond(twin.responses[name], trace, problem.period) for trace in traces])
            / problem.error_unit
        )
        measured_loads.append(traces.T / unit)

    return Scenarios(
        np.array([1.0] * NEAR + [FAR_WEIGHT] * len(MASSES)),
        spread(0.15),
        np.concatenate([spread(0.12)[:NEAR], MASSES]),
        spread(0.12),
        rng.uniform(0, HIDDEN_DELAY, count),
        (rng.permutation(count) + 0.5) / count,
        first_drive,
        change,
        approach,
        loads,
        twin.noise / problem.error_unit * rng.standard_normal((STEPS, count)),
        measured_loads,
    )


def _stretches_of(problem: TuningProblem, name: str, count: int, rng: np.random.Generator) -> Array:
    """Random parts of what a source really did, one in each row, as changes from its start."""
    values = problem.fit.sources[name]
    values, step = values[np.isfinite(values)], np.nanmedian(np.diff(problem.fit.times))
    places = rng.uniform(0, len(values), (count, 1)) + np.arange(STEPS) * problem.period / step
    # Past its end, the recording runs backwards.
    last = len(values) - 1
    traces = np.interp(last - np.abs(places % (2 * last) - last), np.arange(len(values)), values)
    changes: Array = traces - traces[:, :1]
    return changes
