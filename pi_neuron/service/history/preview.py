"""What a candidate model would have done over the recent history."""

from dataclasses import dataclass

from pi_neuron.config.schema import Config
from pi_neuron.control.binding import bind
from pi_neuron.errors import TooLargeError, UnavailableError
from pi_neuron.network.model import Network
from pi_neuron.service.models.admission import forward_time
from pi_neuron.simulation.comparison import Comparison, compare
from pi_neuron.simulation.recording import Recording
from pi_neuron.simulation.replay import replay

CHART_POINTS = 500
MOST_SECONDS = 30.0  # in the network
MOST_NUMBERS = 6_000_000  # that a replay keeps of the steps that timers make between the rows


@dataclass
class Chart:
    """Evenly spaced rows, for drawing."""

    time: list[float]
    recorded: dict[str, list[float]]
    replayed: dict[str, list[float]]


@dataclass
class Preview(Comparison):
    chart: Chart


def preview(network: Network, config: Config, recorded: Recording) -> Preview:
    bound = bind(network, config)
    if not len(recorded):
        raise UnavailableError("history", "it is empty", "try again once the loop runs")
    allowed = MOST_SECONDS / len(recorded)
    if (cost := forward_time(bound, len(config.inputs), good_enough=allowed)) > allowed:
        found = f"a preview over {len(recorded):,} rows would take {cost * len(recorded):,.0f}s"
        raise TooLargeError("layers", found, f"the limit is {MOST_SECONDS:g}s; use `pi-neuron replay` on history.csv")
    most_steps = min(MOST_NUMBERS / (1 + 3 * len(config.outputs)), MOST_SECONDS / max(cost, 1e-9))
    replayed = replay(recorded, config, bound, most_steps)
    rows = slice(None, None, -(-len(recorded) // CHART_POINTS))
    before, after = (
        dict(zip(config.outputs, of.values[rows].T.tolist(), strict=True)) for of in (recorded, replayed.rows)
    )
    return Preview(
        **vars(compare(recorded, replayed, config)), chart=Chart(recorded.times[rows].tolist(), before, after)
    )
