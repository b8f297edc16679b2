"""Reading a table as people save one, and binding names to its columns."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from pi_neuron import files
from pi_neuron.errors import InvalidError, shown, suggest
from pi_neuron.formats.table.cells import Kind, kind_of
from pi_neuron.formats.table.find import find_table
from pi_neuron.formats.table.grid import Column, Grid
from pi_neuron.formats.table.history_columns import PROPOSAL, TIME
from pi_neuron.formats.table.names import clean, is_home_assistant, key, short_forms
from pi_neuron.formats.table.options import TableOptions
from pi_neuron.formats.table.series import spread_series
from pi_neuron.formats.table.sparse import hold_empty_cells
from pi_neuron.formats.table.times import read_times, time_columns
from pi_neuron.network.numbers import Array

MAX_BYTES = 512 * 2**20
NAMES_SHOWN = 30


def read_table(path: str | Path, options: TableOptions | None = None) -> "Table":
    return parse_table(files.read_bytes(Path(path), MAX_BYTES), str(path), options)


def parse_table(content: bytes, where: str, options: TableOptions | None = None) -> "Table":
    return Table(*find_table(content, where), options or TableOptions())


class Table:
    """Columns by name. In a log with one reading to a row, each series is a column, and each moment a row."""

    def __init__(self, grid: Grid, columns: list[Column], has_header: bool, options: TableOptions) -> None:
        self.where, self.has_header = grid.where, has_header
        self._grid, self._options, self._lines = grid, options, grid.lines
        self._moments: Array | None = None
        # Only the daemon and `replay -o` write what the network proposed.
        self.is_history = any(column.name.endswith(PROPOSAL) for column in columns)
        self._index(columns)
        bound = dict(options.columns)
        named = self._column(bound.pop(TIME)).position if TIME in bound else None
        self._time = time_columns(grid, grid.headers, named)
        self.time_names = [grid.headers[position] for position in self._time]
        if self._time and len(grid) and not self.is_history:
            if series := spread_series(grid, self._time, options):
                columns, self._moments, self._lines = series
            elif options.empty != "fault":
                columns = hold_empty_cells(columns, self._time, options)
        # Whether a long time without a row means that nothing changed, rather than that data is missing.
        self.is_on_change = any(column.sources for column in columns) and (
            self._moments is None or options.empty == "hold" or is_home_assistant(grid.headers)
        )
        self._index(columns)
        self._bind(columns, bound)

    def __len__(self) -> int:
        return len(self._lines)

    def __contains__(self, name: str) -> bool:
        return key(name) in self._by_key

    def line_of(self, row: int, name: str | None = None) -> int:
        """The file's line, from 1, on which a row begins. With `name`, the line that gives the row that value."""
        if name is None or not (column := self._column(name)).sources:
            return int(self._lines[row])
        return int(column.grid.lines[column.sources()[row]])

    def find(self, name: str) -> str:
        """The header that `name` means. Case and spaces count only where they tell two headers apart."""
        return self._column(name).name

    def holds(self, name: str) -> bool:
        """Whether `name` is a column whose values last through the rows that do not give one."""
        return name in self and self._column(name).sources is not None

    def numbers(self, names: Sequence[str], allow_empty: bool = False) -> NDArray[np.float64]:
        """An array of shape (rows, names). With `allow_empty`, a missing value is NaN."""
        columns = [self._column(name) for name in names]
        if not any(column.sources for column in columns):
            return self._grid.numbers([column.position for column in columns], allow_empty)
        result = np.empty((len(self), len(names)))
        for column, values in zip(columns, result.T, strict=True):
            sources = self._sources(column)
            values[:] = np.append(column.grid.numbers([column.position], allow_empty), np.nan)[sources]
            if not allow_empty and (sources < 0).any():
                found = f"{shown(column.name)} has no value yet"
                raise InvalidError(f"{self.where}: line {self.line_of(int(sources.argmin()))}", found, "delete the row")
        return result

    def is_text(self, name: str) -> bool:
        """Whether the column holds labels or dates, rather than numbers of which some may be bad."""
        column = self._column(name)
        return column.grid.is_text(column.position)

    def is_empty(self, name: str) -> bool:
        column = self._column(name)
        return all(kind_of(cell) is Kind.MISSING for cell in column.grid.cells(column.position))

    def classes(self, name: str) -> tuple[tuple[str, ...], NDArray[np.intp]]:
        """The sorted labels, and each row's index among them: -1 before a series begins."""
        column = self._column(name)
        labels, indices = column.grid.classes(column.position)
        return labels, np.append(indices, -1)[self._sources(column)]

    def seconds(self) -> NDArray[np.float64]:
        """Each row's time. Dates count from 1970, and without a zone as UTC."""
        if not self._time:
            raise InvalidError(self.where, "there is no column 'time'", self._advice(TIME))
        times = read_times(self._grid, self._time, self._options) if self._moments is None else self._moments
        return np.asarray(times, np.float64)

    def _sources(self, column: Column) -> NDArray[np.intp]:
        return column.sources() if column.sources else np.arange(len(self))

    def _index(self, columns: Sequence[Column]) -> None:
        self.names = tuple(column.name for column in columns)
        exact, short = defaultdict(list), defaultdict(list)
        for column in columns:
            exact[key(column.name)].append(column)
            for form in () if self.is_history else short_forms(column.name, is_series=self._moments is not None):
                short[key(form)].append(column)
        self._by_key = short | exact

    def _bind(self, columns: Sequence[Column], bound: dict[str, str]) -> None:
        """Rename the columns that the user bound. A column that already had such a name is dropped."""
        sources = {name: self._column(header) for name, header in bound.items()}
        taken, result = set(map(key, bound)), []
        for column in columns:
            renamed = [column._replace(name=name) for name, source in sources.items() if source is column]
            result += renamed or [column] * (key(column.name) not in taken)
        self._index(result)

    def _column(self, name: str) -> Column:
        alike = self._by_key.get(key(name), [])
        matches = [column for column in alike if column.name == clean(name)] or alike
        if len(matches) == 1:
            return matches[0]
        if matches:
            listed = " and ".join(f"{shown(column.name)} (column {column.position + 1})" for column in matches[:5])
            raise InvalidError(self.where, f"{shown(name)} could mean {listed}", "choose with --column, or rename one")
        found = f"there is no column {shown(name)}{'' if self.has_header else ', as the table has no header'}"
        raise InvalidError(self.where, found, self._advice(name))

    def _advice(self, name: str) -> str:
        listed = ", ".join(self.names[:NAMES_SHOWN]) + ", ..." * (len(self.names) > NAMES_SHOWN)
        guess = suggest(name, self.names)
        advice = f"{guess} It has {listed}" if guess.endswith("?") else f"it has {listed}"
        return advice if name in self._options.columns.values() else f"{advice}; name one with --column {name}=HEADER"
