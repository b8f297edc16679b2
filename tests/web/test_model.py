import itertools
import json
import socket
import sqlite3
from contextlib import closing
from urllib.parse import urlsplit

import pytest

from pi_neuron.formats.model.json_text import MAX_BYTES
from tests.daemons import AND, OR, XOR, XOR_CONFIG, cli, one_layer
from tests.web.refusals import refusal

TWO_OUTPUTS = XOR_CONFIG + '[outputs.fan]\ntype = "pwm"\npin = 18\n'


def test_a_put_runs_at_once_in_the_same_loop_and_survives_a_restart(xor):
    pid = xor.loop_pid()
    assert xor.truth_table() == [0, 1, 1, 0]
    response = xor.http.put("/api/model", json=AND)
    assert response.json()["version"] == 2
    assert xor.levels(17)[-1] == 1
    assert (xor.truth_table(), xor.loop_pid()) == ([0, 0, 0, 1], pid)
    assert response.headers["etag"] == xor.http.get("/api/model").headers["etag"] == f'"{xor.state()["digest"]}"'
    assert xor.restart().truth_table() == [0, 0, 0, 1]


def test_an_edit_of_the_model_file_becomes_a_version_but_reformatting_does_not(xor):
    xor.http.put("/api/model", json=AND)
    xor.model.write_text(json.dumps(XOR, indent=4))
    assert xor.restart().state()["version"] == 2
    xor.model.write_text(json.dumps(OR))
    assert (xor.restart().state()["version"], xor.truth_table()) == (3, [0, 1, 1, 1])


def test_a_stored_model_that_no_longer_fits_leaves_outputs_safe_and_the_api_open(new_daemon):
    daemon = new_daemon(XOR_CONFIG).start()
    assert daemon.output("led") == (0, "unbound")
    refusal(daemon.http.get("/api/model"), 404)
    daemon.http.put("/api/model", json=OR)
    daemon.config.write_text(XOR_CONFIG.replace("inputs.b", "inputs.c"))
    assert "version 1 does not fit" in daemon.restart().state()["problem"]
    assert daemon.set(a=1)["outputs"]["led"]["value"] == 0
    daemon.http.put("/api/model", json=OR | {"inputs": ["a", "c"]}).raise_for_status()
    assert (daemon.output("led"), daemon.state()["problem"]) == ((1, "network"), None)


def test_names_bind_in_any_order_and_omitting_an_output_must_be_meant(new_daemon):
    daemon = new_daemon(TWO_OUTPUTS).start()
    daemon.http.put("/api/model", json=one_layer(["b", "a"], ["fan", "led"], [[0.25, 0], [0, 1]], [0, 0], "linear"))
    daemon.set(a=0, b=1)
    assert (daemon.output("fan"), daemon.output("led")) == ((0.25, "network"), (0, "network"))
    assert "omits fan" in refusal(daemon.http.put("/api/model", json=OR), 422)
    daemon.http.put("/api/model?partial=true", json=OR).raise_for_status()
    assert (daemon.output("fan"), daemon.output("led")) == ((0, "unbound"), (1, "network"))
    daemon.http.patch("/api/model", json=[{"op": "replace", "path": "/layers/0/gain", "value": 2}]).raise_for_status()


def test_a_rollback_drops_an_output_only_if_that_is_meant(new_daemon):
    daemon = new_daemon(TWO_OUTPUTS, OR).start()
    daemon.http.put("/api/model", json=one_layer(["a"], ["fan", "led"], [[0], [0]], [0.5, 0], "linear"))
    assert "omits fan" in refusal(daemon.http.post("/api/rollback"), 422)
    assert "--partial" in daemon.cli("rollback", 1).stderr
    assert (daemon.state()["version"], daemon.output("fan")) == (2, (0.5, "network"))
    assert daemon.cli("rollback", "--partial").stdout.startswith("version 3")
    assert daemon.output("fan") == (0, "unbound")
    assert daemon.http.post("/api/rollback", json={"version": 1}).json()["version"] == 4


def test_an_unchanged_model_file_need_not_fit_if_the_stored_version_does(xor):
    renamed = XOR_CONFIG.replace("inputs.b", "inputs.c")
    xor.config.write_text('model = "model.json"\n' + renamed)
    assert "no input 'b'" in xor.cli("check", xor.config).stderr
    xor.http.put("/api/model", json=one_layer(["a"], ["led"], [[20]], [-10])).raise_for_status()
    checked = xor.cli("check", xor.config)
    assert checked.returncode == 0 and "but version 2" in checked.stdout
    assert (xor.restart().state()["version"], xor.set(a=1)["outputs"]["led"]["value"]) == (2, 1)

    xor.model.write_text(json.dumps(AND))
    xor.stop()
    assert "no input 'b'" in xor.cli("check", xor.config).stderr
    assert "no input 'b'" in xor.cli("run", xor.config, "--simulate", "--port", 0).stderr


def test_a_wrong_model_is_refused_and_changes_nothing(xor):
    before, text = xor.http.get("/api/model").content, json.dumps(AND)
    wrong = {text.replace("-30", word): "" for word in ("NaN", '"NaN"', "Infinity", "1e999", "true", "null")}
    wrong |= {
        text.replace('"b"', '"bb"'): "did you mean 'b'",
        text.replace("[20, 20]", "[20]"): "layers[0]",
        text.replace("biases", "bias"): "did you mean 'biases'",
        json.dumps(AND | {"checks": [{"inputs": [1, 1], "outputs": [0]}]}): "checks[0]",
        text[:-1]: "line 1",
        "": "",
        "[" * 100_000: "",
    }
    for body, words in wrong.items():
        assert words in refusal(xor.http.put("/api/model", content=body), 422)
    assert "did you mean 'trial'" in refusal(xor.http.put("/api/model?trail=30s", json=AND), 422)
    assert (xor.http.get("/api/model").content, xor.state()["version"]) == (before, 1)


def test_an_oversized_body_is_refused_before_it_is_read(xor):
    address = urlsplit(xor.url)
    with socket.create_connection((address.hostname, address.port), timeout=10) as connection:
        head = f"PUT /api/model HTTP/1.1\r\nHost: pi\r\nAuthorization: Bearer {xor.token}\r\n"
        connection.sendall(f"{head}Content-Length: {MAX_BYTES + 1}\r\n\r\n".encode())
        assert connection.recv(1000).startswith(b"HTTP/1.1 413")
    unannounced = (b" " * 2**20 for _ in range(20))
    assert "too large" in refusal(xor.http.put("/api/model", content=unannounced), 413)


def test_a_model_too_slow_for_the_rate_never_runs(new_daemon):
    daemon = new_daemon("[loop]\nrate = 10000\n" + XOR_CONFIG, XOR).start()
    sizes = [2, *[80] * 63, 1]
    layers = [
        {"weights": [[0.01] * width] * size, "biases": [0] * size, "activation": "erf"}
        for width, size in itertools.pairwise(sizes)
    ]
    assert "too slow for rate = 10000" in refusal(daemon.http.put("/api/model", json=XOR | {"layers": layers}), 422)
    assert daemon.state()["version"] == 1


def test_every_write_honours_if_match(xor):
    stale = {"If-Match": xor.http.get("/api/model").headers["etag"]}
    xor.http.put("/api/model", json=AND, headers=stale).raise_for_status()
    refusal(xor.http.put("/api/model", json=OR, headers=stale), 412)
    refusal(xor.http.patch("/api/model", json=[], headers=stale), 412)
    refusal(xor.http.post("/api/rollback", headers=stale), 412)
    assert xor.http.put("/api/model", json=OR, headers={"If-Match": "*"}).json()["version"] == 3


def test_a_patch_applies_whole_or_not_at_all_and_drops_old_checks(xor):
    checked = AND | {"checks": [{"inputs": [1, 1], "outputs": [0.99995]}]}
    xor.http.put("/api/model", json=checked).raise_for_status()
    to_or = {"op": "replace", "path": "/layers/0/biases/0", "value": -10}
    assert "patch[1]" in refusal(xor.http.patch("/api/model", json=[to_or, to_or | {"path": "/layers/7/gain"}]), 422)
    refusal(xor.http.patch("/api/model", json=[to_or, {"op": "test", "path": "/format", "value": 2}]), 409)
    refusal(xor.http.patch("/api/model", json=[{"op": "copy", "from": "/layers", "path": "/layers/-"}] * 60), 413)
    assert xor.truth_table() == [0, 0, 0, 1]
    headers = {"Content-Type": "application/json-patch+json"}
    assert xor.http.patch("/api/model", content=json.dumps([to_or]), headers=headers).json()["version"] == 3
    assert (xor.truth_table(), "checks" in xor.http.get("/api/model").json()) == ([0, 1, 1, 1], False)
    false_check = {"op": "add", "path": "/checks/-", "value": {"inputs": [0, 0], "outputs": [1]}}
    assert "checks[0]" in refusal(xor.http.patch("/api/model", json=[false_check]), 422)


def test_each_rollback_goes_one_step_further_back(xor):
    for model in (AND, OR):
        xor.http.put("/api/model", json=model)
    assert (xor.http.post("/api/rollback").json()["version"], xor.truth_table()) == (4, [0, 0, 0, 1])
    assert (xor.restart().http.post("/api/rollback").json()["version"], xor.truth_table()) == (5, [0, 1, 1, 0])
    refusal(xor.http.post("/api/rollback"), 409)
    refusal(xor.http.post("/api/rollback", json={"version": 10**18}), 404)
    xor.http.post("/api/rollback", json={"version": 3})
    assert xor.truth_table() == [0, 1, 1, 1]
    assert [entry["restores"] for entry in xor.http.get("/api/versions").json()] == [3, 1, 2, None, None, None]
    assert xor.http.get("/api/versions/2").json()["layers"][0]["biases"] == [-30]


def test_predict_touches_no_pin(xor):
    answer = xor.http.post("/api/predict", json={"inputs": {"b": 0, "a": 1}}).json()
    assert answer["outputs"]["led"] == pytest.approx(1, abs=1e-3)
    assert "missing b" in refusal(xor.http.post("/api/predict", json={"inputs": {"a": 1}}), 422)
    assert set(xor.levels(17)) == {0}


def test_a_state_folder_is_never_shared_between_simulated_and_real_pins(xor):
    xor.stop()
    database = xor.state_dir / "store.sqlite3"
    with closing(sqlite3.connect(database)) as db, db:
        assert db.execute("""UPDATE memory SET json = '"real"' WHERE json = '"simulated"'""").rowcount == 1
    result = cli(*xor.arguments)
    assert (result.returncode, "belongs to real pins" in result.stderr) == (1, True)
