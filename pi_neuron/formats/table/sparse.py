"""Logs that fill a cell only when its value changes."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray

from pi_neuron.formats.table.grid import Column, Grid
from pi_neuron.formats.table.options import TableOptions
from pi_neuron.formats.table.times import read_times

# A column is sparse if it has this share of empty cells, in at least this many stretches.
SPARSE_SHARE, SPARSE_STRETCHES = 0.4, 3


def hold_empty_cells(columns: list[Column], time: Sequence[int], options: TableOptions) -> list[Column]:
    """Let an empty cell repeat the value before it, in the columns that are written only when they change."""
    grid, always = columns[0].grid, options.empty == "hold"
    others = [column.position for column in columns if column.position not in time]
    shares = [np.mean([not cell.strip() for cell in grid.sample(position)]) for position in others]
    if not (always or (len(others) > 1 and max(shares) >= SPARSE_SHARE)):
        return columns
    filled = {at: np.fromiter(map(bool, grid.cells(at)), bool) for at in others}
    gappy = {at: rows for at, rows in filled.items() if rows.any() and not rows.all()}
    is_any_full = any(rows.all() for rows in filled.values())
    sparse = {at: rows for at, rows in gappy.items() if always or _is_sparse(grid, at, rows, is_any_full)}
    if not sparse:
        return columns
    # Another column holds too if it is empty only on the rows where a sparse one has a value.
    changes = np.any(list(sparse.values()), axis=0)
    held = sparse | {at: rows for at, rows in gappy.items() if (changes | rows).all()}
    is_newest_first = bool((np.diff(read_times(grid, time, options)) <= 0).all())
    return [
        Column(name, grid.subset(np.flatnonzero(held[at])), at, partial(_sources, held[at], is_newest_first))
        if at in held
        else Column(name, grid, at)
        for name, _, at, _ in columns
    ]


def _sources(filled: NDArray[np.bool_], is_newest_first: bool) -> NDArray[np.intp]:
    """For each row, the index among the filled cells of the latest one, or -1."""
    sources = np.cumsum(filled) - (filled if is_newest_first else 1)
    return np.where(sources < filled.sum(), sources, -1)


def _is_sparse(grid: Grid, position: int, filled: NDArray[np.bool_], is_any_full: bool) -> bool:
    if 1 - filled.mean() < SPARSE_SHARE or (np.append(True, filled[:-1]) & ~filled).sum() < SPARSE_STRETCHES:
        return False
    part = grid.subset(np.flatnonzero(filled))
    cells = np.array(list(part.cells(position)), object)
    # If another column is written on every row and this one repeats its values, its sensor is failing instead.
    return not part.is_text(position) and not (is_any_full and np.mean(cells[1:] == cells[:-1]) > 0.1)
