"""Adam (Kingma and Ba, 2015) on small batches, in float32."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from pi_neuron.network.numbers import Array
from pi_neuron.training.backprop import NetworkShape, Pass
from pi_neuron.training.problem import TrainingProblem

# A learning rate and a batch size. Sharp class boundaries need large weights, which a higher rate reaches sooner.
REGRESSION_PACE, CLASSIFICATION_PACE = (0.04, 256), (0.1, 512)
# Many rows allow a closer fit, which needs a low learning rate and large batches.
FINE_PACE, PLENTY_OF_ROWS = (0.04, 1024), 100_000
# The decay rates of the averages of the gradient and of its square.
BETA_1, BETA_2 = 0.9, 0.99
# Multiples of the L1 penalty: the largest for the weights of a little-used input, and that for later layers.
UNUSED_FACTOR, LATER_FACTOR = 3, 0.1


class Adam:
    name = "Adam"
    max_rounds = 600
    patience = 20
    slowdowns = 2
    refit_rounds = 3
    # The first round is never kept. It is still partly random, and outputs near 0.5 can flatter the held-out loss.
    warm_up = 1

    def __init__(
        self,
        problem: TrainingProblem,
        shape: NetworkShape,
        parameters: Array,
        random: np.random.Generator,
        penalty: float = 0,
    ) -> None:
        """`penalty` is the L1 penalty on the weights, against the summed loss. It drives useless inputs to zero."""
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
        self._penalties = (shape.weight_mask() * self._penalty * LATER_FACTOR).astype(np.float32)
        self._input_weights, self._input_penalties = (
            shape.matrices(v)[0][:, :-1] for v in (self.parameters, self._penalties)
        )
        self._mean, self._square = np.zeros_like(self.parameters), np.zeros_like(self.parameters)
        self._steps = 0

    def advance(self) -> Array:
        """Take a round of steps. Their average is returned, as it has less of the batches' noise than the last."""
        (inputs, targets), loss = self._problem.training, self._problem.loss
        parameters, mean, square = self.parameters, self._mean, self._square
        self._adapt_input_penalties()
        total = np.zeros(len(parameters))
        for _ in range(self.steps_per_round):
            rows = next(self._batches)
            net, outputs = self._pass.forward(inputs.take(rows, 0).T)
            gradient = self._pass.gradient(loss.delta(net, outputs, targets.take(rows, 0).T))
            gradient += self._penalties * np.sign(parameters)
            self._steps += 1
            mean += (1 - BETA_1) * (gradient - mean)
            square += (1 - BETA_2) * (gradient * gradient - square)
            unbiasing = math.sqrt(1 - BETA_2**self._steps) / (1 - BETA_1**self._steps)
            parameters -= self._rate * unbiasing * mean / (np.sqrt(square) + 1e-6)
            total += parameters
        return total / self.steps_per_round

    def slow_down(self) -> None:
        self._rate *= 0.3

    def _adapt_input_penalties(self) -> None:
        """Penalise an input less the larger its weights are (adaptive lasso), so that useful inputs are not shrunk."""
        use = np.linalg.norm(self._input_weights, axis=0) + 1e-6
        self._input_penalties[:] = self._penalty * np.minimum(use.mean() / use, UNUSED_FACTOR)


def _batches(count: int, size: int, random: np.random.Generator) -> Iterator[NDArray[np.intp]]:
    order = random.permutation(count)
    while True:
        order = np.roll(order, random.integers(count))  # new batches, at a fraction of the cost of a shuffle
        for start in range(0, count - size + 1, size):
            yield order[start : start + size]
