"""Taking networks apart by output, and setting them side by side. Each output stays the same function of the inputs."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from itertools import count

import numpy as np
from numpy.typing import NDArray

from pi_neuron.errors import InvalidError
from pi_neuron.network.model import Network
from pi_neuron.network.parts import MAX_NAME_LENGTH, Layer, Port


def part_for(network: Network, outputs: Collection[str]) -> Network:
    """The part that gives these outputs, with only the neurons and inputs that they depend on, and with no checks."""
    needed = np.array([name in outputs for name in network.output_names])
    ports, layers = [port for port in network.outputs if port.name in outputs], list[Layer]()
    for layer in reversed(network.layers):
        if layer.activations[0].transfer.whole_layer and not needed.all():
            layers.append(_passing_on(needed))
            needed = np.ones(layer.size, bool)
        used = layer.weights[needed].any(axis=0)
        used[0] |= not used.any()  # even a constant needs a row of weights
        functions = [function for function, keep in zip(layer.activations, needed, strict=True) if keep]
        layers.append(Layer(layer.weights[np.ix_(needed, used)], layer.biases[needed], functions, layer.gain))
        needed = used
    inputs = [port for port, keep in zip(network.inputs, needed, strict=True) if keep]
    return Network(inputs, layers[::-1], ports, period=network.period, precision=network.precision)


def require_joinable(network: Network) -> None:
    """Refuse a network that cannot share its layers with another."""
    for function in (layer.activations[0] for layer in network.layers):
        if function.transfer.whole_layer:
            raise InvalidError(
                ", ".join(network.output_names),
                f"the model works them out with {function.name}, which cannot share a layer with other outputs",
                "train them with another function, such as sigmoid",
            )


def side_by_side(networks: Sequence[Network], reserved: Collection[str] = ()) -> Network:
    """One network with the outputs of all. It runs as often as the quickest of them, and has no checks.

    The first keeps its weights, scaling and gains, and the others' weights are converted to match. A memory is renamed
    if its name is taken or `reserved`. The result is float32 only if all of them are, and they scale inputs alike.
    """
    if len(networks) > 1:
        for network in networks:
            require_joinable(network)
    period = min(network.period or 0.0 for network in networks) or None
    inputs, places = _shared_inputs(networks, reserved, period)
    depth = max(len(network.layers) for network in networks)
    stacks = [_padded(network.layers, depth) for network in networks]

    first = [
        _on_inputs(stack[0], network.inputs, inputs, own)
        for stack, network, own in zip(stacks, networks, places, strict=True)
    ]
    layers = [_stacked(first, np.vstack([layer.weights for layer in first]))]
    for level in list(zip(*stacks, strict=True))[1:]:
        ends = np.cumsum([layer.weights.shape[1] for layer in level])
        rows = [
            np.pad(layer.weights, [(0, 0), (end - layer.weights.shape[1], ends[-1] - end)])
            for layer, end in zip(level, ends, strict=True)
        ]
        layers.append(_stacked(level, np.vstack(rows)))
    outputs = [port for network in networks for port in network.outputs]
    return Network(inputs, layers, outputs, period=period, precision=_finest_precision(networks))


def followed_by(first: Network, second: Network, passed: Mapping[str, str]) -> Network:
    """Feed one network's outputs to another, under the names in `passed`. Its other inputs come from outside.

    The result is float64, because the offsets between the two become part of a layer.
    """
    outputs = [replace(port, name=passed[port.name]) for port in first.outputs]
    front = Network(first.inputs, first.layers, outputs, period=first.period)
    carried = {
        port.name: f"{port.name[:50]} in {index}"
        for index, port in enumerate(second.inputs)
        if port.name not in passed.values()
    }
    if carried:
        beside = _passing_on(np.ones(len(carried), bool))
        front = side_by_side([front, Network(carried, [beside], carried.values(), period=first.period)])
    # An output leaves as `a * scale + offset`, so `a` is that value as an input with the same port would see it.
    places = [front.output_names.index(carried.get(name, name)) for name in second.input_names]
    joint = _on_inputs(second.layers[0], second.inputs, front.outputs, places)
    layers = [*front.layers, joint, *second.layers[1:]]
    return Network(front.inputs, layers, second.outputs, period=first.period)


def _finest_precision(networks: Sequence[Network]) -> str:
    """Where scalings differ, an offset moves into a bias, and float32 would lose a reading's last digits there."""
    scalings = {(port.of or port.name, port.offset, port.scale) for network in networks for port in network.inputs}
    agree = len(scalings) == len({source for source, _, _ in scalings})
    return "float32" if agree and all(network.precision == "float32" for network in networks) else "float64"


def _shared_inputs(
    networks: Sequence[Network], reserved: Collection[str], period: float | None
) -> tuple[list[Port], list[list[int]]]:
    """Each distinct input once, and for each network the places of its own among them."""
    taken = {
        *reserved,
        *(port.name for network in networks for port in network.inputs + network.outputs if not port.of),
    }
    ports, seen = list[Port](), dict[Port, int]()

    def place(port: Port, own_period: float | None) -> int:
        if own_period and own_period != period and port.of and not (port.smoothing or port.delay):
            port = replace(port, delay=own_period)  # it stood for the value one period ago
        meaning = replace(port, name=port.of or port.name, offset=0.0, scale=1.0)
        if meaning not in seen:
            if port.of and port.name in taken:
                names = (f"{port.name[: MAX_NAME_LENGTH - 6]}_{number}" for number in count(2))
                port = replace(port, name=next(name for name in names if name not in taken))
            taken.add(port.name)
            seen[meaning] = len(ports)
            ports.append(port)
        return seen[meaning]

    return ports, [[place(port, network.period) for port in network.inputs] for network in networks]


def _padded(layers: Sequence[Layer], depth: int) -> list[Layer]:
    """Deepen a network with layers that pass its outputs on."""
    return [*layers, *[_passing_on(np.ones(layers[-1].size, bool))] * (depth - len(layers))]


def _passing_on(wanted: NDArray[np.bool_]) -> Layer:
    """A layer that hands on the `wanted` ones of its inputs unchanged."""
    return Layer(np.eye(len(wanted))[wanted], np.zeros(wanted.sum()), "linear")


def _on_inputs(layer: Layer, own: Sequence[Port], shared: Sequence[Port], places: Sequence[int]) -> Layer:
    """Restate a first layer for the shared inputs, which may have other offsets and scales than its own."""
    weights, biases = np.zeros((layer.size, len(shared))), layer.biases.copy()
    for column, port, place in zip(layer.weights.T, own, places, strict=True):
        weights[:, place] += column * (shared[place].scale / port.scale)
        biases += column * (shared[place].offset - port.offset) / port.scale
    return Layer(weights, biases, layer.activation, layer.gain)


def _stacked(layers: Sequence[Layer], weights: np.ndarray) -> Layer:
    gain = layers[0].gain or 1.0
    factors = np.concatenate([np.full(layer.size, layer.gain / gain) for layer in layers])
    biases = np.concatenate([layer.biases for layer in layers])
    functions = [function for layer in layers for function in layer.activations]
    return Layer(weights * factors[:, None], biases * factors, functions, gain)
