"""How well this machine keeps a rate with a config's guards and a model. No pin is touched."""

import random
import time
from dataclasses import dataclass

from pi_neuron.config.schema import Config
from pi_neuron.control.binding import BoundModel
from pi_neuron.control.engine import Engine
from pi_neuron.devices.driver import Input
from pi_neuron.timing import TickGrid

PATTERNS = 64


@dataclass(frozen=True)
class Pace:
    busy: float  # the share of a core
    late_p99: float
    missed: float  # the share of ticks


class TickBench:
    def __init__(self, config: Config, bound: BoundModel) -> None:
        self._engine = Engine(config, time.monotonic())
        self._engine.load(bound)
        chance = random.Random(0)
        sensors = [(index, part) for index, part in enumerate(config.inputs.values()) if not part.derived_from]
        self._patterns = [[(index, _any_reading(part, chance)) for index, part in sensors] for _ in range(PATTERNS)]

    def run(self, rate: float, seconds: float) -> Pace:
        lateness, missed = list[float](), 0
        started, used = time.monotonic(), time.thread_time()
        ticks = TickGrid(rate, started)
        due = ticks.after(started)
        while not lateness or due < started + seconds:
            time.sleep(max(due - time.monotonic(), 0.0))
            now = time.monotonic()
            lateness.append(max(now - due, 0.0))
            missed += max(ticks.count(now) - ticks.count(due), 0)
            due = ticks.after(max(now, due))
            for index, value in self._patterns[len(lateness) % PATTERNS]:
                self._engine.readings.take(index, value, now)
            self._engine.step(now)
        busy = (time.thread_time() - used) / (time.monotonic() - started)
        return Pace(busy, sorted(lateness)[int(0.99 * len(lateness))], missed / (missed + len(lateness)))


def _any_reading(part: Input, chance: random.Random) -> float:
    if part.switched:
        return float(chance.randrange(2))
    return part.uncalibrated(chance.uniform(*(part.valid_range or (0.0, 1.0))))
