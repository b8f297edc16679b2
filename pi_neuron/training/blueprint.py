"""Converting between a Network and the flat vector of parameters that is trained."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import DTypeLike, NDArray

from pi_neuron.network.model import Network
from pi_neuron.network.numbers import Array
from pi_neuron.network.parts import Layer, Port
from pi_neuron.network.transfer import Activation
from pi_neuron.training.backprop import Functions, NetworkShape
from pi_neuron.training.loss import Loss
from pi_neuron.training.problem import ScaledRows, TrainingProblem
from pi_neuron.training.scaling import STEPS

SIGMOID = Activation("sigmoid")
# A step function has no slope to learn from. These smooth ones approach it as their gain grows.
STAND_INS = {"hardlim": SIGMOID, "hardlims": Activation("tanh")}


@dataclass(frozen=True)
class Blueprint:
    """All of a network but its weights and biases. In the vector, those are multiplied by the gains."""

    inputs: Sequence[Port]
    layers: tuple[Functions, ...]
    outputs: Sequence[Port]
    gains: Sequence[float]

    @cached_property
    def shape(self) -> NetworkShape:
        """The shape that is trained. An output's step becomes a sigmoid, which is above 0.5 where the step is on."""
        last = tuple(SIGMOID if function.name in STEPS else function for function in self.layers[-1])
        return NetworkShape(len(self.inputs), (*self.layers[:-1], last))

    @cached_property
    def soft_shape(self) -> NetworkShape:
        """The shape with a smooth function in place of each hidden step function."""
        layers = (tuple(STAND_INS.get(function.name, function) for function in layer) for layer in self.shape.layers)
        return NetworkShape(len(self.inputs), tuple(layers))

    @cached_property
    def target_ports(self) -> list[Port]:
        """The scaling of the outputs of `shape`."""
        return [
            Port(port.name, port.offset - port.scale, 2 * port.scale) if function.name == "hardlims" else port
            for port, function in zip(self.outputs, self.layers[-1], strict=True)
        ]

    def loss(self, targets: Array) -> Loss:
        """The loss that suits these scaled targets."""
        spreads = [
            None
            if function.name in ("sigmoid", "softmax") and ((column == 0) | (column == 1)).all()
            else float(column.std() if np.ptp(column) else 1)
            for function, column in zip(self.shape.layers[-1], targets.T, strict=True)
        ]
        if self.layers[-1][0].name == "softmax" and any(spreads):
            spreads = [1.0] * len(spreads)
        return Loss(self.shape.layers[-1], spreads)

    def scaled_targets(self, targets: Array) -> Array:
        scaled = np.column_stack([_scaled(*each) for each in zip(targets.T, self.target_ports, strict=True)])
        for limit in (-1, 0, 1):  # rounding must not hide that a target is at its function's limit
            scaled[abs(scaled - limit) < 1e-12] = limit
        return scaled

    def rows(self, inputs: Array, scaled_targets: Array, picks: NDArray[np.intp], dtype: DTypeLike) -> ScaledRows:
        table = np.ones((len(picks), len(self.inputs) + 1), dtype)
        for index, port in enumerate(self.inputs):
            table[:, index] = _scaled(inputs[picks, index], port)
        return ScaledRows(table, scaled_targets[picks].astype(dtype, copy=False))

    def random_parameters(self, problem: TrainingProblem, random: np.random.Generator) -> Array:
        parameters = np.zeros(self.shape.parameter_count)
        matrices = self.shape.matrices(parameters)
        for matrix, functions in zip(matrices[:-1], self.soft_shape.layers, strict=False):
            matrix[:, :-1] = random.normal(0, 1 / math.sqrt(matrix.shape[1] - 1), matrix[:, :-1].shape)
            matrix[:, -1] = random.normal(0, 0.5, len(matrix))
            matrix *= 2 if functions[0] == SIGMOID else 1
        last, (inputs, targets) = matrices[-1], problem.training
        last[:, :-1] = random.normal(0, 0.3 / math.sqrt(last.shape[1] - 1), last[:, :-1].shape)
        for neuron, function, column, classifies in zip(
            last, self.shape.layers[-1], targets.T, problem.loss.classifies, strict=True
        ):
            neuron[:-1] *= np.ptp(column) > 0
            mean = float(column.mean(dtype=np.float64))
            if classifies:  # a rare class starts out as rare
                share = min(max(mean, 1e-4), 1 - 1e-4)
                neuron[-1] = math.log(share if function.name == "softmax" else share / (1 - share))
            else:
                neuron[-1] = mean if function(np.array([mean]))[0] == mean else 0.5
        # Nothing would ever correct the weight of an input that never changes.
        matrices[0][:, :-1] *= [bool(column.any()) for column in inputs.T[:-1]]
        return parameters

    def parameters_of(self, network: Network) -> Array:
        """The vector that gives the same outputs as `network`, which may scale its inputs differently."""
        matrices = [np.column_stack([layer.weights, layer.biases]) * layer.gain for layer in network.layers]
        for column, old, new in zip(matrices[0].T, network.inputs, self.inputs, strict=False):
            matrices[0][:, -1] += column * (new.offset - old.offset) / old.scale
            column *= new.scale / old.scale
        return np.concatenate([matrix.ravel() for matrix in matrices])

    def network(self, parameters: Array) -> Network:
        matrices = self.shape.matrices(parameters.astype(np.float64))
        layers = (
            Layer(matrix[:, :-1] / gain, matrix[:, -1] / gain, functions, gain)
            for matrix, functions, gain in zip(matrices, self.layers, self.gains, strict=True)
        )
        return Network(self.inputs, layers, self.outputs)


def blueprint_of(network: Network, inputs: Sequence[Port]) -> Blueprint:
    layers = tuple(layer.activations for layer in network.layers)
    outputs = [replace(port, scale=port.scale or 1.0) for port in network.outputs]
    return Blueprint(inputs, layers, outputs, [layer.gain or 1.0 for layer in network.layers])


def _scaled(values: Array, port: Port) -> Array:
    return (values.astype(np.float64, copy=False) - port.offset) / port.scale
