"""Each operation of a formula, as neurons."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import count
from math import ceil, floor, log2

import numpy as np

from pi_neuron.errors import InvalidError, TooLargeError
from pi_neuron.network.transfer import Activation
from pi_neuron.rules.sums import Sum, Unit

MOST_NEURONS = 1000
# Switching a value off takes a weight as large as its range, which costs digits. Up to here, the error is below 1e-6.
WIDEST_RANGE = 1e9


class UnboundedError(Exception):
    """A value that must be switched on and off has no known range."""

    def __init__(self, value: Sum) -> None:
        self.value = value


class NeuronMaker:
    """Makes neurons. Asking twice for the same function of the same sum gives the same neuron."""

    def __init__(self) -> None:
        self._numbers = count()
        self._made: dict[tuple[Activation, Sum], Unit] = {}

    def input(self, name: str, low: float, high: float, is_whole: bool) -> Sum:
        return Sum.of(Unit(next(self._numbers), low, high, name), is_whole)

    def apply(self, name: str, net: Sum, parameter: float | None = None) -> Sum:
        """One neuron, or a constant if `net` is one."""
        function = Activation(name, parameter)
        if not net.terms:
            return Sum.constant(float(np.nan_to_num(function(np.array([net.low]))[0])))
        if (function, net) not in self._made:
            if len(self._made) == MOST_NEURONS:
                raise TooLargeError("", "the rules need too many neurons", f"the limit is {MOST_NEURONS:,}")
            low, high = map(float, function.extremes(net.low, net.high))
            self._made[function, net] = Unit(next(self._numbers), low, high, "", function, net)
        is_whole = function.transfer.jumps or (net.is_whole and function.transfer.keeps_whole)
        return Sum.of(self._made[function, net], is_whole)

    def least(self, a: Sum, b: Sum) -> Sum:
        return (a - self.apply("relu", a - b)).within(min(a.low, b.low), min(a.high, b.high))

    def greatest(self, a: Sum, b: Sum) -> Sum:
        return (a + self.apply("relu", b - a)).within(max(a.low, b.low), max(a.high, b.high))

    def magnitude(self, x: Sum) -> Sum:
        return (self.apply("relu", x) + self.apply("relu", -x)).within(0.0, max(-x.low, x.high))

    def clip(self, x: Sum, low: Sum, high: Sum) -> Sum:
        if not (low.terms or high.terms) and low.bias > high.bias:
            raise InvalidError("", "a clip's low is above its high", "write clip(x, low, high)")
        if low.terms or high.terms or low.bias == high.bias:
            return self.least(self.greatest(x, low), high)
        width = high.bias - low.bias
        return self.apply("satlin", (x - low) * (1 / width)) * width + low

    def compare(self, operator: str, left: Sum, right: Sum) -> Sum:
        if operator in ("<", "<="):
            left, right = right, left
        gap = self._gap(left, right)
        if operator in (">=", "<="):
            return self.apply("hardlim", gap)
        if operator in (">", "<"):
            return self.apply("hardlim", gap - 0.5) if gap.is_whole else negated(self.apply("hardlim", -gap))
        if gap.is_whole:
            equal = self.apply("tribas", gap)
        else:
            equal = (self.apply("hardlim", gap) + self.apply("hardlim", -gap) - 1).within(0.0, 1.0)
        return equal if operator == "==" else negated(equal)

    def _gap(self, left: Sum, right: Sum) -> Sum:
        """A sum with the sign of `left - right`, arranged so that rounding does not move the boundary."""
        gap = left - right
        if gap.is_whole:
            return gap
        if left.terms and right.terms and gap.bias and len(gap.terms) > 1:
            # A neuron adds its bias last, and 20 - 20.3 + 0.3 is not 0. So 20 + 0.3 is worked out first.
            left, right = (self.apply("linear", side) if side.bias else side for side in (left, right))
            return left - right
        sizes = {abs(weight) for _, weight in gap.terms}
        return replace(gap * (1 / sizes.pop()), is_whole=False) if len(sizes) == 1 else gap

    def truth(self, x: Sum) -> Sum:
        """1 where `x` is not 0."""
        return x if x.is_truth else self.compare("!=", x, Sum())

    def at_least(self, needed: int, parts: Sequence[Sum]) -> Sum:
        """Whether that many of the parts are true. AND needs all of them, and OR needs one."""
        return self.apply("hardlim", sum(map(self.truth, parts), Sum()) - (needed - 0.5))

    def choose(self, a: Sum, condition: Sum, b: Sum) -> Sum:
        """`a if condition else b`."""
        condition = self.truth(condition)
        if not condition.terms:
            return a if condition.bias else b
        if not a.terms:  # `b` is not rounded when it is chosen, so make the constant branch `b`
            a, condition, b = b, negated(condition), a
        if (a - b).terms and b.terms and _is_bounded(a) and _is_bounded(b):
            chosen = self._switched(a, condition) + self._switched(b, negated(condition))
        else:
            chosen = b + self._switched(a - b, condition)
        return replace(chosen.within(min(a.low, b.low), max(a.high, b.high)), is_whole=a.is_whole and b.is_whole)

    def _switched(self, x: Sum, on: Sum) -> Sum:
        """`x` where `on` is 1, and otherwise 0. When `on` is 0, a large negative term keeps a relu at zero."""
        if not x.terms:
            return on * x.bias
        if not _is_bounded(x):
            raise UnboundedError(x)
        if x.low < 0 and x.high <= 0:
            return -self._switched(-x, on)
        lift = max(0, -floor(x.low))
        shut = 2 ** ceil(log2(max(1.0, x.high + lift)))
        return self.apply("relu", x + lift - negated(on) * shut) - on * lift


def negated(truth: Sum) -> Sum:
    """`not`, which needs no neuron: it is a weight of -1 and a bias of 1 in whatever reads it."""
    return -truth + 1


def _is_bounded(x: Sum) -> bool:
    return x.low >= -WIDEST_RANGE and x.high <= WIDEST_RANGE
