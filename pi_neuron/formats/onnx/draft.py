"""The neurons found so far in a graph, and how they are wired."""

from collections.abc import Sequence

import numpy as np

from pi_neuron.formats.onnx.graph import Tensor, refuse_large
from pi_neuron.formats.onnx.signal import InexactError, Signal, joined
from pi_neuron.network.model import refuse_past_limit
from pi_neuron.network.transfer import LINEAR, Activation


class NetworkDraft:
    """Units are numbered from 0, the inputs first. The neurons that one node makes are a group."""

    def __init__(self, input_count: int) -> None:
        self.input_count = input_count
        self.offsets, self.scales = np.zeros(input_count), np.ones(input_count)
        self.place = ""  # of the node being followed
        # For each unit:
        self.functions = [LINEAR] * input_count
        self.depths = np.zeros(input_count, int)
        self.groups = np.zeros(input_count, int)
        # For each group:
        self.places = ["inputs"]
        self._nets = [Signal.of_units(np.arange(input_count))]
        self._held = 0

    def neurons(self, net: Signal, function: str | Sequence[Activation]) -> Signal:
        """Add a neuron for each element of `net`, and return their outputs."""
        depth = int(self.depths[net.units].max()) + 1
        refuse_past_limit("layers", depth)
        self._held += net.weights.size
        refuse_large("weights", self._held)
        self.note_scaling(net)
        first = len(self.functions)
        self.functions += [Activation(function)] * net.size if isinstance(function, str) else function
        self.depths = np.append(self.depths, np.full(net.size, depth))
        self.groups = np.append(self.groups, np.full(net.size, len(self._nets)))
        self._nets.append(net)
        self.places.append(self.place)
        return Signal.of_units(first + net.positions)

    def nets(self, units: Tensor) -> Signal:
        """The net inputs of these units."""
        order = np.argsort(units, kind="stable")
        parts = [
            self._nets[group].take(units[order][self.groups[units[order]] == group] - self.groups.searchsorted(group))
            for group in np.unique(self.groups[units])
        ]
        return joined(parts).take(np.argsort(order))

    def net_behind(self, signal: Signal, function: str) -> Signal | None:
        """The `net` for which `signal` is `function(net)`, scaled and shifted, if it is that."""
        if signal.plain and all(self.functions[unit].name == function for unit in signal.units.flat):
            return self.nets(signal.units.ravel()).reshaped(signal.shape)
        return None

    def bare_net(self, signal: Signal, function: str) -> Signal | None:
        """The `net` for which `signal` is just `function(net)`, if it is that."""
        return None if signal.bias.any() or (signal.weights != 1).any() else self.net_behind(signal, function)

    def whole_groups(self, units: Tensor) -> Tensor:
        return np.flatnonzero(np.isin(self.groups, self.groups[units]))

    def note_scaling(self, signal: Signal) -> None:
        """Remember how the inputs are scaled before the first weights. That becomes their `offset` and `scale`."""
        if signal.plain:
            chosen = (signal.units[:, 0] < self.input_count) & (signal.weights[:, 0] != 0)
            inputs, factors = signal.units[chosen, 0], signal.weights[chosen, 0]
            self.offsets[inputs], self.scales[inputs] = -signal.bias[chosen] / factors, 1 / factors

    def refuse_skips(self, total: Signal) -> Signal:
        """Return `total`, unless it sums a unit with another that was computed from it."""
        summed = earlier = np.unique(total.units[total.weights != 0])
        while len(earlier) and (earlier := earlier[self.depths[earlier] > self.depths[summed].min()]).size:
            earlier = np.unique(self.nets(earlier).units)
            if np.isin(earlier, summed).any():
                raise InexactError("it joins a layer's result to an earlier value, which is a skip connection")
        return total
