"""What a candidate model would have done over the recent history."""

from dataclasses import dataclass

from pi_neuron.config.schema import Config
from pi_neuron.control.binding import bind
from pi_neuron.errors import TooLargeError, UnavailableError
from pi_neuron.network.model import Network
from pi_neuron.service.history.recent import RecentTicks
from pi_neuron.service.models.admission import forward_time
from pi_neuron.simulation.comparison import Comparison, compare
from pi_neuron.simulation.replay import replay

CHART_POINTS = 500
MOST_SECONDS = 30.0  # in the network


@dataclass
class Chart:
    """Evenly spaced rows, for drawing."""

    time: list[float]
    recorded: dict[str, list[float]]
    replayed: dict[str, list[float]]


@dataclass
class Preview(Comparison):
    chart: Chart


def preview(network: Network, config: Config, history: RecentTicks) -> Preview:
    plan, recorded = bind(network, config), history.recent()
    if not len(recorded):
        raise UnavailableError("history", "it is empty", "try again once the loop runs")
    allowed = MOST_SECONDS / len(recorded)
    if (cost := forward_time(plan, len(config.inputs), good_enough=allowed)) > allowed:
        found = f"a preview over {len(recorded):,} rows would take {cost * len(recorded):,.0f}s"
        raise TooLargeError("layers", found, f"the limit is {MOST_SECONDS:g}s; use `pi-neuron replay` on history.csv")
    replayed = replay(recorded, config, plan)
    rows = slice(None, None, -(-len(recorded) // CHART_POINTS))
    before, after = (
        dict(zip(config.outputs, of.values[rows].T.tolist(), strict=True)) for of in (recorded, replayed.rows)
    )
    return Preview(
        **vars(compare(recorded, replayed, config)), chart=Chart(recorded.times[rows].tolist(), before, after)
    )
