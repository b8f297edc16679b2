"""A demo's config, model and world, joined on a fake clock."""

import re
import shlex
from pathlib import Path

from pi_neuron import Controller
from pi_neuron.config.load import load_config
from pi_neuron.demos.catalogue import demo_folder
from pi_neuron.formats.model.model_json import load
from tests.daemons import cli

DOCS = Path(__file__).parents[2] / "docs" / "demos"


def config_of(name):
    return load_config(demo_folder(name) / "config.toml")


def shipped(name, file="model.json"):
    return load(demo_folder(name) / file)


def retrained(name, folder, *options):
    """What the command on the demo's page makes of the files that `init` copies."""
    assert cli("init", name, folder).returncode == 0
    (folder / "model.json").unlink()
    command = re.search(r"^pi-neuron (train .*)", (DOCS / f"{name}.md").read_text(), re.M)[1]
    result = cli(*shlex.split(command), *options, cwd=folder)
    assert result.returncode == 0, result.stderr
    return load(folder / "model.json")


class ClosedLoop:
    """Each sensor reports only as often as its driver does, and what it measured `latency` seconds before."""

    def __init__(self, name, world, network, latency=0.0):
        self.config, self.world, self.latency = config_of(name), world, latency
        self.controller = Controller(self.config, network)
        self.now = 0.0
        self.controller.step(self.now)
        self.touched = set()
        self._due = dict.fromkeys(world.measure(), 0.0)
        self._on_the_way = []

    @property
    def outputs(self):
        return self.controller.outputs

    @property
    def reasons(self):
        return self.controller.reasons

    def set(self, name, value=None):
        """As a user does. Without a value, unplug it."""
        self.touched.add(name)
        self.controller.step(self.now, {name: value})

    def ticks(self, seconds):
        period = 1 / self.config.loop.rate
        for _ in range(round(seconds / period)):
            self.now += period
            self.world.move(period, self.outputs)
            self.controller.step(self.now, self._sense())
            yield self.now

    def run(self, seconds):
        for _ in self.ticks(seconds):
            pass

    def _sense(self):
        for name, part in self.config.inputs.items():
            if name in self._due and self.now >= self._due[name]:
                self._due[name] += part.every
                if name not in self.touched:
                    self._on_the_way.append((name, self.world.measure()[name], self.now + self.latency))
        arrived = {}
        while self._on_the_way and self._on_the_way[0][2] <= self.now:
            name, arrived[name], _ = self._on_the_way.pop(0)
        return arrived
