"""Nodes that scale, shift and sum. They make no neurons: they fold into the next layer's weights."""

from functools import reduce

import numpy as np

from pi_neuron.formats.onnx.activations import self_gated
from pi_neuron.formats.onnx.call import Call, Rule, Value
from pi_neuron.formats.onnx.draft import NetworkDraft
from pi_neuron.formats.onnx.graph import Tensor
from pi_neuron.formats.onnx.signal import InexactError, Signal


def weighted_rows(call: Call) -> Signal:
    """The scores of a LinearRegressor or a LinearClassifier."""
    weights = np.reshape(call.attribute("coefficients"), (-1, call.x.size))
    return _product(call.draft, call.x.reshaped((1, call.x.size)), weights.T).scaled(1, call.attribute("intercepts", 0))


def _sum(draft: NetworkDraft, left: Value | None, right: Value | None) -> Value:
    if isinstance(left, Signal) and isinstance(right, Signal):
        return draft.refuse_skips(left.plus(right))
    if isinstance(right, Signal):
        left, right = right, left
    constant = np.asarray(right, float)
    return left.scaled(1, constant) if isinstance(left, Signal) else np.asarray(left, float) + constant


def _times(value: Value | None, factor: float) -> Value:
    return value.scaled(factor) if isinstance(value, Signal) else np.asarray(value, float) * factor


def _total(call: Call) -> Value:
    return reduce(lambda left, right: _sum(call.draft, left, right), call.inputs[1:], _times(call.inputs[0], 1))


def _matrix(weights: Tensor) -> Tensor:
    """Without the leading axes of size 1."""
    return weights.reshape(np.atleast_2d(weights).shape[-2:])


def _product(draft: NetworkDraft, left: Value | None, right: Value | None) -> Signal:
    """A matrix product, of a row and weights or of weights and a column."""
    if isinstance(left, Signal) and isinstance(right, np.ndarray):
        signal, weights = left, _matrix(np.moveaxis(right, -1, -min(2, right.ndim)))
        summed_axis = -1
    elif isinstance(left, np.ndarray) and isinstance(right, Signal):
        signal, weights = right, _matrix(left)
        summed_axis = -min(2, len(right.shape))
    else:
        raise InexactError("it multiplies two values that both depend on the inputs")
    if not signal.size == signal.shape[summed_axis] == weights.shape[-1]:
        raise InexactError(f"its weights take {weights.shape[-1]} values, but one row has the shape {signal.shape}")
    first, second = (side.positions if isinstance(side, Signal) else side for side in (left, right))
    shape = np.matmul(first, second).shape
    draft.note_scaling(signal)
    return draft.refuse_skips(signal.mapped(weights, shape))


def _gemm(call: Call) -> Value:
    def operand(value: Value | None, flag: str) -> Value | None:
        if not call.attribute(flag):
            return value
        return value.take(value.positions.T) if isinstance(value, Signal) else np.asarray(value).T

    a, b, *rest = call.inputs
    product = _product(call.draft, operand(a, "transA"), operand(b, "transB")).scaled(call.attribute("alpha", 1))
    if not rest or rest[0] is None:
        return product
    return _sum(call.draft, product, _times(rest[0], call.attribute("beta", 1)))


def _convolution(call: Call) -> Value:
    """A kernel that covers the whole input once is a dense layer. MATLAB exports them so."""
    x, kernels = call.x, call.constant(1)
    is_one_cell = set(kernels.shape[2:]) == {1}
    is_padded = any(call.attribute("pads", ())) or (b"SAME" in call.attribute("auto_pad", b"") and not is_one_cell)
    is_dilated = set(call.attribute("dilations", [1])) != {1} and not is_one_cell
    if kernels.ndim < 3 or x.shape != (1, *kernels.shape[1:]) or is_padded or is_dilated:
        raise InexactError("it is part of a convolutional network")
    sums = _product(call.draft, x.reshaped((1, x.size)), kernels.reshape(len(kernels), -1).T)
    return sums.scaled(1, call.constant(2, 0)).reshaped((1, len(kernels), *[1] * (kernels.ndim - 2)))


def _multiplied(call: Call) -> Value:
    left, right = call.inputs
    if isinstance(left, Signal) and isinstance(right, Signal):
        return self_gated(call.draft, left, right)
    return Signal.scaled(*call.signal_and_constant())


def _batch_normalisation(call: Call) -> Value:
    if call.attribute("training_mode") or any(call.node.output[1:]):
        raise InexactError("it uses each batch's statistics: the model was exported in training mode, without eval()")
    along_channels = (-1, *[1] * (len(call.x.shape) - 2))
    scale, shift, mean, variance = (call.constant(index).reshape(along_channels) for index in range(1, 5))
    deviation = np.sqrt(variance + call.attribute("epsilon", float(np.float32(1e-5))))
    return call.x.scaled(1, -mean).scaled(scale / deviation, shift)


def reduced_shape(call: Call) -> tuple[int, ...]:
    """The shape of a reduction's result. It must run along one whole row."""
    axes: Tensor = np.ravel(call.attribute("axes") or call.constant(1, np.nan))
    if np.isnan(axes).any() or np.prod(np.take(call.x.shape, axes)) != call.x.size or 0 in axes % len(call.x.shape):
        raise InexactError("it does not sum along one whole row")
    kept = call.x.positions.sum(tuple(axes), keepdims=True)
    shape: tuple[int, ...] = (kept if call.attribute("keepdims", 1) else kept.squeeze(tuple(axes))).shape
    return shape


def _reduced(call: Call) -> Value:
    shape = reduced_shape(call)
    weight = 1 / call.x.size if call.node.op_type == "ReduceMean" else 1.0
    return call.draft.refuse_skips(call.x.mapped(np.full((1, call.x.size), weight), shape))


def _regressor(call: Call) -> Value:
    if call.attribute("post_transform", b"NONE") != b"NONE":
        raise InexactError("it transforms its result")
    return weighted_rows(call)


def _scaler(call: Call) -> Value:
    return call.x.scaled(1, np.negative(call.attribute("offset", 0))).scaled(call.attribute("scale", 1))


RULES: dict[str, Rule] = {
    "Add": _total,
    "BatchNormalization": _batch_normalisation,
    "Conv": _convolution,
    "Gemm": _gemm,
    "LinearRegressor": _regressor,
    "MatMul": lambda call: _product(call.draft, *call.inputs),
    "Mean": lambda call: _times(_total(call), 1 / len(call.inputs)),
    "Mul": _multiplied,
    "Neg": lambda call: call.x.scaled(-1),
    "ReduceMean": _reduced,
    "ReduceSum": _reduced,
    "Scaler": _scaler,
    "Sub": lambda call: _sum(call.draft, call.inputs[0], _times(call.inputs[1], -1)),
    "Sum": _total,
}
