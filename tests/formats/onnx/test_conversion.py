"""Each graph is compared with its formula in numpy, not with the evaluator that the importer itself uses."""

from dataclasses import replace

import numpy as np
import pytest

from pi_neuron import InvalidError, Port
from pi_neuron.formats.any_model import load_any
from pi_neuron.formats.onnx import activations, trace
from tests.formats.onnx.graphs import write_graph

random = np.random.default_rng(1)
W, V = random.normal(size=(2, 3, 3)).astype(np.float32)
B = np.array([0.5, -1.0, 2.0])
P = np.array([0.25, 2.0, 4.0])
ROWS = random.normal(size=(200, 3)) * np.resize([0.3, 2, 15], (200, 1))
CONSTANTS = {"W": W, "V": V, "B": B, "P": P, "zero": 0.0, "one": 1.0, "two": 2.0, "twenty": 20.0, "low": -0.5}
CONSTANTS |= {"first": [0], "second": [1], "corner": [[0]], "rest": [-1], "W2": W[:, :2], "W1": W[:, :1]}


def sigmoid(n):
    return 0.5 + np.tanh(n / 2) / 2


def softmax(n):
    return np.exp(n - np.logaddexp.reduce(n, axis=1, keepdims=True))


def shares(p):
    return p / p.sum(1, keepdims=True)


def elu(n, alpha):
    return np.where(n > 0, n, alpha * np.expm1(np.minimum(n, 0)))


def normalised(n):
    return (n - B) / np.sqrt(P + 0.25) * P + B


@pytest.fixture
def convert(tmp_path):
    return lambda body, names=None, **options: load_any(write_graph(tmp_path, body, **CONSTANTS | options), None, names)


H = "h = MatMul(x, W);"
NORM = "BatchNormalization<epsilon=0.25>"
EXACT = {
    "y = Identity(x)": lambda x: x,
    "y = Gemm<alpha=2.0, beta=0.5, transB=1>(x, W, B)": lambda x: 2 * x @ W.T + B / 2,
    "t = Transpose(x); y = Gemm<transA=1>(t, W)": lambda x: x @ W,
    "c = Gemm<transB=1>(W, x); s = Tanh(c); m = MatMul(V, s); y = Transpose(m)": lambda x: np.tanh(x @ W.T) @ V.T,
    "d = Sub(B, x); q = Div(d, P); h = MatMul(q, W); y = Add(B, h)": lambda x: (B - x) / P @ W + B,
    "s = Shape(x); n = Gather(s, first); t = Concat<axis=0>(n, rest); r = Reshape(x, t); y = MatMul(r, W)": (
        lambda x: x @ W
    ),
    "t = Transpose(W); r = Sqrt(P); m = Mul(t, r); y = MatMul(x, m)": lambda x: x @ (W.T * np.sqrt(P)),
    "c = Clip(x, low, two); y = MatMul(c, W)": lambda x: x.clip(-0.5, 2) @ W,
    "a = Max(x, B); y = Min(P, a)": lambda x: np.minimum(P, np.maximum(x, B)),
    H + 't = Tanh(h); s = Mul(t, P); y = Clip(s, "", one)': lambda x: np.minimum(np.tanh(x @ W) * P, 1),
    H + "y = Clip(h, two, one)": lambda x: np.ones_like(x),
    H + "r = Relu(h); t = Tanh(r); y = Sigmoid(t)": lambda x: sigmoid(np.tanh(np.maximum(x @ W, 0))),
    H + f"n = {NORM}(h, P, B, B, P); y = Tanh(n)": lambda x: np.tanh(normalised(x @ W)),
    H + f"t = Tanh(h); y = {NORM}(t, P, B, B, P)": lambda x: normalised(np.tanh(x @ W)),
    H + "y = PRelu(h, B)": lambda x: np.where(x @ W > 0, x @ W, x @ W * B),
    H + "y = HardSigmoid<alpha=0.25>(h)": lambda x: (x @ W / 4 + 0.5).clip(0, 1),
    H + "y = Selu(h)": lambda x: 1.050701 * elu(x @ W, 1.6732632),
    H + "y = Celu<alpha=2.0>(h)": lambda x: 2 * elu(x @ W / 2, 1),
    H + "a = Abs(h); y = Atan(a)": lambda x: np.arctan(abs(x @ W)),
    H + "s = Softplus(h); c = Greater(h, twenty); y = Where(c, h, s)": lambda x: np.logaddexp(0, x @ W),
    H + "c = Less(h, zero); m = Mul(h, P); y = Where(c, m, h)": lambda x: np.where(x @ W < 0, x @ W * P, x @ W),
    H + "e = Elu(h); s = Mul(e, two); c = Greater(h, zero); n = Not(c); f = Cast<to=1>(c); g = Cast<to=1>(n);"
    "a = Mul(f, e); b = Mul(g, s); y = Add(a, b)": lambda x: elu(x @ W, 2),
    H + "e = Exp(h); s = Add(e, two); y = Div(P, s)": lambda x: P / (np.exp(x @ W) + 2),
    H + "e = Exp(h); s = Add(one, e); y = Log(s)": lambda x: np.logaddexp(0, x @ W),
    H + "c = Gather<axis=1>(h, first); t = Tanh(c); y = ScatterElements<axis=1>(h, corner, t)": (
        lambda x: np.column_stack([np.tanh(x @ W[:, 0]), x @ W[:, 1:]])
    ),
    H + "y = Softmax(h)": lambda x: softmax(x @ W),
    H + "s = Softmax(h); y = Gather<axis=1>(s, second)": lambda x: softmax(x @ W)[:, 1:2],
    "h = MatMul(x, W2); y = Softmax(h)": lambda x: softmax(x @ W[:, :2])[:, 1:],
    H + "y = LogSoftmax(h)": lambda x: np.log(softmax(x @ W)),
    H + "m = Mul(h, twenty); s = Softplus(m); n = MatMul(s, V); y = Atan(n)": (
        lambda x: np.arctan(np.logaddexp(0, 20 * x @ W) @ V)
    ),
    "h = MatMul(x, W1); p = Sigmoid(h); q = Sub(one, p); y = Concat<axis=1>(q, p)": lambda x: sigmoid(x @ W[:, :1]),
    "p = Sigmoid(x); s = ReduceSum(p, second); y = Div(p, s)": lambda x: shares(1 / (1 + np.exp(-x))),
    H + "t = Tanh(h); a = MatMul(t, V); s = Sigmoid(a); y = Concat<axis=1>(a, s)": (
        lambda x: np.hstack([np.tanh(x @ W) @ V, sigmoid(np.tanh(x @ W) @ V)])
    ),
    "a, b, c = Split<axis=1, num_outputs=3>(x); r = Relu(b); j = Concat<axis=1>(c, r, a); y = MatMul(j, W)": (
        lambda x: np.column_stack([x[:, 2], np.maximum(x[:, 1], 0), x[:, 0]]) @ W
    ),
}


@pytest.mark.parametrize("body", EXACT)
def test_a_graph_keeps_its_meaning(convert, body):
    np.testing.assert_allclose(convert(body).predict(ROWS), EXACT[body](ROWS), rtol=1e-6, atol=1e-6)


@pytest.mark.parametrize(
    ("body", "words"),
    [
        (H + "t = Tanh(h); y = Add(t, x)", r"'y' \(Add\).*skip connection"),
        (H + "t = Tanh(h); j = Concat<axis=1>(t, x); y = ReduceSum(j, second)", "skip connection"),
        (H + "y = Gelu(h)", r"'y' \(Gelu\)"),
        (H + "s = Sigmoid(h); y = Mul(x, s)", r"'y' \(Mul\)"),
        (H + "i = Cast<to=7>(h); y = Cast<to=1>(i)", r"'i' \(Cast\).*int64"),
        (H + "i = Cast<to=10>(h); y = Cast<to=1>(i)", r"'i' \(Cast\).*float16"),
        (H + "c = Greater(h, zero); y = Cast<to=1>(c)", r"'c' \(Greater\).*jumps"),
        (H + "s = Softplus(h); c = Greater(h, two); y = Where(c, h, s)", r"'y' \(Where\)"),
        (H + "c = Greater(h, twenty); y = Where(c, zero, h)", r"'y' \(Where\)"),
        (H + "e = Exp(h); y = MatMul(e, V)", r"'e' \(Exp\)"),
        (H + "y = Softmax<axis=0>(h)", r"'y' \(Softmax\)"),
        (H + "s = Softmax(h); t = Tanh(h); y = Concat<axis=1>(s, t)", r"'s' \(Softmax\).*whole layer"),
        (H + "y = Div(h, zero)", r"'y' \(Div\).*infinity"),
        ("y = Conv(x, W)", "convolutional"),
        ("y = ai.onnx.ml.TreeEnsembleRegressor(x)", "trees"),
        ("w = DequantizeLinear(W, one); y = MatMul(x, w)", "quantised"),
        ('y = ai.onnx.ml.Normalizer<norm="L1">(x)', r"'y' \(Normalizer\)"),
        ("y = BatchNormalization<training_mode=1>(x, P, B, B, P)", "training mode"),
        ("h = MatMul(x, W2); y = MatMul(h, W)", r"'y' \(MatMul\).*take 3 values"),
        ("y = Relu(nowhere)", "'nowhere'"),
        ("y = Gemm(x)", r"'y' \(Gemm\)"),
        ("y = Identity(B)", "not a number computed from the inputs"),
    ],
)
def test_what_cannot_be_exact_is_refused_at_its_node(convert, body, words):
    with pytest.raises(InvalidError, match=words):
        convert(body)


def test_a_square_matrix_is_not_transposed(convert):
    square = np.array([[1.0, 2], [3, 4]])
    for body, weights in (("y = Gemm<transB=1>(x, W)", square), ("y = MatMul(x, W)", square.T)):
        assert convert(body, inputs="float[1,2] x", W=weights).predict([[1, 0]]).tolist() == [[1, 3]]


def test_the_scaler_travels_with_the_weights(convert):
    body = "s = ai.onnx.ml.Scaler<offset=[20.0], scale=[0.2]>(x); h = MatMul(s, W); y = Sigmoid(h)"
    network = convert(body, inputs="float[N,1] x", W=[[1.0]])
    assert network.predict([[25]])[0, 0] == pytest.approx(0.7311, abs=5e-5)
    assert (network.inputs[0].offset, network.inputs[0].scale) == pytest.approx((20, 5))
    assert len(network.layers) == 1


@pytest.mark.parametrize(
    ("shape", "body"),
    [
        ("3", "y = MatMul(x, W)"),
        ("3,1", "t = Transpose(W); y = MatMul(t, x)"),
        ("3,8", "t = Transpose(W); y = MatMul(t, x)"),
        ("3,3", "y = MatMul(x, W)"),
        ("8,3", "r = Reshape(x, eight); y = MatMul(r, W)"),
        ("100000,3", "y = MatMul(x, W)"),
        ("N,1,3", "f = Flatten(x); y = MatMul(f, W)"),
    ],
)
def test_any_layout_of_rows_gives_the_same_network(convert, shape, body):
    network = convert(body, inputs=f"float[{shape}] x", eight=[8, -1])
    np.testing.assert_allclose(network.predict(ROWS), ROWS @ W)


def test_batch_normalisation_of_an_old_opset_uses_its_stored_statistics(convert):
    network = convert(f"y = {NORM}(x, P, B, B, P)", opset=11)
    np.testing.assert_allclose(network.predict(ROWS), normalised(ROWS))


def test_two_classes_give_the_second_unless_both_are_named(convert):
    body = """label, p = ai.onnx.ml.LinearClassifier<classlabels_ints=[0, 1], intercepts=[-1.0, 1.0],
              coefficients=[-1.0, -2.0, -3.0, 1.0, 2.0, 3.0], post_transform="LOGISTIC">(x);
              y = ai.onnx.ml.ZipMap<classlabels_int64s=[0, 1]>(p)"""
    outputs = "int64[N] label, seq(map(int64, float)) y"
    p = sigmoid(ROWS @ [[1], [2], [3]] + 1)
    np.testing.assert_allclose(convert(body, outputs=outputs).predict(ROWS), p, atol=1e-9)
    both = convert(body, ["off", "on"], outputs=outputs)
    np.testing.assert_allclose(both.predict(ROWS), np.hstack([1 - p, p]), atol=1e-9)


def test_an_input_for_each_column_keeps_its_name_and_place(tmp_path):
    body = "f = Cast<to=1>(door); j = Concat<axis=1>(lux, temp, f); y = MatMul(j, W)"
    path = write_graph(tmp_path, body, "float[N,1] temp, float[N,1] lux, int64[N,1] door", W=W)
    network = load_any(path)
    assert network.input_names == ("temp", "lux", "door")
    np.testing.assert_allclose(network.predict(ROWS), ROWS[:, [1, 0, 2]] @ W)
    with pytest.raises(InvalidError, match="'lux' in place 1, but the file has it in place 2"):
        load_any(path, ["lux", "temp", "door"])


def test_a_mean_that_keras_left_out_is_not_taken_for_a_sensor(convert):
    with pytest.raises(InvalidError, match="Normalization"):
        convert('y = Sub(x, "normalization/Sub/y:0")', inputs='float[N,3] x, float[1,3] "normalization/Sub/y:0"')


def test_the_evaluator_catches_a_wrong_rule_behind_a_large_offset(convert, monkeypatch):
    body = "d = Sub(x, mean); q = Div(d, twenty);  h = MatMul(q, W); y = Sigmoid(h)"
    network = convert(body, mean=101_325.0)
    with pytest.raises(InvalidError, match="checks"):
        replace(network, inputs=[Port(name, 101_325, 21) for name in network.input_names])
    monkeypatch.setitem(trace._RULES, "Sigmoid", activations.RULES["HardSigmoid"])
    with pytest.raises(InvalidError, match="onnx's evaluator gives"):
        convert(body, mean=101_325.0)
