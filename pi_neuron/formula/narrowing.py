"""What a condition says about the range of each name in it."""

from collections.abc import Iterator, Mapping
from math import inf, isnan

from pi_neuron.formula.bounds import Span, bounds
from pi_neuron.formula.tree import ARITHMETIC, OPPOSITES, Name, Node, Operation

_SLACK = 1e-12  # ranges are widened by this share of the numbers involved, which more than covers rounding


def narrowed(condition: Node, spans: Mapping[str, Span]) -> dict[str, Span]:
    """Ranges within `spans` that still hold every value for which the condition is true."""
    now = dict(spans)
    # A bound on one name can bound another in the next round.
    for _ in spans:
        before, now = now, _given(condition, True, now)
        if now == before:
            break
    return now


def _given(node: Node, truth: bool, spans: dict[str, Span]) -> dict[str, Span]:
    if isinstance(node, Operation) and node.operator == "not":
        return _given(node.operands[0], not truth, spans)
    if isinstance(node, Operation) and node.operator in ("and", "or"):
        if (node.operator == "and") == truth:
            for operand in node.operands:
                spans = _given(operand, truth, spans)
            return spans
        cases = [_given(operand, truth, spans) for operand in node.operands]
        return {name: (min(case[name][0] for case in cases), max(case[name][1] for case in cases)) for name in spans}
    spans = dict(spans)
    for name, (low, high) in _compared(node, truth, spans):
        low, high = max(spans[name][0], low), min(spans[name][1], high)
        if low <= high:
            spans[name] = low, high
    return spans


def _compared(node: Node, truth: bool, spans: Mapping[str, Span]) -> Iterator[tuple[str, Span]]:
    if not (isinstance(node, Operation) and node.operator in OPPOSITES):
        if not truth:
            yield from _within(node, 0.0, 0.0, spans)
        return
    operator, (left, right) = node.operator if truth else OPPOSITES[node.operator], node.operands
    for signs, lesser, greater in ((("<", "<=", "=="), left, right), ((">", ">=", "=="), right, left)):
        if operator in signs:
            yield from _within(lesser, -inf, bounds(greater, spans)[1], spans)
            yield from _within(greater, bounds(lesser, spans)[0], inf, spans)


def _within(node: Node, low: float, high: float, spans: Mapping[str, Span]) -> Iterator[tuple[str, Span]]:
    """The ranges that names must be in, for the node's value to be from `low` to `high`."""
    if isinstance(node, Name):
        yield node.name, (low, high)
    if not isinstance(node, Operation):
        return
    if node.operator == "abs":
        yield from _within(node.operands[0], -high, high, spans)
    elif node.operator in ARITHMETIC:
        left, right = node.operands
        for operand, other, is_left in ((left, right, True), (right, left, False)):
            if ends := _undone(node.operator, (low, high), bounds(other, spans), is_left):
                yield from _within(operand, *ends, spans)


def _undone(operator: str, result: Span, other: Span, is_left: bool) -> Span | None:
    """The range of one operand, from those of the result and of the other operand. None if that tells nothing."""
    if operator in ("+", "-"):
        if operator == "+" or is_left:
            sign = -1 if operator == "+" else 1
            pairs = [(end, sign * term) for end in result for term in other]
        else:
            pairs = [(-end, term) for end in result for term in other]
        ends = [(a + b, abs(a) + abs(b)) for a, b in pairs]
    elif other[0] == other[1] != 0 and (operator == "*" or is_left):
        ends = [(value := end / other[0] if operator == "*" else end * other[0], abs(value)) for end in result]
    else:
        return None
    if any(isnan(value) for value, _ in ends):
        return None
    padded = [value + side * _SLACK * size if size < inf else value for value, size in ends for side in (-1, 1)]
    return min(padded), max(padded)
