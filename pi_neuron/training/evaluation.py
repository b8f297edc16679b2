"""Measuring the loss of a vector of parameters, and comparing two such measurements."""

from typing import NamedTuple

import numpy as np

from pi_neuron.network.numbers import Array
from pi_neuron.training.backprop import NetworkShape, Pass
from pi_neuron.training.holdout import BLOCKS
from pi_neuron.training.loss import Loss
from pi_neuron.training.problem import ScaledRows

# With no target error, training stops once every output is this near its target: in probability for classification,
# and in standard deviations for regression.
CLASSIFICATION_TOLERANCE, REGRESSION_TOLERANCE = 0.01, 0.001
# With no hidden layer the weights are coefficients that people read, so they are fitted more closely.
FORMULA_TOLERANCE = 1e-8
# Rows are evaluated in batches of about this many neuron values, to bound the memory.
BATCH_VALUES = 262_144
# The critical value of Student's t at 95%, for five blocks.
CRITICAL_T = 2.78


class Evaluation(NamedTuple):
    """`is_enough` says that training may stop. `regression_errors` has each regression output's sum of squares."""

    parameters: Array
    loss: float
    is_enough: bool
    row_losses: Array
    regression_errors: Array

    def surely_beats(self, other: "Evaluation") -> bool:
        """Whether the loss is significantly lower, by a paired t-test on whole blocks, as rows are not independent."""
        gain = other.row_losses - self.row_losses
        if len(gain) < BLOCKS or other.loss == np.inf:
            return self.loss < other.loss
        gains = np.array([block.mean() for block in np.array_split(gain, BLOCKS)])
        return bool(gains.mean() > CRITICAL_T * gains.std(ddof=1) / BLOCKS**0.5)

    def far_beats(self, other: "Evaluation") -> bool:
        """Whether the loss is significantly lower by a fifth, or halved, since a rare event may lie in one block."""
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
        size = max(64, BATCH_VALUES // sum(map(len, shape.layers)))
        self._batches = [
            tuple(np.ascontiguousarray(part[start : start + size].T) for part in rows)
            for start in range(0, rows.size, size)
        ]
        counts = {inputs.shape[1] for inputs, _ in self._batches}
        self._passes = {count: Pass(shape, self._parameters, count) for count in counts}
        near = REGRESSION_TOLERANCE if len(shape.layers) > 1 else FORMULA_TOLERANCE
        self._tolerances = np.where(loss.classifies, CLASSIFICATION_TOLERANCE, near * loss.spreads)[:, None]

    def __call__(self, parameters: Array) -> Evaluation:
        self._parameters[:] = parameters
        parts, squares, all_near = [], np.zeros(len(self._tolerances)), True
        for inputs, targets in self._batches:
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
