"""`pi_neuron.train`: from examples to a finished network and its report."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from threadpoolctl import ThreadpoolController

from pi_neuron.errors import InvalidError, shown
from pi_neuron.network.model import Network, refuse_past_limit
from pi_neuron.network.numbers import Array, counted, finite_number
from pi_neuron.network.parts import Check
from pi_neuron.network.transfer import Activation
from pi_neuron.training.adam import Adam
from pi_neuron.training.backprop import Functions
from pi_neuron.training.blueprint import Blueprint, blueprint_of
from pi_neuron.training.examples import Columns, numeric_columns, output_columns
from pi_neuron.training.holdout import MIN_ROWS, is_recording, split
from pi_neuron.training.levenberg import LevenbergMarquardt, is_affordable
from pi_neuron.training.problem import TrainingProblem, spread_over
from pi_neuron.training.report import Report, assess
from pi_neuron.training.scaling import STEPS, choose_functions, output_ports, reach, standardised
from pi_neuron.training.search import Progress, WeightSearch

HIDDEN = 16
ACTIVATION = "tanh"
CHECKS = 8

Function = str | Activation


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
    _validate(hold_out, target_error, seed)
    for layer in start.layers if start else ():
        _require_trainable(layer.activations[0])
    x = numeric_columns(inputs, input_names, "inputs", start.input_names if start else None)
    y = output_columns(outputs, output_names, start.output_names if start else None, output_activation == "softmax")
    _validate_together(x, y)
    if start and not (hidden is None and activation is None and output_activation is None):
        found = "found layer sizes or functions as well as a model to continue"
        raise InvalidError("options", found, "leave them out: the model keeps its own")
    with _thread_pools().limit(limits=1, user_api="blas"), np.errstate(all="ignore"):
        blueprint = _continuing(start, x) if start else _new(x, y, hidden, activation, output_activation)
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
    is_precise = is_affordable(len(learnt), blueprint.shape) and (is_small_table or not loss.classifies.all())
    method, dtype = (LevenbergMarquardt, np.float64) if is_precise else (Adam, np.float32)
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
    notes = [*_remarks(blueprint, x, y), *warnings]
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


def _new(
    x: Columns,
    y: Columns,
    hidden: int | Sequence[int] | None,
    activation: Function | None,
    output_activation: Function | Sequence[Function] | None,
) -> Blueprint:
    sizes, function = _sizes(HIDDEN if hidden is None else hidden), _function(activation or ACTIVATION)
    widths = [len(x.names), *sizes, len(y.names)]
    refuse_past_limit("layers", len(sizes) + 1)
    refuse_past_limit("parameters", sum((width + 1) * size for width, size in pairwise(widths)))
    if output_activation is None and activation and not sizes and function.name not in STEPS:
        output_activation = function  # there is no other layer that it could be meant for
    if output_activation is None:
        last = choose_functions(y.values, on_off=function.name if function.name in STEPS else "sigmoid")
    else:
        last = _output_functions(output_activation, len(y.names))
    return Blueprint(
        [standardised(name, column) for name, column in zip(x.names, x.values.T, strict=True)],
        (*((function,) * size for size in sizes), last),
        output_ports(y.names, last, y.values),
        [1.0] * (len(sizes) + 1),
    )


def _continuing(start: Network, x: Columns) -> Blueprint:
    """Inputs are scaled afresh, unless there are too few examples to tell their spread."""
    ports = [
        standardised(port.name, column) if np.ptp(column) else replace(port, offset=float(column[0]))
        for port, column in zip(start.inputs, x.values.T, strict=True)
    ]
    is_scaled = any(port.offset or port.scale != 1 for port in start.inputs)
    return blueprint_of(start, start.inputs if is_scaled and len(x.values) < MIN_ROWS else ports)


def _sizes(hidden: int | Sequence[int]) -> list[int]:
    sizes = list(hidden) if isinstance(hidden, Sequence) else [hidden]
    if sizes == [0]:
        return []
    if not all(isinstance(size, int | np.integer) and size > 0 for size in sizes):
        raise InvalidError("hidden", f"found {shown(hidden)}", "give each layer's number of neurons, or 0 for no layer")
    return [int(size) for size in sizes]


def _function(given: Function) -> Activation:
    function = given if isinstance(given, Activation) else Activation(given)
    _require_trainable(function)
    return function


def _require_trainable(function: Activation) -> None:
    if function.name == "compet":
        remedy = "train the layer as softmax, then change its function to compet, which picks the likeliest class"
        raise InvalidError("activation", "found compet, which has no slope to learn from", remedy)


def _output_functions(given: Function | Sequence[Function], count: int) -> Functions:
    functions = tuple(map(_function, [given] if isinstance(given, str) or not isinstance(given, Sequence) else given))
    if len(functions) not in (1, count):
        raise InvalidError("output activation", f"found {len(functions)} functions", f"give one, or all {count}")
    if Activation("softmax") in functions and len(set(functions)) > 1:
        raise InvalidError("output activation", "found softmax among other functions", "it takes a whole layer")
    return functions * (count // len(functions))


def _validate(hold_out: float | None, target_error: float | None, seed: int) -> None:
    if hold_out is not None and not 0 <= finite_number(hold_out, "hold out") <= 0.5:
        raise InvalidError("hold out", f"found {hold_out:g}", "it should be a share from 0 to 0.5")
    if target_error is not None and finite_number(target_error, "target error") < 0:
        raise InvalidError("target error", f"found {target_error:g}", "it cannot be negative")
    if not isinstance(seed, int | np.integer) or seed < 0:
        raise InvalidError("seed", f"found {shown(seed)}", "it should be a whole number, 0 or more")


def _validate_together(x: Columns, y: Columns) -> None:
    if len(x.values) != len(y.values):
        found = f"found {counted(len(y.values), 'row')}"
        raise InvalidError("outputs", found, f"it needs {len(x.values):,}, one for each row of inputs")
    seen = set()
    for name in x.names + y.names:
        if name in seen:
            raise InvalidError(shown(name), "found it twice among inputs and outputs", "each name must be unique")
        seen.add(name)


def _remarks(blueprint: Blueprint, x: Columns, y: Columns) -> Iterator[str]:
    constant = [
        name for names, values in (x, y) for name, column in zip(names, values.T, strict=True) if not np.ptp(column)
    ]
    if constant:
        yield f"the same in every row, so nothing was learnt of how it varies: {', '.join(constant)}."
    for port, function, column in zip(blueprint.outputs, blueprint.layers[-1], y.values.T, strict=True):
        low, high = sorted(limit * port.scale + port.offset for limit in reach(function))
        slack = 1e-6 * abs(port.scale)
        if column.min() < low - slack or column.max() > high + slack:
            yield f"the model holds {port.name} within {low:g} to {high:g}, and some examples lie outside that."


def _with_checks(network: Network, inputs: Array) -> Network:
    rows = inputs[spread_over(len(inputs), CHECKS)].astype(np.float64)
    return replace(network, checks=tuple(map(Check, rows, network.predict(rows))))


@cache
def _thread_pools() -> ThreadpoolController:
    """Finding the loaded libraries takes as long as a small training, so it is done once."""
    return ThreadpoolController()
