"""Levenberg-Marquardt: few steps, each of which solves a system with a row for each parameter."""

from contextlib import suppress

import numpy as np

from pi_neuron.network.numbers import Array
from pi_neuron.training.backprop import NetworkShape, Pass
from pi_neuron.training.problem import TrainingProblem

MAX_PARAMETERS = 500
# The most multiplications in one step. Past this, Adam is quicker.
MAX_WORK = 1e9
MAX_JACOBIAN = 8_000_000
# Weight decay that fades with each step, so that the smooth fits are found first.
FIRST_DECAY, FADING, LAST_DECAY = 0.01, 0.7, 1e-9
# The multiple of the penalty for the weights of later layers.
LATER_FACTOR = 0.1


def work(count: int, shape: NetworkShape) -> int:
    """About how many multiplications one step takes on `count` rows."""
    return count * len(shape.layers[-1]) * shape.parameter_count**2


def is_affordable(count: int, shape: NetworkShape) -> bool:
    size = shape.parameter_count
    return size <= MAX_PARAMETERS and count * size <= MAX_JACOBIAN and work(count, shape) <= MAX_WORK


class LevenbergMarquardt:
    name = "Levenberg-Marquardt"
    max_rounds = 300
    patience = 15
    slowdowns = 0
    refit_rounds = 6
    warm_up = 0
    steps_per_round = 1

    def __init__(self, problem: TrainingProblem, shape: NetworkShape, parameters: Array, penalty: float = 0) -> None:
        """`penalty` is a group lasso on each input's weights. It scales with the loss, so an exact fit has none."""
        self._shape, self._penalty = shape, penalty
        self._loss = problem.loss
        self._inputs, self._targets = (np.ascontiguousarray(part.T, np.float64) for part in problem.training)
        self.parameters = parameters.astype(np.float64)
        self._pass = Pass(shape, self.parameters, problem.training.size)
        self._decay = self._fading_decay = shape.weight_mask() * FIRST_DECAY
        self._least_decay = shape.weight_mask() * LAST_DECAY
        self._damping = 0.03 * problem.training.size
        self._misfit = self._measure()

    def advance(self) -> Array:
        self._fading_decay = np.maximum(self._fading_decay * FADING, self._least_decay)
        self._decay = self._fading_decay + self._penalty_decay() if self._penalty else self._fading_decay
        gradient, hessian = self._derivatives()
        before, misfit = self.parameters.copy(), self._misfit
        cost = misfit + self._decay @ before**2 / 2
        for _ in range(12):
            with suppress(np.linalg.LinAlgError):
                step = np.linalg.solve(hessian + np.diag(self._decay + self._damping), gradient)
                self.parameters[:] = before - step
                self._misfit = self._measure()
                gained = cost - self._misfit - self._decay @ self.parameters**2 / 2
                if gained > 0:
                    promised = step @ (gradient + self._damping * step) / 2
                    self._damping *= max(0.2, 1 - (2 * min(gained / promised, 1) - 1) ** 3)
                    return self.parameters.copy()
            self._damping = min(max(self._damping * 4, 1e-12), 1e15)
        self.parameters[:] = before
        self._misfit = self._measure()
        return before

    def slow_down(self) -> None:
        """Do nothing, since the damping already adapts the step size."""

    def _penalty_decay(self) -> Array:
        """The weight decay with the same gradient as the penalty. It is strongest on the inputs that are used least."""
        decay = self._shape.weight_mask() * LATER_FACTOR
        use = np.linalg.norm(self._shape.matrices(self.parameters)[0][:, :-1], axis=0)
        self._shape.matrices(decay)[0][:, :-1] = 1 / (use + 1e-4)
        # Scaling by the best-fitted output keeps a noisy output from blunting the fit of the others.
        errors = ((self._last[1] - self._targets) ** 2).sum(axis=1) / self._loss.spreads**2 / 2
        return decay * self._penalty * float(errors.min()) * len(errors)

    def _measure(self) -> float:
        self._last = self._pass.forward(self._inputs)
        return float(self._loss.each(*self._last, self._targets).sum())

    def _derivatives(self) -> tuple[Array, Array]:
        gradient = self._pass.gradient(self._loss.delta(*self._last, self._targets)) + self._decay * self.parameters
        roots = np.sqrt(self._loss.curvature(*self._last, self._targets))
        hessian = np.zeros((len(gradient), len(gradient)))
        for output, root in enumerate(roots):
            delta = np.zeros_like(roots)
            delta[output] = root
            jacobian = self._pass.jacobian(delta)
            hessian += jacobian @ jacobian.T
        return gradient, hessian
