"""Reading a column of dates, with one format throughout.

dateutil reads each different day once. The times of day, which differ on every row, are added with numpy.
"""

import re
from collections.abc import Callable, Iterable
from datetime import datetime
from typing import NamedTuple

import numpy as np
from dateutil import parser
from numpy.typing import NDArray

from pi_neuron.errors import InvalidError
from pi_neuron.formats.table.grid import distinct
from pi_neuron.formats.table.options import TableOptions
from pi_neuron.network.numbers import Array

# Makes an error from a row's index, what is wrong with its cell, and what would be right.
Refusal = Callable[[int, str, str], InvalidError]

HOUR, DAY, LONGEST = 3600, 86400, 64
EPOCH = datetime(1970, 1, 1)
_ADVICE = "write seconds, or a time like 2025-01-31 14:05:00, in one format for the whole column"
_CLOCK = re.compile(r"(?<![0-9+])(00?):(00)(?::(00)(?:[.,](0+))?)?(?!0)(\s*[ap]\.?m)?", re.IGNORECASE)
_THREE_NUMBERS = re.compile(r"(?<![0-9:])([0-9]{1,4})([-/.]) ?([0-9]{1,2})\2 ?([0-9]{1,4})")


class _Day(NamedTuple):
    wall: float  # seconds since 1970, on the log's own clock
    offset: float | None  # from UTC, if the cell gives one
    parts: tuple[bool, bool, bool]  # whether the cell gives the year, the month and the day


def read_dates(blocks: Iterable[list[str]], options: TableOptions, refuse: Refusal) -> tuple[Array, bool]:
    """Return seconds since 1970, and whether they are local times, which they are if the cells give no zone."""
    texts: dict[str, int] = {}
    split = [_split(cells, texts) for cells in blocks]
    codes, clock = np.concatenate([part[0] for part in split]), np.concatenate([part[1] for part in split])
    if np.isnan(clock).any():
        raise refuse(int(np.isnan(clock).argmax()), "", _ADVICE)
    days = _days(list(texts), options.date_order, lambda code, *why: refuse(int((codes == code).argmax()), *why))
    seconds: Array = np.array([day.wall - (day.offset or 0) for day in days])[codes] + clock
    if not any(days[0].parts):  # times of day alone start again at midnight
        days_passed = np.cumsum(np.diff(seconds, prepend=seconds[0]) < -DAY / 2)
        return seconds + DAY * (days_passed - days[0].wall // DAY), False
    return seconds, days[0].offset is None


def _split(cells: list[str], texts: dict[str, int]) -> tuple[NDArray[np.intp], Array]:
    """Split each cell into a day and a time of day. Return the day's index in `texts`, and the seconds to add to it.

    A day's text is the cell with its time set to 1:00, which is also valid before AM or PM. A cell's shape is its text
    with every digit set to 0, so cells of one shape have their hours and minutes in the same places.
    """
    if max(map(len, cells)) > LONGEST:
        cells = [cell.strip() if len(cell.strip()) <= LONGEST else "" for cell in cells]
    array = np.array(cells)
    characters = array.view(np.uint32).reshape(len(cells), -1)
    digits = characters - np.uint32(ord("0"))
    shapes, shape_of = _distinct((characters - digits * (digits < 10)).view(array.dtype)[:, 0])
    clock = np.zeros(len(cells))
    for index, shape in enumerate(shapes):
        if match := _CLOCK.search(shape):
            rows = shape_of == index if len(shapes) > 1 else slice(None)
            spans = [slice(*match.span(group)) for group in (1, 2, 3, 4)]
            hours, minutes, seconds, fraction = (
                digits[rows, span] @ 10.0 ** np.arange(span.stop - span.start)[::-1] for span in spans
            )
            is_valid = (hours <= (12 if match[5] else 24)) & (minutes < 60) & (seconds <= 60)
            # 01:58.5 is minutes and seconds, as a spreadsheet shows a time that has lost its hours.
            is_valid &= bool(match[3]) or not shape[match.end() :].startswith((".0", ",0"))
            seconds = seconds + fraction / 10.0 ** len(match[4] or "")
            hours = hours % 12 if match[5] else hours
            clock[rows] = np.where(is_valid, (hours - 1) * HOUR + minutes * 60 + seconds, np.nan)
            for span in spans:
                characters[rows, span] = ord("0")
            characters[rows, match.end(1) - 1] = ord("1")
    days, day_of = _distinct(array)
    return np.array([texts.setdefault(day.strip(), len(texts)) for day in days])[day_of], clock


def _distinct(texts: NDArray[np.str_]) -> tuple[list[str], NDArray[np.intp]]:
    """`distinct`, but quicker where most rows repeat the one before."""
    is_new = np.append(True, texts[1:] != texts[:-1])
    different, runs = distinct(texts[is_new].tolist())
    return different, runs[np.cumsum(is_new) - 1]


def _days(texts: list[str], order: str | None, refuse: Refusal) -> list[_Day]:
    """Read the texts in the one order of day, month and year that suits them all."""
    numbers = _THREE_NUMBERS.search(texts[0])
    if not numbers or len(numbers[1]) == 4:
        orders = ["ymd" if numbers else order or "ymd"]
    else:
        orders = [order] if order else ["dmy"] if numbers[2] == "." else ["dmy", "mdy"]
    readings = {each: _read_while_alike(texts, each) for each in orders}
    days = max(readings.values(), key=len)
    if len(days) < len(texts):
        odd = _day(texts[len(days)], max(readings, key=lambda each: len(readings[each])))
        is_zone = odd and days and odd.parts == days[0].parts
        raise refuse(len(days), "", "give a time zone in every row or in none" if is_zone else _ADVICE)
    if any(len(other) == len(texts) and other != days for other in readings.values()):
        raise refuse(0, ", and no row shows whether the day or the month is first", "add --date-order dmy or mdy")
    if numbers and not order and len(numbers[1]) == len(numbers[4]) == 2:
        other = _read_while_alike(texts, "ymd")
        if len(other) == len(texts) and np.ptp([day.wall for day in other]) < np.ptp([day.wall for day in days]):
            raise refuse(0, ", which may begin with the year", "add --date-order ymd, dmy or mdy")
    return days


def _read_while_alike(texts: list[str], order: str) -> list[_Day]:
    days: list[_Day] = []
    for text in texts:
        day = _day(text, order)
        if not day or (days and (day.parts, day.offset is None) != (days[0].parts, days[0].offset is None)):
            break
        days.append(day)
    return days


def _day(text: str, order: str) -> _Day | None:
    text = re.sub(r"(GMT|UTC)(?=[+-])", " ", text)  # dateutil would take GMT+1 for an hour behind, as POSIX does
    numbers = _THREE_NUMBERS.search(text)
    reader = parser.parserinfo(dayfirst=order == "dmy", yearfirst=bool(numbers) and order == "ymd")
    try:
        # What the text leaves out comes from the default, so two defaults show what it gives.
        moment, other = (
            parser.parse(text, reader, default=default, tzinfos=lambda name, offset: offset)
            for default in (datetime(1972, 1, 1), datetime(1976, 3, 3))
        )
    except (ValueError, OverflowError):
        return None
    parts = (moment.year == other.year, moment.month == other.month, moment.day == other.day)
    if not (parts[1] and parts[2]) and (any(parts) or ":" not in text):
        return None
    # dateutil changes the order by itself where only another one gives a date.
    if numbers and [int(numbers[(1, 3, 4)[order.index(part)]]) for part in "md"] != [moment.month, moment.day]:
        return None
    offset = moment.tzinfo.utcoffset(None) if moment.tzinfo else None
    wall = (moment.replace(tzinfo=None) - EPOCH).total_seconds()
    return _Day(wall, None if offset is None else offset.total_seconds(), parts)
