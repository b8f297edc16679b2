"""No bound may leave out a value that the real pass gives."""

from dataclasses import replace

import numpy as np
import pytest

from pi_neuron import Activation, Layer, Network, Port
from pi_neuron.network.model import PRECISIONS
from pi_neuron.network.transfer import FUNCTIONS
from pi_neuron.proof.lines import CurveBounds
from pi_neuron.proof.prove import output_ranges
from pi_neuron.proof.region import InputRange
from pi_neuron.proof.rounding import rounding_of
from tests.network.networks import PER_NEURON, neuron
from tests.proof.requirements import verdict_on

CURVES = [
    *(Activation(name) for name, transfer in FUNCTIONS.items() if not transfer.whole_layer),
    *(Activation(name, alpha) for name in ("elu", "leaky_relu") for alpha in (-2, 0, 5)),
    *(Activation("generalised_logistic", nu) for nu in (0.001, 0.5, 50)),
]


@pytest.mark.parametrize("function", CURVES, ids=lambda function: f"{function.name}-{function.parameter}")
def test_ends_and_lines_enclose_each_function(function):
    random, network = np.random.default_rng(0), neuron(function)
    low = random.normal(size=(1, 300)) * 10 ** random.uniform(-3, 2, 300)
    low[0, :30] = random.integers(-1, 2, 30)
    high = low + 10 ** random.uniform(-12, 3, 300)
    n = np.clip(np.linspace(low[0], high[0], 30), low, high)
    a = network.predict(n.reshape(-1, 1)).reshape(n.shape)
    curve = CurveBounds(function, rounding_of(network))
    with np.errstate(all="ignore"):
        least, greatest = curve.ends(low, high)
        lines = curve.lines(low, high, least, greatest)
    assert ((least <= a) & (a <= greatest)).all()
    slack = 1e-14 * (1 + abs(n))
    assert (lines.low_slope * n + lines.low_start <= a + slack).all()
    assert (lines.high_slope * n + lines.high_start >= a - slack).all()


@pytest.mark.parametrize("function", [*CURVES, Activation("elu", 0.3)], ids=str)
def test_ranges_enclose_each_function_in_float32(function):
    network = replace(neuron(function), precision="float32")
    step = network.compile()
    for x in (-1e9, -30.1, -0.7, -1e-9, -1e-50, 0.0, 1e-44, 1e-9, 0.3, 1.0, 30.1, 1e9):
        low, high = output_ranges(network, {"x": InputRange(x, x)}, 0)["y"]
        assert low <= step([x])[0] <= high
        assert low <= network.predict([[x]] * 40).min() <= high


@pytest.mark.parametrize("seed", range(40))
def test_the_range_at_one_point_holds_what_float32_makes_of_it(seed):
    """At a point, nothing but the allowance for rounding gives the range a width."""
    network, _, rows, outputs = random_case(seed, "float32")
    step = network.compile()
    for row, in_table in zip(rows[:4].tolist(), outputs, strict=False):
        point = {name: InputRange(x, x) for name, x in zip(network.input_names, row, strict=True)}
        low, high = np.array([*output_ranges(network, point, 0).values()]).T
        assert ((low <= [in_table, step(row)]) & ([in_table, step(row)] <= high)).all()


def test_float32_is_not_proved_where_it_rounds_or_overflows():
    difference = Network(["a", "b"], [Layer([[1, -1]], [0], "linear")], ["y"])
    for network, ranges, then in (
        (difference, {"a": (1e8 + 1, 1e8 + 2), "b": (1e8, 1e8 + 0.1)}, "y > 0.5"),
        (neuron("linear", weight=1e8), {"x": (1e30, 1e31)}, "y < 1e40"),
        (neuron("linear", weight=1e-30), {"x": (1e-20, 2e-20)}, "y > 1e-60"),
    ):
        assert verdict_on(network, ranges, then).verdict == "holds"
        assert verdict_on(replace(network, precision="float32"), ranges, then).verdict == "broken"


def test_a_margin_too_small_for_float32_names_the_precision():
    network = neuron("linear", weight=0.3)
    assert verdict_on(network, {"x": (0, 1)}, "y < 0.3000001").verdict == "holds"
    result = verdict_on(replace(network, precision="float32"), {"x": (0, 1)}, "y < 0.3000001", seconds=0.2)
    assert result.verdict == "undecided" and '"precision"' in result.advice


def test_large_offsets_cost_a_float32_proof_no_margin():
    network = replace(neuron("linear", source=Port("x", 101325, 1), target=Port("y", 1e6)), precision="float32")
    assert verdict_on(network, {"x": (101324, 101326)}, "y < 1000001.0001").verdict == "holds"


def random_case(seed, precision):
    """A network, its inputs' ranges, and dense samples with their outputs."""
    random = np.random.default_rng(seed)
    scalings = [(0, 1), (0, 1), (20, 5), (101325, 50), (-3, -0.01)]
    inputs = [Port(f"x{index}", *scalings[random.integers(5)]) for index in range(random.integers(2, 4))]
    layers, arriving = [], len(inputs)
    for size in [*random.integers(1, 7, random.integers(3)), 2]:
        mixed = [PER_NEURON[index] for index in random.integers(len(PER_NEURON), size=size)]
        activation = [mixed, mixed[0], mixed[0], "softmax", "sigmoid", "relu", "compet"][random.integers(7)]
        weights, biases = random.normal(size=(size, arriving)), random.normal(size=size)
        if random.random() < 0.3:  # sums that count as exact
            weights, biases = weights.round(), biases.round()
        layers.append(Layer(weights, biases, activation, random.choice([1, 1, 1, 0.3, -2, 20])))
        arriving = size
    network = Network(inputs, layers, [Port(f"y{index}", *scalings[random.integers(5)]) for index in range(2)])
    network = replace(network, precision=precision)
    ranges = {port.name: tuple(np.sort(port.offset + port.scale * random.normal(0, 2, 2))) for port in inputs}
    low, high = np.array(list(ranges.values())).T
    rows = np.clip(low + (high - low) * random.uniform(-0.1, 1.1, (9000, len(inputs))), low, high)
    return network, ranges, rows, network.predict(rows)


@pytest.mark.parametrize("seed", range(60))
def test_bounds_agree_with_dense_sampling(seed, monkeypatch):
    network, ranges, rows, outputs = random_case(seed, PRECISIONS[seed % 3 == 2])
    low, high = np.array(
        [*output_ranges(network, {n: InputRange(*ends) for n, ends in ranges.items()}, 0.05).values()]
    ).T
    assert ((low <= outputs) & (outputs <= high)).all()

    sums, values = rows[:, 0] - 2 * rows[:, 1], outputs[:, 0] - outputs[:, 1]
    edge = float(np.median(sums))
    when, greatest = f"x0 - 2 * x1 >= {edge}", float(values[sums >= edge].max())
    assert verdict_on(network, ranges, f"y0 - y1 < {greatest + np.ptp(values) + 1}", when).verdict == "holds"
    # With no counterexample to end the search, it is the bounds alone that must not prove what a sample breaks.
    monkeypatch.setattr("pi_neuron.proof.examples.Judge.counterexample", lambda *_: None)
    assert verdict_on(network, ranges, f"y0 - y1 < {greatest - 1e-9}", when, seconds=0.05).verdict != "holds"


@pytest.mark.parametrize("width", [1e-3, 1e-6, 1e-9])
@pytest.mark.parametrize("function", ["tribas", "gaussian", "radbas", "relu", "sigmoid", "hardlim"])
def test_a_bump_that_sampling_misses_is_found(function, width):
    centre = np.random.default_rng(0).uniform(-1, 1, 2)
    # A ridge across each input, as one bell or as a sum of shifted functions. The output needs both ridges.
    shifts, mix = {"relu": ([1, 0, -1], [1, -2, 1]), "sigmoid": ([4, -4], [1, -1]), "hardlim": ([1, -1], [1, -1])}.get(
        function, ([0], [1])
    )
    ridges = Layer(np.repeat(np.eye(2), len(mix), 0) / width, np.add.outer(-centre / width, shifts).ravel(), function)
    network = Network(["a", "b"], [ridges, Layer([mix * 2], [-1.5], "relu")], ["y"])
    assert not network.predict(np.random.default_rng(1).uniform(-1, 1, (5000, 2))).any()
    result = verdict_on(network, {"a": (-1, 1), "b": (-1, 1)}, "y < 0.1")
    assert list(result.inputs.values()) == pytest.approx(centre, abs=5 * width)


@pytest.mark.parametrize(
    ("claim", "when", "verdict"),
    [
        ("heat == 0", "temp > 19.01", "holds"),
        ("heat == 0", "temp >= 19", "broken"),  # it wins the tie
        ("cool == 1", "temp > 23.01", "holds"),
        ("cool == 1", "temp >= 23", "broken"),  # it loses the tie
        ("heat + cool < 1.5", "temp > 0", "holds"),
        ("heat + rest + cool > 0.5", "temp > 0", "holds"),
        ("heat + cool > 0.5", "temp > 0", "broken"),
    ],
)
def test_exactly_one_neuron_of_compet_wins(claim, when, verdict):
    network = Network(["temp"], [Layer([[-1], [0], [1]], [19, 0, -23], "compet")], ["heat", "rest", "cool"])
    assert verdict_on(network, {"temp": (0, 40)}, claim, when).verdict == verdict


def test_the_range_of_silu_includes_its_trough():
    network = neuron("silu")
    low, _ = output_ranges(network, {"x": InputRange(-9, 9)}, 0.05)["y"]
    assert -0.28 < low <= network.predict(np.linspace(-1.2784646, -1.2784645, 5000)[:, None]).min()
