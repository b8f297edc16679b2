"""Reading and writing a million rows of ten columns: python -m benchmarks.tables"""

import io
import time
import tracemalloc
from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from functools import partial

import numpy as np

from benchmarks.timing import duration, print_table
from pi_neuron.formats.table.reader import parse_table
from pi_neuron.formats.table.writer import csv_header, csv_rows

ROWS = 1_000_000
NAMES = [f"sensor{number}" for number in range(10)]


def written(values: np.ndarray) -> bytes:
    return b"".join([csv_header(NAMES), *csv_rows(values)])


def read(content: bytes) -> np.ndarray:
    return parse_table(content, "table").numbers(NAMES, allow_empty=True)


def cpu_time(call: Callable[[], object]) -> str:
    start = time.process_time()
    call()
    return duration(time.process_time() - start)


def styles(values: np.ndarray) -> Iterator[tuple[str, bytes]]:
    plain = written(values.round(3))
    header, *rows = plain.splitlines(keepends=True)
    yield "semicolons, decimal commas, CRLF", plain.replace(b",", b";").replace(b".", b",").replace(b"\n", b"\r\n")
    yield "aligned with spaces", plain.replace(b",", b"  ")
    yield "R's quoted row names", header + b"".join(b'"%d",%b' % pair for pair in enumerate(rows, 1))
    yield "a column of on and off", header + b"".join(b"on," + row.partition(b",")[2] for row in rows)
    yield "2% of cells empty", written(np.where(values > 40, np.nan, values.round(3)))
    yield "2% of cells NA", written(np.where(values > 40, -999.0, values.round(3))).replace(b"-999.0", b"NA")


def compare_times(values: np.ndarray) -> None:
    """Read a log with a row every ten seconds, with its time written in several ways."""
    start, results = datetime(2025, 1, 1), []
    moments = [start + timedelta(seconds=10 * row) for row in range(ROWS)]
    header, *rows = written(values.round(3)).splitlines(keepends=True)
    for style in ("%s", "%Y-%m-%dT%H:%M:%S.000Z", "%d.%m.%Y %H:%M:%S", "%-m/%-d/%Y %-I:%M:%S %p"):
        lines = (b"%b,%b" % (moment.strftime(style).encode(), row) for moment, row in zip(moments, rows, strict=True))
        content = b"".join([b"time,", header, *lines])
        results.append(
            [
                moments[-1].strftime(style),
                cpu_time(partial(read_log, content, NAMES)),
                cpu_time(partial(read_log, content, NAMES[:1])),
            ]
        )
    print_table(
        f"CPU time for a log of {ROWS:,} rows", ["time written as", "with 10 columns", "with 1 of them"], results
    )


def read_log(content: bytes, names: list[str]) -> None:
    table = parse_table(content, "log")
    table.seconds()
    table.numbers(names)


def main() -> None:
    values = np.random.default_rng(0).normal(20, 10, (ROWS, len(NAMES)))
    results = []
    for label, content in (("3 decimals", written(values.round(3))), ("17 digits", written(values))):
        peer = partial(np.loadtxt, io.BytesIO(content), delimiter=",", skiprows=1)
        results.append([f"read: {label}", cpu_time(partial(read, content)), cpu_time(peer)])
    results += [[f"read: {label}", cpu_time(partial(read, content)), ""] for label, content in styles(values)]
    peer = partial(np.savetxt, io.BytesIO(), values, fmt="%.17g", delimiter=",")
    results.append(["write: 17 digits", cpu_time(partial(written, values)), cpu_time(peer)])
    print_table(f"CPU time for {ROWS:,} rows of {len(NAMES)} columns", ["", "pi-neuron", "numpy"], results)
    compare_times(values)

    content = written(values.round(3))
    tracemalloc.start()
    read(content)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    print(f"\nReading {len(content) / 1e6:.0f} MB into {values.nbytes / 1e6:.0f} MB takes {peak / 1e6:.0f} MB at most.")


if __name__ == "__main__":
    main()
