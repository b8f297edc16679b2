"""Inputs worked out from the past of another input or an output: memory for a feedforward network."""

from typing import ClassVar, Self

from pydantic import model_validator

from pi_neuron.devices.driver import Input
from pi_neuron.validation import Duration, PositiveDuration


class DerivedInput(Input):
    of: str
    delay: float

    @property
    def derived_from(self) -> str:
        return self.of

    @property
    def derived_delay(self) -> float:
        return self.delay

    @model_validator(mode="after")
    def _ages_with_its_source(self) -> Self:
        self.refuse_options(["max_age"], f"it is faulted whenever {self.of} is")
        return self


class PreviousInput(DerivedInput):
    delay: Duration = 0.0  # one tick

    repeats_source: ClassVar[bool] = True

    def combine(self, present: float, past: float) -> float:
        return past


class RateInput(DerivedInput):
    delay: PositiveDuration = 1.0

    is_rate_of_change: ClassVar[bool] = True

    def combine(self, present: float, past: float) -> float:
        return (present - past) / self.delay
