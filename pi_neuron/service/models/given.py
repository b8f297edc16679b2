"""What the loop gives the network: the readings with their fallbacks, and the model's own memories."""

from collections.abc import Sequence

from pi_neuron.config.schema import Config
from pi_neuron.control.binding import bind_memories
from pi_neuron.control.proposer import with_fallbacks
from pi_neuron.loop.shared_state import SharedState
from pi_neuron.network.model import Network
from pi_neuron.network.numbers import Array
from pi_neuron.service.history.memories import past_values


def present_values(network: Network | None, config: Config, shared: SharedState) -> dict[str, float]:
    """Every input of the config and every memory of the model. NaN for a fault without a fallback."""
    values = dict(zip(config.inputs, with_fallbacks(config, shared.latest().inputs), strict=True))
    if network and network.memories:
        remembered = shared.memories.latest(bind_memories(network, config))
        values.update(zip(memory_names(network), remembered, strict=True))
    return values


def present_inputs(network: Network, config: Config, shared: SharedState) -> list[float]:
    """What the loop gives the network now, in the model's order. NaN for a fault without a fallback."""
    given = present_values(network, config, shared)
    return [given[name] for name in network.input_names]


def past_memories(network: Network | None, config: Config, shared: SharedState, times: Array) -> Array:
    """A column for each memory, at these monotonic times. NaN where the loop did not step with these memories."""
    return past_values(shared.memories, bind_memories(network, config) if network else (), times)


def memory_names(network: Network | None) -> Sequence[str]:
    return [port.name for port in network.memories] if network else []
