import json
import os
import signal
import threading
from contextlib import closing
from types import SimpleNamespace

import pytest

from pi_neuron.config.load import load_config
from pi_neuron.control import proving
from pi_neuron.formats.model import model_json
from pi_neuron.proof.prove import Verdict
from pi_neuron.service.link import Link
from pi_neuron.service.models import running
from pi_neuron.service.store import Store
from tests.daemons import cli, one_layer, wait_until

PARTS = """
inputs.temp = {type = "setting", initial = 10, valid = [0, 50]}
inputs.target = {type = "setting", initial = 20, valid = [15, 28]}
outputs.heater = {type = "pwm", pin = 17}
"""
REQUIREMENT = 'requirements = [{when = "temp > target + 1", then = "heater < 0.4"}]\n'
GOOD, BAD = (one_layer(["temp", "target"], ["heater"], [[-2, 2]], [bias]) for bias in (0, 5))


def add_requirement(daemon):
    daemon.config.write_text(daemon.config.read_text() + REQUIREMENT)


def test_every_way_in_is_proved_and_a_refusal_gives_the_readings(new_daemon):
    daemon = new_daemon(PARTS, BAD).start()
    daemon.http.put("/api/model", json=GOOD).raise_for_status()
    add_requirement(daemon)
    http = daemon.restart().http
    patch = [{"op": "replace", "path": "/layers/0/biases/0", "value": 5}]
    for answer in (
        http.put("/api/model", json=BAD),
        http.put("/api/model?trial=1m", json=BAD),
        http.patch("/api/model", json=patch),
        http.patch("/api/model?trial=1m", json=patch),
        http.post("/api/rollback"),
    ):
        body = answer.json()
        assert (answer.status_code, body["requirement"], body["verdict"]) == (422, 0, "broken")
        assert body["inputs"]["temp"] > body["inputs"]["target"] + 1 and body["outputs"]["heater"] >= 0.4
        assert "it asks for heater" in body["error"] and "; the requirement is heater < 0.4" in body["error"]
    state, proved = daemon.state(), http.get("/api/requirements").json()
    assert (state["version"], state["trial"], proved["digest"], proved["running"]) == (2, None, state["digest"], True)
    assert proved["requirements"][0]["verdict"] == "holds"
    assert proved["ranges"]["heater"] == pytest.approx([0, 1], abs=1e-6)
    assert "but version 2" in daemon.cli("check", daemon.config).stdout


def test_a_stored_model_that_breaks_a_new_requirement_does_not_run(new_daemon):
    daemon = new_daemon(PARTS, BAD).start()
    add_requirement(daemon)
    assert "model.json: requirements[0]: at temp" in daemon.cli("check", daemon.config).stderr
    daemon.restart()
    problem = daemon.state()["problem"]
    assert problem.startswith("version 1 fails a requirement (requirements[0]: at temp")
    os.kill(daemon.api_pid(), signal.SIGKILL)
    wait_until(lambda: daemon.journal().count("fails a requirement") == 2)
    assert (daemon.state()["problem"], daemon.output("heater")) == (problem, (0, "unbound"))
    refused = daemon.http.get("/api/requirements").json()
    assert (refused["running"], refused["requirements"][0]["verdict"]) == (False, "broken")
    daemon.http.put("/api/model", json=GOOD).raise_for_status()
    assert daemon.state()["problem"] is None and daemon.output("heater")[1] == "network"


def test_check_warns_of_a_stored_version_that_will_not_run(new_daemon):
    daemon = new_daemon(PARTS, GOOD).start()
    daemon.http.put("/api/model", json=BAD).raise_for_status()
    add_requirement(daemon)
    report = daemon.cli("check", daemon.config).stdout
    assert "proved to meet 1 requirement" in report and "version 2 in" in report and "will not run" in report


def test_the_commands_on_a_model_file_that_breaks_its_requirement(new_daemon):
    daemon = new_daemon(PARTS + REQUIREMENT, BAD)
    assert "model.json: requirements[0]: at temp" in cli(*daemon.arguments).stderr
    proved = cli("prove", daemon.config, "--json")
    assert (proved.returncode, json.loads(proved.stdout)["requirements"][0]["verdict"]) == (1, "broken")
    (table := daemon.folder / "day.csv").write_text("time,temp,target\n0,10,20\n1,11,20\n")
    assert "the daemon would refuse this model: requirements[0]" in cli("replay", daemon.config, table).stdout
    daemon.write_model(one_layer(["temp", "target"], ["heater"], [[-1, 1]], [0], "linear"))
    assert cli("prove", daemon.config).returncode == 0
    assert "may propose from -35 to 28, but a pwm output goes from 0 to 1" in cli("check", daemon.config).stdout


@pytest.fixture
def stored(new_daemon):
    """A store that holds a good model which was never proved."""
    daemon = new_daemon(PARTS + REQUIREMENT)
    daemon.state_dir.mkdir()
    with closing(Store(daemon.state_dir)) as store:
        store.add(model_json.loads(json.dumps(GOOD).encode()), "put")

        def start():
            models = running.Models(load_config(daemon.config), store, Link(daemon.folder / "no loop"))
            models.open(adopt_file=True)
            return models

        yield SimpleNamespace(start=start, config=daemon.config)


def test_a_busy_machine_gets_a_second_try_and_needs_none_at_the_next_start(stored, monkeypatch):
    decide, booted = proving.decide, threading.Event()

    def slowly(*question):
        return booted.wait(10) and decide(*question) if question[-1] > 10 else Verdict("undecided")

    monkeypatch.setattr(proving, "decide", slowly)
    models = stored.start()
    assert (models.problem, models.running().network) == ("version 1 is still being proved", None)
    assert models.is_proving
    booted.set()
    wait_until(lambda: models.running().network)
    with models._writing:
        assert models.problem is None
    monkeypatch.setattr(proving, "decide", lambda *_: Verdict("undecided"))
    assert stored.start().running().version == 1

    # The record is of that very claim: a tighter requirement is proved afresh.
    monkeypatch.setattr(proving, "decide", decide)
    stored.config.write_text(stored.config.read_text().replace("0.4", "0.1"))
    assert "fails a requirement" in stored.start().problem
