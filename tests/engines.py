"""The control step on a fake clock, for tests."""

import json
import tomllib

from pi_neuron import Controller
from pi_neuron.config.load import parse_config
from pi_neuron.formats.model import model_json


def network_from(document):
    return model_json.loads(json.dumps(document).encode())


def controller_for(config, model=None):
    """From a config as text or as a dict, and a model as a dict."""
    document = tomllib.loads(config) if isinstance(config, str) else config
    return Controller(parse_config(document), model and network_from(model))


def step_on(engine, now, values):
    """Step on inputs that have been through their filters. Returns the outputs whose level changed."""
    before = [output.level for output in engine.outputs]
    engine.readings.values[:] = [float(value) for value in values]
    engine.step(now)
    return [index for index, output in enumerate(engine.outputs) if output.level != before[index]]
