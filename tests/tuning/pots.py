"""A simulated pot of water, its config, and a step test of it."""

import tomllib

import numpy as np

from pi_neuron import Layer, Network
from pi_neuron.config.load import parse_config
from pi_neuron.tuning.problem import TuningProblem
from pi_neuron.tuning.twin import Fit, Response, Twin, respond

ROOM = 20.0
POT = Response(gain=120.0, lag=1500.0, second_lag=40.0, dead_time=20.0)
CONFIG = """
[loop]
rate = 1
[inputs]
temp = { type = "remote", unit = "°C", max_age = "1m" }
target = { type = "setting", initial = 60, valid = [30, 90] }
[outputs]
heater = { type = "slow_pwm", pin = 17, active_low = false }
[[goals]]
hold = "temp"
at = "target"
with = ["heater"]
"""


def step_test(response=POT, levels=(0.0, 0.7, 0.7, 0.2, 0.6, 0.1), rows_each=150, step=5.0):
    """The columns of a table in which the heater holds each level in turn."""
    heater = np.repeat(levels, rows_each)
    temp = ROOM + respond(response, heater, step) + np.random.default_rng(1).normal(0, 0.03, len(heater))
    return {"time": np.arange(len(heater)) * step, "temp": np.round(temp * 16) / 16, "heater": heater}


def write_table(path, columns):
    rows = [columns, *zip(*columns.values(), strict=True)]
    path.write_text("".join(",".join(map(str, row)) + "\n" for row in rows))
    return path


def config_from(text):
    return parse_config(tomllib.loads(text))


def problem_for(config, response=POT, noise=0.03):
    """The problem that a perfect fit of the step test would give, for tests that need no fitting."""
    columns = step_test(response)
    twin = Twin(ROOM, {"heater": response}, {"heater": columns["heater"].mean()}, noise, 1 / 16, 5.0)
    times, temp = columns["time"], columns["temp"]
    fit = Fit(twin, times, temp, temp, {"heater": columns["heater"]}, 0.0, 0.0, None, len(times), 0)
    return TuningProblem(config, config.goals[0], fit, 1.0)


def proportional(gain, at="target"):
    """A one-neuron controller, for tests that need no training."""
    if isinstance(at, str):
        return Network(["temp", at], [Layer([[-gain, gain]], [0.3], "satlin")], ["heater"])
    return Network(["temp"], [Layer([[-gain]], [0.3 + gain * at], "satlin")], ["heater"])
