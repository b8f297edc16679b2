"""A table's cells by position, and what each column holds: numbers, classes or text."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pi_neuron.errors import InvalidError, shown
from pi_neuron.formats.table.cells import Kind, Marks, is_ambiguous, kind_of, marks_in, unit_of, without_unit
from pi_neuron.formats.table.names import clean, key
from pi_neuron.formats.table.numbers import NumberReader
from pi_neuron.formats.table.rows import Block

SAMPLE_ROWS, GLANCE_ROWS = 500, 20
_GOLDEN_RATIO = (1 + 5**0.5) / 2
_POINT = Marks(frozenset("."))


class Column(NamedTuple):
    """A named column of a grid.

    If its values hold between rows, its grid has only the rows that give one. `sources()` then says, for each row of
    the table, which of those gives its value, or -1 if there is none yet.
    """

    name: str
    grid: "Grid"
    position: int
    sources: Callable[[], NDArray[np.intp]] | None = None


class Grid:
    """Rows of cells, as text. A column is converted and checked only when it is asked for."""

    def __init__(self, where: str, headers: Sequence[str], delimiter: str, blocks: Sequence[Block]) -> None:
        self.where, self.headers, self._delimiter, self.blocks = where, headers, delimiter, blocks
        self.lines = np.concatenate([np.empty(0, np.int32), *(block.lines for block in blocks)])

    def __len__(self) -> int:
        return len(self.lines)

    def subset(self, rows: NDArray[np.intp]) -> "Grid":
        """A grid of just these rows, which are in rising order."""
        blocks, start = [], 0
        for block in self.blocks:
            first, end = np.searchsorted(rows, [start, start + len(block.lines)])
            if inside := (rows[first:end] - start).tolist():
                text = "\n".join(map(block.rows().__getitem__, inside))
                blocks.append(Block(text, block.delimiter, block.lines[inside]))
            start += len(block.lines)
        return Grid(self.where, self.headers, self._delimiter, blocks)

    def cell(self, row: int, position: int) -> str:
        return self.subset(np.array([row])).blocks[0].column(position)[0].strip()

    def numbers(self, positions: Sequence[int], allow_empty: bool = False) -> NDArray[np.float64]:
        """An array of shape (rows, positions). With `allow_empty`, a missing value is NaN."""
        alike = defaultdict(list)
        for index, position in enumerate(positions):
            alike[self._marks(position), self.unit(position)].append(index)
        readers = [
            (indices, NumberReader([positions[index] for index in indices], *style)) for style, indices in alike.items()
        ]
        result, start = np.empty((len(self), len(positions))), 0
        for block in self.blocks:
            part = result[start : start + len(block.lines)]
            for indices, reader in readers:
                part[:, indices] = reader.read(block)
            if (bad := np.isinf(part) if allow_empty else ~np.isfinite(part)).any():
                row, index = np.argwhere(bad)[0].tolist()
                raise self._not_a_number(start + row, positions[index], self.cell(start + row, positions[index]))
            start += len(part)
        return result

    def unit(self, position: int) -> str:
        """The unit that the column's numbers carry, or "" if some carry none."""
        units: Counter[str] = Counter()
        for cell in self.sample(position):
            if kind_of(cell) is Kind.NUMBER:
                return ""
            units.update(filter(None, [unit_of(cell)]))
        return max(units, key=units.__getitem__, default="")

    def looks_like(self, position: int, pattern: str) -> bool:
        """Whether most of the column's first few sampled cells match."""
        cells = [row[position].strip()[:100].lower() for row in self._sample_rows[:GLANCE_ROWS]]
        return 2 * sum(bool(re.fullmatch(pattern, cell)) for cell in cells) > len(cells)

    def is_text(self, position: int) -> bool:
        """Whether the column holds labels or dates, rather than numbers of which some may be bad."""
        sample = self.sample(position)
        kinds = Counter(Kind.NUMBER if unit_of(cell) else kind_of(cell) for cell in sample)
        text = kinds[Kind.WORD] + kinds[Kind.DATE]
        if kinds[Kind.NUMBER]:
            return text > kinds[Kind.NUMBER] + kinds[Kind.SWITCH] and not _is_mostly_faults(sample)
        # "auto" among on and off is a third class, but a rare word there is a typing mistake.
        return text > kinds[Kind.SWITCH] or (text > 1 and 10 * text > kinds[Kind.SWITCH])

    def classes(self, position: int) -> tuple[tuple[str, ...], NDArray[np.intp]]:
        """The sorted labels, and each row's index among them. Of "Left" and "left", the commoner stands for both."""
        seen, codes = distinct(self.cells(position))
        spellings = [clean(cell) for cell in seen]
        for code, spelling in enumerate(spellings):
            if kind_of(spelling) is Kind.MISSING:
                row = int(np.argmax(codes == code))
                raise self.error(row, position, found_cell(spelling), "give it a class, or delete the row")
        keys = [key(spelling) if len(spelling) > 1 else spelling for spelling in spellings]
        chosen: dict[str, str] = {}
        for code in np.argsort(-np.bincount(codes), kind="stable").tolist():
            chosen.setdefault(keys[code], spellings[code])
        labels = tuple(sorted(chosen.values()))
        places = {label: index for index, label in enumerate(labels)}
        return labels, np.array([places[chosen[each]] for each in keys], np.intp)[codes]

    def cells(self, position: int) -> Iterable[str]:
        return map(str.strip, chain.from_iterable(block.column(position) for block in self.blocks))

    @cached_property
    def _sample_rows(self) -> list[list[str]]:
        """Rows from all through the table, unevenly spaced so that they cannot fall in step with a pattern in it."""
        picks = np.arange(len(self))
        if len(self) > SAMPLE_ROWS:
            picks = (np.arange(SAMPLE_ROWS) * _GOLDEN_RATIO % 1 * len(self)).astype(np.intp)
        return [row.split(block.delimiter) for block in self.subset(np.unique(picks)).blocks for row in block.rows()]

    def sample(self, position: int) -> list[str]:
        return [cells[position] for cells in self._sample_rows]

    def _marks(self, position: int) -> Marks:
        """The column's decimal and thousands marks, from its own cells or else from the other columns."""
        sample = {without_unit(cell, self.unit(position)) for cell in set(self.sample(position))}
        if (own := marks_in(sample)).decimal:
            return own
        # With no evidence, 1.234 is a decimal, unless semicolons suggest a country where it is over a thousand.
        others = self._table_marks if self._table_marks.decimal or self._delimiter == ";" else _POINT
        in_doubt = any(is_ambiguous(cell) and (others.point or "?") not in cell for cell in sample)
        if in_doubt and (own := marks_in(set(self.cells(position)))).decimal:
            return own
        return others

    @cached_property
    def _table_marks(self) -> Marks:
        return marks_in({cell for cells in self._sample_rows for cell in cells})

    def _not_a_number(self, row: int, position: int, cell: str) -> InvalidError:
        if is_ambiguous(cell):
            whole, decimal = cell.replace(",", "").replace(".", ""), cell.replace(",", ".")
            found = f"{shown(cell)} is ambiguous: it could be {whole} or the decimal {decimal}"
            return self.error(
                row, position, found, f"save without thousands separators, or with four decimals ({cell}0)"
            )
        if kind_of(cell) is Kind.MISSING:
            return self.error(row, position, found_cell(cell), "give it a value, or delete the row")
        advice = "use one unit for the whole column" if unit_of(cell) else "it should be a finite number, or on or off"
        return self.error(row, position, found_cell(cell), advice)

    def error(self, row: int, position: int, found: str, expected: str) -> InvalidError:
        return InvalidError(
            f"{self.where}: line {self.lines[row]}, column {shown(self.headers[position])}", found, expected
        )


def _is_mostly_faults(sample: Sequence[str]) -> bool:
    """Whether there are more different numbers than words, as from a sensor that reports an error most of the time."""
    kinds = Counter(map(kind_of, set(sample)))
    return kinds[Kind.NUMBER] > kinds[Kind.WORD] + kinds[Kind.DATE]


def distinct(texts: Iterable[str]) -> tuple[list[str], NDArray[np.intp]]:
    """The different texts in the order in which they first appear, and each text's index among them."""
    places: dict[str, int] = {}
    codes = np.fromiter((places.setdefault(text, len(places)) for text in texts), np.intp)
    return list(places), codes


def found_cell(cell: str) -> str:
    return f"found {shown(cell)}" if cell else "the cell is empty"
