"""Looks for counterexamples among given points, and confirms them with the real forward pass."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from pi_neuron.formula.evaluate import evaluator
from pi_neuron.formula.tree import Node
from pi_neuron.network.model import Network
from pi_neuron.network.numbers import Array
from pi_neuron.proof.clock import Deadline
from pi_neuron.proof.region import InputRange, Region

# A difference below this may come from float64's rounding alone.
HAIR = 1e-9


class ForwardResult(NamedTuple):
    """One set of inputs, and the outputs that the real forward pass gives for it."""

    inputs: dict[str, float]
    outputs: dict[str, float]


class Judge:
    """Runs the network as a controller does, and the conditions as they are written."""

    def __init__(self, network: Network, spans: dict[str, InputRange], when: Node | None, then: Node) -> None:
        self._network, self._names = network, list(spans)
        self._low, self._high, self._whole = np.array(list(spans.values()), float).T
        names = [*spans, *network.output_names]
        self._when, self._then = None if when is None else evaluator(when, names), evaluator(then, names)

    @cached_property
    def _step(self) -> Callable[[Sequence[float]], list[float]]:
        return self._network.compile()

    def example(self, point: Array) -> ForwardResult:
        values = (point + 0.0).tolist()  # -0.0 reads badly
        outputs = self._step(values[: len(self._network.inputs)])
        return ForwardResult(
            dict(zip(self._names, values, strict=True)), dict(zip(self._network.output_names, outputs, strict=True))
        )

    def breaks(self, point: Array) -> bool:
        """Whether the requirement is broken at this point. An output of NaN breaks any requirement."""
        values = (point + 0.0).tolist()
        values += self._step(values[: len(self._network.inputs)])
        return (self._when is None or self._when(values) != 0) and not abs(self._then(values)) > 0

    def misses(self, region: Region, points: Array) -> Array:
        """How far each point is from lying in the region. It is 0 or less for a likely counterexample."""
        outputs = self._network.predict(points[:, : len(self._network.inputs)])
        goals = region.goals.at(np.hstack([points, outputs]))
        misses = np.where(np.isnan(goals), -np.inf, goals).max(axis=1, initial=-np.inf)
        return np.where((region.limits.at(points) <= HAIR).all(axis=1), misses, np.inf)

    def counterexample(self, points: Array, misses: Array, deadline: Deadline) -> ForwardResult | None:
        """Look near the few likeliest points for one that breaks the requirement, with as few digits as possible."""
        likeliest = np.argsort(misses, kind="stable")[:4]
        for point in points[likeliest[misses[likeliest] <= HAIR]]:
            for nearby in self._around(point):
                deadline.check()
                if ((self._low <= nearby) & (nearby <= self._high)).all() and self.breaks(nearby):
                    return self.example(nearby)
        return None

    def _around(self, point: Array) -> Iterator[Array]:
        """Points near this one, the most rounded first. Inputs are also nudged, to get off the edge of `when`."""
        movable = np.flatnonzero(self._whole == 0)[:8]
        for digits in (0, 1, 2, 3, 4, 6, 9, 12, None):
            rounded = point if digits is None else np.round(point, digits)
            yield rounded
            for index in movable if digits in (1, 3, 6, None) else ():
                for sign in (1, -1):
                    moved, value = rounded.copy(), float(rounded[index])
                    moved[index] = (
                        np.nextafter(value, sign * np.inf)
                        if digits is None
                        else round(value + sign * 0.1**digits, digits)
                    )
                    yield moved


def within_limits(region: Region, points: Array, low: Array, high: Array) -> Array:
    """Move points that pass a limit to its edge, as far as their boxes allow."""
    points = np.where(region.whole, np.round(points), points)
    for _ in range(3):
        for weights, constant in zip(region.limits.weights, region.limits.constants, strict=True):
            # The corner of the box that is deepest within the limit.
            way = np.where(region.whole | (weights == 0), 0, np.where(weights > 0, low, high) - points)
            share = np.fmin(np.maximum(points @ weights + constant, 0) / (abs(way @ weights) + 1e-300), 1)
            points = points + share[:, None] * way
        if len(region.limits) < 2:
            break
    return np.clip(points, low, high)
