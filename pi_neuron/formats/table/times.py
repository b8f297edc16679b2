"""Finding a table's time, and reading it as seconds."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from pi_neuron.errors import InvalidError
from pi_neuron.formats.table.dates import DAY, read_dates
from pi_neuron.formats.table.grid import Grid, found_cell
from pi_neuron.formats.table.local_time import from_local
from pi_neuron.formats.table.names import TIME_NAMES, key, split_unit, time_name
from pi_neuron.formats.table.options import SECONDS_IN, TableOptions
from pi_neuron.network.numbers import Array

SERIAL_DATES, SERIAL_1970 = (36526, 73051), 25569  # a spreadsheet's days for the years 2000 to 2099, and for 1970
# A date such as 20250131140500. It is not taken for milliseconds since 1970, which would be in the 27th century.
_DIGITS_OF_A_DATE = r"20[0-9]{2}(0[1-9]|1[0-2])[0-3][0-9][0-2][0-9][0-5][0-9]([0-5][0-9])?"
_UNIT_WORDS = {
    "ns": "ns|nanoseconds",
    "us": "us|μs|micros|microseconds",
    "ms": "ms|msec|millis|milliseconds",
    "s": "s|secs?|seconds",
    "min": "mins?|minutes",
    "h": "h|hrs?|hours",
    "days": "d|days",
}


def time_columns(grid: Grid, headers: Sequence[str], named: int | None) -> list[int]:
    """The position of the time's column, or those of a date and a time of day. Empty if there is none."""
    ranked = sorted((TIME_NAMES.index(name), at) for at, name in enumerate(map(time_name, headers)) if name)
    dated = [
        at
        for at in range(len(headers))
        if grid.looks_like(at, r"(?=.*[0-9]{2})(.*[0-9][-/.][0-9]+[-/.].*|.*[a-z]{3}.* [0-9]{4}.*)")
    ]
    clocks = [at for at in range(len(headers)) if grid.looks_like(at, r"[0-9]{1,2}:[0-9:.,]+ ?([ap]\.?m\.?)?")]
    stamps = [at for at in dated if grid.looks_like(at, r".*[0-9]:[0-9].*")]
    days = [at for at in dated if at not in stamps and grid.is_text(at)]
    first = [named] if named is not None else [*(at for _, at in ranked), *stamps, *(days if clocks else ())][:1]
    if first and days and clocks and first[0] in (*days, *clocks):
        return [first[0] if first[0] in part else part[0] for part in (days, clocks)]
    return first


def read_times(
    grid: Grid, positions: Sequence[int], options: TableOptions, series: NDArray[np.intp] | None = None
) -> Array:
    """Seconds for each row. `series` says which rows belong together, in a table that has several."""
    if not grid.is_text(positions[0]) and (options.time_unit or not grid.looks_like(positions[0], _DIGITS_OF_A_DATE)):
        return _from_numbers(grid, positions[0], options)

    def refuse(row: int, problem: str, advice: str) -> InvalidError:
        cell = " ".join(grid.cell(row, position) for position in positions).strip()
        return grid.error(row, positions[0], found_cell(cell) + problem, advice)

    columns = ([block.column(position) for position in positions] for block in grid.blocks)
    cells = (list(map(" ".join, zip(*parts, strict=True))) if parts[1:] else parts[0] for parts in columns)
    seconds, is_local = read_dates(cells, options, refuse)
    return from_local(seconds, options.timezone, series) if is_local else seconds


def _from_numbers(grid: Grid, position: int, options: TableOptions) -> Array:
    values, header = grid.numbers([position])[:, 0], grid.headers[position]
    word = key(grid.unit(position) or split_unit(header)[1] or re.split(r"[ _]", header)[-1])
    unit = options.time_unit or next((unit for unit, words in _UNIT_WORDS.items() if re.fullmatch(words, word)), None)
    is_serial = len(values) > 0 and bool(((values >= SERIAL_DATES[0]) & (values < SERIAL_DATES[1])).all())
    if (
        not unit and is_serial and (np.abs(values - values.round(3)) > 1e-7).any()
    ):  # seconds seldom have so many decimals
        # A spreadsheet's days come close to whole seconds or, if rounded to five decimals, to whole minutes.
        if not any(np.abs((values * DAY + by) % whole - by).max() <= 1.01 * by for whole, by in ((1, 0.05), (60, 0.5))):
            found = "it could be seconds, or a spreadsheet's date, which counts days"
            raise grid.error(0, position, found, "add --time-unit s or --time-unit days")
        unit = "days"
    if unit == "days" and is_serial:
        seconds = (values - SERIAL_1970) * DAY
        is_whole = not options.time_unit or np.median(np.abs(np.diff(seconds, prepend=0))) >= 2
        return from_local(seconds.round(0 if is_whole else 3), options.timezone)
    if not unit:  # 1e11 is the year 5138 in seconds since 1970, and 1973 in milliseconds
        size = np.median(values) if len(values) else 0
        unit = "ns" if size > 1e17 else "us" if size > 1e14 else "ms" if size > 1e11 else "s"
    return values * SECONDS_IN[unit] if SECONDS_IN[unit] >= 1 else values / round(1 / SECONDS_IN[unit])
