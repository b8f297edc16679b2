"""The training loop: early stopping, lowering the learning rate, and restarts from fresh weights."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from pi_neuron.network.model import Network
from pi_neuron.network.numbers import Array
from pi_neuron.training.adam import Adam
from pi_neuron.training.attempts import Method, choose_attempts
from pi_neuron.training.backprop import NetworkShape
from pi_neuron.training.blueprint import Blueprint
from pi_neuron.training.evaluation import Evaluation, Evaluator
from pi_neuron.training.levenberg import LevenbergMarquardt
from pi_neuron.training.problem import ScaledRows, TrainingProblem

# A round counts as an improvement if it lowers the loss by this share.
WORTHWHILE = 0.005
# Once the learning rate has been lowered, this many rounds without improvement end a stage.
SETTLING = 5
# A step function is trained as a smooth one whose gain grows in stages, with some rounds to adapt at each.
GAIN_GROWTH, GAIN_STAGES, GAIN_ROUNDS = 1.5, 10, 4
# The most rows on which the loss is measured: to choose the weights, and to show progress.
EVALUATED_ROWS, SHOWN_ROWS = 20_000, 1_000


@dataclass(frozen=True)
class Progress:
    """`fraction` is an estimate that never falls, and ends at 1. `network()` builds the present candidate."""

    step: int
    fraction: float
    training_loss: float
    held_out_loss: float | None
    network: Callable[[], Network] = field(repr=False)


@dataclass
class WeightSearch:
    """Finds the parameters for `blueprint`. `goals` holds each output's target error, as scaled for training."""

    problem: TrainingProblem
    blueprint: Blueprint
    method: Method
    goals: Array | None
    random: np.random.Generator
    progress: Callable[[Progress], object] | None
    steps: int = 0

    def __post_init__(self) -> None:
        problem, shapes = self.problem, {self.blueprint.shape, self.blueprint.soft_shape}
        evaluated = problem.held_out or problem.training
        if self.goals is None:  # a target error must hold on all the rows, not on a sample
            evaluated = evaluated.at_most(EVALUATED_ROWS)
        evaluated = problem.with_every_class(evaluated)
        self._evaluators = {shape: Evaluator(shape, evaluated, problem.loss, self.goals) for shape in shapes}
        if self.progress and problem.held_out:
            sample = problem.training.at_most(SHOWN_ROWS)
            self._training_evaluators = {shape: Evaluator(shape, sample, problem.loss) for shape in shapes}
        self._best_penalty = 0.0
        self._fraction, self._span = 0.0, (0.0, 1.0)

    def run(self, start: Array | None) -> Evaluation:
        """The best parameters found. If there is a `start`, they are no worse than it."""
        shape = self.blueprint.shape
        penalties, wins, step_limit, fair_loss = choose_attempts(
            self.problem, self.blueprint, self.method, start is not None
        )
        best = None if start is None else self._evaluators[shape](start)
        for attempt, penalty in enumerate(penalties):
            if best and (best.is_enough or self.steps > step_limit):
                break
            self._span = self._fraction, self._fraction + (1 - self._fraction) / min(len(penalties) - attempt, 3)
            if attempt or start is None:
                start = self.blueprint.random_parameters(self.problem, self.random)
            result = self._attempt(start, penalty)
            if best is None or result.is_enough or (wins(result, best) if attempt else result.loss < best.loss):
                best, self._best_penalty = result, penalty
            elif best.loss < fair_loss:
                break
        assert best
        return best

    def finish(self, best: Evaluation, every_row: ScaledRows | None) -> Array:
        """The final parameters: those of `best`, trained further on `every_row` if that is given."""
        parameters = self._refit(best, every_row) if every_row else best.parameters
        self._span = (1.0, 1.0)
        self._report_progress(self.blueprint.shape, best._replace(parameters=parameters), 1)
        return parameters

    def _refit(self, best: Evaluation, rows: ScaledRows) -> Array:
        """Train a little further on `rows`, with the penalty that won. If that fits them worse, nothing changes."""
        problem, shape = replace(self.problem, training=rows, held_out=None), self.blueprint.shape
        optimiser, refitted = self._optimiser(problem, shape, best.parameters, self._best_penalty), best.parameters
        for _ in range(optimiser.slowdowns + 1):
            for _ in range(optimiser.refit_rounds):
                refitted = optimiser.advance()
                self.steps += optimiser.steps_per_round
                self._report_progress(shape, best, 0)
            optimiser.slow_down()
        evaluate = Evaluator(shape, problem.with_every_class(rows.at_most(EVALUATED_ROWS)), problem.loss)
        return refitted if evaluate(refitted).loss < evaluate(best.parameters).loss else best.parameters

    def _optimiser(
        self, problem: TrainingProblem, shape: NetworkShape, parameters: Array, penalty: float
    ) -> Adam | LevenbergMarquardt:
        if self.method is LevenbergMarquardt:
            return LevenbergMarquardt(problem, shape, parameters, penalty)
        # Adam's penalty is added to the summed loss, so it must grow with the rows to keep its strength.
        return Adam(
            problem, shape, parameters, self.random, penalty * problem.training.size / self.problem.training.size
        )

    def _attempt(self, parameters: Array, penalty: float) -> Evaluation:
        """Train once. Hidden step functions are trained as smooth ones first."""
        shape, soft = self.blueprint.shape, self.blueprint.soft_shape
        if soft != shape:
            parameters = self._harden(self._descend(soft, parameters, penalty).parameters)
        return self._descend(shape, parameters, penalty)

    def _descend(self, shape: NetworkShape, parameters: Array, penalty: float) -> Evaluation:
        """Train until the loss stops falling, and return the best round."""
        evaluate = self._evaluators[shape]
        optimiser = self._optimiser(self.problem, shape, parameters, penalty)
        best = evaluate(parameters)
        mark, idle, slowdowns = best.loss, 0, 0
        for done in range(1, optimiser.max_rounds + 1):
            if best.is_enough:
                break
            result = evaluate(optimiser.advance())
            self.steps += optimiser.steps_per_round
            if result.is_enough or (result.loss < best.loss and done > optimiser.warm_up):
                best = result
            mark, idle = (result.loss, 0) if result.loss < mark * (1 - WORTHWHILE) else (mark, idle + 1)
            late = done / optimiser.max_rounds
            self._report_progress(shape, result, max(late, slowdowns / (optimiser.slowdowns + 1)))
            # The learning rate is lowered on a plateau, and in any case before the rounds run out.
            if (
                idle >= (SETTLING if slowdowns else optimiser.patience)
                or late > 1 - (optimiser.slowdowns - slowdowns) / 8
            ):
                if slowdowns == optimiser.slowdowns:
                    break
                optimiser.slow_down()
                idle, slowdowns = 0, slowdowns + 1
        return best

    def _harden(self, parameters: Array) -> Array:
        """Steepen the smooth functions that stand in for steps, in stages, so that the other weights can adapt."""
        shape, soft = self.blueprint.shape, self.blueprint.soft_shape
        growth = np.ones(len(parameters))
        for matrix, wanted, used in zip(shape.matrices(growth), shape.layers, soft.layers, strict=True):
            matrix[[step != stand_in for step, stand_in in zip(wanted, used, strict=True)]] = GAIN_GROWTH
        for _ in range(GAIN_STAGES):
            optimiser = Adam(self.problem, soft, parameters * growth, self.random)
            for _ in range(GAIN_ROUNDS):
                parameters = optimiser.advance()
                self.steps += optimiser.steps_per_round
            self._report_progress(soft, self._evaluators[soft](parameters), 0)
        return parameters

    def _report_progress(self, shape: NetworkShape, result: Evaluation, share_of_attempt: float) -> None:
        if not self.progress:
            return
        first, last = self._span
        self._fraction = max(self._fraction, first + (last - first) * share_of_attempt)
        training, held_out = result.loss, None
        if self.problem.held_out:
            training, held_out = self._training_evaluators[shape](result.parameters).loss, result.loss
        network = partial(self.blueprint.network, result.parameters)
        self.progress(Progress(self.steps, self._fraction, training, held_out, network))
