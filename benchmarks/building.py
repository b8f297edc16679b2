"""A building of heated rooms, each with a goal, a cut-off and a requirement, and days of its history."""

import time
from pathlib import Path

import numpy as np

from pi_neuron.config.schema import Config
from pi_neuron.service.history.summary import Summary
from pi_neuron.service.history.summary_files import header, packed, summary_path

DAY = 86_400
ROOM = """
[inputs.temp{0}]
type = "remote"
valid = [-10, 50]
max_age = "1h"
[inputs.target{0}]
type = "setting"
initial = 20
valid = [15, 25]
[outputs.heater{0}]
type = "pwm"
pin = {1}
[[goals]]
hold = "temp{0}"
at = "target{0}"
with = ["heater{0}"]
[[cutoffs]]
output = "heater{0}"
when = "temp{0} > target{0} + 6"
for = "1m"
[[requirements]]
when = "temp{0} > target{0} + 4"
then = "heater{0} < 0.3"
"""


def config_text(rooms: int) -> str:
    return "[history]\nrecord = true\n" + "".join(ROOM.format(room, 16 + room) for room in range(rooms))


def rules(rooms: int) -> list[str]:
    return [f"heater{room} = pid(target{room}, temp{room}, kp=0.4, ti='20m')" for room in range(rooms)]


def write_history(state_dir: Path, config: Config, days: int, step: int) -> None:
    """The last days under thermostats, with lower targets at night, as the daemon would have summarised them."""
    rooms, random = len(config.outputs), np.random.default_rng(0)
    gain, lag, radiator_lag = (random.uniform(*span, rooms) for span in ((14, 22), (1800, 5400), (200, 600)))
    seconds = np.arange(0.0, days * DAY, step)
    targets = np.where(seconds % DAY < 8 * 3600, 17.0, 21.0)
    temps, heats = np.empty((2, len(seconds), rooms))
    temp, radiator, heat = np.full(rooms, 17.0), np.zeros(rooms), np.zeros(rooms)
    for row, target in enumerate(targets):
        heat = np.where(abs(temp - target) > 0.4, temp < target, heat)
        temps[row], heats[row] = temp, heat
        radiator += (heat - radiator) * step / radiator_lag
        temp = temp + (10 + gain * radiator - temp) * step / lag
    temps = (temps + random.normal(0, 0.02, temps.shape)).round(2)

    columns = {"time": time.time() - days * DAY - step + seconds, "time.step": step}
    for room in range(rooms):
        for name, values in ((f"temp{room}", temps[:, room]), (f"target{room}", targets)):
            columns |= dict.fromkeys((name, f"{name}.low", f"{name}.high"), values)
        name, values = f"heater{room}", heats[:, room]
        columns |= dict.fromkeys((name, f"{name}.network", f"{name}.on"), values)
        columns |= {f"{name}.override": np.nan, f"{name}.switches": abs(np.diff(values, prepend=0))}
    names = Summary(config).names
    table = np.column_stack([np.broadcast_to(columns.get(name, 0.0), len(seconds)) for name in names])
    state_dir.mkdir(exist_ok=True)
    for number, day in enumerate(np.split(table, days), 1):
        summary_path(state_dir, number).write_bytes(header(names, number, 0.0) + packed(day))
