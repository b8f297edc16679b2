"""A relay that is on for a share of each period, as for a heater that should give half power."""

from typing import Self

from pydantic import model_validator

from pi_neuron.devices.driver import ContinuousOutput
from pi_neuron.devices.outputs.digital import ThroughRelay
from pi_neuron.errors import InvalidError
from pi_neuron.validation import Duration, PositiveDuration


class SlowPwmOutput(ThroughRelay, ContinuousOutput):
    period: PositiveDuration = 60.0
    min_on: Duration = 10.0
    min_off: Duration = 10.0

    @property
    def pulse_period(self) -> float:
        return self.period

    @model_validator(mode="after")
    def _can_be_kept(self) -> Self:
        if self.safe not in (0, 1):
            raise InvalidError("safe", f"found {self.safe:g}", "the pulses stop when the daemon ends: use 0 or 1")
        if self.min_on + self.min_off > self.period:
            found = f"min_on ({self.min_on:g}s) and min_off ({self.min_off:g}s) do not fit in it"
            raise InvalidError("period", found, "lengthen it, or shorten them for a solid-state relay")
        return self
