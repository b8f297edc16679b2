"""Running a recording's inputs, overrides and stops through a model and the guards."""

from array import array
from dataclasses import dataclass, replace
from math import isnan
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pi_neuron.config.schema import Config
from pi_neuron.control.binding import BoundModel
from pi_neuron.control.engine import Engine
from pi_neuron.devices.driver import Input
from pi_neuron.errors import TooLargeError
from pi_neuron.formats.table.history_columns import CLOCK
from pi_neuron.network.numbers import Array
from pi_neuron.simulation.holes import Hole, find_holes
from pi_neuron.simulation.recording import Recording
from pi_neuron.simulation.starts import FromRecordedPast, restore_start
from pi_neuron.timing import INSTANT, NEVER, TickGrid

# Rows are turned into Python floats this many at a time, to bound the memory.
BLOCK = 8192
# Between the rows of a long log, smoothing is followed in at most this many steps in all.
MOST_FILTER_STEPS = 1_000_000


@dataclass(frozen=True)
class Replayed:
    """What the outputs did at each row, and at every step, including those that timers made between the rows."""

    rows: Recording
    lasts: Array  # how long each step's values held
    values: Array
    levels: Array
    holes: list[Hole]
    began_afresh: bool = False  # whether the model lacked its recorded state, on a row that has the guards'


def replay(recording: Recording, config: Config, model: BoundModel | None, most_steps: float = NEVER) -> Replayed:
    holes = find_holes(recording, config)
    player = _Replayer(recording, config, model, holes, most_steps)
    for first in range(0, len(recording), BLOCK):
        player.play(first, first + BLOCK)
    player.finish(len(recording) - 1)

    count = len(config.outputs)
    steps = np.frombuffer(player.steps).reshape(-1, 1 + 3 * count)
    times, values, levels, proposals = steps[:, 0], steps[:, 1::3], steps[:, 2::3], steps[:, 3::3]
    at_rows = np.frombuffer(player.step_of_row, np.int64)
    lasts = np.diff(times, append=times[-1])
    lasts[at_rows[recording.fresh_starts] - 1] = 0.0
    inputs = recording.inputs if recording.filtered else np.frombuffer(player.seen).reshape(recording.inputs.shape)
    rows = replace(recording, values=values[at_rows], levels=levels[at_rows], proposals=proposals[at_rows])
    rows = replace(rows, inputs=inputs, starts={}, filtered=True, steps=None)
    if recording.steps:

        def means(cells: NDArray[Any]) -> Array:
            totals: Array = np.add.reduceat(cells * lasts[:, None], at_rows)
            return totals / np.maximum(np.add.reduceat(lasts, at_rows), INSTANT)[:, None]

        on = levels != 0
        switches = np.add.reduceat(np.diff(on, axis=0, append=on[-1:]), at_rows, dtype=float)
        summed = recording.steps._replace(on=means(on), switches=switches)
        rows = replace(rows, values=means(values), proposals=means(proposals), levels=summed.on, steps=summed)
    return Replayed(rows, lasts, values, levels, holes, player.began_afresh)


def _as_recorded(part: Input, filtered: bool) -> Input:
    """A copy of the input that does not calibrate or filter its column again, and is faulted only by a hole."""
    if part.derived_from:
        return part
    done = {"calibration": None, "valid": part.valid_range, "max_age": part.max_age and NEVER}
    return part.model_copy(update=done | ({"median": 1, "smoothing": 0.0} if filtered else {}))


class _Replayer:
    """Feeds an engine the recorded readings, overrides, stops and restarts, and notes each step that it takes."""

    def __init__(
        self, recording: Recording, config: Config, model: BoundModel | None, holes: list[Hole], most_steps: float
    ) -> None:
        self._recording, self._model, self._most_steps = recording, model, most_steps
        inputs = {name: _as_recorded(part, recording.filtered) for name, part in config.inputs.items()}
        self._config = config.model_copy(update={"inputs": inputs})
        self._is_derived = [bool(part.derived_from) for part in inputs.values()]
        self._faults_before = {hole.row + 1: hole.faults for hole in holes}
        # A recording of every tick shows when the loop really stepped, which was a little after each deadline.
        # Even so, a gap that the watchdog would not have allowed means that rows are missing.
        has_every_tick = recording.has_every_tick(config.loop.rate)
        longest_tick = 1 / config.loop.rate + config.loop.watchdog
        self._lacks_ticks_after = recording.gaps > longest_tick if has_every_tick else np.ones(len(recording), bool)
        self._filter_rate = min(config.loop.rate, MOST_FILTER_STEPS / max(recording.gaps.sum(), 1.0))
        self._is_recorded = [bool(np.isfinite(column).any()) for column in recording.inputs.T]

        commands = np.column_stack([recording.overrides, recording.stopped])
        self._has_command: NDArray[Any] = np.asarray(_differs_from_last(commands).any(axis=1)) | recording.fresh_starts
        self._is_new = _differs_from_last(recording.inputs)
        self._is_new[[*recording.starts, *self._faults_before]] = True
        self._has_news: NDArray[Any] = np.asarray(self._is_new.any(axis=1))
        self.steps, self.seen, self.step_of_row = array("d"), array("d"), array("q")
        self._step_count, self.began_afresh = 0, False
        self._start(0)

    def play(self, first: int, end: int) -> None:
        recording, rows = self._recording, slice(first, end)
        columns: list[NDArray[Any]] = [
            recording.times[rows],
            recording.inputs[rows],
            self._has_command[rows],
            self._has_news[rows],
        ]
        lists = [column.tolist() for column in columns]
        for row, (time, inputs, has_command, is_new) in enumerate(zip(*lists, strict=True), first):
            if row and row in recording.starts:
                self.finish(row - 1)
                self._start(row)
            elif row and (self._lacks_ticks_after[row - 1] or row in self._faults_before):
                self._fill_gap(row, time - self._offset)
            engine, now = self._engine, time - self._offset
            if has_command:
                self._obey(row)
            if not recording.filtered:
                self._take_raw(inputs, now)
            elif is_new:
                self._take_filtered(row, inputs, now)
            engine.step_if_needed(now)
            self.step_of_row.append(self._step_count)
            self._note(now)
            if not recording.filtered:
                self.seen.extend(engine.readings.values)

    def finish(self, row: int) -> None:
        """Run to the end of the last row before a restart. Only a row of a summarised history has a length."""
        if steps := self._recording.steps:
            end = float(self._recording.times[row] + steps.seconds[row]) - self._offset
            self._run_until(end)
            self._note(end)

    def _start(self, row: int) -> None:
        """Begin with a new engine: as at power-on, or in the state that the row gives."""
        recording = self._recording
        start = recording.starts.get(row, {})
        now = start.get(CLOCK, 0.0)
        self._offset = float(recording.times[row]) - now
        self._engine = engine = Engine(self._config, now)
        engine.load(self._model)
        engine.readings.ticks = TickGrid(self._filter_rate, now)
        if start and not restore_start(engine, recording, row):
            self.began_afresh = True
        # Use a derived input's recorded column, unless it derives from an output, which this model may set differently.
        parts = list(self._config.inputs.values())
        for index, derived in list(engine.derived.items()):
            if self._is_recorded[index] and not derived.source.follows_output:
                del engine.derived[index]
            elif self._is_recorded[index] and start:
                engine.derived[index] = FromRecordedPast(parts[index], engine, index)
        for derived in engine.derived.values():
            derived.smoothing_ticks = engine.readings.ticks

    def _fill_gap(self, row: int, now: float) -> None:
        """Let the timers act between two rows, and fault the inputs if that gap is a hole."""
        engine, before = self._engine, float(self._recording.times[row - 1]) - self._offset
        for life, index in self._faults_before.get(row, ()):
            self._run_until(before + life)
            engine.readings.fault(index, "a hole in the log")
            engine.step(before + life)
            self._note(before + life)
        self._run_until(now)

    def _run_until(self, now: float) -> None:
        for time in self._engine.steps_before(now):
            self._note(time)
            if self._step_count > self._most_steps:
                found = f"the model and the guards take more than {self._most_steps:,.0f} steps over it"
                raise TooLargeError("history", found, "choose a shorter `last`, or use `pi-neuron replay`")

    def _obey(self, row: int) -> None:
        engine = self._engine
        if self._recording.stopped[row] > 0.5:
            engine.stop()
        elif engine.stopped:
            engine.resume()
        for index, value in enumerate(self._recording.overrides[row].tolist()):
            engine.override(index, value)

    def _take_raw(self, inputs: list[float], now: float) -> None:
        readings = self._engine.readings
        readings.has_news = True
        for index, value in enumerate(inputs):
            if self._is_derived[index]:
                readings.values[index] = value
            elif isnan(value):
                readings.fault(index, "an empty cell")
            else:
                readings.take(index, value, now)

    def _take_filtered(self, row: int, inputs: list[float], now: float) -> None:
        readings = self._engine.readings
        readings.values[:], readings.has_news = inputs, True
        if self._engine.derived:  # a rate needs the time of each reading
            for index in np.flatnonzero(self._is_new[row]).tolist():
                readings.read_at[index] = now

    def _note(self, now: float) -> None:
        step = [now]
        for output in self._engine.outputs:
            step += output.value, output.level, output.proposal
        self.steps.extend(step)
        self._step_count += 1


def _differs_from_last(table: Array) -> NDArray[np.bool_]:
    """For each cell, whether it differs from the one above. The first row always does."""
    differs = np.ones(table.shape, bool)
    differs[1:] = (table[1:] != table[:-1]) & ~(np.isnan(table[1:]) & np.isnan(table[:-1]))
    return differs
