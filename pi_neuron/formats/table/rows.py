"""Cutting a table's lines into rows of cells, which are kept as blocks of text to spare memory."""

import csv
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import repeat
from typing import TextIO

import numpy as np
from numpy.typing import NDArray

from pi_neuron.errors import InvalidError, shown

SPACES = " "  # as a delimiter: any run of spaces and tabs
COMMENT = "# "
BLOCK_CHARACTERS = 1 << 18
# Stands between cells once their quotes are gone, since a cell may then hold the file's own delimiter.
_BETWEEN = "\x1f"
_SUMMARIES = {"total", "totals", "grand total", "sum", "mean", "average"}


@dataclass(frozen=True)
class Block:
    """Rows without quotes, one to a line of `text`, and the line of the file on which each begins."""

    text: str
    delimiter: str
    lines: NDArray[np.int32]

    def rows(self) -> list[str]:
        return self.text.split("\n")

    def column(self, position: int) -> list[str]:
        return [row.split(self.delimiter, position + 1)[position] for row in self.rows()]


def split_line(line: str, delimiter: str) -> list[str]:
    """The trimmed cells of one line."""
    if '"' not in line:
        return line.split() if delimiter == SPACES else [cell.strip() for cell in line.split(delimiter)]
    try:
        return [cell.strip() for cell in next(_reader([line], delimiter))]
    except csv.Error:
        return [line]


def read_blocks(stream: TextIO, first_line: int, delimiter: str, width: int, pad: bool = False) -> Iterator[Block]:
    """The rest of `stream`, less empty rows and comments. Each row has `width` cells, and perhaps empty ones after.

    With `pad`, a short row is filled up with empty cells.
    """
    while lines := stream.readlines(BLOCK_CHARACTERS):
        text, between = _without_needless_quotes("".join(lines), delimiter), _BETWEEN
        if '"' in text:
            rows, starts = _unquote(lines, stream, first_line, delimiter)
        else:
            starts = np.arange(len(lines))
            rows = text.split("\n")[: len(lines)]
            if "#" in text:
                rows = ["" if row.startswith(COMMENT) else row for row in rows]
            if delimiter == SPACES:
                rows = list(map(between.join, map(str.split, rows)))
            else:
                between = delimiter
        numbers = (starts + first_line).astype(np.int32)
        first_line += len(lines)

        padding = between + " \t\xa0"
        if not all(map(str.lstrip, rows, repeat(padding))):
            kept = [index for index, row in enumerate(rows) if row.lstrip(padding)]
            rows, numbers = [rows[index] for index in kept], numbers[kept]
        if pad:
            rows = [row + between * (width - 1 - row.count(between)) for row in rows]
        if rows:
            _check_widths(rows, numbers, between, width)
            yield Block("\n".join(rows), between, numbers)


def _without_needless_quotes(text: str, delimiter: str) -> str:
    """Remove the quotes if none of them matters, as in most files from R. That avoids the slower csv module."""
    if '"' not in text or delimiter == SPACES:
        return text
    parts = text.split('"')
    quoted = "".join(parts[1::2])
    if len(parts) % 2 == 0 or any(character in quoted for character in (delimiter, "\n", "#")):
        return text
    opened = text.startswith('"') + text.count('\n"') + text.count(delimiter + '"')
    return "".join(parts) if opened == len(parts) // 2 else text


def _reader(lines: Iterable[str], delimiter: str, strict: bool = False) -> Iterator[list[str]]:
    if delimiter == SPACES:
        lines = (line.replace("\t", " ").strip() for line in lines)
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)


def _unquote(lines: list[str], stream: TextIO, first_line: int, delimiter: str) -> tuple[list[str], NDArray[np.intp]]:
    """Return rows without quotes, and the index of each one's first line.

    If the last quoted cell goes on past `lines`, its further lines are read from `stream` and appended to `lines`.
    """
    taken = 0

    def feed() -> Iterator[str]:
        nonlocal taken
        while True:
            taken += 1
            if taken > len(lines):
                lines.append(stream.readline())
            if not (line := lines[taken - 1]):
                return
            yield "\n" if line.startswith(COMMENT) and taken == start + 1 else line

    rows, starts, start = [], [], 0
    try:
        for cells in _reader(feed(), delimiter):
            if taken > start + 1:  # a quote left open would swallow the rows below it
                list(_reader(lines[start:taken], delimiter, strict=True))
            rows.append(_BETWEEN.join(cells).replace("\n", " "))
            starts.append(start)
            if (start := taken) >= len(lines):
                break
    except csv.Error:
        found = "a quote opens here and is not closed"
        raise InvalidError(f"line {first_line + start}", found, 'close it, and write a quote inside as ""') from None
    return rows, np.array(starts)


def refuse_summary_row(last: Block) -> None:
    """Refuse a last row of totals. It would be read as data, since the column with its label is seldom used."""
    labels = [cell.strip().rstrip(":").lower() for cell in last.column(0)]
    if len(labels) > 1 and labels[-1] in _SUMMARIES and labels.count(labels[-1]) == 1:
        raise InvalidError(f"line {last.lines[-1]}", f"the last row is a summary ({labels[-1]})", "delete it")


def _check_widths(rows: list[str], lines: NDArray[np.int32], delimiter: str, width: int) -> None:
    counts = np.fromiter(map(str.count, rows, repeat(delimiter)), np.int32, len(rows)) + 1
    for index in np.flatnonzero(counts != width).tolist():
        row = rows[index]
        if counts[index] < width or row.rstrip(delimiter + " \t").count(delimiter) >= width:
            advice = "complete the row or delete it"
            if counts[index] > width:
                advice = "put quotes around a cell that holds the delimiter, such as a decimal comma"
            found = f"the table has {width} columns, but this row has {counts[index]}: {shown(row.split(delimiter))}"
            raise InvalidError(f"line {lines[index]}", found, advice)
