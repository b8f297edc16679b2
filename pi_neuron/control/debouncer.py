"""From a contact's edges to the level that control sees."""

from pi_neuron.guards.guard import NAN
from pi_neuron.loop.clock import NEVER


class Debouncer:
    """A level counts once it has lasted; one that lasted is seen even if it has since ended."""

    def __init__(self, settle_time: float) -> None:
        self._settle_time = settle_time
        self._level = self._given = NAN
        self._since = -NEVER
        self._unseen_pulse = False
        self.deadline = NEVER  # when to `read` again

    def take(self, level: float, at: float) -> None:
        if self._level != self._level:
            self._level = self._given = level
        elif level != self._level:
            if self._level != self._given and at - self._since >= self._settle_time:
                self._unseen_pulse = True
            self._level, self._since = level, at

    def read(self, now: float) -> float:
        if self._unseen_pulse:
            self._unseen_pulse = False
            self._given = 1.0 - self._given
        elif now - self._since >= self._settle_time:
            self._given = self._level
        self.deadline = NEVER if self._level == self._given else self._since + self._settle_time
        return self._given
