"""Following one row of inputs through a graph, node by node."""

import numpy as np
from onnx import NodeProto

from pi_neuron.errors import InvalidError, TooLargeError, shown
from pi_neuron.formats.onnx import activations, choices, classifiers, idioms, linear, shapes
from pi_neuron.formats.onnx.call import Call, Choice, Exponential, Gate, LogTotal, Unfinished, Value
from pi_neuron.formats.onnx.draft import NetworkDraft
from pi_neuron.formats.onnx.graph import MAX_NUMBERS, SIZE_LIMIT, Graph, blaming, place_of, values_needed
from pi_neuron.formats.onnx.input_layout import InputLayout
from pi_neuron.formats.onnx.reference import run_once
from pi_neuron.formats.onnx.signal import InexactError, Signal

ADVICE = "only a plain feedforward network converts exactly (docs/import.md lists what it may contain)"

_RULES = {**shapes.RULES, **linear.RULES, **activations.RULES, **idioms.RULES, **classifiers.RULES, **choices.RULES}
_ON_CONSTANTS = "And Ceil Constant ConstantOfShape Equal Floor Mod Not Or Pow Range Reciprocal ReduceProd Sqrt Tile"
_FOLDABLE = {*_RULES, "Where", *_ON_CONSTANTS.split()}
# These work element by element, so their operands' shapes alone give the shape of the result.
_ELEMENTWISE = {*activations.RULES, "Add", "Div", "Exp", "Mul", "Pow", "Reciprocal", "Sqrt", "Sub"}
_KINDS = {
    ("Tree",): "it is made of decision trees",
    ("Conv", "Pool"): "it is part of a convolutional network",
    ("Quant", "Dequant", "Integer", "QLinear"): "the model is quantised",
    ("LSTM", "GRU", "RNN", "Loop", "Scan"): "it is recurrent",
}
# Over all the nodes, so that a long chain of large tensors cannot fill the memory.
_MAX_TRACED_NUMBERS = 20 * MAX_NUMBERS


class Trace:
    """`values` grows as nodes are followed, so its length says how far a failed trace came."""

    def __init__(self, graph: Graph, layout: InputLayout) -> None:
        self.graph, self.layout = graph, layout
        self._values_needed = values_needed(graph)
        self.draft = NetworkDraft(layout.width)
        self.values: dict[str, Value] = dict(graph.constants)
        self.values.update(
            (name, Signal.of_units(units)) for name, units in layout.split(np.arange(layout.width)).items()
        )

    def outputs(self) -> dict[str, Signal]:
        """The outputs by name, without those that are constants."""
        traced = 0
        for node in self.graph.nodes:
            self.draft.place = place = place_of(node)
            with blaming(place, ADVICE):
                try:
                    results = self._follow(node)
                except InexactError as error:
                    raise InvalidError(place, str(error), ADVICE) from None
            # A classifier's first output is its label, which has no value here.
            names = node.output[1:] if node.op_type == "LinearClassifier" else node.output
            self.values.update(zip(names, results, strict=False))
            traced += sum(map(_numbers_in, results))
            if traced > _MAX_TRACED_NUMBERS:
                raise TooLargeError(place, "the graph is too large", SIZE_LIMIT)
        varying = [name for name in self.graph.outputs if not isinstance(self.values.get(name), np.ndarray)]
        return {name: self._output(name) for name in varying or self.graph.outputs}

    def _follow(self, node: NodeProto) -> list[Value]:
        if node.domain not in ("", "ai.onnx.ml") or node.op_type not in _FOLDABLE:
            raise InexactError(_description(node))
        if missing := [name for name in node.input if name and name not in self.values]:
            raise InexactError(f"its input {shown(missing[0])} is a class label, or comes from no earlier node")
        inputs = [self.values[name] if name else None for name in node.input]
        constants = {name: value for name in node.input if isinstance(value := self.values.get(name), np.ndarray)}
        if constants.keys() >= set(node.input) - {""}:
            return list(run_once(node, self.graph.opsets, constants))
        is_shape_only = node.op_type in _ELEMENTWISE and self._values_needed.isdisjoint(node.output)
        if is_shape_only and not any(isinstance(value, Unfinished) for value in inputs):
            stand_in = next(value for value in inputs if isinstance(value, Signal))
            return [stand_in.broadcast(*(value.shape for value in inputs if isinstance(value, Signal | np.ndarray)))]
        call = Call(node, inputs, self.draft, self.graph.opsets, self.layout.batch)
        result: Value | list[Value] | None
        if unfinished := next((value for value in inputs if isinstance(value, Unfinished)), None):
            if (result := idioms.continued(call, unfinished)) is None:
                raise _dead_end(unfinished)
        elif node.op_type in _RULES:
            result = _RULES[node.op_type](call)
        else:
            raise InexactError(_description(node))
        results = result if isinstance(result, list) else [result]
        for each in results:
            if isinstance(each, Signal) and not (np.isfinite(each.weights).all() and np.isfinite(each.bias).all()):
                raise InvalidError(place_of(node), "it gives NaN or infinity", "check its weights and divisors")
        return results

    def _output(self, name: str) -> Signal:
        value = self.values.get(name)
        if isinstance(value, Choice):
            return value.winners.reshaped((1, value.winners.size))
        if isinstance(value, Unfinished):
            raise _dead_end(value)
        if not isinstance(value, Signal) or not value.size:
            raise InvalidError(f"output {shown(name)}", "it is not a number computed from the inputs", ADVICE)
        return value


def _dead_end(value: Unfinished) -> InvalidError:
    found = {Gate: "its result jumps at a threshold", Choice: "later nodes compute with the index that it picks"}
    return InvalidError(value.place, found.get(type(value), "no layer computes an exponential"), ADVICE)


def _numbers_in(value: Value) -> int:
    match value:
        case (
            Gate(margin=signal)
            | Exponential(power=signal)
            | LogTotal(scores=signal)
            | Choice(winners=signal)
            | (Signal() as signal)
        ):
            return signal.weights.size
    return value.size


def _description(node: NodeProto) -> str:
    kinds = (kind for words, kind in _KINDS.items() if any(word in node.op_type for word in words))
    return next(kinds, "no layer computes this operation")
