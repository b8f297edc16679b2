"""Encloses a transfer function over a range of net inputs: between two numbers, and between two lines."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from pi_neuron.network.numbers import Array
from pi_neuron.network.transfer import SILU_LOWEST_AT, Activation
from pi_neuron.proof.region import Flags
from pi_neuron.proof.rounding import LARGEST, Rounding

JUST_BELOW_ZERO = -math.ulp(0.0)
SILU_INFLECTION = 2.399357280515467
# Even in float32, these functions never leave their range, and the piecewise linear ones add no rounding.
_EXACT_ENDS = {"sigmoid", "tanh", "hardlim", "hardlims", "relu", "linear", "satlin", "satlins"}


class Shape(NamedTuple):
    """Between its `knots`, a function only rises or only falls, and bends only one way.

    `is_straight` means that it is linear between them. `is_centred` means that it stays on one side of f(0) for each
    sign of n, even when rounded. `dips` means that its least value is in a trough, which rounding may deepen.
    """

    knots: tuple[float, ...]
    is_straight: bool = False
    is_centred: bool = False
    dips: bool = False


_S_CURVE = Shape((0.0,), is_centred=True)
SHAPES: dict[str, Shape | Callable[[float], Shape]] = {
    **dict.fromkeys(("sigmoid", "tanh", "arctan", "gudermannian", "erf", "algebraic"), _S_CURVE),
    **dict.fromkeys(("hardlim", "hardlims"), Shape((JUST_BELOW_ZERO, 0.0), is_straight=True)),
    **dict.fromkeys(("relu", "leaky_relu"), Shape((0.0,), is_straight=True)),
    "linear": Shape((), is_straight=True),
    "satlin": Shape((0.0, 1.0), is_straight=True),
    "satlins": Shape((-1.0, 1.0), is_straight=True),
    "tribas": Shape((-1.0, 0.0, 1.0), is_straight=True),
    "elu": lambda alpha: Shape((0.0,), is_centred=alpha >= 0),
    "gaussian": Shape((-1.0, 0.0, 1.0)),
    "radbas": Shape((-math.sqrt(0.5), 0.0, math.sqrt(0.5))),
    "generalised_logistic": lambda nu: Shape((-math.log(nu),)),
    "softplus": Shape((0.0,)),
    "silu": Shape((-SILU_INFLECTION, SILU_LOWEST_AT, 0.0, SILU_INFLECTION), is_centred=True, dips=True),
}


class Lines(NamedTuple):
    """`low_slope * n + low_start <= f(n) <= high_slope * n + high_start`, but for the rounding of these sums."""

    low_slope: Array
    low_start: Array
    high_slope: Array
    high_start: Array


class CurveBounds:
    """Bounds on one transfer function. The methods take the ends of the net input's range, as arrays."""

    def __init__(self, function: Activation, rounding: Rounding) -> None:
        shape = SHAPES[function.name]
        self._function, self._rounding = function, rounding
        self._shape = shape if isinstance(shape, Shape) else shape(function.parameter or 0.0)
        self._knots = np.array(self._shape.knots)[:, None, None]
        if not self._shape.is_straight:
            self._at_zero = function(np.zeros(1))
            self._least, self._greatest = self._widened(*function.extremes(-np.inf, np.inf, LARGEST))
            if self._shape.dips:
                self._least = self._least - self._error(self._least)

    def bends(self, low: Array, high: Array) -> Flags:
        """Where a narrower range would give closer lines."""
        if not self._shape.is_straight:
            return low < high
        bends: Flags = np.logical_or.reduce((low < self._knots) & (self._knots < high))
        return bends | ((low < 0) & (high == 0)) if self._function.transfer.jumps else bends

    def ends(self, low: Array, high: Array) -> tuple[Array, Array]:
        """The least and the greatest value that the real pass can give."""
        if self._function.name == "relu":  # the commonest in large networks
            return np.maximum(low, 0), np.maximum(high, 0)
        least, greatest = self._function.extremes(low, high, self._rounding.largest)
        if self._shape.is_straight:
            return self._widened(least, greatest)
        least = np.maximum(least - self._error(least), self._least)
        greatest = np.minimum(greatest + self._error(greatest), self._greatest)
        if self._shape.is_centred:
            least = np.where(low >= 0, np.maximum(least, self._at_zero), least)
            greatest = np.where(high <= 0, np.minimum(greatest, self._at_zero), greatest)
        return least, greatest

    def lines(self, low: Array, high: Array, least: Array, greatest: Array) -> Lines:
        """`least` and `greatest` are from `ends`. Each line is the one that is closest halfway along the range."""
        flat = np.zeros_like(low)
        if self._function.name == "relu":
            slope = np.where(low >= 0, 1.0, greatest / (greatest - low))
            return Lines((high > -low) * 1.0, flat, slope, slope * (least - low))
        if self._function.name == "linear":
            return Lines(flat + 1, flat, flat + 1, flat)
        best = Lines(flat, least, flat, greatest)
        if self._function.transfer.jumps:
            return best
        n, floor, ceiling, slopes = self._outline(low, high)
        middle = (low + high) / 2
        for slope in slopes:  # a NaN slope fails both comparisons, so it is never taken
            below, above = (floor - slope * n).min(axis=0), (ceiling - slope * n).max(axis=0)
            lifts = slope * middle + below > best.low_slope * middle + best.low_start
            lowers = slope * middle + above < best.high_slope * middle + best.high_start
            best = Lines(
                np.where(lifts, slope, best.low_slope),
                np.where(lifts, below, best.low_start),
                np.where(lowers, slope, best.high_slope),
                np.where(lowers, above, best.high_start),
            )
        return best

    def _outline(self, low: Array, high: Array) -> tuple[Array, Array, Array, list[Array]]:
        """Net inputs, a floor and a ceiling at each whose convex hull encloses the function, and slopes to try."""
        n = self._corners(low, high)
        if self._shape.is_straight:
            a = self._function(n)
            return n, a, a, [(a[-1] - a[0]) / (high - low), *(np.diff(a, axis=0) / np.diff(n, axis=0))]
        # More corners around the knots, where the function bends most, and then the middle of each piece.
        near = np.clip(np.array([self._shape.knots[0] - 3, self._shape.knots[-1] + 3])[:, None, None], low, high)
        n = _halved(_halved(np.concatenate([n[:1], near[:1], n[1:-1], near[1:], n[-1:]])))
        a = self._function(n)
        # A piece that bends one way lies between its chord and that chord moved by twice the gap at its middle.
        gaps = 2 * a[1::2] - a[:-1:2] - a[2::2]
        n, a = n[::2], a[::2]
        error = 4 * self._error(abs(a).max(axis=0))
        error += self._rounding.of_sum * self._function.steepness * np.maximum(-low, high)  # middles are rounded
        floor, ceiling = a - error, a + error
        for side in (slice(None, -1), slice(1, None)):
            floor[side] = np.minimum(floor[side], a[side] + gaps - error)
            ceiling[side] = np.maximum(ceiling[side], a[side] + gaps + error)
        # Besides the chord, the lines that rest on one end of the function and just touch the rest.
        from_low, from_high = (a[1:] - a[0]) / (n[1:] - low), (a[:-1] - a[-1]) / (n[:-1] - high)
        return n, floor, ceiling, [from_low[-1], np.fmax.reduce(from_low), np.fmax.reduce(from_high)]

    def _corners(self, low: Array, high: Array) -> Array:
        return np.concatenate([low[None], np.minimum(np.maximum(self._knots, low), high), high[None]])

    def _widened(self, least: Array, greatest: Array) -> tuple[Array, Array]:
        """Move two of the function's values apart by what float32 may make of them. Zero stays zero."""
        if not self._rounding.is_float32 or self._function.name in _EXACT_ENDS:
            return least, greatest
        share, floor = self._rounding.of_function, self._rounding.least_size
        return (
            least - share * (abs(least) + floor * (least != 0)),
            greatest + share * (abs(greatest) + floor * (greatest != 0)),
        )

    def _error(self, value: Array) -> Array:
        return self._rounding.of_function * (max(1.0, self._function.steepness) + abs(value))


def _halved(points: Array) -> Array:
    finer = np.empty((2 * len(points) - 1, *points.shape[1:]))
    finer[::2], finer[1::2] = points, (points[:-1] + points[1:]) / 2
    return finer


def compet_ends(low: Array, high: Array) -> tuple[Array, Array]:
    """Bounds on compet. A neuron may win unless another surely beats it, and must win if no other may."""
    nothing = np.full((len(low), 1), -np.inf)
    before = np.maximum.accumulate(np.hstack([nothing, low[:, :-1]]), axis=1)
    may_win = ~((high < low.max(axis=1, keepdims=True)) | (high <= before))
    may_win |= ~may_win.any(axis=1, keepdims=True)  # only in an empty box
    return 1.0 * (may_win & (may_win.sum(axis=1, keepdims=True) == 1)), 1.0 * may_win


def softmax_ends(low: Array, high: Array, rounding: Rounding) -> tuple[Array, Array]:
    """Bounds on softmax. An output is least when its own net input is least and all the others are greatest."""

    def share(own: Array, others: Array) -> Array:
        nothing = np.full((len(own), 1), -np.inf)
        before = np.logaddexp.accumulate(np.hstack([nothing, others[:, :-1]]), axis=1)
        after = np.logaddexp.accumulate(np.hstack([nothing, others[:, :0:-1]]), axis=1)[:, ::-1]
        result: Array = 1 / (1 + np.exp(np.logaddexp(before, after) - own))
        return result

    error = _softmax_error(low, high, rounding)
    return np.fmax(share(low, high) - error, 0), np.fmin(share(high, low) + error, 1)


def softmax_lines(low: Array, high: Array, least: Array, greatest: Array, rounding: Rounding) -> tuple[Lines, Array]:
    """Softmax's tangent plane at the middle, and its outputs (`shares`) there. The lines take `n - shares . n`."""
    middle = (low + high) / 2
    shares = Activation("softmax")(middle)
    # Along a step d, a share's second derivative is at most the share times (max d - min d) squared.
    error = greatest * (high - low).max(axis=1, keepdims=True) ** 2 / 2 + _softmax_error(low, high, rounding)
    helps = 2 * error < greatest - least
    slope = np.where(helps, shares, 0)
    start = shares - slope * (middle - (shares * middle).sum(axis=1, keepdims=True))
    return Lines(slope, np.where(helps, start - error, least), slope, np.where(helps, start + error, greatest)), shares


def _softmax_error(low: Array, high: Array, rounding: Rounding) -> Array:
    error: Array = (rounding.of_function + rounding.of_sum) * (1 + np.maximum(-low, high).max(axis=1, keepdims=True))
    return error
