"""A stretch of history as arrays, and as the columns of a CSV file."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from pi_neuron.config.schema import Config
from pi_neuron.formats.table.writer import csv_header, csv_rows

Array = NDArray[np.float64]

# For each field with a column for each output: what follows the output's name in the header.
SUFFIXES = {"values": "", "proposals": ".network", "overrides": ".override", "since": ".since", "reasons": ".guard"}


@dataclass(frozen=True)
class Recording:
    """A row for each tick, and columns in the config's order. NaN stands for none.

    `since` and `reasons` are given only on a row where the guards' state does not follow from the rows before it:
    the seconds since each output switched, and its reason.
    """

    times: Array
    inputs: Array
    values: Array
    proposals: Array
    overrides: Array
    since: Array
    reasons: Array
    stopped: Array

    def __len__(self) -> int:
        return len(self.times)

    @property
    def fresh_starts(self) -> NDArray[np.bool_]:
        return np.isfinite(self.since[:, 0])

    def to_csv(self, config: Config, header: bool = True, every_column: bool = False) -> Iterator[bytes]:
        """By default, without the columns that would say nothing."""
        names, columns = ["time", *config.inputs], [self.times, self.inputs]
        for field, suffix in SUFFIXES.items():
            column = getattr(self, field)
            if every_column or field in ("values", "proposals") or np.isfinite(column).any():
                names += [name + suffix for name in config.outputs]
                columns.append(column)
        if every_column or self.stopped.any():
            names.append("stopped")
            columns.append(self.stopped)
        if header:
            yield csv_header(names)
        yield from csv_rows(np.column_stack(columns))


def joined(parts: Sequence[Recording]) -> Recording:
    """A part that begins by repeating the last row of the one before goes on from it, with no fresh start."""
    repeats = [0, *(int(part.fresh_starts[0] and part.times[0] == ahead.times[-1]) for ahead, part in pairwise(parts))]
    columns = (
        [getattr(part, field.name)[skip:] for part, skip in zip(parts, repeats, strict=True)]
        for field in fields(Recording)
    )
    return Recording(*map(np.concatenate, columns))
