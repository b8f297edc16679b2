"""A daemon whose network is stuck at 1, with a heater on an active-low relay."""

import os
import signal
import time
from contextlib import suppress

import httpx
import psutil
import pytest

from tests.daemons import one_layer, wait_until

PIN, ON, OFF = 17, 0, 1
CONFIG = """
[inputs.temp]
type = "setting"
initial = 20
[outputs.heater]
type = "relay"
pin = 17
active_low = true
min_on = "1h"
min_off = "0s"
"""
MODEL = one_layer(["temp"], ["heater"], [[0]], [10])


def heating(new_daemon, more="", **options):
    daemon = new_daemon(CONFIG + more, MODEL).start(**options)
    wait_for_level(daemon, ON)
    return daemon


def wait_for_level(daemon, level, pin=PIN):
    wait_until(lambda: daemon.levels(pin)[-1:] == [level])


def first_at(daemon, level, since, pin=PIN):
    """When the pin first had this level after `since`."""
    return wait_until(lambda: next((at for at, seen in daemon.events(pin) if at > since and seen == level), None))


def seconds_to_safe(daemon, pid, number):
    sent = time.monotonic()
    os.kill(pid, number)
    return first_at(daemon, OFF, sent) - sent


def kill_loop(daemon):
    """Returns once the next loop has been told what the store holds."""
    old = daemon.loop_pid()
    os.kill(old, signal.SIGKILL)
    # One after the other, since a single answer can have the old loop's last row and the new loop's pid.
    wait_until(lambda: daemon.loop_pid() not in (old, None))
    wait_until(lambda: daemon.state()["loop"]["ok"])


def kill_api(daemon):
    api = daemon.api_pid()
    os.kill(api, signal.SIGKILL)
    wait_for_new_api(daemon, api)


def wait_for_new_api(daemon, old):
    def answers():
        with suppress(httpx.TransportError):
            return daemon.http.get("/health").is_success

    wait_until(lambda: not psutil.pid_exists(old) and answers())


def kill_everything(daemon):
    """With no time for any process to notice the end of another."""
    os.killpg(daemon.process.pid, signal.SIGSTOP)
    daemon.kill_all()


def on_small_disk(new_daemon, small_disk, config=CONFIG):
    daemon = new_daemon(config, MODEL)
    daemon.arguments[daemon.arguments.index(daemon.state_dir)] = small_disk[0] / "state"
    daemon.state_dir = small_disk[2] / "state"
    return daemon


def fill(folder):
    with pytest.raises(OSError, match="No space"):
        (folder / "filler").write_bytes(bytes(1_000_000))
