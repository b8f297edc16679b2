"""Each neuron's value and each input's influence, for the dashboard. The loop computes none of this."""

from dataclasses import dataclass
from math import isfinite

import numpy as np

from pi_neuron.config.schema import Config
from pi_neuron.devices.driver import Input
from pi_neuron.network.forward import activate, scale_inputs, weighted_sum
from pi_neuron.network.model import Network
from pi_neuron.network.numbers import Array
from pi_neuron.network.parts import Layer, Port

MOST_NEURONS_SHOWN = 2000
# A neuron is saturated when its slope is below this share of the steepest that its function has.
SATURATION = 0.02


@dataclass
class LayerActivity:
    net: list[float]  # before the gain
    out: list[float]
    slope: list[float]  # of `out` against `net`
    saturated: list[bool]


@dataclass
class Neurons:
    digest: str
    inputs: list[float]  # in the model's order
    scaled: list[float]
    layers: list[LayerActivity] | None  # none for a very large network
    influence: dict[str, dict[str, float]]  # on each output, of a typical change in each input


def look_inside(network: Network, config: Config, inputs: list[float]) -> Neurons | None:
    """Run the textbook forward pass and keep each layer's values. None if an input has no finite value."""
    if not all(map(isfinite, inputs)):
        return None
    with np.errstate(all="ignore"):
        scaled = scale_inputs(network, inputs)
        layers: list[LayerActivity] | None = None
        if sum(layer.size for layer in network.layers) <= MOST_NEURONS_SHOWN:
            layers, arriving = [], scaled
            for layer in network.layers:
                layers.append(_activity(layer, arriving))
                arriving = np.array(layers[-1].out)
        return Neurons(network.digest, inputs, scaled.tolist(), layers, _influence(network, config, inputs))


def _activity(layer: Layer, arriving: Array) -> LayerActivity:
    """One layer of the forward pass, with each neuron's slope and whether it is saturated."""
    net = weighted_sum(layer, arriving)
    out = activate(layer, layer.gain * net)
    slope, steepest = np.empty_like(net), np.empty_like(net)
    for function, neurons in layer.activation_runs:
        slope[neurons] = function.derivative(layer.gain * net[neurons], out[neurons])
        steepest[neurons] = function.steepness
    saturated = np.abs(slope) < SATURATION * steepest
    return LayerActivity(net.tolist(), out.tolist(), (slope * layer.gain).tolist(), saturated.tolist())


def _influence(network: Network, config: Config, inputs: list[float]) -> dict[str, dict[str, float]]:
    """How far each output moves for a typical change in each input.

    This is a finite difference, because the derivative is near zero for every input when neurons are saturated.
    """
    parts = (config.inputs.get(port.of or port.name) for port in network.inputs)
    ends = np.array([_typical_change(*each) for each in zip(parts, network.inputs, inputs, strict=True)])
    low, high = (network.predict(np.where(np.eye(len(inputs), dtype=bool), end, inputs)) for end in ends.T)
    changes = zip(network.output_names, (high - low).T.tolist(), strict=True)
    return {output: dict(zip(network.input_names, change, strict=True)) for output, change in changes}


def _typical_change(part: Input | None, port: Port, value: float) -> tuple[float, float]:
    """Return the two ends of a typical change. `part` is the input or a memory's source; None if that is an output."""
    if part and part.switched:
        return 0.0, 1.0
    valid = part.valid_range if part else (0.0, 1.0)
    step = (valid[1] - valid[0]) / 10 if valid and port.scale == 1 else abs(port.scale)
    return value - step / 2, value + step / 2
