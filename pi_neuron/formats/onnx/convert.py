"""From the bytes of an ONNX file to a verified network."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from pi_neuron.errors import InvalidError, shown
from pi_neuron.formats.model.naming import numbered, require_one_name_each
from pi_neuron.formats.onnx.choices import with_one_hot_outputs
from pi_neuron.formats.onnx.classifiers import second_class
from pi_neuron.formats.onnx.graph import Graph, blaming, read_graph
from pi_neuron.formats.onnx.input_layout import InputLayout, possible_layouts
from pi_neuron.formats.onnx.layers import lay_out
from pi_neuron.formats.onnx.signal import joined
from pi_neuron.formats.onnx.trace import ADVICE, Trace
from pi_neuron.formats.onnx.verify import verified
from pi_neuron.network.model import Network
from pi_neuron.network.parts import MAX_NAME_LENGTH


def from_onnx(
    content: bytes, folder: Path, input_count: int = 0, output_count: int = 0, keep: Sequence[str] | None = None
) -> Network:
    """Convert an ONNX file. `folder` holds any external data, and the counts are those of the user's names, or 0."""
    graph = read_graph(content, folder, keep)
    try:
        network = _in_any_layout(graph, input_count, output_count)
        if output_count:
            require_one_name_each(output_count, len(network.outputs), "output")
    except InvalidError as error:
        if len(graph.outputs) == 1 or keep is not None:
            raise
        names = ", ".join(map(shown, graph.outputs))
        hint = f"{error.expected}. If you need only some of its outputs ({names}), name them with --keep"
        raise type(error)(error.where, error.found, hint) from None
    return network


def _in_any_layout(graph: Graph, input_count: int, output_count: int) -> Network:
    """Try each way in which the inputs may hold a row. If all fail, report the one that came furthest."""
    failures = []
    for layout in possible_layouts(graph.inputs, input_count):
        trace = Trace(graph, layout)
        try:
            with blaming("graph", ADVICE):
                return _converted(trace, output_count)
        except InvalidError as error:
            failures.append((len(trace.values), error))
    raise max(failures, key=lambda failure: failure[0])[1]


def _converted(trace: Trace, output_count: int) -> Network:
    named = trace.outputs()
    outputs = list(named.values())
    graph = with_one_hot_outputs(replace(trace.graph, outputs=list(named)), trace.values)
    result = joined(outputs)
    if output_count != result.size and (len(outputs) == 1 or trace.graph.labelled):
        result = second_class(trace.draft, result, trace.graph.labelled) or result
    network = lay_out(trace.draft, result, _input_names(trace.layout))
    return verified(network, graph, trace.layout, [output.shape for output in outputs])


def _input_names(layout: InputLayout) -> list[str]:
    """The file's own names, if it has an input for each column."""
    names = list(layout.shapes)
    usable = all(name.isprintable() and len(name) <= MAX_NAME_LENGTH for name in names)
    if usable and 1 < len(names) == layout.width and set(names).isdisjoint(numbered("y", len(names))):
        return names
    return numbered("x", layout.width)
