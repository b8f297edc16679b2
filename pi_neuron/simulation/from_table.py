"""A recording from a table: the daemon's own, or one that a user made."""

from collections.abc import Sequence

import numpy as np

from pi_neuron.config.schema import Config
from pi_neuron.devices.driver import Input
from pi_neuron.devices.inputs.derived import DerivedInput
from pi_neuron.devices.inputs.requested import SettingInput
from pi_neuron.errors import InvalidError
from pi_neuron.formats.table.reader import Table
from pi_neuron.guards.guard import Reason
from pi_neuron.simulation.recording import SUFFIXES, Array, Recording

LATEST = 1e11  # in seconds since 1970, the year 5138; in milliseconds, 1973
SERIAL_DATES = (36526, 73051)  # the years 2000 to 2099


def recording_from(table: Table, config: Config, where: str) -> Recording:
    def refuse(rows: np.ndarray, column: str, found: str, expected: str) -> None:
        if rows.any():
            raise InvalidError(f"{where}: line {table.line_of(int(rows.argmax()))}, column {column}", found, expected)

    if not len(table):
        raise InvalidError(where, "it has a header but no rows", "record some history first")
    if "time" not in table:
        raise InvalidError(where, "there is no column 'time'", "add or rename one, with seconds or ISO dates")
    times = table.seconds(table.find("time"))
    refuse(times > LATEST, "time", "it looks like milliseconds or less since 1970", "give seconds, or ISO dates")
    if ((times >= SERIAL_DATES[0]) & (times < SERIAL_DATES[1])).all():
        refuse(
            np.abs(times - times.round(3)) > 1e-7,  # in days, few times of day are so round
            "time",
            "it looks like a spreadsheet's date, which counts days",
            "format the column as yyyy-mm-dd hh:mm:ss; if these are seconds, count them from 0",
        )
    for name, part in config.inputs.items():
        if not isinstance(part, DerivedInput | SettingInput) and part.fallback is None:
            table.find(name)
    inputs = _columns(table, list(config.inputs))
    for index, (name, part) in enumerate(config.inputs.items()):
        if isinstance(part, SettingInput) and name not in table:
            inputs[:, index] = part.initial
        if part.switched:
            refuse(
                np.isfinite(inputs[:, index]) & ~np.isin(inputs[:, index], (0, 1)), name, "not 0 or 1", "it is digital"
            )
        _discard_invalid(inputs[:, index], times, part)

    per_output = {field: _columns(table, [name + end for name in config.outputs]) for field, end in SUFFIXES.items()}
    recording = Recording(times, inputs, stopped=np.nan_to_num(_columns(table, ["stopped"])[:, 0]), **per_output)
    fresh = recording.fresh_starts
    backwards = np.diff(times, prepend=times[:1]) < 0
    advice = "sort the rows by time; if the clock was set back there, replay each part by itself"
    refuse(backwards & ~fresh, "time", "it is earlier than the row before", advice)
    for index, name in enumerate(config.outputs):
        known = np.isin(recording.reasons[:, index], list(Reason)) & (recording.since[:, index] >= 0)
        whole = known & np.isfinite(recording.values[:, index])
        refuse(fresh & ~whole, f"{name}.since", "the guards' state is not whole", "remove the .since columns")
    return recording


def _columns(table: Table, names: Sequence[str]) -> Array:
    """NaN for an empty cell, and all the way down for a column that the table lacks."""
    result = np.full((len(table), len(names)), np.nan)
    if present := [index for index, name in enumerate(names) if name in table]:
        result[:, present] = table.numbers([names[index] for index in present], allow_empty=True)
    return result


def _discard_invalid(values: Array, times: Array, part: Input) -> None:
    """As in the loop, the last valid reading stands in for an invalid one until `max_age`."""
    if part.valid_range:
        invalid = (values < part.valid_range[0]) | (values > part.valid_range[1])
        last_valid = np.maximum.accumulate(np.where(invalid, 0, np.arange(len(values))))
        values[invalid] = np.nan
        fresh = invalid & (times - times[last_valid] < (part.max_age or np.inf))
        values[fresh] = values[last_valid[fresh]]
