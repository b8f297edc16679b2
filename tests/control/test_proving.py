import random
import re
import tomllib
from math import inf, nextafter

import pytest

import pi_neuron
from pi_neuron import InvalidError, Layer, Network, Port
from pi_neuron.config.load import parse_config
from pi_neuron.control.domain import network_domain
from pi_neuron.control.filters import LowPass

PARTS = """
inputs.temp = {type = "remote", valid = [0, 50]}
inputs.target = {type = "setting", initial = 20, valid = [15, 28]}
inputs.far = {type = "remote"}
inputs.door = {type = "digital", pin = 23}
inputs.lid = {type = "digital", pin = 24, fallback = 0.5}
inputs.level = {type = "mcp3008", channel = 0, calibration = [[0, 80], [1, -20]]}
inputs.warming = {type = "rate", of = "temp", delay = "10s", fallback = 9}
inputs.was_open = {type = "previous", of = "door"}
inputs.often_open = {type = "previous", of = "door", smoothing = "1s"}
inputs.was_warming = {type = "previous", of = "warming", calibration = [[0, 0], [1, 60]], valid = [-1000, 100]}
inputs.last_heat = {type = "previous", of = "heater"}
outputs.heater = {type = "pwm", pin = 17, limits = [0.2, 0.6], needs = []}
outputs.fan = {type = "pwm", pin = 18, hardware = true, limits = [0, 0.5], safe = 0.25, needs = []}
outputs.lamp = {type = "digital", pin = 27}
outputs.guess = {type = "value", needs = []}
cutoffs = [{output = "fan", when = "temp > 40", value = 0.7, fault_value = 0.9}]
"""
THERMOSTAT = Network(["temp", "target"], [Layer([[-2, 2]], [0])], ["heater"])


def config_with(*requirements):
    tables = [{"then": then} | ({"when": when} if when else {}) for when, then in requirements]
    return parse_config(tomllib.loads(PARTS) | {"requirements": tables})


def passing_on(port):
    return Network([port], [Layer([[1]], [0], "linear")], ["heater"])


def test_each_requirement_gets_its_verdict_and_a_broken_one_its_readings():
    config = config_with(("temp > target + 1", "heater < 0.4"), ("temp > target - 3", "heater < 0.4"))
    proof = pi_neuron.prove(config, THERMOSTAT)
    held, broken = proof.to_json()["requirements"]
    assert not proof.holds and held == {"verdict": "holds"} and list(broken) == ["verdict", "inputs", "outputs"]
    temp, target = broken["inputs"]["temp"], broken["inputs"]["target"]
    assert temp > target - 3 and THERMOSTAT.predict([[temp, target]])[0, 0] == pytest.approx(
        broken["outputs"]["heater"]
    )
    assert proof.to_json()["ranges"] == {"heater": pytest.approx([0, 1], abs=1e-6)}
    message = r"requirements\[1\]: at temp \S+ and target \S+ it asks for heater \S+; the requirement is heater < 0.4 w"
    with pytest.raises(InvalidError, match=message):
        proof.require()


@pytest.mark.parametrize(
    ("port", "span"),
    [
        (Port("far"), (-inf, inf, False)),
        (Port("door"), (0, 1, True)),
        (Port("lid"), (0, 1, False)),
        (Port("level"), (-20, 80, False)),
        (Port("warming"), (-5, 9, False)),
        (Port("was_open"), (0, 1, True)),
        (Port("often_open"), (0, 1, False)),
        (Port("was_warming"), (-300, 100, False)),
        (Port("last_heat"), (0, 0.6, False)),
        (Port("m", of="fan"), (0, 0.9, False)),
        (Port("m", of="lamp", delay=5), (0, 1, True)),
        (Port("m", of="lamp", smoothing=5), (0, 1, False)),
        (Port("m", of="warming"), (-5, 9, False)),
    ],
)
def test_the_domain_of_each_kind_of_input(port, span):
    assert network_domain(passing_on(port), config_with()) == {port.name: span}


def test_the_domain_holds_all_that_a_running_controller_gives_its_network():
    config, chance = config_with(), random.Random(1)
    names = ["warming", "was_open", "often_open", "was_warming", "last_heat"]
    for port in [*map(Port, names), Port("m", of="fan", smoothing=1), Port("m", of="temp", delay=2)]:
        network = Network([port], [Layer([[1], [-1], [-1]], [0, 1, 1], "linear")], ["guess", "heater", "fan"])
        controller, seen = pi_neuron.Controller(config, network), set()
        for second in range(200):
            readings = {"temp": chance.choice([0, 50, 50, -1, 51, None]), "door": chance.choice([0, 1])}
            seen.add(controller.step(second * 0.7, readings)["guess"])
        low, high, whole = network_domain(network, config)[port.name]
        assert len(seen) > 1 and low <= min(seen) and max(seen) <= high and (not whole or seen == {0, 1}), port


def test_an_omitted_output_rests_at_its_safe_value():
    proof = pi_neuron.prove(config_with((None, "fan < 0.3"), ("door", "fan > 0.5")), THERMOSTAT)
    assert [each.verdict for each in proof.requirements] == ["holds", "broken"]
    assert "at door 1, " in proof.sentences[1] and proof.sentences[1].endswith("it leaves fan at 0.25")


@pytest.mark.parametrize("when", ["0 < far < 9", "abs(far - target) < 2", "not (far < 1 or 2 * far - 3 > temp)"])
def test_when_can_give_an_input_its_range(when):
    proof = pi_neuron.prove(config_with((when, "heater < 31")), passing_on("far"))
    assert proof.holds and proof.to_json()["ranges"] == {"heater": [None, None]}


@pytest.mark.parametrize(
    ("port", "when", "where"),
    [
        (Port("far"), "far > 3", "inputs.far"),
        (Port("m", of="far"), "0 < far < 1", "inputs.far"),
        (Port("m", of="guess"), None, "outputs.guess"),
    ],
)
def test_an_input_with_no_range_is_named(port, when, where):
    with pytest.raises(InvalidError) as caught:
        pi_neuron.prove(config_with((when, "heater < 1")), passing_on(port))
    assert caught.value.where == where


@pytest.mark.parametrize(
    ("when", "then", "message"),
    [
        ("tmp > 3", "heater < 1", r"requirements\[0\].when: .* at character 1.*did you mean 'temp'"),
        (None, "heater = 0", r"requirements\[0\].then: .* at character 8.*=="),
        ("temp > 60", "heater < 1", r"requirements\[0\].when: no valid reading"),
        (None, "temp < 30", r"requirements\[0\].then: it names no output"),
    ],
)
def test_a_mistake_is_found_at_load(when, then, message):
    with pytest.raises(InvalidError, match=message):
        config_with((when, then))


@pytest.mark.parametrize(
    ("rule", "when", "then"),
    [
        ("sigmoid(2 * (target - temp))", "temp > target", "heater < 0.5"),
        ("sigmoid(2 * (target - temp))", "door and temp < target", "heater > 0.5"),
        ("sigmoid(2 * (target - temp))", "(temp >= target) and not door", "heater < 0.5"),
        ("sigmoid(0.001 * (target - temp))", "temp > target", "heater < 0.5"),
        ("sigmoid(temp)", None, "heater < 1"),
    ],
)
def test_a_requirement_with_no_margin_is_told_the_line_to_write(rule, when, then):
    network = pi_neuron.rule(config_with(), f"heater = {rule}")
    with pytest.raises(InvalidError) as refusal:
        pi_neuron.prove(config_with((when, then)), network).require()
    table = {"when": when, "then": then} | tomllib.loads(re.search(r"if you write (.*)", str(refusal.value))[1])
    assert pi_neuron.prove(config_with(table.values()), network).holds


def test_a_requirement_that_is_plainly_broken_gets_no_such_line():
    proof = pi_neuron.prove(config_with(("temp > target and not door", "(heater < 0.2)")), THERMOSTAT)
    assert proof.requirements[0].verdict == "broken" and not proof.requirements[0].advice


@pytest.mark.parametrize(
    ("function", "ends"), [("sigmoid", [0, 1]), ("radbas", [0, 1]), ("relu", [0, None]), ("linear", [None, None])]
)
def test_an_input_with_no_range_leaves_the_range_of_the_function(function, ends):
    network = Network(["far"], [Layer([[1]], [0], function)], ["heater"])
    assert pi_neuron.prove(config_with(), network).to_json()["ranges"] == {"heater": ends}


def test_a_rule_follows_its_formula_at_a_switchs_fallback():
    network = pi_neuron.rule(config_with(), "heater = temp / 100 if lid else 0")
    assert network.predict([[40, 0.5], [40, 0]])[:, 0] == pytest.approx([0.4, 0])


def test_a_smoothed_reading_never_leaves_its_range_by_rounding():
    low_pass = LowPass(1.0)
    low_pass.hold(nextafter(28.0, 0), 0.0)
    low_pass.hold(28.0, 0.0)
    assert all(nextafter(28.0, 0) <= low_pass.at(step / 100) <= 28 for step in range(2000))
