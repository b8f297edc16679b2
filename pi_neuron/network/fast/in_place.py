"""The transfer functions again, as recorded numpy calls that overwrite their input.

Their formulas are in network/transfer.py, and the tests compare the two.
"""

import math
from collections.abc import Callable

import numpy as np

from pi_neuron.network.fast.program import Program
from pi_neuron.network.numbers import Array
from pi_neuron.network.transfer import HALF_PI

Parameter = Array | float


def record_transfer(program: Program, name: str, n: Array, parameter: Parameter) -> None:
    """Add the calls that replace the net input `n` with f(n). The first axis of `n` runs over the neurons."""
    _RECORDERS[name](program, n, parameter)


def _sigmoid(program: Program, n: Array, _: Parameter) -> None:
    program.update(n, np.negative)
    program.update(n, np.exp)
    program.update(n, np.add, 1)
    program.update(n, np.reciprocal)


def _hardlims(program: Program, n: Array, _: Parameter) -> None:
    program.update(n, np.heaviside, 1)
    program.update(n, np.multiply, 2)
    program.update(n, np.subtract, 1)


def _clipped(program: Program, n: Array, lowest: float) -> None:
    program.update(n, np.maximum, lowest)
    program.update(n, np.minimum, 1)


def _tribas(program: Program, n: Array, _: Parameter) -> None:
    program.update(n, np.absolute)
    program.assign(n, np.subtract, 1, n)
    program.update(n, np.maximum, 0)


def _rectifier(program: Program, n: Array, alpha: Parameter, bend: np.ufunc | None = None) -> None:
    below_zero = np.empty_like(n)
    program.assign(below_zero, np.minimum, n, 0)
    if bend:
        program.update(below_zero, bend)
    program.update(below_zero, np.multiply, alpha)
    program.update(n, np.maximum, 0)
    program.update(n, np.add, below_zero)


def _bell(program: Program, n: Array, narrowness: float) -> None:
    program.update(n, np.square)
    program.update(n, np.multiply, -narrowness)
    program.update(n, np.exp)


def _arctan(program: Program, n: Array, _: Parameter) -> None:
    program.update(n, np.multiply, HALF_PI)
    program.update(n, np.arctan)
    program.update(n, np.divide, HALF_PI)


def _gudermannian(program: Program, n: Array, _: Parameter) -> None:
    # gd(x) = 2 atan(tanh(x / 2))
    program.update(n, np.multiply, HALF_PI / 2)
    program.update(n, np.tanh)
    program.update(n, np.arctan)
    program.update(n, np.divide, HALF_PI / 2)


def _erf(program: Program, n: Array, _: Parameter) -> None:
    program.update(n, np.multiply, math.sqrt(math.pi) / 2)
    program.call(_erf_of_each, n)


def _erf_of_each(n: Array) -> None:
    # numpy has no erf, and the error of a short polynomial would show through a large gain or scale.
    n[...] = np.fromiter(map(math.erf, n.ravel().data), np.float64, n.size).reshape(n.shape)


def _algebraic(program: Program, n: Array, _: Parameter) -> None:
    length = np.empty_like(n)
    program.assign(length, np.hypot, n, 1)
    program.update(n, np.divide, length)


def _generalised_logistic(program: Program, n: Array, nu: Parameter) -> None:
    program.update(n, np.negative)
    program.update(n, np.logaddexp, 0)
    program.update(n, np.divide, -nu)
    program.update(n, np.exp)


def _silu(program: Program, n: Array, _: Parameter) -> None:
    divisor = np.empty_like(n)
    program.assign(divisor, np.negative, n)
    program.update(divisor, np.exp)
    program.update(divisor, np.add, 1)
    program.update(n, np.divide, divisor)


def _compet(program: Program, n: Array, _: Parameter) -> None:
    winner, zero_or_nan = np.empty(n[:1].shape, np.intp), np.empty_like(n[:1])
    places = np.arange(len(n)).reshape(-1, *[1] * (n.ndim - 1))
    program.call(n.argmax, 0, winner, keepdims=True)
    # A NaN must reach the outputs, where argmax alone would name a plausible winner.
    program.call(np.maximum.reduce, n, 0, None, zero_or_nan, True)
    program.update(zero_or_nan, np.absolute)
    program.update(zero_or_nan, np.minimum, 0)
    program.call(np.equal, places, winner, n)
    program.update(n, np.add, zero_or_nan)


def _softmax(program: Program, n: Array, _: Parameter) -> None:
    whole_layer = np.empty_like(n[:1])
    program.call(np.maximum.reduce, n, 0, None, whole_layer, True)
    program.update(n, np.subtract, whole_layer)
    program.update(n, np.exp)
    program.call(np.add.reduce, n, 0, None, whole_layer, True)
    program.update(n, np.divide, whole_layer)


_RECORDERS: dict[str, Callable[[Program, Array, Parameter], None]] = {
    "sigmoid": _sigmoid,
    "tanh": lambda program, n, _: program.update(n, np.tanh),
    "hardlim": lambda program, n, _: program.update(n, np.heaviside, 1),
    "hardlims": _hardlims,
    "satlin": lambda program, n, _: _clipped(program, n, 0),
    "satlins": lambda program, n, _: _clipped(program, n, -1),
    "relu": lambda program, n, _: program.update(n, np.maximum, 0),
    "linear": lambda program, n, _: None,
    "tribas": _tribas,
    "leaky_relu": _rectifier,
    "elu": lambda program, n, alpha: _rectifier(program, n, alpha, np.expm1),
    "gaussian": lambda program, n, _: _bell(program, n, 0.5),
    "radbas": lambda program, n, _: _bell(program, n, 1),
    "arctan": _arctan,
    "gudermannian": _gudermannian,
    "erf": _erf,
    "algebraic": _algebraic,
    "generalised_logistic": _generalised_logistic,
    "softplus": lambda program, n, _: program.update(n, np.logaddexp, 0),
    "silu": _silu,
    "softmax": _softmax,
    "compet": _compet,
}
