"""Folding gains, scaling and biases into the matrices, wherever that cannot change a result.

sigmoid(n) = 1/2 + tanh(n/2) / 2. With those halves folded in too, a sigmoid layer is one product of a
matrix and a vector, and one tanh. Folding moves the last bit of a number, though, and a threshold or a huge
gain can make that bit decide the output. Layers up to such a place stay literal: they follow the formula
operation by operation, in float64 whatever the model's precision.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from pi_neuron.network.fast.folded import Folded, Scaling
from pi_neuron.network.fast.stage import Group, Stage
from pi_neuron.network.numbers import Array
from pi_neuron.network.parts import Layer, Port

# Rounding in float64 is 1e-16, so what is folded stays about a hundred times inside the promised 1e-5.
MAX_AMPLIFICATION = 1e9
# A function's parameter above this, or below its inverse, is too near the ends of float32's range.
MAX_FLOAT32_PARAMETER = 1e12


def fold(inputs: Sequence[Port], layers: Sequence[Layer], outputs: Sequence[Port], precision: str) -> Folded:
    entry, leave = _scaling(inputs), _scaling(outputs)
    with np.errstate(all="ignore"):
        literal_count, amplification = _literal_layers(layers, leave)
        # `owed` is the scaling not yet applied: it turns a buffer's values into those of the textbook pass.
        owed = Scaling(-entry.offset / entry.scale, 1 / entry.scale)
        fold_entry = not literal_count and amplification * _largest(*owed) < MAX_AMPLIFICATION
    # In float32, a reading with a large offset would lose its last digits before the offset came off.
    fold_entry &= precision == "float64"
    if not fold_entry:
        owed = _unscaled(len(inputs))

    stages = []
    for index, layer in enumerate(layers):
        if index < literal_count:
            stage, owed = _literal_stage(layer), _unscaled(layer.size)
        else:
            stage, owed = _folded_stage(layer, owed, precision)
        stages.append(stage)

    # The outputs' own scaling needs float64. The halves left over from a last sigmoid may use that layer's precision.
    leaving = np.float64 if _changes(leave) else stages[-1].matrix.dtype
    leave = Scaling(*np.array([owed.offset * leave.scale + leave.offset, owed.scale * leave.scale], leaving))
    return Folded(
        value_count=len(inputs),
        picks=None,
        entry=entry if _changes(entry) and not fold_entry else None,
        stages=tuple(stages),
        leave=leave if _changes(leave) else None,
    )


def _literal_layers(layers: Sequence[Layer], leave: Scaling) -> tuple[int, float]:
    """How many leading layers stay literal, and an estimate of how much the rest magnify an error."""
    amplification = _largest(leave.scale)
    for index, layer in reversed(list(enumerate(layers))):
        functions = layer.distinct_activations
        if any(function.transfer.jumps for function in functions):
            return index + 1, np.inf
        amplification *= abs(layer.gain) * max(function.steepness for function in functions)
        reach = np.sqrt(np.einsum("ij,ij->i", layer.weights, layer.weights).max())
        if not max(amplification, abs(layer.gain)) * _largest(reach, layer.biases) < MAX_AMPLIFICATION:
            return index + 1, np.inf
        amplification = max(1.0, amplification * reach)
    return 0, amplification


def _literal_stage(layer: Layer) -> Stage:
    order, groups = _grouped([activation.name for activation in layer.activations], layer)
    # One more neuron hands the constant 1 on. It also keeps numpy's sum over a single neuron in input order.
    matrix = np.zeros((layer.weights.shape[1] + 1, layer.size + 1))
    matrix[:-1, :-1], matrix[-1, :-1], matrix[-1, -1] = layer.weights[order].T, layer.biases[order], 1
    return Stage(matrix, groups, _undoing(order), literal=True, gain=layer.gain)


def _folded_stage(layer: Layer, owed: Scaling, precision: str) -> tuple[Stage, Scaling]:
    names = [activation.name for activation in layer.activations]
    factor = np.array([0.5 if name == "sigmoid" else 1.0 for name in names])
    order, groups = _grouped(["tanh" if name == "sigmoid" else name for name in names], layer)
    matrix = np.column_stack([layer.weights * owed.scale, layer.weights @ owed.offset + layer.biases])
    matrix *= layer.gain * factor[:, None]
    sizes = abs(np.concatenate([group.parameters for group in groups]))
    if ((sizes > MAX_FLOAT32_PARAMETER) | ((sizes > 0) & (sizes < 1 / MAX_FLOAT32_PARAMETER))).any():
        precision = "float64"
    # BLAS is a little quicker when it can run down the columns.
    return Stage(np.asfortranarray(matrix[order], precision), groups, _undoing(order)), Scaling(1 - factor, factor)


def _grouped(names: list[str], layer: Layer) -> tuple[list[int], tuple[Group, ...]]:
    """An order of the neurons in which each function has one run of them, and those runs."""
    members: dict[str, list[int]] = {}
    for neuron, name in enumerate(names):
        members.setdefault(name, []).append(neuron)
    parameters = np.array([activation.parameter or 0.0 for activation in layer.activations])
    order: list[int] = []
    groups = []
    for name, neurons in members.items():
        groups.append(Group(name, slice(len(order), len(order) + len(neurons)), parameters[neurons]))
        order += neurons
    return order, tuple(groups)


def _undoing(order: list[int]) -> NDArray[np.intp] | None:
    return None if order == sorted(order) else np.argsort(order)


def _scaling(ports: Sequence[Port]) -> Scaling:
    return Scaling(np.array([port.offset for port in ports]), np.array([port.scale for port in ports]))


def _unscaled(size: int) -> Scaling:
    return Scaling(np.zeros(size), np.ones(size))


def _changes(scaling: Scaling) -> bool:
    return bool(scaling.offset.any() or (scaling.scale != 1).any())


def _largest(*arrays: Array) -> float:
    return max(1.0, *(float(abs(array).max()) for array in arrays))
