"""The textbook pass, against results worked out without it."""

import math

import numpy as np
import pytest

from pi_neuron import Layer, Network, Port
from pi_neuron.network.forward import forward, sigmoid, weighted_sum


def test_the_sigmoid_has_its_known_values():
    assert sigmoid(np.array([-math.log(3), 0, math.log(9)])) == pytest.approx([0.25, 0.5, 0.9])


def test_scaling_weights_biases_and_gain_apply_in_order():
    layers = [Layer([[1, 2], [3, -4]], [1, 0], "relu", gain=2), Layer([[0.5, 7]], [-1], "linear")]
    network = Network([Port("a", 20, 5), "b"], layers, [Port("y", 100, 10)])
    # The inputs scale to (2, 3). The first layer gives relu(18, -12), and the second 8.
    assert forward(network, [30, 3]).tolist() == [180]


def test_each_neuron_has_its_own_function():
    layer = Layer([[1]] * 4, [0] * 4, ["relu", "linear", "hardlims", "relu"])
    assert forward(Network(["x"], [layer], "abcd"), [-3]).tolist() == [0, -3, -1, 0]


def test_softmax_spans_the_layer():
    layer = Layer([[0], [1]], [0, 0], "softmax")
    assert forward(Network(["x"], [layer], "ab"), [math.log(3)]) == pytest.approx([0.25, 0.75])


def test_the_sum_is_in_input_order_with_the_bias_last():
    # In floats, 1e16 + 1 is 1e16. Any other order would keep some of the ones, or lose the bias.
    layer = Layer([[1e16, *[1] * 30, -1e16]], [0.5])
    assert weighted_sum(layer, np.ones(32)).tolist() == [0.5]
