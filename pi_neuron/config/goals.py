"""`[[goals]]`: what to hold, at what value, and with which outputs."""

from math import isfinite
from typing import TYPE_CHECKING, Annotated

from pydantic import BeforeValidator, Field, PlainValidator

from pi_neuron.errors import InvalidError, require_known
from pi_neuron.validation import Strict

if TYPE_CHECKING:
    from pi_neuron.config.schema import Config

MOST_USED = 4


def _name_or_number(value: object) -> str | float:
    if isinstance(value, str):
        return value
    if isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 1e100:
        return float(value)
    raise ValueError("it should be the name of an input, or a number")


Names = Annotated[list[str], BeforeValidator(lambda names: [names] if isinstance(names, str) else names)]


class Goal(Strict):
    hold: str
    at: Annotated[str | float, PlainValidator(_name_or_number)]
    outputs: Names = Field(alias="with", min_length=1, max_length=2)
    using: Names = Field([], max_length=MOST_USED)

    def set_point_range(self, config: "Config") -> tuple[float, float] | None:
        """The lowest and highest value to hold, if the config limits them."""
        return config.inputs[self.at].valid_range if isinstance(self.at, str) else (self.at, self.at)


def check_goals(config: "Config") -> None:
    owners: dict[str, str] = {}
    for index, goal in enumerate(config.goals):
        where = f"goals[{index}]"
        require_known(f"{where}.hold", goal.hold, "input", config.inputs)
        held = config.inputs[goal.hold]
        if held.switched or held.is_setting:
            raise InvalidError(f"{where}.hold", f"{goal.hold} is a {held.type} input", "name a measurement")
        if isinstance(goal.at, str):
            require_known(f"{where}.at", goal.at, "input", config.inputs)
        else:
            held.require_valid(f"{where}.at", goal.at)
        for name in goal.outputs:
            require_known(f"{where}.with", name, "output", config.outputs)
            if not all(map(isfinite, config.outputs[name].range_within_limits)):
                raise InvalidError(
                    f"outputs.{name}.limits", f"missing, and {where} drives it", "give [lowest, highest]"
                )
        for name in goal.using:
            require_known(f"{where}.using", name, "input or output", config.inputs | config.outputs)
        names = [goal.hold, goal.at, *goal.outputs, *goal.using]
        if repeated := [name for name in names if names.count(name) > 1]:
            raise InvalidError(where, f"it names {repeated[0]} twice", "name each input and output once")
        for name in (goal.hold, *goal.outputs):
            if owners.setdefault(name, where) != where:
                raise InvalidError(
                    where,
                    f"{name} is in {owners[name]} too",
                    "two goals cannot share an output, or the input that they hold",
                )
