"""A list of numpy calls, bound to their arrays once and then run any number of times."""

import contextvars
from collections.abc import Callable
from functools import partial
from typing import ParamSpec, TypeVar

import numpy as np

from pi_neuron.network.numbers import Array

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_ERROR_STATE_IS_A_CONTEXT_VARIABLE = int(np.__version__.partition(".")[0]) >= 2


class Program:
    """Records numpy calls, to run later. On a small layer, preparing a call costs more than its arithmetic."""

    def __init__(self) -> None:
        self.calls: list[partial[object]] = []

    def call(self, function: Callable[..., object], *arguments: object, **options: object) -> None:
        self.calls.append(partial(function, *arguments, **options))

    def assign(self, target: Array, function: np.ufunc, *operands: Array | float) -> None:
        """Record `target[...] = function(*operands)`."""
        # Given a Python float, numpy would make an array of it on every call.
        arrays = [np.asarray(operand, target.dtype) for operand in operands]
        if function in (np.maximum, np.minimum):
            self.call(function, *arrays, out=target)  # these two deprecate the quicker, positional form
        else:
            self.call(function, *arrays, target)

    def update(self, target: Array, function: np.ufunc, *operands: Array | float) -> None:
        """Record `target[...] = function(target, *operands)`."""
        self.assign(target, function, target, *operands)

    def run(self) -> None:
        for call in self.calls:
            call()


def quietly(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Wrap `function` so that overflow gives infinity or NaN without a warning. Use it from one thread at a time."""
    if not _ERROR_STATE_IS_A_CONTEXT_VARIABLE:
        return np.errstate(all="ignore")(function)
    # Entering errstate on each call would cost as much as a small layer. Entering a context is nearly free.
    quiet = contextvars.Context()
    quiet.run(np.seterr, all="ignore")
    return partial(quiet.run, function)
