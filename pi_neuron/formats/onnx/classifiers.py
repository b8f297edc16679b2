"""Nodes that turn scores into probabilities. Two classes always become [1 - p, p], with one sigmoid."""

import numpy as np

from pi_neuron.formats.onnx.activations import log_sigmoid
from pi_neuron.formats.onnx.call import Call, LogTotal, Rule, Value
from pi_neuron.formats.onnx.draft import NetworkDraft
from pi_neuron.formats.onnx.linear import reduced_shape, weighted_rows
from pi_neuron.formats.onnx.signal import InexactError, Signal, joined

_SOFTMAX_ON_ONE_AXIS = 13  # before this version it spans all the axes from the given one
_OWN_LENGTH = "it divides each row by its own length"


def second_class(draft: NetworkDraft, result: Signal, labelled: bool) -> Signal | None:
    """The second half of `result`, if the first only mirrors it: [1 - p, p], or a classifier's scores [-s, s]."""
    half = result.size // 2
    # skl2onnx also writes [1 - p, 1 - q, p, q] for two independent labels.
    if result.size not in ((2, 4) if labelled else (2,)):
        return None
    second = result.take(np.arange(half, result.size))
    if _mirrored(result, total=1) and draft.bare_net(second, "sigmoid"):
        return second
    return second if labelled and half == 1 and _mirrored(result, total=0) else None


def _mirrored(signal: Signal, total: float) -> bool:
    """Whether the two halves always add up to `total`."""
    first, second = map(signal.take, np.split(np.arange(signal.size), 2))
    both = first.plus(second)
    return bool(not both.weights.any() and (both.bias == total).all())


def _two_classes(draft: NetworkDraft, score: Signal, shape: tuple[int, ...]) -> Signal:
    return draft.neurons(score.reshaped((1,)), "sigmoid").scaled([-1, 1], [1, 0]).reshaped(shape)


def _lead_of_second(scores: Signal) -> Signal:
    return scores.mapped(np.array([[-1.0, 1.0]]), (1,))


def _probabilities(draft: NetworkDraft, scores: Signal) -> Signal:
    if scores.size == 2:
        return _two_classes(draft, _lead_of_second(scores), scores.shape)
    return draft.neurons(scores, "softmax")


def _scores(call: Call) -> Signal:
    if call.opsets[""] >= _SOFTMAX_ON_ONE_AXIS:
        spanned = call.x.shape[call.attribute("axis", -1)]
    else:
        spanned = np.prod(call.x.shape[call.attribute("axis", 1) :])
    if not 1 < spanned == call.x.size:
        raise InexactError(f"it spans {spanned} of the {call.x.size} values in a row, where a softmax needs a layer")
    return call.x


def log_softmax(draft: NetworkDraft, scores: Signal) -> Signal:
    """Subtract log(sum(exp(x))), built up in pairs: log(exp(a) + exp(b)) = a + softplus(b - a)."""
    terms = scores.reshaped((scores.size,))
    while pairs := terms.size // 2:
        a, b, odd = np.split(terms.positions, [pairs, 2 * pairs])
        lead = terms.take(b).plus(terms.take(a).scaled(-1))
        terms = joined([terms.take(a).plus(draft.neurons(lead, "softplus")), terms.take(odd)])
    return scores.plus(terms.scaled(-1))


def _log_total(call: Call) -> Value:
    reduced_shape(call)  # refuses anything but a whole row
    return LogTotal(call.x, call.draft.place)


def _linear_classifier(call: Call) -> list[Value]:
    scores = weighted_rows(call)
    if scores.size == 1:
        scores = scores.scaled([-1, 1])
    transform = call.attribute("post_transform", b"NONE")
    if transform == b"SOFTMAX":
        scores = _probabilities(call.draft, scores)
    elif transform == b"LOGISTIC":
        scores = _sigmoids(call.draft, scores)
    elif transform != b"NONE":
        raise InexactError(f"its post_transform is {transform.decode()!r}")
    return [scores]


def _sigmoids(draft: NetworkDraft, scores: Signal) -> Signal:
    if scores.size == 2 and _mirrored(scores, total=0):
        return _two_classes(draft, scores.take([1]), scores.shape)
    return draft.neurons(scores, "sigmoid")


def _shares(draft: NetworkDraft, x: Signal) -> Signal:
    """Each of a row's probabilities, divided by their sum."""
    units = x.units.ravel()
    if x.size == 2 and second_class(draft, x, labelled=False):
        return x
    if draft.bare_net(x, "softmax") and np.array_equal(units, draft.whole_groups(units[:1])):
        return x
    if not (net := draft.bare_net(x, "sigmoid")):
        raise InexactError(_OWN_LENGTH)
    if x.size == 2 and _mirrored(net, total=0):
        return _sigmoids(draft, net)
    return _probabilities(draft, log_sigmoid(draft, net))  # one class against the rest


def _normaliser(call: Call) -> Value:
    if call.attribute("norm") != b"L1":
        raise InexactError(_OWN_LENGTH)
    return _shares(call.draft, call.x)


def _divided(call: Call) -> Value:
    x, divisor = call.inputs
    if not isinstance(divisor, Signal):
        return call.x.scaled(1 / call.constant(1))
    if isinstance(x, Signal) and divisor.size == 1:
        rest = x.mapped(np.ones((1, x.size)), divisor.shape).plus(divisor.scaled(-1))
        if not (rest.weights.any() or rest.bias.any()):
            return _shares(call.draft, x)
    raise InexactError("it divides by a value that depends on the inputs")


RULES: dict[str, Rule] = {
    "Div": _divided,
    "LinearClassifier": _linear_classifier,
    "LogSoftmax": lambda call: log_softmax(call.draft, _scores(call)),
    "Normalizer": _normaliser,
    "ReduceLogSumExp": _log_total,
    "Softmax": lambda call: _probabilities(call.draft, _scores(call)),
}
