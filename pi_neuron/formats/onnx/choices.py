"""Policies that choose an action with ArgMax. The index becomes one output for each action, of which one is 1."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from onnx import TensorProto, helper

from pi_neuron.formats.onnx.call import Call, Choice, Rule, Value
from pi_neuron.formats.onnx.classifiers import second_class
from pi_neuron.formats.onnx.draft import NetworkDraft
from pi_neuron.formats.onnx.graph import FLOATS, Graph, refuse_large
from pi_neuron.formats.onnx.outputs import INTEGERS
from pi_neuron.formats.onnx.signal import InexactError, Signal


def _arg_max(call: Call) -> Value:
    x = call.x
    if not 1 < (spanned := x.shape[call.attribute("axis", 0)]) == x.size:
        raise InexactError(f"it chooses among {spanned} of the {x.size} values in a row, where it needs them all")
    scores = _without_common_terms(_logits(call.draft, x.reshaped((x.size,))))
    # In a compet layer the first wins a tie, so the last wins if the layer is laid out backwards.
    order = scores.positions[:: -1 if call.attribute("select_last_index") else 1]
    return Choice(call.draft.neurons(scores.take(order), "compet").take(order), call.draft.place)


def _logits(draft: NetworkDraft, scores: Signal) -> Signal:
    """The net inputs behind probabilities, which have the same winner. Other scores stay as they are."""
    if (second := second_class(draft, scores, labelled=False)) and (lead := draft.bare_net(second, "sigmoid")):
        return lead.scaled([0, 1])
    net = draft.bare_net(scores, "softmax")
    return net if net and len(set(draft.groups[scores.units.ravel()])) == 1 else scores


def _without_common_terms(scores: Signal) -> Signal:
    """What is added to every score, such as the total that a LogSoftmax subtracts, cannot change the winner."""
    units = np.unique(scores.units)
    weights = scores.matrix(units)
    differs = (weights != weights[0]).any(axis=0)
    if differs.all() or not differs.any():
        return scores
    return Signal.of_matrix(units[differs], weights[:, differs], scores.bias, scores.shape)


def handed_on(call: Call, choice: Choice) -> Choice | None:
    """`choice`, if the node leaves its index as it is."""
    moves = call.node.op_type in ("Identity", "Reshape", "Flatten", "Squeeze", "Unsqueeze")
    casts = call.node.op_type == "Cast" and call.attribute("to") in FLOATS + INTEGERS
    joins_nothing = call.node.op_type == "Concat" and len(call.inputs) == 1
    return choice if call.inputs[0] is choice and (moves or casts or joins_nothing) else None


def with_one_hot_outputs(graph: Graph, values: Mapping[str, Value]) -> Graph:
    """The graph with each chosen index spread over one output for each action, for the evaluator to confirm."""
    nodes, constants, outputs = list(graph.nodes), dict(graph.constants), list(graph.outputs)
    for place, name in enumerate(graph.outputs):
        if isinstance(choice := values[name], Choice):
            refuse_large(choice.place, choice.winners.size**2)
            table, flat, whole, index, result = (
                f"{name} ({step})" for step in ("table", "flat", "whole", "index", "one-hot")
            )
            constants |= {table: np.eye(choice.winners.size), flat: np.array([-1])}
            nodes += [
                helper.make_node("Cast", [name], [whole], to=TensorProto.INT64),
                helper.make_node("Reshape", [whole, flat], [index]),
                helper.make_node("Gather", [table, index], [result]),
            ]
            outputs[place] = result
    return replace(graph, nodes=nodes, constants=constants, outputs=outputs)


RULES: dict[str, Rule] = {"ArgMax": _arg_max}
