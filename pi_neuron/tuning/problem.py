"""A goal and its twin, restated in the units in which every plant looks alike."""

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
    push: float  # of the whole range on the reading, with its sign. That of the stronger output is 1 or -1

    @property
    def shortest_cycle(self) -> float:
        """The seconds from one start of a relay to the next that are gentle on it."""
        part = self.part
        least = part.min_on + part.min_off
        return (
            max(COMPRESSOR_CYCLE, least)
            if part.min_off >= COMPRESSOR_REST
            else min(6 * least, COMPRESSOR_CYCLE + least)
        )

    def slowness(self, gentleness: float) -> float:
        """The reaction time that this output would allow at best."""
        if self.part.switch_thresholds:
            return max((self.part.min_on + self.part.min_off) / 4, self.shortest_cycle * gentleness / 6)
        return (self.part.pulse_period or 0.0) / 2


class TuningProblem:
    """The drive is the sum of each output's share times its push. An error of 1 is what a full drive does in one
    reaction time.
    """

    def __init__(self, config: Config, goal: Goal, fit: Fit, gentleness: float) -> None:
        self.names = {*config.inputs, *config.outputs}
        self.goal, self.fit, self.twin, self.gentleness = goal, fit, fit.twin, gentleness
        twin, parts = fit.twin, [config.outputs[name] for name in goal.outputs]
        responses = [twin.responses[name] for name in goal.outputs]
        effects = [each.gain * np.ptp(part.range_within_limits) for each, part in zip(responses, parts, strict=True)]
        self.reach = max(map(abs, effects))  # of a full drive, on the reading
        self.actuators = [
            Actuator(name, part, response, *part.range_within_limits, effect / self.reach)
            for name, part, response, effect in zip(goal.outputs, parts, responses, effects, strict=True)
        ]
        self.main = responses[int(np.argmax(np.abs(effects)))]
        slowest_output = max(each.slowness(gentleness) for each in self.actuators)
        # However quick the plant is, the sensor, the loop, the output and the twin's accuracy set a limit.
        self.reaction_time = max(
            max(each.dead_time + SECOND_LAG_SHARE * each.second_lag for each in responses)
            + twin.interval / 2
            + 1 / config.loop.rate,
            slowest_output,
            min(self.main.lag, float(np.nanmax(fit.times) - np.nanmin(fit.times))) / 300,
        )
        self.error_unit = self.reach * self.reaction_time / (self.main.lag + self.reaction_time)
        self.period = max(float(f"{self.reaction_time / STEPS_PER_REACTION:.2g}"), 1 / config.loop.rate)

        self.drive_range = tuple(sum(end(each.push, 0.0) for each in self.actuators) for end in (min, max))
        self.usual_drive = sum(
            each.push * (twin.usual[each.name] - each.low) / (each.high - each.low) for each in self.actuators
        )
        # The drives that hold the ends of the set-point's range, while all else is as usual.
        ends = goal.set_point_range(config) or (float(np.nanmin(fit.recorded)), float(np.nanmax(fit.recorded)))
        self.holding_drives = tuple(self.usual_drive + (end - twin.usual_reading) / self.reach for end in ends)
        self.warning_units = {name: float(np.nanstd(fit.sources[name])) for name in goal.using}
