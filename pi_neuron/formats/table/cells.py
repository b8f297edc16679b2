"""What one cell of a table means."""

import math
import re
from collections.abc import Iterable
from enum import Enum, auto
from typing import NamedTuple

SWITCHES = {"on": 1.0, "off": 0.0, "true": 1.0, "false": 0.0, "yes": 1.0, "no": 0.0}
MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "unavailable", "unknown", "undefined"}
# No valid cell is infinite, so infinity can mark an unreadable cell until it is reported.
UNREADABLE = math.inf

_PLAIN = re.compile(r"[+-]?(?:[0-9]+(?:([.,])[0-9]*)?|([.,])[0-9]+)(?:[eE][+-]?[0-9]+)?")
_GROUPED = re.compile(r"[+-]?[1-9][0-9]{0,2}([., '\u2019\xa0\u202f])[0-9]{3}(?:\1[0-9]{3})*(?:(?!\1)([.,])[0-9]+)?")
_EITHER = re.compile(r"[+-]?[1-9][0-9]{0,2}([.,])[0-9]{3}")
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = re.compile(
    r"[0-9]{1,4}[-/:.][0-9]{1,2}(?:[-/:. ].*)?"
    rf"|(?:[a-z]{{3,9}},? )?(?:{_MONTH} +[0-9]{{1,2}},? |[0-9]{{1,2}}[-. ]+{_MONTH}[-, ]+)[0-9].*"
)
_UNIT = r"%.{0,3}|[°º*℃℉].?|deg ?[cf]?|[cfk]|[mk]?(?:v|a|w|wh|g|l|m|s)|[hk]?pa|m?bar|psi|pp[mb]|lu?x|rpm|k?hz|cm|rh|db"
_WITH_UNIT = re.compile(rf"([$€£]?)[+-]?[0-9][0-9.,]*(?:\s?({_UNIT})|\s([^\s0-9]\S{{0,4}}))?")
_UNIT_ALONE = re.compile(rf"\[.*\]|\(.*\)|{_UNIT}|-|secs?|seconds|min|h|on/off|0/1|\w+/[a-z]\w?|[ymdhs]{{2,4}}[-/:.].*")


class Kind(Enum):
    MISSING = auto()
    NUMBER = auto()
    SWITCH = auto()
    DATE = auto()
    WORD = auto()


class Marks(NamedTuple):
    """The marks that some cells are seen to use before decimals, and between thousands."""

    decimal: frozenset[str] = frozenset()
    grouping: frozenset[str] = frozenset()

    @property
    def point(self) -> str | None:
        """The decimal mark, if there is no doubt of it."""
        return next(iter(self.decimal)) if len(self.decimal) == 1 else None


def kind_of(cell: str) -> Kind:
    text = _tidy(cell)
    if text in MISSING:
        return Kind.MISSING
    if text in SWITCHES:
        return Kind.SWITCH
    if _PLAIN.fullmatch(text) or _GROUPED.fullmatch(text):
        return Kind.NUMBER
    return Kind.DATE if _DATE.fullmatch(text) else Kind.WORD


def unit_of(cell: str) -> str:
    """The unit of a cell such as 18.2°C, or ""."""
    match = _WITH_UNIT.fullmatch(_tidy(cell))
    return (match[1] or match[2] or match[3] or "") if match else ""


def without_unit(cell: str, unit: str) -> str:
    return _tidy(cell).removeprefix(unit).removesuffix(unit) if unit and unit_of(cell) == unit else cell


def are_units(cells: Iterable[str]) -> bool:
    """Whether a row holds units alone, such as °C and [s]."""
    return all(_UNIT_ALONE.fullmatch(text) for text in map(_tidy, cells) if text)


def is_ambiguous(cell: str) -> bool:
    """Whether the cell is like 1,234 or 1.234, which are a thousand times larger in some countries than in others."""
    return bool(_EITHER.fullmatch(_tidy(cell)))


def marks_in(cells: Iterable[str]) -> Marks:
    decimal, grouping = set(), set()
    for text in map(_tidy, cells):
        if _EITHER.fullmatch(text):
            continue
        if plain := _PLAIN.fullmatch(text):
            decimal.add(plain[1] or plain[2])
        elif grouped := _GROUPED.fullmatch(text):
            grouping.add(grouped[1])
            decimal.add(grouped[2] or {".": ",", ",": "."}.get(grouped[1]))
    return Marks(frozenset(filter(None, decimal)), frozenset(grouping))


def number_in(cell: str, marks: Marks, unit: str = "") -> float:
    """The cell's value: NaN if it is missing, and infinite if it cannot be read."""
    text = _tidy(without_unit(cell, unit))
    if text in MISSING:
        return math.nan
    if text in SWITCHES:
        return SWITCHES[text]
    if (either := _EITHER.fullmatch(text)) and either[1] != marks.point:
        return float(text.replace(either[1], "")) if marks.point and either[1] in marks.grouping else UNREADABLE
    if _PLAIN.fullmatch(text):
        return float(text.replace(",", "."))
    if grouped := _GROUPED.fullmatch(text):
        return float(text.replace(grouped[1], "").replace(",", "."))
    return UNREADABLE


def _tidy(cell: str) -> str:
    return cell.strip().lower().replace("\N{MINUS SIGN}", "-")
