"""Decides whether a network meets a requirement for all its inputs, and encloses its outputs."""

import math
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from pi_neuron.formula.tree import Node, Operation, names_in
from pi_neuron.network.model import Network
from pi_neuron.proof.cases import MOST_CASES, TooManyCases, cases_of
from pi_neuron.proof.clock import Deadline, OutOfTime
from pi_neuron.proof.examples import Judge
from pi_neuron.proof.ranges import enclose
from pi_neuron.proof.region import InputRange, Region
from pi_neuron.proof.search import Search
from pi_neuron.proof.steps import steps_of

# The most that waiting boxes may take. From a quarter of it on, the search goes deepest first.
MOST_BYTES = 64_000_000
# Once a proof is out of reach, the search for a counterexample goes on for this many rounds.
LAST_ROUNDS = 12
# Even with no time to spare, a small model's ranges get one round.
LEAST_RANGE_SECONDS = 0.05


@dataclass(frozen=True)
class Verdict:
    """`inputs` and `outputs` are the counterexample of a broken requirement. `advice` says what would help."""

    verdict: Literal["holds", "broken", "undecided"]
    inputs: dict[str, float] = field(default_factory=dict)
    outputs: dict[str, float] = field(default_factory=dict)
    advice: str = ""
    lacks_margin: bool = False  # it is undecided because rounding decides


def decide(
    network: Network, domain: Mapping[str, InputRange], when: Node | None, then: Node, seconds: float
) -> Verdict:
    """Whether `then` is true for all inputs in `domain` for which `when` is.

    `domain` has the network's inputs and any other input that the conditions name. An input that neither it nor the
    conditions make finite raises InvalidError.
    """
    deadline = Deadline(seconds)
    fault = Operation("not", (then,)) if when is None else Operation("and", (when, Operation("not", (then,))))
    others = [use.name for use in names_in(fault) if use.name not in network.output_names]
    spans = {name: domain[name] for name in (*network.input_names, *others)}
    searches: list[Search] = []
    with np.errstate(all="ignore"):
        try:
            steps = steps_of(network, np.array([domain[name].whole for name in network.input_names]))
            judge = Judge(network, spans, when, then)
            for case in cases_of(fault):
                if not (region := Region(case, spans, network.output_names)).is_empty:
                    searches.append(Search(network, steps, region, judge, deadline))
                deadline.check()
                if sum(search.bytes for search in searches) > MOST_BYTES:
                    raise TooManyCases
            return _searched(searches)
        except TooManyCases:
            advice = f"it has too many alternatives, at most {MOST_CASES} fit; split it into several requirements"
            return Verdict("undecided", advice=advice)
        except OutOfTime:
            return _undecided(searches, "the time ran out; allow more time, narrow")


def output_ranges(network: Network, domain: Mapping[str, InputRange], seconds: float) -> dict[str, tuple[float, float]]:
    """For each output, a range that encloses every number that the network can give for inputs in `domain`."""
    deadline = Deadline(max(seconds, LEAST_RANGE_SECONDS))
    spans = {
        name: InputRange(max(low, -sys.float_info.max), min(high, sys.float_info.max), whole)
        for name, (low, high, whole) in ((name, domain[name]) for name in network.input_names)
    }
    with np.errstate(all="ignore"):
        region = Region((), spans, network.output_names)
        ends = np.array(enclose(network, steps_of(network, region.whole), region, deadline))
    return {name: (low, high) for name, (low, high) in zip(network.output_names, (ends.T + 0.0).tolist(), strict=True)}


def _searched(searches: list[Search]) -> Verdict:
    """Advance the searches in turns, so that a hard one cannot hide another's counterexample."""
    rounds_left = LAST_ROUNDS
    while rounds_left and (unfinished := [search for search in searches if search.waiting]):
        held = sum(search.bytes for search in unfinished)
        for search in unfinished:
            held -= search.bytes
            if found := search.advance(deepest_first=held + search.bytes > MOST_BYTES / 4):
                return Verdict("broken", *found)
            if (held := held + search.bytes) > MOST_BYTES:
                return _undecided(searches, "it needs too much memory; narrow")
        rounds_left -= any(search.close_call or search.overflows for search in searches)
    if any(search.waiting or search.close_call or search.overflows for search in searches):
        return _undecided(searches, "narrow")
    return Verdict("holds")


def _undecided(searches: list[Search], opening: str) -> Verdict:
    """The verdict with its advice. `opening` begins that advice, unless overflow or rounding is the cause."""
    verdict = _obstacle(searches, opening)
    if any(search.rounding.is_float32 for search in searches):
        advice = f'{verdict.advice}; or remove "precision" from the model, since float32 needs a wider margin'
        return replace(verdict, advice=advice)
    return verdict


def _obstacle(searches: list[Search], opening: str) -> Verdict:
    if overflowing := next((search for search in searches if search.overflows), None):
        largest = overflowing.rounding.largest
        advice = f"its numbers may pass {largest:g} and overflow; use smaller weights, or narrow the inputs' ranges"
        return Verdict("undecided", advice=advice)
    if close_call := next((search.close_call for search in searches if search.close_call), None):
        at, gives = (" and ".join(f"{name} {value:g}" for name, value in [*part.items()][:8]) for part in close_call)
        advice = (
            f"it has no margin, so rounding decides: at {at} it gives {gives}; "
            "make `when` a little narrower or `then` a little looser, for example by 0.001"
        )
        return Verdict("undecided", advice=advice, lacks_margin=True)
    gap = max((gap for search in searches for _, gap in search.waiting), default=math.inf)
    margin = f"a margin of {1.06 * gap:.2g} more" if 0 < gap < math.inf else "a wider margin"
    return Verdict("undecided", advice=f"{opening} the inputs' ranges, or give `then` {margin}")
