"""Activations that exporters spell out in several nodes, with a comparison or an exponential."""

from dataclasses import replace

import numpy as np

from pi_neuron.formats.onnx.activations import with_alpha
from pi_neuron.formats.onnx.call import Call, Choice, Exponential, Gate, LogTotal, Rule, Unfinished, Value
from pi_neuron.formats.onnx.choices import handed_on
from pi_neuron.formats.onnx.classifiers import log_softmax
from pi_neuron.formats.onnx.draft import NetworkDraft
from pi_neuron.formats.onnx.graph import Tensor
from pi_neuron.formats.onnx.signal import InexactError, Signal

# PyTorch's softplus turns into a straight line at 20, a step of 2e-9. This allows one that float32 cannot show.
_INVISIBLE_STEP = 1e-6


def continued(call: Call, value: Unfinished) -> Value | None:
    """The result of a node that takes `value`, or None if it leads to no known function."""
    others = [each for each in call.inputs if each is not value]
    if isinstance(value, Gate):
        return _after_gate(call, value, others)
    if isinstance(value, Choice):
        return handed_on(call, value)
    if isinstance(value, LogTotal):  # PyTorch's Categorical writes a LogSoftmax as `x - logsumexp(x)`
        is_subtracted = call.node.op_type == "Sub" and call.inputs[0] is value.scores
        return log_softmax(call.draft, value.scores) if is_subtracted else None
    return _after_exponential(call, value, others)


def _compare(call: Call) -> Value:
    signal, threshold = call.signal_and_constant()
    sign = 1 if call.node.op_type.startswith("Greater") == (signal is call.inputs[0]) else -1
    margin = signal.scaled(sign, -sign * threshold)
    return Gate(margin, call.draft.place)


def _after_gate(call: Call, gate: Gate, others: list[Value | None]) -> Value | None:
    """A choice is a Where or, from TensorFlow, `Cast(test) * a + Cast(Not(test)) * b`."""
    margin = gate.margin
    match call.node.op_type, gate.passed, others:
        case "Cast" | "Identity", None, []:
            return gate
        case "Not", None, []:
            return replace(gate, margin=margin.scaled(-1))
        case "Mul", None, [Signal() | np.ndarray() as passed]:
            return replace(gate, passed=_beside(margin, passed))
        case "Where", None, [Signal() | np.ndarray() as above, Signal() | np.ndarray() as below]:
            if gate is call.inputs[0]:
                return _choice(call.draft, margin, _beside(margin, above), _beside(margin, below))
        case "Add", Signal() as above, [Gate(opposite, place, Signal() as below)]:
            # Both must stem from one comparison, or else neither or both would pass at the threshold itself.
            both = margin.plus(opposite)
            if place == gate.place and not (both.weights.any() or both.bias.any()):
                return _choice(call.draft, margin, above, below)
    return None


def _after_exponential(call: Call, value: Exponential, others: list[Value | None]) -> Value | None:
    if call.node.op_type == "Add" and others and isinstance(others[0], np.ndarray):
        return replace(value, shift=value.shift + others[0])
    if not (value.shift > 0).all():
        return None
    net = value.power.scaled(1, -np.log(value.shift))
    match call.node.op_type, others:
        case "Log", []:
            return call.draft.neurons(net, "softplus").scaled(1, np.log(value.shift))
        case "Reciprocal", []:
            return call.draft.neurons(net.scaled(-1), "sigmoid").scaled(1 / value.shift)
        case "Div", [np.ndarray() as numerator] if value is call.inputs[1]:
            return call.draft.neurons(net.scaled(-1), "sigmoid").scaled(numerator / value.shift)
    return None


def _beside(margin: Signal, value: Signal | Tensor) -> Signal:
    return value.broadcast(margin.shape) if isinstance(value, Signal) else margin.scaled(0, value)


def _choice(draft: NetworkDraft, margin: Signal, above: Signal, below: Signal) -> Signal:
    """`above` where `margin` is positive, else `below`. That is exact if the two meet at the threshold."""
    if _is_softplus(draft, margin, above, below):
        return below
    if _is_softplus(draft, margin.scaled(-1), below, above):
        return above
    if elu := _stretched_elu(draft, margin, above, below):
        return elu
    upper, lower = above.in_terms_of(margin), below.in_terms_of(margin)
    if upper and lower and np.allclose(upper[1], lower[1], rtol=1e-9, atol=1e-12):
        for sign, (slope, level), (other_slope, _) in ((1, upper, lower), (-1, lower, upper)):
            if slope.all():
                bent = with_alpha(draft, margin.scaled(sign), "leaky_relu", other_slope / slope)
                return bent.scaled(sign * slope, level)
    raise InexactError("it switches from one value to another at a threshold")


def _stretched_elu(draft: NetworkDraft, margin: Signal, above: Signal, below: Signal) -> Signal | None:
    """TensorFlow's ELU with an alpha: `elu(x)` above zero and `alpha * elu(x)` below."""
    net = draft.bare_net(above, "elu")
    if net is None or below.bias.any() or not np.array_equal(above.units, below.units):
        return None
    switch = margin.in_terms_of(net)
    if not switch or (switch[0] <= 0).any() or switch[1].any():
        return None
    alphas = np.ravel([draft.functions[unit].parameter or 0.0 for unit in above.units.flat]) * below.weights.ravel()
    return with_alpha(draft, net, "elu", alphas.reshape(net.shape))


def _is_softplus(draft: NetworkDraft, margin: Signal, line: Signal, curve: Signal) -> bool:
    """Whether `curve` is a softplus that has become `line` wherever `margin` is positive."""
    net = draft.net_behind(curve, "softplus")
    if net is None or not (switch := margin.in_terms_of(net)) or not (straight := line.in_terms_of(net)):
        return False
    scale = curve.weights.ravel()
    step = abs(scale) * np.exp(switch[1] / switch[0]).ravel()
    same_line = np.allclose(straight[0].ravel(), scale, rtol=1e-6) and np.allclose(straight[1].ravel(), curve.bias)
    return bool(same_line and (switch[0] > 0).all() and (step < _INVISIBLE_STEP).all())


RULES: dict[str, Rule] = {
    **dict.fromkeys(["Greater", "GreaterOrEqual", "Less", "LessOrEqual"], _compare),
    "Exp": lambda call: Exponential(call.x, call.draft.place, np.zeros(())),
}
