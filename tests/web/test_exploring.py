"""The step test and the tuning job, in a real daemon."""

import os
import signal
import subprocess
import time

import pytest

from pi_neuron.config.load import load_config
from pi_neuron.tuning.recordings import read_recordings
from tests.daemons import COMMAND, one_layer, wait_until
from tests.tuning.exploring import Plant, follow_the_test, goal_text, job

CONFIG = "[loop]\nrate = 50\n" + goal_text({"heater": 'type = "pwm"\npin = 17\nmax_override = "2s"'})
CONFIG += '[outputs.lamp]\ntype = "pwm"\npin = 27\n'
MODEL = one_layer(["temp"], ["heater", "lamp"], [[0], [0.01]], [0.125, 0], "linear")


@pytest.fixture
def daemon(new_daemon):
    daemon = new_daemon(CONFIG, MODEL).start()
    daemon.set(temp=40)
    return daemon


def ended(daemon, name="exploring"):
    return wait_until(lambda: (now := job(daemon, name))["status"] != "running" and now, 90)


def until_it_pushes(daemon):
    wait_until(lambda: daemon.set(temp=40)["outputs"]["heater"]["override"] == 0.5)


def start(daemon):
    daemon.http.post("/api/exploring").raise_for_status()
    until_it_pushes(daemon)


def test_it_ends_and_says_why_and_keeps_its_recording(daemon):
    http = daemon.http
    assert http.get("/api/exploring.csv").status_code == http.post("/api/tuning").status_code == 404
    causes = {
        "the outputs were stopped": lambda: (http.post("/api/stop"), http.post("/api/resume")),
        "temp was faulted": lambda: (daemon.set(temp=None), daemon.set(temp=40)),
        "a cut-off held heater": lambda: (daemon.set(temp=90), daemon.set(temp=40)),
        "someone else overrode heater": lambda: http.put("/api/outputs/heater/override", json={"value": 0.25}),
    }
    for cause, act in causes.items():
        start(daemon)
        assert http.post("/api/exploring").status_code == 409
        act()
        assert cause in ended(daemon)["error"]
        assert daemon.output("heater") == ((0.25, "override") if "someone" in cause else (0.125, "network"))
        assert http.get("/api/exploring.csv").text.startswith("time,temp,")
    assert daemon.state()["outputs"]["heater"]["cause"] == "Overridden by hand"
    assert "heater is overridden" in http.post("/api/exploring").text


def test_renewals_are_quiet_and_end_with_the_process(daemon):
    start(daemon)
    time.sleep(2.5)
    assert daemon.output("heater") == (0.5, "override")
    assert daemon.state()["outputs"]["heater"]["cause"] == "Set by the step test"
    assert daemon.journal().count("override of heater") == 2
    os.kill(daemon.loop_pid(), signal.SIGKILL)
    assert "control loop" in ended(daemon)["error"]

    wait_until(lambda: daemon.http.put("/api/inputs", json={"temp": 40}).is_success)
    start(daemon)
    os.kill(daemon.api_pid(), signal.SIGKILL)
    wait_until(lambda: daemon.levels(17)[-1] == 0.125)


def test_the_command_survives_a_hang_up_and_cancels_on_ctrl_c(daemon):
    target = daemon.folder / "steps.csv"

    def command():
        words = [*COMMAND, "explore", "-o", target, "--state-dir", daemon.state_dir]
        return subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)

    with command() as first:
        until_it_pushes(daemon)
        first.send_signal(signal.SIGHUP)
    with command() as second:
        assert "running already" in second.stdout.readline()
        assert "heater at 0.5" in second.stdout.readline()
        second.send_signal(signal.SIGINT)
        assert "Wrote" in second.stdout.read()
    assert (second.returncode, job(daemon)["status"]) == (130, "cancelled")
    assert daemon.output("heater") == (0.125, "network")
    assert read_recordings([target], load_config(daemon.config)).values[-1, 0] == 0.5

    start(daemon)
    daemon.http.post("/api/stop")
    ended(daemon)
    result = daemon.cli("explore", "-o", target)
    assert (result.returncode, "were stopped" in result.stderr) == (1, True)
    assert "resume first" in daemon.cli("explore", "-o", target).stderr


def test_explore_then_tune_gives_a_candidate_that_keeps_the_other_output(daemon):
    plant = Plant({"heater": 100}, 12, 0.6, 0.3, every=0.01, ambient=35)
    daemon.set(temp=plant.read())
    daemon.http.post("/api/exploring").raise_for_status()
    follow_the_test(daemon, plant)
    assert (job(daemon)["status"], job(daemon)["progress"]) == ("done", 1)

    # The history goes first, since the plant stands still from here on.
    daemon.http.post("/api/tuning", json={"source": "history"}).raise_for_status()
    tuned = ended(daemon, "tuning")
    assert (tuned["error"], tuned["status"]) == (None, "done")
    found = tuned["figures"]["goals"][0]["plant"]["heater"]
    assert found["gain"] / found["lag"] == pytest.approx(100 / 12, rel=0.5)  # a busy machine blurs this plant

    assert daemon.http.post("/api/tuning").status_code == 202
    tuned = ended(daemon, "tuning")
    assert (tuned["error"], tuned["status"], tuned["progress"]) == (None, "done", 1)
    assert "temp" in tuned["report"]
    assert daemon.state()["version"] == 1
    daemon.http.put("/api/model", json=tuned["candidate"]).raise_for_status()
    wait_until(lambda: daemon.set(temp=70)["outputs"]["lamp"]["value"] == pytest.approx(0.7))

    daemon.http.post("/api/tuning", json={"source": "history"}).raise_for_status()
    assert daemon.http.delete("/api/tuning").json()["status"] == "cancelled"
