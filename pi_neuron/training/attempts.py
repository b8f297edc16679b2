"""Which weight penalties to train with, in which order, and when a later result replaces an earlier one."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from pi_neuron.training.adam import PLENTY_OF_ROWS, Adam
from pi_neuron.training.blueprint import Blueprint
from pi_neuron.training.evaluation import Evaluation
from pi_neuron.training.levenberg import LevenbergMarquardt, work
from pi_neuron.training.problem import TrainingProblem

Method = type[Adam] | type[LevenbergMarquardt]
Comparison = Callable[[Evaluation, Evaluation], bool]

# Adam's L1 penalties, in the order in which they are tried.
CLASSIFICATION_PENALTIES, REGRESSION_PENALTIES = (10, 0.5), (0, 8)
# Adam's first penalty for classifying a recording, as a share of the summed entropy of its rarest class.
RECORDING_CLASSIFICATION_PENALTY = 0.02
# Adam's penalties for regression on a recording, per training row.
RECORDING_REGRESSION_PENALTIES = (0.01, 0.0003, 0)
# Levenberg-Marquardt's penalties for a recording, and the number of steps after which no further one is tried.
RECORDING_LEVENBERG_PENALTIES, RECORDING_STEP_LIMIT = (0.6, 0.2, 0.02), 150


class Attempts(NamedTuple):
    """One training run from fresh weights for each penalty, until `step_limit` optimiser steps have been taken.

    `wins(new, best)` says whether an attempt's result replaces the best so far. Once the best loss is below
    `fair_loss`, the first attempt that does not win is the last.
    """

    penalties: Sequence[float]
    wins: Comparison
    step_limit: float = np.inf
    fair_loss: float = 0


def choose_attempts(problem: TrainingProblem, blueprint: Blueprint, method: Method, is_continuing: bool) -> Attempts:
    def is_lower(new: Evaluation, old: Evaluation) -> bool:
        # Weights that someone already has are given up only for much better ones.
        return new.loss < old.loss * (0.5 if is_continuing else 1)

    if is_continuing and problem.held_out:
        return Attempts([0], is_lower)
    if method is LevenbergMarquardt:
        return _levenberg_attempts(problem, blueprint, is_lower)
    return _adam_attempts(problem) if problem.held_out else Attempts([0] * 5, is_lower, step_limit=10_000)


def _levenberg_attempts(problem: TrainingProblem, blueprint: Blueprint, is_lower: Comparison) -> Attempts:
    shape = blueprint.shape
    if problem.held_out and problem.is_recording and len(shape.layers) > 1 and not problem.loss.classifies.any():
        attempts = _strongest_first(problem, RECORDING_LEVENBERG_PENALTIES, is_lower, RECORDING_STEP_LIMIT)
        # Beside a noisy output, a slight bend in another may be found only with the weakest penalty.
        return attempts if len(shape.layers[-1]) == 1 else attempts._replace(fair_loss=0)
    step_limit = min(3_000, 1e10 / work(problem.training.size, shape)) * (1 if shape == blueprint.soft_shape else 20)
    return Attempts([0] * (3 if problem.held_out else 60), is_lower, step_limit)


def _adam_attempts(problem: TrainingProblem) -> Attempts:
    count, classifies, wins = problem.training.size, problem.loss.classifies, Evaluation.surely_beats
    if problem.is_recording and not classifies.any():
        return _strongest_first(problem, [share * count for share in RECORDING_REGRESSION_PENALTIES], wins)
    if problem.is_recording and classifies.all():
        first = RECORDING_CLASSIFICATION_PENALTY * count * problem.least_entropy()
        if first > CLASSIFICATION_PENALTIES[0]:
            return _strongest_first(problem, [first, *CLASSIFICATION_PENALTIES], wins)
    if count > PLENTY_OF_ROWS:
        return Attempts([0], wins)
    return Attempts(CLASSIFICATION_PENALTIES if classifies.all() else REGRESSION_PENALTIES, wins)


def _strongest_first(
    problem: TrainingProblem, penalties: Sequence[float], usual: Comparison, step_limit: float = np.inf
) -> Attempts:
    """Start with a strong penalty, and weaken it only while that helps a lot.

    A recording repeats each event over many rows, so a network can use slowly drifting inputs to tell one day from
    another. The held-out blocks lie between learnt ones and reward that, though it fails on a later recording.
    The `usual` comparison holds until an attempt has half the loss of a constant.
    """
    fair_loss = problem.constant_loss() / 2

    def wins(new: Evaluation, old: Evaluation) -> bool:
        return new.far_beats(old) if old.loss < fair_loss else new.halves_a_loss_of(old) or usual(new, old)

    return Attempts(penalties, wins, step_limit, fair_loss)
