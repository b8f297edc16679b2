"""Which conversions get float32."""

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
