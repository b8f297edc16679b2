"""Taking examples from a table, and choosing its columns where the user has not."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pi_neuron.errors import InvalidError, shown
from pi_neuron.formats.table import history_columns
from pi_neuron.formats.table.names import COUNTER_NAMES, key, time_name
from pi_neuron.formats.table.reader import Table
from pi_neuron.network.model import Network
from pi_neuron.network.numbers import counted
from pi_neuron.training.examples import Columns, class_columns, with_absent_classes

REMARK_NAMES = ("remark", "remarks", "comment", "comments", "notes")
# A first column that counts this far is taken for row numbers, whatever its name.
LONG_COUNT = 20


class Selection(NamedTuple):
    inputs: Columns
    outputs: Columns
    remarks: list[str]


def select(
    table: Table,
    inputs: Sequence[str] | None,
    outputs: Sequence[str] | None,
    start: Network | None = None,
    softmax: bool = False,
) -> Selection:
    """Take the input and output columns. With `softmax`, a lone output holds classes even if they are numbers."""
    if not len(table):
        raise InvalidError(table.where, "found no rows", "training needs at least one example")
    model = start.output_names if start else None
    inputs = inputs or (start.input_names if start else None)
    taken = [table.find(name) for name in inputs or ()]
    if not outputs:
        outputs = model if model and all(name in table for name in model) else _likely_outputs(table, taken)
    taken += [table.find(name) for name in outputs]
    if twice := next((name for name in taken if taken.count(name) > 1), None):
        raise InvalidError(
            table.where, f"the column {shown(twice)} is named twice", "use it as one input or one output"
        )
    inputs = inputs or _likely_inputs(table, taken)
    taken += [table.find(name) for name in inputs]

    remarks = []
    if unused := [name for name in table.names if name not in taken]:
        remarks.append(f"Not used: {', '.join(unused)}")
    x = Columns(list(inputs), table.numbers(inputs, allow_empty=True))
    is_classifier = bool(start and start.layers[-1].activations[0].name == "softmax")
    as_classes = len(outputs) == 1 and (softmax or is_classifier)
    parts = [_output(table, name, as_classes, model, remarks) for name in outputs]
    y = Columns([name for part in parts for name in part.names], np.hstack([part.values for part in parts]))
    if model and is_classifier:
        y = with_absent_classes(y, model)
    has_stops = bool(_recorded_outputs(table)) and "stopped" in table.names and "stopped" not in taken
    kept = _usable_rows(table, x, y, has_stops, remarks)
    if not kept.all():
        x, y = x._replace(values=x.values[kept]), y._replace(values=y.values[kept])
    return Selection(x, y, remarks)


def _usable_rows(table: Table, x: Columns, y: Columns, has_stops: bool, remarks: list[str]) -> NDArray[np.bool_]:
    """Leave out rows that lack a value, and those recorded during a stop, when the outputs held their safe values."""
    stopped = table.numbers(["stopped"])[:, 0] != 0 if has_stops else np.zeros(len(table), bool)
    missing = np.hstack([np.isnan(x.values), np.isnan(y.values)]) & ~stopped[:, None]
    faulted = missing.any(axis=1)
    names = ", ".join(name for name, cells in zip([*x.names, *y.names], missing.T, strict=True) if cells.any())
    fault = f"with no value of {names}, first on line {table.line_of(int(faulted.argmax()))}"
    if _recorded_outputs(table):
        fault = "recorded during a fault"
    for rows, cause in ((stopped, "recorded during a stop"), (faulted, fault)):
        if rows.any():
            remarks.append(f"Left out: {counted(int(rows.sum()), 'row')} {cause}")
    kept: NDArray[np.bool_] = ~(stopped | faulted)
    if not kept.any() and _recorded_outputs(table):
        raise InvalidError(table.where, "every row was recorded during a stop or a fault", "record while it runs")
    if not kept.any():
        raise InvalidError(table.where, f"every row lacks a value of {names}", "choose with --inputs and --outputs")
    return kept


def _output(table: Table, name: str, as_classes: bool, model: Sequence[str] | None, remarks: list[str]) -> Columns:
    if not (as_classes or table.is_text(name)):
        return Columns([name], table.numbers([name], allow_empty=True))
    labels, indices = table.classes(name)
    try:
        columns = class_columns(name, labels, indices, model, softmax=as_classes)
    except InvalidError as error:
        raise error.within(table.where) from None
    if columns.names == [name]:
        remarks.append(f"{name} is 0 for {shown(min(labels))} and 1 for {shown(max(labels))}")
    return columns._replace(values=np.where(indices[:, None] < 0, np.nan, columns.values))


def _recorded_outputs(table: Table) -> list[str]:
    return [name for name in table.names if any(name + ending in table.names for ending in history_columns.SUFFIXES)]


def _candidates(table: Table, taken: Sequence[str]) -> list[str]:
    companions = {name + ending for name in table.names for ending in history_columns.SUFFIXES}
    if history_columns.STEP in table.names:
        companions |= {name for name in table.names if name.endswith(history_columns.STEP_SUFFIXES)}
    if history_columns.CLOCK in table.names:
        companions |= {name for name in table.names if name.startswith(history_columns.STATE)}
    left_out = {*taken, *companions, *table.time_names, history_columns.STOPPED}
    return [name for name in table.names if not (name in left_out or time_name(name) or table.is_empty(name))]


def _likely_outputs(table: Table, taken: Sequence[str]) -> list[str]:
    others = [name for name in _candidates(table, taken) if key(name) not in REMARK_NAMES]
    found = [name for name in _recorded_outputs(table) if name not in taken] or others[-1:]
    if not found:
        raise InvalidError(table.where, "no column is left to be the output", "name one with --outputs")
    return found


def _likely_inputs(table: Table, taken: Sequence[str]) -> list[str]:
    found = [name for name in _candidates(table, [*taken, *_recorded_outputs(table)]) if not table.is_text(name)]
    if not found:
        raise InvalidError(table.where, "found no column of numbers to learn from", "name the columns with --inputs")
    return [name for name in found if not _numbers_the_rows(table, name)] or found


def _numbers_the_rows(table: Table, name: str) -> bool:
    is_named_so = key(name) in COUNTER_NAMES
    if not (is_named_so or (name == table.names[0] and len(table) >= LONG_COUNT)):
        return False
    values = table.numbers([name], allow_empty=True)[:, 0]
    steps = np.diff(values)
    return bool((steps > 0).all() or (steps < 0).all() if is_named_so else values[0] in (0, 1) and (steps == 1).all())
