"""Interval arithmetic: a range that encloses every value of a formula. It may be wider than the true range."""

from collections.abc import Mapping
from math import inf, isnan

from pi_neuron.formula.evaluate import MEANINGS
from pi_neuron.formula.tree import Name, Node, Number

Span = tuple[float, float]
ANYTHING = (-inf, inf)


def can_be_true(node: Node, spans: Mapping[str, Span]) -> bool:
    """False only if no values within `spans` make the condition true."""
    return any(bounds(node, spans))


def bounds(node: Node, spans: Mapping[str, Span]) -> Span:
    if isinstance(node, Number):
        return node.value, node.value
    if isinstance(node, Name):
        return spans[node.name]
    parts = [bounds(operand, spans) for operand in node.operands]
    if node.operator in ("and", "or", "not"):
        surely, maybe = [low > 0 or high < 0 for low, high in parts], [any(part) for part in parts]
        if node.operator == "not":
            return not maybe[0], not surely[0]
        join = all if node.operator == "and" else any
        return join(surely), join(maybe)
    if node.operator == "abs":
        low, high = parts[0]
        return max(low, -high, 0.0), max(-low, high)
    ends = _of_two(node.operator, *parts)
    return ANYTHING if any(map(isnan, ends)) else (min(ends), max(ends))


def _of_two(operator: str, left: Span, right: Span) -> list[float]:
    """Results of a binary operator at the ends of its operands' ranges. They include its least and its greatest."""
    if operator in ("==", "!="):
        surely, maybe = len({*left, *right}) == 1, left[0] <= right[1] and right[0] <= left[1]
        return [surely, maybe] if operator == "==" else [not surely, not maybe]
    return [MEANINGS[operator](a, b) for a in left for b in right]
