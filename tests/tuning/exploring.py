"""Step tests on simple plants: through the real guards on a fake clock, or in a daemon."""

import time
from collections import deque
from dataclasses import dataclass, field
from math import expm1, nan
from random import Random

import numpy as np

from pi_neuron import Controller
from pi_neuron.config.load import load_config
from pi_neuron.simulation.recording import Recording
from pi_neuron.tuning.step_test import StepTest


@dataclass
class Plant:
    """A dead time and two lags, with a gain for each output. It starts settled under the drive `before`."""

    gains: dict
    lag: float
    second_lag: float
    dead_time: float
    every: float = 1.0
    ambient: float = 20.0
    start: float | None = None
    before: float = 0.0
    noise: float = 0.02
    resolution: float = 1 / 16
    drift: float = 0.0
    random: Random = field(default_factory=lambda: Random(1))

    def __post_init__(self):
        self.value = self.ambient if self.start is None else self.start
        self._inner, self._on_the_way = self.before, deque([self.before] * round(self.dead_time / self.every))

    def move(self, outputs):
        self._on_the_way.append(sum(gain * outputs[name] for name, gain in self.gains.items()))
        self._inner -= (self._on_the_way.popleft() - self._inner) * expm1(-self.every / self.second_lag)
        self.ambient += self.drift * self.every
        self.value -= (self.ambient + self._inner - self.value) * expm1(-self.every / self.lag)

    def read(self):
        return round((self.value + self.random.gauss(0, self.noise)) / self.resolution) * self.resolution


def job(daemon, name="exploring"):
    return daemon.http.get(f"/api/{name}").json()


def follow_the_test(daemon, plant):
    """Be the plant, in real time, until the daemon's step test ends."""
    outputs, now = {"heater": 0}, time.monotonic()
    while job(daemon)["status"] == "running":
        while now < time.monotonic():
            now += plant.every
            plant.move(outputs)
        outputs = {"heater": daemon.set(temp=plant.read())["outputs"]["heater"]["value"]}
        time.sleep(0.03)


def goal_text(outputs, valid=(30, 80), held="temp", cutoffs=None):
    """`outputs` has each one's options, and `cutoffs` its threshold, by default above the range."""
    text = f'[inputs.{held}]\ntype = "remote"\nmax_age = "1h"\n'
    text += f'[inputs.{held}_target]\ntype = "setting"\ninitial = {sum(valid) / 2}\nvalid = {list(valid)}\n'
    text += f'[[goals]]\nhold = "{held}"\nat = "{held}_target"\nwith = {list(outputs)}\n'
    for name, options in outputs.items():
        text += f"[outputs.{name}]\n{options}\n"
        for threshold in (cutoffs or {}).get(name, [f"above = {valid[1] + 5}"]):
            watched = "" if threshold.startswith("when") else f'input = "{held}"\n'
            text += f'[[cutoffs]]\noutput = "{name}"\n{watched}{threshold}\n'
    return text


class Exploration:
    def __init__(self, folder, text, **plants):
        self.plants, self.every = plants, next(iter(plants.values())).every
        (folder / "config.toml").write_text(f"[loop]\nrate = {max(1 / self.every, 0.1)}\n{text}")
        self.config = load_config(folder / "config.toml")
        self.now, self.rows, self.reasons = 0.0, [], set()

    def run(self, each_step=lambda: None):
        controller = Controller(self.config)
        controller.step(0.0, {name: plant.read() for name, plant in self.plants.items()})
        test, held = StepTest(self.config, controller.inputs), {}
        while wanted := test.step(self.now, controller.inputs, controller.outputs):
            for name in held | wanted:
                controller.override(name, wanted.get(name), 3 * self.every if name in wanted else None)
            held = wanted
            self.rows.append([self.now, *controller.inputs.values(), *controller.outputs.values()])
            self.reasons.update(controller.reasons.values())
            for plant in self.plants.values():
                plant.move(controller.outputs)
            self.now += self.every
            controller.step(self.now, {name: plant.read() for name, plant in self.plants.items()})
            each_step()
            assert self.now < 50_000 * self.every, "it never ends"
        return self

    @property
    def recording(self):
        table, split = np.array(self.rows), 1 + len(self.config.inputs)
        none = np.full_like(table[:, split:], nan)
        return Recording(table[:, 0], table[:, 1:split], table[:, split:], none, none, none, np.zeros(len(table)))
