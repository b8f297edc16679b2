"""A stop always gets in, and no stop, latch or trip is lost."""

import os
import shutil
import signal
import socket
import sqlite3
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path

import httpx
import psutil
import pytest

from pi_neuron.daemon.state_folder import RunRecord, StateFolder
from tests.daemon.heater import (
    MODEL,
    OFF,
    ON,
    PIN,
    fill,
    first_at,
    kill_api,
    kill_everything,
    kill_loop,
    on_small_disk,
    wait_for_level,
    wait_for_new_api,
)
from tests.daemons import COMMAND, one_layer, wait_until

CONFIG = """
[inputs.temp]
type = "remote"
[outputs.heater]
type = "digital"
pin = 17
active_low = true
[[cutoffs]]
output = "heater"
input = "temp"
above = 60
latch = true
"""
RELEASING = '[[cutoffs]]\noutput = "heater"\ninput = "temp"\nabove = 40\nrelease = 25\n'


def start_heating(daemon, **options):
    daemon.start(**options).set(temp=20)
    wait_for_level(daemon, ON)
    return daemon


@pytest.fixture
def daemon(new_daemon):
    return start_heating(new_daemon(CONFIG, MODEL))


def latch(daemon):
    daemon.set(temp=70)
    assert daemon.set(temp=20)["latched"]


def heater_at(daemon, temp=20):
    output = daemon.set(temp=temp)["outputs"]["heater"]
    return output["value"], output["reason"]


def power_cut(daemon):
    """Nothing ends in order, and what was only in memory is gone."""
    scratch = daemon.run_record()["scratch"]
    kill_everything(daemon)
    shutil.rmtree(scratch)


def wait_for_disk(daemon, words):
    wait_until(lambda: words in (daemon.state_dir / "holds.copy").read_text())


@pytest.mark.parametrize("command", ["stop", "safe"])
@pytest.mark.parametrize("frozen", ["api", "loop"])
def test_a_local_stop_needs_neither_the_api_nor_a_live_loop(new_daemon, command, frozen):
    daemon = start_heating(new_daemon(CONFIG + '[loop]\nwatchdog = "1m"\n', MODEL))
    os.kill(daemon.api_pid() if frozen == "api" else daemon.loop_pid(), signal.SIGSTOP)
    assert daemon.cli(command).returncode == 0
    assert daemon.levels(PIN)[-1] == OFF
    power_cut(daemon)
    assert heater_at(daemon.start()) == (0, "stopped")


def test_a_stop_waits_for_a_starting_daemon_though_a_reboot_gave_the_last_pid_to_another_process(tmp_path):
    folder = StateFolder(tmp_path)
    folder.acquire()
    folder.write(RunRecord(pid=os.getpid(), boot="an earlier one"))
    assert folder.is_starting()


def test_a_frozen_api_process_is_replaced(daemon):
    api, loop = daemon.api_pid(), daemon.loop_pid()
    os.kill(api, signal.SIGSTOP)
    wait_until(lambda: not psutil.pid_exists(api), 30)
    wait_for_new_api(daemon, api)
    assert (daemon.loop_pid(), daemon.output("heater")) == (loop, (1, "network"))
    assert "the API process missed its watchdog" in daemon.journal()


def test_a_store_that_is_damaged_while_running_ends_the_daemon_safely_and_keeps_the_latch(daemon):
    store = daemon.state_dir / "store.sqlite3"
    api = daemon.api_pid()
    store.write_bytes(b"garbage" * 999)
    os.kill(api, signal.SIGKILL)
    assert (daemon.process.wait(30), daemon.levels(PIN)[-1]) == (1, OFF)
    assert "the store is damaged" in daemon.journal()

    store.unlink()
    daemon.http.close()
    latch(daemon.start())
    assert daemon.stop() == 0
    store.unlink()
    assert heater_at(daemon.start()) == (0, "cutoff")


def test_a_stop_does_not_wait_for_a_locked_store(new_daemon):
    daemon = start_heating(new_daemon(CONFIG + '[inputs.target]\ntype = "setting"\ninitial = 0\n', MODEL))
    with closing(sqlite3.connect(daemon.state_dir / "store.sqlite3")) as db, ThreadPoolExecutor(44) as pool:
        db.executescript("BEGIN; SELECT * FROM memory;")
        waiting = [pool.submit(daemon.http.put, "/api/inputs", json={"target": count}) for count in range(1, 45)]
        time.sleep(0.5)
        daemon.http.post("/api/stop").raise_for_status()
        assert (daemon.levels(PIN)[-1], any(request.done() for request in waiting)) == (OFF, False)
        db.rollback()


@pytest.mark.parametrize("hold", ["stopped", "cutoff"])
def test_a_hold_is_saved_on_a_full_disk(new_daemon, small_disk, hold):
    _, prefix, disk = small_disk
    daemon = start_heating(on_small_disk(new_daemon, small_disk, CONFIG), prefix=prefix)
    wait_for_disk(daemon, "latches")
    fill(disk)
    latch(daemon) if hold == "cutoff" else daemon.http.post("/api/stop").raise_for_status()
    wait_for_disk(daemon, "heater" if hold == "cutoff" else "true")
    power_cut(daemon)
    assert heater_at(daemon.start(prefix=prefix)) == (0, hold)


def test_a_save_that_fails_is_tried_again_and_outlasts_a_restart_meanwhile(daemon):
    wait_for_disk(daemon, "latches")
    blocked = daemon.state_dir / "holds"
    blocked.unlink()
    blocked.mkdir()
    answer = daemon.http.post("/api/stop")
    assert (answer.status_code, "the outputs are stopped" in answer.text) == (507, True)
    assert heater_at(daemon.restart()) == (0, "stopped")
    blocked.rmdir()
    wait_for_disk(daemon, "true")
    power_cut(daemon)
    assert heater_at(daemon.start()) == (0, "stopped")


@pytest.mark.parametrize("end", ["supervisor", "everything"])
def test_a_latch_outlasts_a_frozen_supervisor(daemon, end):
    daemon.process.send_signal(signal.SIGSTOP)
    latch(daemon)
    if end == "everything":
        kill_everything(daemon)
    else:
        scratch = Path(daemon.run_record()["scratch"])
        daemon.stop(signal.SIGKILL)
        wait_until(lambda: not scratch.exists())
    assert heater_at(daemon.start()) == (0, "cutoff")


@pytest.mark.parametrize(("damaged", "reason"), [(["holds"], "cutoff"), (["holds", "holds.copy"], "stopped")])
def test_damaged_files_release_nothing(daemon, damaged, reason):
    latch(daemon)
    assert daemon.stop() == 0
    for name in damaged:
        path = daemon.state_dir / name
        path.write_text(path.read_text().replace("heater", "heated"))
    assert heater_at(daemon.start()) == (0, reason)


def test_a_refused_resume_changes_nothing(daemon):
    daemon.http.post("/api/stop").raise_for_status()
    os.kill(daemon.loop_pid(), signal.SIGSTOP)
    assert daemon.http.post("/api/resume").status_code == 503
    assert heater_at(daemon.restart()) == (0, "stopped")


def send_resume(daemon):
    url = httpx.URL(daemon.url)
    connection = socket.create_connection((url.host, url.port))
    connection.sendall(
        f"POST /api/resume HTTP/1.1\r\nHost: pi\r\nAuthorization: Bearer {daemon.token}\r\n\r\n".encode()
    )
    return connection


def test_an_abandoned_resume_does_nothing(daemon):
    daemon.http.post("/api/stop").raise_for_status()
    api = daemon.api_pid()
    os.kill(api, signal.SIGSTOP)
    send_resume(daemon).close()
    os.kill(api, signal.SIGCONT)
    time.sleep(0.5)
    assert heater_at(daemon) == (0, "stopped")


@pytest.mark.parametrize("slow", ["api", "loop"])
def test_a_resume_that_was_held_up_does_not_undo_a_later_stop(new_daemon, slow):
    daemon = start_heating(new_daemon(CONFIG + '[loop]\nwatchdog = "1m"\n', MODEL))
    pid = daemon.api_pid() if slow == "api" else daemon.loop_pid()
    os.kill(pid, signal.SIGSTOP)
    with send_resume(daemon) as connection:
        time.sleep(0.3)
        assert daemon.cli("stop").returncode == 0
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGCONT)
        assert connection.recv(12)[-3:] in (b"409", b"503")
    assert wait_until(daemon.state)["stopped"]


@pytest.mark.parametrize(
    "edits",
    [
        {"temp": "probe"},
        {"heater": "element"},
        {"temp": "probe", "heater": "element", "above = 60": "above = 80"},
        {"pin = 17": "pin = 27"},
        {"latch = true": ""},
        {CONFIG[CONFIG.index("[[cutoffs]]") :]: ""},
    ],
)
def test_a_latch_holds_its_pin_whatever_is_renamed_moved_or_deleted(daemon, edits):
    latch(daemon)
    assert daemon.stop() == 0
    for path in (daemon.config, daemon.model):
        for old, new in edits.items():
            path.write_text(path.read_text().replace(old, new))
    sensor, since = edits.get("temp", "temp"), time.monotonic()
    for restart in (daemon.start, daemon.restart):
        state = restart().set(**{sensor: 20})
        assert state["latched"] == ["heater:temp:above"]
    assert ON not in [level for pin in (17, 27) for at, level in daemon.events(pin) if at > since]
    (output,) = daemon.http.post("/api/resume").json()["outputs"].values()
    assert (output["value"], daemon.state()["latched"]) == (1, [])


def test_a_latch_waits_for_an_output_that_was_deleted_to_come_back(daemon):
    latch(daemon)
    text = daemon.config.read_text()
    daemon.config.write_text('[outputs.other]\ntype = "value"\n')
    assert daemon.restart().state()["latched"]
    daemon.config.write_text(text)
    assert heater_at(daemon.restart()) == (0, "cutoff")


def test_of_two_alike_cutoffs_only_the_one_that_tripped_stays_latched(new_daemon):
    hotter = '[[cutoffs]]\noutput = "heater"\ninput = "temp"\nabove = 90\nlatch = true\nvalue = 1\n'
    daemon = start_heating(new_daemon(hotter + CONFIG, MODEL))
    latch(daemon)
    for restart in (kill_api, kill_loop, lambda daemon: daemon.restart()):
        restart(daemon)
        assert heater_at(daemon) == (0, "cutoff")


AGAINST_FROST = '[[cutoffs]]\noutput = "heater"\ninput = "temp"\nbelow = 5\nlatch = true\nvalue = 1\n'


@pytest.mark.parametrize(
    ("before", "edited", "value"),
    [
        ((0,), CONFIG + AGAINST_FROST.replace("below = 5", "below = 4"), 0),
        ((0, 70), CONFIG[: CONFIG.index("[[cutoffs]]")], 0),
        ((0,), CONFIG[: CONFIG.index("[[cutoffs]]")], 1),
    ],
    ids=["against a cut-off", "against another old latch", "alone"],
)
def test_an_old_latch_keeps_its_output_on_only_if_nothing_disagrees(new_daemon, before, edited, value):
    daemon = start_heating(new_daemon(CONFIG + AGAINST_FROST, MODEL))
    for temp in before:
        daemon.set(temp=temp)
    daemon.config.write_text('model = "model.json"\n' + edited)
    assert heater_at(daemon.restart(), 70) == (value, "cutoff")


@pytest.mark.parametrize(("command", "status"), [("safe", 0), ("run", 1)])
def test_pins_are_made_safe_after_a_crash_though_the_disk_is_read_only(new_daemon, small_disk, command, status):
    disk, prefix, _ = small_disk
    daemon = start_heating(on_small_disk(new_daemon, small_disk, CONFIG), prefix=prefix)
    kill_everything(daemon)
    # The mount is busy until the last thread of the daemon has gone.
    wait_until(lambda: subprocess.call([*prefix, "mount", "-o", "remount,bind,ro", disk]) == 0)
    arguments = daemon.arguments if command == "run" else ["safe", "--in-use", "--state-dir", disk / "state"]
    result = subprocess.run([*prefix, *COMMAND, *arguments], capture_output=True, text=True, check=False)
    assert (daemon.levels(PIN)[-1], "Read-only" in result.stderr, result.returncode) == (OFF, True, status)


def test_holds_that_root_saves_belong_to_the_owner_of_the_folder(daemon):
    if os.geteuid():
        pytest.skip("needs root")
    latch(daemon)
    kill_everything(daemon)
    for path in daemon.state_dir.glob("holds*"):
        path.unlink()
    for path in (daemon.state_dir, daemon.state_dir / "run.json", Path(daemon.run_record()["scratch"], "holds")):
        os.chown(path, 1234, 1234)
    assert daemon.cli("safe", "--in-use").returncode == 0
    assert [path.stat().st_uid for path in daemon.state_dir.glob("holds*")] == [1234, 1234]


def test_a_latch_of_the_first_release_whose_sensor_was_renamed_stops_the_outputs(daemon):
    assert daemon.stop() == 0
    with closing(sqlite3.connect(daemon.state_dir / "store.sqlite3")) as db, db:
        db.execute("""INSERT OR REPLACE INTO memory VALUES ('latches', '["heater:old:above"]')""")
    assert heater_at(daemon.start()) == (0, "stopped")
    daemon.http.post("/api/resume").raise_for_status()
    assert heater_at(daemon.restart()) == (1, "network")


def after_power_cut(daemon):
    power_cut(daemon)
    daemon.start()


def with_another_threshold(daemon):
    daemon.config.write_text(daemon.config.read_text().replace("above = 40", "above = 41"))
    daemon.restart()


def test_a_trip_outlasts_every_restart_and_costs_no_write(new_daemon):
    daemon = start_heating(new_daemon(CONFIG + RELEASING, MODEL))
    wait_for_disk(daemon, "null")
    written = (daemon.state_dir / "holds").stat().st_mtime_ns
    assert [heater_at(daemon, temp)[0] for temp in (39, 45, 25, 39, 45, 39)] == [1, 0, 1, 1, 0, 0]
    assert (daemon.state_dir / "holds").stat().st_mtime_ns == written
    for restart in (kill_loop, lambda daemon: daemon.restart(), with_another_threshold, after_power_cut):
        restart(daemon)
        assert heater_at(daemon, 39) == (0, "cutoff")
    assert heater_at(daemon, 25) == heater_at(daemon.restart(), 39) == (1, "network")


def test_a_stop_ends_overrides_and_refuses_new_ones(new_daemon):
    daemon = new_daemon(CONFIG, one_layer(["temp"], ["heater"], [[0]], [-9])).start()
    daemon.set(temp=20)
    daemon.http.put("/api/outputs/heater/override", json={"value": 1}).raise_for_status()
    stopped = time.monotonic()
    assert daemon.http.post("/api/stop").json()["outputs"]["heater"]["override"] is None
    assert daemon.http.put("/api/outputs/heater/override", json={"value": 1}).status_code == 409
    daemon.http.post("/api/resume").raise_for_status()
    assert (daemon.output("heater"), daemon.events(PIN)[-1][0]) == ((0, "network"), first_at(daemon, OFF, stopped))
