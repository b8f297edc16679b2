"""Training a controller on the twin."""

from collections.abc import Callable

import numpy as np

from pi_neuron.network.model import Network
from pi_neuron.network.numbers import Array
from pi_neuron.tuning.evolution import evolve
from pi_neuron.tuning.policy import PolicySpace
from pi_neuron.tuning.problem import TuningProblem
from pi_neuron.tuning.rollout import costs_of
from pi_neuron.tuning.scenarios import draw_scenarios

# The first generations tune only the linear path and the time constants, which converge quickly. The rest tune all.
LINEAR_GENERATIONS, GENERATIONS = 70, 70
SCENARIO_SETS = 12


def train_controller(problem: TuningProblem, seed: int, progress: Callable[[float], None]) -> Network:
    rng, space = np.random.default_rng(seed), PolicySpace(problem)
    sets = [draw_scenarios(problem, rng) for _ in range(SCENARIO_SETS)]
    done = 0

    def costs(points: Array) -> Array:
        nonlocal done
        done += 1
        progress(done / (LINEAR_GENERATIONS + GENERATIONS))
        rest = np.tile(space.start[points.shape[1] :], (len(points), 1))
        with np.errstate(all="ignore"):
            return costs_of(space, np.hstack([points, rest]), problem, sets[done % len(sets)])

    size = space.linear_size
    linear = evolve(costs, space.start[:size], space.spread[:size], LINEAR_GENERATIONS, rng)
    start, spread = (
        np.hstack([linear, space.start[size:]]),
        np.hstack([space.spread[:size] / 3, space.spread[size:]]),
    )
    return space.network(evolve(costs, start, spread, GENERATIONS, rng))
