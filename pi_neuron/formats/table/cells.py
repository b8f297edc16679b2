"""What one cell of a table means."""

import math
import re
from collections.abc import Iterable
from enum import Enum, auto
from typing import NamedTuple

SWITCHES = {"on": 1.0, "off": 0.0, "true": 1.0, "false": 0.0, "yes": 1.0, "no": 0.0}
MISSING = {"", "na", "n/a", "#n/a", "nan", "null"}
# No cell that is read gives an infinity, so it can stand for "unreadable" until the cell is reported.
UNREADABLE = math.inf

_PLAIN = re.compile(r"[+-]?(?:[0-9]+(?:([.,])[0-9]*)?|([.,])[0-9]+)(?:[eE][+-]?[0-9]+)?")
_GROUPED = re.compile(r"[+-]?[1-9][0-9]{0,2}([., '\u2019\xa0\u202f])[0-9]{3}(?:\1[0-9]{3})*(?:(?!\1)([.,])[0-9]+)?")
_EITHER = re.compile(r"[+-]?[1-9][0-9]{0,2}([.,])[0-9]{3}")
_DATE = re.compile(r"[0-9]{1,4}[-/:.][0-9]{1,2}(?:[-/:.].*)?")
_WITH_UNIT = re.compile(r"[$€£]?[+-]?[0-9][0-9.,]*(?:\s?[%°].*|\s\S{1,4})?")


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


def has_unit(cell: str) -> bool:
    return kind_of(cell) is Kind.WORD and bool(_WITH_UNIT.fullmatch(_tidy(cell)))


def is_ambiguous(cell: str) -> bool:
    """As are 1,234 and 1.234, each of which is a thousand times larger in some countries than in others."""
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


def number_in(cell: str, marks: Marks) -> float:
    """The cell's value: NaN if it is missing, and infinite if it cannot be read."""
    text = _tidy(cell)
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
