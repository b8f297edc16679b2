"""Reading an ONNX file within limits."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnx.inliner
from numpy.typing import NDArray
from onnx import NodeProto, TensorProto, ValueInfoProto

from pi_neuron.errors import InvalidError, TooLargeError, shown
from pi_neuron.formats.model.json_text import MAX_BYTES
from pi_neuron.formats.onnx.outputs import INTEGERS, chosen_outputs, is_label, nodes_for, sources_of
from pi_neuron.network.model import LIMITS

Tensor = NDArray[Any]

MAX_NODES = 2_000
# In one tensor, or in all the stored ones: room for the largest model with its scalers and normalisation.
MAX_NUMBERS = 2_000_000
SIZE_LIMIT = f"a model may have {LIMITS['parameters']:,} weights and biases"
FLOATS = (TensorProto.FLOAT, TensorProto.DOUBLE)


@dataclass(frozen=True)
class GraphInput:
    name: str
    shape: tuple[int | None, ...]
    integer: bool
    double: bool


@dataclass(frozen=True)
class Graph:
    """`nodes` are those that `outputs` need, in order. `labelled` says that the file also has a class label."""

    inputs: list[GraphInput]
    constants: dict[str, Tensor]
    nodes: list[NodeProto]
    outputs: list[str]
    opsets: dict[str, int]
    labelled: bool


def read_graph(content: bytes, folder: Path, keep: Sequence[str] | None = None) -> Graph:
    """The part of the graph that gives the outputs named in `keep`, or else all but a classifier's label."""
    with blaming("ONNX", "it should be a whole file, as the exporter wrote it"):
        model = onnx.load_model_from_string(content)
        if not model.graph.output:
            raise ValueError("found no graph")
        _refuse_long(model)
        if model.functions:
            model = onnx.inliner.inline_local_functions(model)
            _refuse_long(model)
        graph = model.graph
        _load_external_data([*graph.initializer, *(each.t for node in graph.node for each in node.attribute)], folder)
        constants = {tensor.name: widened(onnx.numpy_helper.to_array(tensor)) for tensor in graph.initializer}
        nodes = list(graph.node)
        for node in nodes:
            node.domain = node.domain.removesuffix("ai.onnx")
        names = [output.name for output in graph.output]
        floats = [output.name for output in graph.output if output.type.tensor_type.elem_type not in INTEGERS]
        unlabelled = [output.name for output in graph.output if not is_label(output, floats, nodes)] or names
        outputs = unlabelled if keep is None else chosen_outputs(keep, names)
        used = sources_of(nodes, outputs)
        given = [value for value in graph.input if keep is None or value.name in used]
        inputs = [_input(value) for value in given if value.name not in constants]
        _refuse_lost_constants(inputs)
        return Graph(
            inputs=inputs,
            constants=constants,
            nodes=nodes_for(nodes, outputs),
            outputs=outputs,
            opsets={entry.domain.removesuffix("ai.onnx"): entry.version for entry in model.opset_import},
            labelled=len(unlabelled) < len(names),
        )


@contextmanager
def blaming(where: str, expected: str) -> Iterator[None]:
    """Turn a failure on a malformed graph into a message. onnx and protobuf raise errors of any class."""
    try:
        with np.errstate(all="ignore"):
            yield
    except InvalidError:
        raise
    except Exception as error:
        raise InvalidError(where, f"it cannot be read ({shown(str(error))})", expected) from None


def place_of(node: NodeProto) -> str:
    """Nodes need not have names, but their outputs do."""
    operator = node.op_type if str(node.op_type).isidentifier() else shown(node.op_type)
    return f"node {shown(node.name or ', '.join(map(str, node.output)))} ({operator})"


def widened(values: object) -> Tensor:
    array = np.asarray(values)
    return array.astype(np.float64) if array.dtype.kind == "f" else array


def refuse_large(where: str, count: int) -> None:
    if count > MAX_NUMBERS:
        raise TooLargeError(where, f"found {count:,} numbers", SIZE_LIMIT)


def _refuse_long(model: onnx.ModelProto) -> None:
    if (count := len(model.graph.node) + sum(len(function.node) for function in model.functions)) > MAX_NODES:
        raise TooLargeError("graph", f"found {count:,} nodes", f"the limit is {MAX_NODES:,}")


def _load_external_data(tensors: list[TensorProto], folder: Path) -> None:
    refuse_large("weights", sum(abs(math.prod(tensor.dims)) for tensor in tensors))
    room = MAX_BYTES
    for tensor in tensors:
        if tensor.data_location != TensorProto.EXTERNAL:
            continue
        entries = {entry.key: entry.value for entry in tensor.external_data}
        where = f"external data {shown(entries['location'])}"
        path = (folder / entries["location"]).resolve()
        if not path.is_relative_to(folder.resolve()):
            raise InvalidError(where, "it lies outside the model's folder", "keep it beside the .onnx file")
        if not path.is_file():
            raise InvalidError(where, "no such file", "it holds the weights: copy it along with the .onnx file")
        room -= abs(int(entries.get("length", 0))) or path.stat().st_size
        if room < 0:
            raise TooLargeError(where, "the data is too large", f"the limit is {MAX_BYTES:,} bytes")
        onnx.external_data_helper.load_external_data_for_tensor(tensor, str(folder.resolve()))
        tensor.data_location = TensorProto.DEFAULT


def _input(value: ValueInfoProto) -> GraphInput:
    tensor = value.type.tensor_type
    if tensor.elem_type not in FLOATS + INTEGERS:
        raise InvalidError(
            f"input {shown(value.name)}",
            f"its type is {TensorProto.DataType.Name(tensor.elem_type).lower()}",
            "export the model with float32 or float64 inputs",
        )
    shape = tuple(axis.dim_value if axis.dim_value > 0 else None for axis in tensor.shape.dim)
    is_integer, is_double = tensor.elem_type in INTEGERS, tensor.elem_type == TensorProto.DOUBLE
    return GraphInput(value.name, shape if tensor.HasField("shape") else (None, None), is_integer, is_double)


def _refuse_lost_constants(inputs: list[GraphInput]) -> None:
    """On TensorFlow, Keras exports the mean and variance of a Normalization as further inputs, with no values."""
    for each in inputs[1:]:
        if None not in each.shape and each.name.endswith(("/y:0", "/x:0")):
            raise InvalidError(
                f"input {shown(each.name)}",
                "the exporter left this constant's values out of the file, as Keras does for a Normalization layer",
                "use Rescaling(1 / deviation, -mean / deviation) in its place (see docs/import.md)",
            )


def values_needed(graph: Graph) -> set[str]:
    """The tensors whose values reach an output. Of the others, only the shapes matter."""
    return sources_of([node for node in graph.nodes if node.op_type not in ("Shape", "Size")], graph.outputs)
