"""A stretch of history as arrays, and as the columns of a CSV file."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pi_neuron.config.schema import Config
from pi_neuron.errors import InvalidError
from pi_neuron.formats.table import history_columns as column
from pi_neuron.formats.table.writer import csv_header, csv_rows
from pi_neuron.guards.chain import GuardChain
from pi_neuron.network.numbers import Array

# For each field that has a column for each output: what follows the output's name in the header.
PER_OUTPUT = {"values": "", "proposals": column.PROPOSAL, "overrides": column.OVERRIDE, "levels": column.LEVEL}
BREAK = 0.5  # seconds between one step's end and the next one's start, beyond which control was down


class Steps(NamedTuple):
    """The extra columns of a summarised history, in which each row sums up a step of several seconds."""

    seconds: Array
    on: Array  # for each output, the share of the step for which its load was on
    switches: Array
    faults: Array  # for each input, the share of the step for which it was faulted
    lows: Array
    highs: Array


def step_columns(config: Config) -> list[list[str]]:
    """The columns of each field of `Steps` after the first."""
    of_outputs = [[name + suffix for name in config.outputs] for suffix in (column.ON, column.SWITCHES)]
    return of_outputs + [[name + end for name in config.inputs] for end in (column.FAULT, column.LOW, column.HIGH)]


def start_columns(config: Config) -> list[str]:
    """The columns that are filled only on a row where the guards' state does not follow from the rows before."""
    per_output = [name + suffix for suffix in (column.SINCE, column.REASON) for name in config.outputs]
    return [*per_output, column.CLOCK, *(column.STATE + name for name in GuardChain(config, 0.0).own_state_names)]


def memory_columns(names: Iterable[str]) -> list[str]:
    """Those that hold the state of a model's memories. They are filled on the same rows as `start_columns`."""
    return [name for name in names if name.startswith(column.MEMORY)]


@dataclass(frozen=True)
class Recording:
    """A row for each tick, with columns in the config's order. NaN means none."""

    times: Array
    inputs: Array
    values: Array
    proposals: Array
    overrides: Array
    levels: Array  # what a pulsed output's relay did
    stopped: Array
    starts: dict[int, dict[str, float]] = field(default_factory=dict)  # by row: the cells of `start_columns`
    filtered: bool = True  # the inputs have been through their filters, as in the daemon's own history
    # In a summarised history, a row has the readings and overrides at its start, and the means of the other columns.
    steps: Steps | None = None
    has_mean_outputs: bool = False  # resampled from a log of changes: each output is its mean until the next row

    def __len__(self) -> int:
        return len(self.times)

    @property
    def fresh_starts(self) -> NDArray[np.bool_]:
        """The rows before which control may have been interrupted."""
        fresh = np.zeros(len(self), bool)
        fresh[list(self.starts)] = True
        return fresh

    @property
    def gaps(self) -> Array:
        """The seconds from each row to the next. 0 before a fresh start, and after the last row."""
        return np.append(np.where(self.fresh_starts[1:], 0.0, np.diff(self.times)), 0.0)

    @property
    def usual_gap(self) -> float:
        gaps = self.gaps
        return float(np.quantile(gaps[gaps > 0], 0.5, method="lower")) if gaps.any() else 0.0

    def has_every_tick(self, rate: float) -> bool:
        """Whether the daemon recorded it, and it was not thinned."""
        return self.filtered and not self.steps and self.usual_gap < 1.5 / rate

    def to_csv(self, config: Config, header: bool = True, every_column: bool = False) -> Iterator[bytes]:
        """The CSV file, in chunks. Unless `every_column` is set, columns that would be empty are left out."""
        columns = {column.TIME: self.times} | dict(zip(config.inputs, self.inputs.T, strict=True))
        for attribute, suffix in PER_OUTPUT.items():
            table = getattr(self, attribute)
            if attribute != "overrides" or every_column or np.isfinite(table).any():
                for (name, output), cells in zip(config.outputs.items(), table.T, strict=True):
                    if attribute != "levels" or (output.pulse_period and not self.steps):
                        columns[name + suffix] = cells
        if every_column or self.stopped.any():
            columns[column.STOPPED] = self.stopped
        if self.steps:
            columns[column.STEP] = self.steps.seconds
            for names, table in zip(step_columns(config), self.steps[1:], strict=True):
                columns |= zip(names, table.T, strict=True)
        of_memories = sorted(memory_columns({name for start in self.starts.values() for name in start}))
        for name in start_columns(config) + of_memories if every_column or any(self.starts.values()) else ():
            columns[name] = np.full(len(self), np.nan)
            columns[name][list(self.starts)] = [start.get(name, np.nan) for start in self.starts.values()]
        if every_column:
            columns[column.CONTINUES] = np.full(len(self), np.nan)
            columns[column.CONTINUES][list(self.starts)] = [column.CONTINUES in each for each in self.starts.values()]
        if header:
            yield csv_header(list(columns))
        yield from csv_rows(np.column_stack(list(columns.values())))


def with_steps(rows: Recording, steps: Steps) -> Recording:
    """Make a summarised history of the rows. A gap between two steps counts as a restart."""
    ends = np.append(-np.inf, rows.times + steps.seconds)[:-1]
    starts = {row: dict[str, float]() for row in np.flatnonzero(np.abs(rows.times - ends) > BREAK).tolist()}
    return replace(rows, levels=steps.on, starts=starts, steps=steps)


def joined(parts: Sequence[Recording]) -> Recording:
    """Join recordings end to end. One that begins with the last row of the one before continues it, with no restart."""
    steps = [part.steps for part in parts if part.steps]
    if 0 < len(steps) < len(parts):
        raise InvalidError("CSV", "some files hold ticks, and some steps that sum them up", "use each kind by itself")
    repeats = [0, *(int(0 in part.starts and part.times[0] == before.times[-1]) for before, part in pairwise(parts))]
    starts, rows = dict[int, dict[str, float]](), 0
    for part, skip in zip(parts, repeats, strict=True):
        starts |= {rows + row - skip: start for row, start in part.starts.items() if row >= skip}
        rows += len(part) - skip
    arrays = {
        name: np.concatenate([getattr(part, name)[skip:] for part, skip in zip(parts, repeats, strict=True)])
        for name in ("times", "inputs", "stopped", *PER_OUTPUT)
    }
    filtered, means = all(part.filtered for part in parts), all(part.has_mean_outputs for part in parts)
    whole = Recording(**arrays, starts=starts, filtered=filtered, steps=None, has_mean_outputs=means)
    if not steps:
        return whole
    kept = [[cells[skip:] for cells in each] for each, skip in zip(steps, repeats, strict=True)]
    return with_steps(whole, Steps(*map(np.concatenate, zip(*kept, strict=True))))
