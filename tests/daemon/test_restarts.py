"""What outlasts a restart of each process, and what the journal says."""

import time

import pytest

from pi_neuron.journal import LINES_PER_TOPIC
from pi_neuron.loop.ring import Ring
from tests.daemon.heater import CONFIG, MODEL, ON, PIN, heating, kill_api, kill_everything, kill_loop
from tests.daemons import wait_until

LATCH = '[[cutoffs]]\noutput = "heater"\ninput = "temp"\nabove = 35\nlatch = true\n'
OUTSIDE = '[inputs.outside]\ntype = "remote"\nfallback = 10\n'


def crash_and_start(daemon):
    kill_everything(daemon)
    daemon.start()


RESTARTS = (kill_api, kill_loop, crash_and_start)


@pytest.mark.parametrize("reason", ["stopped", "cutoff"])
def test_a_stop_a_latch_and_a_setting_outlast_every_restart(new_daemon, reason):
    daemon = heating(new_daemon, LATCH)
    if reason == "stopped":
        daemon.http.post("/api/stop").raise_for_status()
    else:
        daemon.set(temp=40)
    held = time.monotonic()
    daemon.set(temp=23)
    for restart in RESTARTS:
        restart(daemon)
        assert (daemon.output("heater"), daemon.state()["inputs"]["temp"]["value"]) == ((0, reason), 23)
    assert ON not in [level for at, level in daemon.events(PIN) if at > held]
    daemon.http.post("/api/resume").raise_for_status()
    crash_and_start(daemon)
    assert daemon.output("heater") == (1, "network")


def test_start_stopped_waits_for_a_resume_after_each_new_loop(new_daemon):
    daemon = new_daemon(CONFIG + '[loop]\nstart = "stopped"', MODEL).start()
    assert ON not in daemon.levels(PIN)
    for restart in RESTARTS:
        daemon.http.post("/api/resume").raise_for_status()
        restart(daemon)
        assert daemon.output("heater") == ((1, "network") if restart is kill_api else (0, "stopped"))


def test_a_new_loop_has_no_trial_override_or_remote_value(new_daemon):
    daemon = heating(new_daemon, OUTSIDE)
    daemon.set(outside=5)
    daemon.http.put("/api/model?trial=1h", json=MODEL).raise_for_status()
    daemon.http.put("/api/outputs/heater/override", json={"value": 1, "for": "10m"}).raise_for_status()
    kill_loop(daemon)
    state = daemon.state()
    assert (state["trial"], state["outputs"]["heater"]["override"]) == (None, None)
    assert not state["inputs"]["outside"]["ok"]


def test_a_row_that_a_dying_loop_half_wrote_is_never_read():
    ring = Ring(4)
    ring.append(b"last")
    start = (ring.newest_slot + 1) * 4
    ring.memory[start : start + 2] = b"to"
    assert ring.newest() == b"last"
    ring.append(b"rest")
    assert ring.newest() == b"rest"


def test_the_journal_has_one_line_for_each_event_and_no_flood(new_daemon):
    daemon = heating(new_daemon, OUTSIDE + LATCH)
    daemon.set(outside=5)
    start = len(daemon.journal())
    daemon.http.put("/api/model", json=MODEL).raise_for_status()
    daemon.http.put("/api/outputs/heater/override", json={"value": 1, "for": "100ms"}).raise_for_status()
    wait_until(lambda: daemon.output("heater") == (1, "network"))
    for values in ({"outside": None}, {"outside": None}, {"outside": 5}, {"temp": 40}, {"temp": 20}):
        daemon.set(**values)
    daemon.http.post("/api/resume").raise_for_status()
    expected = ["version 2", "override of heater to 1", "override of heater ended", "outside fault"]
    expected += ["outside recovered", "latched until a resume", "released by cutoff", "resumed"]
    wait_until(lambda: all(words in daemon.journal()[start:] for words in expected))
    assert len(daemon.journal()[start:].splitlines()) == len(expected)

    for value in [None, 5] * 50:
        daemon.set(outside=value)
    assert daemon.stop() == 0
    assert daemon.journal().count("input outside") == LINES_PER_TOPIC
    assert "left out" in daemon.journal()
