"""The forward pass, as a textbook writes it. The quicker one in `fast/` is tested against this."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from pi_neuron.network.numbers import Array

if TYPE_CHECKING:
    from pi_neuron.network.model import Network
    from pi_neuron.network.parts import Layer


def sigmoid(n: Array) -> Array:
    """The default transfer function, which rises from 0 to 1. The others are in transfer.py."""
    a: Array = 1 / (1 + np.exp(-n))
    return a


def forward(network: "Network", inputs: Sequence[float]) -> Array:
    """The network's outputs for one row of inputs. Each layer's outputs are the next layer's inputs."""
    x = scale_inputs(network, inputs)
    for layer in network.layers:
        x = activate(layer, layer.gain * weighted_sum(layer, x))
    return x * [port.scale for port in network.outputs] + [port.offset for port in network.outputs]


def scale_inputs(network: "Network", inputs: Sequence[float]) -> Array:
    """Bring the inputs from their own units to the small range in which neurons respond."""
    return np.array([(x - port.offset) / port.scale for x, port in zip(inputs, network.inputs, strict=True)])


def weighted_sum(layer: "Layer", x: Array) -> Array:
    """w1 x1 + ... + wk xk + b for each neuron, added in that order. `weights[:, i]` are the weights of input i."""
    return sum(layer.weights[:, i] * x[i] for i in range(len(x))) + layer.biases


def activate(layer: "Layer", n: Array) -> Array:
    """Pass each neuron's net input through its transfer function: a = f(n)."""
    return np.concatenate([f(n[neurons]) for f, neurons in layer.activation_runs])
