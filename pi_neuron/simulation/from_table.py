"""A recording from a table: the daemon's own, or one that a user made."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from math import isnan
from typing import Any

import numpy as np

from pi_neuron.config.schema import Config
from pi_neuron.devices.driver import Input
from pi_neuron.errors import InvalidError, require_known
from pi_neuron.formats.table import history_columns
from pi_neuron.formats.table.options import TableOptions
from pi_neuron.formats.table.reader import Table
from pi_neuron.guards.reason import Reason
from pi_neuron.network.numbers import Array
from pi_neuron.simulation.recording import (
    PER_OUTPUT,
    Recording,
    Steps,
    memory_columns,
    start_columns,
    step_columns,
    with_steps,
)

MOST_ADDED_ROWS = 500_000


def require_known_columns(options: TableOptions, config: Config) -> None:
    """Refuse a `--column` for a name that a recording does not have."""
    for name in options.columns:
        require_known("--column", name, "name", ["time", "stopped", *config.inputs, *config.outputs])


def recording_from(
    table: Table, config: Config, where: str, raw: bool = False, only: Collection[str] | None = None
) -> Recording:
    """Read a table's columns into a recording of the config's inputs and outputs.

    With `raw`, the table holds what the sensors gave, and each input's `calibration` is applied to it. With `only`,
    just those inputs and outputs are read, and the gaps in a log of changes are left for the caller to fill.
    """

    def columns(names: Collection[str], suffix: str = "") -> Array:
        return _columns(table, [name + suffix if only is None or name in only else None for name in names])[order]

    def refuse(rows: np.ndarray, column: str, found: str, expected: str) -> None:
        if rows.any():
            line = table.line_of(int(np.arange(len(table))[order][rows.argmax()]), column if column in table else None)
            raise InvalidError(f"{where}: line {line}, column {column}", found, expected)

    if not len(table):
        raise InvalidError(where, "it has a header but no rows", "record some history first")
    times, filtered = table.seconds(), table.is_history
    is_newest_first = not filtered and len(times) > 2 and times[0] > times[-1] and (np.diff(times) <= 0).all()
    order = slice(None, None, -1 if is_newest_first else 1)
    times = times[order]
    if raw and filtered:
        raise InvalidError(where, "it is a recorded history, which is calibrated already", "leave out --raw")
    measured = [name for name, part in config.inputs.items() if not (part.derived_from or part.is_setting)]
    for name in only or [name for name in measured if config.inputs[name].fallback is None]:
        table.find(name)
    inputs = columns(config.inputs)
    for (name, part), cells in zip(config.inputs.items(), inputs.T, strict=True):
        if part.is_setting and name not in table:
            cells[:] = part.setting_initial
        if part.switched:
            refuse(np.isfinite(cells) & ~np.isin(cells, (0, 1)), name, "not 0 or 1", "it is digital")
        if raw and part.calibration:
            cells[:] = [part.calibrated(cell) for cell in cells.tolist()]
        _discard_invalid(cells, times, part, fill=filtered or bool(part.derived_from))

    per_output: dict[str, Any] = {field: columns(config.outputs, end) for field, end in PER_OUTPUT.items()}
    stopped = np.nan_to_num(_columns(table, [history_columns.STOPPED])[order, 0])
    recording = Recording(
        times, inputs, **per_output, stopped=stopped, starts=_starts(table, config), filtered=filtered
    )
    backwards = np.diff(times, prepend=times[:1]) < 0
    advice = "sort the rows by time; if the clock was set back there, replay each part by itself"
    refuse(backwards & ~recording.fresh_starts, "time", "it is earlier than the row before", advice)
    for row, start in recording.starts.items() if only is None else ():  # only a replay restores the guards
        for name, value in zip(config.outputs, recording.values[row], strict=True):
            since, reason = name + history_columns.SINCE, start.get(name + history_columns.REASON)
            if not (start.get(since, -1) >= 0 and reason in list(Reason) and np.isfinite(value)):
                refuse(
                    np.arange(len(times)) == row, since, "the guards' state is incomplete", "remove the .since columns"
                )
    if history_columns.STEP in table:
        seconds = _columns(table, [history_columns.STEP])[:, 0]
        refuse(~(seconds > 0), history_columns.STEP, "it is not above 0", "give the seconds that the row sums up")
        return with_steps(recording, Steps(seconds, *(_columns(table, names) for names in step_columns(config))))
    return _with_silences_filled(recording, config) if table.is_on_change and only is None else recording


def _with_silences_filled(recording: Recording, config: Config) -> Recording:
    """Repeat rows where a log of changes is silent. The sensors went on reading, so that is no hole."""
    gaps = recording.gaps
    lives = [part.max_age for part in config.inputs.values() if part.max_age]
    step = max(min([recording.usual_gap, *lives]), gaps.sum() / MOST_ADDED_ROWS) or 1.0
    counts = np.maximum(1, np.round(gaps / step)).astype(np.intp)
    rows = np.repeat(np.arange(len(recording)), counts)
    later = (np.arange(len(rows)) - (np.cumsum(counts) - counts)[rows]) * (gaps / counts)[rows]
    return rows_at(recording, rows, recording.times[rows] + later)


def rows_at(recording: Recording, rows: np.ndarray, times: Array) -> Recording:
    """A recording of these rows, at new times."""
    arrays = {name: getattr(recording, name)[rows] for name in ("inputs", "stopped", *PER_OUTPUT)}
    return replace(recording, times=times, **arrays, steps=None)


def _starts(table: Table, config: Config) -> dict[int, dict[str, float]]:
    names = start_columns(config) + memory_columns(table.names)
    since, continues = _columns(table, [names[0], history_columns.CONTINUES]).T
    continues[0] = 0
    rows = np.flatnonzero(np.isfinite(since) & (continues != 1))
    if not len(rows):
        return {}
    return {
        row: {name: cell for name, cell in zip(names, cells, strict=True) if not isnan(cell)}
        for row, cells in zip(rows.tolist(), _columns(table, names)[rows].tolist(), strict=True)
    }


def _columns(table: Table, names: Sequence[str | None]) -> Array:
    """NaN for an empty cell, and all the way down for a column that the table lacks."""
    result = np.full((len(table), len(names)), np.nan)
    if present := {index: name for index, name in enumerate(names) if name and name in table}:
        result[:, list(present)] = table.numbers(list(present.values()), allow_empty=True)
    return result


def _discard_invalid(values: Array, times: Array, part: Input, fill: bool) -> None:
    """Put NaN for readings outside `valid` once the last valid one is older than `max_age`, as the loop would.

    Until then, `fill` repeats the last valid reading. Without it, they stay for the input's filters to discard.
    """
    if part.valid_range:
        invalid = (values < part.valid_range[0]) | (values > part.valid_range[1])
        last_valid = np.maximum.accumulate(np.where(invalid, 0, np.arange(len(values))))
        covered = invalid & ~invalid[last_valid] & (times - times[last_valid] < (part.max_age or np.inf))
        values[invalid & ~covered] = np.nan
        if fill:
            values[covered] = values[last_valid[covered]]
