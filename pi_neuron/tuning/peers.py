"""The controllers that a tuned network is compared with: a thermostat, and a PID that is tuned by a relay test.

Each works out a drive: 1 raises the reading as hard as the outputs can, and -1 lowers it. `directions` has 1 for each
of the goal's outputs that raises the reading, and -1 for each that lowers it.
"""

from collections.abc import Mapping
from math import expm1, pi
from typing import NamedTuple

import numpy as np

from pi_neuron.config.goals import Goal
from pi_neuron.config.schema import Config
from pi_neuron.simulation.closed_loop import Leg, Plant, run_closed_loop

Directions = Mapping[str, float]

# The relay test lets the swing settle for some cycles, and then measures some.
SETTLING_CYCLES, MEASURED_CYCLES = 1, 3
DERIVATIVE_FILTER = 8  # the derivative time, divided by the time constant of its filter
RELAY_CYCLE = 3  # times the sum of a relay's minimum times, so that duties from a sixth to five sixths fit in


class Gains(NamedTuple):
    proportional: float  # drive for each unit of error
    integral_time: float
    derivative_time: float


def sensible_band(noise: float, resolution: float, least: float) -> float:
    """The width of a thermostat's band that the sensor's noise and steps do not cross by themselves."""
    return max(4 * noise, resolution, least)


class _Driving:
    finished = False

    def __init__(self, config: Config, directions: Directions) -> None:
        self._directions = directions
        self._ranges = {name: config.outputs[name].range_within_limits for name in directions}
        self.lowest, self.highest = min(0.0, *directions.values()), max(0.0, *directions.values())

    def _values(self, drive: float) -> dict[str, float]:
        return {
            name: low + (high - low) * max(0.0, drive * self._directions[name])
            for name, (low, high) in self._ranges.items()
        }


class Thermostat(_Driving):
    """Fully on or off, with a band around the set-point. Each of a pair has a band on its own side of it."""

    def __init__(self, config: Config, directions: Directions, band: float) -> None:
        super().__init__(config, directions)
        self._on_at, self._off_at = (band, 0.0) if self.lowest and self.highest else (band / 2, -band / 2)
        self._drive = 0.0

    def propose(self, time: float, reading: float, set_point: float, levels: Mapping[str, float]) -> dict[str, float]:
        error = set_point - reading
        if error * self._drive <= self._off_at:
            self._drive = 0.0
        if abs(error) >= self._on_at:
            self._drive = self.highest if error > 0 else self.lowest
        return self._values(self._drive)


class PeerPid(_Driving):
    """A PID with anti-windup, whose derivative acts on the filtered reading.

    It pulses an on/off output about once in `relay_cycle` seconds, which by default suits its minimum times.
    """

    def __init__(self, config: Config, directions: Directions, gains: Gains, relay_cycle: float = 0.0) -> None:
        super().__init__(config, directions)
        self._gains = gains
        self._pulsers = {
            name: _Pulser(relay_cycle or RELAY_CYCLE * (part.min_on + part.min_off))
            for name in directions
            if (part := config.outputs[name]).switch_thresholds
        }
        self._time: float | None = None
        self._integral = self._filtered = 0.0

    def propose(self, time: float, reading: float, set_point: float, levels: Mapping[str, float]) -> dict[str, float]:
        gain, integral_time, derivative_time = self._gains
        if self._time is None:
            self._time, self._filtered = time, reading
        elapsed, self._time = time - self._time, time
        error, slope = set_point - reading, 0.0
        if elapsed and derivative_time:
            change = (self._filtered - reading) * expm1(-elapsed * DERIVATIVE_FILTER / derivative_time)
            self._filtered, slope = self._filtered + change, change / elapsed
        direct = gain * (error - derivative_time * slope)
        # Anti-windup: the integral grows only until the drive reaches its limit, and never passes that limit itself.
        least = max(self.lowest, min(self._integral, self.lowest - direct))
        most = min(self.highest, max(self._integral, self.highest - direct))
        self._integral = min(max(self._integral + gain * error * elapsed / integral_time, least), most)
        values = self._values(min(max(direct + self._integral, self.lowest), self.highest))
        for name, pulser in self._pulsers.items():
            values[name] = pulser.switch(values[name], levels[name], elapsed)
        return values


class _Pulser:
    """Time-proportioning. It counts what the load really got, so later pulses make up for the minimum times."""

    def __init__(self, cycle: float) -> None:
        self._cycle = cycle
        self._owed = self._duty = self._level = 0.0  # what is owed is in seconds of being on

    def switch(self, duty: float, got: float, elapsed: float) -> float:
        self._owed, self._duty = self._owed + (self._duty - got) * elapsed, duty
        if duty in (0.0, 1.0):
            self._owed, self._level = 0.0, duty
        elif abs(self._owed) >= self._cycle * duty * (1 - duty) / 2:
            self._level = float(self._owed > 0)
        return self._level


class _RelayTest(_Driving):
    """Swings the drive between its limits, and notes when each cycle starts."""

    def __init__(self, config: Config, directions: Directions, band: float) -> None:
        super().__init__(config, directions)
        self._band, self._drive = band, self.highest
        self.cycle_starts: list[float] = []

    def propose(self, time: float, reading: float, set_point: float, levels: Mapping[str, float]) -> dict[str, float]:
        if abs(reading - set_point) >= self._band / 2:
            drive = self.highest if reading < set_point else self.lowest
            if drive > self._drive:
                self.cycle_starts.append(time)
            self._drive = drive
        self.finished = len(self.cycle_starts) > SETTLING_CYCLES + MEASURED_CYCLES
        return self._values(self._drive)


def autotune(
    config: Config, goal: Goal, plant: Plant, directions: Directions, band: float, test: Leg, step: float
) -> Gains | None:
    """The classic Ziegler-Nichols gains from a relay test, by the factors that ESPHome and Klipper use.

    The test swings about the leg's set-point, for no longer than its seconds. None if the plant did not swing.
    """
    relay = _RelayTest(config, directions, band)
    trace = run_closed_loop(config, goal, plant, relay, [test], step)
    starts = relay.cycle_starts[SETTLING_CYCLES:]
    if len(starts) < 2:
        return None
    # The true value spares the PID an amplitude that the sensor's noise has swollen.
    cycles = np.split(trace.held, np.searchsorted(trace.times, starts))[1:-1]
    amplitude = float(np.mean([np.ptp(cycle) for cycle in cycles])) / 2
    ultimate_gain = 4 * (relay.highest - relay.lowest) / 2 / (pi * amplitude)
    ultimate_period = (starts[-1] - starts[0]) / len(cycles)
    return Gains(0.6 * ultimate_gain, ultimate_period / 2, ultimate_period / 8)
