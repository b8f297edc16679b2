import json
import os

import pytest

import pi_neuron
from tests.daemons import AND, cli
from tests.formats.onnx.graphs import write_graph


@pytest.fixture
def exported(tmp_path):
    return write_graph(tmp_path, "h = MatMul(x, W); y = Sigmoid(h)", "float[N,2] x", W=[[1.0], [-2.0]])


def test_convert_writes_a_named_model_with_checks(exported, tmp_path):
    result = cli("convert", exported, tmp_path / "model.json", "--inputs", "a, b", "--outputs", "led")
    assert "inputs, in order: a, b" in result.stdout
    network = pi_neuron.load(tmp_path / "model.json")
    assert (network.output_names, len(network.checks)) == (("led",), 4)
    assert network.predict([[1, 0]])[0, 0] == pytest.approx(0.7310586)


def test_convert_takes_the_chosen_outputs(tmp_path):
    source = write_graph(tmp_path, "value = Tanh(x); y = Relu(x)", outputs="float[N,3] value, float[N,3] y")
    cli("convert", source, tmp_path / "model.json", "--keep", "y")
    assert pi_neuron.load(tmp_path / "model.json").predict([[-1, 2, 3]]).tolist() == [[0, 2, 3]]


def test_convert_keeps_the_original(exported):
    before = exported.read_bytes()
    assert "name a new file" in cli("convert", exported, exported).stderr
    assert exported.read_bytes() == before


def test_push_converts_but_does_not_guess_the_columns(xor, exported):
    refused = xor.cli("push", exported)
    assert refused.returncode == 1
    assert "--inputs and --outputs" in refused.stderr
    assert "version 2" in xor.cli("push", exported, "--inputs", "b,a", "--outputs", "led").stdout
    running = json.loads(xor.cli("pull").stdout)
    assert (running["inputs"], running["layers"][0]["weights"]) == (["b", "a"], [[1, -2]])


def test_push_takes_the_chosen_outputs(xor, tmp_path):
    body = "value = MatMul(x, V); h = MatMul(x, W); action = Sigmoid(h)"
    outputs = "float[N,1] value, float[N,1] action"
    source = write_graph(tmp_path, body, "float[N,2] x", outputs, V=[[3.0], [4.0]], W=[[1.0], [-2.0]])
    names = "--inputs", "a,b", "--outputs", "led"
    assert "('value', 'action'), name them with --keep" in xor.cli("push", source, *names).stderr
    assert "version 2" in xor.cli("push", source, "--keep", "action", *names).stdout
    assert [layer["weights"] for layer in json.loads(xor.cli("pull").stdout)["layers"]] == [[[1, -2]]]


def test_pushing_a_model_file_does_not_wait_for_numpy(xor, tmp_path):
    (tmp_path / "and.json").write_text(json.dumps(AND))
    environment = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    result = cli("push", tmp_path / "and.json", "--state-dir", xor.state_dir, env=environment)
    assert result.returncode == 0
    assert "orjson" in result.stderr
    assert "numpy" not in result.stderr
