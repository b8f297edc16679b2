"""What every input type promises, checked on a simulated board and in a running daemon."""

import json
import re
import time
import tomllib
from math import isnan
from pathlib import Path

import psutil
import pytest

from pi_neuron.config.schema import Config
from pi_neuron.control.readings import Readings
from pi_neuron.devices.board.board import BoardChoice
from pi_neuron.devices.inputs.derived import DerivedInput
from pi_neuron.devices.inputs.mcp3xxx import CHIPS
from pi_neuron.devices.inputs.one_reading import take_reading
from pi_neuron.devices.registry import INPUTS
from pi_neuron.devices.sampled_input import PeriodicInput
from pi_neuron.errors import InvalidError
from pi_neuron.loop.pins import OpenPins
from pi_neuron.timing import TickGrid
from tests.daemons import wait_until

# For each type: its options, values to set, and its resolution.
EXAMPLES = {
    "digital": ({"pin": 5}, [1, 0], 0),
    "ds18b20": ({}, [-0.5, 0, 23.3, 124], 1 / 16),
    "iio": ({"device": "bme280", "channel": "pressure"}, [987.65, 1020], 0.001),
    "hwmon": ({"device": "sht3x", "channel": "humidity1", "address": 0x45}, [0, 61.234, 100], 0.001),
    "cpu_temperature": ({}, [61.5, 40], 0.001),
    "time_of_day": ({}, [0, 6.5, 23.99], 1 / 3600),
    "distance": ({"trigger": 23, "echo": 24}, [0.02, 1.2345, 4], 0.0001),
    "pulse_rate": ({"pin": 6, "pulses_per_unit": 7.5}, [2, 0, 400, 13.37], 0.0001),
    "rotary": ({"a": 20, "b": 21}, [3, -40, 0], 0),
    **{name: ({"channel": chip.channels - 1}, [0, 0.3, 1], 2**-chip.bits) for name, chip in CHIPS.items()},
}
# These have no part to read.
PARTLESS = {"remote": {}, "setting": {"initial": 1}, "previous": {"of": "x"}, "rate": {"of": "x"}}
# A cut wire looks like a part at rest.
SILENT_WHEN_CUT = {"digital", "pulse_rate", "rotary"}

every_sensor = pytest.mark.parametrize("kind", EXAMPLES)


def options_of(kind, **more):
    return {"type": kind} | EXAMPLES[kind][0] | more


@pytest.fixture
def board(tmp_path):
    board = BoardChoice(simulated=True).open(tmp_path)
    yield board
    board.close()


class Bench:
    def __init__(self, board, options):
        config = Config.parse({"inputs": {"x": options}, "outputs": {"y": {"type": "value"}}})
        self.part, self.faults = config.inputs["x"], []
        self.readings = Readings(
            [self.part], TickGrid(50, time.monotonic()), lambda _, cause: self.faults.append(cause)
        )
        self.pins = OpenPins(config, board)
        self.pins.open_inputs(self.readings, lambda: None)

    def value(self, later=0.0):
        self.readings.update(time.monotonic() + later)
        return self.readings.values[0]

    def set(self, value):
        self.pins.stimulate(0, value)
        return self.value()


def test_every_registered_type_is_covered():
    assert INPUTS.built_in.keys() == EXAMPLES.keys() | PARTLESS.keys()
    for kind, options in PARTLESS.items():
        part = INPUTS.parse({"type": kind} | options)
        assert (part.settable or isinstance(part, DerivedInput)) and not part.pins()


@every_sensor
def test_it_starts_valid_and_follows_at_once(board, kind):
    bench, (_, values, resolution) = Bench(board, options_of(kind)), EXAMPLES[kind]
    assert not isnan(bench.value())
    assert [bench.set(value) for value in values] == pytest.approx(values, abs=resolution)


@pytest.mark.parametrize("kind", sorted(EXAMPLES.keys() - {"digital"}))
def test_it_starts_inside_a_narrow_valid_range_and_cannot_freeze_outside(board, kind):
    centre = EXAMPLES[kind][1][0] or EXAMPLES[kind][1][1]
    bench = Bench(board, options_of(kind, valid=[centre - 0.01, centre + 0.01]))
    assert bench.value() == pytest.approx(centre, abs=0.01)
    bench.set(centre + 1)
    assert isnan(bench.value(later=bench.part.max_age))


@pytest.mark.parametrize("kind", sorted(EXAMPLES.keys() - SILENT_WHEN_CUT))
def test_unplugged_it_faults_with_a_cause_and_recovers(board, kind):
    bench, (_, values, resolution) = Bench(board, options_of(kind)), EXAMPLES[kind]
    bench.set(None)
    bench.set(None)
    assert isnan(bench.value(later=bench.part.max_age))
    assert ";" in bench.faults[0] and "Error" not in bench.faults[0]
    assert bench.set(values[1]) == pytest.approx(values[1], abs=resolution)
    assert bench.faults[1:] == [None]


@every_sensor
def test_no_number_breaks_its_simulation(board, kind):
    bench = Bench(board, options_of(kind))
    for value in (1.7e308, -1.7e308, 5e-324):
        assert bench.part.accepts(bench.set(value))


@every_sensor
def test_one_reading_is_valid(board, kind):
    part = INPUTS.parse(options_of(kind))
    assert part.accepts(take_reading(part, board))


@pytest.mark.parametrize("kind", [kind for kind in EXAMPLES if issubclass(INPUTS.driver(kind), PeriodicInput)])
def test_max_age_follows_every(kind):
    part = INPUTS.parse(options_of(kind))
    assert part.valid_range and part.max_age >= 5 * part.every
    assert INPUTS.parse(options_of(kind, every="1m")).max_age == 300
    with pytest.raises(InvalidError, match="max_age: 10s runs out between two readings"):
        INPUTS.driver(kind).parse(options_of(kind, every="1m", max_age="10s"))


def test_a_daemon_shows_each_value_in_its_answer_and_rests_without_writing(new_daemon):
    kinds = [kind for kind in EXAMPLES if kind not in CHIPS] + ["mcp3008"]
    tables = (
        f"[inputs.{kind}]\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in options_of(kind).items())
        for kind in kinds
    )
    daemon = new_daemon("".join(tables) + '[outputs.y]\ntype = "value"\n').start()
    assert None not in [each["value"] for each in daemon.state()["inputs"].values()]
    inputs = daemon.set(**{kind: EXAMPLES[kind][1][1] for kind in kinds})["inputs"]
    for kind in kinds:
        assert inputs[kind]["value"] == pytest.approx(EXAMPLES[kind][1][1], abs=EXAMPLES[kind][2]), kind

    loop = psutil.Process(daemon.loop_pid())
    written = loop.io_counters().write_bytes, daemon.trace.read_text()
    time.sleep(1.5)
    assert (loop.io_counters().write_bytes, daemon.trace.read_text()) == written
    assert "fault" not in daemon.journal()

    daemon.set(distance=None)
    wait_until(lambda: "no pulse follows the trigger" in daemon.journal())
    wait_until(lambda: daemon.state()["inputs"]["distance"]["value"] is None)  # a tick logs before it publishes


def test_each_documented_recipe_runs_and_shows_the_lines_that_it_needs(board):
    page = (Path(__file__).parents[2] / "docs/sensors.md").read_text()
    recipes = re.findall(r"```toml\n(.*?)```", page, re.DOTALL)
    assert len(recipes) > 10
    for recipe in recipes:
        (options,) = tomllib.loads(recipe)["inputs"].values()
        part = INPUTS.parse(options)
        assert part.accepts(take_reading(part, board))
        assert all(line in page for line in part.boot_lines())
