"""The transfer functions, each with its derivative."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from pi_neuron.errors import InvalidError, shown, suggest
from pi_neuron.network.fast.program import Array, Program, quietly
from pi_neuron.network.numbers import finite_number

HALF_PI = math.pi / 2
Parameter = Array | float


@dataclass(frozen=True)
class Transfer:
    """`record(program, n, parameter)` adds the calls that replace the net input `n` with f(n). The first
    axis of `n` runs over the neurons. `derivative(n, a, parameter)` is f'(n), given a = f(n).
    """

    record: Callable[[Program, Array, Parameter], None]
    derivative: Callable[[Array, Array, float], ArrayLike]
    parameter: str | None = None
    default: float | None = None
    jumps: bool = False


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


def _softmax(program: Program, n: Array, _: Parameter) -> None:
    whole_layer = np.empty_like(n[:1])
    program.call(np.maximum.reduce, n, 0, None, whole_layer, True)
    program.update(n, np.subtract, whole_layer)
    program.update(n, np.exp)
    program.call(np.add.reduce, n, 0, None, whole_layer, True)
    program.update(n, np.divide, whole_layer)


FUNCTIONS = {
    "sigmoid": Transfer(_sigmoid, lambda n, a, _: a * (1 - a)),
    "tanh": Transfer(lambda program, n, _: program.update(n, np.tanh), lambda n, a, _: 1 - a * a),
    # heaviside passes NaN on, where a comparison would turn it into a plausible 0.
    "hardlim": Transfer(
        lambda program, n, _: program.update(n, np.heaviside, 1), lambda n, a, _: np.zeros_like(n), jumps=True
    ),
    "hardlims": Transfer(_hardlims, lambda n, a, _: np.zeros_like(n), jumps=True),
    "satlin": Transfer(lambda program, n, _: _clipped(program, n, 0), lambda n, a, _: (n > 0) & (n < 1)),
    "satlins": Transfer(lambda program, n, _: _clipped(program, n, -1), lambda n, a, _: abs(n) < 1),
    "relu": Transfer(lambda program, n, _: program.update(n, np.maximum, 0), lambda n, a, _: n > 0),
    "linear": Transfer(lambda program, n, _: None, lambda n, a, _: np.ones_like(n)),
    "tribas": Transfer(_tribas, lambda n, a, _: -np.sign(n) * (a > 0)),
    "leaky_relu": Transfer(_rectifier, lambda n, a, alpha: np.where(n >= 0, 1, alpha), "alpha", 0.01),
    "elu": Transfer(
        lambda program, n, alpha: _rectifier(program, n, alpha, np.expm1),
        lambda n, a, alpha: np.where(n >= 0, 1, a + alpha),
        "alpha",
        1.0,
    ),
    "gaussian": Transfer(lambda program, n, _: _bell(program, n, 0.5), lambda n, a, _: -n * a),
    "radbas": Transfer(lambda program, n, _: _bell(program, n, 1), lambda n, a, _: -2 * a * n),
    "arctan": Transfer(_arctan, lambda n, a, _: 1 / (1 + (HALF_PI * n) ** 2)),
    "gudermannian": Transfer(_gudermannian, lambda n, a, _: 1 / np.cosh(HALF_PI * n)),
    "erf": Transfer(_erf, lambda n, a, _: np.exp(-math.pi / 4 * n * n)),
    "algebraic": Transfer(_algebraic, lambda n, a, _: (1 + n * n) ** -1.5),
    "generalised_logistic": Transfer(_generalised_logistic, lambda n, a, nu: a / (nu * (1 + np.exp(n))), "nu", 2.0),
    "softplus": Transfer(lambda program, n, _: program.update(n, np.logaddexp, 0), lambda n, a, _: -np.expm1(-a)),
    "softmax": Transfer(_softmax, lambda n, a, _: a * (1 - a)),
}
ALIASES = {
    "logsig": "sigmoid",
    "logistic": "sigmoid",
    "tansig": "tanh",
    "poslin": "relu",
    "purelin": "linear",
}


@dataclass(frozen=True)
class Activation:
    """A transfer function by name or alias, with its `alpha` or `nu` as `parameter` if it takes one.

    The methods take float32 or float64 arrays whose last axis runs over the neurons, and keep the type.
    """

    name: str
    parameter: float | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.name, str):
            raise InvalidError("activation", f"found {shown(self.name)}", "it should be a function's name")
        object.__setattr__(self, "name", ALIASES.get(self.name, self.name))
        if self.name not in FUNCTIONS:
            raise InvalidError(
                "activation",
                f"unknown function {shown(self.name)}",
                suggest(self.name, [*FUNCTIONS, *ALIASES]),
            )
        key = self.transfer.parameter
        if self.parameter is None:
            object.__setattr__(self, "parameter", self.transfer.default)
        elif key is None:
            raise InvalidError("activation", f"found {shown(self.parameter)}", f"{self.name} has no parameter")
        else:
            object.__setattr__(self, "parameter", finite_number(self.parameter, f"activation.{key}"))
            if key == "nu" and self.parameter <= 0:
                raise InvalidError("activation.nu", f"found {self.parameter:g}", "it must be greater than 0")

    @property
    def transfer(self) -> Transfer:
        return FUNCTIONS[self.name]

    @property
    def steepness(self) -> float:
        """About the largest slope that the function has."""
        return 0.25 if self.name == "sigmoid" else max(1.0, abs(self.parameter or 0.0))

    def __call__(self, net_input: Array) -> Array:
        result = np.array(net_input, np.result_type(net_input.dtype, np.float32), ndmin=1)
        program = Program()
        self.transfer.record(program, result.T, self.parameter or 0.0)
        quietly(program.run)()
        return result

    def derivative(self, net_input: Array, output: Array) -> Array:
        """The slope of each output against its own net input. `output` is `self(net_input)`."""
        with np.errstate(all="ignore"):
            return np.asarray(self.transfer.derivative(net_input, output, self.parameter or 0.0), output.dtype)

    def backward(self, net_input: Array, output: Array, gradient: Array) -> Array:
        """Turn a gradient with respect to the outputs into one with respect to the net inputs."""
        if self.name == "softmax":  # each of its outputs depends on every net input
            return np.asarray(output * (gradient - (gradient * output).sum(axis=-1, keepdims=True)))
        return gradient * self.derivative(net_input, output)
