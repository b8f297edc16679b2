"""A model with memories and a period, in a live daemon."""

import os
import signal

import pytest

from tests.daemons import REMEMBERING, REMEMBERING_CONFIG, cli, wait_until
from tests.web.refusals import refusal

NEW_BIAS = [{"op": "replace", "path": "/layers/0/biases/0", "value": 0.1}]


@pytest.fixture
def daemon(new_daemon):
    return new_daemon(REMEMBERING_CONFIG, REMEMBERING).start()


def slow_memory(daemon):
    """The value of `temp_lately`, which takes days to move."""
    return wait_until(lambda: daemon.http.get("/api/neurons").json())["inputs"][1]


def test_a_memory_carries_on_through_new_weights_and_a_restart_of_the_api(daemon):
    daemon.set(temp=30)
    daemon.http.patch("/api/model", json=NEW_BIAS).raise_for_status()
    daemon.http.put("/api/model?trial=60s", json=REMEMBERING).raise_for_status()
    daemon.http.post("/api/trial/confirm", headers={"If-Match": daemon.state()["digest"]}).raise_for_status()
    daemon.http.post("/api/rollback").raise_for_status()
    os.kill(daemon.api_pid(), signal.SIGKILL)
    wait_until(lambda: daemon.cli("status").returncode == 0)
    assert slow_memory(daemon) == pytest.approx(20, abs=0.01)
    model = daemon.http.get("/api/model").json()
    assert (model["format"], model["period"], model["inputs"]) == (2, 0.1, REMEMBERING["inputs"])

    another = [{"op": "replace", "path": "/inputs/1/smoothing", "value": 500_000}]
    daemon.http.patch("/api/model", json=another).raise_for_status()
    assert slow_memory(daemon) == 30


def test_the_routes_that_look_at_a_model_take_its_memories(daemon):
    question = {"inputs": {"temp": 20, "temp_lately": 20, "heater_before": 0}}
    assert daemon.http.post("/api/predict", json=question).json()["outputs"] == {"heater": 0.5}
    assert "missing temp_lately" in refusal(daemon.http.post("/api/predict", json={"inputs": {"temp": 1}}), 422)
    assert daemon.http.get("/api/neurons").json()["influence"]["heater"]["heater_before"] > 0
    (values,) = daemon.http.get("/api/map?output=heater&x=heater_before&size=2").json()["values"]
    assert values == pytest.approx([0.5, 0.7311], abs=1e-4)
    assert daemon.http.post("/api/preview", json=REMEMBERING).status_code == 200
    assert "run every 0.1s, which remembers temp, heater" in cli("check", daemon.config).stdout


@pytest.mark.parametrize("source", ["examples", "history"])
def test_teaching_keeps_the_memories_and_the_period(daemon, source):
    for temp, heater in ((15, 1), (25, 0), (30, 0)):
        daemon.set(temp=temp)
        example = daemon.http.post("/api/examples", json={"outputs": {"heater": heater}}).json()
    assert example["inputs"]["temp_lately"] == pytest.approx(20, abs=0.01)
    assert daemon.http.get("/api/examples.csv").text.startswith("temp,temp_lately,heater_before,heater")
    daemon.http.post("/api/training", json={"source": source}).raise_for_status()
    candidate = wait_until(lambda: daemon.http.get("/api/training").json()["candidate"], 90)
    assert (candidate["period"], candidate["inputs"][1]["smoothing"]) == (0.1, 1_000_000)
    assert candidate["inputs"][1]["offset"] == pytest.approx(20, abs=0.01)
    daemon.http.put("/api/model", json=candidate).raise_for_status()
