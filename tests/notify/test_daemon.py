"""A real daemon tells a real HTTP server."""

import psutil

from tests.daemon.heater import kill_everything, kill_loop
from tests.daemons import cli, one_layer, wait_until
from tests.notify.inbox import SECRET, table

CONFIG = """
name = "shed"
inputs.temp = {type = "remote", unit = "<b>°C", max_age = "1h"}
outputs.heater = {type = "pwm", pin = 17}
cutoffs = [{output = "heater", input = "temp", above = 30, latch = true}]
"""
MODEL = one_layer(["temp"], ["heater"], [[0]], [10])


def sent(daemon, count):
    """Wait until the daemon has nothing left to send."""
    wait_until(lambda: daemon.journal().count("alert sent") >= count)
    wait_until(lambda: '"unsent": [[]]' in (daemon.state_dir / "alerts.json").read_text())


def test_short_troubles_are_told_with_their_numbers_and_a_start_is_not(new_daemon, inbox):
    daemon = new_daemon(CONFIG + table(inbox.url), MODEL).start()
    for temp in (20.5, None, 21, 31.5, 22):
        daemon.set(temp=temp)
    for action in ("stop", "resume"):
        daemon.http.post(f"/api/{action}").raise_for_status()
    for subject in ("fault of temp. It reads", "stop", "latch of heater:temp:above"):
        inbox.hears(f"Over: {subject}")
    assert inbox.text.count("Fault of temp") == 1
    assert "The last was 20.5 <b>°C" in inbox.text
    assert "heater is at 0. Held by a cut-off: temp went above 30 <b>°C and is 31.5 <b>°C" in inbox.text
    assert "Stopped" in inbox.text
    assert (inbox.messages[-1]["title"], inbox.messages[-1]["type"]) == ("shed: all clear", "success")


def test_a_sensor_that_never_answers_is_told_as_text(new_daemon, inbox):
    daemon = new_daemon(CONFIG.replace("1h", "1s") + table(inbox.url + "?format=html"), MODEL).start()
    assert inbox.hears("since")["title"].replace("&nbsp;", " ") == "shed: fault of temp"
    # The sensor keeps reporting: one reading lasts a second, and could fall between two of the daemon's looks.
    wait_until(lambda: daemon.set(temp=20) and "Over" in inbox.text, 40)
    assert "&lt;b&gt;" in inbox.hears("Over")["message"]


def test_crashes_are_told_and_an_orderly_restart_is_not(new_daemon, inbox):
    daemon = new_daemon(CONFIG + table(inbox.url), MODEL).start()
    mark = daemon.state_dir / "alerts.running"
    wait_until(mark.exists)
    daemon.restart()
    kill_loop(daemon)
    inbox.hears("Over: crash of the loop")
    assert "the loop process was ended by signal 9 (Killed): outputs are safe" in inbox.text
    psutil.Process(daemon.api_pid()).kill()
    inbox.hears("Over: crash of the API")
    assert "daemon" not in inbox.text

    kill_everything(daemon)
    daemon.start()
    inbox.hears("the daemon was killed")
    inbox.hears("Over: crash of the daemon")
    sent(daemon, 1)
    kill_everything(daemon)
    mark.write_text("another-boot another-run")
    daemon.start()
    inbox.hears("lost power")


def test_a_slow_service_delays_nothing_and_a_dead_one_is_retried_across_a_restart(new_daemon, new_inbox):
    slow, dead, well = new_inbox(), new_inbox(), new_inbox()
    slow.answers.clear()
    dead.status = 500
    daemon = new_daemon(CONFIG + table(slow.url + "?rto=100", dead.url, well.url), MODEL).start()
    daemon.http.post("/api/stop")
    slow.hears("Stopped")
    well.hears("Stopped")
    assert not any(
        SECRET in str(each.cmdline()) for each in psutil.Process(daemon.process.pid).children(recursive=True)
    )
    daemon.http.post("/api/resume")
    well.hears("Over: stop")
    wait_until(lambda: dead.refused >= 2 and "not sent to address 2" in daemon.journal())
    assert daemon.stop() == 0
    dead.status = 200
    daemon.start()
    assert "Stopped" in dead.hears("Over: stop")["message"]
    answers = [daemon.http.get(path).text for path in ("/api/state", "/api/config", "/metrics")]
    stored = (daemon.state_dir / "alerts.json").read_text()
    assert SECRET not in "".join([daemon.journal(), stored, *answers])


def test_a_damaged_store_is_told_once_however_often_it_starts(new_daemon, inbox):
    daemon = new_daemon(CONFIG + table(inbox.url), MODEL)
    daemon.state_dir.mkdir()
    (store := daemon.state_dir / "store.sqlite3").write_bytes(b"not a database" * 100)
    for _ in range(2):
        assert cli(*daemon.arguments).returncode == 1
        assert len(inbox.messages) == 1
    assert "the store is damaged" in inbox.text
    store.unlink()
    daemon.start()
    inbox.hears("Over: the daemon cannot run")


def test_a_stored_model_that_does_not_run_is_told(new_daemon, inbox):
    daemon = new_daemon(CONFIG).start()
    daemon.http.put("/api/model", json=MODEL).raise_for_status()
    daemon.config.write_text(CONFIG.replace("heater", "fan") + table(inbox.url))
    daemon.restart()
    inbox.hears("version 1 does not fit the config")
    daemon.http.put("/api/model", json=MODEL | {"outputs": ["fan"]}).raise_for_status()
    inbox.hears("Over: no model runs")
