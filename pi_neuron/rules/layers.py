"""Arranges neurons that read one another freely into layers, each of which reads only the layer before."""

from collections import Counter
from collections.abc import Iterable, Mapping
from fractions import Fraction

import numpy as np

from pi_neuron.network.model import Network, refuse_past_limit
from pi_neuron.network.parts import Layer, Port
from pi_neuron.network.transfer import LINEAR, Activation
from pi_neuron.rules.sums import Sum, Terms, Unit

# A neuron in its layer: its function, its weights by place in the layer before, and its bias.
Row = tuple[Activation, tuple[tuple[int, float], ...], float]


def units_under(sums: Iterable[Sum], larger_than: float = -1.0) -> list[Unit]:
    """The inputs and neurons that these sums depend on, each after all that it reads.

    A unit that stays within `larger_than` of 0 is left out, with what only it reads.
    """
    found, waiting = set[Unit](), list(sums)
    while waiting:
        for unit, _ in waiting.pop().terms:
            if unit not in found and max(-unit.low, unit.high) > larger_than:
                found.add(unit)
                waiting.append(unit.net)
    return sorted(found, key=lambda unit: unit.number)


def network_of(outputs: Mapping[str, Sum], spare_input: str) -> Network:
    """`spare_input` is read, with a weight of 0, if the outputs are all constant: a network needs an input."""
    return _Layers(outputs).network(spare_input)


class _Layers:
    def __init__(self, outputs: Mapping[str, Sum]) -> None:
        self._outputs = outputs
        self._inputs: dict[Unit, Port] = {}
        self._depths: dict[Unit, int] = {}
        units = units_under(outputs.values())
        readers = Counter(unit for net in (*outputs.values(), *(unit.net for unit in units)) for unit, _ in net.terms)
        for unit in units:
            source, weight = unit.net.terms[0] if len(unit.net.terms) == 1 else (unit, None)
            self._depths[unit] = 0
            if unit.name:
                self._inputs[unit] = Port(unit.name)
            elif unit.function == LINEAR and source.name and weight == 1 and readers[source] == 1:
                del self._inputs[source]  # the input's own offset does this neuron's work
                self._inputs[unit] = Port(source.name, offset=float(-unit.net.bias))
            else:
                self._depths[unit] = self._depth_after(unit.net)
        self._places = {unit: place for place, unit in enumerate(self._inputs)}
        depth = max(self._depth_after(net) - (self._sole_neuron(net) is not None) for net in outputs.values())
        refuse_past_limit("layers", depth)
        self._hidden: list[dict[Row, int]] = [{} for _ in range(depth - 1)]

    def _depth_after(self, net: Sum) -> int:
        return 1 + max((self._depths[unit] for unit, _ in net.terms), default=0)

    def _sole_neuron(self, net: Sum) -> Unit | None:
        """The one neuron that a sum scales and shifts, if it is no more than that."""
        return net.terms[0][0] if len(net.terms) == 1 and self._depths[net.terms[0][0]] else None

    def network(self, spare_input: str) -> Network:
        depth, last, outputs = len(self._hidden) + 1, list[Row](), list[Port]()
        for name, net in self._outputs.items():
            if neuron := self._sole_neuron(net):
                last.append(self._row(neuron.function, neuron.net, depth))
                outputs.append(Port(name, offset=float(net.bias), scale=float(net.terms[0][1])))
            else:
                last.append(self._row(LINEAR, net, depth))
                outputs.append(Port(name))
        inputs = list(self._inputs.values()) or [Port(spare_input)]
        levels = [*map(list, self._hidden), last]
        widths = [len(inputs), *map(len, levels)]
        refuse_past_limit(
            "parameters", sum(len(rows) * (width + 1) for rows, width in zip(levels, widths, strict=False))
        )
        return Network(inputs, map(_layer, levels, widths), outputs)

    def _row(self, function: Activation | None, net: Sum, depth: int) -> Row:
        """A neuron for the layer at `depth`. What it reads from further back reaches it as one linear neuron."""
        near = [term for term in net.terms if self._depths[term[0]] == depth - 1]
        far: Terms = tuple(term for term in net.terms if self._depths[term[0]] < depth - 1)
        weights = [(self._place(unit), float(weight)) for unit, weight in near]
        if far:
            # The weight is factored out, so that one linear neuron can carry x, -x and 2 * x.
            factor = far[0][1] if len({abs(weight) for _, weight in far}) == 1 else Fraction(1 if far[0][1] > 0 else -1)
            carried = Sum(tuple((unit, weight / factor) for unit, weight in far))
            weights.append((self._add(LINEAR, carried, depth - 1), float(factor)))
        return function or LINEAR, tuple(weights), float(net.bias)

    def _place(self, unit: Unit) -> int:
        if unit not in self._places:
            self._places[unit] = self._add(unit.function, unit.net, self._depths[unit])
        return self._places[unit]

    def _add(self, function: Activation | None, net: Sum, depth: int) -> int:
        row, rows = self._row(function, net, depth), self._hidden[depth - 1]
        return rows.setdefault(row, len(rows))


def _layer(rows: list[Row], width: int) -> Layer:
    weights = np.zeros((len(rows), width))
    for row, (_, terms, _) in zip(weights, rows, strict=True):
        for place, weight in terms:
            row[place] += weight
    return Layer(weights, [bias for _, _, bias in rows], [function for function, _, _ in rows])
