"""Recordings of small, made-up plants, for the tests of the twin."""

import numpy as np

from pi_neuron.config.load import parse_config
from pi_neuron.simulation.recording import Recording

PWM = {"type": "pwm", "pin": 18}


def config_for(heater=PWM, **goal):
    inputs = {"temp": {"type": "remote"}, "target": {"type": "setting", "initial": 40, "valid": [25, 60]}}
    inputs["outside"] = {"type": "remote", "fallback": 0}
    outputs = {"heater": heater, "cooler": {"type": "pwm", "pin": 19}}
    goals = [{"hold": "temp", "at": "target", "with": ["heater"], **goal}]
    return parse_config({"inputs": inputs, "outputs": outputs, "goals": goals})


def steps(*changes):
    """An output that takes each (time, value) in turn, and is 0 before."""
    return lambda now, temp, before: ([0] + [value for at, value in changes if now >= at])[-1]


def thermostat(target, band=0.5):
    return lambda now, temp, before: float(temp < target + (band if before else -band))


def record(decide, seconds, step=1.0, gain=60, lag=600, second_lag=20, dead_time=15, noise=0.0, resolution=0, **more):
    """A heater on two lags and a dead time. `outside` gives the surroundings by time, and `start` the first reading.

    `speed` makes it not linear: it gives a factor on how fast the reading moves, from the heat and the reading.
    """
    rng, outside = np.random.default_rng(1), more.get("outside", lambda now: 20.0)
    temp, between, heater, rows = more.get("start", outside(0)), 0.0, 0.0, []
    speed = more.get("speed", lambda heat, temp: 1)
    waiting = [0.0] * round(dead_time / step)
    for now in np.arange(0, seconds, step).tolist():
        reading = temp + noise * rng.standard_normal()
        reading = round(reading / resolution) * resolution if resolution else reading
        heater = decide(now, reading, heater)
        rows.append((now, reading, outside(now), heater))
        waiting.append(heater)
        arriving = waiting.pop(0)
        for _ in range(4):
            between -= np.expm1(-step / 4 / second_lag) * (arriving - between) / 2
            temp -= np.expm1(-step / 4 / lag * speed(between, temp)) * (outside(now) + gain * between - temp)
            between -= np.expm1(-step / 4 / second_lag) * (arriving - between) / 2
    times, temps, outsides, heaters = np.array(rows).T
    inputs = np.column_stack([temps, np.full_like(times, 40), outsides])
    values, none = np.column_stack([heaters, 0 * heaters]), np.full((len(times), 2), np.nan)
    return Recording(times, inputs, values, none, none, none, np.zeros_like(times), filtered=False)
