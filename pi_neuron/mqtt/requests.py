"""Carries out what messages ask for, on a thread of its own, since the loop or the disk may be slow.

Only the newest request for each name waits, so a flood takes no memory.
"""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from pi_neuron.errors import PiNeuronError, UnavailableError
from pi_neuron.journal import log
from pi_neuron.loop import clock
from pi_neuron.service.link import wait_for
from pi_neuron.service.service import Service
from pi_neuron.timing import NEVER

PAUSE = 0.01  # seconds between batches, since each request costs the loop an extra tick
SHELF_LIFE = 2.0  # seconds; a request that has waited longer for the loop is dropped


class _Request(NamedTuple):
    """A reading or an override. Its times are monotonic."""

    value: float | None
    arrived: float
    expires: float = NEVER


class Requests:
    def __init__(self, service: Service, on_done: Callable[[], None]) -> None:
        self._service, self._on_done = service, on_done
        self._settings = service.controls.settings
        self._changed = threading.Condition()
        self._waiting: dict[str, _Request] = {}

    def add(self, name: str, value: float | None, lasts: float = NEVER) -> None:
        """Queue a request. None means no reading for an input, and ends the override of an output."""
        with self._changed:
            if name in self._settings.values and value is not None:
                self._service.controls.touched.add(name)
                self._settings.offer(name, value)
            else:
                self._waiting[name] = _Request(value, clock.now(), clock.now() + lasts)
            self._changed.notify()

    def serve(self) -> None:
        while True:
            self._carry_out(self._next_round())
            if clock.now() >= self._settings.flush_due and (answer := self._settings.flush()):
                with suppress(UnavailableError):  # it is saved, so the next loop gets it
                    wait_for(answer)
            self._on_done()
            time.sleep(PAUSE)

    def _next_round(self) -> dict[str, _Request]:
        """Wait until there is something to do, and take the readings and overrides."""
        with self._changed:
            while not self._waiting:
                due = self._settings.flush_due
                if clock.now() >= due:
                    break
                self._changed.wait(min(due - clock.now(), threading.TIMEOUT_MAX))
            waiting, self._waiting = self._waiting, {}
        now = clock.now()
        return {name: each for name, each in waiting.items() if each.value is None or now - each.arrived < SHELF_LIFE}

    def _carry_out(self, requests: dict[str, _Request]) -> None:
        controls, outputs = self._service.controls, self._service.config.outputs
        if readings := {name: each for name, each in requests.items() if name not in outputs}:
            values = {name: each.value for name, each in readings.items()}
            expiries = {name: each.expires for name, each in readings.items()}
            _attempt(partial(controls.set_inputs, values, expiries=expiries))
        for name, (value, arrived, _) in requests.items():
            if name in outputs and value is None:
                _attempt(partial(controls.end_override, name))
            elif name in outputs and value is not None and clock.now() - arrived < SHELF_LIFE:
                _attempt(partial(controls.override, name, value))


def _attempt(operation: Callable[[], object]) -> None:
    try:
        operation()
    except PiNeuronError as error:
        log.warning(f"mqtt: a message had no effect: {error}", extra={"topic": "mqtt request"})
