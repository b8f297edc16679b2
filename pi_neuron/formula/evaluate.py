"""The value of a formula for given readings."""

import operator
from collections.abc import Callable, Sequence
from math import isnan, nan

from pi_neuron.formula.tree import Name, Node, Number

Evaluator = Callable[[Sequence[float]], float]

MEANINGS: dict[str, Callable[..., float]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "abs": abs,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
    "and": lambda *parts: all(parts),
    "or": lambda *parts: any(parts),
    "not": operator.not_,
}


def evaluator(node: Node, names: Sequence[str]) -> Evaluator:
    """Make a function from values, in the order of `names`, to the node's value. Any NaN on the way gives NaN."""
    if isinstance(node, Number):
        return lambda _: node.value
    if isinstance(node, Name):
        return operator.itemgetter(names.index(node.name))
    meaning, parts = MEANINGS[node.operator], [evaluator(operand, names) for operand in node.operands]

    if len(parts) == 2 and isinstance(node.operands[1], Number):  # the usual case, and much quicker
        left, number = parts[0], node.operands[1].value
        return lambda values: nan if isnan(first := left(values)) else meaning(first, number)

    def value(values: Sequence[float]) -> float:
        operands = [part(values) for part in parts]
        return nan if any(map(isnan, operands)) else meaning(*operands)

    return value
