"""A goal and its twin, in the normalised units that the search works in."""

from dataclasses import dataclass

import numpy as np

from pi_neuron.config.goals import Goal
from pi_neuron.config.schema import Config
from pi_neuron.devices.driver import Output
from pi_neuron.tuning.twin import Fit, Response

# The network runs about this many times in one reaction time.
STEPS_PER_REACTION = 6
# Derivative action can make up for much of a second lag, but for none of a dead time.
SECOND_LAG_SHARE = 0.25
# An output that must rest this long is taken for a compressor or a burner, which should seldom start.
COMPRESSOR_REST, COMPRESSOR_CYCLE = 120.0, 1200.0


@dataclass(frozen=True)
class Actuator:
    """One of the goal's outputs. Its share is 0 at the low end of its range, and 1 at the high end."""

    name: str
    part: Output
    response: Response
    low: float
    high: float
    push: float  # its whole range's effect on the reading, relative to the stronger output's. Negative if it lowers it

    @property
    def shortest_cycle(self) -> float:
        """The least time from one start of a relay to the next that does not wear it unduly, in seconds."""
        part = self.part
        least = part.min_on + part.min_off
        return (
            max(COMPRESSOR_CYCLE, least)
            if part.min_off >= COMPRESSOR_REST
            else min(6 * least, COMPRESSOR_CYCLE + least)
        )

    def least_reaction_time(self, gentleness: float) -> float:
        """How quickly a loop can react at best through this output, with its pulses and minimum times."""
        if self.part.switch_thresholds:
            return max((self.part.min_on + self.part.min_off) / 4, self.shortest_cycle * gentleness / 6)
        return (self.part.pulse_period or 0.0) / 2


class TuningProblem:
    """The plant in normalised units, so that one search suits a motor and a heated floor alike.

    The *drive* joins the goal's outputs into one number: the sum of each one's share times its `push`. The unit of time
    is `reaction_time`, and the unit of error is how far a full drive moves the reading in that time.
    """

    def __init__(self, config: Config, goal: Goal, fit: Fit, gentleness: float) -> None:
        self.names = {*config.inputs, *config.outputs}
        self.goal, self.fit, self.twin, self.gentleness = goal, fit, fit.twin, gentleness
        twin, parts = fit.twin, [config.outputs[name] for name in goal.outputs]
        responses = [twin.responses[name] for name in goal.outputs]
        effects = [each.gain * np.ptp(part.range_within_limits) for each, part in zip(responses, parts, strict=True)]
        self.reach = max(map(abs, effects))  # how far a full drive moves the reading in the end
        self.actuators = [
            Actuator(name, part, response, *part.range_within_limits, effect / self.reach)
            for name, part, response, effect in zip(goal.outputs, parts, responses, effects, strict=True)
        ]
        self.main = responses[int(np.argmax(np.abs(effects)))]
        slowest_output = max(each.least_reaction_time(gentleness) for each in self.actuators)
        # However quick the plant is, the sensor, the loop, the output and the twin's accuracy set a limit.
        self.reaction_time = max(
            max(each.dead_time + SECOND_LAG_SHARE * each.second_lag for each in responses)
            + twin.interval / 2
            + 1 / config.loop.rate,
            slowest_output,
            min(self.main.lag, fit.seconds) / 300,
        )
        self.error_unit = self.reach * self.reaction_time / (self.main.lag + self.reaction_time)
        self.period = max(float(f"{self.reaction_time / STEPS_PER_REACTION:.2g}"), 1 / config.loop.rate)

        self.drive_range = tuple(sum(end(each.push, 0.0) for each in self.actuators) for end in (min, max))
        self.usual_drive = sum(
            each.push * (twin.usual[each.name] - each.low) / (each.high - each.low) for each in self.actuators
        )
        self.set_points = goal.set_point_range(config) or fit.recorded_range  # the lowest and the highest
        # The lowest and highest reading that the outputs can hold, while each measured load is at its mean.
        self.reachable = [float(twin.usual_reading + (end - self.usual_drive) * self.reach) for end in self.drive_range]
        self.has_relay = any(part.switch_thresholds for part in parts)
        # The standard deviation of each measured load, which is an input in `using`.
        self.load_spreads = {name: float(np.nanstd(fit.sources[name])) for name in goal.using}

    def drive_for(self, reading: float) -> float:
        """The steady drive that holds this reading, while each measured load is at its mean."""
        return float(self.usual_drive + (reading - self.twin.usual_reading) / self.reach)
