"""`pi_neuron.Controller`, as a user calls it."""

import time
from decimal import Decimal
from math import inf, nan

import numpy as np
import pytest

import pi_neuron
from pi_neuron import Controller, InvalidError
from tests.daemons import Daemon, one_layer
from tests.engines import controller_for

CONFIG = """
[inputs.temp]
type = "remote"
calibration = [[0, 1], [10, 11]]
valid = [-20, 90]
max_age = "1h"
[inputs.target]
type = "setting"
initial = 20
valid = [5, 30]
[inputs.door]
type = "digital"
pin = 23
fallback = 0
[inputs.rise]
type = "rate"
of = "temp"
[outputs.heater]
type = "relay"
pin = 17
active_low = true
max_on = "5m"
min_off = "1m"
[[cutoffs]]
output = "heater"
input = "temp"
above = 60
latch = true
"""
THERMOSTAT = one_layer(["temp", "target"], ["heater"], [[-5, 5]], [0])


@pytest.fixture
def files(tmp_path):
    return Daemon(tmp_path, CONFIG, THERMOSTAT)


@pytest.fixture
def heating(files):
    controller = Controller(str(files.config))
    controller.step(0, {"temp": 15})
    assert controller.step(60) == {"heater": 1}
    return controller


def test_the_first_call_is_power_on_and_readings_are_raw(files):
    controller = Controller(files.config)
    assert controller.step(12.0, {"temp": np.float32(15), "door": np.True_}) == {"heater": 0}
    assert controller.reasons == {"heater": "min_off"}
    assert controller.inputs == {"temp": 16, "target": 20, "door": 1, "rise": 0}
    assert (controller.step(71.9), controller.step(72)) == ({"heater": 0}, {"heater": 1})


def test_a_timer_ends_on_the_call_that_names_its_time_at_any_origin(files):
    for origin in (0.1, 1 / 3, -50.7, time.time()):
        controller = Controller(files.config)
        controller.step(origin, {"temp": 15})
        assert controller.step(sum([0.1] * 600, origin) if origin < 1 else origin + 60) == {"heater": 1}


def test_timers_between_two_calls_act_at_their_own_time(heating):
    # On from 60 to 360, and again from 420 to 720.
    assert [heating.step(now)["heater"] for now in (719, 721)] == [1, 0]
    assert heating.causes == {"heater": "Resting after its longest time on of 5m"}


def test_none_faults_at_once_and_an_invalid_reading_is_discarded(heating):
    assert heating.step(61, {"temp": 500}) == {"heater": 1}
    assert heating.step(62, {"temp": None}) == {"heater": 0}
    assert (heating.reasons["heater"], heating.inputs["temp"]) == ("fault", None)


def test_stop_resume_and_override(heating):
    heating.stop()
    assert (heating.outputs, heating.reasons) == ({"heater": 0}, {"heater": "stopped"})
    heating.resume()
    heating.step(100, {"temp": 70})
    heating.step(200, {"temp": 25})
    heating.override("heater", 1, seconds=30)
    assert heating.reasons == {"heater": "cutoff"}
    heating.resume()
    assert (heating.step(229), heating.step(230)) == ({"heater": 1}, {"heater": 0})


def test_a_model_may_be_a_path_or_a_network(files, tmp_path):
    never = pi_neuron.Network(["temp"], [pi_neuron.Layer([[0]], [-9])], ["heater"])
    pi_neuron.save(never, tmp_path / "never.json")
    for model in (never, tmp_path / "never.json", str(tmp_path / "never.json")):
        controller = Controller(files.config, model=model)
        assert [controller.step(now, {"temp": 15}) for now in (0, 100)] == [{"heater": 0}] * 2


@pytest.mark.parametrize(
    ("now", "readings", "words"),
    [
        (70, {"tmep": 1}, "did you mean 'temp'"),
        (70, {"heater": 1}, "no input 'heater'"),
        (70, {3: 1}, "no input '3'"),
        (59, {}, "59 is before"),
        (nan, {}, "time"),
        ("70", {}, "time"),
        (1.7e12, {}, "give seconds"),
        (70, [20.5], "dict"),
        (70, {"door": 0.5}, "0 or 1"),
        (70, {"target": 99}, "5 to 30"),
        (70, {"target": None}, "a setting needs a number"),
        (70, {"rise": 1}, "worked out from temp"),
        *((70, {"temp": value}, "finite number") for value in ("20", nan, inf, 10**400, [1], 1j, Decimal("NaN"))),
    ],
)
def test_a_wrong_call_is_explained_and_changes_nothing(heating, now, readings, words):
    with pytest.raises(InvalidError, match=words):
        heating.step(now, {"target": 5} | readings if isinstance(readings, dict) else readings)
    assert (heating.step(60), heating.inputs["target"]) == ({"heater": 1}, 20)


def test_a_wrong_command_is_explained(files, heating):
    with pytest.raises(InvalidError, match="call step first"):
        Controller(files.config).stop()
    for arguments in (("heatre", 1), ("heater", 0.5), ("heater", 1, 1e6), ("heater", 1, -1), ("heater", "on")):
        with pytest.raises(InvalidError):
            heating.override(*arguments)


def test_arguments_of_the_wrong_type_are_explained(files, heating):
    for arguments in (({"inputs": {}},), (files.config, THERMOSTAT), (heating.network, files.config)):
        with pytest.raises(InvalidError, match="give a file name"):
            Controller(*arguments)
    with pytest.raises(InvalidError, match="no output '0'"):
        heating.override(0, 1)
    with pytest.raises(InvalidError, match="in quotes"):
        controller_for('inputs.1.type = "remote"\noutputs.y.type = "value"').step(0, {1: 2})
