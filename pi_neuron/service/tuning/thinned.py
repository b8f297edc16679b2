"""The ticks of a step test, in bounded memory however long it runs."""

import numpy as np

from pi_neuron.service.history.recent import Rows

MOST_ROWS = 20_000


class ThinnedTicks:
    """Keeps a row for each interval, which doubles whenever they grow too many, and the row of each step."""

    def __init__(self, dtype: np.dtype[np.void], rate: float, stepped: list[int]) -> None:
        self._interval, self._stepped = 0.5 / min(rate, 100), stepped
        self._kept, self._count = np.empty(MOST_ROWS, dtype), 0

    def __len__(self) -> int:
        return self._count

    def rows(self) -> Rows:
        return self._kept[: self._count].copy()

    def add(self, ticks: Rows) -> None:
        last = self._kept[: self._count][-1:]
        new = self._thin(np.concatenate([last, ticks]))[len(last) :]
        while self._count + len(new) > MOST_ROWS:
            self._interval *= 2
            new, self._count = self._thin(np.concatenate([self.rows(), new])), 0
        self._kept[self._count : self._count + len(new)] = new
        self._count += len(new)

    def _thin(self, rows: Rows) -> Rows:
        is_kept = np.diff(rows["time"] // self._interval, prepend=-1) != 0
        is_on, asked = rows["values"][:, self._stepped] != 0, np.nan_to_num(rows["overrides"][:, self._stepped])
        is_step = ((is_on[1:] != is_on[:-1]) | (asked[1:] != asked[:-1])).any(axis=1)
        if is_step.sum() < MOST_ROWS / 4:  # more are an output that flaps, and would leave no room
            is_kept[1:] |= is_step
        kept: Rows = rows[is_kept]
        return kept
