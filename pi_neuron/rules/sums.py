"""A compiled formula before it is arranged in layers: weighted sums of inputs and neurons, each with its range."""

from dataclasses import dataclass, field, replace
from fractions import Fraction
from math import inf
from typing import Self

from pi_neuron.network.transfer import Activation

Terms = tuple[tuple["Unit", Fraction], ...]


@dataclass(frozen=True, eq=False)
class Unit:
    """An input, which has a name, or a neuron, which has a function of a sum."""

    number: int  # units are numbered as they are made, so a neuron comes after all that it reads
    low: float
    high: float
    name: str = ""
    function: Activation | None = None
    net: "Sum" = field(default_factory=lambda: Sum())


@dataclass(frozen=True)
class Sum:
    """Weights are fractions, so that `temp / 3 - temp / 3` cancels and `0.1 * 3` is 0.3."""

    terms: Terms = ()
    bias: Fraction = Fraction(0)
    low: float = field(default=0.0, compare=False)
    high: float = field(default=0.0, compare=False)
    is_whole: bool = field(default=True, compare=False)  # its value is always a whole number

    @classmethod
    def constant(cls, value: float | Fraction) -> Self:
        exact = Fraction(str(value)) if isinstance(value, float) else _short(Fraction(value))  # 0.1 is a tenth
        return cls((), exact, float(exact), float(exact), exact.denominator == 1)

    @classmethod
    def of(cls, unit: Unit, is_whole: bool = False) -> Self:
        return cls(((unit, Fraction(1)),), Fraction(0), unit.low, unit.high, is_whole)

    @property
    def is_truth(self) -> bool:
        """Whether it is only ever 0 or 1."""
        return self.is_whole and self.low >= 0 and self.high <= 1

    def within(self, low: float, high: float) -> "Sum":
        """The same sum, known to stay in this range."""
        return replace(self, low=max(self.low, low), high=min(self.high, high))

    def __add__(self, other: "Sum | float") -> "Sum":
        other = other if isinstance(other, Sum) else Sum.constant(other)
        weights = dict(self.terms)
        for unit, weight in other.terms:
            weights[unit] = _short(weights.get(unit, 0) + weight)
        terms = tuple(sorted((term for term in weights.items() if term[1]), key=lambda term: term[0].number))
        if not terms:
            return Sum.constant(self.bias + other.bias)
        low, high = self.low + other.low, self.high + other.high
        total = Sum(terms, _short(self.bias + other.bias), low, high, self.is_whole and other.is_whole)
        # Where terms cancel, those that are left give a narrower range.
        ends = [_scaled(unit.low, unit.high, weight) for unit, weight in terms]
        return total.within(*(sum(side) + float(total.bias) for side in zip(*ends, strict=True)))

    def __mul__(self, factor: Fraction | int) -> "Sum":
        if not (factor and self.terms):
            return Sum.constant(self.bias * factor)
        terms = tuple((unit, _short(weight * factor)) for unit, weight in self.terms)
        is_whole = self.is_whole and factor.denominator == 1
        return Sum(terms, _short(self.bias * factor), *_scaled(self.low, self.high, factor), is_whole)

    def __neg__(self) -> "Sum":
        return self * -1

    def __sub__(self, other: "Sum | float") -> "Sum":
        return self + -other


def _short(number: Fraction) -> Fraction:
    """Round a fraction whose digits would grow without end."""
    return Fraction(float(number)) if max(abs(number.numerator), number.denominator) > 10**60 else number


def _scaled(low: float, high: float, factor: Fraction | int) -> tuple[float, float]:
    if not float(factor):
        return -inf, inf  # 0 times an infinite end is NaN
    return (low * factor, high * factor) if factor > 0 else (high * factor, low * factor)
