import numpy as np
import pytest

from pi_neuron import Activation, InvalidError
from pi_neuron.network.fast.in_place import record_transfer
from pi_neuron.network.fast.program import Program, quietly
from pi_neuron.network.transfer import FUNCTIONS
from tests.network import formulas

EVERY = [
    *map(Activation, FUNCTIONS),
    Activation("leaky_relu", 3),
    Activation("elu", 0.3),
    Activation("generalised_logistic", 0.2),
]
every_function = pytest.mark.parametrize("function", EVERY, ids=lambda f: f"{f.name}-{f.parameter}")


@every_function
@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float64, 1e-12), (np.float32, 1e-5)])
def test_batches_follow_the_formula_and_keep_their_type(function, dtype, tolerance):
    batch = np.array([[-1e30, -1000, -30, -1], [-0.25, 0, 1e-9, 0.5], [1, 3, 1000, 1e30]], dtype)
    before = batch.copy()
    output = function(batch)
    expected = [formulas.activate([function] * 4, row) for row in batch.tolist()]
    np.testing.assert_allclose(output, expected, rtol=tolerance, atol=tolerance)
    gradient = function.backward(batch, output, np.ones_like(batch))
    assert output.dtype == gradient.dtype == dtype
    assert np.isfinite(gradient).all()
    assert (batch == before).all()


@every_function
@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float64, 1e-12), (np.float32, 1e-5)])
def test_the_recorded_calls_follow_the_formula(function, dtype, tolerance):
    batch = np.array([[-1e30, -1000, -30, -1], [-0.25, 0, 1e-9, 0.5], [1, 3, 1000, 1e30], [np.nan] * 4], dtype)
    expected, program = function(batch), Program()
    record_transfer(program, function.name, batch.T, function.parameter or 0.0)
    quietly(program.run)()
    np.testing.assert_allclose(batch, expected, rtol=tolerance, atol=tolerance)
    assert np.isnan(batch[-1]).all()


@every_function
def test_derivatives_match_finite_differences(function):
    random = np.random.default_rng(3)
    batch, gradient = random.normal(0, 2, (50, 3)), random.normal(size=(50, 3))
    output = function(batch)
    for neuron, nudge in enumerate(np.eye(3) * 1e-6):
        slopes = (function(batch + nudge) - function(batch - nudge)) / 2e-6
        own = function.derivative(batch, output)[:, neuron]
        np.testing.assert_allclose(own, slopes[:, neuron], atol=1e-7)
        through = function.backward(batch, output, gradient)[:, neuron]
        np.testing.assert_allclose(through, (slopes * gradient).sum(axis=1), atol=1e-7)


@pytest.mark.parametrize("name", ["tanh", "arctan", "gudermannian", "erf", "algebraic"])
def test_the_tanh_family_has_unit_range_and_slope(name):
    assert Activation(name)(np.array([-1e12, 1e-9, 1e12])) == pytest.approx([-1, 1e-9, 1], rel=1e-6)


@pytest.mark.parametrize(
    ("alias", "name"),
    [
        ("logsig", "sigmoid"),
        ("logistic", "sigmoid"),
        ("tansig", "tanh"),
        ("poslin", "relu"),
        ("purelin", "linear"),
    ],
)
def test_aliases(alias, name):
    assert Activation(alias) == Activation(name)


def test_a_parameter_is_refused_where_there_is_none():
    with pytest.raises(InvalidError, match="tanh has no parameter"):
        Activation("tanh", 2)
