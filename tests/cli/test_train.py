import os
import pty
import subprocess
import termios
from contextlib import suppress

import pytest

import pi_neuron
from tests.daemons import COMMAND, cli

XOR = "a,b,led\n0,0,off\n0,1,on\n1,0,on\n1,1,off\n"
STEERING = "id,gap,turn\n1,0.1,left\n2,0.2,left\n3,0.5,ahead\n4,0.6,ahead\n5,0.9,right\n"


@pytest.fixture
def train(tmp_path):
    def run(text, *options):
        (tmp_path / "table.csv").write_text(text)
        result = cli("train", "table.csv", "-o", "model.json", *options, cwd=tmp_path)
        return result, None if result.returncode else pi_neuron.load(tmp_path / "model.json")

    return run


def test_a_truth_table_needs_no_options(train):
    result, network = train(XOR)
    assert result.stdout.startswith("Inputs: a, b\nOutputs: led\n") and not result.stderr
    assert "linear" in result.stdout and "constant" in result.stdout
    assert network.predict([[0, 0], [0, 1], [1, 0], [1, 1]])[:, 0] == pytest.approx([0, 1, 1, 0], abs=0.011)


def test_options_shape_the_model(train):
    options = "--inputs", "B, A", "--outputs", "led", "--hidden", "4,3", "--activation", "relu", "--seed", "3"
    _, network = train(XOR, *options, "--output-activation", "satlin")
    assert network.input_names == ("B", "A")
    assert [(layer.size, layer.activation.name) for layer in network.layers] == [
        (4, "relu"),
        (3, "relu"),
        (1, "satlin"),
    ]


def test_a_history_gives_its_inputs_and_outputs_without_the_stops(train):
    rows = [f"{100 + n},{18 + n},{int(n < 4)},0.5,{n * 3},0.5,,0" for n in range(8)] + ["108,18,0,1,0,1,,1"]
    result, network = train("\n".join(["time,temp,heat,heat.network,vent,vent.network,vent.override,stopped", *rows]))
    assert (network.input_names, network.output_names) == (("temp",), ("heat", "vent"))
    assert [function.name for function in network.layers[-1].activations] == ["sigmoid", "linear"]
    assert network.predict([[18]])[0] == pytest.approx([1, 0], abs=0.02)
    assert "1 row recorded during a stop" in result.stdout


def test_classes_are_named_and_a_model_continues_with_only_some(train):
    _, network = train(STEERING)
    assert (network.input_names, network.output_names) == (("gap",), ("ahead", "left", "right"))
    _, network = train("gap,turn\n0.1,right\n0.9,left\n", "--from", "model.json")
    assert network.predict([[0.1], [0.9]]).argmax(axis=1).tolist() == [2, 1]
    assert "no output for class 'back'" in train("gap,turn\n0.1,back\n", "--from", "model.json")[0].stderr


def test_two_classes_give_one_output_and_numbers_can_be_classes(train):
    result, network = train("light,blind\n1,open\n9,closed\n")
    assert "blind is 0 for 'closed' and 1 for 'open'" in result.stdout
    assert network.predict([[1], [9]])[:, 0] == pytest.approx([1, 0], abs=0.011)
    assert train("x,gear\n1,1\n2,2\n3,5\n", "--output-activation", "softmax")[1].output_names == ("1", "2", "5")


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("a,y\n1,2\nERR,3\n4,5\n", [], "line 3, column 'a'"),
        ("a,y\n1,left\n2,left\n", [], "another class"),
        ("y\n1\n2\n", [], "--inputs"),
        (XOR, ["--inputs", "a,led", "--outputs", "led"], "named twice"),
        (XOR, ["--outputs", "lde"], "did you mean 'led'"),
        (XOR, ["--hidden", "many"], "such as 8"),
        (XOR, ["--from", "model.json", "--hidden", "3"], "keeps its own"),
        (XOR, ["-o", "link.json"], "the table to learn from"),
        (XOR, ["-o", "missing/model.json"], "folder is missing"),
    ],
)
def test_a_mistake_is_named_and_changes_no_file(train, tmp_path, text, options, message):
    model = tmp_path / "model.json"
    pi_neuron.save(pi_neuron.Network(["a", "b"], [pi_neuron.Layer([[1, 1]], [0])], ["led"]), model)
    (tmp_path / "link.json").symlink_to("table.csv")
    before = model.read_bytes()
    result, _ = train(text, *options)
    assert result.returncode and message in result.stderr
    assert (model.read_bytes(), (tmp_path / "table.csv").read_text()) == (before, text)


def test_a_terminal_gets_a_progress_bar(tmp_path):
    (tmp_path / "table.csv").write_text(XOR)
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 80))
    subprocess.run([*COMMAND, "train", "table.csv", "-o", "m.json"], cwd=tmp_path, stderr=terminal, check=True)
    os.close(terminal)
    shown = b""
    with suppress(OSError):  # how a closed terminal ends
        while chunk := os.read(screen, 4096):
            shown += chunk
    os.close(screen)
    assert b"%|" in shown


def test_with_a_config_it_delivers_a_model_that_proves(tmp_path):
    assert cli("init", "greenhouse", tmp_path).returncode == 0
    config, model = tmp_path / "config.toml", tmp_path / "new.json"
    config.write_text(config.read_text() + '[[requirements]]\nwhen = "temp < 10"\nthen = "fan > 0.3"\n')
    result = cli("train", tmp_path / "examples.csv", "--outputs", "heater,fan", "--config", config, "-o", model)
    assert "Proved: fan > 0.3 when temp < 10 (built in" in result.stdout, result.stderr
    assert cli("prove", config, model).returncode == 0
