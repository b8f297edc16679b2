"""The config and model arguments of the Python interface, each of which may be a file name."""

import os
from pathlib import Path

from pi_neuron.config.load import load_config
from pi_neuron.config.schema import Config
from pi_neuron.errors import InvalidError
from pi_neuron.formats.model import model_json
from pi_neuron.network.model import Network

FilePath = str | os.PathLike[str]


def as_config(config: FilePath | Config) -> Config:
    return config if isinstance(config, Config) else load_config(_path("config", config, "a file name"))


def as_network(model: FilePath | Network) -> Network:
    return model if isinstance(model, Network) else model_json.load(_path("model", model, "a file name or a Network"))


def config_and_model(config: FilePath | Config, model: FilePath | Network | None) -> tuple[Config, Network | None]:
    """Load whichever is given as a file name. With no model, take the config's own."""
    config = as_config(config)
    if model is None and config.model:
        model = config.locate(config.model)
    return config, None if model is None else as_network(model)


def _path(where: str, value: object, expected: str) -> Path:
    if not isinstance(value, str | os.PathLike):
        raise InvalidError(where, f"found a {type(value).__name__}", f"give {expected}")
    return Path(value)
