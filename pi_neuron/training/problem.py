"""Scaled examples and the loss on them: all that an optimiser needs to know."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pi_neuron.network.numbers import Array
from pi_neuron.training.loss import Loss


class Rows(NamedTuple):
    """A row for each example. That of `inputs` ends in a 1, which meets the biases."""

    inputs: Array
    targets: Array

    @property
    def size(self) -> int:
        return len(self.inputs)

    def at_most(self, count: int) -> "Rows":
        """An evenly spread sample."""
        if self.size <= count:
            return self
        picks = spread_over(self.size, count)
        return Rows(self.inputs[picks], self.targets[picks])


@dataclass(frozen=True)
class Problem:
    training: Rows
    held_out: Rows | None
    loss: Loss

    def with_every_class(self, rows: Rows) -> Rows:
        """Add training rows of any class that `rows` lack, or a network that ignores it would look perfect."""
        wanted = np.zeros(self.training.size, bool)
        for output in np.flatnonzero(self.loss.choices):
            if not np.ptp(rows.targets[:, output]):
                wanted |= self.training.targets[:, output] != rows.targets[0, output]
        if not wanted.any():
            return rows
        extra = Rows(*(part[wanted] for part in self.training)).at_most(max(1, rows.size // 10))
        return Rows(*map(np.concatenate, zip(rows, extra, strict=True)))


def spread_over(size: int, count: int) -> NDArray[np.intp]:
    """Up to `count` rising indices below `size`. Golden-ratio steps cannot fall in with a cycle in the data."""
    if size <= count:
        return np.arange(size)
    return np.unique((np.arange(count) * 0.6180339887498949 % 1 * size).astype(np.intp))
