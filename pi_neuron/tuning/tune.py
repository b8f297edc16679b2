"""`pi_neuron.tune`: from a config's goals and a recording to a model and its report."""

import os
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

from pi_neuron.config.schema import Config
from pi_neuron.control.building_in import meet_requirements
from pi_neuron.control.kept import kept_part
from pi_neuron.control.loading import FilePath, as_config
from pi_neuron.errors import InvalidError, shown
from pi_neuron.formats.table.options import TableOptions
from pi_neuron.network.compose import part_for, side_by_side
from pi_neuron.network.model import Network
from pi_neuron.network.numbers import finite_number
from pi_neuron.simulation.recording import Recording
from pi_neuron.tuning.identify import identify
from pi_neuron.tuning.problem import TuningProblem
from pi_neuron.tuning.recordings import read_recordings
from pi_neuron.tuning.report.findings import findings_for
from pi_neuron.tuning.report.report import TuningReport
from pi_neuron.tuning.search import train_controller

GENTLE_RANGE = (0.01, 100.0)
# The fractions of the work that are done when the twins are fitted, and when the controllers are trained.
FITTED, TRAINED = 0.15, 0.9


def tune(
    config: FilePath | Config,
    recordings: FilePath | Iterable[FilePath] | Recording,
    *,
    gentle: float = 1.0,
    seed: int = 0,
    model: FilePath | Network | None = None,
    progress: Callable[[float, str], None] | None = None,
    table: TableOptions | None = None,
) -> tuple[Network, TuningReport]:
    """Fit a twin of the plant for each goal, and train a controller on it.

    Above 1, `gentle` spares the outputs; below 1, it holds tighter. Outputs that no goal names keep what `model`, or
    else the config's model, does for them. `progress` is given the fraction done and the stage's name.
    `table` says how to read the files, such as which column holds which name.
    Raises `InvalidError` for a recording that does not show enough.
    """
    config = as_config(config)
    _check_options(config, gentle, seed)
    kept, tell = _kept_part(config, model), progress or (lambda fraction, stage: None)
    if not isinstance(recordings, Recording):
        tell(0.0, "reading")
        paths = [recordings] if isinstance(recordings, str | os.PathLike) else recordings
        recordings = read_recordings([Path(path) for path in paths], config, table)

    def advance(stage: str, start: float, end: float, goal: int, done: float = 0.0) -> None:
        tell(start + (end - start) * (goal + done) / len(config.goals), stage)

    # Every twin comes first, so that a refusal does not wait for any training.
    problems, networks, reports = [], [], []
    for index, goal in enumerate(config.goals):
        advance("fitting", 0.0, FITTED, index)
        problems.append(TuningProblem(config, goal, identify(recordings, config, goal), gentle))
    for index, problem in enumerate(problems):
        networks.append(train_controller(problem, seed, partial(advance, "training", FITTED, TRAINED, index)))
    names = [*config.inputs, *config.outputs]
    whole, proved = meet_requirements(side_by_side([kept, *networks] if kept else networks, names), config)
    for index, problem in enumerate(problems):
        advance("predicting", TRAINED, 1.0, index)
        goal, own = problem.goal, part_for(whole, problem.goal.outputs)
        if others := {port.of or port.name for port in own.inputs} - {goal.hold, goal.at, *goal.outputs, *goal.using}:
            own = networks[index]
            proved.append(f"The predictions for {goal.hold} leave out the caps, which need {', '.join(sorted(others))}")
        reports.append(findings_for(config, problem, side_by_side([own], names)))
    tell(1.0, "done")
    idle = [name for name in config.outputs if name not in whole.output_names]
    return whole, TuningReport(reports, list(kept.output_names) if kept else [], idle, proved)


def _check_options(config: Config, gentle: float, seed: int) -> None:
    if not config.goals:
        advice = 'add one, such as [[goals]] with hold = "temp", at = "target" and with = ["heater"]'
        raise InvalidError("goals", "the config has none", advice)
    low, high = GENTLE_RANGE
    if not low <= finite_number(gentle, "gentle") <= high:
        raise InvalidError("gentle", f"found {gentle:g}", f"give a factor from {low:g} to {high:g}; the default is 1")
    if not isinstance(seed, int) or seed < 0:
        raise InvalidError("seed", f"found {shown(seed)}", "give a whole number, 0 or more")


def _kept_part(config: Config, model: FilePath | Network | None) -> Network | None:
    """What the present model does for the outputs that no goal names."""
    tuned = [name for goal in config.goals for name in goal.outputs]
    return kept_part(config, tuned, model or (config.model and config.locate(config.model)))
