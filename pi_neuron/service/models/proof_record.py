"""Records that the current version was proved, so that the next start need not prove it again on a busy machine."""

import hashlib

import pi_neuron
from pi_neuron.config.schema import Config
from pi_neuron.control.domain import requirement_domain
from pi_neuron.network.model import Network
from pi_neuron.service.store import Store

KEY = "proved"


def record_of(network: Network, config: Config) -> dict[str, str]:
    """Return a hash to store for a proved model. It covers the model, the requirements, the ranges and the release."""
    if not config.requirements:
        return {}
    claims = [(each.text, requirement_domain(network, config, each)) for each in config.requirements]
    return {KEY: hashlib.sha256(repr((pi_neuron.__version__, network.digest, claims)).encode()).hexdigest()}


def is_on_record(network: Network, config: Config, store: Store) -> bool:
    return all(store.recall(key) == value for key, value in record_of(network, config).items())
