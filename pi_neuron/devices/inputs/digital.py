"""A switch, button or logic line on one pin."""

from typing import Any, ClassVar, Literal, Self

from pydantic import model_validator

from pi_neuron.devices.board.board import Board
from pi_neuron.devices.board.claims import sensor_pin
from pi_neuron.devices.drawing import Drawing
from pi_neuron.devices.driver import Input, Report, Source, Stimulus
from pi_neuron.devices.header import FIXED_PULL_UP, Pin
from pi_neuron.errors import InvalidError
from pi_neuron.validation import Duration


class PulledInput(Input):
    pin: Pin
    pull: Literal["up", "down", "none"] = "up"

    @model_validator(mode="after")
    def _pull_is_possible(self) -> Self:
        if self.pin in FIXED_PULL_UP and self.pull != "up":
            raise InvalidError("pull", f"GPIO{self.pin} has a fixed pull-up", 'use "up", or another pin')
        return self

    def pins(self) -> dict[str, int]:
        return {"pin": self.pin}

    def claim(self, board: Board) -> Any:
        pin = sensor_pin(board, self.pin)
        pin.input_with_pull("floating" if self.pull == "none" else self.pull)
        return pin


class DigitalInput(PulledInput):
    active_low: bool | None = None
    debounce: Duration = 0.0

    switched: ClassVar[bool] = True

    @property
    def settle_time(self) -> float:
        return self.debounce

    @property
    def inverted(self) -> bool:
        return self.pull == "up" if self.active_low is None else self.active_low

    def wiring_drawing(self) -> Drawing:
        return Drawing("logic_input" if self.part == "module" else "button", pull=self.pull, active_low=self.inverted)

    def open(self, board: Board, report: Report) -> Source:
        return _Edges(self.claim(board), self.inverted, report)

    def simulate(self, board: Board) -> Stimulus:
        pin = board.factory.pin(self.pin)

        def drive(value: float | None) -> None:
            # With the wire cut, the pull resistor decides the level.
            high = self.pull == "up" if value is None else bool(value) != self.inverted
            (pin.drive_high if high else pin.drive_low)()

        return drive


class _Edges(Source):
    def __init__(self, pin: Any, inverted: bool, report: Report) -> None:
        self._pin = pin
        self._value_at_level = (1.0, 0.0) if inverted else (0.0, 1.0)
        self._report = report
        pin.edges = "both"
        pin.when_changed = self._on_edge
        self.poll()

    def _on_edge(self, _ticks: float, level: int) -> None:
        self._report(self._value_at_level[bool(level)])

    def poll(self) -> None:
        # Read the level again, since a lost edge would leave the input wrong until the next one.
        self._report(self._value_at_level[bool(self._pin.state)])
