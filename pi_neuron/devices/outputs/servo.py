"""A hobby servo: -1 to 1 sets the length of a repeated pulse."""

from collections.abc import Callable
from typing import ClassVar, Self

from pydantic import Field, model_validator

from pi_neuron.devices.board.board import Board
from pi_neuron.devices.board.claims import Line
from pi_neuron.devices.drawing import Drawing
from pi_neuron.devices.driver import Writer
from pi_neuron.devices.outputs.digital import OnOnePin
from pi_neuron.devices.outputs.pwm import USE_HARDWARE, Modulated
from pi_neuron.errors import InvalidError
from pi_neuron.validation import PositiveDuration


class ServoOutput(OnOnePin, Modulated):
    """After the daemon ends, kernel PWM holds the safe position, and software PWM sends no pulses."""

    frequency: float = Field(50.0, ge=10, le=1000)
    min_pulse: PositiveDuration = 0.001
    max_pulse: PositiveDuration = 0.002

    span: ClassVar[tuple[float, float]] = (-1.0, 1.0)

    @property
    def modulated_pin(self) -> int:
        return self.pin

    @property
    def zero_is_off(self) -> bool:
        return not self.safe

    @property
    def software_pwm_drawback(self) -> str:
        if self.hardware is not None:
            return ""
        return f"a servo jitters, and goes limp where it stands when the daemon ends. To prevent both, {USE_HARDWARE}"

    def safe_levels(self) -> dict[int, int]:
        return {self.pin: int(self.active_low)}  # between pulses, and without them

    def duty(self, position: float) -> float:
        """The share of time that the pin is high."""
        share = (self.min_pulse + (position + 1) / 2 * (self.max_pulse - self.min_pulse)) * self.frequency
        return 1.0 - share if self.active_low else share

    def wiring_drawing(self) -> Drawing:
        return Drawing("servo", active_low=self.active_low)

    def open(self, board: Board) -> Writer:
        return _Positioner(self.modulate(board, self.pin, int(self.active_low), self.duty(self.safe)), self.duty)

    @model_validator(mode="after")
    def _can_be_kept(self) -> Self:
        longest = f"found {self.max_pulse * 1000:g}ms"
        if self.max_pulse <= self.min_pulse:
            raise InvalidError("max_pulse", longest, f"it must be longer than min_pulse ({self.min_pulse * 1000:g}ms)")
        if self.max_pulse * self.frequency >= 1:
            raise InvalidError("max_pulse", longest, f"it must be shorter than a cycle ({1000 / self.frequency:g}ms)")
        if self.safe:
            if not self.hardware:
                advice = f"only kernel PWM holds a position after the daemon has ended: {USE_HARDWARE}"
                raise InvalidError("safe", f"found {self.safe:g}", advice)
            because = 'it takes 0 for "off", and this servo rests elsewhere'
            self.refuse_options(("min_on", "min_off", "max_on", "deadband"), because)
        return self


class _Positioner:
    def __init__(self, line: Line, duty: Callable[[float], float]) -> None:
        self._line = line
        self._duty = duty

    def write(self, value: float) -> None:
        self._line.state = self._duty(value)
