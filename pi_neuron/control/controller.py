"""The daemon's logic for use from Python: no pins, no process and no clock."""

from collections.abc import Collection, Mapping
from math import inf, isfinite
from numbers import Real

import numpy as np

from pi_neuron.config.schema import Config
from pi_neuron.control.binding import bind
from pi_neuron.control.engine import Engine
from pi_neuron.control.loading import FilePath, config_and_model
from pi_neuron.errors import ConflictError, InvalidError, require_known, shown
from pi_neuron.network.model import Network
from pi_neuron.timing import INSTANT

_NUMBERS = (float, int, Real, np.bool_)
LATEST_TIME = 1e10  # past this, a float no longer holds a time to the microsecond


class Controller:
    """Runs a config's filters, network and guards on readings and times that you supply.

    `model` takes the place of the config's own. The first `step` is power-on.
    """

    def __init__(self, config: FilePath | Config, model: FilePath | Network | None = None) -> None:
        self.config, self.network = config, model = config_and_model(config, model)
        self._model = bind(model, config) if model else None
        self._inputs = {name: (index, part) for index, (name, part) in enumerate(config.inputs.items())}
        self._started: Engine | None = None

    def step(self, time: float, readings: Mapping[str, float | None] = {}) -> dict[str, float]:
        """Take the raw readings made at `time` (in seconds), and return each output's value after the guards.

        None faults an input, and an input that is left out has no new reading. Timers that ran out since the last call
        act at their own time. A call that raises `InvalidError` changes nothing.
        """
        now = self._checked_time(time)
        taken = self._checked_readings(readings)
        engine = self._started or self._power_on(now)
        for _ in engine.steps_before(now):
            pass
        for index, value in taken:
            if value is None:
                engine.readings.fault(index, "it was given None")
            else:
                engine.readings.take(index, value, now)
        self._settle(now)
        return self.outputs

    @property
    def outputs(self) -> dict[str, float]:
        """Each output's logical value: 1 is on, whatever the polarity."""
        return {output.name: output.value for output in self._engine.outputs}

    @property
    def levels(self) -> dict[str, float]:
        """What each load gets just now. It is the value, except that a `slow_pwm` relay is 0 or 1."""
        return {output.name: output.level for output in self._engine.outputs}

    @property
    def reasons(self) -> dict[str, str]:
        """Why each output has its value, as one of the reasons that the daemon's state gives."""
        return {output.name: output.reason.name for output in self._engine.outputs}

    @property
    def causes(self) -> dict[str, str]:
        """Why each output has its value, as a sentence with the numbers."""
        engine = self._engine
        return {output.name: engine.guards.explain(output, engine.readings.values) for output in engine.outputs}

    @property
    def inputs(self) -> dict[str, float | None]:
        """Each input after calibration and filters, or None while it is faulted."""
        values = self._engine.readings.values
        return {name: values[index] if isfinite(values[index]) else None for name, (index, _) in self._inputs.items()}

    @property
    def memories(self) -> dict[str, float | None]:
        """What each of the model's memories gives the network, or None while its source is faulted."""
        pairs = zip(self.network.memories if self.network else (), self._engine.proposer.remembered(), strict=True)
        return {port.name: value if isfinite(value) else None for port, value in pairs}

    def stop(self) -> None:
        """Hold every output safe until `resume`. Like the other commands, it acts at the time of the last step."""
        self._engine.stop()
        self._settle(self._engine.time)

    def resume(self) -> None:
        """End a stop, and clear every latch."""
        self._engine.resume()
        self._settle(self._engine.time)

    def override(self, name: str, value: float | None, seconds: float | None = None) -> None:
        """Set an output by hand, behind the guards, for `seconds` or else its `max_override`. None ends that."""
        _require_name("override", name, "output", self.config.outputs)
        engine, index = self._engine, list(self.config.outputs).index(name)
        if value is None:
            engine.override(index)
        else:
            if engine.stopped:
                raise ConflictError("override", "the outputs are stopped", "resume first")
            value, seconds = _number(name, value), None if seconds is None else _number("seconds", seconds)
            engine.override(index, value, engine.time + self.config.outputs[name].override_length(name, value, seconds))
        self._settle(engine.time)

    @property
    def _engine(self) -> Engine:
        if self._started is None:
            raise InvalidError("controller", "it has not been powered on", "call step first")
        return self._started

    def _power_on(self, now: float) -> Engine:
        engine = self._started = Engine(self.config, now)
        engine.load(self._model)
        for index, part in self._inputs.values():
            if part.setting_initial is not None:
                engine.readings.take(index, part.setting_initial, now)
        return engine

    def _settle(self, now: float) -> None:
        """Step now, and again for each timer that ends at this same moment."""
        engine = self._engine
        engine.step(max(now, engine.time))
        if engine.deadline <= now + INSTANT:
            for _ in engine.steps_before(now + 2 * INSTANT):
                pass

    def _checked_time(self, time: float) -> float:
        now = _number("time", time)
        if abs(now) > LATEST_TIME:
            raise InvalidError("time", f"found {now:g}", f"give seconds, up to {LATEST_TIME:g}")
        if self._started and now < self._started.time - 2 * INSTANT:
            raise InvalidError(
                "time", f"{now:.12g} is before the last step's {self._started.time:.12g}", "it cannot go back"
            )
        return now

    def _checked_readings(self, readings: Mapping[str, float | None]) -> list[tuple[int, float | None]]:
        if not isinstance(readings, dict | Mapping):
            raise InvalidError("readings", f"found {shown(readings)}", "give a dict from input names to numbers")
        taken = []
        for name, value in readings.items():
            if name not in self._inputs:
                _require_name("readings", name, "input", self._inputs)
            index, part = self._inputs[name]
            if value is not None:
                value = _number(name, value)
            part.require_reading(name, value)
            taken.append((index, value))
        return taken


def _require_name(where: str, name: object, kind: str, known: Collection[str]) -> None:
    require_known(where, str(name), kind, known)
    if not isinstance(name, str):
        raise InvalidError(where, f"found the name {name}", "put it in quotes")


def _number(where: str, value: object) -> float:
    if isinstance(value, _NUMBERS):
        try:
            number = float(value)
        except OverflowError:
            number = inf
        if isfinite(number):
            return number
    raise InvalidError(where, f"found {shown(value)}", "it should be a finite number")
