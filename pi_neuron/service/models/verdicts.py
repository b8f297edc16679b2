"""The config's requirements, with what was proved of the running model."""

from dataclasses import dataclass
from typing import Literal

from pi_neuron.config.schema import Config
from pi_neuron.control.findings import Proof


@dataclass
class RequirementState:
    when: str | None
    then: str
    verdict: Literal["holds", "broken", "undecided"] | None  # none with no model
    inputs: dict[str, float] | None = None  # the readings that break it
    outputs: dict[str, float] | None = None


@dataclass
class Requirements:
    digest: str | None  # of the running model, or else of a stored one that was refused
    running: bool
    requirements: list[RequirementState]
    ranges: dict[str, list[float | None]]


def describe_requirements(config: Config, proof: Proof | None) -> Requirements:
    if proof is None:
        return Requirements(None, False, [RequirementState(r.when, r.then, None) for r in config.requirements], {})
    found = proof.to_json()
    pairs = zip(config.requirements, found["requirements"], strict=True)
    states = [RequirementState(each.when, each.then, **verdict) for each, verdict in pairs]
    return Requirements(proof.network.digest, proof.holds, states, found["ranges"])
