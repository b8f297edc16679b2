"""Which conversions get float32."""

from dataclasses import replace

import numpy as np
import pytest

from pi_neuron.formats.any_model import load_any
from tests.formats.onnx.graphs import write_graph


@pytest.mark.parametrize(
    ("width", "kind", "bias", "precision"),
    [
        (256, "float", 0, "float32"),
        (16, "float", 0, "float64"),
        (256, "double", 0, "float64"),
        (256, "float", 1e5, "float64"),
    ],
    ids=["wide", "small", "a float64 source", "sums that cancel"],
)
def test_float32_is_chosen_where_it_gains_speed_and_agrees(tmp_path, width, kind, bias, precision):
    random = np.random.default_rng(0)
    first, second = random.normal(0, 0.1, (64, width)), np.resize([1 / 16, -1 / 16], (1, width)).T
    body = "f = Cast<to=1>(x); n = Gemm(f, W, B); a = Relu(n); y = MatMul(a, V)"
    path = write_graph(tmp_path, body, f"{kind}[N,64] x", W=first, B=np.full(width, float(bias)), V=second)
    network = load_any(path, None, None)
    assert (network.precision, len(network.checks)) == (precision, 4)


@pytest.mark.parametrize("precision", ["as converted", "float32"])
def test_float32_never_picks_the_winner_of_a_wide_policy(tmp_path, precision):
    """The second action leads by a billionth of the score, which float32 would round to a tie."""
    first = np.random.default_rng(0).uniform(0, 0.1, (64, 256))
    body = "n = MatMul(x, W); a = Relu(n); s = Gemm(a, V, B); y = ArgMax<axis=1, keepdims=0>(s)"
    path = write_graph(tmp_path, body, "float[N,64] x", "int64[N] y", W=first, V=np.ones((256, 2)), B=[0, 1e-6])
    network = load_any(path)
    assert network.precision == "float64"
    if precision == "float32":
        network = replace(network, precision=precision)
    assert network.compile()([1.0] * 64) == network.predict(np.ones((1, 64)))[0].tolist() == [0, 1]
