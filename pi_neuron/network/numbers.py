"""The array type, and the checks that turn a caller's values into finite, read-only numbers."""

import math
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pi_neuron.errors import InvalidError, shown

Array = NDArray[np.floating[Any]]

_SHAPES = {1: "a list of numbers", 2: "rows of numbers, all of one length"}


def finite_number(value: object, where: str) -> float:
    if isinstance(value, int | float | np.integer | np.floating) and not isinstance(value, bool):
        with suppress(OverflowError):
            if math.isfinite(value):
                return float(value) + 0.0  # adding zero turns -0.0 into 0.0
    raise InvalidError(where, f"found {shown(value)}", "it should be a finite number")


def numeric_array(values: ArrayLike, dimensions: int, where: str) -> Array:
    with suppress(ValueError):
        array = np.asarray(values)
        if array.ndim == dimensions and array.dtype.kind in "biuf":
            return array
    raise InvalidError(where, f"found {shown(values)}", f"it should be {_SHAPES[dimensions]}")


def frozen_array(values: ArrayLike, dimensions: int, where: str) -> Array:
    """A finite float64 copy, held in bytes so that it cannot be made writable again."""
    array = np.add(numeric_array(values, dimensions, where), 0.0, dtype=np.float64)
    if not np.isfinite(array).all():
        place = tuple(np.argwhere(~np.isfinite(array))[0])
        finite_number(float(array[place]), where + "".join(f"[{index}]" for index in place))
    return np.frombuffer(array.tobytes()).reshape(array.shape)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
