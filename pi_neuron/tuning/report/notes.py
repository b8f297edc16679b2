"""What a user should know before trusting the predictions, each as a few sentences."""

from collections.abc import Iterator, Mapping
from math import isinf

import numpy as np

from pi_neuron.config.schema import Config
from pi_neuron.network.model import Network
from pi_neuron.simulation.closed_loop import SimulatedRun
from pi_neuron.tuning.problem import TuningProblem
from pi_neuron.tuning.report.prediction import NETWORK, PID, Predictor, SetPointStep, TwinPrediction
from pi_neuron.tuning.words import duration, figure, span

AS_WELL = 1.1  # a peer whose mean error is within this factor does as well
FAR_MORE = 1.5  # times as many switches are worth a note
MOST_CUTOFFS_TRIED = 3  # one by one, to name the one that trips


def on_peers(problem: TuningProblem, predictions: Mapping[str, TwinPrediction], trial: SetPointStep) -> Iterator[str]:
    ours = predictions[NETWORK]
    if isinf(ours.settling_time) and not problem.has_relay:  # under a relay, the reading always swings
        yield "The network does not settle in this prediction. Look at the plot before you use it."
    if PID not in predictions:
        yield "There is no PID to compare with, since its relay test did not make the twin swing."
    for name, peer in predictions.items():
        if name == NETWORK:
            continue
        is_tighter = AS_WELL * peer.mean_error < ours.mean_error
        often = (ours.switches_an_hour or 0) / peer.switches_an_hour if peer.switches_an_hour else 1.0
        if peer.mean_error <= AS_WELL * ours.mean_error and peer.overshoot <= ours.overshoot + trial.band:
            cost = f", at {figure(1 / often, digits=2)} times the switches" if 0 < often < 1 / FAR_MORE else ""
            yield f"The {name} does {'better' if is_tighter else 'about as well'} on this plant{cost}."
        elif is_tighter:
            yield f"The {name} has less mean error than the network, but overshoots more."
        if often > FAR_MORE:
            yield f"The network switches {figure(often, digits=2)} times as often as the {name}."


def on_ranges(config: Config, problem: TuningProblem) -> Iterator[str]:
    goal, unit = problem.goal, config.inputs[problem.goal.hold].unit
    seen = problem.fit.recorded_range
    if not (wanted := goal.set_point_range(config)):
        yield f"{goal.at} has no `valid` range, so this was tuned for what the recording saw: {span(*seen, unit)}."
        return
    least, most = problem.reachable
    asked = f"The set-point {'is' if wanted[0] == wanted[1] else 'goes from'} {span(*wanted, unit)}"
    limits = [f"below {figure(least, unit)}"] if wanted[0] < least else []
    limits += [f"above {figure(most, unit)}"] if wanted[1] > most else []
    if limits:
        yield f"{asked}, but by the twin, {' and '.join(goal.outputs)} cannot hold {goal.hold} {' or '.join(limits)}."
    slack = 0.1 * (seen[1] - seen[0])
    if max(wanted[0], least) < seen[0] - slack or min(wanted[1], most) > seen[1] + slack:
        yield f"{asked}, but the recording saw only {span(*seen, unit)}. Beyond that, the twin is a guess."


def on_outputs(config: Config, problem: TuningProblem, cutoff_lasting: float) -> Iterator[str]:
    first, *others = problem.goal.outputs
    if others and others[0] not in config.partners(first):
        yield (
            f"{first} and {others[0]} have no interlock, so nothing keeps them from running together."
            f' Add [[interlocks]] with outputs = ["{first}", "{others[0]}"].'
        )
    for each in problem.actuators:
        if each.part.max_on and each.part.max_on < cutoff_lasting:
            yield f"The cut-off below cannot trip on {each.name}, whose max_on ends each run before `for` is over."


def on_cutoffs(
    config: Config, problem: TuningProblem, predictor: Predictor, network: Network, without_cutoffs: SimulatedRun
) -> Iterator[str]:
    """Run the network again with the user's cut-offs, which the figures leave out, and say if one would trip."""
    own = {index: each for index, each in enumerate(config.cutoffs) if each.output in problem.goal.outputs}
    known = {index: each for index, each in own.items() if predictor.can_follow(each)}
    if unknown := [f"cutoffs[{index}]" for index in own if index not in known]:
        yield f"The twin cannot tell whether {', '.join(unknown)} would trip, since it lacks an input for that."

    def first_difference(indices: list[int]) -> float | None:
        trace = predictor.run(network, tuple(known[index] for index in indices))
        differs = np.any(
            [np.abs(trace.values[name] - values) > 1e-6 for name, values in without_cutoffs.values.items()], axis=0
        )
        return float(trace.times[differs.argmax()]) if differs.any() else None

    if known and (time := first_difference(list(known))) is not None:
        latching_first = sorted(known, key=lambda index: not known[index].latch)[:MOST_CUTOFFS_TRIED]
        culprit = next((index for index in latching_first if first_difference([index]) is not None), None)
        name = "One of your cut-offs" if culprit is None else f"cutoffs[{culprit}]"
        latches = " It latches, and so holds until a resume." if culprit is not None and known[culprit].latch else ""
        yield (
            f"{name} trips under the network in this prediction.{latches} The figures leave the cut-offs out,"
            f" and so are wrong from {duration(time) + ' after the step' if time else 'the start'}."
        )
