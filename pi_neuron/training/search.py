"""Running an optimiser until it stops helping, and starting it afresh where that may do better."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import numpy as np

from pi_neuron.network.model import Network
from pi_neuron.network.numbers import Array
from pi_neuron.training.adam import PLENTY_OF_ROWS, Adam
from pi_neuron.training.backprop import NetworkShape
from pi_neuron.training.blueprint import Blueprint
from pi_neuron.training.evaluation import Evaluation, Evaluator
from pi_neuron.training.levenberg import LevenbergMarquardt, work
from pi_neuron.training.problem import TrainingProblem

Method = type[Adam] | type[LevenbergMarquardt]

# A round helps if it lowers the loss by this share.
WORTHWHILE = 0.005
# Once the learning rate has been lowered, this many rounds without improvement end a stage.
SETTLING = 5
# A step function is trained as a smooth one whose gain grows in stages, with some rounds to adapt at each.
GAIN_GROWTH, GAIN_STAGES, GAIN_ROUNDS = 1.5, 10, 4
# Weight penalties for classification and for regression. Each is tried, and a later one must be clearly better.
CLASSIFICATION_PENALTIES, REGRESSION_PENALTIES = (10, 0.5), (0, 8)
# The first penalty for classifying a recording, as a share of the summed entropy of its rarest class.
RECORDING_CLASSIFICATION_PENALTY = 0.02
# Levenberg-Marquardt's penalties for a recording, strongest first, and the steps after which no more are tried.
RECORDING_REGRESSION_PENALTIES, RECORDING_STEP_LIMIT = (0.6, 0.2, 0.02), 150
JUDGED_ROWS, SHOWN_ROWS = 20_000, 1_000


@dataclass(frozen=True)
class Progress:
    """`fraction` is an estimate that never falls, and ends at 1. `network()` builds the present candidate."""

    step: int
    fraction: float
    training_loss: float
    held_out_loss: float | None
    network: Callable[[], Network] = field(repr=False)


class Attempts(NamedTuple):
    """The restarts to make: one for each weight penalty, until `step_limit` optimiser steps have been taken.

    `wins(new, best)` says whether an attempt's result replaces the best so far. Once the best loss is below
    `fair_loss`, the first attempt that does not win is the last.
    """

    penalties: Sequence[float]
    step_limit: float = np.inf
    wins: Callable[[Evaluation, Evaluation], bool] = Evaluation.surely_beats
    fair_loss: float = 0


@dataclass
class WeightSearch:
    problem: TrainingProblem
    blueprint: Blueprint
    method: Method
    goals: Array | None
    random: np.random.Generator
    progress: Callable[[Progress], object] | None
    steps: int = 0

    def __post_init__(self) -> None:
        problem, shapes = self.problem, {self.blueprint.shape, self.blueprint.soft_shape}
        judged = problem.held_out or problem.training
        if self.goals is None:  # a target error is a promise about every row
            judged = judged.at_most(JUDGED_ROWS)
        judged = problem.with_every_class(judged)
        self._evaluators = {shape: Evaluator(shape, judged, problem.loss, self.goals) for shape in shapes}
        if self.progress and problem.held_out:
            sample = problem.training.at_most(SHOWN_ROWS)
            self._training_evaluators = {shape: Evaluator(shape, sample, problem.loss) for shape in shapes}
        self._fraction, self._span = 0.0, (0.0, 1.0)

    def run(self, start: Array | None) -> Evaluation:
        """The best parameters found. If there is a `start`, they are no worse than it."""
        shape = self.blueprint.shape
        penalties, step_limit, wins, fair_loss = self._choose_attempts(is_continuing=start is not None)
        best = None if start is None else self._evaluators[shape](start)
        for attempt, penalty in enumerate(penalties):
            if best and (best.is_enough or self.steps > step_limit):
                break
            self._span = self._fraction, self._fraction + (1 - self._fraction) / min(len(penalties) - attempt, 3)
            if attempt or start is None:
                start = self.blueprint.random_parameters(self.problem, self.random)
            result = self._attempt(start, penalty)
            if best is None or result.is_enough or (wins(result, best) if attempt else result.loss < best.loss):
                best = result
            elif best.loss < fair_loss:
                break
        assert best
        self._span = (1.0, 1.0)
        self._tell(shape, best, 1)
        return best

    def _choose_attempts(self, is_continuing: bool) -> Attempts:
        count, shape = self.problem.training.size, self.blueprint.shape
        if is_continuing and self.problem.held_out:
            return Attempts([0])

        def is_lower(new: Evaluation, old: Evaluation) -> bool:
            # Weights that someone already has are given up only for much better ones.
            return new.loss < old.loss * (0.5 if is_continuing else 1)

        if self.method is LevenbergMarquardt:
            # The penalty follows the whole loss, so one noisy output would blunt the fit of the others.
            has_one_output = len(shape.layers[-1]) == 1
            if self.problem.held_out and self.problem.is_recording and has_one_output and len(shape.layers) > 1:
                attempts = self._recording_attempts(RECORDING_REGRESSION_PENALTIES, is_lower)
                return attempts._replace(step_limit=RECORDING_STEP_LIMIT)
            step_limit = min(3_000, 1e10 / work(count, shape)) * (1 if shape == self.blueprint.soft_shape else 20)
            return Attempts([0] * (3 if self.problem.held_out else 60), step_limit, is_lower)
        if not self.problem.held_out:
            return Attempts([0] * 5, 10_000, is_lower)
        if count > PLENTY_OF_ROWS:
            return Attempts([0])
        if not self.problem.loss.classifies.all():
            return Attempts(REGRESSION_PENALTIES)
        first = RECORDING_CLASSIFICATION_PENALTY * count * self.problem.least_entropy()
        if self.problem.is_recording and first > CLASSIFICATION_PENALTIES[0]:
            return self._recording_attempts([first, *CLASSIFICATION_PENALTIES], Evaluation.surely_beats)
        return Attempts(CLASSIFICATION_PENALTIES)

    def _recording_attempts(
        self, penalties: Sequence[float], usual: Callable[[Evaluation, Evaluation], bool]
    ) -> Attempts:
        """Start with a strong penalty, and weaken it only while that helps a lot.

        A recording repeats each event over many rows, so a network can use slowly drifting inputs to tell one day from
        another. The held-out blocks lie between learnt ones and reward that, though it fails on a later recording.
        The `usual` comparison holds until an attempt has half the loss of a constant.
        """
        fair_loss = self.problem.constant_loss() / 2

        def wins(new: Evaluation, old: Evaluation) -> bool:
            return new.far_beats(old) if old.loss < fair_loss else new.loss < old.loss / 2 or usual(new, old)

        return Attempts(penalties, wins=wins, fair_loss=fair_loss)

    def _attempt(self, parameters: Array, penalty: float) -> Evaluation:
        shape, soft = self.blueprint.shape, self.blueprint.soft_shape
        if soft != shape:
            parameters = self._harden(self._descend(soft, parameters, penalty).parameters)
        return self._descend(shape, parameters, penalty)

    def _descend(self, shape: NetworkShape, parameters: Array, penalty: float) -> Evaluation:
        evaluate = self._evaluators[shape]
        optimiser = (
            Adam(self.problem, shape, parameters, self.random, penalty)
            if self.method is Adam
            else LevenbergMarquardt(self.problem, shape, parameters, penalty)
        )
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
            self._tell(shape, result, max(late, slowdowns / (optimiser.slowdowns + 1)))
            # However well it goes, the last rounds are taken slowly, to settle.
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
        """Raise the gain of the stand-ins in stages, so that the rest of the network can follow."""
        shape, soft = self.blueprint.shape, self.blueprint.soft_shape
        growth = np.ones(len(parameters))
        for matrix, wanted, used in zip(shape.matrices(growth), shape.layers, soft.layers, strict=True):
            matrix[[step != stand_in for step, stand_in in zip(wanted, used, strict=True)]] = GAIN_GROWTH
        for _ in range(GAIN_STAGES):
            optimiser = Adam(self.problem, soft, parameters * growth, self.random)
            for _ in range(GAIN_ROUNDS):
                parameters = optimiser.advance()
                self.steps += optimiser.steps_per_round
            self._tell(soft, self._evaluators[soft](parameters), 0)
        return parameters

    def _tell(self, shape: NetworkShape, result: Evaluation, share_of_attempt: float) -> None:
        if not self.progress:
            return
        first, last = self._span
        self._fraction = max(self._fraction, first + (last - first) * share_of_attempt)
        training, held_out = result.loss, None
        if self.problem.held_out:
            training, held_out = self._training_evaluators[shape](result.parameters).loss, result.loss
        network = partial(self.blueprint.network, result.parameters)
        self.progress(Progress(self.steps, self._fraction, training, held_out, network))
