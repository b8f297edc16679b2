"""What training minimises, output by output: cross-entropy for classification, and squared error for regression."""

from collections.abc import Sequence

import numpy as np

from pi_neuron.network.numbers import Array
from pi_neuron.network.parts import runs
from pi_neuron.network.transfer import Activation

CLIPPING = ("satlin", "satlins", "relu")


class Loss:
    """Each regression output's error is divided by its spread, to weigh all alike. For classification it is None."""

    def __init__(self, functions: Sequence[Activation], spreads: Sequence[float | None]) -> None:
        self.classifies = np.array([spread is None for spread in spreads])
        self.is_softmax = functions[0].name == "softmax"
        self.spreads = np.array([spread or 1.0 for spread in spreads])
        self._weights = self.spreads[:, None] ** -2
        self._runs = list(runs(list(zip(functions, self.classifies.tolist(), strict=True))))

    def each(self, net: Array, outputs: Array, targets: Array) -> Array:
        """The loss of each example."""
        total = np.zeros(net.shape[1])
        for (function, classifies), run in self._runs:
            n, a, t = net[run], outputs[run], targets[run]
            if not classifies:
                total += self._weights[run, 0] @ _miss(function, n, a, t) ** 2 / 2
            elif function.name == "softmax":  # the likeliest class's probability cannot underflow
                total += n.max(axis=0) - np.log(a.max(axis=0)) - (n * t).sum(axis=0)
            else:
                total += (np.maximum(n, 0) - n * t - np.log(np.maximum(a, 1 - a))).sum(axis=0)
        return total

    def delta(self, net: Array, outputs: Array, targets: Array) -> Array:
        """The slope of each example's loss against each net input."""
        delta = outputs - targets
        for (function, classifies), run in self._runs:
            if not classifies:
                n, a = net[run], outputs[run]
                slope = _miss(function, n, a, targets[run]) * self._weights[run].astype(net.dtype)
                delta[run] = slope if function.name in CLIPPING else function.backward(n.T, a.T, slope.T).T
        return delta

    def curvature(self, net: Array, outputs: Array, targets: Array) -> Array:
        """The Gauss-Newton estimate of the second derivative against each net input."""
        curvature = np.empty_like(net)
        for (function, classifies), run in self._runs:
            n, a = net[run], outputs[run]
            if function.name in CLIPPING:
                curvature[run] = ((a == n) | (a != targets[run])) * self._weights[run]
            else:
                slope = function.derivative(n, a)
                curvature[run] = slope if classifies else slope**2 * self._weights[run]
        return curvature


def _miss(function: Activation, net: Array, outputs: Array, targets: Array) -> Array:
    if function.name in CLIPPING:
        # Past its limit such a function has no slope, so the error is measured from the net input.
        return np.where(outputs == targets, 0, net - targets)
    return outputs - targets
