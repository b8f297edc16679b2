"""Choosing each input's scaling, and each output's function and scaling, from the data."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pi_neuron.errors import InvalidError
from pi_neuron.network.numbers import Array
from pi_neuron.network.parts import Port
from pi_neuron.network.transfer import Activation
from pi_neuron.training.loss import CLIPPING

STEPS = ("hardlim", "hardlims")


def standardised(name: str, values: Array) -> Port:
    """The port that gives `values` a mean of 0 and a deviation of 1."""
    lowest = float(values.min())
    span = float(values.max()) - lowest
    if not span:
        return Port(name, lowest)
    unit = (values.astype(np.float64) - lowest) / span
    return Port(name, lowest + float(unit.mean()) * span, float(unit.std()) * span)


def reach(function: Activation) -> tuple[float, float]:
    """The lowest and highest values that a function gives or approaches."""
    if function.transfer.whole_layer:
        return 0.0, 1.0
    low, high = np.round(function.extremes(-math.inf, math.inf), 9).tolist()
    return low, high


def is_one_hot(targets: Array) -> bool:
    return bool(((targets == 0) | (targets == 1)).all() and (targets.sum(axis=1) == 1).all())


def choose_functions(targets: Array, on_off: str) -> tuple[Activation, ...]:
    count: int = targets.shape[1]
    if count > 2 and is_one_hot(targets) and targets.any(axis=0).all():
        return (Activation("softmax"),) * count
    return tuple(
        Activation(on_off if _is_on_off(column) else "satlin" if _range_of(column) else "linear")
        for column in targets.T
    )


def output_ports(names: Sequence[str], functions: Sequence[Activation], targets: Array) -> list[Port]:
    if Activation("softmax") in functions:
        if len(names) < 2 or targets.min() < 0 or abs(targets.sum(axis=1) - 1).max() > 0.02:
            raise InvalidError("output activation", "found softmax", "it needs classes, or outputs that add up to 1")
        return [Port(name) for name in names]
    return [_output_port(*each) for each in zip(names, functions, targets.T, strict=True)]


def _output_port(name: str, function: Activation, values: Array) -> Port:
    low, high = reach(function)
    least, most = float(values.min()), float(values.max())
    if high == math.inf:
        port = standardised(name, values)
        return port if low == -math.inf else replace(port, offset=0.0 if 0 <= least < 3 * port.scale else least)
    if least == most:
        return Port(name, 0.0 if low <= least <= high else least - (low + high) / 2)
    if function.name in STEPS and not _has_two_values(values):
        raise InvalidError(name, "found more than two different values", f"{function.name} gives only two")
    if limits := (least, most) if _is_on_off(values) or function.name in STEPS else _range_of(values):
        least, most = limits
    elif function.name not in CLIPPING:  # a smooth function never quite gets to its limits
        least, most = least - (most - least) / 10, most + (most - least) / 10
    scale = (most - least) / (high - low)
    return Port(name, least - low * scale, scale)


def _has_two_values(values: Array) -> bool:
    return bool(((values == values.min()) != (values == values.max())).all())


def _is_on_off(values: Array) -> bool:
    # Two or three examples may have only two values by chance, so those count only if they are 0 and 1, or -1 and 1.
    return _has_two_values(values) and (len(values) > 3 or (values.min() in (0, -1) and values.max() == 1))


def _range_of(values: Array) -> tuple[float, float] | None:
    """The limits at which the values seem to be clipped: 0 and 1 for a duty cycle, or extremes that occur often."""
    least, most = float(values.min()), float(values.max())
    if least >= 0 and most <= 1 and most - least >= 0.1:
        return 0.0, 1.0
    pile = max(np.count_nonzero(values == least), np.count_nonzero(values == most))
    if pile >= max(3, len(values) / 20) and pile > 2 * len(values) / len(np.unique(values)):
        return least, most
    return None
