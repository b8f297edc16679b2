"""Carries out what messages ask for, on a thread of its own, since the loop or the disk may be slow.

Only the newest request for each name waits, so a flood takes no memory.
"""

import threading
import time
from collections.abc import Callable
from functools import partial

from pi_neuron.errors import PiNeuronError
from pi_neuron.journal import log
from pi_neuron.loop import clock
from pi_neuron.service.service import Service
from pi_neuron.timing import NEVER

PAUSE = 0.01  # between rounds: each request costs the loop a tick
SHELF_LIFE = 2.0  # seconds; a request that has waited longer for the loop is dropped
# Each change of a setting writes to the SD card, so allow a burst of changes and then one in each interval.
WRITE_BURST, WRITE_INTERVAL = 60, 10.0


class Requests:
    def __init__(self, service: Service, on_done: Callable[[], None]) -> None:
        self._service, self._on_done = service, on_done
        inputs = service.config.inputs.items()
        self._setting_index = {name: i for i, (name, part) in enumerate(inputs) if part.is_setting}
        self._changed = threading.Condition()
        self._passing: dict[str, tuple[float | None, float]] = {}  # readings and overrides, with when each came
        self._settings: dict[str, float | None] = {}
        self._next_write = -NEVER

    def add(self, name: str, value: float | None) -> None:
        """Queue a request. None means no reading for an input, and ends the override of an output."""
        with self._changed:
            if name in self._setting_index:
                self._settings[name] = value
            else:
                self._passing[name] = value, clock.now()
            self._changed.notify()

    def serve(self) -> None:
        while True:
            with self._changed:
                while not (self._passing or (self._settings and clock.now() >= self._next_write)):
                    self._changed.wait(self._next_write - clock.now() if self._settings else None)
                passing, self._passing = self._passing, {}
                settings = self._settings_to_write()
            self._carry_out(passing, settings)
            self._on_done()
            time.sleep(PAUSE)

    def _settings_to_write(self) -> dict[str, float | None]:
        now = clock.now()
        if not self._settings or now < self._next_write:
            return {}
        present, wanted, self._settings = self._service.record.latest().inputs, self._settings, {}
        changes = {name: value for name, value in wanted.items() if value != present[self._setting_index[name]]}
        if changes:
            self._next_write = max(self._next_write, now - (WRITE_BURST - 1) * WRITE_INTERVAL) + WRITE_INTERVAL
        return changes

    def _carry_out(self, passing: dict[str, tuple[float | None, float]], settings: dict[str, float | None]) -> None:
        controls, outputs = self._service.controls, self._service.config.outputs
        oldest = clock.now() - SHELF_LIFE
        if readings := {
            name: value
            for name, (value, at) in passing.items()
            if name not in outputs and (at > oldest or value is None)
        }:
            _attempt(partial(controls.set_inputs, readings))
        for name, (value, at) in passing.items():
            if name in outputs and value is None:
                _attempt(partial(controls.end_override, name))
            elif name in outputs and value is not None and clock.now() - at < SHELF_LIFE:
                _attempt(partial(controls.override, name, value))
        if settings:
            _attempt(partial(controls.set_inputs, settings))


def _attempt(operation: Callable[[], object]) -> None:
    try:
        operation()
    except PiNeuronError as error:
        log.warning(f"mqtt: a message had no effect: {error}", extra={"topic": "mqtt request"})
