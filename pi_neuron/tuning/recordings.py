"""Reading the tables that a plant is tuned from."""

from collections.abc import Sequence
from dataclasses import replace
from math import isfinite
from pathlib import Path

import numpy as np

from pi_neuron.config.schema import Config
from pi_neuron.errors import InvalidError
from pi_neuron.formats.table.options import TableOptions
from pi_neuron.formats.table.reader import Table, read_table
from pi_neuron.simulation.from_table import MOST_ADDED_ROWS, recording_from, require_known_columns, rows_at
from pi_neuron.simulation.recording import Recording, joined
from pi_neuron.tuning.samples import means_between


def read_recordings(paths: Sequence[Path], config: Config, options: TableOptions | None = None) -> Recording:
    """Join the tables, which need only the columns that the goals name. Each may count its time from 0."""
    if not paths:
        raise InvalidError("recordings", "there are none", "name a table: `pi-neuron explore` records one")
    needed = [name for goal in config.goals for name in (goal.hold, *goal.outputs, *goal.using)]
    if options:
        require_known_columns(options, config)
    parts: list[Recording] = []
    for path in paths:
        table = read_table(path, options)
        part = recording_from(table, config, str(path), only=needed)
        _require_possible_outputs(table, part, config)
        if table.is_on_change:
            part = _evenly_spaced(part)
        if parts and (overlap := parts[-1].times[-1] - part.times[0]) > 0:
            part = replace(part, times=part.times + overlap + max(part.usual_gap, 1.0), starts={0: {}} | part.starts)
        parts.append(part)
    return joined(parts)


def _evenly_spaced(changes: Recording) -> Recording:
    """Sample a log of changes as a logger would have. An output gives its mean over each step, to keep its on-time."""
    times, gaps = changes.times, changes.gaps
    if not gaps.any():
        return changes
    # The shorter gaps between changes show how often the sensors report.
    step = max(float(np.quantile(gaps[gaps > 0], 0.25, method="lower")), gaps.sum() / MOST_ADDED_ROWS)
    edges = times[0] + step * np.arange(int(gaps.sum() / step) + 1)
    even = rows_at(changes, np.searchsorted(times, edges + step / 1000, side="right") - 1, edges)
    for values, means in zip(changes.values.T, even.values.T, strict=True):
        known = np.isfinite(values)
        if known.any():
            mean, unknown = (means_between(times, part, edges) for part in (np.nan_to_num(values), 1.0 - known))
            # Rounding must not take a mean outside the output's range.
            means[:-1] = np.where(unknown > 1e-3, np.nan, mean.round(9).clip(values[known].min(), values[known].max()))
    return replace(even, has_mean_outputs=True)


def _require_possible_outputs(table: Table, recording: Recording, config: Config) -> None:
    """Refuse an output outside its range. One in percent would fit well, with a hundredth of the true gain."""
    for (name, part), values in zip(config.outputs.items(), recording.values.T, strict=True):
        low, high = part.span if all(map(isfinite, part.span)) else part.range_within_limits
        # `limits` may have been narrowed since the recording was made.
        margin = (high - low) * (1e-6 if (low, high) == part.span else 1.0)
        wrong = ((values < low - margin) | (values > high + margin)) & (values != part.safe)
        if wrong.any():
            row = int(wrong.argmax())
            is_percent = high <= 1 and np.nanmax(np.abs(values)) <= 100
            raise InvalidError(
                f"{table.where}: line {table.line_of(row, name)}, column {name}",
                f"found {values[row]:g}, but this {part.type} output goes from {low:g} to {high:g}",
                "if the column is in percent, divide it by 100" if is_percent else "rescale the column to that range",
            )
