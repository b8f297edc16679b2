"""A setting's weekly programme: how a config writes it, and which point is in force at a local time."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, time, timedelta
from typing import Annotated, NamedTuple

from pydantic import BeforeValidator

from pi_neuron.errors import InvalidError, shown
from pi_neuron.validation import Number, Strict

DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
DAY_GROUPS = {"daily": "mon-sun", "weekday": "mon-fri", "weekend": "sat-sun"}
TIME_FORMATS = ("%H:%M", "%H:%M:%S", "%I:%M%p", "%I%p")


def _parse_time(written: object) -> time:
    if isinstance(written, time):
        return written
    for form in TIME_FORMATS:
        with suppress(ValueError):
            return datetime.strptime(str(written).replace(" ", ""), form).time()
    raise ValueError('write a time of day in quotes, from "00:00" to "23:59"')


def _parse_days(written: object) -> frozenset[int]:
    text = ",".join(map(str, written)) if isinstance(written, list) else str(written)
    days: set[int] = set()
    for item in re.findall(r"[^,\s]+", re.sub(r" ?[-\u2013] ?| to ", "-", " ".join(text.lower().split()))) or [""]:
        start, is_range, end = DAY_GROUPS.get(item.removesuffix("s"), item).partition("-")
        first, last = _day(start), _day(end if is_range else start)
        days.update((first + step) % 7 for step in range((last - first) % 7 + 1))
    return frozenset(days)


def _day(word: str) -> int:
    for number, name in enumerate(DAYS):
        if len(word) >= 2 and f"{name}s".startswith(word):
            return number
    advice = 'write days in English, such as "mon-fri", "sat, sun", "weekdays", "weekends" or "daily"'
    raise InvalidError("", f"{shown(word)} is not a day", advice)


class Point(Strict):
    """One line of a `schedule`."""

    days: Annotated[frozenset[int], BeforeValidator(_parse_days)] = frozenset(range(7))  # Monday is 0
    at: Annotated[time, BeforeValidator(_parse_time)]
    value: Number


class DatedPoint(NamedTuple):
    """A point on a particular date."""

    at: datetime
    value: float


class Programme:
    """A setting's weekly schedule. Its times are local times, with no time zone."""

    def __init__(self, points: Sequence[Point]) -> None:
        self._values: dict[timedelta, float] = {}  # by the time since Monday began
        for index, point in enumerate(points):
            for day in sorted(point.days):
                offset = timedelta(day, hours=point.at.hour, minutes=point.at.minute, seconds=point.at.second)
                if (other := self._values.setdefault(offset, point.value)) != point.value:
                    found = f"{DAYS[day].title()} at {point.at:%H:%M} already has the value {other:g}"
                    raise InvalidError(f"schedule[{index}]", found, "give the two points different days or times")
        self._offsets = sorted(self._values)

    def latest(self, local: datetime) -> DatedPoint:
        """The point that is in force at this time."""
        return self._change(local, -1)

    def following(self, local: datetime) -> DatedPoint:
        """The first point after this time."""
        return self._change(local, 0)

    def _change(self, local: datetime, shift: int) -> DatedPoint:
        monday = datetime.combine(local.date() - timedelta(local.weekday()), time())
        weeks, index = divmod(bisect_right(self._offsets, local - monday) + shift, len(self._offsets))
        offset = self._offsets[index]
        return DatedPoint(monday + timedelta(weeks=weeks) + offset, self._values[offset])
