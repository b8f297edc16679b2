"""Turning the columns of a block into numbers, at the speed of numpy's reader wherever the cells allow it."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import lru_cache, partial

import numpy as np
from numpy.typing import NDArray

from pi_neuron.formats.table.cells import Marks, number_in
from pi_neuron.formats.table.rows import Block


class NumberReader:
    """Reads the columns at `positions`, which share their `marks` and `unit`, from one block after another."""

    def __init__(self, positions: Sequence[int], marks: Marks, unit: str) -> None:
        self._positions, self._point = np.array(positions), marks.point
        self._convert = lru_cache(maxsize=4096)(partial(number_in, marks=marks, unit=unit))
        # numpy reads a column by itself until a cell such as "on" stops it. From then on, `number_in` is called.
        self._plain = np.ones(len(positions), bool)

    def read(self, block: Block) -> NDArray[np.float64]:
        """A row for each row, with values as `number_in` gives them."""
        values = np.empty((len(block.lines), len(self._positions)))
        if self._plain.any():
            plain = self._read_plain(block)
            values[:, self._plain] = plain
        if not self._plain.all():
            positions = self._positions[~self._plain]
            values[:, ~self._plain] = _load(block.rows(), block.delimiter, positions, self._convert)
        return values

    def _read_plain(self, block: Block) -> NDArray[np.float64]:
        text, delimiter = block.text, block.delimiter
        # numpy takes every point for a decimal point, so a point that may be something else has to stop it.
        if self._point != ".":
            text = text.replace(".", "?")
        if self._point == "," and delimiter != ",":
            text = text.replace(",", ".")
        with suppress(ValueError):
            return _load(text.split("\n"), delimiter, self._positions[self._plain])
        rows = _with_gaps_filled(text, delimiter).split("\n")
        with suppress(ValueError):
            return _load(rows, delimiter, self._positions[self._plain])
        columns = list(zip(*(row.split(delimiter) for row in rows), strict=False))
        self._plain &= [_are_plain(columns[position]) for position in self._positions]
        if self._plain.any():
            with suppress(ValueError):
                return _load(rows, delimiter, self._positions[self._plain])
        self._plain[:] = False  # float() takes a few forms that numpy does not, such as 1_0
        return np.empty((len(rows), 0))


def _are_plain(cells: Sequence[str]) -> bool:
    try:
        list(map(float, cells))
    except ValueError:
        return False
    return True


def _load(
    rows: list[str], delimiter: str, positions: NDArray[np.intp], convert: Callable[[str], float] | None = None
) -> NDArray[np.float64]:
    columns = positions.tolist()
    return np.loadtxt(
        rows, delimiter=delimiter, comments=None, usecols=columns, converters=convert, ndmin=2, encoding=None
    )


def _with_gaps_filled(text: str, delimiter: str) -> str:
    """Replace empty cells and NA, the two commonest ways to leave a value out, with the nan that numpy reads."""
    text = f"\n{text}\n"
    # Twice between delimiters, since neighbouring gaps share one.
    sides = ((delimiter, delimiter), (delimiter, delimiter), ("\n", delimiter), (delimiter, "\n"))
    for gap in ("", "NA") if "N" in text else ("",):
        for before, after in sides:
            text = text.replace(before + gap + after, f"{before}nan{after}")
    return text[1:-1]
