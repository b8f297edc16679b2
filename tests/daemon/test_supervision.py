"""What each failure of a process leads to. The times are promises, read from the trace of the pins."""

import ctypes
import os
import re
import resource
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

import httpx
import psutil
import pytest

from tests.daemon.heater import (
    CONFIG,
    MODEL,
    OFF,
    ON,
    PIN,
    first_at,
    heating,
    kill_loop,
    seconds_to_safe,
    wait_for_level,
    wait_for_new_api,
)
from tests.daemons import COMMAND, is_alive, lacking, one_layer, wait_until

COLD = one_layer(["temp"], ["heater"], [[0]], [-10])
FAN = """
[outputs.fan]
type = "digital"
pin = 18
safe = 1
[[interlocks]]
outputs = ["fan", "heater"]
wait = "300ms"
"""


def children_of(daemon):
    return psutil.Process(daemon.process.pid).children(recursive=True)


def wait_until_gone(processes):
    wait_until(lambda: not any(map(is_alive, processes)))


@pytest.mark.parametrize(
    ("number", "limit", "edit"),
    [
        (signal.SIGTERM, 0.25, "not TOML"),
        (signal.SIGKILL, 0.25, CONFIG.replace("17", "27")),
        (signal.SIGSEGV, 0.25, ""),
        (signal.SIGSTOP, 0.5 + 0.5, "not TOML"),
    ],
    ids=["TERM", "KILL", "SEGV", "STOP"],
)
def test_a_lost_loop_is_made_safe_and_replaced_whatever_the_config_now_says(new_daemon, number, limit, edit):
    daemon = heating(new_daemon, '[loop]\nwatchdog = "500ms"')
    daemon.config.write_text(edit)
    loop = daemon.loop_pid()
    resource.prlimit(loop, resource.RLIMIT_CORE, (0, 0))
    assert seconds_to_safe(daemon, loop, number) < limit
    wait_for_level(daemon, ON)
    assert daemon.loop_pid() != loop
    assert daemon.levels(27) == []
    assert daemon.journal().count("outputs are safe; restarting") == 1


def test_a_slow_loop_is_left_alone_but_its_freeze_is_noticed_as_soon(new_daemon):
    daemon = heating(new_daemon, '[loop]\nrate = 0.01\nwatchdog = "500ms"')
    time.sleep(1.2)
    loop = daemon.state()["loop"]
    assert (loop["ok"], loop["restarts"]) == (True, 0)
    assert seconds_to_safe(daemon, loop["pid"], signal.SIGSTOP) < 0.5 + 0.5


def test_a_killed_loop_that_cannot_be_reaped_does_not_hold_up_the_supervisor(new_daemon):
    daemon = heating(new_daemon, '[loop]\nwatchdog = "500ms"')
    loop, seize = daemon.loop_pid(), 0x4206
    # The parent of a process under a debugger learns of its end only when the debugger has.
    if ctypes.CDLL(None).ptrace(seize, loop, None, None):
        lacking("the right to use ptrace")
    try:
        assert seconds_to_safe(daemon, loop, signal.SIGSTOP) < 0.5 + 0.5
        wait_for_level(daemon, ON)
        assert daemon.stop() == 0
    finally:
        os.kill(loop, signal.SIGKILL)
        os.waitpid(loop, 0)


def test_pins_that_cannot_be_made_safe_are_tried_again_before_any_loop_starts(new_daemon):
    daemon = heating(new_daemon)
    aside = daemon.trace.rename(daemon.folder / "aside")
    daemon.trace.mkdir()  # the simulated board now fails to open
    os.kill(daemon.loop_pid(), signal.SIGKILL)
    wait_until(lambda: "OUTPUTS MAY BE ON" in daemon.journal())
    assert daemon.http.get("/health").status_code == 503
    mended = time.monotonic()
    daemon.trace.rmdir()
    aside.rename(daemon.trace)
    assert first_at(daemon, OFF, mended) < first_at(daemon, ON, mended)
    assert "outputs are safe now" in daemon.journal()


def test_repeated_crashes_back_off_with_the_outputs_safe_and_a_stop_meanwhile_holds(new_daemon):
    daemon = heating(new_daemon)
    # Large enough to fill the socket, so that it would reach a new loop well ahead of a stop behind it.
    wide = [{"weights": [[0]] * 200, "biases": [0] * 200}, {"weights": [[0.01] * 200] * 200, "biases": [0] * 200}]
    layers = [*wide, {"weights": [[1] * 200], "biases": [0]}]
    daemon.http.put("/api/model", json=MODEL | {"layers": layers}).raise_for_status()
    for _ in range(3):
        killed = time.monotonic()
        kill_loop(daemon)
    assert first_at(daemon, ON, killed) - first_at(daemon, OFF, killed) >= 0.5
    killed = time.monotonic()
    os.kill(daemon.loop_pid(), signal.SIGKILL)
    wait_until(lambda: daemon.http.get("/health").status_code == 503)
    assert daemon.http.post("/api/stop").is_success
    wait_until(lambda: daemon.output("heater") == (0, "stopped"))
    assert {level for at, level in daemon.events(PIN) if at > killed} == {OFF}
    assert re.findall(r"restarting in (\S+)s", daemon.journal()) == ["0", "0.25", "0.5", "1"]


def test_the_same_loop_ticks_on_while_the_api_restarts_and_a_trial_ends(new_daemon):
    daemon = new_daemon(CONFIG.replace("1h", "0s"), COLD).start()
    daemon.http.put("/api/model?trial=1h", json=MODEL).raise_for_status()
    before, api, killed = daemon.state()["loop"], daemon.api_pid(), time.monotonic()
    os.kill(api, signal.SIGKILL)
    wait_for_new_api(daemon, api)
    assert time.monotonic() - killed < 5
    wait_for_level(daemon, OFF)
    state = daemon.state()
    assert (state["loop"]["pid"], state["trial"]) == (before["pid"], None)
    assert state["loop"]["ticks"] > before["ticks"]


def test_a_trial_expires_while_the_api_is_frozen(new_daemon):
    daemon = new_daemon(CONFIG.replace("1h", "0s"), COLD).start()
    api = daemon.api_pid()
    daemon.http.put("/api/model?trial=1s", json=MODEL).raise_for_status()
    os.kill(api, signal.SIGSTOP)
    assert 0.8 < first_at(daemon, OFF, started := first_at(daemon, ON, 0)) - started < 1.25


def test_an_api_out_of_memory_leaves_control_alone(new_daemon):
    daemon = heating(new_daemon)
    loop, api, events = daemon.loop_pid(), psutil.Process(daemon.api_pid()), daemon.events(PIN)
    scores = [int(Path(f"/proc/{pid}/oom_score_adj").read_text()) for pid in (api.pid, loop)]
    assert scores[0] > scores[1]
    _, hard = api.rlimit(psutil.RLIMIT_AS)
    api.rlimit(psutil.RLIMIT_CORE, (0, 0))
    api.rlimit(psutil.RLIMIT_AS, (api.memory_info().vms, hard))
    layers = [{"weights": [[0.5]] * 100_000, "biases": [0] * 100_000}, {"weights": [[0] * 100_000], "biases": [10]}]
    with suppress(httpx.TransportError):
        assert not daemon.http.put("/api/model", json=MODEL | {"layers": layers}, timeout=3).is_success
    with suppress(psutil.NoSuchProcess):
        api.kill()  # as the kernel would
    wait_for_new_api(daemon, api.pid)
    assert (daemon.loop_pid(), daemon.state()["version"], daemon.events(PIN)) == (loop, 1, events)


def test_a_killed_supervisor_leaves_safe_outputs_and_no_orphan(new_daemon):
    daemon = heating(new_daemon)
    children = children_of(daemon)
    assert seconds_to_safe(daemon, daemon.process.pid, signal.SIGKILL) < 1
    wait_until_gone(children)
    assert daemon.levels(PIN)[-1] == OFF
    assert "the supervisor has gone: outputs are safe" in daemon.journal()


@pytest.mark.parametrize("number", [signal.SIGSTOP, signal.SIGKILL], ids=["frozen", "killed"])
def test_the_api_process_steps_in_when_both_others_are_lost(new_daemon, number):
    daemon = heating(new_daemon)
    children, loop = children_of(daemon), daemon.loop_pid()
    daemon.process.send_signal(signal.SIGSTOP)
    os.kill(loop, number)
    daemon.process.kill()
    wait_for_level(daemon, OFF)
    wait_until_gone(children)
    assert daemon.levels(PIN)[-1] == OFF


def test_ctrl_z_is_ignored_and_ctrl_c_ends_in_order(new_daemon):
    daemon = heating(new_daemon)
    children = children_of(daemon)
    os.killpg(daemon.process.pid, signal.SIGTSTP)
    assert daemon.set(temp=21)["outputs"]["heater"]["value"] == 1
    assert seconds_to_safe(daemon, -daemon.process.pid, signal.SIGINT) < 1
    assert daemon.process.wait(10) == 0
    assert not any(map(is_alive, children))
    assert daemon.journal().endswith("ended: outputs are safe\n")
    assert "Traceback" not in daemon.journal()


def test_an_interlock_holds_on_every_way_to_safe(new_daemon):
    model = one_layer(["temp"], ["heater", "fan"], [[0], [0]], [10, -10])
    daemon = new_daemon(CONFIG + FAN, model).start()
    for victim, number in (
        (daemon.loop_pid, signal.SIGKILL),
        (daemon.loop_pid, signal.SIGTERM),
        (None, signal.SIGTERM),
    ):
        wait_for_level(daemon, ON)
        sent = time.monotonic()
        os.kill(victim() if victim else daemon.process.pid, number)
        assert first_at(daemon, 1, sent, pin=18) - first_at(daemon, OFF, sent) >= 0.3
    assert daemon.process.wait(10) == 0
    assert (daemon.levels(PIN)[-1], daemon.levels(18)[-1]) == (OFF, 1)


def test_the_heartbeat_toggles_only_while_the_loop_ticks(new_daemon):
    daemon = heating(new_daemon, "[loop]\nheartbeat = 26")
    beats = len(daemon.levels(26))
    wait_until(lambda: len(daemon.levels(26)) > beats + 10)
    assert all(a != b for a, b in pairwise(daemon.levels(26)[beats:]))
    loop = psutil.Process(daemon.loop_pid())
    loop.suspend()
    wait_until(lambda: loop.status() == psutil.STATUS_STOPPED)
    frozen = time.monotonic()
    safe = first_at(daemon, OFF, frozen)
    assert [at for at, _ in daemon.events(26) if frozen < at < safe] == []
    assert daemon.stop() == 0
    assert daemon.levels(26)[-1] == 0


def test_systemd_hears_ready_then_a_ping_within_each_watchdog_time(new_daemon):
    address = f"{os.environ['TMPDIR']}/notify"
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(address)
        systemd.settimeout(30)
        daemon = new_daemon(CONFIG, MODEL)
        environment = os.environ | {"NOTIFY_SOCKET": address, "WATCHDOG_USEC": "900000"}
        daemon.process = subprocess.Popen([*COMMAND, *daemon.arguments], env=environment, start_new_session=True)
        while not (message := systemd.recv(999).decode()).startswith("READY=1\n"):
            pass
        assert daemon.levels(PIN)[-1] == ON
        assert httpx.get(f"{message.split('STATUS=')[1]}/health", trust_env=False).is_success
        systemd.settimeout(0.9)
        assert {systemd.recv(999) for _ in range(6)} == {b"WATCHDOG=1"}
        daemon.process.terminate()
        wait_until(lambda: systemd.recv(999) == b"STOPPING=1")
        assert daemon.process.wait(10) == 0


@pytest.mark.parametrize("feed_watchdog", [False, True])
def test_slow_pins_at_a_start_ask_for_time_without_arming_the_watchdog(feed_watchdog):
    program = f"""
import time
from pi_neuron.daemon import safe, systemd
safe._claim_all, systemd.notify = lambda *_: time.sleep(0.8), print
assert safe.make_safe([], None, None, {feed_watchdog})
"""
    messages = subprocess.check_output([sys.executable, "-c", program], text=True)
    assert ("EXTEND_TIMEOUT_USEC" in messages, "WATCHDOG=1" in messages) == (True, feed_watchdog)


def test_a_stderr_that_nobody_reads_holds_nothing_up(new_daemon):
    reader, writer = os.pipe()
    with os.fdopen(reader, "rb"), os.fdopen(writer, "wb"):
        os.set_blocking(writer, False)
        with suppress(BlockingIOError):
            while True:
                os.write(writer, b"." * 4096)
        os.set_blocking(writer, True)
        daemon = new_daemon(CONFIG, MODEL)
        daemon.trace.touch()
        daemon.process = subprocess.Popen([*COMMAND, *daemon.arguments], stderr=writer, start_new_session=True)
        wait_for_level(daemon, ON)
        loop = min(children_of(daemon), key=lambda child: (child.create_time(), child.pid))
        assert seconds_to_safe(daemon, loop.pid, signal.SIGKILL) < 0.25
        wait_for_level(daemon, ON)
        daemon.process.terminate()
        assert daemon.process.wait(10) == 0
        assert daemon.levels(PIN)[-1] == OFF
