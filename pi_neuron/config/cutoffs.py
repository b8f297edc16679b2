"""`[[cutoffs]]`: their options, the rules that they must keep, and advice on them."""

from functools import cached_property
from typing import TYPE_CHECKING, Self

from pydantic import Field, model_validator

from pi_neuron.devices.driver import Output
from pi_neuron.errors import InvalidError, located, require_known
from pi_neuron.formula.bounds import ANYTHING, Span, can_be_true
from pi_neuron.formula.parser import Formula, parse_condition
from pi_neuron.formula.tree import Name, Node, Number, Operation
from pi_neuron.validation import Duration, Strict

if TYPE_CHECKING:
    from pi_neuron.config.schema import Config

SHORTEST_TIMER = 0.001


class Cutoff(Strict):
    output: str
    when: str | None = None
    input: str | None = None
    above: float | None = None
    below: float | None = None
    release: float | None = None
    lasting: Duration = Field(0.0, alias="for")
    hold: Duration = 0.0
    latch: bool = False
    value: float | None = None
    fault_value: float | None = None

    @model_validator(mode="after")
    def _has_one_condition(self) -> Self:
        if self.when is None:
            self._check_threshold()
            return self
        for option in ("input", "above", "below", "release"):
            if getattr(self, option) is not None:
                remedy = "use hold to let go later" if option == "release" else "put the whole condition in when"
                raise InvalidError(option, "it cannot go with when", remedy)
        with located("when"):
            _ = self.formula
        return self

    @model_validator(mode="after")
    def _timers_can_be_kept(self) -> Self:
        for option, seconds in (("for", self.lasting), ("hold", self.hold)):
            if 0 < seconds < SHORTEST_TIMER:
                raise InvalidError(option, "it is too short to time", "use 1ms or more, or leave it out")
        return self

    def _check_threshold(self) -> None:
        if self.input is None:
            raise InvalidError("", "it has no condition", "give when, or input with above or below")
        if (self.above is None) == (self.below is None):
            raise InvalidError("", "it needs one threshold", "give above or below, and a cut-off for each")
        if self.release is not None and self.direction * (self.release - self.threshold) > 0:
            side = "below" if self.direction > 0 else "above"
            raise InvalidError("release", f"found {self.release:g}", f"it must be {side} {self.threshold:g}")

    @property
    def direction(self) -> float:
        return 1.0 if self.above is not None else -1.0

    @property
    def side(self) -> str:
        return "above" if self.direction > 0 else "below"

    @property
    def threshold(self) -> float:
        return self.above if self.above is not None else self.below or 0.0

    def value_on(self, output: Output) -> float:
        """What it forces this output to, once it has tripped."""
        return output.safe if self.value is None else self.value

    @cached_property
    def formula(self) -> Formula | None:
        return None if self.when is None else parse_condition(self.when)

    @property
    def lingers(self) -> bool:
        """Whether it can stay tripped after its cause has ended."""
        return self.release is not None or self.hold > 0

    @property
    def condition(self) -> Node:
        """What trips it, whichever way that is written."""
        return self.formula.tree if self.formula else self.past(self.threshold)

    def past(self, level: float) -> Node:
        """The condition that `input` is past this level, on the side of the threshold."""
        return Operation(">" if self.direction > 0 else "<", (Name(str(self.input)), Number(level)))

    @property
    def watched(self) -> list[str]:
        """The inputs and outputs that its condition names."""
        return self.formula.names if self.formula else [str(self.input)]

    @cached_property
    def key(self) -> str:
        """Its label in the state's list of latches."""
        if self.formula:
            return f"{self.output}:when:{self.formula.tidy_text}"
        return f"{self.output}:{self.input}:{self.side}"


def check_cutoffs(config: "Config") -> None:
    spans = spans_of(config)
    for index, cutoff in enumerate(config.cutoffs):
        where = f"cutoffs[{index}]"
        require_known(f"{where}.output", cutoff.output, "output", config.outputs)
        if cutoff.formula is None:
            require_known(f"{where}.input", str(cutoff.input), "input", config.inputs)
        else:
            with located(f"{where}.when"):
                cutoff.formula.require_names(spans, "input or output")
        for option, value in (("value", cutoff.value), ("fault_value", cutoff.fault_value)):
            if value is not None:
                config.outputs[cutoff.output].require_possible(f"{where}.{option}", value)
        if not can_be_true(cutoff.condition, spans):
            bounded = [(name, *spans[name]) for name in cutoff.watched if spans[name] != ANYTHING]
            ranges = ", ".join(f"{name} reads from {low:g} to {high:g}" for name, low, high in bounded)
            found = f"it could never trip: {ranges or 'no reading makes it true'}"
            raise InvalidError(where, found, "put the threshold inside that range" if ranges else "check its signs")


def spans_of(config: "Config") -> dict[str, Span]:
    """The values that each input and output can have."""
    inputs = {
        name: (0.0, 1.0) if part.switched else part.valid_range or ANYTHING for name, part in config.inputs.items()
    }
    return inputs | {name: part.span for name, part in config.outputs.items()}
