"""The JSON that `network2.py` saves, in Michael Nielsen's "Neural Networks and Deep Learning"."""

from itertools import pairwise

from pydantic import Field

from pi_neuron.errors import InvalidError
from pi_neuron.formats.model.naming import numbered
from pi_neuron.formats.model.schema import Numbers
from pi_neuron.network.model import Network, refuse_past_limit
from pi_neuron.network.numbers import counted
from pi_neuron.network.parts import Layer
from pi_neuron.validation import Strict


class NielsenDocument(Strict):
    """Sizes [3, 2] have one matrix of weights, 2 by 3, and one of biases, 2 by 1. Every neuron is a sigmoid."""

    sizes: list[int] = Field(min_length=2, fail_fast=True)
    weights: list[list[Numbers]] = Field(fail_fast=True)
    biases: list[list[Numbers]] = Field(fail_fast=True)
    cost: str = ""  # matters only in training


def from_nielsen(document: object) -> Network:
    saved = NielsenDocument.parse(document)
    shapes = list(pairwise(saved.sizes))
    if min(saved.sizes) < 1:
        raise InvalidError("sizes", f"found {min(saved.sizes)}", "each size is at least 1")
    refuse_past_limit("layers", len(shapes))
    refuse_past_limit("parameters", sum((inputs + 1) * neurons for inputs, neurons in shapes))
    _require_shapes("weights", saved.weights, [(neurons, inputs) for inputs, neurons in shapes])
    _require_shapes("biases", saved.biases, [(neurons, 1) for _, neurons in shapes])
    layers = [
        Layer(weights, [bias for (bias,) in biases])
        for weights, biases in zip(saved.weights, saved.biases, strict=True)
    ]
    return Network(numbered("x", saved.sizes[0]), layers, numbered("y", saved.sizes[-1]))


def _require_shapes(key: str, matrices: list[list[list[float]]], shapes: list[tuple[int, int]]) -> None:
    if len(matrices) != len(shapes):
        raise InvalidError(key, f"found {counted(len(matrices), 'layer')}", f"the sizes call for {len(shapes)}")
    for index, (matrix, (rows, columns)) in enumerate(zip(matrices, shapes, strict=True)):
        if len(matrix) != rows:
            raise InvalidError(f"{key}[{index}]", f"found {counted(len(matrix), 'row')}", f"the sizes call for {rows}")
        for number, row in enumerate(matrix):
            if len(row) != columns:
                raise InvalidError(
                    f"{key}[{index}][{number}]",
                    f"found {counted(len(row), 'number')}",
                    f"the sizes call for {columns}",
                )
