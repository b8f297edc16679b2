import math
import pickle
import subprocess
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings

from pi_neuron import InvalidError, Layer, Network, Port
from pi_neuron.network.transfer import FUNCTIONS
from tests.network.networks import assert_follows_textbook, networks_with_rows, neuron


def wide(activation, width=300):
    random = np.random.default_rng(0)
    shapes = ((width, 3), (2, width))
    layers = [Layer(random.normal(size=shape), random.normal(size=shape[0]), activation) for shape in shapes]
    return Network([Port("a", 1e12, 2), "b", "c"], layers, [Port("y", 1, 2), "z"])


@settings(max_examples=300, deadline=None, derandomize=True, database=None)
@given(networks_with_rows())
def test_any_network_follows_the_textbook(case):
    assert_follows_textbook(*case)


def test_a_row_of_weights_is_a_neuron():
    network = Network(["a", "b"], [Layer([[1, 2], [3, 4]], [0, 0], "linear")], ["y", "z"])
    assert network.compile()([1, 0]) == [1, 3]


def test_the_scaler_travels_with_the_weights():
    assert neuron(source=Port("x", 20, 5)).compile()([25]) == pytest.approx([0.7311], abs=5e-5)


def test_the_sigmoid_saturates_in_silence():
    step = neuron().compile()
    assert [step([n]) for n in (-1000, 0, 1000)] == [[0], [0.5], [1]]


@pytest.mark.parametrize("name", FUNCTIONS)
@pytest.mark.parametrize("gain", [1, 1e12])
def test_huge_inputs_give_no_warning(name, gain):
    assert_follows_textbook(neuron(name, gain=gain), [[-1e30], [-1e3], [0], [1e3], [1e30]])


@pytest.mark.parametrize(("activation", "gain", "expected"), [("hardlim", 1, 1), ("sigmoid", 1e15, 0.5)])
def test_a_net_input_of_exactly_zero_stays_zero(activation, gain, expected):
    random = np.random.default_rng(1)
    for offset, scale, weight, x in random.uniform(-30, 30, (200, 4)).round(1) + 0.05:
        network = neuron(activation, weight, -(weight * ((x - offset) / scale)), gain, Port("x", offset, scale))
        assert network.compile()([x]) == [expected]
        assert network.predict([[x], [x]]).tolist() == [[expected]] * 2


def test_a_comparator_is_on_at_equality_behind_other_layers():
    layers = [Layer([[0.7, 0], [0, 0.7]], [0.1, 0.1]), Layer([[0.1, -0.1], [-0.1, 0.1]], [0, 0], "hardlim")]
    network = Network(["a", "b"], layers, ["y", "z"])
    rows = [[x, x] for x in np.linspace(-3, 3, 101)]
    assert network.predict(rows).all()
    assert all(network.compile()(row) == [1, 1] for row in rows)


@pytest.mark.parametrize("scale", [1e3, 1e9, 1e15, 1e30])
def test_a_sigmoids_tail_survives_a_large_output_scale(scale):
    assert_follows_textbook(neuron(target=Port("y", 0, scale)), [[n] for n in range(-80, 10)])


@pytest.mark.parametrize(("scale", "weight"), [(1e-310, 1), (1e300, 1e-20), (1e-200, 1e-200)])
def test_extreme_input_scales(scale, weight):
    assert_follows_textbook(neuron("tanh", weight, source=Port("x", 0, scale)), [[0], [scale], [1e-10]])


@pytest.mark.parametrize("name", FUNCTIONS)
def test_nan_is_never_turned_into_a_plausible_output(name):
    step = neuron(name).compile()
    assert math.isnan(step([math.nan])[0])
    assert math.isfinite(step([1])[0])


def test_overflow_is_a_result_and_leaves_numpy_as_it_was():
    network = neuron("linear", weight=1e300)
    with np.errstate(all="raise"):
        assert network.compile()([1e300]) == [math.inf]
        assert network.predict([[1e300]]).tolist() == [[math.inf]]
        assert np.geterr()["over"] == "raise"


def test_inputs_are_picked_by_name_and_the_rest_ignored():
    pair = Network(["a", "b"], [Layer([[1, 10]], [0], "linear")], ["y"])
    folded = pair.fold(["b", "unused", "a"])
    assert folded.compile()([2, math.nan, 3]) == [23]
    assert folded.predict([[2, math.nan, 3]]).tolist() == [[23]]
    assert neuron("linear").fold(["unused", "x"]).compile()([math.inf, 4]) == [4]
    with pytest.raises(InvalidError, match=r"inputs\[1\]: unknown input 'b'; did you mean 'bb'"):
        pair.fold(["a", "bb"])


@pytest.mark.parametrize("values", [[], [1, 2, 3], ["1"], [None], [1, None], [10**400]])
@pytest.mark.parametrize("order", [None, ["unused", "x"]])
def test_a_step_refuses_what_is_not_its_inputs(values, order):
    with pytest.raises(InvalidError, match=r"inputs: found .* number"):
        neuron().fold(order).compile()(values)


@pytest.mark.parametrize("rows", [[1.0], [[1, 2]], [[1], [1, 2]], [["1"]], [[None]], None])
def test_predict_refuses_what_is_not_a_table(rows):
    with pytest.raises(InvalidError, match="rows: found"):
        neuron().predict(rows)


@pytest.mark.parametrize("activation", ["sigmoid", "hardlims", "softmax"])
@pytest.mark.parametrize("count", [0, 1, 1001])
def test_predict_spans_blocks_from_many_threads(activation, count):
    network = wide(activation)
    tables = np.random.default_rng(2).normal((1e12, 0, 0), 1, (4, count, 3))
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(network.predict, tables))
    step = network.compile()
    for table, result in zip(tables, results, strict=True):
        np.testing.assert_allclose(result, np.reshape([step(row) for row in table], (count, 2)), atol=1e-9)


@pytest.mark.parametrize("activation", [name for name in FUNCTIONS if name != "erf"])
def test_a_step_allocates_nothing_the_size_of_a_layer(activation):
    step = wide(activation, width=50_000).compile()
    tracemalloc.start()
    try:
        step([1e12, 2, 3])
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 50_000 * 4  # numpy's own iteration buffers, of a fixed size, pass


def test_a_pickled_fold_runs_without_pydantic():
    network = wide("sigmoid")
    program = (
        "import pickle, sys; step = pickle.load(sys.stdin.buffer).compile();"
        "print(step([1e12, 2, 3]), 'pydantic' in sys.modules)"
    )
    printed = subprocess.check_output([sys.executable, "-c", program], input=pickle.dumps(network.fold()))
    assert printed.decode().strip() == f"{network.compile()([1e12, 2, 3])} False"


def test_rounding_does_not_change_the_winner_of_compet():
    # Each score adds the same three products in another order, so the last bit decides.
    scores = Layer([[0.1, 0.2, 0.7], [0.7, 0.2, 0.1], [0.2, 0.7, 0.1]], [0.3] * 3, "compet", 1.7)
    network = Network([Port("x", 0.3, 7)], [Layer([[0.9]] * 3, [0.1] * 3, "silu"), scores], "abc")
    rows = np.random.default_rng(0).normal(0, 20, (300, 1)).tolist()
    assert_follows_textbook(network, rows)
    winners = network.predict(rows)
    assert (winners.sum(axis=1) == 1).all()
    assert winners.any(axis=0).sum() > 1
