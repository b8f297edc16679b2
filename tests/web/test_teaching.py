import os
import random
import signal
import sys

import psutil
import pytest

from tests.daemons import XOR_CONFIG, cli, is_alive, one_layer, wait_until
from tests.web.refusals import refusal

LONG = {"hidden": [256] * 4}
ANALOGUE = '[loop]\nrate = 1000\n[inputs.x]\ntype = "remote"\n[outputs.y]\ntype = "value"\n'


def finished(daemon):
    return wait_until(lambda: (job := daemon.http.get("/api/training").json())["status"] != "running" and job, 90)


def worker_of(daemon):
    return wait_until(lambda: psutil.Process(daemon.api_pid()).children())[0]


def test_or_is_taught_by_examples_that_survive_a_restart(xor):
    refusal(xor.http.post("/api/training"), 409)
    for a, b, led in ((0, 0, 1), (0, 1, 1), (1, 0, 1), (1, 1, 1), (0, 0, 0)):
        xor.set(a=a, b=b)
        assert xor.http.post("/api/examples", json={"outputs": {"led": led}}).status_code == 201
    table = xor.restart().http.get("/api/examples.csv").text
    assert table.split() == ["a,b,led", "0.0,1.0,1.0", "1.0,0.0,1.0", "1.0,1.0,1.0", "0.0,0.0,0.0"]
    assert xor.http.post("/api/training").status_code == 202
    job = finished(xor)
    assert (job["status"], job["rows"], job["progress"]) == ("done", 4, 1)
    assert job["losses"][-1]["training"] < job["losses"][0]["training"]
    assert xor.truth_table() == [0, 1, 1, 0]
    xor.http.put("/api/model", json=job["candidate"]).raise_for_status()
    assert xor.truth_table() == [0, 1, 1, 1]


def test_examples_are_checked_and_can_be_deleted(new_daemon):
    daemon = new_daemon(ANALOGUE).start()
    assert "faulted" in refusal(daemon.http.post("/api/examples", json={"outputs": {"y": 1}}), 409)
    assert "did you mean 'y'" in refusal(daemon.http.post("/api/examples", json={"outputs": {"yy": 1}}), 422)
    first, second = (daemon.http.post("/api/examples", json={"inputs": {"x": x}, "outputs": {}}).json() for x in (1, 2))
    assert daemon.http.delete(f"/api/examples/{first['id']}").status_code == 204
    refusal(daemon.http.delete(f"/api/examples/{first['id']}"), 404)
    assert daemon.http.get("/api/examples").json() == [second]
    assert "did you mean 'tanh'" in refusal(daemon.http.post("/api/training", json={"activation": "tahn"}), 422)
    daemon.http.delete("/api/examples")
    assert daemon.http.get("/api/examples").json() == []


def test_history_with_a_fault_in_it_teaches_the_job_and_the_command(new_daemon, tmp_path):
    daemon, chance = new_daemon(ANALOGUE, one_layer(["x"], ["y"], [[3]], [1], "linear")).start(), random.Random(0)
    for turn in range(200):
        daemon.set(x=None if turn == 100 else chance.random())
    # Before the job, since memory holds only half a minute of ticks at this rate.
    (tmp_path / "history.csv").write_bytes(daemon.http.get("/api/history.csv").content)
    daemon.http.post("/api/training", json={"source": "history"}).raise_for_status()
    daemon.http.put("/api/model?trial=1m", json=finished(daemon)["candidate"]).raise_for_status()
    assert daemon.set(x=0.5)["outputs"]["y"]["value"] == pytest.approx(2.5, abs=0.05)
    printed = cli("train", tmp_path / "history.csv", "-o", tmp_path / "model.json").stdout
    assert "Inputs: x\nOutputs: y\n" in printed and "recorded during a fault" in printed


@pytest.fixture
def training(new_daemon):
    """A daemon at work on a job that would take long."""
    daemon, chance = new_daemon(ANALOGUE).start(), random.Random(0)
    for _ in range(300):
        daemon.http.post("/api/examples", json={"inputs": {"x": chance.random()}, "outputs": {"y": chance.random()}})
    daemon.http.post("/api/training", json=LONG).raise_for_status()
    wait_until(lambda: daemon.http.get("/api/training").json()["losses"], 90)
    return daemon


def test_a_job_has_the_lowest_priority_and_can_be_cancelled(training):
    worker = worker_of(training)
    assert worker.nice() == 19
    assert sys.platform != "linux" or os.sched_getscheduler(worker.pid) == os.SCHED_IDLE
    refusal(training.http.post("/api/training"), 409)
    assert training.http.delete("/api/training").json()["status"] == "cancelled"
    wait_until(lambda: not is_alive(worker))
    assert (finished(training)["candidate"], training.state()["loop"]["restarts"]) == (None, 0)


def test_a_killed_worker_is_a_failed_job_and_no_worker_outlives_the_api(training):
    worker_of(training).kill()
    assert "without a result" in finished(training)["error"]
    training.http.post("/api/training", json=LONG).raise_for_status()
    worker = worker_of(training)
    os.kill(training.api_pid(), signal.SIGKILL)
    wait_until(lambda: not is_alive(worker), 90)


def test_a_trained_candidate_meets_the_requirements(new_daemon):
    daemon = new_daemon(XOR_CONFIG + '[[requirements]]\nwhen = "a and b"\nthen = "led < 0.3"\n').start()
    for a, b in ((0, 0), (0, 1), (1, 0), (1, 1)):
        daemon.http.post(
            "/api/examples", json={"inputs": {"a": a, "b": b}, "outputs": {"led": a or b}}
        ).raise_for_status()
    daemon.http.post("/api/training", json={}).raise_for_status()
    job = wait_until(lambda: (job := daemon.http.get("/api/training").json())["status"] != "running" and job, 60)
    assert "built in" in job["report"]
    daemon.http.put("/api/model", json=job["candidate"]).raise_for_status()
    assert daemon.truth_table() == [0, 1, 1, 0]


def test_training_says_which_examples_are_older_than_an_output(new_daemon):
    daemon = new_daemon(ANALOGUE).start()

    def add(*values):
        for x in values:
            daemon.http.post("/api/examples", json={"inputs": {"x": x}, "outputs": {"y": x}}).raise_for_status()

    add(1, 2, 3)
    daemon.config.write_text(daemon.config.read_text() + '\n[outputs.z]\ntype = "value"\n')
    daemon.restart()
    assert "left out 3 of 3 examples, stored before there was z" in refusal(daemon.http.post("/api/training"), 409)
    add(4, 5)
    daemon.http.post("/api/training").raise_for_status()
    assert "left out 3 of 5 examples" in finished(daemon)["report"]
