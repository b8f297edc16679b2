"""Where one row of inputs lies in a graph's input tensors."""

import math
from dataclasses import dataclass

import numpy as np

from pi_neuron.errors import InvalidError, shown
from pi_neuron.formats.onnx.graph import MAX_NUMBERS, GraphInput, Tensor, refuse_large


@dataclass(frozen=True)
class InputLayout:
    """The shape of each input for one row. The graph takes `batch` rows at once, along `axis`."""

    shapes: dict[str, tuple[int, ...]]
    batch: int = 1
    axis: int = 0

    @property
    def width(self) -> int:
        return sum(map(math.prod, self.shapes.values()))

    def split(self, row: Tensor) -> dict[str, Tensor]:
        parts = np.split(row, np.cumsum([math.prod(shape) for shape in self.shapes.values()])[:-1])
        return {name: part.reshape(shape) for (name, shape), part in zip(self.shapes.items(), parts, strict=True)}

    def feed(self, rows: Tensor) -> dict[str, Tensor]:
        """The input tensors for a batch. Too few `rows` are repeated."""
        each = [self.split(row) for row in rows]
        if self.batch == 1:
            return each[0]
        picks = np.arange(self.batch) % len(rows)
        return {
            name: np.concatenate([row[name] for row in each], self.axis).take(picks, self.axis) for name in self.shapes
        }


def possible_layouts(inputs: list[GraphInput], width: int) -> list[InputLayout]:
    layouts = _layouts(inputs, width)
    refuse_large("inputs", layouts[0].width)
    return [layout for layout in layouts if layout.width <= MAX_NUMBERS]


def _layouts(inputs: list[GraphInput], width: int) -> list[InputLayout]:
    """The likeliest first. A shape of (3, 1) may be three rows or one column: only the weights can tell."""
    if not inputs:
        raise InvalidError("graph", "it has no inputs", "a model needs at least one")
    shapes = {each.name: _known_shape(each, width if len(inputs) == 1 else 0) for each in inputs}
    whole = InputLayout(shapes)
    if any(None in each.shape for each in inputs) or not all(shapes.values()):
        return [whole]
    batched = []
    for axis in (0, -1):
        batch, *others = {shape[axis] for shape in shapes.values()}
        if batch > 1 and not others:
            one_row = {name: (1, *shape[1:]) if axis == 0 else (*shape[:-1], 1) for name, shape in shapes.items()}
            batched.append(InputLayout(one_row, batch, axis))
    if all(len(shape) > 1 and shape[0] > 1 for shape in shapes.values()):
        return [*batched[:1], whole, *batched[1:]]
    return [whole, *batched]


def _known_shape(tensor: GraphInput, width: int) -> tuple[int, ...]:
    if tensor.shape.count(None) < 2:
        return tuple(size or 1 for size in tensor.shape)
    if len(tensor.shape) == 2 and width:
        return (1, width)
    raise InvalidError(
        f"input {shown(tensor.name)}",
        "the file does not say how many columns it has",
        "name them with --inputs, or export the model with a fixed number",
    )
