"""Running totals over every tick. They are counted from the shared rows, so the loop does no counting."""

import threading

import numpy as np
from numpy.typing import NDArray

from pi_neuron.config.schema import Config
from pi_neuron.guards.reason import Reason
from pi_neuron.service.history.recent import RecentTicks, Rows

LATENESS_BOUNDS = (50e-6, 100e-6, 250e-6, 500e-6, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.5)


class Tally:
    def __init__(self, config: Config, history: RecentTicks) -> None:
        self._history = history
        self._lock = threading.Lock()
        self._last: Rows | None = None
        self.switches = np.zeros(len(config.outputs), np.int64)
        self.entries = np.zeros((len(Reason), len(config.outputs)), np.int64)  # into each reason, by output
        self.faults = np.zeros(len(config.inputs), np.int64)
        self.lateness = np.zeros(len(LATENESS_BOUNDS) + 1, np.int64)  # ticks up to each bound, and beyond the last
        self.lateness_sum = 0.0

    def update(self) -> None:
        with self._lock:
            new = self._history.ticks(after=-np.inf if self._last is None else float(self._last["time"][0]))
            if not len(new):
                return
            rows = new if self._last is None else np.concatenate([self._last, new])
            self._last = new[-1:].copy()
            self.switches += np.diff(rows["levels"] != 0, axis=0).sum(axis=0)
            self.faults += _beginnings(np.isnan(rows["inputs"]))
            for reason in Reason:
                self.entries[reason] += _beginnings(rows["reasons"] == reason)
            late = new["late"][np.isfinite(new["late"])]
            self.lateness += np.bincount(np.searchsorted(LATENESS_BOUNDS, late), minlength=len(self.lateness))
            self.lateness_sum += float(late.sum(dtype=float))


def _beginnings(holds: NDArray[np.bool_]) -> NDArray[np.int64]:
    counts: NDArray[np.int64] = (holds[1:] & ~holds[:-1]).sum(axis=0)
    return counts
