"""A simulated pot of water, its config, and a step test of it."""

import numpy as np

from pi_neuron.tuning.twin import Response, respond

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
