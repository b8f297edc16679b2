"""A Home Assistant export of a room under a thermostat goes into each command as it is."""

import json
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

import pi_neuron
from tests.daemons import cli

CONFIG = """
[inputs.temp]
type = "remote"
max_age = "5m"
valid = [0, 40]
[outputs.heater]
type = "slow_pwm"
pin = 17
active_low = false
period = "5m"
[[goals]]
hold = "temp"
at = 20
with = ["heater"]
"""
COLUMNS = ["--column", "temp=sensor.study", "--column", "heater=switch.radiator"]
GAIN, LAG, RADIATOR_LAG, STEP = 18, 7200, 600, 10


class Room:
    def __init__(self):
        self.temp, self.radiator, self.noise = 17.0, 0.0, np.random.default_rng(0)

    def advance(self, heater):
        self.radiator += (heater - self.radiator) * STEP / RADIATOR_LAG
        self.temp += (9 + GAIN * self.radiator - self.temp) * STEP / LAG

    def read(self):
        return round(self.temp + self.noise.normal(0, 0.01), 1)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The sensor is read each minute, and drops out once. It is cold and silent for the last hours."""
    room, heater, series = Room(), 0, {"sensor.study": [], "switch.radiator": []}
    for now in range(0, 3 * 86400, STEP):
        if now % 60 == 0:
            temp, target = room.read(), 0 if now > 2.2 * 86400 else 20 if now % 86400 < 60_000 else 17
            heater = 1 if temp < target - 0.4 else 0 if temp > target + 0.4 else heater
            states = "unavailable" if 90_000 < now < 91_000 else temp, "on" if heater else "off"
            for late, (rows, state) in enumerate(zip(series.values(), states, strict=True)):
                if not rows or rows[-1][0] != state:
                    rows.append((state, datetime(2026, 1, 5, tzinfo=UTC) + timedelta(seconds=now + 0.03 * late)))
        room.advance(heater)
    lines = [f"{name},{state},{at:%Y-%m-%dT%H:%M:%S.%f}Z" for name, rows in series.items() for state, at in rows]
    (tmp_path / "history.csv").write_text("\n".join(["entity_id,state,last_changed", *lines]))
    (tmp_path / "config.toml").write_text(CONFIG)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_tune_finds_the_room_and_its_controller_holds_it(folder):
    done = cli("tune", "config.toml", "history.csv", "-o", "model.json", "--json", *COLUMNS)
    assert done.returncode == 0, done.stderr
    plant = json.loads(done.stdout)["goals"][0]["plant"]["heater"]
    assert (plant["gain"], plant["lag"]) == pytest.approx((GAIN, LAG), rel=0.05)
    room, controller, temps = Room(), pi_neuron.Controller("config.toml", "model.json"), []
    for now in range(0, 8 * 3600, STEP):
        room.advance(controller.step(now, {"temp": room.read()} if now % 60 == 0 else {})["heater"])
        temps.append(room.temp)
    assert max(temps) < 20.4
    assert temps[len(temps) // 2 :] == pytest.approx([20] * (len(temps) // 2), abs=0.15)


def test_train_says_what_it_saw_and_replay_finds_no_hole_in_a_silence(folder):
    done = cli("train", "history.csv", "-o", "model.json", "--hidden", "0", "--config", "config.toml", *COLUMNS)
    assert done.returncode == 0, done.stderr
    for words in ("Inputs: temp\nOutputs: heater", "no value of temp", "(the config allows 0 to 40)", "closed loop"):
        assert words in done.stdout
    done = cli("replay", "config.toml", "history.csv", "--model", "model.json", "--json", *COLUMNS)
    assert json.loads(done.stdout)["holes"] == []
    done = cli("replay", "config.toml", "history.csv", "--model", "model.json", "--column", "tmp=study")
    assert "did you mean 'temp'" in done.stderr
