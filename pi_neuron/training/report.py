"""What training tells the user: the errors, notes on the examples, and cautions."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from pi_neuron.network.numbers import counted
from pi_neuron.training.blueprint import Blueprint
from pi_neuron.training.examples import Columns
from pi_neuron.training.scaling import reach

RANGES_SHOWN = 12


@dataclass(frozen=True)
class Score:
    """The errors on one output: the share of wrong rows for classification, otherwise root-mean-square in its units."""

    output: str
    is_choice: bool
    network: float
    linear: float
    constant: float


@dataclass(frozen=True)
class Report:
    """The scores are on the held-out rows or, if there are none, on the training rows."""

    method: str
    steps: int
    training_rows: int
    held_out_rows: int
    scores: tuple[Score, ...]
    reached_target: bool | None
    notes: tuple[str, ...]

    def __str__(self) -> str:
        held = f"{self.held_out_rows:,} held out" if self.held_out_rows else "none held out"
        table = [[f"{'Held-out' if self.held_out_rows else 'Training'} error", "network", "linear", "constant"]]
        for score in self.scores:
            label, style = ("rows wrong", ".2%") if score.is_choice else ("RMS", ".4g")
            errors = (format(error, style) for error in (score.network, score.linear, score.constant))
            table.append([f"{score.output} ({label})", *errors])
        width = max(len(row[0]) for row in table)
        return "\n".join(
            [
                f"Learnt from {counted(self.training_rows, 'row')} ({held}) "
                f"in {counted(self.steps, 'step')} of {self.method}.",
                *(row[0].ljust(width) + "".join(cell.rjust(11) for cell in row[1:]) for row in table),
                *(f"note: {note}" for note in self.notes),
            ]
        )


def cautions(inputs: Columns, allowed: Mapping[str, tuple[float, float] | None], is_log: bool) -> Iterator[str]:
    """Warn against extrapolation and untested closed-loop use. `allowed` has each input's valid range in a config."""
    ranges = []
    for name, values in zip(inputs.names[:RANGES_SHOWN], inputs.values.T, strict=False):
        low, high = values.min(), values.max()
        limits = allowed.get(name)
        wider = f" (the config allows {limits[0]:g} to {limits[1]:g})" if limits and limits != (low, high) else ""
        ranges.append(f"{name} from {low:g} to {high:g}{wider}")
    more = ", ..." * (len(inputs.names) > RANGES_SHOWN)
    yield f"The examples have {', '.join(ranges)}{more}. Outside that, the model is guessing."
    if is_log or allowed or not np.isin(inputs.values, (0, 1)).all():
        yield (
            "If this copies a controller, it is untested in closed loop: even a close copy can settle far from the "
            "set-point. `pi-neuron tune` trains against the plant."
        )


def data_notes(blueprint: Blueprint, x: Columns, y: Columns) -> Iterator[str]:
    """Name the columns that never change, and the outputs whose examples lie outside what the model can give."""
    constant = [
        name for names, values in (x, y) for name, column in zip(names, values.T, strict=True) if not np.ptp(column)
    ]
    if constant:
        yield f"these columns are the same in every row, so nothing was learnt from them: {', '.join(constant)}."
    for port, function, column in zip(blueprint.outputs, blueprint.layers[-1], y.values.T, strict=True):
        low, high = sorted(limit * port.scale + port.offset for limit in reach(function))
        slack = 1e-6 * abs(port.scale)
        if column.min() < low - slack or column.max() > high + slack:
            yield f"the model holds {port.name} within {low:g} to {high:g}, and some examples lie outside that."
