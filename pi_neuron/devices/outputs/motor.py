"""A DC motor on an H-bridge: -1 is full speed backward, 1 is full speed forward, and 0 drives neither side."""

from collections.abc import Callable
from typing import ClassVar, Self

from pydantic import model_validator

from pi_neuron.devices.board.board import Board
from pi_neuron.devices.board.claims import Line, claim_gpio
from pi_neuron.devices.drawing import Drawing
from pi_neuron.devices.driver import Writer
from pi_neuron.devices.header import Pin
from pi_neuron.devices.outputs.pwm import Modulated
from pi_neuron.errors import InvalidError, PiNeuronError


class MotorOutput(Modulated):
    forward: Pin
    backward: Pin
    enable: Pin | None = None

    span: ClassVar[tuple[float, float]] = (-1.0, 1.0)

    @property
    def modulated_pin(self) -> int | None:
        # Kernel PWM never drives a direction pin: it may finish its cycle, and still be high as the other one rises.
        return self.enable

    def pins(self) -> dict[str, int]:
        sides = {"forward": self.forward, "backward": self.backward}
        return sides if self.enable is None else sides | {"enable": self.enable}

    def safe_levels(self) -> dict[int, int]:
        return dict.fromkeys(self.pins().values(), 0)

    def wiring_drawing(self) -> Drawing:
        return Drawing("motor", chip="DRV8833" if self.enable is None else "TB6612FNG")

    def open(self, board: Board) -> Writer:
        def pulsed(pin: int) -> Line:
            return self.modulate(board, pin, 0, 0.0)

        def steady(pin: int) -> Line:
            line: Line = claim_gpio(board, pin, 0)
            return line

        if self.enable is None:
            return _Bridge(*_claim_each((pulsed, self.forward), (pulsed, self.backward)))
        enable, *sides = _claim_each((pulsed, self.enable), (steady, self.forward), (steady, self.backward))
        return _Bridge(sides[0], sides[1], enable)

    @model_validator(mode="after")
    def _safe_is_stopped(self) -> Self:
        if self.safe:
            raise InvalidError("safe", f"found {self.safe:g}", "a motor is safe when it is stopped: remove it")
        return self


def _claim_each(*claims: tuple[Callable[[int], Line], int]) -> list[Line]:
    """Claim every pin before raising any failure, so that no other pin is left driving the motor."""
    lines, failures = [], []
    for claim, pin in claims:
        try:
            lines.append(claim(pin))
        except PiNeuronError as error:
            failures.append(error)
    if failures:
        raise failures[0]
    return lines


class _Bridge:
    def __init__(self, forward: Line, backward: Line, enable: Line | None = None) -> None:
        self._forward, self._backward, self._enable = forward, backward, enable
        self._driven: Line | None = None

    def write(self, value: float) -> None:
        side = self._forward if value > 0 else self._backward if value < 0 else None
        if side is not self._driven:
            # Exactly 0 takes effect at once, where any other duty would wait for the next cycle.
            if self._driven:
                if self._enable:
                    self._enable.state = 0.0
                self._driven.state = 0.0
            self._driven = side
            if side and self._enable:
                side.state = 1.0
        if side:
            (self._enable or side).state = abs(value)
