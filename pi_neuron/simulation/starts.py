"""Putting an engine into the state that a row of a recording gives."""

from collections.abc import Mapping, Sequence
from math import isnan

from pi_neuron.control.derived import Derived
from pi_neuron.control.engine import Engine
from pi_neuron.devices.driver import Input
from pi_neuron.formats.table import history_columns as column
from pi_neuron.guards.hysteresis import Hysteresis
from pi_neuron.guards.max_on import MaxOn
from pi_neuron.guards.pulses import Pulses
from pi_neuron.guards.reason import Reason
from pi_neuron.simulation.recording import Recording
from pi_neuron.timing import NEVER

# What the network must have asked of a relay that a timer holds.
_ASKED = {Reason.min_on: 0.0, Reason.min_off: 1.0, Reason.max_on: 1.0, Reason.interlock: 1.0}


def restore_start(engine: Engine, recording: Recording, row: int) -> bool:
    """Restore the outputs, the guards and the model's memories. Returns false if the model has to start afresh."""
    start, readings = recording.starts[row], recording.inputs[row].tolist()
    state = {name.removeprefix(column.STATE): value for name, value in start.items()}
    for index, output in enumerate(engine.outputs):
        output.value = output.level = float(recording.values[row, index])
        output.switched_at = engine.time - start[output.name + column.SINCE]
        if output.pulsed:
            level = float(recording.levels[row, index])
            output.level = float(output.value == 1.0) if isnan(level) else level
    if column.CLOCK in start:
        engine.restore(state)
    else:
        _infer_state(engine, start, readings)
    return engine.proposer.restore(state, engine.time, readings, recording.proposals[row].tolist())


def _infer_state(engine: Engine, start: Mapping[str, float], readings: Sequence[float]) -> None:
    """Work out the guards' state from each output's reason, for a recording that has no `state.` columns."""
    guards = engine.guards
    reasons = {output: Reason(int(start[output.name + column.REASON])) for output in engine.outputs}
    for hysteresis in guards.of_kind(Hysteresis):
        hysteresis.on = _ASKED.get(reasons[hysteresis.output], hysteresis.output.value)
    for max_on in guards.of_kind(MaxOn):
        max_on.resting = reasons[max_on.output] is Reason.max_on
    for pulses in guards.of_kind(Pulses):
        pulses.level_since, pulses.has_pulsed = pulses.output.switched_at, bool(pulses.output.level)
    in_force = [guard for guard in guards.cutoffs if reasons[guard.output] is Reason.cutoff]
    explained = {guard.output for guard in in_force if guard.would_hold(readings)}
    for guard in in_force:
        guard.tripped = guard.would_hold(readings)
        # Only a latch explains a cut-off that none of the readings would hold.
        guard.latched = guard.cutoff.latch and guard.output not in explained


class FromRecordedPast(Derived):
    """Takes the place of a new engine's derived input, whose past is unknown.

    It follows the recorded column until its own delay line reaches back to the start of the replay.
    """

    def __init__(self, part: Input, engine: Engine, index: int) -> None:
        super().__init__(part, engine.derived[index].source, engine.guards.ticks)
        self.is_watched = engine.derived[index].is_watched
        self._readings, self._index = engine.readings.values, index
        self._until = engine.guards.ticks.after(engine.time + self.delay)

    def update(self, now: float) -> float:
        super().update(now)
        if now < self._until:
            self.assume(self._readings[self._index], now)
        return self.value

    def deadline(self, now: float) -> float:
        return min(super().deadline(now), self._until if now < self._until else NEVER)
