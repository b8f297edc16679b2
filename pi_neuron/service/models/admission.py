"""Whether a model may run under a config."""

import time
from dataclasses import dataclass
from pathlib import Path

from pi_neuron.config.schema import Config
from pi_neuron.control.binding import BoundModel, bind
from pi_neuron.control.findings import Proof
from pi_neuron.control.memories import Memory
from pi_neuron.control.proving import DEFAULT_SECONDS, prove_bound
from pi_neuron.errors import InvalidError
from pi_neuron.formats.model import model_json
from pi_neuron.network.model import Network

# The network may use this share of a tick. The rest is for sensors, guards and pins, and a margin for a busy machine.
SHARE_OF_A_TICK = 0.5


@dataclass(frozen=True)
class Admitted:
    network: Network
    bound: BoundModel
    proof: Proof


def admit(network: Network, config: Config, partial: bool = True, seconds: float = DEFAULT_SECONDS) -> Admitted:
    """Refuse a model that does not fit the config, is too slow, or is not proved within `seconds`."""
    return Admitted(network, fit(network, config, partial), prove_bound(config, network, seconds).require())


def fit(network: Network, config: Config, partial: bool = True) -> BoundModel:
    """Bind a model to the config, and refuse it if it is too slow for the rate."""
    bound = bind(network, config, partial)
    allowed = SHARE_OF_A_TICK / config.loop.rate
    if (cost := forward_time(bound, len(config.inputs), good_enough=allowed)) > allowed:
        raise InvalidError(
            "layers",
            f"too slow for rate = {config.loop.rate:g}: a pass takes {cost * 1e6:,.0f} µs here",
            f"it may take {allowed * 1e6:,.0f} µs, so shrink it or use a rate under {SHARE_OF_A_TICK / cost:,.0f}",
        )
    return bound


def bind_file(path: Path, config: Config) -> tuple[Network, BoundModel]:
    """Load a model file and bind it to the config, without timing or proving it."""
    network = model_json.load(path)
    try:
        return network, bind(network, config)
    except InvalidError as error:
        raise error.within(path) from None


def forward_time(bound: BoundModel, input_count: int, good_enough: float = 0.0) -> float:
    """Time a pass, with its memories. The best of several counts, so a busy machine does not make it look slow."""
    step, readings = bound.folded.compile(), [0.5] * input_count
    memories, best = [Memory(each) for each in bound.memories], float("inf")
    for now in range(20):
        started = time.perf_counter()
        for memory in memories:
            memory.note(now % 2, now)
        step(readings + [memory.at(now) for memory in memories])
        best = min(best, time.perf_counter() - started)
        if best <= good_enough:
            break
    return best
