"""The sensors' process, in a daemon that takes its board for real: its /sys is a folder, and its pins are mocks."""

import os
import signal
import sys
import time

import psutil
import pytest

from tests import daemons
from tests.daemons import is_alive, one_layer, wait_until
from tests.devices.sensor_tree import SensorTree, scratchpad

LAUNCHER = """
import pathlib, runpy, sys
from pi_neuron.devices.board import kernel
from pi_neuron.devices.board import lgpio_pins
from pi_neuron.devices.board import simulated_pins
kernel.ROOT = pathlib.Path(sys.argv.pop(1))
trace = pathlib.Path(sys.argv.pop(1))
lgpio_pins.open_factory = lambda _: simulated_pins.SimulatedFactory(trace)
runpy.run_module("pi_neuron", run_name="__main__")
"""
HEATER = 26
CONFIG = f"""
outputs.heater = {{ type = "digital", pin = {HEATER}, needs = [] }}
[inputs]
tank = {{ type = "ds18b20", pin = 22, every = "50ms", max_age = "1s", median = 3 }}
air = {{ type = "iio", device = "dht22", channel = "temp", every = "50ms", max_age = "1s" }}
"""
PROBE = "28-0316a2794c1f"


@pytest.fixture
def tree(tmp_path):
    return SensorTree(tmp_path.resolve() / "root")


@pytest.fixture
def daemon(new_daemon, tree, monkeypatch):
    tree.probe(PROBE, scratchpad(21))
    daemon = new_daemon(CONFIG, one_layer(["tank"], ["heater"], [[0]], [10]))
    monkeypatch.setattr(daemons, "COMMAND", [sys.executable, "-c", LAUNCHER, str(tree.root), str(daemon.trace)])
    daemon.arguments = ["run", daemon.config, "--state-dir", daemon.state_dir, "--port", "0"]
    daemon.start()
    wait_until(lambda: daemon.output("heater")[0] == 1)
    return daemon


def value(daemon, name):
    return daemon.state()["inputs"][name]["value"]


def sensor_process(daemon):
    others = (daemon.loop_pid(), daemon.api_pid())
    (process,) = (child for child in psutil.Process(daemon.process.pid).children() if child.pid not in others)
    return process


def test_a_hung_sensor_delays_nothing_and_recovers(daemon, tree):
    wait_until(lambda: "input air fault" in daemon.journal())
    assert "dtoverlay=dht11,gpiopin=4" in daemon.journal()
    file = tree.dht(0, 4, in_temp_input=5000) / "in_temp_input"
    wait_until(lambda: value(daemon, "air") == 5)

    hung = file.with_name("hung")
    os.mkfifo(hung)
    with hung.open("r+b", buffering=0):  # a read of it waits for as long as this is open
        hung.replace(file)
        wait_until(lambda: value(daemon, "air") is None)
        tree.probe(PROBE, scratchpad(30))
        wait_until(lambda: value(daemon, "tank") == 30)
        hung.write_text("-2500\n")
        hung.replace(file)
        time.sleep(0.3)
        assert value(daemon, "air") is None
    wait_until(lambda: value(daemon, "air") == -2.5)
    assert daemon.levels(HEATER)[-1] == 1 and daemon.levels(HEATER).count(1) == 1


def test_an_unplugged_probe_makes_the_heater_safe_until_it_is_back(daemon, tree):
    tree.probe(PROBE, "")
    wait_until(lambda: daemon.output("heater") == (0, "fault"))
    wait_until(lambda: f"input tank fault: no valid reading for 1s ({PROBE}: its reply is empty" in daemon.journal())
    tree.probe(PROBE, scratchpad(-0.5))
    wait_until(lambda: daemon.output("heater")[0] == 1)
    assert value(daemon, "tank") == -0.5


def test_the_process_holds_nothing_and_is_replaced(daemon, tree):
    process, loop = sensor_process(daemon), daemon.loop_pid()
    assert not [file for file in process.open_files() if file.fd > 2 and str(tree.root) not in file.path]
    assert [connection.laddr for connection in process.net_connections("all")] == [""]  # the feed
    process.kill()
    tree.probe(PROBE, scratchpad(30))
    wait_until(lambda: value(daemon, "tank") == 30)
    assert daemon.loop_pid() == loop


def test_a_frozen_process_is_a_fault_and_a_new_loop_gets_a_new_one(daemon):
    process = sensor_process(daemon)
    process.suspend()
    wait_until(lambda: daemon.output("heater") == (0, "fault"))
    os.kill(daemon.loop_pid(), signal.SIGKILL)
    wait_until(lambda: daemon.output("heater")[0] == 1)
    assert not is_alive(process)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_it_ends_with_the_supervisor(daemon, number):
    family = psutil.Process(daemon.process.pid).children()
    daemon.stop(number)
    wait_until(lambda: not any(map(is_alive, family)))
    assert daemon.levels(HEATER)[-1] == 0


def test_an_unplugged_simulated_sensor_gets_no_advice_for_a_real_board(new_daemon):
    sensor = '[inputs.air]\ntype = "iio"\ndevice = "bme280"\nchannel = "temp"\nevery = "20ms"\nmax_age = "500ms"\n'
    daemon = new_daemon(sensor + '[outputs.led]\ntype = "digital"\npin = 17\n').start()
    daemon.set(air=None)
    wait_until(lambda: "it is simulated" in daemon.journal())
    assert "config.txt" not in daemon.journal()
