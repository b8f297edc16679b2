"""Laying a draft's neurons out in layers, from the outputs back to the inputs."""

import numpy as np

from pi_neuron.errors import InvalidError
from pi_neuron.formats.model.naming import numbered
from pi_neuron.formats.onnx.draft import NetworkDraft
from pi_neuron.formats.onnx.graph import Tensor
from pi_neuron.formats.onnx.signal import Signal, joined
from pi_neuron.network.model import Network, refuse_past_limit
from pi_neuron.network.parts import Layer, Port
from pi_neuron.network.transfer import LINEAR, Activation


def lay_out(draft: NetworkDraft, result: Signal, input_names: list[str]) -> Network:
    depth = int(draft.depths[result.units].max())
    if _ends_in_neurons(draft, result, depth):
        last = draft.depths[result.units[:, 0]] == depth
        offsets, scales = np.where(last, result.bias, 0), np.where(last, result.weights.sum(1), 1)
        net, functions = _layer(draft, result, last)
    else:
        offsets, scales = np.zeros(result.size), np.ones(result.size)
        net, functions, depth = result, [LINEAR] * result.size, depth + 1

    layers: list[Layer] = []
    parameters = 0
    for earlier in reversed(range(depth)):
        units = _with_whole_layers(draft, np.unique(net.units)) if earlier else np.arange(draft.input_count)
        refuse_past_limit("parameters", parameters := parameters + net.size * (len(units) + 1))
        weights = net.matrix(units)
        if earlier:
            layers.append(Layer(weights, net.bias, functions))
            net, functions = _layer(draft, Signal.of_units(units), draft.depths[units] == earlier)
        else:
            layers.append(Layer(weights * draft.scales, net.bias + weights @ draft.offsets, functions))
    return Network(
        map(Port, input_names, draft.offsets, draft.scales),
        reversed(layers),
        map(Port, numbered("y", result.size), offsets, scales),
    )


def _ends_in_neurons(draft: NetworkDraft, result: Signal, depth: int) -> bool:
    """Whether the deepest neurons can be the last layer, with no linear layer after them."""
    deep = result.units[(draft.depths[result.units] == depth).any(1)]
    if depth == 0 or (deep != deep[:, :1]).any():
        return False
    units = deep[:, 0]
    if not any(draft.functions[unit].transfer.whole_layer for unit in units):
        return True
    keeps_order = draft.functions[units[0]].name == "compet"  # the order settles its ties
    return len(units) == result.size and np.array_equal(
        units if keeps_order else np.sort(units), draft.whole_groups(units[:1])
    )


def _layer(draft: NetworkDraft, wanted: Signal, due: Tensor) -> tuple[Signal, list[Activation]]:
    """A layer's net inputs and functions. Elements that are not `due` in it pass through on linear neurons."""
    units = wanted.units[:, 0]
    functions = [draft.functions[unit] if here else LINEAR for unit, here in zip(units, due, strict=True)]
    whole = [unit for unit, function in zip(units, functions, strict=True) if function.transfer.whole_layer]
    if whole and len(set(draft.groups[units])) > 1:
        raise InvalidError(
            draft.places[draft.groups[whole[0]]],
            "it has other neurons beside it",
            f"{draft.functions[whole[0]].name} takes a whole layer: export that part as a model of its own",
        )
    parts = [draft.nets(units[due])] if due.any() else []
    if not due.all():
        parts.append(wanted.take(np.flatnonzero(~due)))
    return joined(parts).take(np.argsort(np.argsort(~due, kind="stable"))), functions


def _with_whole_layers(draft: NetworkDraft, units: Tensor) -> Tensor:
    shared = np.array([draft.functions[unit].transfer.whole_layer for unit in units])
    return np.union1d(units, draft.whole_groups(units[shared]))
