"""The summary's file format: a line of JSON that names the columns, and then rows of one size.

A row is its time as a double and the other columns as singles, little-endian. The time is on the clock of its run of
the daemon, which never jumps. The header's `offset` turns that into seconds since 1970.
"""

import os
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import orjson

from pi_neuron.network.numbers import Array
from pi_neuron.service.history.recent import Rows

FOLDER = "history-summary"
SHARE = 0.5  # of the cap, at most
FILES = 20  # that share is split among about this many
DAYS = 33  # so that 30 are left when the oldest file goes
STEPS = (10, 15, 20, 30, 60, 120, 300, 600, 1800, 3600, 21_600, 86_400)
CELLS_AT_ONCE = 1 << 17


def row_type(columns: int) -> np.dtype[np.void]:
    return np.dtype([("time", "<f8"), ("cells", "<f4", (columns - 1,))])


def step_for(columns: int, cap: float) -> int:
    """The shortest step at which a month fits."""
    rows = cap * SHARE / row_type(columns).itemsize
    return next((step for step in STEPS if step * rows >= DAYS * 86_400), STEPS[-1])


def summary_paths(state_folder: Path) -> list[Path]:
    """Oldest first. Each has the number of the file of ticks with which it began."""
    return sorted((state_folder / FOLDER).glob(f"{'[0-9]' * 6}.steps"))


def summary_path(state_folder: Path, number: int) -> Path:
    (state_folder / FOLDER).mkdir(exist_ok=True)
    return state_folder / FOLDER / f"{number:06}.steps"


def header(names: Sequence[str], run: int, offset: float) -> bytes:
    return orjson.dumps({"format": 1, "run": run, "offset": offset, "columns": names}) + b"\n"


def packed(table: Array) -> bytes:
    rows = np.empty(len(table), row_type(table.shape[1]))
    with np.errstate(over="ignore"):
        rows["time"], rows["cells"] = table[:, 0], table[:, 1:]
    return rows.tobytes()


@dataclass
class SummaryFile:
    """A file as it was when it was opened. Only its last row can change after that."""

    path: Path
    names: list[str]
    run: int  # the number of the first file of ticks in that run of the daemon
    offset: float
    header_size: int
    count: int
    start: float
    last: Rows

    @property
    def end(self) -> float:
        return float(self.last["time"][0]) + float(self.last["cells"][0, 0])

    def tables(self, names: Sequence[str], after: float) -> Iterator[Array]:
        """The steps that end after a time, in pieces, with these columns. One that the file lacks is NaN."""
        dtype, at_once = self.last.dtype, max(1, CELLS_AT_ONCE // len(self.names))
        wanted = [index for index, name in enumerate(names) if index and name in self.names]
        stored = [self.names.index(names[index]) - 1 for index in wanted]

        def table_of(rows: Rows) -> Array:
            rows = rows[_is_whole(rows) & (rows["time"] + rows["cells"][:, 0] > after)]
            table = np.full((len(rows), len(names)), np.nan)
            table[:, 0], table[:, wanted] = rows["time"], rows["cells"][:, stored]
            return table

        with suppress(FileNotFoundError), self.path.open("rb") as file:  # it may have been deleted to make room

            def read(first: int, count: int) -> Rows:
                content = os.pread(file.fileno(), count * dtype.itemsize, self.header_size + first * dtype.itemsize)
                return np.frombuffer(content, dtype, len(content) // dtype.itemsize)

            first = bisect_right(range(self.count), after, key=lambda row: read(row, 1)["time"].sum())
            for row in range(max(first - 1, 0), self.count - 1, at_once):
                yield table_of(read(row, min(at_once, self.count - 1 - row)))
            yield table_of(self.last)


def open_summary(path: Path) -> SummaryFile | None:
    """Open a summary file, or return None if it has no whole row. A power cut may leave a broken row at its end."""
    with suppress(OSError, ValueError, KeyError, TypeError), path.open("rb") as file:
        head = orjson.loads(line := file.readline(2**20))
        dtype = row_type(len(head["columns"]))
        start = float(np.frombuffer(file.read(dtype.itemsize), dtype, 1)["time"][0])
        for count in range((file.seek(0, os.SEEK_END) - len(line)) // dtype.itemsize, 0, -1):
            file.seek(len(line) + (count - 1) * dtype.itemsize)
            last = np.frombuffer(file.read(dtype.itemsize), dtype)
            if head["format"] == 1 and _is_whole(last).all():
                return SummaryFile(path, head["columns"], head["run"], head["offset"], len(line), count, start, last)
    return None


def _is_whole(rows: Rows) -> np.ndarray:
    is_whole: np.ndarray = (rows["time"] > 0) & (rows["cells"][:, 0] > 0)
    return is_whole
