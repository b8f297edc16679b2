"""Running a recording's inputs, overrides and stops through a model and the guards."""

from dataclasses import replace

import numpy as np

from pi_neuron.config.schema import Config
from pi_neuron.control.binding import BoundModel
from pi_neuron.control.derived import Derived
from pi_neuron.control.engine import Engine
from pi_neuron.guards.guard import Reason
from pi_neuron.loop.clock import NEVER
from pi_neuron.simulation.recording import Recording

# Rows that are Python floats at any one time.
BLOCK = 8192


def replay(recording: Recording, config: Config, plan: BoundModel | None) -> Recording:
    """The same recording, with the outputs that `plan` would have given."""
    player = _Player(recording, config, plan)
    values, proposals = np.empty_like(recording.values), np.empty_like(recording.values)
    given = np.column_stack([np.nan_to_num(recording.overrides, nan=np.inf), recording.stopped])
    eventful = recording.fresh_starts
    eventful[1:] |= (given[1:] != given[:-1]).any(axis=1)
    eventful[:1] = True
    controller, step = player.controller, player.controller.step
    for start in range(0, len(recording), BLOCK):
        rows = slice(start, start + BLOCK)
        decided, proposed = list[float](), list[float]()
        columns = recording.times[rows].tolist(), recording.inputs[rows].tolist(), eventful[rows].tolist()
        for row, (now, readings, has_event) in enumerate(zip(*columns, strict=True), start):
            if has_event:
                player.apply_events(row, now)
            if player.derived:
                player.derive(now, readings)
            step(now, readings)
            decided += controller.values
            proposed += controller.proposals
        values[rows].flat[:], proposals[rows].flat[:] = decided, proposed
    no_state = np.full_like(values, np.nan)
    return replace(recording, values=values, proposals=proposals, since=no_state, reasons=no_state)


class _Player:
    """Does to the controller what requests and restarts did to the loop's."""

    def __init__(self, recording: Recording, config: Config, plan: BoundModel | None) -> None:
        self._recording, self._config = recording, config
        self.controller = Engine(config, 0.0)
        self.controller.load(plan)
        self.derived, self.controller.derived = self.controller.derived, []
        # A recorded column is the truth, unless it follows from outputs: those are this model's own.
        self._recorded = set(np.flatnonzero(np.isfinite(recording.inputs).any(axis=0)).tolist())
        self._from_outputs: set[int] = set()
        for each in self.derived:
            if each.of_output or each.source in self._from_outputs:
                self._from_outputs.add(each.index)
        self._recorded_until: dict[Derived, float] = {}

    def apply_events(self, row: int, now: float) -> None:
        recording, controller = self._recording, self.controller
        if np.isfinite(recording.since[row, 0]):
            reasons = [Reason(int(code)) for code in recording.reasons[row]]
            states = zip(recording.values[row].tolist(), recording.since[row].tolist(), reasons, strict=True)
            controller.resume_at(now, list(states))
            cut = {name for name, reason in zip(self._config.outputs, reasons, strict=True) if reason is Reason.cutoff}
            controller.set_latches({cutoff.key for cutoff in self._config.cutoffs if cutoff.output in cut})
            self._restart_derived(now, has_a_past=True)
        elif row == 0:
            controller.start_at(now)
            self._restart_derived(now, has_a_past=False)
        if controller.stopped and not recording.stopped[row]:
            controller.set_latches(())
        controller.stopped = bool(recording.stopped[row])
        for index, value in enumerate(recording.overrides[row].tolist()):
            controller.set_override(index, value)

    def derive(self, now: float, readings: list[float]) -> None:
        for each in self.derived:
            recorded = readings[each.index]
            each.update(now, readings, self.controller.values)
            if now <= self._recorded_until[each]:
                readings[each.index] = recorded

    def _restart_derived(self, now: float, has_a_past: bool) -> None:
        for each in self.derived:
            each.forget()
            if each.index not in self._recorded:
                self._recorded_until[each] = -NEVER
            elif each.index in self._from_outputs:
                self._recorded_until[each] = now + each.delay if has_a_past else -NEVER
            else:
                self._recorded_until[each] = NEVER
