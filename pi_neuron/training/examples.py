"""Turning what a caller passes into named columns of finite numbers."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pi_neuron.errors import InvalidError, TooLargeError, shown, suggest
from pi_neuron.network.numbers import Array, counted, numeric_array
from pi_neuron.network.parts import Port

MAX_CLASSES = 100
MAX_MAGNITUDE = 1e100


class Columns(NamedTuple):
    names: list[str]
    values: Array


def numeric_columns(values: ArrayLike, names: Sequence[str] | None, where: str, model: Sequence[str] | None) -> Columns:
    """Check and name the columns. With a `model` to continue from, they are put in the order of its names."""
    with suppress(ValueError):
        if (given := np.asarray(values)).ndim == 1:
            values = given[:, None]
    array = numeric_array(values, 2, where)
    array = array if array.dtype in (np.float32, np.float64) else array.astype(np.float64)
    if not array.size:
        raise InvalidError(where, "found no numbers", "training needs at least one example")
    if not -MAX_MAGNITUDE < float(array.min()) <= float(array.max()) < MAX_MAGNITUDE:
        row, column = np.argwhere(~(abs(array.astype(np.float64)) < MAX_MAGNITUDE))[0]
        found = f"found {array[row, column]:g}"
        raise InvalidError(f"{where}[{row}][{column}]", found, f"it should be a finite number below {MAX_MAGNITUDE:g}")
    if names is None:
        names = model or [f"{'x' if where == 'inputs' else 'y'}{index}" for index in range(array.shape[1])]
    names = [_name(name, where) for name in ([names] if isinstance(names, str) else names)]
    if len(names) != array.shape[1]:
        found = f"found {counted(array.shape[1], 'column')}"
        raise InvalidError(where, found, f"it needs {len(names):,}, one for each of {shown(names)}")
    if model is None or list(model) == names:
        return Columns(names, array)
    if sorted(names) != sorted(model):
        raise InvalidError(where, f"found {', '.join(names)}", f"the model to continue has {', '.join(model)}")
    return Columns(list(model), array[:, [names.index(name) for name in model]])


def class_columns(
    name: str, labels: Sequence[str], indices: NDArray[np.intp], model: Sequence[str] | None, softmax: bool
) -> Columns:
    """A column of 0 and 1 for each class or, for two classes and no `softmax`, just one that is 1 for the second."""
    if len(labels) > MAX_CLASSES:
        raise TooLargeError(name, f"found {len(labels):,} different classes", f"the limit is {MAX_CLASSES}")
    if model and name not in model and (len(model) > 1 or len(labels) != 2):
        for label in labels:
            if label not in model:
                raise InvalidError(name, f"the model has no output for class {shown(label)}", suggest(label, model))
    elif len(labels) == 1:
        raise InvalidError(name, f"every row is {shown(labels[0])}", "add examples of another class")
    elif len(labels) == 2 and not softmax:
        return Columns([name], np.array([label == max(labels) for label in labels], np.float32)[indices, None])
    return Columns(list(labels), np.eye(len(labels), dtype=np.float32)[indices])


def with_absent_classes(columns: Columns, model: Sequence[str]) -> Columns:
    """Add a column of zeros for each class of the model that the new examples lack."""
    absent = [name for name in model if name not in columns.names]
    return Columns(columns.names + absent, np.pad(columns.values, ((0, 0), (0, len(absent)))))


def output_columns(
    values: ArrayLike, names: Sequence[str] | None, model: Sequence[str] | None, softmax: bool
) -> Columns:
    with suppress(ValueError):
        values = np.asarray(values)
    if isinstance(values, np.ndarray) and values.size and values.shape[1:] in ((), (1,)):
        cells = values.ravel()
        is_numbered = softmax and cells.dtype.kind in "iu"
        if (
            is_numbered
            or cells.dtype.kind == "U"
            or (cells.dtype.kind == "O" and all(isinstance(cell, str) for cell in cells))
        ):
            labels, indices = np.unique(cells, return_inverse=True)
            name = names if isinstance(names, str) else names[0] if names else "y0"
            if model and len(model) == 1 and not names:
                name = model[0]
            columns = class_columns(name, list(map(str, labels)), indices, model, softmax)
            names, values = with_absent_classes(columns, model) if model and len(model) > 1 else columns
    return numeric_columns(values, names, "outputs", model)


def _name(name: str, where: str) -> str:
    try:
        return Port(name).name
    except InvalidError as error:
        raise error.within(where) from None
