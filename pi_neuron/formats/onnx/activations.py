"""Nodes that apply an activation function to each value, written in terms of our transfer functions."""

import math

import numpy as np
from numpy.typing import ArrayLike

from pi_neuron.formats.onnx.call import Call, Rule, Value
from pi_neuron.formats.onnx.draft import NetworkDraft
from pi_neuron.formats.onnx.signal import InexactError, Signal
from pi_neuron.network.transfer import LINEAR, Activation

# Exporters write the largest float32 for "no bound".
_UNBOUNDED = float(np.finfo(np.float32).max)


def log_sigmoid(draft: NetworkDraft, net: Signal) -> Signal:
    return draft.neurons(net.scaled(-1), "softplus").scaled(-1)


def _function(name: str, before: float = 1.0, after: float = 1.0) -> Rule:
    return lambda call: call.draft.neurons(call.x.scaled(before), name).scaled(after)


def with_alpha(draft: NetworkDraft, net: Signal, name: str, alpha: ArrayLike) -> Signal:
    return draft.neurons(net, [Activation(name, each) for each in net.spread(alpha).tolist()])


def self_gated(draft: NetworkDraft, left: Signal, right: Signal) -> Signal:
    """The product `(scale * n + shift) * sigmoid(n)`, in either order. Exporters write SiLU as `n * sigmoid(n)`."""
    for line, gate in ((left, right), (right, left)):
        net = draft.bare_net(gate, "sigmoid")
        if net and line.shape == net.shape and (terms := line.in_terms_of(net)):
            scale, shift = terms
            silu = draft.neurons(net, "silu").scaled(scale)
            is_rounding = abs(shift.ravel()) <= 1e-12 * abs(line.bias)
            return silu if is_rounding.all() else silu.plus(gate.scaled(shift))
    raise InexactError("it multiplies two values that both depend on the inputs")


def _swish(call: Call) -> Value:
    return self_gated(call.draft, call.x, call.draft.neurons(call.x.scaled(call.attribute("alpha", 1.0)), "sigmoid"))


def _clipped(draft: NetworkDraft, signal: Signal, low: ArrayLike, high: ArrayLike) -> Signal:
    signal = signal.broadcast(np.shape(low), np.shape(high))
    functions, anchors, spans = zip(*map(_clipping, signal.spread(low), signal.spread(high)), strict=True)
    if set(functions) == {LINEAR}:
        return signal
    anchor, span = np.reshape(anchors, signal.shape), np.reshape(spans, signal.shape)
    net = signal.scaled(1, -anchor).scaled(1 / np.where(span == 0, 1, span))
    return draft.neurons(net, functions).scaled(span, anchor)


def _clipping(low: float, high: float) -> tuple[Activation, float, float]:
    """The f, anchor and span for which `anchor + span * f((x - anchor) / span)` holds x between the bounds."""
    if low >= high:
        return Activation("satlin"), high, 0
    if low <= -_UNBOUNDED:
        return (LINEAR, 0, 1) if high >= _UNBOUNDED else (Activation("relu"), high, -1)
    if high >= _UNBOUNDED:
        return Activation("relu"), low, 1
    if low == -high:
        return Activation("satlins"), 0, high
    # Measuring from a far bound would lose the digits of small values.
    near, far = sorted((low, high), key=abs)
    return Activation("satlin"), near, far - near


def _clip(call: Call) -> Value:
    low, high = call.constant(1, call.attribute("min", -math.inf)), call.constant(2, call.attribute("max", math.inf))
    return _clipped(call.draft, call.x, low, high)


def _bound(call: Call) -> Value:
    signal, bound = call.signal_and_constant()
    low, high = (bound, math.inf) if call.node.op_type == "Max" else (-math.inf, bound)
    return _clipped(call.draft, signal, np.asarray(low), np.asarray(high))


def _hard_sigmoid(call: Call) -> Value:
    return call.draft.neurons(call.x.scaled(call.attribute("alpha", 0.2), call.attribute("beta", 0.5)), "satlin")


def _selu(call: Call) -> Value:
    elu = with_alpha(call.draft, call.x, "elu", call.attribute("alpha", 1.67326319217681884765625))
    return elu.scaled(call.attribute("gamma", 1.05070102214813232421875))


def _celu(call: Call) -> Value:
    alpha = call.attribute("alpha", 1.0)
    if alpha <= 0:
        raise InexactError(f"its alpha is {alpha:g}")
    return call.draft.neurons(call.x.scaled(1 / alpha), "elu").scaled(alpha)


def _absolute(call: Call) -> Value:
    if call.draft.bare_net(call.x, "sigmoid") or call.draft.bare_net(call.x, "softmax"):
        return call.x
    return with_alpha(call.draft, call.x, "leaky_relu", -1)


def _log(call: Call) -> Value:
    if not (net := call.draft.bare_net(call.x, "sigmoid")):
        raise InexactError("it takes a logarithm")
    return log_sigmoid(call.draft, net)


RULES: dict[str, Rule] = {
    "Abs": _absolute,
    "Atan": _function("arctan", 2 / math.pi, math.pi / 2),
    "Celu": _celu,
    "Clip": _clip,
    "Elu": lambda call: with_alpha(call.draft, call.x, "elu", call.attribute("alpha", 1.0)),
    "Erf": _function("erf", 2 / math.sqrt(math.pi)),
    "HardSigmoid": _hard_sigmoid,
    "LeakyRelu": lambda call: with_alpha(call.draft, call.x, "leaky_relu", call.attribute("alpha", 0.01)),
    "Log": _log,
    "Max": _bound,
    "Min": _bound,
    "PRelu": lambda call: with_alpha(call.draft, call.x, "leaky_relu", call.constant(1)),
    "Relu": _function("relu"),
    "Selu": _selu,
    "Sigmoid": _function("sigmoid"),
    "Softplus": _function("softplus"),
    "Swish": _swish,
    "Tanh": _function("tanh"),
}
