"""Large tables, where float32 is allowed. Random roundings mostly cancel, so some networks here make them add up."""

import math
from dataclasses import replace
from unittest import mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pi_neuron import Activation, Layer, Network, Port
from pi_neuron.network.fast.folded import MIN_FLOAT32_ROWS
from pi_neuron.network.fast.precision import ROUNDING, TANH_ERROR, narrowed
from pi_neuron.network.forward import forward
from tests.network.networks import assert_follows_textbook, networks_with_rows, neuron, textbook_outputs


def assert_large_table_follows_textbook(network, rows):
    table = np.resize(rows, (MIN_FLOAT32_ROWS + 1, len(network.inputs)))
    expected = np.resize(textbook_outputs(network, rows), (len(table), len(network.outputs)))
    np.testing.assert_allclose(network.predict(table), expected, rtol=1e-5, atol=1e-5)


def ordinary(source="a"):
    random = np.random.default_rng(0)
    layers = [Layer(random.normal(size=shape), random.normal(size=shape[0])) for shape in ((8, 2), (2, 8))]
    return Network([source, "b"], layers, ["y", "z"])


@settings(max_examples=100, deadline=None, derandomize=True, database=None)
@given(networks_with_rows())
def test_any_network_follows_the_textbook(case):
    assert_large_table_follows_textbook(*case)


@st.composite
def magnifiers(draw):
    """Equal neurons round alike, and each layer is biased to its steepest point, so the worst case comes close."""
    random = np.random.default_rng(draw(st.integers(0, 2**32)))
    start, width = random.uniform(0.6, 2), draw(st.sampled_from([1, 4, 64]))
    layers, level = [Layer(np.ones((width, 1)), np.zeros(width), "tanh")], math.tanh(start)
    functions = st.sampled_from(["tanh", "tanh", "sigmoid", "linear", "satlins", Activation("leaky_relu", 300)])
    for function in draw(st.lists(functions, max_size=3)):
        size, gain = draw(st.sampled_from([2, 64])), draw(st.sampled_from([1, -1, 30]))
        weights = np.full((size, layers[-1].size), 10 ** random.uniform(-0.5, 1.5) / layers[-1].size)
        weights[0] /= 1000  # one quiet neuron must not speak for the layer
        layers.append(Layer(weights, -level * weights.sum(axis=1), function, gain))
        level = 0.5 if function == "sigmoid" else 0.0
    scales = np.full(layers[-1].size, draw(st.sampled_from([1, -1])) * 10 ** random.uniform(-1, 3.5))
    scales[:-1] /= 1000
    outputs = [Port(f"y{index}", -level * scale, scale) for index, scale in enumerate(scales)]
    return Network(["x"], layers, outputs), random.normal(start, 1e-6, (8, 1)).tolist()


@settings(max_examples=500, deadline=None, derandomize=True, database=None)
@given(magnifiers())
def test_roundings_that_add_up_keep_the_promise(case):
    with mock.patch("pi_neuron.network.fast.folded.MIN_FLOAT32_ROWS", 0):  # the same path, on a few rows
        assert_follows_textbook(*case)


@pytest.mark.parametrize("width", [16, 200, 1000])
@pytest.mark.parametrize("weight", [1, 4, 12])
def test_a_long_sum_keeps_the_promise(width, weight):
    layers = [
        Layer(np.ones((width, 1)), np.zeros(width), "tanh"),
        Layer(np.full((8, width), weight / width), np.full(8, -0.9 * weight), "tanh"),
    ]
    network = Network(["x"], layers, [f"y{index}" for index in range(8)])
    assert_large_table_follows_textbook(network, np.linspace(1.4, 1.55, 20)[:, None].tolist())


@pytest.mark.parametrize(
    ("output_scale", "functions", "product"), [(1, 2, True), (10, 2, False), (20, 1, False), (30, 0, False)]
)
def test_the_budget_is_shared_by_all_roundings(output_scale, functions, product):
    # Of 134 roundings, each tanh takes 4.5 and the second product 18, all times the output scale.
    layers = [Layer(np.ones((16, 1)), np.zeros(16), "tanh"), Layer(np.full((1, 16), 1 / 16), [0], "tanh")]
    stages = narrowed(Network(["x"], layers, ["y"]).fold().stages, output_scale)
    assert sum(stage.precision is np.float32 for stage in stages) == functions
    assert [stage.matrix.dtype == np.float32 for stage in stages] == [False, product]


def test_this_machines_tanh_is_as_good_as_the_bound_assumes():
    net = np.concatenate([np.linspace(-12, 12, 1_000_001), np.geomspace(1e-45, 1e38, 10_000)])
    rounded = np.tanh(net.astype(np.float32))
    assert abs(rounded - np.tanh(net)).max() <= TANH_ERROR
    assert abs(rounded).max() <= 1


def test_float32_serves_large_tables_alone():
    network, table = ordinary(), np.random.default_rng(1).normal(size=(MIN_FLOAT32_ROWS, 2))
    large, shorter = network.predict(table), network.predict(table[1:])
    assert large.dtype == np.float64
    assert ROUNDING / 10 < abs(large[1:] - shorter).max() < 1e-5
    np.testing.assert_allclose(shorter[:50], [forward(network, row) for row in table[1:51]], atol=1e-14)


@pytest.mark.parametrize("source", [Port("a"), Port("a", 101325, 50), Port("a", 1e15, 3)])
def test_wild_rows_leave_their_neighbours_alone(source):
    network = ordinary(source)
    table = np.random.default_rng(1).normal((source.offset, 0), (source.scale, 1), (MIN_FLOAT32_ROWS, 2))
    calm = network.predict(table)
    table[:4, 0] = 1e30, -1e300, math.inf, math.nan
    with np.errstate(all="raise"):
        result = network.predict(table)
    assert (result[4:] == calm[4:]).all()
    assert np.isnan(result[3]).all()
    np.testing.assert_allclose(result[:3], [forward(network, row) for row in table[:3].tolist()], atol=1e-5)


def test_large_inputs_that_cancel_keep_their_difference():
    network = replace(ordinary(), layers=[Layer([[1, -1], [-1, 1]], [0, 0])])
    assert_large_table_follows_textbook(network, [[1e8 + 0.3, 1e8], [0.1, 0.2]])


def test_a_float32_table_is_scaled_in_float64():
    network = neuron("tanh", source=Port("x", 101325.003, 0.01))
    table = np.full((MIN_FLOAT32_ROWS, 1), 101325, np.float32)
    np.testing.assert_allclose(network.predict(table), math.tanh(-0.3), atol=1e-5)


@pytest.mark.parametrize("name", ["hardlim", "hardlims"])
def test_thresholds_stay_exact(name):
    random = np.random.default_rng(2)
    weights, rows = random.normal(size=(30, 20)), random.normal(size=(30, 20)).tolist()
    sums = Network([f"x{i}" for i in range(20)], [Layer(weights, np.zeros(30), "linear")], map(str, range(30)))
    on_the_edge = [-forward(sums, row)[index] for index, row in enumerate(rows)]
    for biases in (on_the_edge, np.nextafter(on_the_edge, -np.inf), np.zeros(30)):
        assert_large_table_follows_textbook(replace(sums, layers=[Layer(weights, biases, name)]), rows)


def test_numpys_buffer_size_is_left_as_it_was():
    before = np.getbufsize()
    neuron().predict([[1]])
    assert np.getbufsize() == before
