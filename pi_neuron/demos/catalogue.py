"""Which demos there are."""

import importlib
from pathlib import Path

from pi_neuron.demos.world import World
from pi_neuron.errors import NotFoundError, shown, suggest

_HERE = Path(__file__).parent


def demo_names() -> list[str]:
    return sorted(config.parent.name for config in _HERE.glob("*/config.toml"))


def demo_folder(name: str) -> Path:
    if name not in demo_names():
        raise NotFoundError(f"demo {shown(name)}", "there is no such demo", suggest(name, demo_names()))
    return _HERE / name


def new_world(name: str) -> World:
    world: World = getattr(importlib.import_module(f"pi_neuron.demos.{name}.world"), f"{name.title()}World")()
    return world
