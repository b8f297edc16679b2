"""A model's precision: float64 throughout, unless the model asks for float32."""

import math
import pickle
from dataclasses import replace

import numpy as np
import pytest

from pi_neuron import Activation, Check, InvalidError, Layer, Network, Port
from pi_neuron.formats.model import model_json
from pi_neuron.network.compose import part_for, side_by_side
from pi_neuron.network.forward import forward
from pi_neuron.network.model import PRECISIONS
from pi_neuron.service.models.patch import patched
from tests.network.networks import PER_NEURON, assert_follows_textbook, neuron, textbook_outputs


def ordinary(source="a", activation="sigmoid", outputs=("y", "z"), precision="float32"):
    random = np.random.default_rng(0)
    layers = [Layer(random.normal(size=size), random.normal(size=size[0]), activation) for size in ((8, 2), (2, 8))]
    return Network([source, "b"], layers, outputs, precision=precision)


@pytest.mark.parametrize(("precision", "least", "most"), [("float64", 0, 1e-14), ("float32", 1e-9, 1e-6)])
def test_a_step_and_a_table_of_any_length_have_the_models_precision(precision, least, most):
    network, table = ordinary(precision=precision), np.random.default_rng(1).normal(size=(20_000, 2))
    expected, step = textbook_outputs(network, table[:50]), network.compile()
    for result in (network.predict(table)[:50], network.predict(table[:50]), np.array([*map(step, table[:50])])):
        assert result.dtype == np.float64
        assert least <= abs(result - expected).max() < most


@pytest.mark.parametrize("activation", [*PER_NEURON, "softmax", PER_NEURON[:2]], ids=str)
def test_every_function_follows_the_textbook_in_float32(activation):
    network = Network(["a", "b"], [Layer([[1, -2], [0.3, 1]], [0.1, 0], activation)], ["y", "z"], precision="float32")
    assert_follows_textbook(network, np.random.default_rng(1).normal(0, 2, (50, 2)).tolist())


@pytest.mark.parametrize("function", [Activation("generalised_logistic", 1e-50), Activation("leaky_relu", 1e-50)])
def test_a_parameter_that_float32_cannot_hold_still_counts(function):
    network, rows = neuron(function), [[-1e30], [115.0], [200.0]]
    np.testing.assert_allclose(replace(network, precision="float32").predict(rows), network.predict(rows))


def test_offsets_come_off_and_go_on_in_float64():
    network = replace(neuron("tanh", source=Port("x", 101325.003, 0.01), target=Port("y", 1e9)), precision="float32")
    results = [network.compile()([101325.0])[0], network.predict(np.full((1, 1), 101325, np.float32)).item()]
    np.testing.assert_allclose(np.array(results) - 1e9, math.tanh(-0.3), atol=1e-6)


@pytest.mark.parametrize("source", [Port("x"), Port("x", 3, 2)])
@pytest.mark.parametrize("value", [1e38, 1e39, 1e300])
def test_overflow_gives_infinity_and_no_exception(source, value):
    network = replace(neuron("linear", weight=100, source=source), precision="float32")
    with np.errstate(all="raise"):
        assert network.compile()([value]) == [math.inf]
        assert network.predict([[-value], [source.offset]]).tolist() == [[-math.inf], [0]]


def test_precision_is_stored_and_counts_in_the_digest_only_when_set():
    narrow, plain = ordinary(), ordinary(precision="float64")
    document = model_json.to_document(narrow)
    assert (document["format"], document["precision"]) == (2, "float32")
    assert model_json.loads(model_json.file_content(narrow)) == pickle.loads(pickle.dumps(narrow)) == narrow != plain
    assert replace(narrow, period=1) != replace(plain, period=1)
    assert model_json.from_document(document | {"precision": "float64"}) == plain
    assert plain.format == 1 and "precision" not in model_json.to_document(plain)


@pytest.mark.parametrize("given", ["float16", "Float32", 32, None, ["float32"]])
def test_an_unknown_precision_is_refused(given):
    with pytest.raises(InvalidError, match=r'precision.*"float64" or "float32"'):
        model_json.from_document(model_json.to_document(ordinary()) | {"precision": given})


def test_checks_run_in_the_models_precision():
    network = Network(["a", "b"], [Layer([[1, -1]], [0], "linear")], ["y"], [Check([1e8 + 0.5, 1e8], [0.5])])
    with pytest.raises(InvalidError, match="checks"):
        replace(network, precision="float32")


def test_a_patch_keeps_the_precision_or_sets_it():
    assert patched(ordinary(), [{"op": "replace", "path": "/layers/0/gain", "value": 2}]).precision == "float32"
    assert patched(ordinary(), [{"op": "remove", "path": "/precision"}]) == ordinary(precision="float64")


def test_composing_keeps_float32_unless_a_part_needs_float64():
    narrow = ordinary()
    assert part_for(narrow, ["y"]).precision == "float32"
    assert side_by_side([narrow, ordinary(outputs="uv")]).precision == "float32"
    assert side_by_side([narrow, ordinary(outputs="uv", precision="float64")]).precision == "float64"
    assert side_by_side([narrow, ordinary(Port("a", 101325), outputs="uv")]).precision == "float64"


@pytest.mark.parametrize("name", ["hardlim", "hardlims"])
@pytest.mark.parametrize("precision", PRECISIONS)
def test_thresholds_stay_exact(name, precision):
    random = np.random.default_rng(2)
    weights, rows = random.normal(size=(30, 20)), random.normal(size=(30, 20)).tolist()
    sums = Network([f"x{i}" for i in range(20)], [Layer(weights, np.zeros(30), "linear")], map(str, range(30)))
    on_the_edge = [-forward(sums, row)[index] for index, row in enumerate(rows)]
    for biases in (on_the_edge, np.nextafter(on_the_edge, -np.inf), np.zeros(30)):
        assert_follows_textbook(replace(sums, layers=[Layer(weights, biases, name)], precision=precision), rows)


def test_numpys_buffer_size_is_left_as_it_was():
    before = np.getbufsize()
    neuron().predict([[1]])
    assert np.getbufsize() == before
