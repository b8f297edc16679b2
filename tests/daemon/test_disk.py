"""A damaged store, a full disk, and kills in the middle of a save."""

import itertools
import os
import random
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx
import psutil

from tests.daemon.heater import (
    CONFIG,
    MODEL,
    OFF,
    ON,
    PIN,
    fill,
    heating,
    kill_api,
    kill_everything,
    kill_loop,
    on_small_disk,
)
from tests.daemons import COMMAND, cli, one_layer, wait_until


def model_with(bias):
    return one_layer(["temp"], ["heater"], [[0]], [bias])


def running_bias(daemon, path="/api/model"):
    return daemon.http.get(path).raise_for_status().json()["layers"][0]["biases"][0]


def test_a_damaged_store_is_refused_and_kept(new_daemon):
    daemon = heating(new_daemon)
    daemon.http.put("/api/model", json=model_with(12345.5)).raise_for_status()
    assert daemon.stop() == 0
    store = daemon.state_dir / "store.sqlite3"
    whole = store.read_bytes()
    for damaged in (b"garbage" * 999, b"", whole[: len(whole) // 2], whole.replace(b"12345.5", b"12345.7")):
        store.write_bytes(damaged)
        daemon.trace.unlink()
        result = cli(*daemon.arguments)
        assert result.returncode == 1
        assert f"{store}: the store is damaged" in result.stderr
        assert store.read_bytes() == damaged
        assert set(daemon.levels(PIN)) == {OFF}


def test_a_full_disk_is_a_clear_error_and_control_goes_on(new_daemon, small_disk):
    _, prefix, disk = small_disk
    daemon = on_small_disk(new_daemon, small_disk).start(prefix=prefix)
    daemon.http.put("/api/model", json=model_with(2)).raise_for_status()
    fill(disk)
    for path, body in (("/api/model", model_with(3)), ("/api/inputs", {"temp": 5})):
        response = daemon.http.put(path, json=body)
        assert response.status_code >= 500
        assert "free space" in response.text
    kill_everything(daemon)
    daemon.start(prefix=prefix)
    assert (running_bias(daemon), daemon.state()["inputs"]["temp"]["value"], daemon.levels(PIN)[-1]) == (2, 20, ON)

    daemon.http.post("/api/stop").raise_for_status()
    for restart in (kill_api, kill_loop):
        restart(daemon)
        assert daemon.output("heater") == (0, "stopped")
    (disk / "filler").unlink()
    assert daemon.http.put("/api/model", json=model_with(3)).json()["version"] == 3


def test_a_first_start_on_a_full_disk_says_so_and_leaves_no_damage(new_daemon, small_disk):
    _, prefix, disk = small_disk
    daemon = on_small_disk(new_daemon, small_disk)
    fill(disk)
    result = subprocess.run([*prefix, *COMMAND, *daemon.arguments], capture_output=True, text=True, timeout=60)
    assert result.returncode == 1
    assert "free space" in result.stderr
    assert "Traceback" not in result.stderr
    assert set(daemon.levels(PIN)) == {OFF}
    (disk / "filler").unlink()
    assert daemon.start(prefix=prefix).output("heater") == (1, "network")


def test_an_idle_daemon_writes_nothing(new_daemon):
    daemon = heating(new_daemon)
    supervisor = psutil.Process(daemon.process.pid)

    def written():
        files = {path: path.stat().st_mtime_ns for path in daemon.folder.rglob("*")}
        return files, [process.io_counters().write_chars for process in (supervisor, *supervisor.children())]

    time.sleep(0.3)
    before = written()
    time.sleep(2)
    assert written() == before
    daemon.state()
    assert written()[0] == before[0]


# The daemon as ever, but quick to come back: no pause, and the API's libraries are imported before the fork.
QUICK_RESTARTS = """
import os, sys
os.environ["OPENBLAS_NUM_THREADS"] = "1"
import pi_neuron.web.server, pi_neuron.daemon.children, pi_neuron.cli.main
pi_neuron.daemon.children.FIRST_PAUSE = 0.0
del sys.argv[1:4]
pi_neuron.cli.main.main()
"""


def test_200_kills_during_uploads_lose_no_acknowledged_version(new_daemon):
    daemon = new_daemon(CONFIG, MODEL).start(prefix=[sys.executable, "-c", QUICK_RESTARTS])
    rng, biases, acknowledged = random.Random(0), itertools.count(100), {}
    loop = daemon.loop_pid()

    def upload():
        bias = next(biases)
        version = daemon.http.put("/api/model", json=model_with(bias)).raise_for_status().json()["version"]
        assert version > max(acknowledged, default=0)
        acknowledged[version] = bias

    def kill_soon(api, delay):
        time.sleep(delay)
        os.kill(api, signal.SIGKILL)

    with ThreadPoolExecutor(1) as pool:
        for _ in range(200):
            assert running_bias(daemon) >= max(acknowledged.values(), default=0)
            upload()
            api = psutil.Process(daemon.api_pid())
            killer = pool.submit(kill_soon, api.pid, rng.uniform(0, 0.01))
            with suppress(httpx.TransportError):
                upload()
                upload()
            killer.result()
            wait_until(lambda api=api: not api.is_running())
    assert daemon.loop_pid() == loop
    kill_everything(daemon)
    daemon.start()
    assert {version: running_bias(daemon, f"/api/versions/{version}") for version in acknowledged} == acknowledged
