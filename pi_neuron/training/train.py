"""`pi_neuron.train`: from examples to a finished network and its report."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from threadpoolctl import ThreadpoolController

from pi_neuron.errors import InvalidError
from pi_neuron.network.model import Network
from pi_neuron.network.numbers import Array
from pi_neuron.network.parts import Check
from pi_neuron.training.adam import Adam
from pi_neuron.training.blueprint import Blueprint
from pi_neuron.training.examples import Columns, numeric_columns, output_columns
from pi_neuron.training.holdout import is_recording, split
from pi_neuron.training.levenberg import LevenbergMarquardt, is_affordable
from pi_neuron.training.options import Function, continued_blueprint, new_blueprint, validate_columns, validate_options
from pi_neuron.training.problem import TrainingProblem, spread_over
from pi_neuron.training.report import Report, data_notes
from pi_neuron.training.scoring import assess
from pi_neuron.training.search import Progress, WeightSearch

CHECKS = 8


class Trained(NamedTuple):
    network: Network
    report: Report


def train(
    inputs: ArrayLike,
    outputs: ArrayLike,
    *,
    input_names: Sequence[str] | None = None,
    output_names: Sequence[str] | None = None,
    hidden: int | Sequence[int] | None = None,
    activation: Function | None = None,
    output_activation: Function | Sequence[Function] | None = None,
    start: Network | None = None,
    hold_out: float | None = None,
    target_error: float | None = None,
    seed: int = 0,
    progress: Callable[[Progress], object] | None = None,
) -> Trained:
    """Learn `outputs` from `inputs`, each with a row for each example, in time order if they have one.

    `outputs` may also be one column of text, for classes. An exception from `progress` ends the training and
    reaches the caller. docs/training.md describes the options.
    """
    validate_options(hold_out, target_error, seed, start)
    x = numeric_columns(inputs, input_names, "inputs", start.input_names if start else None)
    y = output_columns(outputs, output_names, start.output_names if start else None, output_activation == "softmax")
    validate_columns(x, y)
    if start and not (hidden is None and activation is None and output_activation is None):
        found = "found layer sizes or functions as well as a model to continue"
        raise InvalidError("options", found, "leave them out: the model keeps its own")
    with _thread_pools().limit(limits=1, user_api="blas"), np.errstate(all="ignore"):
        blueprint = (
            continued_blueprint(start, x) if start else new_blueprint(x, y, hidden, activation, output_activation)
        )
        return _fit(blueprint, x, y, start, hold_out, target_error, np.random.default_rng(seed), progress)


def _fit(
    blueprint: Blueprint,
    x: Columns,
    y: Columns,
    start: Network | None,
    hold_out: float | None,
    target_error: float | None,
    random: np.random.Generator,
    progress: Callable[[Progress], object] | None,
) -> Trained:
    targets = blueprint.scaled_targets(y.values)
    loss = blueprint.loss(targets)
    learnt, held = split(x.values, targets, loss.classifies, hold_out)
    is_small_table = not len(held) and len(learnt) <= 256
    uses_levenberg = is_affordable(len(learnt), blueprint.shape) and (is_small_table or not loss.classifies.all())
    method, dtype = (LevenbergMarquardt, np.float64) if uses_levenberg else (Adam, np.float32)
    problem = TrainingProblem(
        blueprint.rows(x.values, targets, learnt, dtype),
        blueprint.rows(x.values, targets, held, dtype) if len(held) else None,
        loss,
        is_recording(x.values),
    )
    goals = None if target_error is None else target_error / np.abs([port.scale for port in blueprint.target_ports])
    search = WeightSearch(problem, blueprint, method, goals, random, progress)
    best = search.run(blueprint.parameters_of(start) if start else None)

    scored = x.values[held] if len(held) else x.values
    scores, warnings = assess(blueprint.network(best.parameters), scored, blueprint, problem)

    # A held-out block of a recording can be all that shows some condition, so in the end it is learnt too.
    # The options below each promise something about the held-out rows, which that would undo.
    keeps_held_out = hold_out is not None or target_error is not None or start is not None
    refits = bool(len(held)) and problem.is_recording and not best.is_enough and not keeps_held_out
    every_row = blueprint.rows(x.values, targets, np.arange(len(targets)), dtype) if refits else None
    network = blueprint.network(search.finish(best, every_row))
    if start:
        network = network.with_memories(start.memories, start.period)
    notes = [*data_notes(blueprint, x, y), *warnings]
    if target_error is not None and not best.is_enough:
        notes.append(f"the target error of {target_error:g} was not reached: try more neurons or more examples.")
    if not len(held) and any(score.is_choice and score.network for score in scores):
        notes.append("some examples were not learnt: look for ones that contradict each other, or try more neurons.")
    if refits:
        notes.append(f"these errors were measured before a last short training on all {len(targets):,} rows.")
    reached = None if target_error is None else best.is_enough
    report = Report(method.name, search.steps, len(learnt), len(held), tuple(scores), reached, tuple(notes))
    network = _with_checks(network, x.values)
    if start and start.precision != network.precision:
        with suppress(InvalidError):  # if float32 misses the new checks, the model stays float64
            network = replace(network, precision=start.precision)
    return Trained(network, report)


def _with_checks(network: Network, inputs: Array) -> Network:
    """Store a few examples with the network's own results, so that a damaged or misread model is noticed."""
    rows = inputs[spread_over(len(inputs), CHECKS)].astype(np.float64)
    return replace(network, checks=tuple(map(Check, rows, network.predict(rows))))


@cache
def _thread_pools() -> ThreadpoolController:
    """Finding the loaded libraries takes as long as a small training, so it is done once."""
    return ThreadpoolController()
