"""The package in docs/drivers.md, built, installed and run."""

import re
import subprocess
import sys
from pathlib import Path

from pi_neuron.devices.board.board import Board
from pi_neuron.devices.board.simulated_pins import SimulatedFactory
from pi_neuron.devices.inputs.one_reading import take_reading
from pi_neuron.devices.sampled_input import SampledInput
from tests.daemons import one_layer

PAGE = Path(__file__).parents[2] / "docs/drivers.md"


def test_the_documented_package_adds_an_input_and_an_output(tmp_path, new_daemon):
    source, site = tmp_path / "source", tmp_path / "site"
    for name, text in re.findall(r"```\w+\n# (\S+)\n(.*?)```", PAGE.read_text(), re.DOTALL):
        (source / name).parent.mkdir(exist_ok=True, parents=True)
        (source / name).write_text(text)
    offline = ["--no-deps", "--no-index", "--no-build-isolation"]
    subprocess.run([sys.executable, "-m", "pip", "install", "--quiet", *offline, "--target", site, source], check=True)

    daemon = new_daemon((source / "config.toml").read_text(), one_layer(["speed"], ["lamp"], [[1]], [-1000]))
    daemon.start(env={"PYTHONPATH": str(site)})
    assert daemon.set(speed=1500)["inputs"]["speed"]["value"] == 1500
    assert (daemon.levels(5)[-1], daemon.levels(6)[-1]) == (1, 0)
    assert daemon.stop() == 0
    assert (daemon.levels(5)[-1], daemon.levels(6)[-1]) == (0, 1)


def test_simulation_never_runs_a_reader_that_it_cannot_feed():
    class OnRealHardware(SampledInput):
        def reader(self, kernel):
            raise AssertionError

    board = Board(SimulatedFactory(), simulated=True)
    assert take_reading(OnRealHardware(type="mine", valid=(2, 4)), board) == 3
