"""A kettle that is far quicker than a real one, so that tuning it takes a minute or two."""

from collections import deque
from collections.abc import Mapping
from math import expm1
from random import Random

from pi_neuron.demos import world

ROOM, BOILING = 20.0, 100.0  # °C
FULL_HEAT = 160.0  # how far above the room full power would hold it, if water did not boil
# In seconds: the water's and the element's lags, and the time that warm water takes to reach the probe.
WATER_LAG, ELEMENT_LAG, DEAD_TIME = 120.0, 2.0, 1.5


class KettleWorld(world.World):
    suggestion = ("Ask for 70 °C", "target", 70)

    def __init__(self, water: float = 45.0, seed: int = 0) -> None:
        soften = [{"op": "replace", "path": "/layers/0/gain", "value": 0.02}]
        self.experiment = ("Soften the thermostat, which then settles off its target", soften)
        self.water = water
        self._element = self._time = 0.0
        self._on_the_way = deque([(0.0, water)])  # the water's temperature, and when that reaches the probe
        self._random = Random(seed)

    @property
    def probe(self) -> float:
        return self._on_the_way[0][1]

    def move(self, seconds: float, outputs: Mapping[str, float]) -> None:
        self._time += seconds
        self._element -= (outputs["heater"] - self._element) * expm1(-seconds / ELEMENT_LAG)
        self.water -= (ROOM + FULL_HEAT * self._element - self.water) * expm1(-seconds / WATER_LAG)
        self.water = min(self.water, BOILING)
        self._on_the_way.append((self._time + DEAD_TIME, self.water))
        while self._on_the_way[1][0] <= self._time:
            self._on_the_way.popleft()

    def measure(self) -> dict[str, float]:
        return {"temp": self.probe + self._random.gauss(0, 0.02)}

    def scene(self) -> world.Scene:
        shown = {"water": self.water, "probe": self.probe, "room": ROOM, "element": self._element}
        return {"kind": "kettle"} | {name: round(value, 2) for name, value in shown.items()}
