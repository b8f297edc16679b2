import numpy as np
import pytest

from pi_neuron import Activation
from pi_neuron.network.transfer import FUNCTIONS
from pi_neuron.training.backprop import NetworkShape, Pass
from pi_neuron.training.loss import Loss

DIFFERENTIABLE = [name for name, transfer in FUNCTIONS.items() if not transfer.jumps]
COUNT = 7


def layer(*names):
    return tuple(map(Activation, names))


def assert_gradient_matches_differences(layers, spreads, targets):
    random, shape = np.random.default_rng(0), NetworkShape(2, layers)
    parameters = random.normal(0, 0.7, shape.parameter_count)
    inputs = np.vstack([random.normal(size=(2, COUNT)), np.ones(COUNT)])
    sweep, loss = Pass(shape, parameters, COUNT), Loss(layers[-1], spreads)
    differences = np.empty((len(parameters), COUNT))
    for index, value in enumerate(parameters.copy()):
        ends = []
        for nudge in (1e-6, -1e-6, 0):
            parameters[index] = value + nudge
            ends.append(loss.each(*sweep.forward(inputs), targets))
        differences[index] = (ends[0] - ends[1]) / 2e-6
    delta = loss.delta(*sweep.forward(inputs), targets)
    assert abs(differences[:3]).max() > 1e-4, "the first neuron must matter, or this checks nothing"
    np.testing.assert_allclose(sweep.jacobian(delta), differences, atol=1e-6, rtol=1e-5)
    np.testing.assert_allclose(sweep.gradient(delta), differences.sum(axis=1), atol=1e-6, rtol=1e-5)


@pytest.mark.parametrize("name", DIFFERENTIABLE)
def test_through_each_hidden_function(name):
    layers = (layer(*[name] * 4), layer(*[name] * 3), layer("linear"))
    assert_gradient_matches_differences(layers, [0.5], np.linspace(-1, 1, COUNT)[None])


@pytest.mark.parametrize("name", DIFFERENTIABLE)
def test_through_each_output_function(name):
    targets = np.linspace(0, 1, 2 * COUNT).reshape(2, COUNT)
    assert_gradient_matches_differences((layer("tanh", "tanh"), layer(name, name)), [0.5, 0.5], targets)


def test_through_cross_entropy_of_classes():
    targets = np.eye(3)[np.arange(COUNT) % 3].T
    assert_gradient_matches_differences((layer("tanh", "tanh"), layer(*["softmax"] * 3)), [None] * 3, targets)


def test_through_mixed_layers():
    targets = np.vstack([np.arange(COUNT) % 2, np.linspace(0, 1, COUNT), np.linspace(-2, 2, COUNT)])
    layers = (layer("tanh", "elu", "elu", "tanh"), layer("sigmoid", "satlin", "linear"))
    assert_gradient_matches_differences(layers, [None, 0.3, 2.0], targets)
