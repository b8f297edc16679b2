"""The errors of a trained network, beside those of a linear model and of a constant."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from pi_neuron.network.model import Network
from pi_neuron.network.numbers import Array, counted
from pi_neuron.training.blueprint import Blueprint
from pi_neuron.training.problem import ScaledRows, TrainingProblem
from pi_neuron.training.report import Score

BASELINE_ROWS = 100_000


def assess(
    network: Network, inputs: Array, blueprint: Blueprint, problem: TrainingProblem
) -> tuple[list[Score], list[str]]:
    """Return scores and warnings. `inputs` are the scored rows in real units, so the model's scaling is tested too."""
    scored, training = problem.held_out or problem.training, problem.training.at_most(BASELINE_ROWS)
    training = ScaledRows(training.inputs.astype(np.float64), training.targets.astype(np.float64))
    ports, results = blueprint.target_ports, network.predict(inputs)
    results -= [port.offset for port in ports]
    results /= [port.scale for port in ports]
    scores: list[Score] = []
    notes: list[str] = []
    if problem.loss.is_softmax:
        known, right, given = (part.argmax(axis=1) for part in (training.targets, scored.targets, results))
        scores.append(_classification_score("class", training.inputs, known, scored.inputs, right, given))
        notes += _missed([f"of {name}" for name in network.output_names], right, given)
    else:
        for port, classifies, known, right, given in zip(
            ports, problem.loss.classifies, training.targets.T, scored.targets.T, results.T, strict=True
        ):
            if classifies:
                known, right, given = ((part > 0.5).astype(np.intp) for part in (known, right, given))
                scores.append(_classification_score(port.name, training.inputs, known, scored.inputs, right, given))
                notes += _missed([f"where {port.name} is {state}" for state in ("off", "on")], right, given)
            else:
                line = scored.inputs @ _solve(training.inputs, training.inputs.T @ known)
                errors = (np.sqrt(np.mean((guess - right) ** 2)) for guess in (given, line, known.mean()))
                scores.append(Score(port.name, False, *(float(error) * abs(port.scale) for error in errors)))
    if problem.held_out:
        notes += [
            f"{score.output} is predicted no better than by a constant: these inputs may not determine it."
            for score in scores
            if score.constant and score.network > 0.98 * score.constant
        ]
    return scores, notes


def _classification_score(
    name: str, inputs: Array, known: NDArray[np.intp], asked: Array, right: NDArray[np.intp], given: NDArray[np.intp]
) -> Score:
    """Score the classes `given` for the rows `asked`, beside linear discriminant analysis of `inputs` and `known`."""
    labels, members, counts = np.unique(known, return_inverse=True, return_counts=True)
    means = np.array([inputs[known == label].mean(axis=0) for label in labels])
    weights = _solve(inputs - means[members], means.T * len(inputs), ridge=1e-6, ignore_last=True)
    linear = (asked @ weights - (means.T * weights).sum(axis=0) / 2 + np.log(counts)).argmax(axis=1)
    guesses = (given, labels[linear], labels[counts.argmax()])
    return Score(name, True, *(float(np.mean(guess != right)) for guess in guesses))


def _solve(rows: Array, right: Array, ridge: float = 1e-12, ignore_last: bool = False) -> Array:
    system = rows.T @ rows + np.eye(rows.shape[1]) * ridge * len(rows)
    solution = np.linalg.solve(system, right)
    if ignore_last:  # the column of ones tells no class from another
        solution[-1] = 0
    return solution


def _missed(labels: list[str], right: NDArray[np.intp], given: NDArray[np.intp]) -> Iterator[str]:
    """Name each class that is mostly missed or was not scored, since a low overall error can hide a rare one."""
    for index, label in enumerate(labels):
        wrong = given[right == index] != index
        if not len(wrong):
            yield f"no row {label} was among those scored."
        elif wrong.sum() > len(wrong) / 2:
            yield f"the network gets {wrong.sum():,} of the {counted(len(wrong), 'row')} {label} wrong."
