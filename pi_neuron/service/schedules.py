"""Follows the settings' weekly schedules. A value that is set by hand holds until the schedule's next point.

Only the time at which a setting was set by hand needs saving. The rest follows from the schedule and the clock.
"""

import time
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from pi_neuron.devices.board.kernel import Kernel
from pi_neuron.devices.inputs.time_of_day import clock_is_set
from pi_neuron.devices.programme import Programme
from pi_neuron.journal import log
from pi_neuron.loop import clock
from pi_neuron.timing import NEVER

CLOCK_PATIENCE = 300.0  # seconds after boot, for which the programmes wait for the clock to be set
ASK_WHILE_WAITING, ASK_LATER = 5.0, 60.0  # seconds between checks of the clock, each of which starts a program
LEAST_STEP = 2.0  # seconds; a smaller jump of the wall clock is ignored
LONGEST_REPEAT = 3600.0  # seconds; if the clock is set back by up to this, repeated points do not end a hold

ClockState = Literal["set", "waiting", "unset"]


@dataclass
class ScheduleState:
    next_at: str  # the Pi's local time, in ISO 8601 with no zone
    next_value: float
    held: bool  # set by hand, until the next point
    clock: ClockState


class Schedules:
    """`Settings` calls everything but `state` and `check_clock` under its lock, and saves `held_since`."""

    def __init__(self, programmes: Mapping[str, Programme], kernel: Kernel, trust_clock: bool) -> None:
        self.programmes, self._kernel = programmes, kernel
        self.held_since: dict[str, float | None] = dict.fromkeys(programmes)  # by the wall clock
        self._clock: ClockState = "set" if trust_clock else "waiting"
        self._next_ask = -NEVER
        self._set_blind: dict[str, float] = {}  # when, by the monotonic clock, for holds made before the clock was set

    def is_in_charge(self, name: str) -> bool:
        """Whether the setting has a programme, and is not held by hand."""
        return name in self.programmes and self.held_since[name] is None

    def holds_for(self, names: Collection[str]) -> dict[str, float]:
        """Return the start of a hold, which is now, for each of these settings that has a schedule."""
        return {name: self._kernel.wall_time() for name in names if name in self.programmes}

    def hold(self, holds: Mapping[str, float]) -> None:
        self.held_since |= holds
        if self._clock != "set":
            self._set_blind |= dict.fromkeys(holds, clock.now())

    def check_clock(self) -> ClockState:
        """Find out whether the clock has been set. It may block, so call it without the lock."""
        if self._clock == "set" or clock.now() < self._next_ask:
            return self._clock
        # The monotonic clock counts from boot, so a restart of the daemon does not wait again.
        waiting = clock.now() < CLOCK_PATIENCE
        self._next_ask = clock.now() + (ASK_WHILE_WAITING if waiting else ASK_LATER)
        return "set" if clock_is_set(self._kernel) else "waiting" if waiting else "unset"

    def advance(self, clock_state: ClockState) -> dict[str, float]:
        """End the holds whose next point has come, and return the scheduled value of each setting that is not held."""
        time.tzset()  # the zone may have been changed
        now = self._kernel.wall_time()
        self._redate_blind_holds(now)
        self._note(clock_state)
        if clock_state == "waiting":
            return {}
        values = {}
        for name, programme in self.programmes.items():
            point, since = programme.latest(local_time(now)), self.held_since[name]
            if since is None or point.at > local_time(since):
                self.held_since[name], values[name] = None, point.value
                self._set_blind.pop(name, None)
            elif since > now + LONGEST_REPEAT:  # or a clock that was a year ahead would leave it held for a year
                self.held_since[name] = now
        return values

    def state(self) -> dict[str, ScheduleState]:
        states, now = {}, self._kernel.wall_time()
        for name, programme in self.programmes.items():
            since = self.held_since[name]
            point = programme.following(local_time(max(now, since or now)))
            states[name] = ScheduleState(point.at.isoformat(), point.value, since is not None, self._clock)
        return states

    def _redate_blind_holds(self, now: float) -> None:
        """Correct the start of holds from before the clock was set, so that they last until the true next point."""
        for name, moment in self._set_blind.items():
            since = now - (clock.now() - moment)
            if abs(since - (self.held_since[name] or 0)) > LEAST_STEP:
                self.held_since[name] = since

    def _note(self, clock_state: ClockState) -> None:
        if clock_state == "set":
            self._set_blind.clear()
        if clock_state == "unset" != self._clock:
            log.warning(
                f"the clock has not been set since boot, so schedules follow it as it is ({time.strftime('%a %H:%M')});"
                " connect to a network, or fit a clock with a battery"
            )
        self._clock = clock_state


def local_time(wall_time: float) -> datetime:
    """Local time that never runs backwards: it stands still while the end of summer time repeats an hour."""
    while (local := datetime.fromtimestamp(wall_time)).fold:
        wall_time = wall_time // 60 * 60 - 1
    return local
