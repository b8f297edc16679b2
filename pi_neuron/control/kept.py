"""The part of the present model that stays when rules or tuning replace some of its outputs."""

from collections.abc import Collection

from pi_neuron.config.schema import Config
from pi_neuron.control.binding import bind
from pi_neuron.control.loading import FilePath, as_network
from pi_neuron.errors import InvalidError
from pi_neuron.network.compose import part_for, require_joinable
from pi_neuron.network.model import Network


def kept_part(config: Config, replaced: Collection[str], model: FilePath | Network | None) -> Network | None:
    """What `model` does for the config's other outputs."""
    others = set(config.outputs).difference(replaced)
    if not (others and model):
        return None
    network = as_network(model)
    if others.isdisjoint(network.output_names):
        return None
    kept = part_for(network, others)
    try:
        bind(kept, config)
        require_joinable(kept)
    except InvalidError as error:
        raise error.within("the present model" if isinstance(model, Network) else model) from None
    return kept
