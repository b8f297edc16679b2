"""Run a small neural network as a controller on a Raspberry Pi."""

import importlib
from typing import TYPE_CHECKING

from pi_neuron.errors import (
    ConflictError,
    InvalidError,
    NotFoundError,
    PiNeuronError,
    StaleError,
    StorageError,
    TooLargeError,
    UnavailableError,
)

__all__ = [
    "Activation",
    "Check",
    "ConflictError",
    "Controller",
    "InvalidError",
    "Layer",
    "Network",
    "NotFoundError",
    "PiNeuronError",
    "Port",
    "StaleError",
    "StorageError",
    "TableOptions",
    "TooLargeError",
    "UnavailableError",
    "__version__",
    "load",
    "prove",
    "rule",
    "save",
    "train",
    "tune",
]

# Imported on first use: the supervisor and most commands start without numpy and pydantic.
_HOMES = {
    "Activation": "network.transfer",
    "Check": "network.parts",
    "Controller": "control.controller",
    "Layer": "network.parts",
    "Network": "network.model",
    "Port": "network.parts",
    "TableOptions": "formats.table.options",
    "load": "formats.model.model_json",
    "prove": "control.proving",
    "rule": "control.from_rules",
    "save": "formats.model.model_json",
    "train": "training.train",
    "tune": "tuning.tune",
}

if TYPE_CHECKING:
    from pi_neuron.control.controller import Controller
    from pi_neuron.control.from_rules import rule
    from pi_neuron.control.proving import prove
    from pi_neuron.formats.model.model_json import load, save
    from pi_neuron.formats.table.options import TableOptions
    from pi_neuron.network.model import Network
    from pi_neuron.network.parts import Check, Layer, Port
    from pi_neuron.network.transfer import Activation
    from pi_neuron.training.train import train
    from pi_neuron.tuning.tune import tune

    __version__: str
else:

    def __getattr__(name: str) -> object:
        if name == "__version__":
            return importlib.import_module("importlib.metadata").version("pi-neuron")
        if name in _HOMES:
            return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
