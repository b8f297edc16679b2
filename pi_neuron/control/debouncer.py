"""From a contact's edges to the level that control sees."""

from math import isnan, nan

from pi_neuron.timing import NEVER


class Debouncer:
    """Passes on a level once it has lasted for the settle time, even if it ended before the next `read`."""

    def __init__(self, settle_time: float) -> None:
        self._settle_time = settle_time
        self.forget()

    def forget(self) -> None:
        """Take the next level as it is, so that one from before a fault does not come back."""
        self._level = self._given = nan
        self._settled_at = -NEVER
        self._unseen_pulse = False
        self.deadline = NEVER  # when to `read` again

    def take(self, level: float, at: float) -> None:
        if isnan(self._level):
            self._level = self._given = level
        elif level != self._level:
            if self._level != self._given and at >= self._settled_at:
                self._unseen_pulse = True
            self._level, self._settled_at = level, at + self._settle_time

    def read(self, now: float) -> float:
        if self._unseen_pulse:
            self._unseen_pulse = False
            self._given = 1.0 - self._given
        elif now >= self._settled_at:
            self._given = self._level
        self.deadline = NEVER if self._level == self._given else self._settled_at
        return self._given
