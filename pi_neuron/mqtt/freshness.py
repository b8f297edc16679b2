"""How old a reading is when it arrives. Zigbee2MQTT repeats what a sensor last said, however long ago that was."""

from math import inf

from pi_neuron.timing import NEVER

TRANSIT = 2.0  # seconds; a smaller age is the network's delay, or a stamp's rounding
CLOCKS_AGREE = 30.0  # a stamp further ahead of the wall clock shows that the Pi's clock is not set
REPLAY_TIME = 30.0  # how long after it comes online a bridge may send its cached states
UNKNOWN = inf


class Freshness:
    """Works out the age of one input's readings. `now` is monotonic; `wall` and `stamp` are seconds since 1970."""

    def __init__(self) -> None:
        self._value: float | None = None
        self._stamp: float | None = None
        self._stamp_arrived = self._measured = self._replay_ends = -NEVER

    def expect_replay(self, now: float) -> None:
        """The bridge has come online, so its next message may be a cached one."""
        self._replay_ends = now + REPLAY_TIME

    def age(self, value: float, stamp: float | None, now: float, wall: float) -> float:
        """The age of a reading that has just arrived, in seconds, or UNKNOWN."""
        if stamp is not None:
            age = self._age_of_stamp(stamp, now, wall)
        elif now < self._replay_ends and self._value in (None, value):
            age = now - self._measured
        else:
            age = 0.0
        if stamp != self._stamp:
            self._stamp, self._stamp_arrived = stamp, now
        self._value, self._measured, self._replay_ends = value, now - age, -NEVER
        return age if age > TRANSIT else 0.0

    def _age_of_stamp(self, stamp: float, now: float, wall: float) -> float:
        if stamp - wall <= CLOCKS_AGREE:
            return max(wall - stamp, now - self._stamp_arrived if stamp == self._stamp else 0.0)
        # The Pi's clock is not set, so compare this stamp with the previous one.
        if self._stamp is None or stamp < self._stamp:
            return UNKNOWN
        if stamp == self._stamp:
            return now - self._measured
        return max((now - self._stamp_arrived) - (stamp - self._stamp), 0.0)
