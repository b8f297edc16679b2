"""Proves a config's requirements of a model."""

import time
from dataclasses import replace
from math import inf
from numbers import Real

from pi_neuron.config.requirements import Requirement
from pi_neuron.config.schema import Config
from pi_neuron.control.binding import bind
from pi_neuron.control.domain import requirement_domain
from pi_neuron.control.findings import Proof, breaks
from pi_neuron.control.loading import FilePath, config_and_model
from pi_neuron.control.margins import with_a_margin
from pi_neuron.errors import InvalidError, shown
from pi_neuron.network.model import Network
from pi_neuron.proof.prove import Verdict, decide
from pi_neuron.proof.region import InputRange

DEFAULT_SECONDS = 10.0
ADVICE_SECONDS = 0.25  # for each change that advice tries


def prove(
    config: FilePath | Config, model: FilePath | Network | None = None, seconds: float = DEFAULT_SECONDS
) -> Proof:
    """Decide each of the config's requirements, for every reading, in about `seconds` in all.

    `model` takes the place of the config's own.
    """
    if not (isinstance(seconds, Real) and 0 < seconds < inf):
        raise InvalidError("seconds", f"found {shown(seconds)}", "give a number above 0")
    config, network = config_and_model(config, model)
    if network is None:
        raise InvalidError("model", "the config names none", "give a model file to prove")
    bind(network, config)
    return prove_bound(config, network, seconds)


def prove_bound(config: Config, network: Network, seconds: float) -> Proof:
    """`prove`, for a network that is known to fit the config."""
    ends = time.monotonic() + seconds
    domains = [requirement_domain(network, config, each) for each in config.requirements]
    verdicts: dict[int, Verdict] = {}
    allowed = dict.fromkeys(range(len(domains)), -inf)
    # Each requirement first gets an equal share of the time. Those that stay undecided then share what is left.
    for _ in range(2):
        waiting = [index for index in allowed if index not in verdicts or verdicts[index].verdict == "undecided"]
        for place, index in enumerate(waiting):
            share = max(ends - time.monotonic(), 0.0) / (len(waiting) - place)
            if share > allowed[index]:
                allowed[index] = share
                verdicts[index] = _decided(network, domains[index], config.requirements[index], share)
    advised = (_with_advice(each, network, domains[at], config.requirements[at], ends) for at, each in verdicts.items())
    return Proof(config, network, tuple(advised))


def _decided(network: Network, domain: dict[str, InputRange], requirement: Requirement, seconds: float) -> Verdict:
    when = requirement.when_formula.tree if requirement.when_formula else None
    return decide(network, domain, when, requirement.then_formula.tree, seconds)


def _with_advice(
    verdict: Verdict, network: Network, domain: dict[str, InputRange], requirement: Requirement, ends: float
) -> Verdict:
    """If a small margin makes a failed requirement provable, add that as advice."""
    if not (verdict.verdict == "broken" or verdict.lacks_margin):
        return verdict
    for line, moved in with_a_margin(requirement):
        if (seconds := min(ends - time.monotonic(), ADVICE_SECONDS)) <= 0:
            break
        if verdict.verdict == "broken" and breaks(verdict.inputs | verdict.outputs, moved):
            continue
        if _decided(network, domain, moved, seconds).verdict == "holds":
            return replace(verdict, advice=f"it has no margin, but holds if you write {line}")
    return verdict
