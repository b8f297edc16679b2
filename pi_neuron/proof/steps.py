"""A network's layers as a proof sees them: gains and input scaling folded in, with the rounding of each sum."""

from collections.abc import Callable, Iterator, Mapping

import numpy as np

from pi_neuron.network.model import Network
from pi_neuron.network.numbers import Array
from pi_neuron.network.parts import Layer
from pi_neuron.network.transfer import Activation
from pi_neuron.proof.clock import Deadline
from pi_neuron.proof.lines import JUST_BELOW_ZERO, CurveBounds, Lines, compet_ends, softmax_ends, softmax_lines
from pi_neuron.proof.region import Flags, Rows
from pi_neuron.proof.rounding import LARGEST, TINY, Rounding, rounding_of


class Step:
    """One layer, for sources that it scales by `(x - offset) / scale`.

    A source is an input of the layer. `counts` has the largest absolute value of each source that is always a whole
    number, and LARGEST for the others. Sums of small whole numbers are exact, so they need no allowance for rounding.
    """

    def __init__(
        self, layer: Layer, offset: Array, scale: Array, from_sigmoid: Flags, counts: Array, rounding: Rounding
    ) -> None:
        self.rounding, self.size = rounding, layer.size
        self.weights = layer.weights * (layer.gain / scale)
        self.biases = layer.gain * layer.biases - self.weights @ offset
        self.sizes = abs(self.weights)
        self._rising, self._falling = np.maximum(self.weights, 0).T, np.minimum(self.weights, 0).T
        self._is_scaled = (offset != 0) | (scale != 1)
        # A float32 pass takes the offsets off in float64, so only that much of their size counts towards its rounding.
        self._centre, offset_size = np.zeros_like(offset), abs(offset)
        if rounding.is_float32:
            self._centre, offset_size = offset, 2 * abs(offset) * rounding.of_scaling / rounding.of_sum
        # The fast pass computes a sigmoid as 1/2 + tanh / 2, and moves the first half into the next bias.
        self._constant_size = (
            abs(layer.gain * layer.biases) + self.sizes @ (offset_size + from_sigmoid) + rounding.least_size
        )

        used = layer.weights != 0
        factors = (layer.weights, layer.biases, np.array([layer.gain]), scale, offset)
        steepest = max(function.steepness for function in layer.distinct_activations)
        largest = max(steepest, 1 / abs(scale).min(), *(abs(each).max() for each in factors))
        self.may_overflow = largest > rounding.largest
        self._may_underflow = (used & (np.minimum(self.sizes, abs(layer.weights)) < 1 / LARGEST)).any(axis=1)
        self._may_underflow |= 0 < abs(layer.gain) < 1 / LARGEST
        self._constant_size += self._may_underflow * (TINY * LARGEST)

        # A sum is exact if the real pass rounds it as `net_ends` does: at most once, in whatever order it adds.
        terms = used @ (1.0 + from_sigmoid + 2 * self._is_scaled) + (layer.biases != 0)
        is_short = terms == 1
        if (pairs := terms == 2).any():
            is_short[pairs] = (~used[pairs] | _is_power_of_two(layer.weights[pairs])).all(axis=1)
        self.counts = self.sizes @ np.where(self._is_scaled, LARGEST, counts) + abs(self.biases)
        is_counted = self.counts < 2**30
        self.counts[~(is_counted & self._in_parts(is_counted, 1))] = LARGEST
        self._is_plain = ~self._may_underflow & (not rounding.is_float32)
        self._is_exact = (is_short | self._in_parts(is_counted, 1024)) & self._is_plain
        self._is_exact &= _is_power_of_two(np.array(layer.gain))
        self._share = np.where(self._is_exact, 0, rounding.of_sum)
        self._is_difference = (used.sum(axis=1) == 2) & (layer.weights.sum(axis=1) == 0) & (layer.biases == 0)
        self._never_shrinks = (abs(layer.weights).max(axis=1) >= 1) & (abs(layer.gain) >= 1)

        self._members: Mapping[Activation, list[int] | slice]
        if isinstance(layer.activation, tuple):
            members: dict[Activation, list[int]] = {}
            for neuron, function in enumerate(layer.activation):
                members.setdefault(function, []).append(neuron)
            self._members = members
        else:
            self._members = {layer.activation: slice(None)}
        self._curves: dict[Activation, CurveBounds] = {}
        self.is_softmax, self.is_compet = (layer.activations[0].name == name for name in ("softmax", "compet"))
        self.jumps = self.where(lambda function: function.transfer.jumps and not function.transfer.whole_layer)
        self.sigmoids = self.where(lambda function: function.name == "sigmoid")

    def where(self, test: Callable[[Activation], bool]) -> Flags:
        """Which neurons have a function that passes `test`."""
        flags = np.zeros(self.size, bool)
        for function, neurons in self._members.items():
            flags[neurons] = test(function)
        return flags

    def net_ends(self, low: Array, high: Array) -> tuple[Array, Array, Array]:
        """The range of each net input in the real pass, and the sum of its terms' sizes."""
        low_size, high_size = (abs(end - self._centre) + TINY * LARGEST * (end != 0) for end in (low, high))
        # Only the terms at an end count towards its rounding, so a sum of zeros stays exactly zero.
        below = low_size @ self._rising - high_size @ self._falling + self._constant_size
        above = high_size @ self._rising - low_size @ self._falling + self._constant_size
        return (
            low @ self._rising + high @ self._falling + self.biases - self._share * below,
            high @ self._rising + low @ self._falling + self.biases + self._share * above,
            below + above,
        )

    def ordered_ends(self, limits: Rows) -> tuple[Array, Array]:
        """In the first layer, the sign of each net input `w * (a - b)` for which a limit says that `a < b`.

        Rounding cannot reverse that sign, so such a threshold needs no margin.
        """
        low, high = np.full(self.size, -np.inf), np.full(self.size, np.inf)
        for row in np.flatnonzero(limits.is_exact):
            weights, is_strict = limits.weights[row], limits.is_strict[row]
            pair = np.flatnonzero(weights)
            if len(pair) != 2 or pair[1] >= len(self._is_scaled) or self._is_scaled[pair].any():
                continue
            first, second = (self.weights[:, pair] * weights[pair]).T
            matches = (first == second) & self._is_difference
            matches &= self._is_plain if is_strict else self._is_exact
            # A step function tells the tiniest negative difference from zero. Other functions may round it to zero.
            edge = np.where(is_strict & self._is_exact & self._never_shrinks & self.jumps, JUST_BELOW_ZERO, 0)
            high = np.where(matches & (first > 0), np.minimum(high, edge), high)
            low = np.where(matches & (first < 0), np.maximum(low, 0), low)
        return low, high

    def bends(self, low: Array, high: Array, deadline: Deadline) -> Flags:
        flags = np.ones(low.shape, bool)
        for curve, neurons in self._each_curve(deadline):
            flags[:, neurons] = curve.bends(low[:, neurons], high[:, neurons])
        return flags

    def ends(self, low: Array, high: Array, deadline: Deadline) -> tuple[Array, Array]:
        if self.is_softmax:
            return softmax_ends(low, high, self.rounding)
        if self.is_compet:
            return compet_ends(low, high)
        least, greatest = np.empty((2, *low.shape))
        for curve, neurons in self._each_curve(deadline):
            least[:, neurons], greatest[:, neurons] = curve.ends(low[:, neurons], high[:, neurons])
        return least, greatest

    def lines(self, ranges: tuple[Array, ...], reach: Array, deadline: Deadline) -> tuple[Lines, Array | None]:
        """Lines that enclose each output as a function of its sum without the bias, and a softmax's shares.

        The lines allow for all rounding. `ranges` are the ends of the net inputs, and then those of the outputs.
        `reach` is the sum of the absolute values of each neuron's terms.
        """
        shares, biases = None, self.biases
        if self.is_softmax:
            low, high, least, greatest = ranges
            lines, shares = softmax_lines(low, high, least, greatest, self.rounding)
            biases, reach = biases - (shares @ biases)[:, None], 2 * reach.max(axis=1, keepdims=True)
        elif self.is_compet:
            flat = np.zeros_like(reach)
            lines = Lines(flat, ranges[2], flat, ranges[3])
        else:
            lines = Lines(*np.empty((4, *reach.shape)))
            for curve, neurons in self._each_curve(deadline):
                for whole, part in zip(lines, curve.lines(*(each[:, neurons] for each in ranges)), strict=True):
                    whole[:, neurons] = part
        low_slope, low_start, high_slope, high_start = lines
        slack = self.rounding.of_sum * ((abs(low_slope) + abs(high_slope)) * reach + abs(low_start) + abs(high_start))
        low_start, high_start = low_start + low_slope * biases - slack, high_start + high_slope * biases + slack
        return Lines(low_slope, low_start, high_slope, high_start), shares

    def _each_curve(self, deadline: Deadline) -> Iterator[tuple[CurveBounds, list[int] | slice]]:
        for function, neurons in self._members.items():
            if function.transfer.whole_layer:
                return
            deadline.check()
            if function not in self._curves:
                self._curves[function] = CurveBounds(function, self.rounding)
            yield self._curves[function], neurons

    def _in_parts(self, among: Flags, parts: int) -> Flags:
        """Which of these neurons have only weights and a bias that are multiples of `1 / parts`."""
        flags = among.copy()
        if among.any():
            flags[among] = ~(np.column_stack([self.weights[among], self.biases[among]]) * parts % 1).any(axis=1)
        return flags


def steps_of(network: Network, whole: Flags) -> list[Step]:
    """`whole` says which of the network's inputs are only 0 or 1."""
    offset, scale = np.array([(port.offset, port.scale) for port in network.inputs]).T
    from_sigmoid, counts, rounding = np.zeros(len(offset), bool), np.where(whole, 1, LARGEST), rounding_of(network)
    steps = []
    for layer in network.layers:
        steps.append(step := Step(layer, offset, scale, from_sigmoid, counts, rounding))
        offset, scale, from_sigmoid = np.zeros(step.size), np.ones(step.size), step.sigmoids
        counts = np.where(step.where(lambda function: function.transfer.keeps_whole), step.counts, LARGEST)
        counts = np.where(step.jumps | step.is_compet, 1, np.maximum(counts, 1))
    return steps


def _is_power_of_two(values: Array) -> Flags:
    flags: Flags = abs(np.frexp(values)[0]) == 0.5
    return flags
