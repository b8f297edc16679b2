"""Logs with one reading to a row, as Home Assistant and InfluxDB export them. Each series becomes a column."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray

from pi_neuron.errors import TooLargeError
from pi_neuron.formats.table.grid import Column, Grid, distinct
from pi_neuron.formats.table.names import is_home_assistant, key
from pi_neuron.formats.table.options import TableOptions
from pi_neuron.formats.table.rows import Block
from pi_neuron.formats.table.times import read_times
from pi_neuron.network.numbers import Array

MAX_SERIES = 1000
SERIES_NAMES = ("entity_id", "series", "_field", "sensor", "sensor_id", "metric", "topic")
# These also head an ordinary column of labels, so they name series only beside a single column of values.
LABEL_NAMES = ("name", "tags", "tag", "device", "item", "field", "variable", "measurement", "location", "room")
VALUE_NAMES = ("state", "_value", "value", "reading")


def spread_series(
    grid: Grid, time: Sequence[int], options: TableOptions
) -> tuple[list[Column], Array, NDArray[np.int32]] | None:
    """Return a column for each series, and each moment's time and line. None if this is not such a log."""
    keys, values = _keys_and_values(grid, time)
    if not (keys and values):
        return None
    # InfluxDB repeats its header, and the notes above it, before each table.
    if (header := grid.headers[keys[0]]) in grid.cells(keys[0]):
        pairs = zip(grid.cells(0), grid.cells(keys[0]), strict=True)
        grid = grid.subset(np.flatnonzero([not first.startswith("#") and label != header for first, label in pairs]))
    labels = [cells for position in keys if len(set(cells := list(grid.cells(position)))) > 1]
    if not labels and key(grid.headers[values[0]]) not in VALUE_NAMES:
        return None
    names, codes = distinct(map(".".join, zip(*labels, strict=True)) if labels else grid.cells(keys[0]))
    if len(names) > MAX_SERIES:
        raise TooLargeError(grid.where, "there are too many series", f"the limit is {MAX_SERIES:,}")
    times = read_times(grid, time, options, codes)
    members = [np.flatnonzero(codes == code) for code in range(len(names))]
    # Readings that were taken together may be stamped a moment apart. They make one row.
    gaps = [np.median(np.diff(np.sort(times[rows]))) for rows in members if len(rows) > 1]
    moments, first = np.unique(times, return_index=True)
    kept = np.diff(moments, append=np.inf) >= min(1.0, min(gaps, default=0.0) / 20)
    moments, columns = moments[kept], list[Column]()
    for name, rows in zip(names, members, strict=True):
        sources = partial(_latest, times[rows], moments)
        columns += [Column(*column, sources) for column in _columns_of(name, grid.subset(rows), values)]
    return columns, moments, grid.lines[first[kept]]


def _latest(times: Array, moments: Array) -> NDArray[np.intp]:
    """For each moment, the index of the latest of `times` that is not after it, or -1."""
    order = np.argsort(times, kind="stable")
    return np.append(-1, order)[np.searchsorted(times[order], moments, side="right")]


def _columns_of(name: str, series: Grid, values: Sequence[int]) -> Iterator[tuple[str, Grid, int]]:
    """The name, grid and position of each column of one series."""
    for position in values:
        header = series.headers[position]
        if len(values) == 1 or key(header) in VALUE_NAMES:
            yield name, series, position
        elif any(series.cells(position)):
            yield f"{name}.{header}", series, position
            # What a Home Assistant thermostat is doing also becomes columns of 1 and 0.
            for action in ("heating", "cooling") if header == "hvac_action" else ():
                text = "\n".join(str(int(cell == action)) if cell else "NA" for cell in series.cells(position))
                yield f"{name}.{action}", Grid(series.where, [header], ",", [Block(text, ",", series.lines)]), 0


def _keys_and_values(grid: Grid, time: Sequence[int]) -> tuple[list[int], list[int]]:
    """The positions of the columns that say which series a row belongs to, and of those that hold its values."""
    headers = [key(header) for header in grid.headers]
    others = [at for at, header in enumerate(headers) if header and at not in time]
    if is_home_assistant(headers):
        return [0], others[1:]
    if "_value" in headers and "_field" in headers:  # InfluxDB puts the measurement and the tags after the field
        return list(range(headers.index("_field"), len(headers))), [headers.index("_value")]
    keys = [at for at in others if headers[at] in SERIES_NAMES + LABEL_NAMES and grid.is_text(at)]
    values = [at for at in others if headers[at] in VALUE_NAMES][:1] if keys else []
    numbers = [at for at in others if keys and not grid.is_text(at) and headers[at] not in ("id", *LABEL_NAMES)]
    values = numbers if set(numbers) - set(values) else values
    return keys if len(values) == 1 or any(headers[at] in SERIES_NAMES for at in keys) else [], values
