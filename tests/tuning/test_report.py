import json
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest

from pi_neuron import Controller, Layer, Network
from pi_neuron.tuning.problem import TuningProblem
from pi_neuron.tuning.report.findings import findings_for
from pi_neuron.tuning.report.probe_cutoff import probe_cutoff
from pi_neuron.tuning.report.report import TuningReport
from pi_neuron.tuning.report.twin_plant import TwinPlant
from tests.tuning.pots import CONFIG, POT, ROOM, config_from, problem_for, proportional

CUTOFF = '[[cutoffs]]\noutput = "heater"\n'


def findings(text=CONFIG, network=None, response=POT):
    config = config_from(text)
    return findings_for(config, problem_for(config, response), network or proportional(0.1))


def test_the_twin_as_a_plant_rests_at_its_start_and_then_follows_its_step_response():
    problem = problem_for(config_from(CONFIG))
    plant = TwinPlant(problem, 50.0, 200)
    for level in [0.25] * 100 + [0.75] * 100:
        plant.advance(problem.period, {"heater": level})
    assert plant.held == pytest.approx(50 + 0.5 * POT.step(np.array([100 * problem.period]))[0])
    assert plant.read("temp") * 16 % 1 == 0


def test_calibration_and_filters_are_not_applied_twice():
    filtered = CONFIG.replace('max_age = "1m"', 'smoothing = "5m", median = 9, calibration = [[0, 10], [50, 90]]')
    assert findings(filtered).predictions == findings().predictions


def test_pulses_are_counted_even_if_they_are_quicker_than_the_network():
    found = findings(CONFIG.replace("pin = 17", 'pin = 17, period = "2s", min_on = "0s", min_off = "0s"'))
    assert found.predictions["network"].switches_an_hour == pytest.approx(3600, rel=0.02)


@pytest.mark.parametrize(
    ("text", "note"),
    [
        (CONFIG.replace("[30, 90]", "[10, 200]"), "heater cannot hold temp below 20 °C or above 140 °C"),
        (CONFIG, "the recording saw only"),
        (CONFIG, "The autotuned PID"),
        (CONFIG.replace(", valid = [30, 90]", ""), "no `valid` range"),
        (CONFIG + CUTOFF + 'when = "temp > 99"\n' + CUTOFF + 'when = "temp > 40"\nlatch = true', "cutoffs[1] trips"),
        (
            CONFIG + '[inputs.lid]\ntype = "remote"\n' + CUTOFF + 'when = "lid"',
            "cannot tell whether cutoffs[0] would trip",
        ),
    ],
)
def test_what_a_user_should_know_is_noted(text, note):
    assert note in " ".join(findings(text).notes)


def test_nothing_is_noted_of_a_range_that_was_recorded_or_of_cutoffs_that_stay_quiet():
    text = CONFIG.replace("[30, 90]", "[30, 70]") + CUTOFF + 'when = "temp > 99"\n'
    notes = " ".join(findings(text + findings(text).cutoff).notes)
    assert not any(word in notes for word in ("set-point", "cut", "interlock"))


def test_a_fixed_set_point_is_approached_from_below():
    found = findings(CONFIG.replace('at = "target"', "at = 60"), proportional(0.1, at=60))
    assert found.traces["network"].held[0] == found.trial.start < found.trial.target == 60
    assert found.traces["network"].held[-1] == pytest.approx(60, abs=3)


def test_the_json_is_plain_and_a_unit_stays_text_in_the_plot():
    found = findings(CONFIG.replace("°C", "<b>&"))
    times = np.where(np.arange(len(found.fit.times)) == 301, np.nan, found.fit.times)
    report = TuningReport([replace(found, fit=replace(found.fit, times=times))], [], [], [])
    (goal,) = json.loads(json.dumps(report.to_json(), allow_nan=False))["goals"]
    assert goal["recording"]["times"].count(None) == 1
    assert goal["predictions"]["thermostat"]["settling_time"] is None
    assert "Predicted: temp (<b>&)" in ElementTree.fromstring(report.to_svg()).itertext()


def heat(mass, falls_out_at=np.inf):
    """Heat from cold to the top of the range, with a refill on the way. Returns when the printed cut-off tripped."""
    config = config_from(CONFIG)
    toml, _ = probe_cutoff(config, problem_for(config))
    controller = Controller(config_from(CONFIG + toml), proportional(1.0))
    rng, water, probe, on_its_way = np.random.default_rng(0), ROOM, ROOM, [0.0] * 4
    for time in range(0, 9000, 5):
        reading = round((probe + rng.normal(0, 0.03)) * 16) / 16
        on_its_way.append(controller.step(time, {"temp": reading, "target": 90})["heater"])
        if controller.reasons["heater"] in ("cutoff", "latched"):
            return time
        water += 5 * (ROOM + POT.gain * on_its_way.pop(0) - water) / (POT.lag * mass) - 25 * (time == 5000)
        probe += 5 * ((water if time < falls_out_at else ROOM) - probe) / POT.second_lag
    assert water > 88
    return None


@pytest.mark.parametrize("mass", [0.6, 1.0, 1.8])
def test_the_printed_cutoff_trips_only_when_the_probe_falls_out(mass):
    assert heat(mass) is None
    assert heat(mass, falls_out_at=0) < 480
    assert 4000 < heat(mass, falls_out_at=4000) < 4000 + 480


@pytest.mark.parametrize("name", ["pot-1", "not", "1st", "température"])
def test_the_printed_cutoff_loads_whatever_the_names_and_is_printed_only_once(name):
    text = CONFIG.replace("temp =", f'"{name}" =').replace('"temp"', f'"{name}"')
    text += f'[inputs."{name}_rate"]\ntype = "remote"\n'
    config = config_from(text)
    guarded = config_from(text + probe_cutoff(config, problem_for(config))[0])
    assert guarded.cutoffs[0].watched == ["heater", name, "target", f"{name}_rate2"]
    assert probe_cutoff(guarded, problem_for(guarded))[0] == ""


@pytest.mark.parametrize("interlock", ["", '[[interlocks]]\noutputs = ["heater", "cooler"]\n'])
def test_a_pair_gets_a_cutoff_each_and_a_note_if_it_has_no_interlock(interlock):
    text = CONFIG.replace('["heater"]', '["heater", "cooler"]') + '[outputs.cooler]\ntype = "pwm"\npin = 27\n'
    config = config_from(text + interlock)
    fit = problem_for(config_from(CONFIG)).fit
    responses = {"heater": POT, "cooler": replace(POT, gain=-50)}
    fit = replace(fit, twin=replace(fit.twin, responses=responses, usual=fit.twin.usual | {"cooler": 0.0}))
    network = Network(["temp", "target"], [Layer([[-0.1, 0.1], [0.1, -0.1]], [0, 0], "satlin")], ["heater", "cooler"])
    found = findings_for(config, TuningProblem(config, config.goals[0], fit, 1.0), network)
    assert ("no interlock" in " ".join(found.notes)) == (not interlock)
    heating, cooling = config_from(text + found.cutoff).cutoffs
    assert "temp < target - " in heating.when
    assert "temp > target + " in cooling.when
