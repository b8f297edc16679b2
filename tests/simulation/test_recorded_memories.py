"""A model with memories replays exactly, wherever its recording begins."""

import random
from math import nan

import pytest

from pi_neuron import Layer, Network, Port
from pi_neuron.config.load import parse_config
from pi_neuron.control.binding import bind
from pi_neuron.devices.board.board import Board
from pi_neuron.devices.board.simulated_pins import SimulatedFactory
from pi_neuron.formats.table.reader import parse_table
from pi_neuron.holds.live import LiveHolds
from pi_neuron.holds.saved import Holds
from pi_neuron.loop import clock, messages
from pi_neuron.loop.pins import OpenPins
from pi_neuron.loop.shared_state import SharedState
from pi_neuron.loop.ticker import Ticker
from pi_neuron.service.history.recent import RecentTicks
from pi_neuron.simulation.comparison import compare
from pi_neuron.simulation.from_table import recording_from
from pi_neuron.simulation.replay import replay

RATE = 8
PULSED = {"type": "slow_pwm", "pin": 17, "active_low": False, "period": "2s", "min_on": "0.25s", "min_off": "0.25s"}
CONFIG = parse_config(
    {
        "loop": {"rate": RATE},
        "inputs": {"temp": {"type": "remote", "smoothing": "1s"}, "outside": {"type": "remote", "fallback": 0.5}},
        "outputs": {"heater": PULSED, "fan": {"type": "value", "slew": 0.2}},
    }
)


def controller(period, **heater_memory):
    memories = [
        Port("heater_lately", of="heater", **heater_memory or {"smoothing": 6}),
        Port("temp_lately", of="temp", smoothing=3),
        Port("outside_lately", of="outside", smoothing=0.1),
    ]
    layer = Layer([[-0.3, 0.1, 1, 0.1, 0.1], [1, 0, -1, -1, 2]], [0.05, 0], "linear")
    return bind(Network(["temp", "outside", *memories], [layer], ["heater", "fan"], period=period), CONFIG)


def record(model, folder):
    """Run the loop's ticks for 40 s of a fake clock, a little late, with readings and faults in between."""
    rng, shared, start = random.Random(0), SharedState(CONFIG), clock.now() + 1
    pins = OpenPins(CONFIG, Board(SimulatedFactory(), simulated=True))
    ticker = Ticker(CONFIG, pins, shared, LiveHolds.create(folder, [], Holds()), start)
    ticker.obey(messages.Restore(messages.Load(1, model), messages.SetInputs({0: 0.0, 1: 0.0})), start)
    for tick in range(1, 40 * RATE):
        ticker.tick(start + tick / RATE + rng.randrange(8) / 1024, 0.0)
        if rng.random() < 0.2:
            now, index = start + (tick + 0.5) / RATE, rng.randrange(2)
            ticker.obey(messages.SetInputs({index: None if rng.random() < 0.25 else rng.uniform(-1, 1)}), now)
            ticker.tick(now, nan)
    history = RecentTicks(CONFIG, shared)
    return history, history.ticks(after=0.0)


def replayed_from(row, history, rows, model):
    text = b"".join(history.recording(rows[row:], 1_800_000_000.0).to_csv(CONFIG))
    recorded = recording_from(parse_table(text, "history.csv"), CONFIG, "history.csv")
    return compare(recorded, replay(recorded, CONFIG, model), CONFIG)


@pytest.mark.parametrize("period", [None, 1.25])
def test_it_replays_exactly_from_any_row(period, tmp_path):
    model = controller(period)
    history, rows = record(model, tmp_path)
    for row in range(0, 280, 7):
        report = replayed_from(row, history, rows, model)
        assert ([output.largest_difference for output in report.outputs.values()], report.notes) == ([0, 0], []), row
        assert report.outputs["heater"].recorded.switches > 2


@pytest.mark.parametrize(("recorded", "candidate"), [({"delay": 3}, {"delay": 3}), ({}, {"smoothing": 7})])
def test_the_report_says_when_a_memory_had_to_start_afresh(recorded, candidate, tmp_path):
    history, rows = record(controller(1.25, **recorded), tmp_path)
    (note,) = replayed_from(100, history, rows, controller(1.25, **candidate)).notes
    assert "starts afresh" in note
