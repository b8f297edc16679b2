"""The forward pass for one row, generated as straight-line Python for the network's shape.

A small network's step takes little more than a microsecond, so a Python loop over the numpy calls shows in
it, and a few outputs are finished sooner as Python floats than by more calls. For three calls and one
output the body is:

    memory[whole] = pack(*values)
    call0(x0_0, x0_1); call1(x1_0, x1_1); call2(x2_0, x2_1)
    a0, = read()
    return [tanh(a0) * scale0 + offset0]

Only counts go into that text. Nothing that a model file says can reach it.
"""

import math
import struct
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from operator import itemgetter
from typing import Any

from pi_neuron.errors import InvalidError, shown
from pi_neuron.network.fast.program import Program, quietly
from pi_neuron.network.numbers import Array, counted

StepFunction = Callable[[Sequence[float]], list[float]]

# Past these counts, unrolling costs more than it saves.
MAX_WRITTEN_CALLS = 16
MAX_FINISHED_OUTPUTS = 12

_TEMPLATE = """
def bind(pack, memory, whole, read, count, calls, scales, offsets):
    [{calls}], [{scales}], [{offsets}] = calls, scales, offsets
    def step(values):
        try:
            memory[whole] = pack(*values)
        except (struct.error, TypeError):
            raise wrong_values(values, count) from None
        {run}
        {finish}
    return step
"""


def make_step(
    inputs: Array,
    program: Program,
    outputs: Array,
    *,
    tanh: bool = False,
    scales: Sequence[float] = (),
    offsets: Sequence[float] = (),
) -> StepFunction:
    """Fill `inputs`, run `program` and read `outputs`. Given scales, finish with those and perhaps a tanh."""
    bound = program.calls if len(program.calls) <= MAX_WRITTEN_CALLS else [partial(program.run)]
    calls = [(call,) if call.keywords else (call.func, *call.args) for call in bound]
    bind = _binder(tuple(len(call) - 1 for call in calls), len(scales), tanh)
    # struct fills the buffer several times faster than numpy converts a list.
    pack = struct.Struct(f"{len(inputs)}{inputs.dtype.char}").pack
    return quietly(bind(pack, inputs.data.cast("B"), slice(None), outputs.tolist, len(inputs), calls, scales, offsets))


def picking(step: StepFunction, picks: Sequence[int], count: int) -> StepFunction:
    """A step that takes `count` values and hands on those at `picks`."""
    pick = itemgetter(*picks) if len(picks) > 1 else itemgetter(slice(picks[0], picks[0] + 1))

    def picking_step(values: Sequence[float]) -> list[float]:
        if len(values) != count:
            raise _wrong_values(values, count)
        return step(pick(values))

    return picking_step


@lru_cache(maxsize=64)
def _binder(argument_counts: tuple[int, ...], finished: int, tanh: bool) -> Callable[..., StepFunction]:
    def each(pattern: str, count: int) -> str:
        return "".join(pattern.replace("#", str(index)) for index in range(count))

    results = each(f"{'tanh(a#)' if tanh else 'a#'} * scale# + offset#, ", finished)
    calls = [(f"call{index}", each(f"x{index}_#, ", count)) for index, count in enumerate(argument_counts)]
    source = _TEMPLATE.format(
        calls="".join(f"[{name}, {arguments}], " for name, arguments in calls),
        scales=each("scale#, ", finished),
        offsets=each("offset#, ", finished),
        run="".join(f"{name}({arguments}); " for name, arguments in calls),
        finish=f"{each('a#, ', finished)} = read(); return [{results}]" if finished else "return read()",
    )
    names: dict[str, Any] = {"tanh": math.tanh, "struct": struct, "wrong_values": _wrong_values}
    exec(source, names)
    bind: Callable[..., StepFunction] = names["bind"]
    return bind


def _wrong_values(values: object, count: int) -> InvalidError:
    return InvalidError("inputs", f"found {shown(values)}", f"it should be {counted(count, 'number')}")
