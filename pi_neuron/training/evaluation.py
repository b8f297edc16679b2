"""How good a vector of parameters is, and whether that is good enough."""

from typing import NamedTuple

import numpy as np

from pi_neuron.network.numbers import Array
from pi_neuron.training.backprop import NetworkShape, Pass
from pi_neuron.training.holdout import BLOCKS
from pi_neuron.training.loss import Loss
from pi_neuron.training.problem import ScaledRows

# With no target error, examples are learnt once each output is this near: to 0 or 1, or in standard deviations.
CLASSIFICATION_TOLERANCE, REGRESSION_TOLERANCE = 0.01, 0.001
# With no hidden layer the weights are a formula's coefficients, and people read them.
FORMULA_TOLERANCE = 1e-8
BLOCK_NUMBERS = 262_144
# Student's t at 95% for five blocks. The familiar 2 holds only for many.
SURE = 2.78


class Evaluation(NamedTuple):
    parameters: Array
    loss: float
    is_enough: bool
    row_losses: Array
    regression_errors: Array

    def surely_beats(self, other: "Evaluation") -> bool:
        """Whether the gain is more than chance. Rows are not independent, so whole blocks are compared."""
        gain = other.row_losses - self.row_losses
        if len(gain) < BLOCKS or other.loss == np.inf:
            return self.loss < other.loss
        gains = np.array([block.mean() for block in np.array_split(gain, BLOCKS)])
        return bool(gains.mean() > SURE * gains.std(ddof=1) / BLOCKS**0.5)

    def far_beats(self, other: "Evaluation") -> bool:
        """Whether the gain is large as well as sure. A halved loss is enough, as a rare event may be in one block."""
        return self.halves_a_loss_of(other) or (self.loss < other.loss * 0.8 and self.surely_beats(other))

    def halves_a_loss_of(self, other: "Evaluation") -> bool:
        """Whether the loss is halved, in total or for one regression output, whose gain a noisier one can hide."""
        ratios = self.regression_errors / other.regression_errors
        return self.loss < other.loss / 2 or bool((ratios < 0.5).any() and ratios.prod() < 1)


class Evaluator:
    """`goals` holds the root-mean-square error that is enough for each output, as scaled for training."""

    def __init__(self, shape: NetworkShape, rows: ScaledRows, loss: Loss, goals: Array | None = None) -> None:
        self._loss, self._goals, self._count = loss, goals, rows.size
        self._parameters = np.empty(shape.parameter_count, rows.inputs.dtype)
        size = max(64, BLOCK_NUMBERS // sum(map(len, shape.layers)))
        self._blocks = [
            tuple(np.ascontiguousarray(part[start : start + size].T) for part in rows)
            for start in range(0, rows.size, size)
        ]
        counts = {inputs.shape[1] for inputs, _ in self._blocks}
        self._passes = {count: Pass(shape, self._parameters, count) for count in counts}
        near = REGRESSION_TOLERANCE if len(shape.layers) > 1 else FORMULA_TOLERANCE
        self._tolerances = np.where(loss.classifies, CLASSIFICATION_TOLERANCE, near * loss.spreads)[:, None]

    def __call__(self, parameters: Array) -> Evaluation:
        self._parameters[:] = parameters
        parts, squares, all_near = [], np.zeros(len(self._tolerances)), True
        for inputs, targets in self._blocks:
            net, outputs = self._passes[inputs.shape[1]].forward(inputs)
            parts.append(self._loss.each(net, outputs, targets))
            misses = abs(outputs - targets)
            squares += np.einsum("ij,ij->i", misses, misses)
            all_near = all_near and bool((misses <= self._tolerances).all())
        is_enough = all_near if self._goals is None else bool((squares / self._count <= self._goals**2).all())
        losses = np.concatenate(parts)
        loss = float(losses.mean())
        return Evaluation(
            parameters, loss if np.isfinite(loss) else np.inf, is_enough, losses, squares[~self._loss.classifies]
        )
