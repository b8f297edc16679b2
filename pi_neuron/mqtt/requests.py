"""Carries out what messages ask for, on a thread of its own, since the loop or the disk may be slow.

Only the newest request for each name waits, so a flood takes no memory.
"""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from pi_neuron.errors import PiNeuronError, UnavailableError
from pi_neuron.journal import log
from pi_neuron.loop import clock
from pi_neuron.service.link import wait_for
from pi_neuron.service.service import Service
from pi_neuron.timing import NEVER

PAUSE = 0.01  # between rounds: each request costs the loop a tick
SHELF_LIFE = 2.0  # seconds; a request that has waited longer for the loop is dropped


class Requests:
    def __init__(self, service: Service, on_done: Callable[[], None]) -> None:
        self._service, self._on_done = service, on_done
        self._settings = service.controls.settings
        self._changed = threading.Condition()
        self._passing: dict[str, tuple[float | None, float]] = {}  # readings and overrides, with when each came
        self._expiries: dict[str, float] = {}  # of readings that were already old, which the loop would keep too long

    def add(self, name: str, value: float | None, lasts: float = NEVER) -> None:
        """Queue a request. None means no reading for an input, and ends the override of an output."""
        with self._changed:
            if name in self._settings.values and value is not None:
                self._service.controls.touched.add(name)
                self._settings.offer(name, value)
            else:
                self._passing[name] = value, clock.now()
                self._expiries[name] = clock.now() + lasts
            self._changed.notify()

    def serve(self) -> None:
        while True:
            self._carry_out(self._next_round())
            if clock.now() >= self._settings.flush_due and (answer := self._settings.flush()):
                with suppress(UnavailableError):  # it is saved, so the next loop gets it
                    wait_for(answer)
            self._on_done()
            time.sleep(PAUSE)

    def _next_round(self) -> dict[str, tuple[float | None, float]]:
        """Wait until there is something to do, and take the readings and overrides."""
        with self._changed:
            while not self._passing:
                due = min([self._settings.flush_due, *self._expiries.values()])
                if clock.now() >= due:
                    break
                self._changed.wait(min(due - clock.now(), threading.TIMEOUT_MAX))
            for name in [name for name, expiry in self._expiries.items() if clock.now() >= expiry]:
                self.add(name, None)
            passing, self._passing = self._passing, {}
            return passing

    def _carry_out(self, passing: dict[str, tuple[float | None, float]]) -> None:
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


def _attempt(operation: Callable[[], object]) -> None:
    try:
        operation()
    except PiNeuronError as error:
        log.warning(f"mqtt: a message had no effect: {error}", extra={"topic": "mqtt request"})
