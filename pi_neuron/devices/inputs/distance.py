"""The HC-SR04 ultrasonic range finder. Echoes are timed by the kernel's stamps, so a busy processor adds no error."""

import time
from collections import deque
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Self

from pydantic import Field, model_validator

from pi_neuron.devices.board.board import Board
from pi_neuron.devices.board.claims import sensor_pin
from pi_neuron.devices.drawing import Drawing
from pi_neuron.devices.driver import Driver, Report, Source, Stimulus
from pi_neuron.devices.header import FIXED_PULL_UP, Pin
from pi_neuron.devices.sampled_input import PeriodicInput
from pi_neuron.errors import InvalidError, UnavailableError
from pi_neuron.validation import PositiveDuration

METRES_PER_SECOND_OF_ECHO = 343.0 / 2
TRIGGER_PULSE = 12e-6
QUIET_AFTER = 0.06  # by then a ping has died away
NOTHING_IN_RANGE = 0.038  # the pulse of a sensor that hears no echo
LONGEST_PULSE = 0.3  # some clones wait 0.2 s


class DistanceInput(PeriodicInput):
    trigger: Pin
    echo: Pin
    max_distance: float = Field(4.0, gt=0, le=6)
    every: PositiveDuration = QUIET_AFTER
    unit: str | None = Field("m", max_length=32)

    @model_validator(mode="after")
    def _echo_can_rest_low(self) -> Self:
        if self.echo in FIXED_PULL_UP:
            raise InvalidError("echo", f"GPIO{self.echo} has a fixed pull-up", "use another pin")
        return self

    @property
    def part_range(self) -> tuple[float, float]:
        return 0.0, self.max_distance

    def pins(self) -> dict[str, int]:
        return {"trigger": self.trigger, "echo": self.echo}

    def check_conflicts(self, parts: Collection[Driver]) -> None:
        # Distance sensors take turns to ping, so each one that is added lengthens the wait between readings.
        count = sum(isinstance(part, DistanceInput) for part in parts)
        longest = round(max(self.every, QUIET_AFTER) + (count - 1) * QUIET_AFTER, 6)
        if self.max_age is not None and self.max_age <= longest:
            found = f"{self.max_age:g}s runs out between two readings: distance sensors take turns of {QUIET_AFTER:g}s"
            raise InvalidError("max_age", found, f"with {count}, make it more than {longest:g}s")

    def wiring_drawing(self) -> Drawing:
        return Drawing("distance")

    def open(self, board: Board, report: Report) -> Source:
        return _Sonar(self, board, report)

    def simulate(self, board: Board) -> Stimulus:
        echo = board.factory.pin(self.echo)
        metres: float | None = self.first_simulated_value

        def answer(level: float) -> None:
            if not level and metres is not None:
                echo.pulse(0.0, min(max(metres, 0.0) / METRES_PER_SECOND_OF_ECHO, NOTHING_IN_RANGE))

        def place(value: float | None) -> None:
            nonlocal metres
            metres = value

        board.factory.pin(self.trigger).connect(answer)
        return place


@dataclass
class _Air:
    """The queue in which distance sensors take turns, so that none hears another's ping."""

    quiet_at: float = 0.0
    queue: deque["_Sonar"] = field(default_factory=deque)


class _Sonar(Source):
    def __init__(self, part: DistanceInput, board: Board, report: Report) -> None:
        self._part, self._report = part, report
        self._air: _Air = board.shared.setdefault(_Air, _Air())
        self._awaited = False
        self._rose_at: float | None = None
        self._trigger, self._echo = sensor_pin(board, part.trigger), sensor_pin(board, part.echo)
        self._trigger.output_with_state(0)
        self._echo.input_with_pull("down")
        self._echo.edges = "both"
        self._echo.when_changed = self._on_edge
        self.due = 0.0

    def act(self, now: float) -> None:
        air = self._air
        if self not in air.queue:
            air.queue.append(self)
        if now >= air.quiet_at and air.queue[0] is self:
            air.queue.popleft()
            air.quiet_at, self.due = now + QUIET_AFTER, now + self._part.every
            self.refresh()
        else:
            self.due = air.quiet_at

    def refresh(self) -> None:
        if self._echo.state:
            self._complain("the echo line stays high")
            return
        if self._awaited:
            self._complain("no pulse follows the trigger")
        self._awaited = True
        self._trigger.state = 1
        until = time.perf_counter() + TRIGGER_PULSE
        while time.perf_counter() < until:  # far shorter than any sleep
            pass
        self._trigger.state = 0

    def _on_edge(self, at: float, level: int) -> None:
        rose_at, self._rose_at = self._rose_at, at if level and self._awaited else None
        if level:
            self._awaited = False
        elif rose_at is not None and 0 <= at - rose_at < LONGEST_PULSE:
            self._report(min(round((at - rose_at) * METRES_PER_SECOND_OF_ECHO, 4), self._part.max_distance))

    def _complain(self, found: str) -> None:
        self._report(UnavailableError(f"GPIO{self._part.echo}", found, "check the sensor's wiring and its 5 V"))
