"""Helpers for the demos' `teacher` modules, each of which prints its demo's examples.csv when it is run."""

import csv
import sys
from collections.abc import Callable
from random import Random


def ramp(x: float, start: float, end: float) -> float:
    """0 up to `start`, 1 from `end` on, and a straight line between. `end` may be the lower."""
    return min(max((x - start) / (end - start), 0.0), 1.0)


def print_examples(example: Callable[[Random], dict[str, float]], count: int) -> None:
    random = Random(0)
    rows = [example(random) for _ in range(count)]
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(rows[0])
    writer.writerows([f"{value:zg}" for value in row.values()] for row in rows)
