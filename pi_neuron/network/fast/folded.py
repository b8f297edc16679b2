"""Runs a folded network, with the same numpy calls for one row of inputs or for a block of rows."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from pi_neuron.errors import InvalidError
from pi_neuron.network.fast.program import Program
from pi_neuron.network.fast.stage import Stage, across_rows, converted, new_buffer
from pi_neuron.network.fast.unrolled import MAX_FINISHED_OUTPUTS, StepFunction, make_step, picking
from pi_neuron.network.numbers import Array, counted, numeric_array

# What a block of rows may hold in one layer, to stay in the second-level cache.
BLOCK_BYTES = 384 * 1024
# Literal stages hold the product of every weight for every row of a block: 8 MB at most.
MAX_PRODUCTS = 1_048_576
# numpy copies lines shorter than its buffer before it broadcasts over them, which doubles the time.
UFUNC_BUFFER = 128
# With this many rows for each output, copying by columns is quicker than numpy's way of one short row at a time.
ROWS_FOR_COLUMNS = 300


class Scaling(NamedTuple):
    offset: Array
    scale: Array


@dataclass(frozen=True, eq=False)
class Folded:
    """A network ready to run. It takes `value_count` values, and uses those at `picks` (None: all).

    `entry` and `leave` scale the inputs and the outputs. They are None if the matrices already do that.
    """

    value_count: int
    picks: tuple[int, ...] | None
    entry: Scaling | None
    stages: tuple[Stage, ...]
    leave: Scaling | None

    def __post_init__(self) -> None:
        for stage in self.stages:
            stage.matrix.flags.writeable = False  # every step compiled from here shares them

    def compile(self) -> StepFunction:
        """A function for one row, with its own buffers. Overflow gives infinity or NaN, never an exception."""
        *earlier, last = self.stages
        if self.leave and last.size <= MAX_FINISHED_OUTPUTS:
            parts = self._bind((), [*earlier, last._replace(groups=()) if last.is_tanh else last], leave=None)
            scales, offsets = self.leave.scale.tolist(), self.leave.offset.tolist()
            step = make_step(*parts, tanh=last.is_tanh, scales=scales, offsets=offsets)
        else:
            step = make_step(*self._bind((), self.stages, self.leave))
        return step if self.picks is None else picking(step, self.picks, self.value_count)

    def predict(self, rows: ArrayLike) -> Array:
        if isinstance(rows, list | tuple) and not rows:
            rows = np.empty((0, self.value_count))
        table = numeric_array(rows, 2, "rows")
        if table.shape[1] != self.value_count:
            raise InvalidError(
                "rows",
                f"found {counted(table.shape[1], 'column')}",
                f"it needs {self.value_count:,}, one for each input",
            )
        block = max(1, min(len(table), self._block_rows()))
        inputs, program, outputs = self._bind((block,), self.stages, self.leave)
        columns = slice(None) if self.picks is None else list(self.picks)
        result = np.empty((len(table), len(outputs)))
        with _quiet_and_unbuffered():
            for start in range(0, len(table), block):
                count = min(block, len(table) - start)
                inputs[:, :count] = table[start : start + count, columns].T
                program.run()
                _copy_columns(outputs[:, :count], result[start : start + count])
        return result

    def _block_rows(self) -> int:
        # However wide the layers, take several rows at once, so that each matrix is fetched less often.
        rows = max(BLOCK_BYTES // max(sum(stage.matrix.shape) * stage.matrix.itemsize for stage in self.stages), 64)
        rows -= rows % 16  # so that each line of a buffer starts on a cache line
        products = sum(stage.matrix.size for stage in self.stages if stage.literal)
        return min(rows, MAX_PRODUCTS // products) if products else rows

    def _bind(
        self, rows: tuple[int, ...], stages: Sequence[Stage], leave: Scaling | None
    ) -> tuple[Array, Program, Array]:
        """New buffers for the inputs and the outputs, and the calls that lead from one to the other."""
        program = Program()
        arriving = np.float64 if self.entry else stages[0].matrix.dtype
        buffer = new_buffer(len(self.picks) if self.picks else self.value_count, rows, arriving)
        inputs = buffer[:-1]
        if self.entry:
            program.update(inputs, np.subtract, across_rows(self.entry.offset, inputs))
            program.update(inputs, np.divide, across_rows(self.entry.scale, inputs))
        for stage in stages:
            buffer = stage.record(program, buffer)
        outputs = (converted(program, buffer, leave.scale.dtype) if leave else buffer)[:-1]
        if leave:
            program.update(outputs, np.multiply, across_rows(leave.scale, outputs))
            program.update(outputs, np.add, across_rows(leave.offset, outputs))
        return inputs, program, outputs


def _copy_columns(lines: Array, table: Array) -> None:
    """Make each of `lines` a column of `table`."""
    if len(table) < ROWS_FOR_COLUMNS * len(lines):
        table[...] = lines.T
    else:
        for column, line in enumerate(lines):
            table[:, column] = line


@contextmanager
def _quiet_and_unbuffered() -> Iterator[None]:
    previous = np.setbufsize(UFUNC_BUFFER)  # for this thread alone
    try:
        with np.errstate(all="ignore"):
            yield
    finally:
        np.setbufsize(previous)
