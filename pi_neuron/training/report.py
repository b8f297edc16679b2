"""How well a trained network does, beside what a constant and a linear model would do."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pi_neuron.network.model import Network
from pi_neuron.network.numbers import Array, counted
from pi_neuron.training.blueprint import Blueprint
from pi_neuron.training.examples import Columns
from pi_neuron.training.problem import ScaledRows, TrainingProblem

BASELINE_ROWS = 100_000
RANGES_SHOWN = 12


@dataclass(frozen=True)
class Score:
    """For a choice, errors are shares of rows that are wrong. Otherwise they are root-mean-square, in real units."""

    output: str
    is_choice: bool
    network: float
    linear: float
    constant: float


@dataclass(frozen=True)
class Report:
    """The scores are on the held-out rows or, if there are none, on the training rows."""

    method: str
    steps: int
    training_rows: int
    held_out_rows: int
    scores: tuple[Score, ...]
    reached_target: bool | None
    notes: tuple[str, ...]

    def __str__(self) -> str:
        held = f"{self.held_out_rows:,} held out" if self.held_out_rows else "none held out"
        table = [[f"{'Held-out' if self.held_out_rows else 'Training'} error", "network", "linear", "constant"]]
        for score in self.scores:
            label, style = ("rows wrong", ".2%") if score.is_choice else ("RMS", ".4g")
            errors = (format(error, style) for error in (score.network, score.linear, score.constant))
            table.append([f"{score.output} ({label})", *errors])
        width = max(len(row[0]) for row in table)
        return "\n".join(
            [
                f"Learnt from {counted(self.training_rows, 'row')} ({held}) "
                f"in {counted(self.steps, 'step')} of {self.method}.",
                *(row[0].ljust(width) + "".join(cell.rjust(11) for cell in row[1:]) for row in table),
                *(f"note: {note}" for note in self.notes),
            ]
        )


def cautions(inputs: Columns, allowed: Mapping[str, tuple[float, float] | None], is_log: bool) -> Iterator[str]:
    """Say what a low error does not show. `allowed` has the ranges that a config lets its inputs take."""
    ranges = []
    for name, values in zip(inputs.names[:RANGES_SHOWN], inputs.values.T, strict=False):
        low, high = values.min(), values.max()
        limits = allowed.get(name)
        wider = f" (the config allows {limits[0]:g} to {limits[1]:g})" if limits and limits != (low, high) else ""
        ranges.append(f"{name} from {low:g} to {high:g}{wider}")
    more = ", ..." * (len(inputs.names) > RANGES_SHOWN)
    yield f"The examples have {', '.join(ranges)}{more}. Outside that, the model is guessing."
    if is_log or allowed or not np.isin(inputs.values, (0, 1)).all():
        yield (
            "If this copies a controller, it is untested in closed loop: even a close copy can settle far from the "
            "set-point. `pi-neuron tune` trains against the plant."
        )


def assess(
    network: Network, inputs: Array, blueprint: Blueprint, problem: TrainingProblem
) -> tuple[list[Score], list[str]]:
    """Scores and warnings. `inputs` are the judged rows in real units, so the finished model is what is tested."""
    judged, training = problem.held_out or problem.training, problem.training.at_most(BASELINE_ROWS)
    training = ScaledRows(training.inputs.astype(np.float64), training.targets.astype(np.float64))
    ports, results = blueprint.target_ports, network.predict(inputs)
    results -= [port.offset for port in ports]
    results /= [port.scale for port in ports]
    scores: list[Score] = []
    notes: list[str] = []
    if blueprint.layers[-1][0].name == "softmax":
        known, right, given = (part.argmax(axis=1) for part in (training.targets, judged.targets, results))
        scores.append(_classification_score("class", training.inputs, known, judged.inputs, right, given))
        notes += _missed([f"of {name}" for name in network.output_names], right, given)
    else:
        for port, is_choice, known, right, given in zip(
            ports, problem.loss.classifies, training.targets.T, judged.targets.T, results.T, strict=True
        ):
            if is_choice:
                known, right, given = ((part > 0.5).astype(np.intp) for part in (known, right, given))
                scores.append(_classification_score(port.name, training.inputs, known, judged.inputs, right, given))
                notes += _missed([f"where {port.name} is {state}" for state in ("off", "on")], right, given)
            else:
                line = judged.inputs @ _solve(training.inputs, training.inputs.T @ known)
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
    """The linear model for a choice is linear discriminant analysis."""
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
    """A low share of wrong rows can hide a rare class that is never found."""
    for index, label in enumerate(labels):
        wrong = given[right == index] != index
        if not len(wrong):
            yield f"no row {label} was among those scored."
        elif wrong.sum() > len(wrong) / 2:
            yield f"the network gets {wrong.sum():,} of the {counted(len(wrong), 'row')} {label} wrong."
