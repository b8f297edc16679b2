"""`[[requirements]]`: what every model must be proved to do before it runs."""

from functools import cached_property
from typing import TYPE_CHECKING, Self

from pydantic import model_validator

from pi_neuron.config.cutoffs import spans_of
from pi_neuron.errors import InvalidError, located
from pi_neuron.formula.bounds import ANYTHING, can_be_true
from pi_neuron.formula.parser import Formula, parse_condition
from pi_neuron.validation import Strict

if TYPE_CHECKING:
    from pi_neuron.config.schema import Config

MOST_REQUIREMENTS = 64


class Requirement(Strict):
    """Whenever `when` is true, `then` must be. In both, an output's name is what the network proposes."""

    when: str | None = None
    then: str

    @model_validator(mode="after")
    def _can_be_parsed(self) -> Self:
        _ = self.formulas
        return self

    @cached_property
    def when_formula(self) -> Formula | None:
        with located("when"):
            return None if self.when is None else parse_condition(self.when)

    @cached_property
    def then_formula(self) -> Formula:
        with located("then"):
            return parse_condition(self.then)

    @property
    def formulas(self) -> dict[str, Formula]:
        """Each formula that it has, by its key."""
        return ({"when": self.when_formula} if self.when_formula else {}) | {"then": self.then_formula}

    @property
    def names(self) -> list[str]:
        """The inputs and outputs that it names, each once."""
        return list(dict.fromkeys(name for formula in self.formulas.values() for name in formula.names))

    @property
    def text(self) -> str:
        """The requirement on one line, as in "heater < 0.4 when temp > target + 1"."""
        return self.then_formula.tidy_text + (f" when {self.when_formula.tidy_text}" if self.when_formula else "")


def check_requirements(config: "Config") -> None:
    # A proposal can lie outside what its output's driver can do.
    spans = spans_of(config) | dict.fromkeys(config.outputs, ANYTHING)
    for index, requirement in enumerate(config.requirements):
        where = f"requirements[{index}]"
        for key, formula in requirement.formulas.items():
            with located(f"{where}.{key}"):
                formula.require_names(spans, "input or output")
        if not any(name in config.outputs for name in requirement.names):
            remedy = f'say what the network must propose, as in "{next(iter(config.outputs))} < 0.5"'
            raise InvalidError(f"{where}.then", "it names no output", remedy)
        if (when := requirement.when_formula) and not can_be_true(when.tree, spans):
            found = "no valid reading makes it true, so it would require nothing"
            raise InvalidError(f"{where}.when", found, "check its signs, and the valid range of each input")
