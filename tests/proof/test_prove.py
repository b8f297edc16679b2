import math
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest

from pi_neuron import Layer, Network, Port
from pi_neuron.errors import InvalidError
from pi_neuron.proof.prove import output_ranges
from pi_neuron.proof.region import InputRange
from tests.proof.requirements import verdict_on

ROOM = {"temp": (-40, 85), "target": (15, 28)}
BIT = (0, 1, True)
ANY = (-math.inf, math.inf)


def thermostat(activation, weight=2, bias=0):
    return Network(["temp", "target"], [Layer([[-weight, weight]], [bias], activation)], ["heater"])


@pytest.mark.parametrize(
    ("activation", "weight", "when", "then", "expected"),
    [
        ("sigmoid", 2, "temp > target", "heater <= 0.5", "holds"),
        ("sigmoid", 3, "temp > target", "heater <= 0.5", "holds"),
        ("sigmoid", 2, "temp >= target", "heater <= 0.5", "holds"),
        ("sigmoid", 2, "temp < target", "heater >= 0.5", "holds"),
        ("sigmoid", 2, "temp >= target", "heater < 0.5", "broken"),
        ("sigmoid", 2, "temp > target + 0.001", "heater < 0.5", "holds"),
        ("sigmoid", 2, "temp > target", "heater < 0.501", "holds"),
        ("sigmoid", 2, "temp > target", "heater < 0.499", "broken"),
        ("sigmoid", 2, None, "0 <= heater <= 1", "holds"),
        ("sigmoid", 2, None, "heater < 1", "broken"),
        ("sigmoid", 2, "abs(temp - target) < 1", "abs(heater - 0.5) < 0.39", "holds"),
        ("sigmoid", 2, "abs(temp - target) < 1", "abs(heater - 0.5) < 0.38", "broken"),
        ("sigmoid", 2, "temp == target", "0.49 < heater < 0.51", "holds"),
        ("sigmoid", 2, "temp == target + 1", "heater > 0.2", "broken"),
        ("sigmoid", 2, "heater > 0.6", "temp < target", "holds"),
        ("sigmoid", 2, "heater > 0.4", "temp < target", "broken"),
        ("sigmoid", 2, "temp > 30 or not temp < target + 2", "heater < 0.02", "holds"),
        ("sigmoid", 2, "(temp > 30) + (target < 20) >= 2", "heater < 1e-8", "holds"),
        ("sigmoid", 2, "(temp > 30) + (target < 20) >= 1", "heater < 0.5", "broken"),
        ("sigmoid", 2, "temp > 100", "heater > 7", "holds"),
        ("relu", 0.3, "temp > target", "heater == 0", "holds"),
        ("relu", 0.3, "temp > target + 1", "not heater", "holds"),
        ("relu", 0.3, "temp > target - 0.001", "heater == 0", "broken"),
        ("satlin", 0.3, "temp > target", "heater == 0", "holds"),
        ("satlin", 0.3, "temp < target - 4", "heater == 1", "holds"),
        ("hardlim", 1, "temp > target", "heater == 0", "holds"),
        ("hardlim", 1, "temp >= target", "heater == 0", "broken"),
        ("hardlim", 1, "temp <= target", "heater", "holds"),
        ("hardlim", 1, "temp > 28", "heater == 0", "holds"),
        ("hardlim", 1, "temp >= 28", "heater == 0", "broken"),
    ],
)
def test_requirements_on_a_thermostat(activation, weight, when, then, expected):
    assert verdict_on(thermostat(activation, weight), ROOM, then, when).verdict == expected


@pytest.mark.parametrize(
    ("activation", "bias", "then"),
    [("sigmoid", 0, "heater < 0.5"), ("relu", 1, "heater == 0"), ("hardlim", 1, "not heater")],
)
def test_a_requirement_that_rounding_decides_gets_advice_that_works(activation, bias, then):
    network, when = thermostat(activation, 1, bias), f"temp > target + {bias}"
    result = verdict_on(network, ROOM, then, when)
    assert result.verdict == "undecided"
    assert "no margin" in result.advice
    assert "0.001" in result.advice
    assert verdict_on(network, ROOM, then, f"{when} + 0.001").verdict == "holds"


@pytest.mark.parametrize(
    ("activation", "bias", "then"),
    [
        ("sigmoid", 0, "heater <= 0.5"),
        ("satlin", 0, "heater == 0"),
        ("hardlim", 0, "not heater"),
        ("hardlim", 1, "not heater"),
    ],
)
def test_in_float32_a_missing_margin_is_noticed_without_running_out_of_time(activation, bias, then):
    network, when = replace(thermostat(activation, 1, bias), precision="float32"), f"temp > target + {bias}"
    result = verdict_on(network, ROOM, then, when)
    assert (result.verdict, result.lacks_margin) == ("undecided", True)
    assert verdict_on(network, ROOM, then, f"{when} + 0.001").verdict == "holds"


def test_a_difference_too_small_to_move_a_sigmoid_breaks_a_strict_limit():
    ranges = {"temp": (-1, 1), "target": (-1, 1)}
    assert verdict_on(thermostat("sigmoid"), ranges, "heater < 0.5", "temp > target").outputs == {"heater": 0.5}


def test_a_counterexample_has_round_numbers():
    result = verdict_on(thermostat("sigmoid", 0.5, 1), ROOM, "heater < 0.4", "temp > target + 1")
    assert all(value == round(value, 1) for value in result.inputs.values())


def test_an_input_needs_a_finite_range_from_the_domain_or_from_when():
    ranges = ROOM | {"temp": ANY}
    with pytest.raises(InvalidError, match=r"temp.*no finite range"):
        verdict_on(thermostat("sigmoid"), ranges, "heater < 0.4", "temp > target + 1")
    assert verdict_on(thermostat("sigmoid"), ranges, "heater < 0.4", "target + 1 < temp < 90").verdict == "holds"


def test_a_condition_may_name_an_input_that_the_network_lacks():
    result = verdict_on(thermostat("sigmoid"), ROOM | {"door": BIT}, "heater < 0.5", "door")
    assert result.inputs["door"] == 1


@pytest.mark.parametrize("weight", [1, 0.1])
def test_a_gate_on_its_thresholds_is_proved_for_inputs_that_are_0_or_1(weight):
    layers = [Layer(np.ones((2, 2)) * weight, [-weight, -2 * weight], "hardlim"), Layer([[1, -1]], [-1], "hardlim")]
    xor = Network(["a", "b"], layers, ["y"])
    assert verdict_on(xor, {"a": BIT, "b": BIT}, "y == (a != b)").verdict == "holds"
    assert verdict_on(xor, {"a": BIT, "b": BIT}, "y", "a or b").inputs == {"a": 1, "b": 1}
    assert verdict_on(xor, {"a": (0, 1), "b": (0, 1)}, "not y", "a == b").verdict == "broken"


def capped(hidden, conditions, sign, last):
    """`cap - relu(cap - raw)` around a random network of 20 inputs; with a sign of -1, a floor instead."""
    random = np.random.default_rng(1)
    first = np.vstack([random.normal(size=(32, 20)), conditions[:, :-1]])
    gate = np.r_[np.zeros(32), np.full(len(conditions), 50 * sign)]
    raw = np.r_[random.normal(size=32), np.zeros(len(conditions))]
    layers = [
        Layer(first, np.r_[random.normal(size=32), conditions[:, -1]], [hidden] * 32 + ["relu"] * len(conditions)),
        Layer([raw, gate], [0.3, 0.4 - 0.01 * sign], "linear"),
        Layer([[-sign, sign], [0, 1]], [0, 0], ["relu", "linear"]),
        Layer([[-sign, 1]], [0], last),
    ]
    return Network([f"x{index}" for index in range(20)], layers, ["out"])


@pytest.mark.parametrize("hidden", ["tanh", "relu"])
@pytest.mark.parametrize("last", ["linear", "satlin"])
@pytest.mark.parametrize(("sign", "then"), [(1, "out < 0.4"), (-1, "out > 0.4")])
@pytest.mark.parametrize("count", [1, 3])
def test_a_requirement_that_is_built_in_is_proved_without_halving(hidden, last, sign, then, count, monkeypatch):
    conditions = np.zeros((3, 21))
    conditions[0, [0, 1, 20]], conditions[1, [0, 2, 3]], conditions[2, [4, 20]] = (-1, 1, 1), (1, -2, -1), (-1, 70)
    when = " and ".join(["x0 > x1 + 1", "x0 < 2 * x2 + x3", "x4 > 70"][:count])
    network = capped(hidden, conditions[:count], sign, last)
    ranges = dict.fromkeys(network.input_names, (-1e4, 1e5))
    assert verdict_on(network, ranges, then, "x0 > x1").verdict == "broken"
    monkeypatch.delattr("pi_neuron.proof.search.halved")
    assert verdict_on(network, ranges, then, when).verdict == "holds"


@pytest.mark.parametrize("weight", [1e70, 1e200, 1e308])
def test_nothing_holds_where_the_real_pass_may_overflow(weight):
    layers = [Layer([[weight], [weight]], [0, 0], "linear"), Layer([[weight, -weight]], [0], "sigmoid")]
    assert verdict_on(Network(["x"], layers, ["y"]), {"x": (1, 100)}, "y <= 1").verdict != "holds"


def test_what_cancels_on_paper_but_not_in_the_real_pass_is_not_proved():
    layers = [Layer([[1], [0]], [1e16, 1e16], "linear"), Layer([[1, -1]], [0], "linear")]
    assert verdict_on(Network(["x"], layers, ["y"]), {"x": (0.6, 0.9)}, "y > 0.5").outputs == {"y": 0}


def test_too_many_alternatives_get_advice():
    when = " and ".join(f"temp != {value}" for value in range(30))
    assert "split it" in verdict_on(thermostat("sigmoid"), ROOM, "heater <= 1", when).advice


def test_a_model_at_the_size_limit_runs_out_of_time_in_bounded_memory():
    random = np.random.default_rng(0)
    shapes = [(690, 20), (690, 690), (1, 690)]
    layers = [Layer(random.normal(0, 2 / shape[1] ** 0.5, shape), np.zeros(shape[0]), "tanh") for shape in shapes]
    network = Network([f"x{index}" for index in range(20)], layers, [Port("y", 0, 2)])
    ranges = dict.fromkeys(network.input_names, (-0.1, 0.1))
    assert verdict_on(network, ranges, "y <= 2").verdict == "holds"
    tracemalloc.start()
    result = verdict_on(network, ranges, "y < 1.99", seconds=0.5)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert result.verdict == "undecided"
    assert "more time" in result.advice
    assert peak < 100e6


def test_ranges_are_close_and_need_no_finite_inputs():
    network = Network(["x"], [Layer([[1], [1]], [1, -1], "tanh"), Layer([[1, -1]], [0], "linear")], ["y"])
    assert output_ranges(network, {"x": InputRange(-5, 5)}, 20)["y"] == pytest.approx((0, 2 * math.tanh(1)), abs=0.02)
    assert output_ranges(network, {"x": InputRange(*ANY)}, 20)["y"] == pytest.approx((-2, 2))
    endless = {"temp": InputRange(*ANY), "target": InputRange(15, 28)}
    assert output_ranges(thermostat("sigmoid"), endless, 20) == {"heater": (0, 1)}
    assert output_ranges(thermostat("relu"), endless, 20) == {"heater": (0, math.inf)}
