"""Scaled examples and the loss on them: all that an optimiser needs to know."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pi_neuron.network.numbers import Array
from pi_neuron.training.loss import Loss


class ScaledRows(NamedTuple):
    """A row for each example. Each row of `inputs` ends in a 1, which is multiplied by the biases."""

    inputs: Array
    targets: Array

    @property
    def size(self) -> int:
        return len(self.inputs)

    def at_most(self, count: int) -> "ScaledRows":
        """An evenly spread sample."""
        if self.size <= count:
            return self
        picks = spread_over(self.size, count)
        return ScaledRows(self.inputs[picks], self.targets[picks])


@dataclass(frozen=True)
class TrainingProblem:
    training: ScaledRows
    held_out: ScaledRows | None
    loss: Loss
    is_recording: bool

    def constant_loss(self) -> float:
        """The loss per training row of a model that ignores its inputs. The outputs must all be of one kind."""
        if not self.loss.classifies.all():
            return len(self.loss.classifies) / 2
        shares = self._shares()
        return float(_entropy_terms(shares if self.loss.is_softmax else np.concatenate([shares, 1 - shares])).sum())

    def least_entropy(self) -> float:
        """The entropy of the on/off output or the class that varies least."""
        shares = self._shares()
        return float((_entropy_terms(shares) + _entropy_terms(1 - shares)).min())

    def _shares(self) -> Array:
        return np.asarray(self.training.targets.mean(axis=0, dtype=np.float64))

    def with_every_class(self, rows: ScaledRows) -> ScaledRows:
        """Add training rows of any class that `rows` lack, or a network that ignores it would look perfect."""
        wanted = np.zeros(self.training.size, bool)
        for output in np.flatnonzero(self.loss.classifies):
            if not np.ptp(rows.targets[:, output]):
                wanted |= self.training.targets[:, output] != rows.targets[0, output]
        if not wanted.any():
            return rows
        extra = ScaledRows(*(part[wanted] for part in self.training)).at_most(max(1, rows.size // 10))
        return ScaledRows(*map(np.concatenate, zip(rows, extra, strict=True)))


def _entropy_terms(shares: Array) -> Array:
    """Each share's term of the entropy."""
    return -shares * np.log(np.maximum(shares, 1e-300))


def spread_over(size: int, count: int) -> NDArray[np.intp]:
    """Up to `count` rising indices below `size`. Golden-ratio steps avoid aliasing with a cycle in the data."""
    if size <= count:
        return np.arange(size)
    return np.unique((np.arange(count) * 0.6180339887498949 % 1 * size).astype(np.intp))
