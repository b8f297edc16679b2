"""Turns a condition into cases, each a set of linear inequalities. Wherever it is true, one of the cases is."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple, TypeVar

from pi_neuron.formula.tree import ARITHMETIC, OPPOSITES, Name, Node, Number

MOST_CASES = 256
ONE = ""  # the key of a sum's constant term

Item = TypeVar("Item")


class TooManyCases(Exception):
    pass


@dataclass(frozen=True)
class LinearSum:
    """A weighted sum of names. `sizes` has the weights as they would be if nothing cancelled, to bound rounding.

    It is exact if evaluating it, as the user wrote it, rounds nothing that could change its sign.
    """

    weights: dict[str, float]
    sizes: dict[str, float]
    is_exact: bool = False

    @classmethod
    def of(cls, name: str, weight: float = 1.0) -> "LinearSum":
        return cls({name: weight}, {name: abs(weight)}, is_exact=True)

    def times(self, factor: float) -> "LinearSum":
        return LinearSum(
            {name: weight * factor for name, weight in self.weights.items()},
            {name: size * abs(factor) for name, size in self.sizes.items()},
            self.is_exact and abs(factor) == 1,
        )

    def plus(self, other: "LinearSum") -> "LinearSum":
        names = self.weights | other.weights
        sizes = {name: self.sizes.get(name, 0) + other.sizes.get(name, 0) for name in names}
        terms = sum(size != 0 for size in (*self.sizes.values(), *other.sizes.values()))
        # A rounded sum of two numbers keeps its sign, but two constants are rounded before anything is compared.
        is_exact = self.is_exact and other.is_exact and terms <= 2 and terms == sum(map(bool, sizes.values()))
        return LinearSum(
            {name: self.weights.get(name, 0) + other.weights.get(name, 0) for name in names}, sizes, is_exact
        )


class Inequality(NamedTuple):
    """`total < 0` if it is strict, or else `total <= 0`."""

    total: LinearSum
    is_strict: bool


Case = tuple[Inequality, ...]


def cases_of(node: Node, truth: bool = True) -> list[Case]:
    """The cases in which `node` is true, or those in which it is false."""
    if isinstance(node, Number | Name) or node.operator in (*ARITHMETIC, "abs"):
        return _compared("!=" if truth else "==", node, Number(0.0))
    if node.operator == "not":
        return cases_of(node.operands[0], not truth)
    if node.operator in OPPOSITES:
        return _compared(node.operator if truth else OPPOSITES[node.operator], *node.operands)
    if (node.operator == "or") == truth:
        return _limited(case for part in node.operands for case in cases_of(part, truth))
    cases: list[Case] = [()]
    for part in node.operands:
        further = cases_of(part, truth)
        cases = _limited(case + more for case in cases for more in further)
    return cases


def _compared(operator: str, left: Node, right: Node) -> list[Case]:
    def cases() -> Iterator[Case]:
        for case, first, second in _pairs(left, right):
            excess = first.plus(second.times(-1))
            is_strict = operator in ("<", ">", "!=")
            below, above = Inequality(excess, is_strict), Inequality(excess.times(-1), is_strict)
            if operator == "==":
                yield (*case, below, above)
            if operator in ("<", "<=", "!="):
                yield (*case, below)
            if operator in (">", ">=", "!="):
                yield (*case, above)

    return _limited(cases())


def _pieces(node: Node) -> list[tuple[Case, LinearSum]]:
    """The node's value as a sum, in each of the cases that an `abs` or a condition within it makes."""
    if isinstance(node, Number):
        return [((), LinearSum.of(ONE, node.value))]
    if isinstance(node, Name):
        return [((), LinearSum.of(node.name))]
    if node.operator == "abs":
        signed = ((case, total.times(sign)) for case, total in _pieces(node.operands[0]) for sign in (1, -1))
        return _limited(((*case, Inequality(total.times(-1), False)), total) for case, total in signed)
    if node.operator in ARITHMETIC:
        return _limited((case, _worked_out(node.operator, a, b)) for case, a, b in _pairs(*node.operands))
    return _limited(
        (case, LinearSum.of(ONE, float(truth))) for truth in (True, False) for case in cases_of(node, truth)
    )


def _pairs(left: Node, right: Node) -> Iterator[tuple[Case, LinearSum, LinearSum]]:
    seconds = _pieces(right)
    return ((case + more, first, second) for case, first in _pieces(left) for more, second in seconds)


def _worked_out(operator: str, left: LinearSum, right: LinearSum) -> LinearSum:
    """The parser lets only a number multiply or divide."""
    if operator in "+-":
        return left.plus(right.times(1 if operator == "+" else -1))
    if operator == "/":
        return left.times(1 / right.weights[ONE])
    for number, other in ((left, right), (right, left)):
        if set(number.weights) == {ONE} and number.sizes[ONE] == abs(number.weights[ONE]):
            return other.times(number.weights[ONE])
    raise ValueError("a product of two names is not linear")


def _limited(items: Iterable[Item]) -> list[Item]:
    first = list(islice(items, MOST_CASES + 1))
    if len(first) > MOST_CASES:
        raise TooManyCases
    return first
