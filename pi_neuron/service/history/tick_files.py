"""Reading the CSV files of ticks back, a piece at a time.

The table reader is imported on first use, since it takes memory that most daemons never need.
"""

import os
from collections.abc import Iterator
from pathlib import Path

from pi_neuron.config.schema import Config
from pi_neuron.simulation.recording import Recording

FOLDER = "history"
PIECE = 1 << 18  # bytes


def tick_paths(state_folder: Path) -> list[Path]:
    """List the tick files, oldest first. They are numbered, since a Pi's wall clock may go back."""
    return sorted((state_folder / FOLDER).glob(f"{'[0-9]' * 6}-*.csv"))


def number_of(path: Path) -> int:
    return int(path.name[:6])


def read_pieces(path: Path, config: Config) -> Iterator[Recording]:
    """Read a file, which may be from another config. Each piece begins with the last row of the one before."""
    from pi_neuron.formats.table.reader import parse_table
    from pi_neuron.simulation.from_table import recording_from

    with path.open("rb") as file:
        header, last = file.readline(), b""
        while lines := [line for line in file.readlines(PIECE) if _is_whole(line)]:
            table = parse_table(b"".join([header, last, *lines]), str(path))
            names = [name for name in (*config.inputs, *config.outputs) if name in table]
            if not names:
                return
            yield recording_from(table, config, str(path), only=names)
            last = lines[-1]


def read_end(path: Path, config: Config, header: bytes, rows: int, after: float) -> tuple[Recording, bool] | None:
    """Read up to `rows` of a file's last rows, starting no earlier than the batch that holds the time `after`.

    Return them, and whether they are the whole file. Return None if there are none, or the header differs.
    """
    from pi_neuron.formats.table.reader import parse_table
    from pi_neuron.simulation.from_table import recording_from

    with path.open("rb") as file:
        if file.readline() != header:
            return None
        position, pieces, found = file.seek(0, os.SEEK_END), list[bytes](), 0
        while position > len(header) and found <= rows:
            size = min(PIECE, position - len(header))
            position = file.seek(position - size)
            pieces.insert(0, file.read(size))
            found += pieces[0].count(b"\n")
    lines = [line for line in b"".join(pieces).splitlines(keepends=True) if _is_whole(line)]
    # A replay must begin with the guards' state, and only a row with that has its last cell filled.
    starts = [row for row in range(len(lines))[-rows:] if not lines[row].endswith(b",\n")]
    if not starts:
        return None
    first = max([starts[0], *(row for row in starts if float(lines[row].partition(b",")[0]) <= after)])
    return recording_from(parse_table(b"".join([header, *lines[first:]]), str(path)), config, str(path)), first == 0


def mend(path: Path) -> None:
    """Remove the half row or the zeros that a power cut left at the end. Remove a file that has no row."""
    with path.open("rb") as file:
        size = lines = 0
        for line in file:
            if not _is_whole(line):
                break
            size, lines = size + len(line), lines + 1
    if lines < 2:
        path.unlink()
    elif size < path.stat().st_size:
        os.truncate(path, size)


def _is_whole(line: bytes) -> bool:
    return line.endswith(b"\n") and b"\0" not in line
