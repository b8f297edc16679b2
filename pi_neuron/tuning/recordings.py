"""Reading the tables that a plant is tuned from."""

from collections.abc import Sequence
from dataclasses import replace
from math import isfinite
from pathlib import Path

import numpy as np

from pi_neuron.config.schema import Config
from pi_neuron.errors import InvalidError
from pi_neuron.formats.table.reader import Table, read_table
from pi_neuron.simulation.from_table import recording_from
from pi_neuron.simulation.recording import Recording, joined


def read_recordings(paths: Sequence[Path], config: Config) -> Recording:
    """Join the tables, which need only the columns that the goals name. Each may count its time from 0."""
    if not paths:
        raise InvalidError("recordings", "there are none", "name a table: `pi-neuron explore` records one")
    needed = [name for goal in config.goals for name in (goal.hold, *goal.outputs, *goal.using)]
    parts: list[Recording] = []
    for path in paths:
        table = read_table(path)
        part = recording_from(table, config, str(path), only=needed)
        _require_possible_outputs(table, part, config)
        if parts and (overlap := parts[-1].times[-1] - part.times[0]) > 0:
            part = replace(part, times=part.times + overlap + max(part.usual_gap, 1.0), starts={0: {}} | part.starts)
        parts.append(part)
    return joined(parts)


def _require_possible_outputs(table: Table, recording: Recording, config: Config) -> None:
    """An output that was logged in percent would give a twin that fits well, with a hundredth of the true gain."""
    for (name, part), values in zip(config.outputs.items(), recording.values.T, strict=True):
        low, high = part.span if all(map(isfinite, part.span)) else part.range_within_limits
        # `limits` may have been narrowed since the recording was made.
        margin = (high - low) * (1e-6 if (low, high) == part.span else 1.0)
        wrong = ((values < low - margin) | (values > high + margin)) & (values != part.safe)
        if wrong.any():
            row = int(wrong.argmax())
            is_percent = high <= 1 and np.nanmax(np.abs(values)) <= 100
            raise InvalidError(
                f"{table.where}: line {table.line_of(row)}, column {name}",
                f"found {values[row]:g}, but this {part.type} output goes from {low:g} to {high:g}",
                "if the column is in percent, divide it by 100" if is_percent else "rescale the column to that range",
            )
