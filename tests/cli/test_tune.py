import json
from dataclasses import replace

import numpy as np
import pytest

import pi_neuron
from pi_neuron import Controller, InvalidError, Layer, Network
from pi_neuron.tuning.recordings import read_recordings
from tests.daemons import cli
from tests.tuning.pots import CONFIG, POT, config_from, step_test, write_table

LAMP = '[inputs.dark]\ntype = "remote"\n[outputs.lamp]\ntype = "digital"\npin = 27\n'


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "config.toml").write_text(CONFIG)
    write_table(tmp_path / "steps.csv", step_test())
    return tmp_path


def test_tune_writes_a_model_that_keeps_the_other_outputs_and_reports_on_it(folder):
    (folder / "config.toml").write_text('model = "old.json"\n' + CONFIG + LAMP)
    old = Network(["dark", "temp"], [Layer([[1, 0], [0, -1]], [-0.5, 60], "hardlim")], ["lamp", "heater"])
    pi_neuron.save(old, folder / "old.json")
    done = cli("tune", "config.toml", "steps.csv", "-o", "new.json", "--plot", "plot.svg", "--json")
    assert done.returncode == 0, done.stderr

    report = json.loads(done.stdout)
    (goal,) = report["goals"]
    assert goal["plant"]["heater"]["gain"] == pytest.approx(120, rel=0.02)
    assert goal["predictions"]["network"]["overshoot"] < goal["predictions"]["thermostat"]["overshoot"] / 3
    assert report["kept"] == ["lamp"]
    assert "autotuned PID" in (folder / "plot.svg").read_text()
    controller = Controller("config.toml", "new.json")
    assert controller.network.digest == report["digest"]
    controller.step(0, {"temp": 20, "dark": 0})
    assert controller.step(30) == {"heater": 1, "lamp": 0}
    assert controller.step(30.1, {"dark": 1})["lamp"] == 1


@pytest.mark.parametrize(
    ("heater", "options", "message"),
    [
        (lambda values: values * 0, [], "heater never moved"),
        (lambda values: values * 100, [], "line 152, column heater: found 70"),
        (np.array, ["--gentle", "0"], "gentle: found 0"),
        (np.array, ["--plot", "steps.csv"], "no name for the plot"),
        (np.array, ["--plot", "missing/plot.svg"], "its folder is missing"),
        (np.array, ["-o", "config.toml"], "this is the config"),
    ],
)
def test_a_refusal_names_its_cause_and_writes_nothing(folder, heater, options, message):
    columns = step_test()
    write_table(folder / "steps.csv", columns | {"heater": heater(columns["heater"])})
    before = {path: path.read_bytes() for path in folder.iterdir()}
    done = cli("tune", "config.toml", "steps.csv", "-o", "new.json", *options)
    assert done.returncode == 1
    assert message in done.stderr
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_tables_may_each_start_at_0_say_on_and_off_and_have_rubbish_in_other_columns(folder):
    columns = {"time": [0, 5, 10], "temp": [20, 21, 22], "heater": ["on", "OFF", "on"], "dark": ["?", "?", "?"]}
    recording = read_recordings([write_table(folder / "a.csv", columns)] * 2, config_from(CONFIG + LAMP))
    assert recording.values[:, 0].tolist() == [1, 0, 1] * 2
    assert recording.gaps.tolist() == [5, 5, 0] * 2


def test_a_missing_column_or_goal_is_named(folder):
    with pytest.raises(InvalidError, match="heater"):
        pi_neuron.tune("config.toml", write_table(folder / "a.csv", {"time": [0, 5], "temp": [20, 21]}))
    with pytest.raises(InvalidError, match="goals: the config has none"):
        pi_neuron.tune(config_from(CONFIG.partition("[[goals]]")[0]), "steps.csv")


def test_separate_goals_end_in_one_model_and_progress_only_rises(folder, monkeypatch):
    def one_neuron(problem, seed, progress):
        progress(1.0)
        push = problem.actuators[0].push
        return Network([problem.goal.hold], [Layer([[-push]], [10 * push], "satlin")], problem.goal.outputs, period=5)

    monkeypatch.setattr("pi_neuron.tuning.tune.train_controller", one_neuron)  # the search itself takes seconds
    second = '[inputs.cold]\ntype = "remote"\n[outputs.fan]\ntype = "pwm"\npin = 22\n'
    second += '[[goals]]\nhold = "cold"\nat = 10\nwith = "fan"\n'
    cooled = step_test(replace(POT, gain=-30, lag=300), levels=(0, 0.2, 0.9, 0.5, 0.5, 0.8))
    table = write_table(folder / "two.csv", step_test() | {"cold": cooled["temp"], "fan": cooled["heater"]})
    seen = []
    network, report = pi_neuron.tune(
        config_from(CONFIG + second + LAMP), table, progress=lambda done, _: seen.append(done)
    )
    assert network.output_names == ("heater", "fan")
    assert network.predict([[9.5, 10.25]])[0] == pytest.approx([0.5, 0.25])
    assert "Holding cold at 10 with fan" in str(report)
    assert "left safe: lamp" in str(report)
    assert (seen, seen[0], seen[-1]) == (sorted(seen), 0, 1)
