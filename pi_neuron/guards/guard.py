"""One output's guard: from what is wanted of it to what it does. Pure logic on a given time."""

from enum import IntEnum
from math import copysign

from pi_neuron.devices.driver import ContinuousOutput, Output, SwitchedOutput
from pi_neuron.loop.clock import NEVER

NAN = float("nan")
# Where being on starts a timer or blocks another output, a sigmoid's tail must count as off.
DEFAULT_DEADBAND = 0.01


class Reason(IntEnum):
    network = 0
    override = 1
    unbound = 2
    stopped = 3
    cutoff = 4
    fault = 5
    max_on = 6
    interlock = 7
    limit = 8
    min_on = 9
    min_off = 10
    slew = 11


# Looking up a member on an enum is slow, and this is the hot path.
NETWORK, LIMIT, SLEW = Reason.network, Reason.limit, Reason.slew

_DEMAND_BEHIND = {Reason.min_on: 0.0, Reason.min_off: 1.0, Reason.max_on: 1.0, Reason.interlock: 1.0}

Decision = tuple[float, Reason, float]  # the value, why, and until when at the latest (or NEVER)


class Guard:
    def __init__(self, output: Output, now: float, interlocked: bool) -> None:
        self.output = output
        self.safe, self.min_on, self.min_off = output.safe, output.min_on, output.min_off
        self.max_on = output.max_on or NEVER
        self.timed = bool(interlocked or output.min_on or output.min_off or output.pulse_period)
        self.partners: list[tuple[Guard, float]] = []

        self.low, self.high = output.span
        self.switched = isinstance(output, SwitchedOutput)
        self.deadband, self.slew = 0.0, 0.0
        if isinstance(output, SwitchedOutput):
            self.on_above, self.off_below = output.on_above, output.off_below
        elif isinstance(output, ContinuousOutput):
            self.low, self.high = output.limits or output.span
            self.slew = output.slew or 0.0
            self.deadband = DEFAULT_DEADBAND * self.timed if output.deadband is None else output.deadband

        # Set from outside.
        self.forced: Decision | None = None  # by a stop, a cut-off or a fault
        self.bound = False
        self.override = NAN
        self.override_ends = NEVER

        self.resume(now, output.safe)

    def resume(self, now: float, value: float, since: float = 0.0, reason: Reason = Reason.unbound) -> None:
        """Go on from a known state. By default as if just switched, so that a restart cannot short-cycle."""
        self.value = self.level = value  # `level` is what the driver is given
        self.switched_at = self.held_from = now - since  # min_on counts from `held_from`
        self.decided_at = now
        self.resting = reason is Reason.max_on
        self.demand = _DEMAND_BEHIND.get(reason, value)

    def decide(self, now: float, proposed: float) -> Decision:
        """Take the network's proposal (NaN if it has none), and set `value`."""
        if not self.switched:
            wanted = 0.0 if -self.deadband < proposed < self.deadband else proposed
        elif proposed > self.on_above:
            wanted = self.demand = 1.0
        elif proposed < self.off_below:
            wanted = self.demand = 0.0
        elif proposed == proposed:
            wanted = self.demand
        else:
            wanted = self.demand = self.safe

        if self.forced is not None:
            decision = self.forced
        elif self.override == self.override:
            wanted = 0.0 if abs(self.override) < self.deadband else self.override
            decision = self._shape(now, wanted, Reason.override, self.override_ends)
        elif self.bound:
            decision = self._shape(now, wanted, NETWORK, NEVER)
        else:
            decision = self._come_to_rest(now)

        if self.timed:
            decision = self._time(now, decision)
            if (decision[0] == 0.0) != (self.value == 0.0):
                self.switched_at = self.held_from = now
                self.resting = self.value != 0.0 and decision[1] is Reason.max_on
        self.value = self.level = decision[0]
        self.decided_at = now
        return decision

    def next_deadline(self) -> float:
        """When this output must be decided again, however slow the loop."""
        return min(self.override_ends, self.switched_at + self.max_on if self.value else NEVER)

    def _shape(self, now: float, wanted: float, reason: Reason, until: float) -> Decision:
        """Apply limits and slew. Limits are the stronger, so a value outside them comes in at once."""
        if wanted > self.high:
            wanted, reason = self.high, LIMIT
        elif wanted < self.low:
            wanted, reason = self.low, LIMIT
        if self.slew:
            reached = self._slewed(now, wanted)
            if reached != wanted:
                inside = min(max(reached, self.low), self.high)
                return inside, SLEW if inside == reached else LIMIT, NEVER
        return wanted, reason, until

    def _come_to_rest(self, now: float) -> Decision:
        """A model that drops an output is no emergency: it gets no way around slew or min_on."""
        if self.slew:
            reached = self._slewed(now, self.safe)
            if reached != self.safe and self.low <= reached <= self.high:
                return reached, SLEW, NEVER
        return self.safe, Reason.unbound, NEVER

    def _slewed(self, now: float, wanted: float) -> float:
        most, gap = self.slew * (now - self.decided_at), wanted - self.value
        return wanted if -most <= gap <= most else self.value + copysign(most, gap)

    def _time(self, now: float, decision: Decision) -> Decision:
        """Apply max_on, interlocks, min_on and min_off."""
        wanted, elapsed = decision[0], now - self.switched_at
        if self.value != 0.0:
            if wanted == 0.0:
                if self.forced is not None or now - self.held_from >= self.min_on:
                    return decision
                decision = (
                    min(max(self.value, self.low), self.high),
                    Reason.min_on,
                    self.held_from + self.min_on,
                )
            if elapsed >= self.max_on:
                return 0.0, Reason.max_on, now + self.min_off
        elif wanted == 0.0:
            return decision
        elif self.resting and elapsed < self.min_off:
            return 0.0, Reason.max_on, self.switched_at + self.min_off

        for partner, wait in self.partners:
            if partner.value != 0.0 or (partner.forced is not None and partner.forced[0] != 0.0):
                return 0.0, Reason.interlock, NEVER
            if self.value == 0.0 and now - partner.switched_at < wait:
                return 0.0, Reason.interlock, partner.switched_at + wait

        forced_safe = self.forced is not None and wanted == self.safe
        if self.value == 0.0 and elapsed < self.min_off and not forced_safe:
            return 0.0, Reason.min_off, self.switched_at + self.min_off
        return decision
