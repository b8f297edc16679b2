"""A day of `Controller.step`, at one call a second: python -m benchmarks.simulated_day"""

import time
from math import sin

from benchmarks import rig
from benchmarks.timing import duration, print_table
from pi_neuron import Controller, Layer, Network

CONFIG = """
[loop]
rate = {rate}
[inputs.temp]
type = "remote"
valid = [-20, 60]
{filter}
[inputs.target]
type = "setting"
initial = 20
[inputs.rise]
type = "rate"
of = "temp"
delay = "30s"
[outputs.heater]
type = "relay"
pin = 17
active_low = true
max_on = "30m"
[outputs.fan]
type = "pwm"
pin = 18
slew = 0.2
[[cutoffs]]
output = "heater"
input = "temp"
above = 30
"""
NETWORK = Network(["temp", "target", "rise"], [Layer([[-2, 2, -20], [1, -1, 0]], [0, -2])], ["heater", "fan"])


def day(rate: float, filter_line: str) -> float:
    controller = Controller(rig.config_from(CONFIG.format(rate=rate, filter=filter_line)), NETWORK)
    started, temp = time.perf_counter(), 15.0
    for now in range(86_400):
        outputs = controller.step(now, {"temp": temp})
        temp += (10 + 5 * sin(now / 13_751) + 20 * outputs["heater"] - temp) / 1800
    return time.perf_counter() - started


def main() -> None:
    cases = [(50, ""), (1, 'smoothing = "10s"'), (50, 'smoothing = "10s"')]
    rows = [[f"rate = {rate}, {line or 'no smoothing'}", duration(day(rate, line))] for rate, line in cases]
    print_table(
        "A simulated day: a thermostat with a rate input, a relay, a fan and a cut-off", ["config", "time"], rows
    )


if __name__ == "__main__":
    main()
