"""Training beside scikit-learn's MLP: python -m benchmarks.training [DATA_FOLDER]

Generated data always runs. The folder, also named by $PI_NEURON_DATA, adds public data:

occupancy/datatraining.txt, datatest.txt
    Candanedo and Feldheim, Energy and Buildings 112, 2016. UCI repository, DOI 10.24432/C5X01N.
wall-following/sensor_readings_24.data, with a header line or without
    Freire, Veloso and Barreto, 2009. UCI repository, DOI 10.24432/C57C8W.
Rat42.dat
    NIST's Statistical Reference Datasets, nonlinear regression (Ratkowsky, 1983).

The peer has the same layer sizes, standardised data and otherwise its defaults. Its score on the test rows is
taken after each epoch of adam, and every tenth iteration of lbfgs. "To best" is the time at which it first has its
best score, and at which pi-neuron's default run first has a candidate as good. Scoring on the test rows is not
timed, and neither contestant learns from them. Times are CPU seconds on one thread, and medians over the seeds.
The speed-up in brackets charges the peer its whole default run, as its user cannot know when the best has come.
"""

import math
import os
import sys
import time
import tracemalloc
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.preprocessing import StandardScaler

import pi_neuron
from benchmarks.drift import drifting
from benchmarks.timing import duration, print_table
from pi_neuron.formats.table.reader import read_table
from pi_neuron.training.search import Progress

SEEDS = range(5)
# CPU seconds so far, and the error on the test rows then.
ErrorCurve = list[tuple[float, float]]


@dataclass
class Task:
    """The first `learnt` rows are for training. Whole numbers in `y` are classes."""

    name: str
    x: np.ndarray
    y: np.ndarray
    learnt: int
    hidden: tuple[int, ...]

    @property
    def has_classes(self) -> bool:
        return self.y.dtype.kind == "i"

    def error(self, guesses: np.ndarray) -> float:
        right = self.y[self.learnt :]
        return float(np.mean(guesses != right) if self.has_classes else np.sqrt(np.mean((guesses - right) ** 2)))

    def error_of(self, network: pi_neuron.Network) -> float:
        outputs = network.predict(self.x[self.learnt :])
        if outputs.shape[1] > 1:
            return self.error(outputs.argmax(axis=1))
        return self.error(outputs[:, 0] > 0.5 if self.has_classes else outputs[:, 0])

    def shown(self, error: float) -> str:
        return f"{1 - error:.2%}" if self.has_classes else f"{error:.4g}"


def generated() -> Iterator[Task]:
    random = np.random.default_rng(0)
    x = random.uniform(-1, 1, (8_000, 10))
    yield Task("rings", x[:, :4], (np.hypot(x[:, 0], x[:, 1]) * 2.5).astype(int) % 3, 6_000, (16,))
    mixed = np.tanh(x @ random.normal(size=(10, 12))) @ random.normal(size=(12, 5))
    yield Task("five classes", x, (mixed + random.normal(0, 0.3, mixed.shape)).argmax(axis=1), 6_000, (32,))
    x = random.uniform(0, 1, (22_000, 10))
    friedman = 10 * np.sin(np.pi * x[:, 0] * x[:, 1]) + 20 * (x[:, 2] - 0.5) ** 2 + 10 * x[:, 3] + 5 * x[:, 4]
    friedman += random.normal(0, 0.5, len(x))
    yield Task("Friedman 1, small", x[:3_000, :5], friedman[:3_000], 1_000, (16,))
    yield Task("Friedman 1, large", x, friedman, 20_000, (32, 32))
    surface = np.sin(6 * x[:, 0]) * np.cos(4 * x[:, 1]) + random.normal(0, 0.02, len(x))
    yield Task("surface", x[:4_000, :2], surface[:4_000], 2_000, (16,))
    x, disturbance = drifting(0, 6_000, 3_000)
    level = x[:, 0] + 0.5 * x[:, 1] + 0.2 * disturbance
    yield Task("drift, on/off", x, (level > 0.4).astype(int), 6_000, (16,))
    yield Task("drift, amount", x, level, 6_000, (16,))


def public(folder: Path) -> Iterator[Task]:
    tables = [read_table(folder / "occupancy" / name) for name in ("datatraining.txt", "datatest.txt")]
    rows = np.vstack([table.numbers(table.names[-6:]) for table in tables])
    yield Task("occupancy", rows[:, :-1], rows[:, -1].astype(int), len(tables[0]), (8,))
    table = read_table(folder / "wall-following/sensor_readings_24.data")
    yield Task("wall-following", table.numbers(table.names[:-1]), table.classes(table.names[-1])[1], 4_092, (16,))


def our_curve(task: Task, seed: int) -> ErrorCurve:
    """Its last point is the finished model, and the whole run's time."""
    x, y = task.x[: task.learnt], task.y[: task.learnt]
    if task.has_classes and y.max() > 1:
        y = np.eye(y.max() + 1)[y]
    seen: list[tuple[float, Progress]] = []
    began = time.process_time()
    network, _ = pi_neuron.train(
        x, y, hidden=task.hidden, seed=seed, progress=lambda progress: seen.append((time.process_time(), progress))
    )
    whole = time.process_time() - began
    curve = [(moment - began, task.error_of(progress.network())) for moment, progress in seen]
    return [*curve, (whole, task.error_of(network))]


def peer_curve(task: Task, seed: int, solver: str) -> ErrorCurve:
    """A timed default fit, whose time is shared evenly among the points of an untimed one that is scored."""
    x, y = StandardScaler().fit(task.x[: task.learnt]).transform(task.x), task.y[: task.learnt]
    mean, spread = (0, 1) if task.has_classes else (y.mean(), y.std())
    known = x[: task.learnt], y if task.has_classes else (y - mean) / spread
    kind = MLPClassifier if task.has_classes else MLPRegressor

    def new(**options: object) -> MLPClassifier | MLPRegressor:
        return kind(hidden_layer_sizes=task.hidden, solver=solver, random_state=seed, **options)

    def error(model: MLPClassifier | MLPRegressor) -> float:
        return task.error(model.predict(x[task.learnt :]) * spread + mean)

    began = time.process_time()
    whole = new().fit(*known)
    each = (time.process_time() - began) / whole.n_iter_
    if solver == "lbfgs":
        curve = [(count * each, error(new(max_iter=count).fit(*known))) for count in range(10, whole.n_iter_, 10)]
    else:
        # A generator, as from a number partial_fit would shuffle every epoch alike.
        model = new().set_params(random_state=np.random.RandomState(seed))
        options = {"classes": np.unique(y)} if task.has_classes else {}
        curve = [(count * each, error(model.partial_fit(*known, **options))) for count in range(1, whole.n_iter_)]
    return [*curve, (whole.n_iter_ * each, error(whole))]


def time_to(curve: ErrorCurve, error: float) -> float:
    return next((moment for moment, reached in curve if reached <= error), math.inf)


def compare(task: Task) -> Iterator[list[str]]:
    def scores(curves: list[ErrorCurve]) -> str:
        finals = [curve[-1][1] for curve in curves]
        return f"{task.shown(max(finals))} to {task.shown(min(finals))}"

    def whole(curves: list[ErrorCurve]) -> str:
        return duration(median(curve[-1][0] for curve in curves))

    ours = [our_curve(task, seed) for seed in SEEDS]
    yield [task.name, "pi-neuron", scores(ours), whole(ours), "", "", "", ""]
    for solver in ("adam", "lbfgs"):
        peers = [peer_curve(task, seed, solver) for seed in SEEDS]
        bests = [min(error for _, error in curve) for curve in peers]
        theirs, mine = (list(map(time_to, curves, bests)) for curves in (peers, ours))
        missed = f", never on {mine.count(math.inf)} seeds" if math.inf in mine else ""
        gains = (median(spent) / median(mine) for spent in (theirs, [curve[-1][0] for curve in peers]))
        times = [duration(median(theirs)), duration(median(mine)) + missed, "{:.1f}x ({:.1f}x)".format(*gains)]
        yield ["", solver, scores(peers), whole(peers), task.shown(median(bests)), *times]


def logistic_growth(folder: Path) -> None:
    y, x = np.loadtxt(folder / "Rat42.dat", skiprows=60).T
    networks = (pi_neuron.train(x, y, hidden=1, activation="sigmoid", seed=seed).network for seed in SEEDS)
    worst = max(((network.predict(x[:, None])[:, 0] - y) ** 2).sum() for network in networks)
    print(f"\nRat42: the worst residual sum of squares is {worst:.4f}. NIST certifies 8.0565, with no output bias.")


def million_rows() -> None:
    x = np.random.default_rng(0).uniform(-1, 1, (1_000_000, 8))
    amount, rows = np.sin(3 * x[:, 0]) * x[:, 1] + x[:, 2], []
    for name, y in (("regression", amount), ("on/off", amount > 0)):
        began = time.process_time()
        score = pi_neuron.train(x, y).report.scores[0]
        seconds = time.process_time() - began
        tracemalloc.start()  # it slows the run, so this is a second one
        pi_neuron.train(x, y)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        rows.append([name, duration(seconds), f"{peak / 1e6:.0f} MB", f"{score.network:.4f}", f"{score.linear:.4f}"])
    print_table("A million rows of 8 inputs (64 MB)", ["", "time", "peak allocated", "error", "linear's error"], rows)


def main(folder: str | None = None) -> None:
    warnings.simplefilter("ignore", ConvergenceWarning)
    folder = folder or os.environ.get("PI_NEURON_DATA")
    pi_neuron.train([0, 1], [0, 1])  # so that no timing includes an import
    tasks = [*(public(Path(folder)) if folder else ()), *generated()]
    header = ["", "", "final score", "whole run", "peer's best", "peer to best", "pi-neuron to it", "speed-up"]
    print_table("Training: accuracy or RMS error on test rows", header, [row for t in tasks for row in compare(t)])
    if folder:
        logistic_growth(Path(folder))
    million_rows()


if __name__ == "__main__":
    main(*sys.argv[1:2])
