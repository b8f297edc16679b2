"""One node of the graph, with the values that reach it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from onnx import NodeProto, helper

from pi_neuron.formats.onnx.draft import NetworkDraft
from pi_neuron.formats.onnx.graph import Tensor
from pi_neuron.formats.onnx.signal import InexactError, Signal


@dataclass(frozen=True)
class Gate:
    """`passed` where `margin` is positive and 0 elsewhere. Without `passed`, a bare comparison."""

    margin: Signal
    place: str
    passed: Signal | None = None


@dataclass(frozen=True)
class Exponential:
    """`exp(power) + shift`."""

    power: Signal
    place: str
    shift: Tensor


@dataclass(frozen=True)
class LogTotal:
    """`log(sum(exp(scores)))` over a whole row."""

    scores: Signal
    place: str


@dataclass(frozen=True)
class Choice:
    """The index of the one element of `winners` that is 1."""

    winners: Signal
    place: str


# No layer computes these, but later nodes may complete one to a function that a layer does compute.
Unfinished = Gate | Exponential | LogTotal | Choice
Value = Tensor | Signal | Unfinished


@dataclass(frozen=True)
class Call:
    """An omitted input is None. `batch` is the number of rows that the graph was exported for."""

    node: NodeProto
    inputs: list[Value | None]
    draft: NetworkDraft
    opsets: dict[str, int]
    batch: int

    @property
    def x(self) -> Signal:
        """The first input, which must be one that varies."""
        if not isinstance(first := self.inputs[0], Signal):
            raise InexactError("its settings depend on the inputs")
        return first

    def constant(self, index: int, default: float | None = None) -> Tensor:
        value = self.inputs[index] if index < len(self.inputs) else None
        if value is None and default is not None:
            return np.asarray(default)
        if not isinstance(value, np.ndarray):
            raise InexactError("it combines two values that both depend on the inputs")
        return value

    def signal_and_constant(self) -> tuple[Signal, Tensor]:
        """The operands of a node that takes them in either order."""
        if len(self.inputs) != 2:
            raise InexactError(f"it has {len(self.inputs)} operands")
        second = self.inputs[1]
        return (second, self.constant(0)) if isinstance(second, Signal) else (self.x, self.constant(1))

    def attribute(self, name: str, default: Any = None) -> Any:
        found = [helper.get_attribute_value(each) for each in self.node.attribute if each.name == name]
        return found[0] if found else default


Rule = Callable[[Call], Value | list[Value]]
