"""Graphs in the forms that reinforcement-learning tools export."""

import numpy as np
import pytest

from pi_neuron import InvalidError
from pi_neuron.formats.any_model import load_any
from tests.formats.onnx.graphs import write_graph

random = np.random.default_rng(2)
W, V = random.normal(size=(2, 3, 3)).astype(np.float32)
B = np.array([0.5, -1.0, 2.0])
X = random.normal(0, 3, (200, 3))
H = X @ W + B
CONSTANTS = {"W": W, "V": V, "B": B, "two": 2.0, "last": [-1], "W2": W[:, :2]}
ACTION = "int64[N] y"


@pytest.fixture
def convert(tmp_path):
    def converted(body, keep=None, **options):
        return load_any(write_graph(tmp_path, body, **CONSTANTS | options), keep=keep)

    return converted


def assert_gives(network, expected):
    np.testing.assert_allclose(network.predict(X), expected, rtol=1e-5, atol=1e-5)


@pytest.mark.parametrize(
    ("shape", "kernel"), [("1,1,1,3", (3, 1, 1, 3)), ("N,3,1,1", (3, 3, 1, 1)), ("4,1,3", (3, 1, 3))]
)
def test_a_convolution_over_the_whole_input_is_a_dense_layer(convert, shape, kernel):
    assert_gives(convert("c = Conv(x, K, B); y = Flatten(c)", inputs=f"float[{shape}] x", K=W.T.reshape(kernel)), H)


@pytest.mark.parametrize(("options", "width"), [("", 2), ("<pads=[1,1]>", 3), ('<auto_pad="SAME_UPPER">', 3)])
def test_a_kernel_that_slides_is_refused(convert, options, width):
    with pytest.raises(InvalidError, match="convolutional"):
        convert(f"y = Conv{options}(x, K)", inputs="float[1,1,3] x", K=np.ones((2, 1, width)))


@pytest.mark.parametrize(
    ("body", "expected", "neurons"),
    [
        ("s = Sigmoid(h); y = Mul(h, s)", H / (1 + np.exp(-H)), 3),
        ("d = Mul(h, two); s = Sigmoid(d); y = Mul(s, h)", H / (1 + np.exp(-2 * H)), 3),
        ("d = Add(h, two); s = Sigmoid(h); y = Mul(d, s)", (H + 2) / (1 + np.exp(-H)), 6),
        ("y = Swish<alpha=2.0>(h)", H / (1 + np.exp(-2 * H)), 3),
    ],
)
def test_silu(convert, body, expected, neurons):
    network = convert("h = Gemm(x, W, B);" + body, opset=24)
    assert_gives(network, expected)
    assert network.layers[0].size == neurons


def test_a_branch_that_only_gives_a_shape_adds_no_neurons(convert):
    spread = "l = MatMul(x, V); e = Exp(l); d = Mul(e, h); s = Shape(d);"
    network = convert("h = Gemm(x, W, B);" + spread + "k = Expand(h, s); y = Tanh(k)")
    assert_gives(network, np.tanh(H))
    assert len(network.layers) == 1


def test_constant_outputs_are_left_out(convert):
    assert_gives(convert("c = Identity(B); y = Gemm(x, W, B)", outputs="float[3] c, float[N,3] y"), H)


def test_outputs_are_chosen_by_name_and_unused_inputs_go(convert):
    body = "y = Gemm(x, W, B); v = MatMul(x, V); next = Identity(state); noise = RandomNormalLike(y)"
    ports = {
        "inputs": "float[N,3] x, float[N,2] state",
        "outputs": "float[N,3] y, float[N,3] v, float[N,2] next, float[N,3] noise",
    }
    assert_gives(convert(body, ["v", "y"], **ports), np.hstack([X @ V, H]))
    for keep in (None, ["action"], ["y", "y"], []):
        with pytest.raises(InvalidError, match="'y', 'v', 'next', 'noise'"):
            convert(body, keep, **ports)


@pytest.mark.parametrize("weights", ["W", "W2"])
@pytest.mark.parametrize("inputs", ["float[N,3] x", "float[5,3] x"])
@pytest.mark.parametrize(
    "body",
    [
        "y = ArgMax<axis=1, keepdims=0>(h)",
        "s = LogSoftmax(h); a = ArgMax<axis=-1>(s); c = Cast<to=1>(a); y = Squeeze(c, last)",
        "t = ReduceLogSumExp(h, last); l = Sub(h, t); s = Softmax(l); y = ArgMax<axis=1>(s)",
    ],
)
def test_a_chosen_action_is_one_output_each(convert, body, inputs, weights):
    network, scores = (
        convert(f"h = MatMul(x, {weights}); {body}", inputs=inputs, outputs=ACTION),
        X @ CONSTANTS[weights],
    )
    assert_gives(network, np.eye(scores.shape[1])[scores.argmax(1)])
    assert len(network.layers) == 1


@pytest.mark.parametrize(("last", "expected"), [(0, [[1, 0, 0], [0, 1, 0]]), (1, [[0, 1, 0], [0, 0, 1]])])
def test_ties_fall_as_in_the_file(convert, last, expected):
    network = convert(f"y = ArgMax<axis=1, select_last_index={last}>(x)", outputs=ACTION)
    assert network.predict([[2, 2, 1], [1, 2, 2]]).tolist() == expected


def test_an_action_is_not_dropped_in_favour_of_a_value_head(convert):
    body, outputs = "h = Gemm(x, W, B); y = ArgMax<axis=1>(h); v = MatMul(x, V)", ACTION + ", float[N,3] v"
    with pytest.raises(InvalidError, match="--keep"):
        convert(body, outputs=outputs)
    assert_gives(convert(body, ["y"], outputs=outputs), np.eye(3)[H.argmax(1)])


def test_a_class_beside_its_scores_is_left_out(convert):
    body = "h = Gemm(x, W, B); s = Softmax(h); y = ArgMax<axis=1>(s); v = Identity(h)"
    assert_gives(convert(body, outputs=ACTION + ", float[N,3] v"), H)


@pytest.mark.parametrize(
    "body", ["y = ArgMax(x)", "a = ArgMax<axis=1>(x); y = Add(a, last)", "a = ArgMax<axis=1>(x); y = Cast<to=9>(a)"]
)
def test_other_uses_of_argmax_are_refused(convert, body):
    with pytest.raises(InvalidError, match="ArgMax"):
        convert(body, outputs=ACTION)


def test_a_refused_sampled_action_points_to_the_certain_one(convert):
    body = "h = Gemm(x, W, B); y = ArgMax<axis=1>(h); sampled = Multinomial(h)"
    with pytest.raises(InvalidError, match=r"Multinomial.*'y', 'sampled'.*--keep"):
        convert(body, outputs=ACTION + ", int32[N,1] sampled")
