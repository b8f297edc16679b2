"""Warnings about messages, with their repeats limited to spare the SD card."""

from pi_neuron.journal import log
from pi_neuron.loop import clock
from pi_neuron.timing import NEVER

INTERVAL = 600.0


class Complaints:
    def __init__(self) -> None:
        self._logged_at: dict[tuple[str, str], float] = {}

    def __call__(self, name: str, kind: str, text: str) -> None:
        if clock.now() >= self._logged_at.get((name, kind), -NEVER) + INTERVAL:
            self._logged_at[name, kind] = clock.now()
            log.warning(f"mqtt: {text}")
