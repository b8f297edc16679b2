"""One layer's folded arrays, and the numpy calls that run it on one row or on a block of rows."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from pi_neuron.network.fast.in_place import record_transfer
from pi_neuron.network.fast.program import Program
from pi_neuron.network.numbers import Array

CACHE_LINE = 64
# Matrices of these sizes in bytes are aligned. A smaller one gains nothing, and copying a larger one delays a tick.
WORTH_ALIGNING = range(4_000, 560_000)


class Group(NamedTuple):
    """A run of neurons that share a transfer function."""

    function: str
    neurons: slice
    parameters: Array


class Stage(NamedTuple):
    """One layer. Its input ends in a constant 1, so that the biases can be part of `matrix`.

    The matrix has a row for each neuron or, in a literal stage, a column for each and one for the constant.
    `restore` puts neurons that were sorted into groups back in the model's order. The stage is computed in
    the matrix's type.
    """

    matrix: Array
    groups: tuple[Group, ...] = ()
    restore: NDArray[np.intp] | None = None
    literal: bool = False
    gain: float = 1.0

    @property
    def size(self) -> int:
        return self.matrix.shape[1] - 1 if self.literal else len(self.matrix)

    @property
    def is_tanh(self) -> bool:
        return not self.literal and [group.function for group in self.groups] == ["tanh"]

    def record(self, program: Program, source: Array) -> Array:
        """Add this stage's calls, and return the buffer that they fill."""
        source = converted(program, source, self.matrix.dtype)
        target = new_buffer(self.size, source.shape[1:], source.dtype)
        neurons = target[:-1]
        if self.literal:
            # BLAS fuses and reorders operations, so that 0.1 * 3 - 0.1 * 3 may come out below zero.
            products = np.empty(self.matrix.shape + source.shape[1:])
            program.assign(products, np.multiply, across_rows(self.matrix, source), source[:, None])
            program.call(np.add.reduce, products, 0, None, target)
            if self.gain != 1:
                program.update(neurons, np.multiply, self.gain)
        elif source.ndim == 1:
            program.call(_aligned(self.matrix).dot, source, neurons)  # the quickest to call
        else:
            program.call(np.matmul, self.matrix, source, neurons)  # unlike dot, it does not clear its target
        for function, run, parameters in self.groups:
            record_transfer(program, function, neurons[run], across_rows(parameters, source))
        if self.restore is None:
            return target
        restored = new_buffer(self.size, source.shape[1:], source.dtype)
        program.call(neurons.take, self.restore, 0, restored[:-1], "clip")  # "raise" would use a temporary
        return restored


def new_buffer(size: int, rows: tuple[int, ...], dtype: DTypeLike) -> Array:
    """Room for `size` values and the constant 1. In a block, each value has a line across the rows."""
    buffer = _on_cache_line((size + 1, *rows), dtype) if rows else np.empty(size + 1, dtype)
    buffer[-1] = 1
    return buffer


def converted(program: Program, buffer: Array, dtype: DTypeLike) -> Array:
    """Record a copy of `buffer` into one of type `dtype`, unless it has that type already."""
    if buffer.dtype == dtype:
        return buffer
    copy = new_buffer(len(buffer) - 1, buffer.shape[1:], dtype)
    program.call(np.copyto, copy[:-1], buffer[:-1])
    return copy


def across_rows(constants: Array, buffer: Array) -> Array:
    return constants if buffer.ndim == 1 else constants[..., None]


def _aligned(matrix: Array) -> Array:
    """A copy that starts on a cache line, which BLAS reads a sixth faster. Pickling loses alignment."""
    if matrix.nbytes not in WORTH_ALIGNING:
        return matrix
    copy = _on_cache_line(matrix.T.shape, matrix.dtype).T
    copy[...] = matrix
    return copy


def _on_cache_line(shape: tuple[int, ...], dtype: DTypeLike) -> Array:
    size = math.prod(shape)
    room = np.empty(size + CACHE_LINE, dtype)
    start = -room.ctypes.data % CACHE_LINE // room.itemsize
    return room[start : start + size].reshape(shape)
