"""A model bound by name to a config's inputs and outputs: finished arrays, ready for the loop."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from pi_neuron.config.schema import Config
from pi_neuron.errors import InvalidError, require_known

if TYPE_CHECKING:
    from pi_neuron.network.fast.folded import Folded
    from pi_neuron.network.model import Network


@dataclass(frozen=True)
class BoundModel:
    folded: "Folded"  # takes the config's inputs, in the config's order
    inputs: tuple[int, ...]  # which of them the model uses
    outputs: tuple[int, ...]  # for each of the model's outputs, its place in the config


def bind(network: "Network", config: Config, partial: bool = True) -> BoundModel:
    """With `partial`, the model may omit outputs, which then rest at their safe values."""
    for kind, names, known in (
        ("input", network.input_names, config.inputs),
        ("output", network.output_names, config.outputs),
    ):
        for index, name in enumerate(names):
            require_known(f"{kind}s[{index}]", name, kind, known)
    if not partial and (omitted := omitted_outputs(network, config)):
        advice = "add it, or send ?partial=true (--partial on the command line) to leave it at its safe value"
        raise InvalidError("outputs", f"the model omits {', '.join(omitted)}", advice)
    input_order, output_order = list(config.inputs), list(config.outputs)
    return BoundModel(
        network.fold(input_order),
        tuple(map(input_order.index, network.input_names)),
        tuple(map(output_order.index, network.output_names)),
    )


def omitted_outputs(network: "Network", config: Config) -> list[str]:
    return [name for name in config.outputs if name not in network.output_names]
