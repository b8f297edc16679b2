"""`pi-neuron safe`, what a start clears up, and one owner for each state folder and pin."""

import json
import os

import pytest

from pi_neuron.daemon.pin_locks import locked_pins
from pi_neuron.daemon.scratch import scratch_folder
from pi_neuron.errors import ConflictError
from pi_neuron.loop.pins import in_safe_order
from tests.daemon.heater import CONFIG, OFF, ON, PIN, heating, kill_everything
from tests.daemons import cli

MOVED = CONFIG.replace("17", "27")
INVERTED = CONFIG.replace("true", "false")


def left_on(new_daemon, edit):
    daemon = heating(new_daemon)
    kill_everything(daemon)
    daemon.config.write_text(edit)
    assert daemon.levels(PIN)[-1] == ON
    return daemon


@pytest.mark.parametrize("edit", ["not TOML", MOVED, INVERTED], ids=["broken", "moved", "inverted"])
def test_safe_with_a_config_follows_the_run_first(new_daemon, edit):
    daemon = left_on(new_daemon, edit)
    assert cli("safe", daemon.config).returncode == 0  # it finds the state folder by itself
    assert daemon.levels(PIN)[-1] == OFF
    assert daemon.levels(27) == ([OFF] if edit == MOVED else [])


def test_safe_in_use_needs_no_config_and_acts_once(new_daemon):
    daemon = left_on(new_daemon, "")
    daemon.config.unlink()
    as_from_systemd = os.environ | {"STATE_DIRECTORY": str(daemon.state_dir)}
    assert cli("safe", "--in-use", env=as_from_systemd).returncode == 0
    levels = daemon.levels(PIN)
    assert levels[-1] == OFF
    assert cli("safe", "--in-use", env=as_from_systemd).returncode == 0
    assert daemon.levels(PIN) == levels


def test_a_start_with_a_broken_config_still_clears_up(new_daemon):
    daemon = left_on(new_daemon, "not TOML")
    assert cli(*daemon.arguments).returncode == 1
    assert daemon.levels(PIN)[-1] == OFF


def test_a_start_clears_up_a_pin_that_is_now_an_input(new_daemon):
    daemon = left_on(new_daemon, MOVED + '[inputs.door]\ntype = "digital"\npin = 17').start()
    assert daemon.levels(PIN)[-1] == OFF


def test_safe_without_a_run_follows_the_config(new_daemon):
    daemon = new_daemon(CONFIG)
    assert cli("safe", daemon.config, "--simulate", "--trace", daemon.trace).returncode == 0
    assert daemon.levels(PIN) == [OFF]
    daemon.config.write_text("not TOML")
    assert cli("safe", daemon.config, "--simulate").returncode == 1


def test_a_pin_that_a_config_may_no_longer_use_is_still_made_safe(new_daemon):
    refused = CONFIG.replace("17", "14")
    daemon = new_daemon(refused)
    assert cli("check", daemon.config).returncode == 1
    assert cli("safe", daemon.config, "--simulate", "--trace", daemon.trace).returncode == 0
    assert daemon.levels(14) == [OFF]

    daemon = left_on(new_daemon, refused)
    file = daemon.state_dir / "run.json"
    record = json.loads(file.read_text())
    record["in_use"][0][0]["pin"] = 15  # as an earlier release could have left it
    file.write_text(json.dumps(record))
    assert cli(*daemon.arguments).returncode == 1
    assert daemon.levels(15) == [OFF]


def test_safe_stops_a_running_daemon_and_a_second_daemon_is_refused(new_daemon):
    daemon = heating(new_daemon)
    events, second = daemon.events(PIN), cli(*daemon.arguments)
    assert second.returncode == 1
    assert f"pid {daemon.process.pid} ({daemon.config}, {daemon.url})" in second.stderr
    assert daemon.cli("safe", "--in-use").returncode == 1
    assert daemon.events(PIN) == events
    assert cli("safe", daemon.config).returncode == 0
    assert (daemon.output("heater"), daemon.levels(PIN)[-1]) == ((0, "stopped"), OFF)


def test_a_locked_pin_names_its_holder_and_is_free_afterwards():
    first, second = 1000 * os.getpid(), 1000 * os.getpid() + 1  # no real pins, which a daemon here may hold
    refusal = pytest.raises(ConflictError, match=f"GPIO{second}: in use by the daemon with pid {os.getpid()}")
    with locked_pins([second]), refusal, locked_pins([first, second]):
        pass
    with locked_pins([first, second]):
        pass


def test_a_pin_that_fails_leaves_no_other_on_and_lets_no_partner_on():
    moved = []
    moves = [(lambda: moved.append("fan on"), 0.0), (lambda: 1 / 0, None), (lambda: moved.append("pump off"), None)]
    with pytest.raises(ZeroDivisionError):
        in_safe_order(moves)
    assert moved == ["pump off"]


def test_going_safe_needs_no_writable_disk(monkeypatch):
    monkeypatch.setenv("RUNTIME_DIRECTORY", "/dev/null")
    with scratch_folder() as scratch:
        assert scratch.is_dir()
