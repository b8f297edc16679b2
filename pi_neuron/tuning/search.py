"""Training a controller on the twin."""

from collections.abc import Callable

import numpy as np

from pi_neuron.network.model import Network
from pi_neuron.network.numbers import Array
from pi_neuron.tuning.evolution import evolve
from pi_neuron.tuning.policy import Design
from pi_neuron.tuning.problem import TuningProblem
from pi_neuron.tuning.rollout import costs_of
from pi_neuron.tuning.scenarios import draw_scenarios

# First the direct path and the memories alone, which settle quickly. Then the neurons too.
LINEAR_GENERATIONS, GENERATIONS = 70, 70
SCENARIO_SETS = 12


def train_controller(problem: TuningProblem, seed: int, progress: Callable[[float], None]) -> Network:
    rng, design = np.random.default_rng(seed), Design(problem)
    sets = [draw_scenarios(problem, rng) for _ in range(SCENARIO_SETS)]
    done = 0

    def costs(points: Array) -> Array:
        nonlocal done
        done += 1
        progress(done / (LINEAR_GENERATIONS + GENERATIONS))
        rest = np.tile(design.start[points.shape[1] :], (len(points), 1))
        with np.errstate(all="ignore"):
            return costs_of(design, np.hstack([points, rest]), problem, sets[done % len(sets)])

    size = design.linear_size
    linear = evolve(costs, design.start[:size], design.spread[:size], LINEAR_GENERATIONS, rng)
    start, spread = (
        np.hstack([linear, design.start[size:]]),
        np.hstack([design.spread[:size] / 3, design.spread[size:]]),
    )
    return design.network(evolve(costs, start, spread, GENERATIONS, rng))
