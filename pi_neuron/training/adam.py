"""Adam (Kingma and Ba, 2015) on small batches, in float32."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from pi_neuron.network.numbers import Array
from pi_neuron.training.backprop import NetworkShape, Pass
from pi_neuron.training.problem import TrainingProblem

# A rate and a batch size. Sharp borders between classes need large weights, which longer steps reach sooner.
REGRESSION_PACE, CLASSIFICATION_PACE = (0.04, 256), (0.1, 512)
# Much data can support a closer fit, which the noise of long steps and small batches would hide.
FINE_PACE, PLENTY_OF_ROWS = (0.04, 1024), 100_000
MOMENTUM, MEMORY = 0.9, 0.99
# Shares of the penalty: the most that a little-used input's weights pay, and what those past the first layer pay.
UNUSED_SHARE, LATER_SHARE = 3, 0.1


class Adam:
    name = "Adam"
    max_rounds = 600
    patience = 20
    slowdowns = 2
    refit_rounds = 3
    # The first round's average is partly its random start. Being unsure of everything can flatter its held-out loss.
    warm_up = 1

    def __init__(
        self,
        problem: TrainingProblem,
        shape: NetworkShape,
        parameters: Array,
        random: np.random.Generator,
        penalty: float = 0,
    ) -> None:
        """`penalty` is added to the summed loss for each unit of weight. It silences inputs that tell nothing."""
        self._problem = problem
        self.parameters = parameters.astype(np.float32)
        count = problem.training.size
        rate, batch = (
            FINE_PACE
            if count > PLENTY_OF_ROWS
            else CLASSIFICATION_PACE
            if problem.loss.classifies.all()
            else REGRESSION_PACE
        )
        self._batch = min(count, batch)
        self._batches = _batches(count, self._batch, random)
        self._pass = Pass(shape, self.parameters, self._batch)
        self.steps_per_round = min(max(25, count // self._batch // 4), 250)
        # The steps of a neuron's weights add up, so wide layers need smaller ones.
        self._rate = np.empty_like(self.parameters)
        for matrix in shape.matrices(self._rate):
            matrix[...] = rate * min(1, 32 / matrix.shape[1])
        self._penalty = penalty * self._batch / count
        self._costs = (shape.weight_mask() * self._penalty * LATER_SHARE).astype(np.float32)
        self._input_weights, self._input_costs = (shape.matrices(v)[0][:, :-1] for v in (self.parameters, self._costs))
        self._mean, self._square = np.zeros_like(self.parameters), np.zeros_like(self.parameters)
        self._steps = 0

    def advance(self) -> Array:
        """Take a round of steps. Their average is returned, as it has less of the batches' noise than the last."""
        (inputs, targets), loss = self._problem.training, self._problem.loss
        parameters, mean, square = self.parameters, self._mean, self._square
        self._price_inputs()
        total = np.zeros(len(parameters))
        for _ in range(self.steps_per_round):
            rows = next(self._batches)
            net, outputs = self._pass.forward(inputs.take(rows, 0).T)
            gradient = self._pass.gradient(loss.delta(net, outputs, targets.take(rows, 0).T))
            gradient += self._costs * np.sign(parameters)
            self._steps += 1
            mean += (1 - MOMENTUM) * (gradient - mean)
            square += (1 - MEMORY) * (gradient * gradient - square)
            unbiasing = math.sqrt(1 - MEMORY**self._steps) / (1 - MOMENTUM**self._steps)
            parameters -= self._rate * unbiasing * mean / (np.sqrt(square) + 1e-6)
            total += parameters
        return total / self.steps_per_round

    def slow_down(self) -> None:
        self._rate *= 0.3

    def _price_inputs(self) -> None:
        """The more an input is used, the less its weights cost. One price for all would also blunt the useful ones."""
        use = np.linalg.norm(self._input_weights, axis=0) + 1e-6
        self._input_costs[:] = self._penalty * np.minimum(use.mean() / use, UNUSED_SHARE)


def _batches(count: int, size: int, random: np.random.Generator) -> Iterator[NDArray[np.intp]]:
    order = random.permutation(count)
    while True:
        order = np.roll(order, random.integers(count))  # new batches, at a fraction of the cost of a shuffle
        for start in range(0, count - size + 1, size):
            yield order[start : start + size]
