"""Bounds on a network over many boxes of inputs at once.

Each neuron is enclosed between two lines, which are substituted backwards to the inputs (the method of CROWN and
DeepPoly). Plain intervals run alongside, because they keep what is exact, such as a relu's zero.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pi_neuron.network.model import Network
from pi_neuron.network.numbers import Array
from pi_neuron.proof.clock import Deadline
from pi_neuron.proof.region import Flags, Region
from pi_neuron.proof.rounding import LARGEST, TINY
from pi_neuron.proof.steps import Step

Indices = NDArray[np.intp]

# A substitution works on this many numbers at a time, to stay in the cache, but on no fewer than this many rows.
BLOCK_NUMBERS, LEAST_ROWS = 16_384, 16


class Boxes(NamedTuple):
    """A row for each box: its inputs' ranges, and what is known so far of the range of every net input."""

    low: Array
    high: Array
    net_low: Array
    net_high: Array

    def take(self, which: Flags | Indices | slice) -> "Boxes":
        return Boxes(*(part[which] for part in self))


class _Substitution(NamedTuple):
    """A layer's lower line, and what to add to it for the upper one."""

    step: Step
    slope: Array
    more_slope: Array
    start: Array
    more_start: Array
    shares: Array | None


class Enclosure:
    """What the network can do in each of `boxes`, whose net inputs' ranges are narrowed in place.

    `low` and `high` enclose the outputs. `is_empty` marks boxes with no input within the region's limits, and
    `may_overflow` those in which the bounds cannot be trusted. `influence` is how much each input widens the ranges
    of the neurons that are not linear in the box. With `is_rough`, only plain intervals are computed.
    """

    def __init__(
        self, network: Network, steps: list[Step], region: Region, boxes: Boxes, deadline: Deadline, is_rough: bool
    ) -> None:
        self._is_rough = is_rough
        self._region, self._boxes, self._deadline = region, boxes, deadline
        self._count = len(network.inputs)
        self._done: list[_Substitution] = []
        self._rows = max(LEAST_ROWS, BLOCK_NUMBERS // max(len(region.names), *(step.size for step in steps)))
        self.influence = np.zeros_like(boxes.low)
        self.may_overflow = np.zeros(len(boxes.low), bool)
        low, high, start = boxes.low[:, : self._count], boxes.high[:, : self._count], 0
        self.may_overflow |= ~(np.maximum(-low, high).max(axis=1) < steps[0].rounding.largest)
        for step in steps:
            low, high = self._through(step, low, high, slice(start, start + step.size))
            start += step.size
        self.is_empty = (boxes.net_low > boxes.net_high).any(axis=1) & ~self.may_overflow

        self._offset, self._scale = np.array([(port.offset, port.scale) for port in network.outputs]).T
        ends = [end * self._scale + self._offset for end in (low, high)]
        if (is_sigmoid := steps[-1].sigmoids).any():  # the fast pass may scale its tanh instead
            half = self._scale / 2
            ends += [np.where(is_sigmoid, (2 * end - 1) * half + (half + self._offset), ends[0]) for end in (low, high)]
        self.low, self.high = np.min(ends, axis=0), np.max(ends, axis=0)
        self._reach = abs(self._scale) * (1 + np.maximum(-low, high)) + abs(self._offset)
        self._rounding = steps[-1].rounding.of_scaling
        self.may_overflow |= ~(self._reach.max(axis=1) < LARGEST)

    def below(self, on_inputs: Array, on_outputs: Array) -> tuple[Array, Array]:
        """For each box and each weighted sum of inputs and outputs, a linear function of the inputs below it."""
        count, rows = len(self.low), len(on_outputs)
        if self._is_rough:
            return np.zeros((count, *on_inputs.shape)), np.full((count, rows), -np.inf)
        owners = np.repeat(np.arange(count), rows)
        sums = np.tile(on_outputs * self._scale, (count, 1))
        blocks = [slice(start, start + self._rows) for start in range(0, len(sums), self._rows)]
        parts = [self._substituted(sums[block], owners[block]) for block in blocks]
        weights, constants = map(np.concatenate, zip(*parts, strict=True))
        error = self._reach @ abs(on_outputs).T + abs(on_inputs) @ self._region.sizes
        constants = constants.reshape(count, rows) + on_outputs @ self._offset - self._rounding * error
        return weights.reshape(count, rows, -1) + on_inputs, constants

    def _through(self, step: Step, low: Array, high: Array, neurons: slice) -> tuple[Array, Array]:
        least, greatest, reach = step.net_ends(low, high)
        is_sure = (reach < step.rounding.largest) & (not step.may_overflow)
        self.may_overflow |= ~is_sure.all(axis=1)
        low, high = self._boxes.net_low[:, neurons], self._boxes.net_high[:, neurons]
        np.fmax(low, least, out=low, where=is_sure)
        np.fmin(high, greatest, out=high, where=is_sure)
        owners, bent = np.nonzero(
            step.bends(low, high, self._deadline) & ~(self.may_overflow | self._is_rough)[:, None]
        )
        for start in range(0, len(bent), self._rows // 2):
            block = slice(start, start + self._rows // 2)
            self._narrow(step, low, high, reach, owners[block], bent[block])
        low, high = low.copy(), high.copy()  # contiguous arrays are quicker
        least, greatest = step.ends(low, high, self._deadline)
        if self._is_rough:
            return least, greatest
        lines, shares = step.lines((low, high, least, greatest), reach, self._deadline)
        more_slope, more_start = lines.high_slope - lines.low_slope, lines.high_start - lines.low_start
        self._done.append(_Substitution(step, lines.low_slope, more_slope, lines.low_start, more_start, shares))
        return least, greatest

    def _narrow(self, step: Step, low: Array, high: Array, reach: Array, owners: Indices, bent: Indices) -> None:
        rows, twice = step.weights[bent], np.concatenate([owners, owners])
        weights, constants = self._substituted(np.concatenate([rows, -rows]), twice)
        box_low, box_high = self._boxes.low.take(twice, axis=0), self._boxes.high.take(twice, axis=0)
        least = self._region.least(weights, box_low, box_high)[0] + constants
        least = np.where(np.isfinite(least), least, -np.inf).reshape(2, -1) - step.rounding.of_sum * reach[owners, bent]
        low[owners, bent] = np.fmax(low[owners, bent], step.biases[bent] + least[0])
        high[owners, bent] = np.fmin(high[owners, bent], step.biases[bent] - least[1])
        spread = abs(weights) * (box_high - box_low)
        spread = spread[: len(bent)] + spread[len(bent) :]
        firsts = np.flatnonzero(owners != np.concatenate([[-1], owners[:-1]]))
        spread /= np.einsum("ij->i", spread)[:, None] + TINY
        self.influence[owners[firsts]] += np.add.reduceat(spread, firsts)

    def _substituted(self, weights: Array, owners: Indices) -> tuple[Array, Array]:
        """Turn weighted sums of the latest layer's outputs into linear lower bounds in the inputs, with constants."""
        constants = np.full(len(weights), -TINY)
        self._deadline.check()
        for step, slope, more_slope, start, more_start, shares in reversed(self._done):
            if step.is_compet:  # exactly one output is 1, so the sum is the weight of one that may win
                may_win = (start + more_start).take(owners, axis=0) > 0.5
                constants += np.where(may_win, weights - step.rounding.of_sum * abs(weights), np.inf).min(axis=1)
                weights = np.zeros((len(weights), step.weights.shape[1]))
                continue
            negative = np.minimum(weights, 0)
            constants += np.einsum("ij,ij->i", weights, start.take(owners, axis=0))
            constants += np.einsum("ij,ij->i", negative, more_start.take(owners, axis=0))
            negative *= more_slope.take(owners, axis=0)
            weights *= slope.take(owners, axis=0)
            weights += negative
            if shares is not None:
                weights -= weights.sum(axis=1, keepdims=True) * shares[owners]
            weights = weights @ step.weights
        if others := len(self._region.names) - self._count:
            weights = np.hstack([weights, np.zeros((len(weights), others))])
        return weights, constants
