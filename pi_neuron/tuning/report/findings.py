"""Everything that the report says of one goal."""

from dataclasses import dataclass

from pi_neuron.config.goals import Goal
from pi_neuron.config.schema import Config
from pi_neuron.network.model import Network
from pi_neuron.simulation.closed_loop import SimulatedRun
from pi_neuron.tuning.problem import TuningProblem
from pi_neuron.tuning.report import notes
from pi_neuron.tuning.report.prediction import NETWORK, Predictor, SetPointStep, TwinPrediction
from pi_neuron.tuning.report.probe_cutoff import probe_cutoff
from pi_neuron.tuning.twin import Fit


@dataclass(frozen=True)
class Findings:
    goal: Goal
    unit: str | None  # of the held input
    fit: Fit
    output_ranges: dict[str, tuple[float, float]]
    trial: SetPointStep
    traces: dict[str, SimulatedRun]  # by controller, as are the predictions
    predictions: dict[str, TwinPrediction]
    notes: list[str]
    cutoff: str  # TOML, or empty


def findings_for(config: Config, problem: TuningProblem, network: Network) -> Findings:
    predictor = Predictor(config, problem)
    traces = {NETWORK: predictor.run(network)} | {name: predictor.run(peer) for name, peer in predictor.peers().items()}
    predictions = {name: predictor.figures(trace) for name, trace in traces.items()}
    cutoff, lasting = probe_cutoff(config, problem)
    remarks = [
        *notes.on_cutoffs(config, problem, predictor, network, traces[NETWORK]),
        *notes.on_outputs(config, problem, lasting),
        *notes.on_ranges(config, problem),
        *notes.on_peers(problem, predictions, predictor.trial),
    ]
    goal, ranges = problem.goal, {each.name: (each.low, each.high) for each in problem.actuators}
    unit = config.inputs[goal.hold].unit
    return Findings(goal, unit, problem.fit, ranges, predictor.trial, traces, predictions, remarks, cutoff)
