"""Running many candidates on many scenarios at once, and scoring them.

This is a quick model of the loop and its guards, for the search alone. The report runs the real `Controller`.
"""

import numpy as np

from pi_neuron.network.numbers import Array
from pi_neuron.tuning.policy import (
    DRIVE_FAST,
    DRIVE_SLOW,
    FIRST_LOAD,
    OWN_FEATURES,
    READING,
    READING_SLOW,
    Policies,
    PolicySpace,
)
from pi_neuron.tuning.problem import Actuator, TuningProblem
from pi_neuron.tuning.scenarios import STEPS, Scenarios

# The weights in the cost, in which an error of 1 that lasts for one reaction time counts as 1.
OVERSHOOT, TRAVEL, START, EARLY_START, FIGHTING = 8.0, 0.015, 0.03, 10.0, 0.1
# So slight an overshoot costs nothing. To avoid it on every plant, a controller would creep up to the set-point.
FREE_OVERSHOOT = 0.02
CYCLE_MARGIN = 1.12  # the real plant may cycle a little sooner than the twin
FLOAT = np.float32


def costs_of(space: PolicySpace, points: Array, problem: TuningProblem, scenarios: Scenarios) -> Array:
    errors, outputs = _roll_out(space, space.policies(points), problem, scenarios)
    reactions = problem.period / problem.reaction_time  # in one step
    cost = np.abs(errors).sum(axis=0) * reactions
    overshoot = (-errors * scenarios.approach[:, None].astype(FLOAT)).max(axis=0)
    cost += OVERSHOOT * np.maximum(overshoot - FREE_OVERSHOOT, 0)
    for output in outputs:
        cost += output.wear(problem)
    if len(outputs) == 2:  # heating and cooling by turns wastes energy
        cost += (
            FIGHTING
            * reactions
            * np.minimum(*(np.abs(each.actuator.push) * each.shares.sum(axis=0) for each in outputs))
        )
    total: Array = np.nan_to_num(cost @ scenarios.weights, nan=np.inf)
    return total


def _roll_out(
    space: PolicySpace, policies: Policies, problem: TuningProblem, scenarios: Scenarios
) -> tuple[Array, list["_Output"]]:
    """The error at each step, for each candidate and scenario, and what the outputs did."""
    shape = len(policies.times), len(scenarios.weights)
    outputs = [_Output(problem, index, space, policies, scenarios) for index in range(len(problem.actuators))]
    rates = np.broadcast_to(
        -np.expm1(-problem.period / policies.times.T)[:, :, None], (policies.times.shape[1], *shape)
    )
    rates, memory = rates.astype(FLOAT), np.zeros(rates.shape, FLOAT)
    memory[DRIVE_FAST : DRIVE_SLOW + 1] = scenarios.first_drive
    sources, features = memory.copy(), np.zeros((space.features, *shape), FLOAT)
    weights = np.concatenate([policies.hidden, policies.direct[:, None]], axis=1).astype(FLOAT)
    mixing = policies.mixing[:, None].astype(FLOAT)
    set_point, loads, noise = (each.astype(FLOAT) for each in (scenarios.set_point, scenarios.loads, scenarios.noise))
    measured_loads = np.repeat(np.reshape(scenarios.measured_loads, (-1, STEPS, 1, shape[1])), 2, axis=0).astype(FLOAT)
    resolution = float(problem.twin.resolution / problem.error_unit)
    mean_noise = noise[::-1] / FLOAT(np.sqrt(max(1.0, problem.period / problem.twin.interval)))
    errors, reading = np.empty((STEPS, *shape), FLOAT), np.zeros(shape, FLOAT)

    def sensed(values: Array) -> Array:
        return np.rint(values / resolution) * resolution if resolution else values

    for step in range(STEPS):
        before, reading = reading, sum((output.effect for output in outputs), loads[step])
        np.subtract(set_point, reading, out=errors[step])
        # The memories take in all the readings of the period that has just ended.
        sources[READING : READING_SLOW + 1] = sensed((before + reading) / 2 + mean_noise[step])
        sources[FIRST_LOAD:] = measured_loads[:, step]
        memory += rates * (sources - memory)
        features[0] = set_point - memory[READING]
        features[1] = memory[READING] - memory[READING_SLOW]
        features[2] = sensed(reading + noise[step]) - memory[READING]
        features[3:OWN_FEATURES] = memory[DRIVE_FAST:DRIVE_SLOW] - memory[DRIVE_SLOW]
        features[OWN_FEATURES:] = sources[FIRST_LOAD:] - memory[FIRST_LOAD:]
        sums = weights @ features.transpose(1, 0, 2)
        correction = (mixing @ np.tanh(sums[:, :-1]))[:, 0] + sums[:, -1]
        drive = outputs[0].act(step, memory[DRIVE_SLOW], correction, outputs[-1])
        if len(outputs) == 2:
            drive = drive + outputs[1].act(step, memory[DRIVE_SLOW], correction, outputs[0])
        sources[DRIVE_FAST : DRIVE_SLOW + 1] = drive
    return errors, outputs


class _Output:
    """One output with its guards, and its effect on the reading."""

    def __init__(
        self, problem: TuningProblem, index: int, space: PolicySpace, policies: Policies, scenarios: Scenarios
    ) -> None:
        self.actuator: Actuator = problem.actuators[index]
        self._part, self._period = self.actuator.part, problem.period
        shape, response = (len(policies.times), len(scenarios.weights)), self.actuator.response

        def full(values: Array | float) -> Array:
            return np.array(np.broadcast_to(values, shape), FLOAT)

        self._bias, self._average, self._correction = (
            full(each[:, None]) for each in space.output_weights(policies, index)
        )
        self._first = full(np.clip(scenarios.first_drive / self.actuator.push, 0, 1))
        self._is_relay = self._part.switch_thresholds is not None
        # Pulses that are much quicker than the network's period act like a steady value.
        self._is_pulsed = (self._part.pulse_period or 0.0) > 2 * self._period
        self.share = full(0.0) if self._is_relay else self._first
        self._on, self._asked, self._age = np.zeros(shape, bool), np.zeros(shape, bool), full(self._part.min_off)
        self.shares = np.empty((STEPS, *shape), FLOAT)

        hidden = scenarios.hidden_delay * response.second_lag
        # A reading is half the sensor's interval old, on average.
        dead_time = response.dead_time * scenarios.reaction + hidden + problem.twin.interval / 2
        self._delays = np.minimum((dead_time / self._period + scenarios.rounding).astype(int), STEPS)
        self._scenario = np.arange(shape[1])
        self._delivered = np.zeros((2 * STEPS, *shape[::-1]), FLOAT)  # the first half is the past, at rest
        self._gain = full(self.actuator.push * scenarios.gain * problem.reach / problem.error_unit)
        periods = self._period / (response.second_lag * scenarios.reaction - hidden)
        self._second_rate = full(-np.expm1(-periods))
        self._mean_gap = full(-np.expm1(-periods) / periods)  # the share of its gap that is left, over a period
        self._rate = full(-np.expm1(-self._period / (response.lag * scenarios.lag)))
        self._between, self.effect = full(0.0), full(0.0)

    def act(self, step: int, average: Array, correction: Array, partner: "_Output") -> Array:
        """Decide the output, move the plant on by one period, and return this output's part of the drive."""
        wanted = self._bias + self._average * average + self._correction * correction
        if self._is_relay:
            self.share = delivered = self._switch(wanted, partner)
        else:
            wanted = np.minimum(np.maximum(wanted, 0), 1)
            if self._part.stated_slew:
                most = self._part.stated_slew * self._period / (self.actuator.high - self.actuator.low)
                wanted = np.minimum(np.maximum(wanted, self.share - most), self.share + most)
            self.share = wanted
            delivered = self._pulse(wanted) if self._is_pulsed else wanted
        self.shares[step] = self.share
        self._delivered[STEPS + step] = (delivered - self._first).T
        arriving = self._delivered[STEPS + step - self._delays, self._scenario].T
        gap = arriving - self._between
        self.effect += self._rate * (self._gain * (arriving - self._mean_gap * gap) - self.effect)
        self._between += self._second_rate * gap
        return self.actuator.push * self.share

    def wear(self, problem: TuningProblem) -> Array:
        """The cost of moving the output."""
        travel: Array = np.abs(np.diff(self.shares, axis=0)).sum(axis=0)
        if not self._is_relay:
            return TRAVEL * problem.gentleness * travel
        cost: Array = START * problem.gentleness * travel / 2
        if cycle := CYCLE_MARGIN * self.actuator.shortest_cycle * problem.gentleness:
            # Each start that comes too soon after the one before costs the share by which it is early.
            starts = np.diff(self.shares, axis=0) > 0
            times = np.where(starts, np.arange(1, STEPS, dtype=FLOAT)[:, None, None] * self._period, -cycle)
            since_last = times[1:] - np.maximum.accumulate(times, axis=0)[:-1]
            cost += EARLY_START * (np.maximum(1 - since_last / cycle, 0) * starts[1:]).sum(axis=0)
        return cost

    def _switch(self, wanted: Array, partner: "_Output") -> Array:
        off_below, on_above = self._part.switch_thresholds or (0.5, 0.5)
        self._asked = (wanted > on_above) | (self._asked & (wanted >= off_below))
        asked = self._asked if partner is self else self._asked & (partner.share == 0)
        self._age += self._period
        switches = (asked != self._on) & (self._age >= np.where(self._on, self._part.min_on, self._part.min_off))
        self._on ^= switches
        self._age *= ~switches
        return self._on.astype(FLOAT)

    def _pulse(self, duty: Array) -> Array:
        """The share of this period for which a `slow_pwm` relay is on."""
        part, duty = self._part, np.minimum(np.maximum(duty, 1e-6), 1 - 1e-6)
        cycle = np.maximum(np.maximum(part.min_on / duty, part.min_off / (1 - duty)), part.pulse_period or 0.0)
        # A duty near 0 or 1 ends a pulse or a gap as soon as its minimum time allows.
        on_for = np.where(duty < 0.01, part.min_on, duty * cycle)
        off_for = np.where(duty < 0.01, np.inf, np.where(duty > 0.9999, part.min_off, cycle - duty * cycle))
        on_for = np.where(duty > 0.9999, np.inf, on_for)
        left, on_time = np.full_like(duty, self._period), np.zeros_like(duty)
        for _ in range(2):  # a short pulse may begin and end within one period
            lasts = np.minimum(np.maximum(np.where(self._on, on_for, off_for) - self._age, 0), left)
            on_time, left = on_time + lasts * self._on, left - lasts
            switches = left > 0
            self._on ^= switches
            self._age = (self._age + lasts) * ~switches
        self._age += left
        share: Array = (on_time + left * self._on) / self._period
        return share
