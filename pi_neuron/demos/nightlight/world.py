"""Dusk and dawn, over and over."""

from collections.abc import Mapping
from math import cos, tau

from pi_neuron.demos import world

DAY = 20.0  # seconds
DARKEST, BRIGHTEST = 0.03, 0.9  # what the divider gives


class NightlightWorld(world.World):
    suggestion = ("Cover the sensor", "light", 0.05)

    def __init__(self) -> None:
        self.experiment = ("Turn the dimmer into a switch", [{"op": "replace", "path": "/layers/0/gain", "value": 50}])
        self._hour = 16.0

    @property
    def daylight(self) -> float:
        return (1 - cos(tau * self._hour / 24)) / 2

    def move(self, seconds: float, outputs: Mapping[str, float]) -> None:
        self._hour = (self._hour + 24 * seconds / DAY) % 24

    def measure(self) -> dict[str, float]:
        return {"light": DARKEST + (BRIGHTEST - DARKEST) * self.daylight}

    def scene(self) -> world.Scene:
        return {"kind": "nightlight", "hour": round(self._hour, 2), "daylight": round(self.daylight, 3)}
