import random
from itertools import product
from math import inf, nextafter

import numpy as np
import pytest

from pi_neuron import Activation, InvalidError, Layer, Network, Port, TooLargeError, rule
from pi_neuron.config.load import parse_config
from pi_neuron.formula.parser import parse_condition
from pi_neuron.network.forward import forward
from pi_neuron.network.transfer import ALIASES, FUNCTIONS

CONFIG = parse_config(
    {
        "inputs": {
            "temp": {"type": "remote", "valid": [-10, 50]},
            "target": {"type": "setting", "initial": 20, "valid": [5, 30]},
            "wind": {"type": "remote"},
            "a": {"type": "digital", "pin": 23},
            "b": {"type": "digital", "pin": 24},
        },
        "outputs": {"y": {"type": "value"}, "z": {"type": "value"}, "pump": {"type": "digital", "pin": 17}},
    }
)
TRANSFERS = [name for name in (*FUNCTIONS, *ALIASES) if name not in ("softmax", "compet", "argmax")]
PYTHON = {
    name: lambda x, name=name, **option: Activation(name, *option.values())(np.array([float(x)]))[0].item()
    for name in TRANSFERS
} | {"clip": lambda x, low, high: min(max(x, low), high)}


def by_python(formula, readings):
    return float(eval(formula, PYTHON | readings))


def by_network(network, readings):
    """The first output, on which the textbook pass, the loop's pass and `predict` must agree."""
    row = [readings[name] for name in network.input_names]
    value = forward(network, row)[0]
    assert [network.compile()(row)[0], network.predict([row])[0, 0]] == pytest.approx([value] * 2, abs=1e-9)
    return value


@pytest.mark.parametrize(
    ("formula", "neurons"),
    [
        ("sigmoid(2 * (target - temp))", 1),
        ("temp < target", 1),
        ("temp < target - 0.3", 1),
        ("0.2 + 0.8 * satlin((temp - target) / 3)", 1),
        ("clip(temp, 10, 30)", 1),
        ("a and b", 1),
        ("a or not b", 1),
        ("not (a and b)", 1),
        ("a != b", 1),
        ("(a or b) and not (a and b)", 3),
        ("satlin((temp - target) / 3) if not a else 0", 3),
        ("0.8 if temp < target else 0.1", 1),
        ("0.25", 1),
        ("leaky_relu(wind, alpha=0.2) * sigmoid(1)", 1),
        ("wind + 1 if a else wind", 1),
        ("temp * a", 3),
    ],
)
def test_few_neurons_hold_the_formula(formula, neurons):
    network = rule(CONFIG, f"y = {formula}")
    assert sum(layer.size for layer in network.layers) <= neurons
    for temp, a, b in product((-10, 19.7, 20, 21.5, 50), (0, 1), (0, 1)):
        readings = {"temp": temp, "target": 20, "wind": -3, "a": a, "b": b}
        assert by_network(network, readings) == pytest.approx(by_python(formula, readings), abs=1e-12)


@pytest.mark.parametrize("operator", ["<", "<=", ">", ">=", "==", "!="])
@pytest.mark.parametrize(
    ("left", "right"),
    [
        ("temp", "20.3"),
        ("temp", "target"),
        ("temp", "target + 0.3"),
        ("temp", "target - 0.7"),
        ("temp - target", "0.5"),
    ],
)
def test_comparisons_agree_with_python_to_the_last_bit(left, operator, right):
    formula = f"{left} {operator} {right}"
    networks = rule(CONFIG, f"y = {formula}"), rule(CONFIG, f"y = {formula}", "z = target")
    for target in (15.7, 20.0, 16.1, 7.9):
        edge = by_python(right, {"target": target}) + target * (left != "temp")
        for temp, network in product((nextafter(edge, -inf), edge, nextafter(edge, inf), round(edge, 1)), networks):
            readings = {"temp": temp, "target": target}
            assert by_network(network, readings) == by_python(formula, readings)


def test_a_scaled_reading_meets_its_boundary():
    assert by_network(rule(CONFIG, "y = temp / 10 > 2.3"), {"temp": 23}) == 0


def random_value(rng, depth):
    if depth <= 0:
        return rng.choice(["temp", "target", "a", f"{rng.uniform(-5, 5):.2f}", f"(temp - {rng.uniform(0, 30):.1f})"])
    x, y, z = (random_value(rng, depth - rng.randint(1, 2)) for _ in range(3))
    number, condition = f"{rng.uniform(0.2, 3) * rng.choice([-1, 1]):.2f}", random_condition(rng, depth - 1)
    return rng.choice(
        [
            *(f"({x} + {y})", f"({x} - {y})", f"({number} * {x})", f"({x} / {number})", f"(-{x})", f"abs({x})"),
            *(f"min({x}, {y})", f"max({x}, {y}, {z})", f"clip({x}, {y} - temp / 7, {z})", f"clip({x}, -2, 7.5)"),
            *[f"{rng.choice(TRANSFERS)}({x} / 9)"] * 4,
            *[f"({x} if {condition} else {y})"] * 3,
            f"(({condition}) * {x})",
        ]
    )


def random_condition(rng, depth):
    if depth <= 0:
        operator = rng.choice(["<", "<=", ">", ">=", "==", "!="])
        return rng.choice(["a", "b", f"a {operator} b", f"temp {operator} target + {rng.randint(-1, 1)}"])
    p, q = (random_condition(rng, depth - rng.randint(1, 2)) for _ in range(2))
    compared = f"{random_value(rng, depth - 1)} + temp / 7 {rng.choice('<>')} {rng.uniform(0, 9):.6f}"
    return rng.choice([f"({p} and {q})", f"({p} or {q})", f"(not {p})", compared])


def test_random_rules_agree_with_python():
    rng = random.Random(14)
    for _ in range(300):
        formulas = [random_value(rng, rng.randint(1, 3)), random_condition(rng, rng.randint(0, 2))]
        network = rule(CONFIG, f"y = {formulas[0]}", f"z = {formulas[1]}")
        step = network.compile()
        for _ in range(15):
            target = rng.randint(5, 30)
            temp = rng.choice([rng.uniform(-10, 50), target + rng.randint(-1, 1), -10, 50])
            readings = {"temp": temp, "target": target, "a": rng.randint(0, 1), "b": rng.randint(0, 1)}
            expected = [by_python(formula, readings) for formula in formulas]
            row = [readings[name] for name in network.input_names]
            assert step(row) == pytest.approx(expected, abs=1e-9), (formulas, readings)


def test_a_branch_that_is_a_number_comes_out_exactly():
    network = rule(CONFIG, "y = 0 if a else temp / 3 - 0.1")
    assert {by_network(network, {"temp": temp, "a": 1}) for temp in np.linspace(-10, 50, 77)} == {0}


def test_a_rule_may_use_the_output_of_another():
    network = rule(CONFIG, "y = 1 - z", "z = satlin(temp / 10)")
    assert network.predict([[2]])[0] == pytest.approx([0.8, 0.2])


def test_other_outputs_keep_what_the_model_does():
    present = Network([Port("temp", 22, 7)], [Layer([[1], [2]], [0, 1], "tanh", 3)], ["y", "z"])
    network = rule(CONFIG, "y = temp > 20.3", model=present)
    rows = [[20.3], [nextafter(20.3, inf)]]
    assert network.output_names == ("y", "z")
    assert network.predict(rows)[:, 0].tolist() == [0, 1]
    assert network.predict(rows)[:, 1] == pytest.approx(present.predict(rows)[:, 1])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("y = temp * target", "a product of two readings at character 5"),
        ("y = 1 / temp", "a division by a reading"),
        ("y = temp / 0", "or by 0"),
        ("y = wind + temp if a else 0", "give wind valid"),
        ("y = y + 1", "y needs y"),
        ("y = z", "the output z has no rule"),
        ("y = tmep", "did you mean 'temp'"),
        ("temp = 1", "no output 'temp'"),
        ("temp < 3", "is not a rule"),
        ("y =", "is not a rule"),
        ("y = temp <", "missing at the end"),
        ("y = temp = 3", "compare with =="),
        ("y = 0,5", "with a point"),
        ("y = 1 if a", "an if has no else"),
        ("y = a else 0", "an else has no if"),
        ("y = 1 IF a else 0", "write if"),
        ("y = sigmod(temp)", "did you mean 'sigmoid'"),
        ("y = softmax(temp)", "a whole layer"),
        ("y = argmax(temp)", "a whole layer"),
        ("y = 2(temp)", "multiply with"),
        ("y = clip(temp, 1)", r"write clip\(x, low, high\)"),
        ("y = clip(temp, 1, 0)", "low is above"),
        ("y = elu(temp, nu=2)", "no option 'nu'"),
        ("y = generalised_logistic(temp, nu=0)", "greater than 0"),
        ("y = temp * 1e300 * 1e300", "too large"),
        ("y = pid(target, temp)", "no kp"),
        ("y = pid(target, temp, kp=temp)", "kp is not a number"),
        ("y = pid(target, temp, kp=1, kp=2)", "twice"),
        ("y = pid(target, temp, kp=1, ti=600)", '"600s"'),
        ("y = pid(target, temp, kp=1, ti='1m' * 2)", "not a duration"),
        ("y = pid(target, temp, kp=1, ti='1m', ki=1)", "both ti and ki"),
        ("y = pid(target, temp, kp=1, ki=-1)", "sign of kp"),
        ("y = pid(target, temp, kp=1, ti='1ms')", "two ticks"),
        ("y = pid(target, temp, kp=1, ti='1m') + wind", "nothing may scale it"),
        ("y = pid(target, temp + wind, kp=1, td='1m')", "one input"),
        ("y = pid(pid(target, temp, kp=1), wind, kp=1)", "inside a pid"),
        ("pump = pid(target, temp, kp=1, ti='1m')", "slow_pwm"),
        ("y = " + "abs(" * 60 + "temp" + ")" * 60, "too deeply"),
    ],
)
def test_a_refusal_names_its_cause(text, message):
    with pytest.raises(InvalidError, match=message):
        rule(CONFIG, text)


@pytest.mark.parametrize(
    "rules",
    [["y = " + "a or " * 300 + "b"], ["y = 1"] * 101, [f"y = max({', '.join(f'temp/{n}' for n in range(1, 99))})"]],
)
def test_huge_rules_are_refused(rules):
    with pytest.raises(TooLargeError):
        rule(CONFIG, *rules)


def test_any_jumble_of_words_compiles_or_is_refused():
    rng = random.Random(3)
    words = [
        "temp",
        "a",
        "0",
        "1e308",
        "2",
        "+",
        "-",
        "*",
        "/",
        "<",
        "==",
        "if",
        "else",
        "not",
        "and",
        "(",
        ")",
        ",",
        "=",
        "min(",
        "elu(",
        "pid(",
        "target,",
        "kp=",
        "ti=",
        "'1m'",
        "5s",
        "`a`",
    ]
    refused = 0
    for _ in range(3000):
        try:
            rule(CONFIG, "y =" + rng.choice(["", " "]).join(rng.choices(words, k=rng.randint(1, 7))))
        except InvalidError:
            refused += 1
    assert 0 < refused < 3000


@pytest.mark.parametrize("text", ["min(a, b) > 1", "sigmoid(a) > 0.5", "a if b else c", "pid(a, b, kp=1) > 0"])
def test_a_condition_refuses_what_only_rules_may_use(text):
    with pytest.raises(InvalidError, match="only for rules"):
        parse_condition(text)
