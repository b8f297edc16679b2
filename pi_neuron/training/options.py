"""Checking the options of `train`, and turning them into the blueprint of a network."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from pi_neuron.errors import InvalidError, shown
from pi_neuron.network.model import Network, refuse_past_limit
from pi_neuron.network.numbers import counted, finite_number
from pi_neuron.network.transfer import Activation
from pi_neuron.training.backprop import Functions
from pi_neuron.training.blueprint import Blueprint, blueprint_of
from pi_neuron.training.examples import Columns
from pi_neuron.training.holdout import MIN_ROWS
from pi_neuron.training.scaling import STEPS, choose_functions, output_ports, standardised

HIDDEN = 16
ACTIVATION = "tanh"

Function = str | Activation


def new_blueprint(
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


def continued_blueprint(start: Network, x: Columns) -> Blueprint:
    """The blueprint of `start`. Its inputs are scaled afresh, unless the examples are too few to show their spread."""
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
        raise InvalidError(
            "output activation", "found softmax among other functions", "use softmax for all outputs or for none"
        )
    return functions * (count // len(functions))


def validate_options(hold_out: float | None, target_error: float | None, seed: int, start: Network | None) -> None:
    for layer in start.layers if start else ():
        _require_trainable(layer.activations[0])
    if hold_out is not None and not 0 <= finite_number(hold_out, "hold out") <= 0.5:
        raise InvalidError("hold out", f"found {hold_out:g}", "it should be a share from 0 to 0.5")
    if target_error is not None and finite_number(target_error, "target error") < 0:
        raise InvalidError("target error", f"found {target_error:g}", "it cannot be negative")
    if not isinstance(seed, int | np.integer) or seed < 0:
        raise InvalidError("seed", f"found {shown(seed)}", "it should be a whole number, 0 or more")


def validate_columns(x: Columns, y: Columns) -> None:
    if len(x.values) != len(y.values):
        found = f"found {counted(len(y.values), 'row')}"
        raise InvalidError("outputs", found, f"it needs {len(x.values):,}, one for each row of inputs")
    seen = set()
    for name in x.names + y.names:
        if name in seen:
            raise InvalidError(shown(name), "found it twice among inputs and outputs", "each name must be unique")
        seen.add(name)
