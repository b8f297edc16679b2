"""Logs in which a value holds until the next: those with one reading to a row, and those with cells left empty."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pi_neuron.errors import TooLargeError
from pi_neuron.formats.table.dates import Array
from pi_neuron.formats.table.grid import Grid
from pi_neuron.formats.table.layout import HOME_ASSISTANT
from pi_neuron.formats.table.names import key
from pi_neuron.formats.table.options import TableOptions
from pi_neuron.formats.table.rows import Block
from pi_neuron.formats.table.times import read_times

MAX_SERIES = 1000
SERIES_NAMES = ("entity_id", "series", "_field", "sensor", "sensor_id", "metric", "topic")
# These also head an ordinary column of labels, so they name series only beside a single column of values.
LABEL_NAMES = ("name", "tags", "tag", "device", "item", "field", "variable", "measurement", "location", "room")
VALUE_NAMES = ("state", "_value", "value", "reading")
ACTIONS = ("heating", "cooling")
# A column with this share of empty cells, in at least this many stretches, is written only now and then.
SPARSE_SHARE, SPARSE_STRETCHES = 0.4, 3


class Column(NamedTuple):
    name: str
    grid: Grid
    position: int
    rows: NDArray[np.intp] | None = None  # the grid's rows that have a value, if the column holds it in between
    at: Array | None = None  # when each of those comes: its time in a series, or else its row


class Series(NamedTuple):
    columns: list[Column]
    times: Array
    lines: NDArray[np.int32]


def spread_series(grid: Grid, time: Sequence[int], options: TableOptions) -> Series | None:
    """Give each series a column, if the table has one reading to a row."""
    keys, values = _keys_and_values(grid, time)
    if not (keys and values):
        return None
    # InfluxDB repeats its header, and the notes above it, before each table.
    names = list(map(str.strip, grid.cells(keys[0])))
    if grid.headers[keys[0]] in names:
        firsts = zip(grid.cells(0), names, strict=True)
        grid = grid.subset(np.flatnonzero([not (a.startswith("#") or b == grid.headers[keys[0]]) for a, b in firsts]))
    labels = [cells for position in keys if len(set(cells := list(map(str.strip, grid.cells(position))))) > 1]
    if not labels and key(grid.headers[values[0]]) not in VALUE_NAMES:
        return None
    places: dict[str, int] = {}
    joined = map(".".join, zip(*labels, strict=True)) if labels else map(str.strip, grid.cells(keys[0]))
    codes = np.array([places.setdefault(name, len(places)) for name in joined])
    if len(places) > MAX_SERIES:
        raise TooLargeError(grid.where, "there are too many series", f"the limit is {MAX_SERIES:,}")
    times, columns = read_times(grid, time, options, codes), []
    for name, code in places.items():
        own = np.flatnonzero(codes == code)
        rows, part = np.argsort(times[own], kind="stable"), grid.subset(own)
        for position in values:
            is_main = len(values) == 1 or key(grid.headers[position]) in VALUE_NAMES
            if is_main or any(map(str.strip, part.cells(position))):
                full = name if is_main else f"{name}.{grid.headers[position]}"
                columns.append(Column(full, part, position, rows, times[own][rows]))
            if grid.headers[position] == "hvac_action" and any(part.cells(position)):
                columns += [
                    Column(f"{name}.{each}", _is_doing(part, position, each), 0, rows, times[own][rows])
                    for each in ACTIONS
                ]
    moments, first = np.unique(times, return_index=True)
    # Readings that were taken together are stamped a moment apart. They make one row.
    gaps = [np.median(np.diff(each.at)) for each in columns if each.at is not None and len(each.at) > 1]
    kept = np.diff(moments, append=np.inf) >= min(1.0, min(gaps, default=0.0) / 20)
    return Series(columns, moments[kept], grid.lines[first[kept]])


def _is_doing(grid: Grid, position: int, action: str) -> Grid:
    """A column of 1 and 0 for whether a Home Assistant thermostat reports this action."""
    texts = (
        "\n".join(str(int(cell == action)) if cell else "NA" for cell in block.column(position))
        for block in grid.blocks
    )
    blocks = [Block(text, ",", block.lines) for text, block in zip(texts, grid.blocks, strict=True)]
    return Grid(grid.where, [grid.headers[position]], ",", blocks)


def _keys_and_values(grid: Grid, time: Sequence[int]) -> tuple[list[int], list[int]]:
    headers = [key(header) for header in grid.headers]
    others = [at for at, header in enumerate(headers) if header and at not in time]
    if headers[:3] == HOME_ASSISTANT:
        return [0], others[1:]
    if "_value" in headers and "_field" in headers:  # InfluxDB puts the measurement and the tags after the field
        return list(range(headers.index("_field"), len(headers))), [headers.index("_value")]
    keys = [at for at in others if headers[at] in SERIES_NAMES + LABEL_NAMES and grid.is_text(at)]
    values = [at for at in others if headers[at] in VALUE_NAMES][:1] if keys else []
    numbers = [at for at in others if keys and not grid.is_text(at) and headers[at] not in ("id", *LABEL_NAMES)]
    values = numbers if set(numbers) - set(values) else values
    return keys if len(values) == 1 or any(headers[at] in SERIES_NAMES for at in keys) else [], values


def hold_empty_cells(columns: list[Column], time: Sequence[int], options: TableOptions) -> list[Column]:
    """Let an empty cell mean "as before", in the columns that are plainly written only when there is news."""
    grid, always = columns[0].grid, options.empty == "hold"
    others = [column.position for column in columns if column.position not in time]
    shares = [np.mean([not cell.strip() for cell in grid.sample(position)]) for position in others]
    if not (always or (len(others) > 1 and max(shares) >= SPARSE_SHARE)):
        return columns
    filled = {at: np.array([bool(cell.strip()) for cell in grid.cells(at)]) for at in others}
    is_any_full = any(rows.all() for rows in filled.values())

    def is_sparse(position: int, rows: NDArray[np.bool_]) -> bool:
        if 1 - rows.mean() < SPARSE_SHARE or (np.append(True, rows[:-1]) & ~rows).sum() < SPARSE_STRETCHES:
            return False
        part = grid.subset(np.flatnonzero(rows))
        cells = np.array(list(part.cells(position)), object)
        # Beside a column that is written on every row, a value that repeats shows a sensor that often fails.
        return not part.is_text(position) and not (is_any_full and np.mean(cells[1:] == cells[:-1]) > 0.1)

    news = np.any([np.zeros(len(grid), bool), *(rows for at, rows in filled.items() if is_sparse(at, rows))], axis=0)
    held = {
        at: np.flatnonzero(rows)
        for at, rows in filled.items()
        if rows.any() and not rows.all() and (always or is_sparse(at, rows) or (news | rows).all())
    }
    times = read_times(grid, time, options) if held else np.zeros(1)

    def holding(column: Column, rows: NDArray[np.intp]) -> Column:
        sources, starts = np.arange(len(rows)), rows
        if (np.diff(times) <= 0).all():  # with the newest row first, a value holds for the rows above it
            sources, starts = np.append(sources, -1), np.append(0, rows + 1)
        return column._replace(grid=grid.subset(rows), rows=sources, at=starts.astype(np.float64))

    return [holding(column, held[column.position]) if column.position in held else column for column in columns]
