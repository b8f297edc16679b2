"""A quadrature encoder, such as a knob: steps since the loop started."""

import math
from typing import Any, Self

from pydantic import Field, model_validator

from pi_neuron.devices.board.board import Board
from pi_neuron.devices.board.claims import sensor_pin
from pi_neuron.devices.drawing import Drawing
from pi_neuron.devices.driver import Input, Report, Source, Stimulus
from pi_neuron.devices.header import Pin
from pi_neuron.errors import InvalidError
from pi_neuron.validation import PositiveDuration

# The levels of a and b through one step up, from rest.
CYCLE = ((1, 1), (0, 1), (0, 0), (1, 0))
EVERY = 0.25
SIMULATED_STEPS_AT_ONCE = 500


class RotaryInput(Input):
    a: Pin
    b: Pin
    max_age: PositiveDuration | None = 2.0
    unit: str | None = Field("steps", max_length=32)

    @model_validator(mode="after")
    def _max_age_is_long_enough(self) -> Self:
        if self.max_age and self.max_age <= EVERY:
            raise InvalidError("max_age", f"found {self.max_age:g}s", f"a knob at rest is read every {EVERY:g}s")
        return self

    def pins(self) -> dict[str, int]:
        return {"a": self.a, "b": self.b}

    def wiring_drawing(self) -> Drawing:
        return Drawing("rotary")

    def open(self, board: Board, report: Report) -> Source:
        return _Decoder(sensor_pin(board, self.a), sensor_pin(board, self.b), report)

    def simulate(self, board: Board) -> Stimulus:
        knob = _Knob(board.factory.pin(self.a), board.factory.pin(self.b), self.first_simulated_value)
        board.moving_parts.append(knob)
        return knob.turn_to


class _Decoder(Source):
    """Counts whole cycles. A bouncing contact only goes a quarter step back and forth, so it is not counted."""

    def __init__(self, a: Any, b: Any, report: Report) -> None:
        self._report = report
        self._steps = self._quarters = 0
        for pin in (a, b):
            pin.input_with_pull("up")
            pin.edges = "both"
        self._levels = (int(a.state), int(b.state))
        a.when_changed, b.when_changed = self._on_a, self._on_b
        self.due = 0.0

    def _on_a(self, _at: float, level: int) -> None:
        self._move_to((int(level), self._levels[1]))

    def _on_b(self, _at: float, level: int) -> None:
        self._move_to((self._levels[0], int(level)))

    def _move_to(self, levels: tuple[int, int]) -> None:
        self._quarters += (CYCLE.index(levels) - CYCLE.index(self._levels) + 1) % 4 - 1
        self._levels = levels
        if levels == CYCLE[0]:
            steps, self._quarters = round(self._quarters / 4), 0
            if steps:
                self._steps += steps
                self.refresh()

    def act(self, now: float) -> None:
        self.due = now + EVERY
        self.refresh()

    def refresh(self) -> None:
        self._report(float(self._steps))


class _Knob(Source):
    def __init__(self, a: Any, b: Any, goal: float) -> None:
        self._pins, self._position, self._goal = (a, b), 0, round(goal)
        self.due = 0.0

    def turn_to(self, value: float | None) -> None:
        self._goal = self._position if value is None else round(value)
        self.act(0.0)

    def act(self, now: float) -> None:
        up = self._goal > self._position
        leading, following = self._pins if up else self._pins[::-1]
        for _ in range(min(abs(self._goal - self._position), SIMULATED_STEPS_AT_ONCE)):
            leading.drive_low()
            following.drive_low()
            leading.drive_high()
            following.drive_high()
            self._position += 1 if up else -1
        self.due = math.inf if self._position == self._goal else now + 0.05
