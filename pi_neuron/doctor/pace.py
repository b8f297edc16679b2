"""How well this machine keeps a rate with a config's guards and a model. No pin is touched."""

import random
import time
from dataclasses import dataclass

from pi_neuron.config.schema import Config
from pi_neuron.control.binding import BoundModel
from pi_neuron.control.engine import Engine
from pi_neuron.loop.clock import next_deadline

PATTERNS = 64


@dataclass(frozen=True)
class Pace:
    busy: float  # the share of a core
    late_p99: float
    missed: float  # the share of ticks


class TickBench:
    def __init__(self, config: Config, plan: BoundModel) -> None:
        self._controller = Engine(config, time.monotonic())
        self._controller.load(plan)
        chance = random.Random(0)
        spans = [part.valid_range or (0.0, 1.0) for part in config.inputs.values()]
        self._patterns = [[chance.uniform(*span) for span in spans] for _ in range(PATTERNS)]

    def run(self, rate: float, seconds: float) -> Pace:
        period, lateness, missed = 1 / rate, list[float](), 0
        started, used = time.monotonic(), time.thread_time()
        due = started + period
        while not lateness or due < started + seconds:
            time.sleep(max(due - time.monotonic(), 0.0))
            now = time.monotonic()
            lateness.append(max(now - due, 0.0))
            due, skipped = next_deadline(due, lateness[-1], period)
            missed += skipped
            self._controller.step(now, self._patterns[len(lateness) % PATTERNS])
        busy = (time.thread_time() - used) / (time.monotonic() - started)
        return Pace(busy, sorted(lateness)[int(0.99 * len(lateness))], missed / (missed + len(lateness)))
