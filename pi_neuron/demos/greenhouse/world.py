"""A small, nearly empty seed box in the open, under a day that lasts minutes."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import cos, exp, expm1, tau
from random import Random

from pi_neuron.demos import world

DAY = 480.0  # seconds
HEAT_CAPACITY = 250.0  # J/K
WALL_LOSS, FAN_LOSS = 1.5, 8.0  # W/K
HEATER_POWER = 30.0  # W
HEATER_LAG = 4.0  # seconds
# Shares a second: of the air that is exchanged, and of the way to saturation that the soil makes up.
LEAK, FAN_EXCHANGE, EVAPORATION = 0.004, 0.08, 0.012
OUTSIDE_HUMIDITY = 0.8  # at the coldest hour


@dataclass(frozen=True)
class Weather:
    night: float = 9.0  # °C
    noon: float = 17.0
    sunshine: float = 25.0  # W into the box at noon


def saturation(temp: float) -> float:
    """The pressure of water vapour in hPa, by the Magnus formula."""
    return 6.112 * exp(17.62 * temp / (243.12 + temp))


class GreenhouseWorld(world.World):
    suggestion = ("Ask for 26 °C", "target", 26)

    def __init__(self, weather: Weather | None = None, inside: float = 25.0, seed: int = 0) -> None:
        half_fan = {"name": "fan", "scale": 0.5}
        self.experiment = ("Halve the fan's speed", [{"op": "replace", "path": "/outputs/1", "value": half_fan}])
        self.inside = inside
        self._weather = weather or Weather()
        self._hour = 16.5  # late enough that the fan and then the heater have work in the first minute
        self._vapour = 0.7 * saturation(inside)
        self._heat = self._fan = 0.0
        self._random = Random(seed)

    @property
    def sun(self) -> float:
        return max(-cos(tau * self._hour / 24), 0.0)

    @property
    def outside(self) -> float:
        night, noon = self._weather.night, self._weather.noon
        return night + (noon - night) * (1 - cos(tau * self._hour / 24)) / 2

    @property
    def humidity(self) -> float:
        return 100 * self._vapour / saturation(self.inside)

    def move(self, seconds: float, outputs: Mapping[str, float]) -> None:
        self._hour = (self._hour + 24 * seconds / DAY) % 24
        self._fan = outputs["fan"]
        self._heat -= (outputs["heater"] - self._heat) * expm1(-seconds / HEATER_LAG)
        gain = HEATER_POWER * self._heat + self._weather.sunshine * self.sun
        loss = (WALL_LOSS + FAN_LOSS * self._fan) * (self.inside - self.outside)
        self.inside += seconds * (gain - loss) / HEAT_CAPACITY

        most, outside = saturation(self.inside), OUTSIDE_HUMIDITY * saturation(self._weather.night)
        change = EVAPORATION * (most - self._vapour) + (LEAK + FAN_EXCHANGE * self._fan) * (outside - self._vapour)
        self._vapour = min(self._vapour + seconds * change, most)

    def measure(self) -> dict[str, float]:
        noise = self._random.gauss
        return {"temp": self.inside + noise(0, 0.02), "humidity": min(self.humidity + noise(0, 0.1), 100.0)}

    def scene(self) -> world.Scene:
        shown = {
            "hour": self._hour,
            "inside": self.inside,
            "outside": self.outside,
            "humidity": self.humidity,
            "sun": self.sun,
            "heat": self._heat,
            "fan": self._fan,
        }
        return {"kind": "greenhouse"} | {name: round(value, 2) for name, value in shown.items()}

    def score(self) -> str:
        return f"outside {self.outside:.0f}"
