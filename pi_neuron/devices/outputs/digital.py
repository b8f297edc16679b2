"""An LED, a logic line or a relay on one pin."""

from typing import Any, ClassVar

from pydantic import model_validator

from pi_neuron.devices.board.board import Board
from pi_neuron.devices.board.claims import Line, claim_gpio
from pi_neuron.devices.drawing import CircuitName, Drawing
from pi_neuron.devices.driver import Output, SwitchedOutput, Writer
from pi_neuron.devices.header import Pin
from pi_neuron.errors import InvalidError
from pi_neuron.validation import Duration


class PinWriter:
    def __init__(self, pin: Line, active_low: bool) -> None:
        self.pin = pin
        self._active_low = active_low

    def write(self, value: float) -> None:
        self.pin.state = 1.0 - value if self._active_low else value


class OnOnePin(Output):
    pin: Pin
    active_low: bool = False

    # The circuit for each value of the `part` option. The one for None is the default.
    circuits_by_part: ClassVar[dict[str | None, CircuitName]] = {
        None: "led",
        "load": "load",
        "ssr": "ssr",
        "module": "logic_output",
    }

    def pins(self) -> dict[str, int]:
        return {"pin": self.pin}

    def safe_levels(self) -> dict[int, int]:
        return {self.pin: int(bool(self.safe) != self.active_low)}

    def wiring_drawing(self) -> Drawing:
        return Drawing(self.circuits_by_part.get(self.part, self.circuits_by_part[None]), active_low=self.active_low)

    def open(self, board: Board) -> Writer:
        return PinWriter(claim_gpio(board, self.pin, self.safe_levels()[self.pin]), self.active_low)


class ThroughRelay(OnOnePin):
    circuits_by_part: ClassVar[dict[str | None, CircuitName]] = {
        None: "relay",
        "led": "led",
        "ssr": "ssr",
        "module": "logic_output",
    }

    @model_validator(mode="before")
    @classmethod
    def _polarity_is_stated(cls, data: Any) -> Any:
        # If a key is misspelt, let that be reported instead: it may be active_low itself.
        if isinstance(data, dict) and "active_low" not in data and data.keys() <= cls.model_fields.keys():
            raise InvalidError(
                "active_low",
                'missing, and a wrong guess would make "safe" mean on',
                "write true if a low level switches it on (most relay boards), else false (most solid-state relays)",
            )
        return data


class DigitalOutput(OnOnePin, SwitchedOutput):
    pass


class RelayOutput(ThroughRelay, SwitchedOutput):
    on_above: float = 0.6
    off_below: float = 0.4
    min_on: Duration = 10.0
    min_off: Duration = 10.0
