"""`[[cutoffs]]`: their options, and the rules that they must keep."""

from typing import TYPE_CHECKING, Self

from pydantic import model_validator

from pi_neuron.errors import InvalidError, require_known
from pi_neuron.validation import Strict

if TYPE_CHECKING:
    from pi_neuron.config.schema import Config


class Cutoff(Strict):
    output: str
    input: str
    above: float | None = None
    below: float | None = None
    release: float | None = None
    latch: bool = False
    value: float | None = None
    fault_value: float | None = None

    @model_validator(mode="after")
    def _thresholds_agree(self) -> Self:
        if (self.above is None) == (self.below is None):
            raise InvalidError("", "it needs one threshold", "give above or below, and a cut-off for each")
        if self.release is not None and self.direction * (self.release - self.threshold) > 0:
            side = "below" if self.direction > 0 else "above"
            raise InvalidError("release", f"found {self.release:g}", f"it must be {side} {self.threshold:g}")
        return self

    @property
    def direction(self) -> float:
        return 1.0 if self.above is not None else -1.0

    @property
    def threshold(self) -> float:
        return self.above if self.above is not None else self.below or 0.0

    @property
    def key(self) -> str:
        """Names a latch in the store, so that it survives a reordered config or a changed threshold."""
        return f"{self.output}:{self.input}:{'above' if self.direction > 0 else 'below'}"


def check_cutoffs(config: "Config") -> None:
    for index, cutoff in enumerate(config.cutoffs):
        where = f"cutoffs[{index}]"
        require_known(f"{where}.output", cutoff.output, "output", config.outputs)
        require_known(f"{where}.input", cutoff.input, "input", config.inputs)
        for option, value in (("value", cutoff.value), ("fault_value", cutoff.fault_value)):
            if value is not None:
                config.outputs[cutoff.output].require_possible(f"{where}.{option}", value)
        source = config.inputs[cutoff.input]
        if readable := ((0.0, 1.0) if source.switched else source.valid_range):
            extreme = max(cutoff.direction * end for end in readable)
            if cutoff.direction * cutoff.threshold >= extreme:
                found = f"it could never trip: {cutoff.input} reads from {readable[0]:g} to {readable[1]:g}"
                raise InvalidError(where, found, "put the threshold inside that range")
