"""Networks to test with, and the comparison of the fast path with the textbook pass."""

import numpy as np
from hypothesis import strategies as st

from pi_neuron import Activation, Layer, Network, Port
from pi_neuron.network.forward import forward
from tests.network.formulas import FORMULAS

PER_NEURON = [
    *map(Activation, FORMULAS),
    Activation("leaky_relu", 0.3),
    Activation("elu", 2),
    Activation("generalised_logistic", 0.5),
]


def textbook_outputs(network, rows):
    with np.errstate(all="ignore"):
        return [forward(network, row) for row in rows]


def assert_follows_textbook(network, rows):
    expected = textbook_outputs(network, rows)
    step = network.compile()
    np.testing.assert_allclose([step(row) for row in rows], expected, rtol=1e-5, atol=1e-5)
    np.testing.assert_allclose(network.predict(rows), expected, rtol=1e-5, atol=1e-5)


def neuron(activation="sigmoid", weight=1, bias=0, gain=1, source="x", target="y"):
    return Network([source], [Layer([[weight]], [bias], activation, gain)], [target])


@st.composite
def networks_with_rows(draw):
    random = np.random.default_rng(draw(st.integers(0, 2**32)))
    scalings = st.sampled_from([(0, 1), (20, 5), (101325, 50), (1e9, 1), (1e15, 3), (0, 1e6), (-3, -1e-6)])
    inputs = [Port(f"x{index}", *draw(scalings)) for index in range(draw(st.integers(1, 5)))]
    layers, arriving = [], len(inputs)
    for size in draw(st.lists(st.sampled_from([1, 2, 3, 7, 40]), min_size=1, max_size=4)):
        mixed = [PER_NEURON[index] for index in random.integers(len(PER_NEURON), size=size)]
        activation = draw(st.sampled_from(["sigmoid", "softmax", "compet", mixed]) | st.sampled_from(PER_NEURON))
        gain = draw(st.sampled_from([1, 1, 1, 0.1, -2, 0, 1000, 1e12]))
        layers.append(Layer(random.normal(size=(size, arriving)), random.normal(size=size), activation, gain))
        arriving = size
    outputs = [Port(f"y{index}", *draw(scalings)) for index in range(arriving)]
    rows = [[port.offset + port.scale * random.normal() for port in inputs] for _ in range(4)]
    return Network(inputs, layers, outputs), rows
