"""The twin as a plant for the real `Controller`, and the config that it runs under."""

from collections.abc import Mapping

import numpy as np

from pi_neuron.config.schema import Config
from pi_neuron.devices.registry import INPUTS
from pi_neuron.tuning.problem import TuningProblem


class TwinPlant:
    """Starts at rest at the reading `start`, and advances up to `steps` times by the network's period."""

    def __init__(self, problem: TuningProblem, start: float, steps: int) -> None:
        self._problem, self._now = problem, 0
        self._times = np.arange(steps + 1) * problem.period
        self._rng = np.random.default_rng(0)
        self.intervals = dict.fromkeys([problem.goal.hold, *problem.goal.using], problem.twin.interval)
        # The twin is linear, so each change of an output adds one step response to the reading's future.
        self._future = np.full(steps + 1, start)
        self._responses = [each.response.step(self._times) for each in problem.actuators]
        drive = problem.drive_for(start)
        self._levels = [
            each.low + (each.high - each.low) * min(max(drive / each.push, 0.0), 1.0) for each in problem.actuators
        ]

    def add_load(self, time: float, drive: float) -> None:
        """From `time` on, push the reading as this much more drive would."""
        main = self._problem.main
        self._future += main.step(self._times - time) / main.gain * self._problem.reach * drive

    @property
    def held(self) -> float:
        return float(self._future[self._now])

    def read(self, name: str) -> float:
        twin = self._problem.twin
        if name != self._problem.goal.hold:
            return twin.usual[name]
        reading = self.held + twin.noise * self._rng.standard_normal()
        return round(reading / twin.resolution) * twin.resolution if twin.resolution else reading

    def advance(self, seconds: float, levels: Mapping[str, float]) -> None:
        ahead = self._future[self._now :]
        for index, actuator in enumerate(self._problem.actuators):
            if change := levels[actuator.name] - self._levels[index]:
                ahead += change * self._responses[index][: len(ahead)]
                self._levels[index] += change
        self._now += 1


def config_for_twin(config: Config, problem: TuningProblem) -> Config:
    """The goal's part of the config, with its outputs' guards but with no cut-offs, ticking at the network's period.

    The twin was fitted to calibrated readings and includes the delay of their filters, so its inputs have neither.
    """
    goal, plain = problem.goal, INPUTS.parse({"type": "remote"}).model_copy(update={"max_age": None})
    inputs = {name: part for name, part in config.inputs.items() if part.is_setting}
    inputs |= {name: plain for name in (goal.hold, goal.at, *goal.using) if isinstance(name, str)}
    for name, part in config.inputs.items():
        if name not in inputs and part.derived_from in (*inputs, *goal.outputs):
            inputs[name] = part.model_copy(update={"valid": None})
    outputs = {}
    for actuator in problem.actuators:
        # Pulses that are quicker than the network make no difference to the twin, and would take long to simulate.
        is_quick = 0 < (actuator.part.pulse_period or 0) < problem.period
        changes: dict[str, object] = {"period": problem.period} if is_quick else {}
        outputs[actuator.name] = actuator.part.model_copy(update=changes | {"needs": []})
    interlocks = [
        each.model_copy(update={"outputs": goal.outputs})
        for each in config.interlocks
        if len(goal.outputs) == 2 and set(goal.outputs) <= set(each.outputs)
    ]
    loop = config.loop.model_copy(update={"rate": 1 / problem.period, "start": "running"})
    return config.model_copy(
        update={"inputs": inputs, "outputs": outputs, "interlocks": interlocks, "cutoffs": [], "loop": loop}
    )
