"""Backpropagation. Every array here has a row for each neuron and a column for each example."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from pi_neuron.network.fast.in_place import record_transfer
from pi_neuron.network.fast.program import Program
from pi_neuron.network.numbers import Array
from pi_neuron.network.parts import runs
from pi_neuron.network.transfer import Activation

Functions = tuple[Activation, ...]


@dataclass(frozen=True)
class NetworkShape:
    """A network's layers and transfer functions. Its weights and biases are kept apart, in one flat vector."""

    input_count: int
    layers: tuple[Functions, ...]

    @property
    def sizes(self) -> list[tuple[int, int]]:
        widths = [self.input_count, *map(len, self.layers)]
        return [(len(layer), width + 1) for layer, width in zip(self.layers, widths, strict=False)]

    @property
    def parameter_count(self) -> int:
        return sum(neurons * width for neurons, width in self.sizes)

    def matrices(self, vector: Array) -> list[Array]:
        """Views of `vector`: for each layer, a row for each neuron with its weights and then its bias."""
        views, start = [], 0
        for neurons, width in self.sizes:
            views.append(vector[start : start + neurons * width].reshape(neurons, width, *vector.shape[1:]))
            start += neurons * width
        return views

    def weight_mask(self) -> Array:
        """1 for each weight and 0 for each bias."""
        mask = np.ones(self.parameter_count)
        for matrix in self.matrices(mask):
            matrix[:, -1] = 0
        return mask


class Pass:
    """Buffers for taking a fixed number of examples forward and back. It follows changes to `parameters`."""

    def __init__(self, shape: NetworkShape, parameters: Array, count: int) -> None:
        self._shape = shape
        self._matrices = shape.matrices(parameters)
        self._gradient = np.empty_like(parameters)
        self._gradients = shape.matrices(self._gradient)
        self._nets = [np.empty((len(layer), count), parameters.dtype) for layer in shape.layers]
        self._values = [np.ones((len(layer) + 1, count), parameters.dtype) for layer in shape.layers]
        self._runs = [list(runs(layer)) for layer in shape.layers]
        # The recorded calls work in place, which makes training faster than with the plain formulas.
        self._programs = [Program() for _ in shape.layers]
        for program, net, values, groups in zip(self._programs, self._nets, self._values, self._runs, strict=True):
            program.call(np.copyto, values[:-1], net)
            for function, neurons in groups:
                record_transfer(program, function.name, values[neurons], function.parameter or 0.0)

    def forward(self, inputs: Array) -> tuple[Array, Array]:
        """The last layer's net inputs and outputs. The last row of `inputs` is all ones, for the biases."""
        self._sources = [inputs, *self._values[:-1]]
        for matrix, source, net, program in zip(self._matrices, self._sources, self._nets, self._programs, strict=True):
            np.matmul(matrix, source, out=net)
            program.run()
        return self._nets[-1], self._values[-1][:-1]

    def gradient(self, delta: Array) -> Array:
        """The gradient summed over the examples, given that with respect to the last net inputs."""
        for index, layer_delta in self._backward(delta):
            np.matmul(layer_delta, self._sources[index].T, out=self._gradients[index])
        return self._gradient

    def jacobian(self, delta: Array) -> Array:
        """The same gradient before summing: a row for each parameter and a column for each example."""
        jacobian = np.empty((len(self._gradient), delta.shape[1]), delta.dtype)
        blocks = self._shape.matrices(jacobian)
        for index, layer_delta in self._backward(delta):
            np.multiply(layer_delta[:, None], self._sources[index], out=blocks[index])
        return jacobian

    def _backward(self, delta: Array) -> Iterator[tuple[int, Array]]:
        for index in range(len(self._matrices) - 1, 0, -1):
            yield index, delta
            weights = self._matrices[index][:, :-1].T
            delta = weights * delta if len(delta) == 1 else weights @ delta  # BLAS is slow at an outer product
            net, values = self._nets[index - 1], self._values[index - 1]
            for function, neurons in self._runs[index - 1]:
                delta[neurons] = function.backward(net[neurons].T, values[neurons].T, delta[neurons].T).T
        yield 0, delta
