"""Working out from a table's first lines how cells are delimited, which line is the header, and where data begins."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise, product
from typing import NamedTuple, TypeVar

from pi_neuron.errors import InvalidError, TooLargeError, shown
from pi_neuron.formats.table.cells import Kind, are_units, kind_of
from pi_neuron.formats.table.names import COUNTER_NAMES, is_home_assistant, key, time_name
from pi_neuron.formats.table.rows import COMMENT, SPACES, split_line

MAX_COLUMNS = 10_000
DELIMITERS = ("\t", ";", ",", "|", SPACES)  # the earlier wins a tie
NO_DELIMITER = "\x1e"
# This many of the last lines that are examined show what a row of data looks like.
TYPICAL_ROWS = 15
_VALUES = (Kind.NUMBER, Kind.DATE)
Item = TypeVar("Item")


@dataclass(frozen=True)
class TableLayout:
    delimiter: str
    lines_above_data: int
    width: int
    header: Sequence[str] | None  # a name for each column; "" where the file gives none
    is_ragged: bool = False  # a row may leave out its last cells


class _SplitLine(NamedTuple):
    line: int
    text: str
    cells: list[str]


def find_layout(lines: Sequence[str]) -> TableLayout:
    numbered = [(number, line.rstrip("\n")) for number, line in enumerate(lines, 1) if line.strip(' \t\n\xa0,;"')]
    delimiters: Sequence[str] = DELIMITERS
    if numbered and (stated := re.fullmatch(r'"?sep=([^\w"])"?[,;\s]*', numbered[0][1], re.IGNORECASE)):
        delimiters, numbered = [stated[1]], numbered[1:]
    if all(text.startswith(COMMENT) for _, text in numbered):
        raise InvalidError("line 1", "the table is empty", "it needs a line of names, then a line for each row")
    for number, text in numbered:
        if max(map(text.count, DELIMITERS[:-1])) >= MAX_COLUMNS:
            raise TooLargeError(f"line {number}", "there are too many columns", f"the limit is {MAX_COLUMNS:,}")

    # Home Assistant adds columns for a thermostat's attributes, and leaves those cells off the other entities' rows.
    for (number, text), delimiter in product(numbered[:TYPICAL_ROWS], DELIMITERS[:-1]):
        if is_home_assistant(names := _trimmed(split_line(text, delimiter))):
            return TableLayout(delimiter, number, len(names), names, is_ragged=len(names) > 3)

    candidates = [_Candidate(numbered, delimiter) for delimiter in delimiters]
    if len(candidates) > 1:
        candidates = [candidate for candidate in candidates if candidate.splits()] or [
            _Candidate(numbered, NO_DELIMITER)
        ]
    return max(candidates, key=_Candidate.merit).layout()


class _Candidate:
    """The first lines, split at one possible delimiter.

    `typical` are the last rows that have the usual `width`, of which `filled` cells come before any trailing empty
    ones. `kinds` says what each column usually holds, and `headers` are the lines above the data that could name them.
    """

    def __init__(self, numbered: Sequence[tuple[int, str]], delimiter: str) -> None:
        self.delimiter = delimiter
        self.rows = [_SplitLine(number, text, split_line(text, delimiter)) for number, text in numbered]
        last = [row for row in self.rows if not row.text.startswith(COMMENT)][-TYPICAL_ROWS:]
        valued = [row for row in last if any(kind_of(cell) not in (Kind.WORD, Kind.MISSING) for cell in row.cells)]
        widths, everywhere = (Counter(len(row.cells) for row in rows[::-1]) for rows in (valued or last, self.rows))
        self.width = max(widths, key=lambda width: (widths[width], everywhere[width]))
        self.typical = [row for row in valued or last if len(row.cells) == self.width]
        self.filled = _commonest(len(_trimmed(row.cells)) for row in self.typical)
        self.columns = list(zip(*(row.cells for row in self.typical), strict=True))
        self.kinds = [
            _commonest([kind for kind in map(kind_of, column) if kind is not Kind.MISSING] or [Kind.MISSING])
            for column in self.columns
        ]
        self.has_values = bool(valued)
        # The header is looked for only above the first row of data, so that no such row is skipped as a title.
        first_data = next((index for index, row in enumerate(self.rows) if self._is_data(row)), None)
        above = self.rows[:first_data] if valued else self.rows
        headers = [(row, names) for row in above if (names := self._names_in(row))]
        below = {row.line + 1 for row, _ in headers if not (are_units(row.cells) or row.text.startswith("#"))}
        # Single letters could be units too, but more often they are names under a title.
        units = [row for row in above if valued and row.line in below and are_units(row.cells)]
        self.unit_lines = {row.line for row in units if not all(len(c) == 1 and c.isalpha() for c in row.cells)}
        self.headers = [header for header in headers if header[0].line not in self.unit_lines]

    def splits(self) -> bool:
        if self.delimiter == "," and self._is_one_column_with_decimal_commas():
            return False
        if self.delimiter == SPACES and Kind.NUMBER not in self.kinds and Kind.SWITCH not in self.kinds:
            return False
        return self.width > 1

    def merit(self) -> tuple[bool, bool, float]:
        values = sum(kind in (Kind.NUMBER, Kind.SWITCH) for kind in self.kinds)
        return values > 0, bool(self.headers), values / max(1, self.filled)

    def layout(self) -> TableLayout:
        if not self.headers:
            return self._without_header()
        row, names = self._the_header()
        for above in self.rows:
            if above.line < row.line and self._resembles_data(above):
                found = f"it looks like data, but the header is on line {row.line}: {shown(above.text)}"
                raise InvalidError(f"line {above.line}", found, "keep one table in a file, with its header first")
        if self._may_be_shifted(row, names):
            found = f"each row has a cell more than the header, so {shown(self.columns[0][0])} may be a row's name"
            advice = "if so, begin the header with a delimiter; if not, end it with one"
            raise InvalidError(f"line {row.line}", found, advice)
        return TableLayout(self.delimiter, row.line + (row.line + 1 in self.unit_lines), len(names), names)

    def _may_be_shifted(self, header: _SplitLine, names: list[str]) -> bool:
        """Row names with an empty last column look just like data with a trailing delimiter."""
        if not (names[0] and len(header.cells) == len(names) == self.filled == self.width - 1):
            return False
        if time_name(names[0]) or key(names[0]) in (*COUNTER_NAMES, "name") or len(self.typical) < 2:
            return False
        has_names = self._first_cells_count() or (self.kinds[0] is Kind.WORD and self._first_cells_differ())
        return has_names and not self._ends_each_cell()

    def _ends_each_cell(self) -> bool:
        """Whether this is from a logger that quotes every cell, and puts the delimiter after each."""
        is_trailing = self.filled < self.width
        return is_trailing and any(row.text.rstrip(self.delimiter).endswith('"') for row in self.typical)

    def _is_data(self, row: _SplitLine) -> bool:
        if row.text.startswith(COMMENT) or not len(_trimmed(row.cells)) <= self.width or len(row.cells) < self.filled:
            return False
        pairs = [pair for pair in zip(map(kind_of, row.cells), self.kinds, strict=False) if pair[0] is not Kind.MISSING]
        telling = [(found, usual) for found, usual in pairs if usual not in (Kind.WORD, Kind.MISSING)]
        return bool(telling) and all(found is usual for found, usual in telling)

    def _resembles_data(self, row: _SplitLine) -> bool:
        kinds = [kind_of(cell) for cell in _trimmed(row.cells)]
        if len(kinds) < 2 or Kind.NUMBER not in kinds or row.text.startswith("#"):
            return False
        agreeing = sum(found is usual and usual in _VALUES for found, usual in zip(kinds, self.kinds, strict=False))
        return Kind.WORD not in kinds or (len(kinds) == self.filled and 2 * agreeing > len(kinds))

    def _names_in(self, row: _SplitLine) -> list[str] | None:
        """The row as a header, if it can be one."""
        cells = split_line(row.text.removeprefix(COMMENT), self.delimiter)
        if self.delimiter == SPACES and len(cells) > self.width:
            # Either a label leads the names, as in "Data:  y  x", or the names have single spaces in them.
            cells = cells[1:] if cells[0].endswith(":") else re.split(r"\s{2,}|\t", row.text.strip())
        named = [cell for cell in cells if cell]
        kinds = [kind_of(cell) for cell in named]
        if Kind.WORD not in kinds or 2 * sum(kind in _VALUES for kind in kinds) >= len(named):
            return None
        names = _trimmed(cells)
        if len(cells) == self.width - 1 and all(cells) and self._has_quoted_row_numbers():
            return ["", *cells]
        if len(names) == self.filled - 1 and all(names) and self._has_row_names():
            return ["", *names]
        if len(cells) < self.filled or len(names) > self.width or 2 * len(named) <= self.filled - (not cells[0]):
            return None
        telling = [kind_of(cell) is usual for cell, usual in zip(cells, self.kinds, strict=False) if usual in _VALUES]
        if any(kind in _VALUES for kind in kinds) and (
            2 * sum(telling) >= len(telling) or len(set(named)) < len(named)
        ):
            return None
        if self.has_values and any(self._is_a_label(cell, index, row) for index, cell in enumerate(names)):
            return None
        return cells[: max(len(names), self.filled)]

    def _is_a_label(self, cell: str, index: int, row: _SplitLine) -> bool:
        """Whether the rows of data have this word in the same column."""
        if not cell or self.kinds[index] is not Kind.WORD:
            return False
        return any(other.cells[index] == cell and other.cells != row.cells for other in self.typical)

    def _has_quoted_row_numbers(self) -> bool:
        are_quoted = all(re.match(r'"[0-9]+"', row.text) for row in self.typical)
        return are_quoted and self._first_cells_differ() and not self._ends_each_cell()

    def _has_row_names(self) -> bool:
        """Whether the first column clearly holds row names, which R leaves out of the header."""
        if self._has_quoted_row_numbers():
            return True
        if self.delimiter == "," and not any("." in row.text for row in self.typical):
            return False  # the extra cell may be the digits after a decimal comma
        if self.kinds[0] is Kind.WORD:
            return self._first_cells_differ() and all(row.text.startswith('"') for row in self.typical)
        return self._first_cells_count()

    def _first_cells_count(self) -> bool:
        first = self.columns[0]
        numbers = [int(cell) for cell in first if cell.isdecimal() and len(cell) < 10]
        return len(numbers) == len(first) > 1 and all(below == above + 1 for above, below in pairwise(numbers))

    def _first_cells_differ(self) -> bool:
        return len(set(self.columns[0])) == len(self.typical)

    def _is_one_column_with_decimal_commas(self) -> bool:
        data = [row for row in self.rows if re.fullmatch(r"\s*[+-]?[0-9]+(,[0-9]+)?([eE][+-]?[0-9]+)?\s*", row.text)]
        others = [row for row in self.rows if data and row.line < data[0].line]
        return self.width == 2 and bool(others) and len(others[-1].cells) == 1 and self.typical[-1] in data

    def _the_header(self) -> tuple[_SplitLine, list[str]]:
        headers = [header for header in self.headers if not header[0].text.startswith(COMMENT)] or self.headers
        if not self.has_values or headers[0][1] == headers[-1][1]:
            return headers[0]
        # A row such as "ERR,ERR" is data with bad cells.
        headers = [header for header in headers if len(set(header[1])) > 1] or headers
        if len(headers) > 1:
            (upper, upper_names), (lower, lower_names) = headers[-2:]
            is_prose = upper.text.startswith("#") or upper_names[0].endswith(":")
            is_prose |= ", " in upper.text and ", " not in lower.text
            is_prose |= upper_names.count("") > lower_names.count("")
            if upper.line + 1 == lower.line and not is_prose:
                raise InvalidError(
                    f"lines {upper.line} and {lower.line}",
                    f"either could be the header: {shown(upper.text)} or {shown(lower.text)}",
                    "put a row of units in brackets, correct a row of data, or put an empty line under a title",
                )
        return headers[-1]

    def _without_header(self) -> TableLayout:
        rows = [row for row in self.rows if not row.text.startswith(COMMENT)]
        start = next((index for index, row in enumerate(rows) if not self._is_title(row)), 0)
        if start and len(names := _trimmed(rows[start - 1].cells)) > 1:
            raise InvalidError(
                f"line {rows[start - 1].line}",
                f"there are {len(names)} names, but line {self.typical[0].line} has {self.filled} cells",
                "give each column one name, and put quotes around a cell that holds the delimiter",
            )
        if self._counts_columns(rows[start]):
            found = f"{shown(rows[start].text)} could be a header or a row of data"
            raise InvalidError(f"line {rows[start].line}", found, "give the columns names that are not numbers")
        width = max(len(_trimmed(row.cells)) for row in self.typical)
        return TableLayout(self.delimiter, rows[start].line - 1, width, None)

    def _counts_columns(self, row: _SplitLine) -> bool:
        """Whether the row is 0, 1, 2, ... above numbers that are not whole, as pandas heads unnamed columns."""
        below = [other for other in self.typical if other is not row]
        is_count = self.width > 1 and row.cells == [str(position) for position in range(self.width)]
        return is_count and bool(below) and not any(other.cells[1].isdecimal() for other in below)

    def _is_title(self, row: _SplitLine) -> bool:
        if self._is_data(row):
            return False
        kinds = [kind_of(cell) for cell in _trimmed(row.cells)]
        return len(kinds) != self.filled and Kind.WORD in kinds and Kind.NUMBER not in kinds


def _trimmed(cells: list[str]) -> list[str]:
    end = len(cells)
    while end and not cells[end - 1]:
        end -= 1
    return cells[:end]


def _commonest(items: Iterable[Item]) -> Item:
    """The commonest item. The last wins a tie, since the first lines may be titles."""
    return Counter(reversed(list(items))).most_common(1)[0][0]
