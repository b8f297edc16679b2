"""What a proof found, as data, as sentences and as an error."""

from dataclasses import dataclass
from functools import cached_property
from math import isfinite
from typing import Any

from pi_neuron.config.requirements import Requirement
from pi_neuron.config.schema import Config
from pi_neuron.control.domain import network_domain
from pi_neuron.errors import InvalidError
from pi_neuron.formula.evaluate import evaluator
from pi_neuron.network.model import Network
from pi_neuron.proof.prove import Verdict, output_ranges

RANGE_SECONDS = 0.1  # more time would only make the ranges a little tighter
MOST_SHOWN = 12  # readings in one sentence


@dataclass(frozen=True)
class Proof:
    """`requirements` has a verdict for each of the config's requirements, in their order."""

    config: Config
    network: Network
    requirements: tuple[Verdict, ...]

    @property
    def holds(self) -> bool:
        """Whether every requirement is proved."""
        return all(each.verdict == "holds" for each in self.requirements)

    @property
    def failure(self) -> int | None:
        """The index of the first broken requirement, or else of the first undecided one."""
        verdicts = [each.verdict for each in self.requirements]
        return next((verdicts.index(kind) for kind in ("broken", "undecided") if kind in verdicts), None)

    def require(self) -> "Proof":
        """Raise an `UnprovedError` unless every requirement holds."""
        if (index := self.failure) is None:
            return self
        expected = f"the requirement is {self.config.requirements[index].text}"
        if advice := self.requirements[index].advice:
            expected += f": {advice}"
        error = UnprovedError(f"requirements[{index}]", self.finding(index), expected)
        error.proof, error.index = self, index
        raise error

    @cached_property
    def ranges(self) -> dict[str, tuple[float, float]]:
        """For each of the model's outputs, a range that encloses all that it can propose."""
        return output_ranges(self.network, network_domain(self.network, self.config), RANGE_SECONDS)

    def finding(self, index: int) -> str:
        """What was found about one requirement: for a broken one, the readings that break it."""
        requirement, verdict = self.config.requirements[index], self.requirements[index]
        if verdict.verdict != "broken":
            return "it holds" if verdict.verdict == "holds" else "it could be neither proved nor broken"
        order = [name for name in dict.fromkeys([*requirement.names, *verdict.inputs]) if name in verdict.inputs]
        readings = [name for name in order if name not in self.config.outputs]
        texts = _rounded(verdict.inputs | verdict.outputs, requirement)
        asked = [f"{name} {texts[name]}" for name in requirement.names if name in verdict.outputs]
        omitted = [f"{name} at {texts[name]}" for name in order if name in self.config.outputs]
        acts = [f"asks for {_listed(asked)}"] * bool(asked) + [f"leaves {_listed(omitted)}"] * bool(omitted)
        return f"at {_listed([f'{name} {texts[name]}' for name in readings])} it {' and '.join(acts)}"

    @property
    def sentences(self) -> list[str]:
        """One line for each requirement."""
        lines = []
        for index, (requirement, each) in enumerate(zip(self.config.requirements, self.requirements, strict=True)):
            state = f"requirements[{index}] ({requirement.text}) {_STATES[each.verdict]}"
            detail = "; ".join(filter(None, [self.finding(index) if each.verdict == "broken" else "", each.advice]))
            lines.append(f"{state}: {detail}" if detail else state)
        return lines

    def to_json(self) -> dict[str, Any]:
        """What `pi-neuron prove --json` prints. An infinite end of a range is None."""
        verdicts = [
            {"verdict": each.verdict}
            | ({"inputs": each.inputs, "outputs": each.outputs} if each.verdict == "broken" else {})
            for each in self.requirements
        ]
        ranges = {name: [end if isfinite(end) else None for end in ends] for name, ends in self.ranges.items()}
        return {"requirements": verdicts, "ranges": ranges}

    def __str__(self) -> str:
        ranges = [f"{name} is proposed within {low:.4g} to {high:.4g}" for name, (low, high) in self.ranges.items()]
        return "\n".join([*(self.sentences or ["the config has no requirements"]), *ranges])


class UnprovedError(InvalidError):
    """A model is refused, because the requirement at `index` is broken or undecided."""

    proof: Proof
    index: int

    @property
    def verdict(self) -> Verdict:
        return self.proof.requirements[self.index]

    def within(self, place: object) -> "UnprovedError":
        error = UnprovedError(f"{place}: {self.where}", self.found, self.expected)
        error.proof, error.index = self.proof, self.index
        return error


_STATES = {"holds": "holds", "broken": "is broken", "undecided": "is undecided"}


def breaks(values: dict[str, float], requirement: Requirement) -> bool:
    """Whether these values make `when` true and `then` false."""
    return all(
        bool(evaluator(formula.tree, list(values))(list(values.values()))) == (key == "when")
        for key, formula in requirement.formulas.items()
    )


def _rounded(values: dict[str, float], requirement: Requirement) -> dict[str, str]:
    """The values with as few digits as still show the requirement to be broken."""
    for digits in range(4, 18):
        short = {name: float(f"{value:.{digits}g}") for name, value in values.items()}
        if breaks(short, requirement):
            break
    return {name: repr(value + 0.0).removesuffix(".0") for name, value in short.items()}


def _listed(items: list[str]) -> str:
    if len(items) > MOST_SHOWN:
        items = [*items[:MOST_SHOWN], f"{len(items) - MOST_SHOWN:,} more"]
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))
