"""One prediction from named values."""

from collections.abc import Collection, Mapping
from math import isfinite

from pi_neuron.errors import InvalidError, shown, suggest
from pi_neuron.network.model import Network


def predict(network: Network, values: Mapping[str, float], config_inputs: Collection[str]) -> dict[str, float]:
    """Inputs of the config that the model leaves unused may be given, and are ignored."""
    for name in values:
        if name not in config_inputs and name not in network.input_names:
            raise InvalidError("inputs", f"unknown input {shown(name)}", suggest(name, network.input_names))
    if missing := [name for name in network.input_names if name not in values]:
        raise InvalidError("inputs", f"missing {', '.join(missing)}", "give every input of the model")
    results = network.compile()([values[name] for name in network.input_names])
    if not all(map(isfinite, results)):
        raise InvalidError("inputs", "the network's result is not finite", "use smaller values")
    return dict(zip(network.output_names, results, strict=True))
