"""Decides whether a network meets a requirement, and encloses its outputs."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from pi_neuron.errors import InvalidError, shown
from pi_neuron.formula.bounds import can_be_true
from pi_neuron.formula.evaluate import evaluator
from pi_neuron.formula.tree import Node, Operation
from pi_neuron.network.model import Network
from pi_neuron.network.numbers import Array


class Span(NamedTuple):
    """The values that an input can take. With `whole`, they are only 0 or 1."""

    low: float
    high: float
    whole: bool = False


@dataclass(frozen=True)
class Verdict:
    """`inputs` and `outputs` are the counterexample of a broken requirement. `advice` is for an undecided one."""

    verdict: Literal["holds", "broken", "undecided"]
    inputs: dict[str, float] = field(default_factory=dict)
    outputs: dict[str, float] = field(default_factory=dict)
    advice: str = ""


def decide(network: Network, domain: Mapping[str, Span], when: Node | None, then: Node, seconds: float) -> Verdict:
    """Whether `then` is true for all inputs in `domain` for which `when` is."""
    for name, span in domain.items():
        if not np.isfinite(span[:2]).all():
            raise InvalidError("", f"the input {shown(name)} has no finite range", "give it one")
    fault = Operation("not", (then,)) if when is None else Operation("and", (when, Operation("not", (then,))))
    is_fault, step = evaluator(fault, [*domain, *network.output_names]), network.compile()
    boxes, deadline = [dict(domain)], time.monotonic() + seconds
    while boxes and time.monotonic() < deadline:
        box = boxes.pop(0)
        if not can_be_true(fault, {name: span[:2] for name, span in box.items()} | output_ranges(network, box, 0)):
            continue
        point = {name: low if whole else (low + high) / 2 for name, (low, high, whole) in box.items()}
        outputs = step([point[name] for name in network.input_names])
        if is_fault([*point.values(), *outputs]):
            return Verdict("broken", point, dict(zip(network.output_names, outputs, strict=True)))
        name = max(box, key=lambda n: (box[n].high - box[n].low) / (domain[n].high - domain[n].low or 1))
        low, high, whole = box[name]
        ends = [(low, low), (high, high)] if whole else [(low, point[name]), (point[name], high)]
        boxes += [box | {name: Span(start, stop, whole)} for start, stop in ends]
    return Verdict("undecided", advice="leave a margin, or allow more time") if boxes else Verdict("holds")


def output_ranges(network: Network, domain: Mapping[str, Span], seconds: float) -> dict[str, tuple[float, float]]:
    """For each output, a range that encloses all that the network can give for inputs in `domain`."""
    ends: Array = np.array([(np.array(domain[p.name][:2]) - p.offset) / p.scale for p in network.inputs]).T
    with np.errstate(all="ignore"):
        for layer in network.layers:
            terms = ends[:, None] * layer.weights * layer.gain
            bias = layer.biases * layer.gain
            slack = 1e-9 * (abs(terms).sum(axis=(0, 2)) + abs(bias))
            low, high = terms.min(axis=0).sum(axis=1) + bias - slack, terms.max(axis=0).sum(axis=1) + bias + slack
            nets = np.array([low, high, np.clip(0, low, high)])
            values = np.hstack([f(nets[:, run]) for f, run in layer.activation_runs])
            if layer.activations[0].name == "softmax":
                values[0], values[1] = 0, 1
            ends = np.array([values.min(axis=0), values.max(axis=0)])
        ends = np.sort(ends * [p.scale for p in network.outputs] + [p.offset for p in network.outputs], axis=0)
    ends = np.where(np.isnan(ends).any(axis=0), [[-np.inf], [np.inf]], ends)
    return {name: (low, high) for name, (low, high) in zip(network.output_names, ends.T.tolist(), strict=True)}
