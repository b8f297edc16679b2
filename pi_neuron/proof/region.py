"""One case of a condition as arrays: a box of inputs, the linear limits within it, and what it asks of the outputs."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pi_neuron.errors import InvalidError, shown
from pi_neuron.formula.parser import MAX_LENGTH
from pi_neuron.network.numbers import Array
from pi_neuron.proof.cases import ONE, Case, Inequality
from pi_neuron.proof.rounding import FLOAT64, TINY

Flags = NDArray[np.bool_]

# A condition has fewer operations than characters. Each is rounded twice: when it is evaluated, and in the proof.
CONDITION_ROUNDING = 2 * MAX_LENGTH * FLOAT64


class InputRange(NamedTuple):
    """The values that an input can take. With `whole`, they are only 0 or 1."""

    low: float
    high: float
    whole: bool = False


class Rows:
    """Inequalities as `weights @ values + constants <= 0`, over values in the order of `names`."""

    def __init__(self, inequalities: Sequence[Inequality], names: Sequence[str]) -> None:
        place = {name: index for index, name in enumerate([*names, ONE])}
        weights, sizes = np.zeros((2, len(inequalities), len(place)))
        for row, (total, _) in enumerate(inequalities):
            columns = [place[name] for name in total.weights]
            weights[row, columns], sizes[row, columns] = list(total.weights.values()), list(total.sizes.values())
        self.weights, self.constants, self._sizes = weights[:, :-1], weights[:, -1], sizes
        self.is_strict = np.array([each.is_strict for each in inequalities], bool)
        self.is_exact = np.array([each.total.is_exact for each in inequalities], bool)

    def __len__(self) -> int:
        return len(self.weights)

    def at(self, values: Array) -> Array:
        return values @ self.weights.T + self.constants

    def error(self, sizes: Array) -> Array:
        """The most that rounding can move each row, for values up to `sizes`. It is infinite if they may overflow."""
        reach = sizes @ self._sizes[:, :-1].T + self._sizes[:, -1]
        return np.where(reach < 1e300, CONDITION_ROUNDING * reach + TINY, np.inf)

    def least(self, low: Array, high: Array) -> tuple[Array, Flags]:
        """Each row's least value in each box, and whether that rules the row out."""
        least = low @ np.maximum(self.weights, 0).T + high @ np.minimum(self.weights, 0).T + self.constants
        least = np.where(self.is_exact, least, least - self.error(np.maximum(-low, high)))
        return least, (least > 0) | ((least == 0) & self.is_strict & self.is_exact)


class Region:
    """Where a counterexample may lie: a box from `low` to `high`, and inequalities that it would have to meet.

    `limits` are the inequalities among inputs alone, and `goals` are those that name an output.
    """

    def __init__(self, case: Case, spans: Mapping[str, InputRange], output_names: Sequence[str]) -> None:
        self.names = list(spans)
        on_inputs = [each for each in case if set(each.total.weights).isdisjoint(output_names)]
        self.low, self.high, whole = np.array(list(spans.values()), float).T.copy()
        self.whole = whole != 0
        self._place = {name: index for index, name in enumerate(spans)}
        for _ in range(3):  # one input's new range can narrow another's
            for inequality in on_inputs:
                self._narrow(inequality)
        self.is_empty = bool((self.low > self.high).any())
        if not self.is_empty:
            self._require_finite()
        # An exact inequality on one input has already narrowed the box, so it is left out.
        self.limits = Rows([e for e in on_inputs if not (e.total.is_exact and len(_named(e)) == 1)], self.names)
        self.goals = Rows([each for each in case if each not in on_inputs], [*self.names, *output_names])
        self.sizes = np.maximum(-self.low, self.high)
        self._constants = self.limits.constants - self.limits.error(self.sizes)
        self._diagonals = [row for row, weights in enumerate(self.limits.weights) if np.count_nonzero(weights) > 1]

    def least(self, weights: Array, low: Array, high: Array) -> tuple[Array, Array]:
        """For each row, a lower bound of `weights . x` in its box and within the limits, and the weights that gave it.

        Adding a multiple of a limit can only lower a sum where that limit is met (Lagrangian duality). The best
        multiple is exact for one limit. Several are tried alone, and one on top of the other.
        """
        plain = _Bound(weights, np.zeros(len(weights)), least_in_box(weights, low, high))
        best = stacked = plain
        for row in self._diagonals:
            stacked = self._with_limit(stacked, row, low, high)
            if row != self._diagonals[0]:
                best = best.or_better(self._with_limit(plain, row, low, high))
            best = best.or_better(stacked) if best is not plain else stacked
        return best.value, best.weights

    def clip(self, weights: Array, constants: Array, low: Array, high: Array) -> tuple[Array, Array]:
        """Shrink each box around the part where the limits, and its own `weights . x + constants <= 0`, can hold."""
        if len(self.limits):
            weights = np.concatenate([weights, np.tile(self.limits.weights, (len(low), 1, 1))], axis=1)
            constants = np.hstack([constants, np.tile(self._constants, (len(low), 1))])
        spare = -least_in_box(weights, low[:, None], high[:, None]) - constants
        spare += (CONDITION_ROUNDING + len(self.names) * FLOAT64) * (abs(weights) @ self.sizes + abs(constants)) + TINY
        room = np.where(np.isfinite(spare), spare, np.inf)[..., None] / abs(weights)
        rising, falling = (
            np.where(side, room, np.inf).min(axis=1, initial=np.inf) for side in (weights > 0, weights < 0)
        )
        low, high = np.fmax(low, high - falling), np.fmin(high, low + rising)
        return np.where(self.whole, np.ceil(low), low), np.where(self.whole, np.floor(high), high)

    def _with_limit(self, start: "_Bound", row: int, low: Array, high: Array) -> "_Bound":
        best, limit = start, self.limits.weights[row]
        for column in np.flatnonzero(limit)[:8]:  # the best multiple cancels one of the weights
            multiple = np.maximum(-start.weights[:, column] / limit[column], 0)
            weights = start.weights + multiple[:, None] * limit
            constant = start.constant + multiple * self._constants[row]
            best = best.or_better(_Bound(weights, constant, least_in_box(weights, low, high) + constant))
        return best

    def _narrow(self, inequality: Inequality) -> None:
        total, named = inequality.total, _named(inequality)
        is_exact = total.is_exact and len(named) == 1
        rounding = 0.0 if is_exact else CONDITION_ROUNDING
        least = {ONE: total.weights.get(ONE, 0.0) - rounding * (total.sizes.get(ONE, 0.0) + TINY)}
        for name in named:
            ends = float(self.low[self._place[name]]), float(self.high[self._place[name]])
            weight, doubt = total.weights[name], rounding * total.sizes[name]
            least[name] = min(end * (weight - math.copysign(doubt, end)) for end in ends)
        for name in named:
            weight, doubt, at = total.weights[name], rounding * total.sizes[name], self._place[name]
            rest = sum(value for other, value in least.items() if other != name)
            if not (abs(weight) > 2 * doubt and math.isfinite(rest)):
                continue
            end = -rest / (abs(weight) + math.copysign(doubt, rest))
            if is_exact and inequality.is_strict:
                end = math.nextafter(end, -math.inf)
            end = np.floor(end) if self.whole[at] else end
            if weight > 0:
                self.high[at] = min(self.high[at], end)
            else:
                self.low[at] = max(self.low[at], -end)

    def _require_finite(self) -> None:
        if len(endless := np.flatnonzero(~(np.isfinite(self.low) & np.isfinite(self.high)))):
            name = self.names[endless[0]]
            remedy = "give it `valid = [low, high]`, or limit it on both sides in `when`"
            raise InvalidError("", f"the input {shown(name)} has no finite range", remedy)


class _Bound(NamedTuple):
    weights: Array
    constant: Array
    value: Array

    def or_better(self, other: "_Bound") -> "_Bound":
        wins = (other.value > self.value) & np.isfinite(other.value)
        return _Bound(
            np.where(wins[:, None], other.weights, self.weights),
            np.where(wins, other.constant, self.constant),
            np.where(wins, other.value, self.value),
        )


def _named(inequality: Inequality) -> list[str]:
    return [name for name in inequality.total.weights if name != ONE]


def least_in_box(weights: Array, low: Array, high: Array) -> Array:
    least: Array = np.einsum("...i->...", np.minimum(weights * low, weights * high))
    return least
