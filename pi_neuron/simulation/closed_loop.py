"""Running a simulated plant under the real `Controller`, with a network or a classic controller proposing."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from pi_neuron.config.goals import Goal
from pi_neuron.config.schema import Config
from pi_neuron.control.controller import Controller
from pi_neuron.network.model import Network
from pi_neuron.network.numbers import Array
from pi_neuron.timing import INSTANT


class Plant(Protocol):
    @property
    def intervals(self) -> Mapping[str, float]:
        """Each input that the plant feeds, and the seconds between its readings. Any other input stays faulted."""

    @property
    def held(self) -> float:
        """The true value of what the goal holds, without the sensor's noise and steps."""

    def read(self, name: str) -> float:
        """What a sensor reads now, in the unit that it has after calibration."""

    def advance(self, seconds: float, levels: Mapping[str, float]) -> None:
        """Let time pass. `levels` has the mean of what each load gets in that time."""


class Peer(Protocol):
    """A classic controller that proposes in place of a network."""

    finished: bool  # ends the run early

    def propose(self, time: float, reading: float, set_point: float, levels: Mapping[str, float]) -> dict[str, float]:
        """A value for each of the goal's outputs. `levels` has what the loads got since the last call."""


class Leg(NamedTuple):
    """One part of a programme of set-points."""

    set_point: float
    seconds: float


@dataclass(frozen=True)
class SimulatedRun:
    """A run. Each array has one item for each step."""

    step: float
    times: Array
    set_points: Array
    held: Array  # the plant's true value
    readings: dict[str, Array]  # the latest of each sensor, before the config's filters
    values: dict[str, Array]  # of the goal's outputs, after the guards
    levels: dict[str, Array]  # the mean over the step of what their loads got
    starts: Array  # how many times those loads came on in the step


def run_closed_loop(
    config: Config, goal: Goal, plant: Plant, control: Network | Peer, programme: Sequence[Leg], step: float
) -> SimulatedRun:
    """Run from power-on through the programme. The plant, its sensors and a peer act every `step` seconds at most."""
    network, peer = (control, None) if isinstance(control, Network) else (None, control)
    controller = _MeteredController(config.model_copy(update={"model": None}), network)
    intervals, due = plant.intervals, dict.fromkeys(plant.intervals, 0.0)
    latest, levels = dict.fromkeys(intervals, np.nan), dict.fromkeys(config.outputs, 0.0)
    rows = []
    for count, set_point in enumerate(_set_points(programme, step)):
        now, raw = count * step, {}
        for name, interval in intervals.items():
            if now >= due[name] - INSTANT:
                latest[name], due[name] = plant.read(name), due[name] + interval
                raw[name] = config.inputs[name].uncalibrated(latest[name])
        if isinstance(goal.at, str):
            raw[goal.at] = config.inputs[goal.at].uncalibrated(set_point)
        values = controller.step(now, raw)
        if peer and (reading := controller.inputs[goal.hold]) is not None:
            values = controller.propose(peer.propose(now, reading, set_point, levels))
        levels, starts = controller.run_until(now + step)
        started = sum(starts[name] for name in goal.outputs)
        of_outputs = [each[name] for each in (values, levels) for name in goal.outputs]
        rows.append([now, set_point, plant.held, started, *latest.values(), *of_outputs])
        plant.advance(step, levels)
        if peer and peer.finished:
            break
    columns = iter(np.array(rows).T)
    times, set_points, held, all_starts = (next(columns) for _ in range(4))
    readings, all_values, all_levels = (
        {name: next(columns) for name in names} for names in (intervals, goal.outputs, goal.outputs)
    )
    return SimulatedRun(step, times, set_points, held, readings, all_values, all_levels, all_starts)


def _set_points(programme: Sequence[Leg], step: float) -> Iterator[float]:
    for set_point, seconds in programme:
        yield from [float(set_point)] * max(1, round(seconds / step))


class _MeteredController(Controller):
    """A controller that also measures the loads between steps, so that a pulse counts for as long as it lasts."""

    def __init__(self, config: Config, network: Network | None) -> None:
        super().__init__(config, network)
        self._places = {name: index for index, name in enumerate(config.outputs)}
        self._proposed: Mapping[str, float] = {}
        self._were_on = dict.fromkeys(config.outputs, False)

    def propose(self, values: Mapping[str, float]) -> dict[str, float]:
        """Set outputs as overrides that never expire, which pass the same guards as a network's proposals."""
        if values != self._proposed:
            self._proposed = values
            for name, value in values.items():
                self._engine.override(self._places[name], value)
            self._settle(self._engine.time)
        return self.outputs

    def run_until(self, end: float) -> tuple[dict[str, float], dict[str, int]]:
        """Each load's mean level from the last step until `end`, and how many times it came on."""
        engine = self._engine
        means, starts = dict.fromkeys(self._places, 0.0), dict.fromkeys(self._places, 0)
        since, length, timers = engine.time, end - engine.time, engine.steps_before(end)
        while since < end:
            levels = self.levels
            until = next(timers, end)
            for name, level in levels.items():
                means[name] += level * (until - since) / length
                starts[name] += bool(level) and not self._were_on[name]
                self._were_on[name] = bool(level)
            since = until
        return means, starts
