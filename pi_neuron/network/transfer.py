"""The transfer functions, each as a formula with its derivative. `n` is the net input, and `a` is f(n)."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from pi_neuron.errors import InvalidError, shown, suggest
from pi_neuron.network.forward import sigmoid
from pi_neuron.network.numbers import Array, finite_number

HALF_PI = math.pi / 2
FAR = 1e300  # stands for an infinite net input, at which some formulas give NaN
SILU_LOWEST_AT = -1.278464542761074


@dataclass(frozen=True)
class Transfer:
    """A function, `formula(n, parameter)`, and its slope, `derivative(n, a, parameter)`."""

    formula: Callable[[Array, float], ArrayLike]
    derivative: Callable[[Array, Array, float], ArrayLike]
    parameter: str | None = None  # the parameter's name, if the function takes one
    default: float | None = None
    jumps: bool = False  # true for a step function
    whole_layer: bool = False  # true if each output depends on every net input of the layer
    keeps_whole: bool = False  # true if a whole number in gives a whole number out
    turn: float = 0.0  # on each side of this net input, the function only rises or only falls


def _softmax(n: Array) -> Array:
    """exp(n) over the layer's sum of exp(n). Subtracting the largest n first avoids overflow."""
    powers = np.exp(n - n.max(axis=-1, keepdims=True))
    a: Array = powers / powers.sum(axis=-1, keepdims=True)
    return a


def _compet(n: Array) -> Array:
    """1 for the largest n and 0 for the others. The first wins a tie, and a NaN makes every output NaN."""
    wins = np.arange(n.shape[-1]) == n.argmax(axis=-1, keepdims=True)
    return np.where(np.isnan(n).any(axis=-1, keepdims=True), np.nan, wins)


_erf = np.vectorize(math.erf, otypes=[float])  # numpy has no erf

FUNCTIONS = {
    "sigmoid": Transfer(lambda n, _: sigmoid(n), lambda n, a, _: a * (1 - a)),
    "tanh": Transfer(lambda n, _: np.tanh(n), lambda n, a, _: 1 - a * a),
    # heaviside passes NaN on, where a comparison would turn it into a plausible 0.
    "hardlim": Transfer(lambda n, _: np.heaviside(n, 1), lambda n, a, _: np.zeros_like(n), jumps=True),
    "hardlims": Transfer(lambda n, _: 2 * np.heaviside(n, 1) - 1, lambda n, a, _: np.zeros_like(n), jumps=True),
    "satlin": Transfer(lambda n, _: np.clip(n, 0, 1), lambda n, a, _: (n > 0) & (n < 1), keeps_whole=True),
    "satlins": Transfer(lambda n, _: np.clip(n, -1, 1), lambda n, a, _: abs(n) < 1, keeps_whole=True),
    "relu": Transfer(lambda n, _: np.maximum(n, 0), lambda n, a, _: n > 0, keeps_whole=True),
    "linear": Transfer(lambda n, _: n, lambda n, a, _: np.ones_like(n), keeps_whole=True),
    "tribas": Transfer(lambda n, _: np.maximum(1 - abs(n), 0), lambda n, a, _: -np.sign(n) * (a > 0), keeps_whole=True),
    "leaky_relu": Transfer(
        lambda n, alpha: np.where(n >= 0, n, alpha * n),
        lambda n, a, alpha: np.where(n >= 0, 1, alpha),
        parameter="alpha",
        default=0.01,
    ),
    "elu": Transfer(
        lambda n, alpha: np.where(n >= 0, n, alpha * np.expm1(n)),
        lambda n, a, alpha: np.where(n >= 0, 1, a + alpha),
        parameter="alpha",
        default=1.0,
    ),
    "gaussian": Transfer(lambda n, _: np.exp(-n * n / 2), lambda n, a, _: -n * a),
    "radbas": Transfer(lambda n, _: np.exp(-n * n), lambda n, a, _: -2 * a * n),
    "arctan": Transfer(lambda n, _: np.arctan(HALF_PI * n) / HALF_PI, lambda n, a, _: 1 / (1 + (HALF_PI * n) ** 2)),
    "gudermannian": Transfer(
        lambda n, _: np.arctan(np.sinh(HALF_PI * n)) / HALF_PI,
        lambda n, a, _: 1 / np.cosh(HALF_PI * n),
    ),
    "erf": Transfer(lambda n, _: _erf(math.sqrt(math.pi) / 2 * n), lambda n, a, _: np.exp(-math.pi / 4 * n * n)),
    "algebraic": Transfer(lambda n, _: n / np.hypot(n, 1), lambda n, a, _: (1 + n * n) ** -1.5),
    # This is sigmoid(n) ** (1 / nu), in a form that still holds where the sigmoid would round to 0.
    "generalised_logistic": Transfer(
        lambda n, nu: np.exp(-np.logaddexp(-n, 0) / nu),
        lambda n, a, nu: a / (nu * (1 + np.exp(n))),
        parameter="nu",
        default=2.0,
    ),
    "softplus": Transfer(lambda n, _: np.logaddexp(n, 0), lambda n, a, _: -np.expm1(-a)),  # ln(1 + exp(n))
    "silu": Transfer(
        lambda n, _: n / (1 + np.exp(-n)), lambda n, a, _: sigmoid(n) + a * sigmoid(-n), turn=SILU_LOWEST_AT
    ),
    "softmax": Transfer(lambda n, _: _softmax(n), lambda n, a, _: a * (1 - a), whole_layer=True),
    "compet": Transfer(lambda n, _: _compet(n), lambda n, a, _: np.zeros_like(n), jumps=True, whole_layer=True),
}
ALIASES = {
    "logsig": "sigmoid",
    "logistic": "sigmoid",
    "tansig": "tanh",
    "poslin": "relu",
    "purelin": "linear",
    "swish": "silu",
    "argmax": "compet",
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
        return {"sigmoid": 0.25, "silu": 1.1}.get(self.name, max(1.0, abs(self.parameter or 0.0)))

    def __call__(self, net_input: Array) -> Array:
        n = np.array(net_input, np.result_type(net_input.dtype, np.float32), ndmin=1)
        with np.errstate(all="ignore"):
            return np.asarray(self.transfer.formula(n, self.parameter or 0.0), n.dtype)

    def extremes(self, low: Array | float, high: Array | float, largest: float = 1e150) -> tuple[Array, Array]:
        """The least and the greatest output for net inputs from `low` to `high`. Past `largest`, they are infinite."""
        turn = np.minimum(np.maximum(self.transfer.turn, low), high)
        values = self(np.minimum(np.maximum(np.array([low, turn, high]), -FAR), FAR))
        least, greatest = values.min(axis=0), values.max(axis=0)
        return np.where(least < -largest, -np.inf, least), np.where(greatest > largest, np.inf, greatest)

    def derivative(self, net_input: Array, output: Array) -> Array:
        """The slope of each output against its own net input. `output` is `self(net_input)`."""
        with np.errstate(all="ignore"):
            return np.asarray(self.transfer.derivative(net_input, output, self.parameter or 0.0), output.dtype)

    def backward(self, net_input: Array, output: Array, gradient: Array) -> Array:
        """Turn a gradient with respect to the outputs into one with respect to the net inputs."""
        if self.name == "softmax":  # each of its outputs depends on every net input
            return np.asarray(output * (gradient - (gradient * output).sum(axis=-1, keepdims=True)))
        return gradient * self.derivative(net_input, output)


LINEAR = Activation("linear")
