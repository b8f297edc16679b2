"""Predictions: the network, a thermostat and an autotuned PID on the twin, through the real `Controller`."""

from dataclasses import dataclass, replace

import numpy as np

from pi_neuron.config.cutoffs import Cutoff
from pi_neuron.config.schema import Config
from pi_neuron.network.model import Network
from pi_neuron.simulation.closed_loop import Leg, Peer, SimulatedRun, run_closed_loop
from pi_neuron.simulation.scores import score
from pi_neuron.tuning.peers import PeerPid, Thermostat, autotune, sensible_band
from pi_neuron.tuning.problem import TuningProblem
from pi_neuron.tuning.report.twin_plant import TwinPlant, config_for_twin

NETWORK, THERMOSTAT, PID = "network", "thermostat", "autotuned PID"
LEG_REACTIONS = 50  # the length of each part of a run, in reaction times
MOST_LEG_STEPS = 800
LARGEST_LOAD = 0.15  # of a full drive


@dataclass(frozen=True)
class SetPointStep:
    """A step of the set-point from `start` to `target` at time 0, and then a change of load. Times are in seconds."""

    start: float
    target: float
    load: float  # as a share of a full drive. Below 0, it pulls the reading down
    load_at: float
    end: float
    band: float  # of the thermostat


@dataclass(frozen=True)
class TwinPrediction:
    overshoot: float
    settling_time: float  # infinite if it did not settle
    mean_error: float  # over the whole trial
    load_error: float  # the largest after the change of load
    switches_an_hour: float | None  # after the change of load. None if the outputs are not switched
    travel_an_hour: float  # in the same time, in whole ranges of the outputs


class Predictor:
    def __init__(self, config: Config, problem: TuningProblem) -> None:
        self._problem, self._config = problem, config_for_twin(config, problem)
        cycle = max(each.shortest_cycle for each in problem.actuators)
        seconds = max(LEG_REACTIONS * problem.reaction_time, 5 * cycle)
        self._leg_steps = min(round(seconds / problem.period), MOST_LEG_STEPS)
        self.trial = _plan(problem, self._leg_steps * problem.period)

    def peers(self) -> dict[str, Peer]:
        """The PID is left out if its relay test fails."""
        problem, config, trial = self._problem, self._config, self.trial
        directions = {each.name: float(np.sign(each.push)) for each in problem.actuators}
        plant, test = TwinPlant(problem, trial.target, 2 * self._leg_steps), Leg(trial.target, trial.end)
        gains = autotune(config, problem.goal, plant, directions, trial.band, test, problem.period)
        peers: dict[str, Peer] = {THERMOSTAT: Thermostat(config, directions, trial.band)}
        return peers | ({PID: PeerPid(config, directions, gains)} if gains else {})

    def can_follow(self, cutoff: Cutoff) -> bool:
        """Whether the twin has everything that this cut-off names."""
        return {cutoff.output, *cutoff.watched} <= {*self._config.inputs, *self._config.outputs}

    def run(self, control: Network | Peer, cutoffs: tuple[Cutoff, ...] = ()) -> SimulatedRun:
        """Let the controller settle at the first set-point, and return the run from the step on."""
        problem, trial = self._problem, self.trial
        # A set-point that is a number cannot step, so that trial begins at power-on.
        before = [Leg(trial.start, trial.load_at)] if isinstance(problem.goal.at, str) else []
        plant = TwinPlant(problem, trial.start, 3 * self._leg_steps)
        plant.add_load(trial.load_at * (1 + len(before)), trial.load)
        config = self._config.model_copy(update={"cutoffs": list(cutoffs)})
        programme = [*before, Leg(trial.target, trial.end)]
        trace = run_closed_loop(config, problem.goal, plant, control, programme, problem.period)
        return _part(self._with_true_pulses(trace), slice(-2 * self._leg_steps, None))

    def figures(self, trace: SimulatedRun) -> TwinPrediction:
        step, load = _part(trace, slice(self._leg_steps)), _part(trace, slice(self._leg_steps, None))
        stepped, loaded = score(step, self._config, tolerance=self.trial.band), score(load, self._config)
        switched = any(each.part.pulse_period or each.part.switch_thresholds for each in self._problem.actuators)
        return TwinPrediction(
            stepped.overshoot,
            stepped.settling_time,
            (stepped.mean_error + loaded.mean_error) / 2,
            float(np.abs(load.held - load.set_points).max()),
            2 * loaded.starts_an_hour if switched else None,
            loaded.travel,
        )

    def _with_true_pulses(self, trace: SimulatedRun) -> SimulatedRun:
        """Count the pulses that `config_for_twin` merged into one for each step."""
        starts = trace.starts
        for each in self._problem.actuators:
            if (period := each.part.pulse_period) and period < trace.step:
                values = trace.values[each.name]
                starts = starts + ((values > 0) & (values < 1)) * (trace.step / period - 1)
        return replace(trace, starts=starts)


def _plan(problem: TuningProblem, leg: float) -> SetPointStep:
    """Step the way that the stronger output pushes, within the set-point's range and the plant's reach."""
    least, most = problem.reachable
    low, high = least + 0.05 * (most - least), most - 0.05 * (most - least)
    seen, wanted = problem.fit.recorded_range, problem.set_points
    low, high = np.clip([low, high], *wanted).tolist()
    direction = float(np.sign(max((each.push for each in problem.actuators), key=abs)))
    target = float(np.clip(np.mean(seen), low + (high - low) / 4, high - (high - low) / 4))
    spare = max((most - target if direction > 0 else target - least) / problem.reach, 0.0)
    # A full drive needs a fifth of the leg at most, which leaves the rest to show the settling.
    size = max(spare, 0.1) * problem.reach * np.expm1(min(leg / 5 / problem.main.lag, 0.4))
    behind = (low, high) if high > low else (least, most)
    start = float(np.clip(target - direction * size, *behind))
    target = float(np.clip(_rounded(target, size), *wanted))
    start = float(np.clip(_rounded(start, abs(start - target) or size), *(wanted if high > low else behind)))
    band = sensible_band(problem.twin.noise, problem.twin.resolution, abs(target - start) / 50)
    return SetPointStep(start, target, -direction * min(LARGEST_LOAD, spare / 2), leg, 2 * leg, band)


def _rounded(value: float, size: float) -> float:
    """Round the value to the place of the second digit of `size`."""
    return round(value, 1 - int(np.floor(np.log10(size))))


def _part(trace: SimulatedRun, steps: slice) -> SimulatedRun:
    """Some steps of a run, with its time counted from the first."""
    readings, values, levels = (
        {name: each[steps] for name, each in arrays.items()} for arrays in (trace.readings, trace.values, trace.levels)
    )
    times, set_points, held, starts = (
        each[steps] for each in (trace.times, trace.set_points, trace.held, trace.starts)
    )
    return replace(
        trace,
        times=times - times[0],
        set_points=set_points,
        held=held,
        readings=readings,
        values=values,
        levels=levels,
        starts=starts,
    )
