"""The true plants of the tuning benchmark, each with its config, its recording and its scored run."""

import contextlib
import io
import random
import tomllib
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from math import inf, pi, sin, sqrt

import tclab

from pi_neuron.config.load import parse_config
from pi_neuron.config.schema import Config
from pi_neuron.simulation.closed_loop import Leg

MINUTE, HOUR, DAY = 60, 3600, 86_400
SUBSTEPS = 4


@dataclass(frozen=True)
class Case:
    """A plant, and how it is tried. The last item of its state is what the sensor measures."""

    outputs: dict[str, tuple[int, str]]  # which way each one pushes the reading, and its options in TOML
    start: Sequence[float]
    rates: Callable[..., Sequence[float]] | None  # of the state, from the plant, its state and the outputs' levels
    step: float  # seconds between readings
    noise: float
    resolution: float
    band: float  # of the thermostat and the relay test
    valid: tuple[float, float]  # for the set-point
    programme: Sequence[Leg]  # a lasting load comes on halfway through its last leg
    step_test: Sequence[tuple[float, float]] = ()  # the drive, from -1 to 1, and for how long
    thermostat_days: Sequence[Leg] = ()  # recorded in place of a step test
    warm_up: float = 0.0  # seconds of the programme that are not scored
    dead_time: float = 0.0
    using: Sequence[str] = ()
    compressor: bool = False
    kept_aside: bool = False  # from the work on the tuner, to show whether that was fitted to the others
    directions: dict[str, int] = field(init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "directions", {name: sign for name, (sign, _) in self.outputs.items()})

    @property
    def toml(self) -> str:
        text = f'[loop]\nrate = {1 / self.step}\nwatchdog = "{max(1, 5 * self.step):g}s"\n'
        text += "".join(f'[inputs.{name}]\ntype = "remote"\n' for name in ("reading", *self.using))
        text += f'[inputs.target]\ntype = "setting"\ninitial = {self.valid[0]}\nvalid = {list(self.valid)}\n'
        text += "".join(f"[outputs.{name}]\n{options}\n" for name, (_, options) in self.outputs.items())
        if len(self.outputs) == 2:
            text += f'[[interlocks]]\noutputs = {list(self.outputs)}\nwait = "10s"\n'
        return (
            text + f'[[goals]]\nhold = "reading"\nat = "target"\nwith = {list(self.outputs)}\nusing = {[*self.using]}\n'
        )

    @cached_property
    def config(self) -> Config:
        return parse_config(tomllib.loads(self.toml))

    def plant(self, seed: int, mass: float = 1.0, load_from: float = inf) -> "Equations":
        return (Equations if self.rates else Board)(self, seed, mass, load_from)


class Equations:
    """Integrates a case's equations. They may read `mass`, `load` (0 or 1), `time` and the weather from it."""

    def __init__(self, case: Case, seed: int, mass: float, load_from: float) -> None:
        self.case, self.mass, self._load_from = case, mass, load_from
        self.intervals = dict.fromkeys(("reading", *case.using), case.step)
        self.time, self._state, self._random = 0.0, list(case.start), random.Random(seed)
        self._on_the_way = deque([[0.0] * len(case.outputs)] * round(case.dead_time / case.step))
        self._phases = [self._random.uniform(0, 2 * pi) for _ in range(4)]

    @property
    def held(self) -> float:
        return self._state[-1]

    @property
    def load(self) -> bool:
        return self.time >= self._load_from

    @property
    def outside(self) -> float:
        """In °C: day and night, and fronts that pass."""
        return 4 + 4 * sin(2 * pi * (self.time / DAY - 0.375)) + 3 * self._wave(0, 3.7 * DAY) + self._wave(1, 0.6 * DAY)

    @property
    def sun(self) -> float:
        """In W/m², through clouds."""
        clear = 0.6 + 0.25 * self._wave(2, 2.3 * DAY) + 0.15 * self._wave(3, 5 * HOUR)
        return 600 * clear * max(0.0, sin(2 * pi * (self.time / DAY - 0.25)) - 0.3)

    def read(self, name: str) -> float:
        if name != "reading":
            return round(getattr(self, name), 1)
        value, resolution = self._random.gauss(self.held, self.case.noise), self.case.resolution
        return round(value / resolution) * resolution if resolution else value

    def advance(self, seconds: float, levels: Mapping[str, float]) -> None:
        self._on_the_way.append([levels[name] for name in self.case.outputs])
        arrived, part = self._on_the_way.popleft(), seconds / SUBSTEPS
        for _ in range(SUBSTEPS):
            rates = self.case.rates(self, *self._state, *arrived)
            self._state = [value + part * rate for value, rate in zip(self._state, rates, strict=True)]
        self.time += seconds

    def _wave(self, index: int, period: float) -> float:
        return sin(2 * pi * self.time / period + self._phases[index])


class Board(Equations):
    """The simulator in the package `tclab`. More mass slows its clock, and the load is a room that is 6 °C colder."""

    def __init__(self, case: Case, seed: int, mass: float, load_from: float) -> None:
        super().__init__(case, seed, mass, load_from)
        random.seed(seed)  # its noise comes from the shared generator
        with contextlib.redirect_stdout(io.StringIO()):
            self._lab = tclab.TCLabModel(synced=False)
        self._lab.tlast = 0.0

    @property
    def held(self) -> float:
        return self._lab._T1 - self.case.resolution / 2  # its sensor rounds down, which no controller can know

    def read(self, name: str) -> float:
        return self._lab.T1

    def advance(self, seconds: float, levels: Mapping[str, float]) -> None:
        self._lab.Q1(100 * levels["heater"])
        self._lab.Ta = 21 - 6 * self.load
        self.time += seconds
        self._lab.update(self.time / self.mass)


def kettle(plant, element, water, probe, heater):
    """Five litres and 2 kW. The load is the lid coming off."""
    loss = (12 + 5 * plant.load) * (water - 20)
    return (2000 * heater - element) / 40, (element - loss) / (20_900 * plant.mass), (water - probe) / 10


def tanks(plant, upper, lower, pump):
    """Two tanks of 30 cm², whose outflows go with the root of their levels in cm. The load is a leak."""
    between, out = 6 * sqrt(max(upper, 0)), (6 + 0.8 * plant.load) * sqrt(max(lower, 0))
    return (35 * pump - between) / (30 * plant.mass), (between - out) / (30 * plant.mass)


def boiler(plant, element, water, heater):
    """Fifty litres and 3 kW, so well insulated that it nearly integrates. The load is a trickle of cold water."""
    loss = (6 + 12 * plant.load) * (water - 18)
    return (3000 * heater - element) / 90, (element - loss) / (209_000 * plant.mass)


def incubator(plant, mat, air, heater):
    """A box with a 40 W mat, and a sensor that reads in half degrees. The load is a colder room."""
    return (40 * heater - mat) / 100, (mat - 1.2 * (air - 20 + 4 * plant.load)) / (1400 * plant.mass)


def duct(plant, coil, air, heater):
    """Air through a 600 W coil, with a noisy thermocouple downstream. The load is colder air."""
    return (600 * heater - 12 * (coil - 20 + 6 * plant.load)) / (720 * plant.mass), (coil - air) / 8


def fridge(plant, plate, air, compressor):
    """A compressor that takes out 90 W, in a kitchen that warms by day. The load is a warmer kitchen."""
    kitchen = 21 + sin(2 * pi * plant.time / DAY) + 5 * plant.load
    return (90 * compressor - plate) / 400, (1.8 * (kitchen - air) - plate) / (16_000 * plant.mass)


def floor(plant, slab, room, heater):
    """A slab with 4 kW in it, under a room with 2 m² of window to the sun. The load is a vent left open."""
    rising, loss = 500 * (slab - room), (110 + 20 * plant.load) * (room - plant.outside)
    return (4000 * heater - rising) / (4e6 * plant.mass), (rising + 2 * plant.sun - loss) / (2.5e6 * plant.mass)


def chamber(plant, warmth, chill, air, heater, cooler):
    """A 60 W heater, and a slower Peltier cooler of 35 W. The load is a colder room."""
    flow = warmth - chill - 1.5 * (air - 21 + 5 * plant.load)
    return (60 * heater - warmth) / 30, (35 * cooler - chill) / 50, flow / (900 * plant.mass)


def motor(plant, current, speed, drive):
    """A 12 V motor of 2 Ω with a flywheel and friction, in rad/s. The load is a brake."""
    torque = 0.03 * current - 2e-5 * speed - (0.004 + 0.02 * plant.load) * min(1.0, speed / 5)
    return (12 * drive - 2 * current - 0.03 * speed) / 0.02, torque / (2e-4 * plant.mass)


def oven(plant, element, wall, air, probe, heater):
    """Four lags in a row. The load is a door ajar."""
    heated = 20 + 260 * heater - 25 * plant.load
    return (heated - element) / 90, (element - wall) / (300 * plant.mass), (wall - air) / 70, (air - probe) / 40


def fan(plant, flow, sink, chip, speed):
    """A heat sink that sheds 30 W, the better the more air passes. The load is 5 W more."""
    shed = (0.5 + 1.5 * max(flow, 0) ** 0.8) * (sink - 25)
    return (speed - flow) / 3, (30 + 5 * plant.load - shed) / (150 * plant.mass), (sink + 5 - chip) / 6


def hotend(plant, block, thermistor, heater):
    """A printer's 40 W block, which also radiates. The load is the part fan."""
    loss = (0.07 + 0.025 * plant.load) * (block - 22) + 6e-11 * ((block + 273) ** 4 - 295**4)
    return (40 * heater - loss) / (14 * plant.mass), (block - thermistor) / 5


def shed(plant, oil, air, heater):
    """An oil-filled radiator of 1.5 kW on a relay. The load is a colder night."""
    return (1500 * heater - oil) / 600, (oil - 45 * (air - 5 + 4 * plant.load)) / (200_000 * plant.mass)


def funnel(plant, flow, level, pump):
    """A tank that widens upwards, to ten times its area at the bottom. The load is a leak."""
    out = (6 + plant.load) * sqrt(max(level, 0))
    return (pump - flow) / 4, (60 * flow - out) / ((40 + 0.25 * level**2) * plant.mass)


def smoker(plant, fire, pit, probe, fan):
    """A charcoal fire that grows with the root of its air, and never goes out. The load is wind."""
    heated = 20 + 190 * fire - 15 * plant.load
    return (0.15 + 0.85 * sqrt(fan) - fire) / 150, (heated - pit) / (200 * plant.mass), (pit - probe) / 25


def shower(plant, mixed, water, valve):
    """A mixing valve before a pipe whose dead time is longer than its lags. The load is colder water."""
    return (12 + 45 * valve - 4 * plant.load - mixed) / (3 * plant.mass), (mixed - water) / 2


def chiller(plant, flow, wort, probe, valve):
    """Hot wort through a heat exchanger, whose cooling water has an equal-percentage valve. The load is hotter wort."""
    taken = 3 * flow * (wort - 12)
    return (12 ** (valve - 1) - flow) / 6, (70 + 8 * plant.load - wort - taken) / (90 * plant.mass), (wort - probe) / 8


def hotplate(plant, element, plate, board, heater):
    """A 400 W plate for soldering, with a circuit board on it. The load is a draught."""
    loss = (1.1 + 0.3 * plant.load) * (plate - 22) + 1.5e-9 * ((plate + 273) ** 4 - 295**4)
    return (400 * heater - element) / 18, (element - loss) / (320 * plant.mass), (plate - board) / 22


def cellar(plant, coil, humidity, compressor):
    """A dehumidifier, which takes out less as the air dries. The load is damper walls."""
    seeping = 85 + 6 * plant.load - humidity
    return (compressor - coil) / 240, (seeping - 2.2 * coil * (humidity - 25)) / (20_000 * plant.mass)


def legs(seconds: float, *set_points: float) -> list[Leg]:
    """The last is twice as long, to leave time for the load."""
    return [*(Leg(each, seconds) for each in set_points[:-1]), Leg(set_points[-1], 2 * seconds)]


def steps(seconds: float, *drives: float) -> list[tuple[float, float]]:
    return [(0.0, seconds / 10), *((drive, seconds) for drive in drives)]


def relay(min_on: str, min_off: str, kind: str = "relay") -> str:
    return f'type = "{kind}"\npin = 17\nactive_low = false\nmin_on = "{min_on}"\nmin_off = "{min_off}"\n'


PWM = 'type = "pwm"\npin = 18'
HEATER = {"heater": (1, PWM)}
PULSED = {"heater": (1, relay("500ms", "500ms", "slow_pwm") + 'period = "10s"')}

# fmt: off
CASES = {
    "tclab": Case(
        HEATER, [21], None, step=2, noise=0.043, resolution=0.3223, band=0.5, valid=(25, 70),
        programme=legs(600, 45, 35, 55), step_test=steps(500, 0.7, 0.2, 0.5),
    ),
    "kettle": Case(
        PULSED, [0, 20, 20], kettle, step=4, noise=0.02, resolution=0.0625, band=0.5, valid=(30, 90), dead_time=20,
        programme=legs(1200, 55, 48, 70), step_test=steps(700, 0.6, 0, 0.4),
    ),
    "tanks": Case(
        {"pump": (1, PWM)}, [0, 0], tanks, step=1, noise=0.05, resolution=0, band=0.4, valid=(4, 24),
        programme=legs(300, 12, 6, 18), step_test=steps(300, 0.5, 0.75, 0.4, 0.6),
    ),
    "boiler": Case(
        PULSED, [0, 18], boiler, step=10, noise=0.02, resolution=0.0625, band=0.5, valid=(30, 75), dead_time=30,
        programme=legs(HOUR, 40, 50, 60), step_test=steps(1500, 0.8, 0, 0.5, 0),
    ),
    "incubator": Case(
        HEATER, [0, 20], incubator, step=10, noise=0.05, resolution=0.5, band=1, valid=(25, 42), dead_time=20,
        programme=legs(HOUR, 32.2, 28, 37.6), step_test=steps(2400, 0.7, 0.2, 0.5),
    ),
    "duct": Case(
        HEATER, [20, 20], duct, step=1, noise=0.5, resolution=0.25, band=2, valid=(25, 60), dead_time=4,
        programme=legs(300, 40, 30, 50), step_test=steps(200, 0.7, 0.2, 0.5),
    ),
    "fridge": Case(
        {"compressor": (-1, relay("3m", "5m"))}, [30, 5], fridge, step=20, noise=0.02, resolution=0.0625, band=2,
        valid=(1, 10), dead_time=40, compressor=True,
        programme=legs(4 * HOUR, 4, 6, 3), warm_up=2 * HOUR, thermostat_days=[Leg(4, DAY)],
    ),
    "floor": Case(
        HEATER, [23, 19.5], floor, step=100, noise=0.02, resolution=0.0625, band=0.5, valid=(16, 23), dead_time=600,
        using=("outside", "sun"), programme=[Leg(20, 4 * DAY)], warm_up=DAY, thermostat_days=[Leg(20, 6 * DAY)],
    ),
    "chamber": Case(
        HEATER | {"cooler": (-1, 'type = "pwm"\npin = 19')}, [0, 0, 21], chamber, step=4, noise=0.02,
        resolution=0.0625, band=0.5, valid=(8, 45), dead_time=8,
        programme=legs(1200, 35, 12, 24), step_test=steps(700, 0.6, 0, -0.8, 0, 0.3),
    ),
    "motor": Case(
        {"drive": (1, PWM)}, [0, 0], motor, step=0.02, noise=1, resolution=0, band=5, valid=(40, 300), dead_time=0.02,
        programme=legs(3, 200, 100, 250), step_test=steps(2, 0.7, 0.3, 0.5),
    ),
    "oven": Case(
        PULSED, [20] * 4, oven, step=10, noise=0.2, resolution=0.25, band=2, valid=(60, 220),
        programme=legs(HOUR, 150, 110, 190), step_test=steps(1500, 0.7, 0.3, 0.5),
    ),
    "fan": Case(
        {"fan": (-1, PWM)}, [0, 85, 90], fan, step=2, noise=0.2, resolution=0.1, band=1, valid=(50, 70),
        programme=legs(600, 55, 65, 52), step_test=steps(500, 0.4, 0.8, 0.2, 0.5),
    ),
    "hotend": Case(
        HEATER, [22, 22], hotend, step=0.5, noise=0.15, resolution=0, band=2, valid=(150, 260), dead_time=1,
        programme=legs(200, 200, 180, 240), step_test=steps(250, 0.5, 0.25, 0.45),
    ),
    "shed": Case(
        {"heater": (1, relay("1m", "1m"))}, [500, 16], shed, step=20, noise=0.03, resolution=0.1, band=1,
        valid=(10, 24), dead_time=60, programme=legs(3 * HOUR, 18, 15, 20), warm_up=1.5 * HOUR,
        thermostat_days=[Leg(19, DAY / 2), Leg(16, DAY / 2)],
    ),
    "funnel": Case(
        {"pump": (1, PWM)}, [0, 0], funnel, step=1, noise=0.1, resolution=0, band=0.5, valid=(8, 40), dead_time=3,
        programme=legs(600, 20, 12, 32), step_test=steps(600, 0.5, 0.35, 0.6),
    ),
    "smoker": Case(
        {"fan": (1, PWM)}, [0.15, 48, 48], smoker, step=5, noise=0.5, resolution=0.25, band=3, valid=(90, 170),
        dead_time=20, programme=legs(2400, 120, 105, 150), step_test=steps(1200, 0.4, 0.1, 0.3),
    ),
    "shower": Case(
        {"valve": (1, PWM)}, [12, 12], shower, step=0.5, noise=0.1, resolution=0, band=1, valid=(25, 45), dead_time=8,
        programme=legs(150, 38, 30, 42), step_test=steps(60, 0.7, 0.3, 0.5),
    ),
    "chiller": Case(
        {"valve": (-1, PWM)}, [1 / 12, 58.4, 58.4], chiller, step=1, noise=0.1, resolution=0.0625, band=1,
        valid=(32, 52), dead_time=5, kept_aside=True,
        programme=legs(400, 40, 48, 35), step_test=steps(300, 0.7, 0.3, 0.55),
    ),
    "hotplate": Case(
        {"heater": (1, relay("100ms", "100ms", "slow_pwm") + 'period = "2s"')}, [0, 22, 22], hotplate, step=2,
        noise=0.3, resolution=0.25, band=2, valid=(80, 220), dead_time=2, kept_aside=True,
        programme=legs(700, 150, 120, 200), step_test=steps(600, 0.6, 0.2, 0.45),
    ),
    "cellar": Case(
        {"compressor": (-1, relay("3m", "5m"))}, [0.3, 60], cellar, step=30, noise=0.15, resolution=0.1, band=5,
        valid=(50, 70), dead_time=60, compressor=True, kept_aside=True,
        programme=legs(6 * HOUR, 58, 64, 54), warm_up=2 * HOUR, thermostat_days=[Leg(60, DAY), Leg(55, DAY)],
    ),
}
# fmt: on
