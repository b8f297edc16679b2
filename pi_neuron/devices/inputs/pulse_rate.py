"""Pulses a second on one pin: a flow meter, a fan's tachometer, an anemometer."""

import time
from bisect import bisect_left
from collections import deque
from typing import Any, Self

from pydantic import Field, model_validator

from pi_neuron.devices.board.board import Board
from pi_neuron.devices.drawing import Drawing
from pi_neuron.devices.driver import Report, Source, Stimulus
from pi_neuron.devices.inputs.digital import PulledInput
from pi_neuron.errors import InvalidError
from pi_neuron.validation import PositiveDuration

FASTEST = 10_000.0  # pulses a second
MOST_PULSES = 1024  # enough for any average
EVERY = 0.1


class PulseRateInput(PulledInput):
    window: PositiveDuration = 1.0
    pulses_per_unit: float = Field(1.0, ge=1e-9, le=1e9)
    max_age: PositiveDuration | None = 2.0
    unit: str | None = Field("1/s", max_length=32)

    @model_validator(mode="after")
    def _times_are_long_enough(self) -> Self:
        for option, seconds in (("window", self.window), ("max_age", self.max_age)):
            if seconds and seconds <= EVERY:
                raise InvalidError(
                    option, f"found {seconds:g}s", f"it must be over {EVERY:g}s, the time between readings"
                )
        return self

    @property
    def part_range(self) -> tuple[float, float]:
        return 0.0, FASTEST / self.pulses_per_unit

    @property
    def typical_value(self) -> float:
        return 0.0

    def wiring_drawing(self) -> Drawing:
        return Drawing("pulse_counter", pull=self.pull)

    def open(self, board: Board, report: Report) -> Source:
        return _Counter(self, self.claim(board), report)

    def simulate(self, board: Board) -> Stimulus:
        wheel = _Wheel(self, board.factory.pin(self.pin))
        board.moving_parts.append(wheel)
        return wheel.spin


class _Counter(Source):
    def __init__(self, part: PulseRateInput, pin: Any, report: Report) -> None:
        self._part, self._report = part, report
        self._stamps = deque[float](maxlen=MOST_PULSES)  # by the kernel's clock
        self._last_heard = 0.0  # by ours
        pin.edges = "falling"
        pin.when_changed = self._on_edge
        self.due = 0.0

    def _on_edge(self, at: float, _level: int) -> None:
        self._last_heard = time.monotonic()
        self._stamps.append(at)

    def act(self, now: float) -> None:
        self.due = now + EVERY
        self.refresh()

    def refresh(self) -> None:
        window, stamps, rate = self._part.window, list(self._stamps), 0.0
        if stamps:
            silence = time.monotonic() - self._last_heard
            del stamps[: bisect_left(stamps, stamps[-1] + silence - window)]
        if len(stamps) > 1 and stamps[-1] > stamps[0]:
            # Use the pulses' spacing, which is more exact. Their count caps it, so a short burst is not a high rate.
            rate = (len(stamps) - 1) / (stamps[-1] - stamps[0])
            if len(stamps) < MOST_PULSES:
                rate = min(rate, (len(stamps) + 1) / window)
        self._report(round(rate, 4) / self._part.pulses_per_unit)


class _Wheel(Source):
    """A simulated source of pulses. It sends them in batches, each pulse with its own timestamp."""

    def __init__(self, part: PulseRateInput, pin: Any) -> None:
        self._part, self._pin = part, pin
        self._rate = self._stamp = self._sent_until = 0.0
        self._first: float | None = part.first_simulated_value  # the rate to start at, once the input is open
        self.due = 0.0

    def spin(self, value: float | None) -> None:
        """Set the rate, and send a whole window of pulses, so that the reading follows at once."""
        self._first = None
        self._rate = min(max((value or 0.0) * self._part.pulses_per_unit, 0.0), 2 * FASTEST)
        self._stamp += 2 * self._part.window
        self._pin.pulse(self._stamp, self._stamp)
        now = time.monotonic()
        self._sent_until = now - self._part.window
        self.act(now)

    def act(self, now: float) -> None:
        if self._first is not None:
            self.spin(self._first)
        self.due = now + EVERY / 2
        if self._rate:
            count = max(int((now - self._sent_until) * self._rate), 0)
            self._sent_until += count / self._rate
            for _ in range(min(count, MOST_PULSES)):
                self._stamp += 1 / self._rate
                self._pin.pulse(self._stamp, self._stamp)
