"""Choosing among an ONNX graph's outputs, and finding the nodes that give them."""

from collections.abc import Collection, Sequence

from onnx import NodeProto, TensorProto, ValueInfoProto

from pi_neuron.errors import InvalidError, shown

INTEGERS = (TensorProto.INT32, TensorProto.INT64)


def chosen_outputs(keep: Sequence[str], names: list[str]) -> list[str]:
    listed = f"the file's outputs are {', '.join(map(shown, names))}"
    if not keep or len(set(keep)) < len(keep):
        raise InvalidError("--keep", f"found {shown(list(keep))}", f"name each wanted output once; {listed}")
    for name in keep:
        if name not in names:
            raise InvalidError("--keep", f"the file has no output {shown(name)}", listed)
    return list(keep)


def is_label(output: ValueInfoProto, floats: list[str], nodes: list[NodeProto]) -> bool:
    """Whether this is a class whose scores one of the `floats` outputs gives. Otherwise it is an action."""
    if output.type.tensor_type.elem_type not in (*INTEGERS, TensorProto.STRING, TensorProto.BOOL):
        return False
    if "label" in output.name:
        return True
    for pick in (node for node in nodes_for(nodes, [output.name]) if node.op_type == "ArgMax"):
        scores = set(pick.input)
        for node in reversed(nodes):
            if node.op_type in ("Softmax", "LogSoftmax", "Sigmoid", "Identity") and not scores.isdisjoint(node.output):
                scores.update(node.input)
        others = (sources_of(nodes, [name]) for name in floats)
        return any(each & scores and each.isdisjoint(pick.output) for each in others)
    return False


def sources_of(nodes: list[NodeProto], outputs: Collection[str]) -> set[str]:
    """These tensors, and all that they are computed from."""
    return {*outputs, *(name for node in nodes_for(nodes, outputs) for name in node.input)}


def nodes_for(nodes: list[NodeProto], outputs: Collection[str]) -> list[NodeProto]:
    wanted, needed = set(outputs), []
    for node in reversed(nodes):
        if not wanted.isdisjoint(node.output):
            needed.append(node)
            wanted.update(filter(None, node.input))
    return needed[::-1]
