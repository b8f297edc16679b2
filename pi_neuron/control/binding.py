"""A model bound by name to a config's inputs and outputs: arrays that the loop can run."""

from dataclasses import dataclass
from typing import TYPE_CHECKING
from zlib import crc32

from pi_neuron.config.schema import Config
from pi_neuron.control.memories import BoundMemory
from pi_neuron.errors import InvalidError, require_known, shown

if TYPE_CHECKING:
    from pi_neuron.network.fast.folded import Folded
    from pi_neuron.network.model import Network
    from pi_neuron.network.parts import Port


@dataclass(frozen=True)
class BoundModel:
    folded: "Folded"  # takes the config's inputs, in the config's order, and then the memories
    inputs: tuple[int, ...]  # which of the config's inputs the model uses, itself or through a memory
    outputs: tuple[int, ...]  # for each of the model's outputs, its place in the config
    memories: tuple[BoundMemory, ...]
    period: float | None

    @property
    def is_timed(self) -> bool:
        """Whether its proposals depend on time, as well as on the present readings."""
        return bool(self.memories or self.period)


def bind(network: "Network", config: Config, partial: bool = True) -> BoundModel:
    """With `partial`, the model may omit outputs, which then rest at their safe values."""
    signals = [*config.inputs, *config.outputs]
    for index, port in enumerate(network.inputs):
        if port.of is None:
            require_known(f"inputs[{index}]", port.name, "input", config.inputs)
        elif port.name in signals:
            found = f"the memory {shown(port.name)} has a name that the config uses"
            raise InvalidError(f"inputs[{index}].name", found, "give it a name of its own")
        else:
            require_known(f"inputs[{index}].of", port.of, "input or output", signals)
    for index, name in enumerate(network.output_names):
        require_known(f"outputs[{index}]", name, "output", config.outputs)
    if not partial and (omitted := omitted_outputs(network, config)):
        advice = "add it, or send ?partial=true (--partial on the command line) to leave it at its safe value"
        raise InvalidError("outputs", f"the model omits {', '.join(omitted)}", advice)
    input_order, output_order = list(config.inputs), list(config.outputs)
    sources = dict.fromkeys(port.of or port.name for port in network.inputs)
    return BoundModel(
        network.fold(input_order + [port.name for port in network.memories]),
        tuple(input_order.index(name) for name in sources if name in config.inputs),
        tuple(map(output_order.index, network.output_names)),
        bind_memories(network, config),
        network.period,
    )


def bind_memories(network: "Network", config: Config) -> tuple[BoundMemory, ...]:
    return tuple(_bind_memory(port, network.period, config) for port in network.memories)


def _bind_memory(port: "Port", period: float | None, config: Config) -> BoundMemory:
    source = port.of or port.name
    part = config.inputs.get(source)
    delay = port.delay if port.delay or port.smoothing else period or 1 / config.loop.rate
    return BoundMemory(
        label=crc32(f"{source} {float(port.smoothing)} {float(delay)}".encode()),
        source=list(config.inputs if part else config.outputs).index(source),
        of_output=part is None,
        smoothing=port.smoothing,
        delay=delay,
        is_sampled=bool(part and part.smoothing),
    )


def omitted_outputs(network: "Network", config: Config) -> list[str]:
    return [name for name in config.outputs if name not in network.output_names]
