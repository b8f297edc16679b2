"""The ticks that are still in shared memory, read as arrays."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pi_neuron.config.schema import Config
from pi_neuron.guards.chain import GuardChain
from pi_neuron.loop import clock
from pi_neuron.loop.ring import Ring
from pi_neuron.loop.shared_state import FIRST, RESUMED, RUNNING, STOPPED, TIMED, TRIAL, SharedState
from pi_neuron.service.history.memories import saved_state
from pi_neuron.simulation.recording import PER_OUTPUT, Recording, start_columns
from pi_neuron.timing import NEVER

Rows = NDArray[np.void]

LOOK_INTERVAL = 1.0
LATENESS_WINDOW = 10.0
LATENESS_REFRESH = 0.5


@dataclass
class Change:
    time: float
    version: int  # the stored one; 0 for none
    trial: bool


def wall_clock_offset() -> float:
    """Return what to add to a monotonic time to get seconds since 1970. It is rounded so that the sum is exact."""
    return round((time.time() - time.monotonic()) * 1024) / 1024


class RecentTicks:
    def __init__(self, config: Config, shared: SharedState) -> None:
        self._shared = shared
        self._rate = config.loop.rate
        self._start_columns = start_columns(config)
        has_derived = any(part.derived_from for part in config.inputs.values())
        self._has_memory = has_derived or GuardChain(config, 0.0).remembers
        self._has_latches = any(cutoff.latch for cutoff in config.cutoffs)
        self.dtype = np.dtype(
            [(name, code[-1], (int(code[:-1]),) if code[:-1] else ()) for name, code in shared.layout.items()]
        )
        self._lateness, self._lateness_at = (0.0, 0.0), -NEVER

    def recent(self, last: float | None = None, every: float | None = None) -> Recording:
        after = clock.now() - (last or NEVER)
        if every:
            rows = self._reaching_back(after)
            rows = rows[np.unique(rows["time"] // every, return_index=True)[1]]
        else:
            rows = self.ticks(after)
        return self.recording(rows, wall_clock_offset())

    def changes(self) -> list[Change]:
        """Each new version, and the start and end of each trial."""
        rows, offset = self._reaching_back(-NEVER), wall_clock_offset()
        versions, trials = rows["version"], rows["flags"] & TRIAL != 0
        changed = np.flatnonzero((np.diff(versions) != 0) | np.diff(trials)) + 1
        return [Change(float(rows["time"][row]) + offset, int(versions[row]), bool(trials[row])) for row in changed]

    def ticks(self, after: float) -> Rows:
        """Every tick that is still in memory, from a monotonic time on."""
        return self._snapshot(self._shared.fine, after)

    def oldest_time(self) -> float:
        """The monotonic time from which memory holds ticks."""
        times = self._slots(self._shared.fine, self._shared.fine.newest_slot)["time"]
        return float(times[times > 0].min(initial=clock.now()))

    def has_wrapped(self) -> bool:
        """Whether the ring buffer is full, and has begun to overwrite this run's oldest ticks."""
        return bool(np.frombuffer(self._shared.fine.memory, self.dtype, 1)["time"][0])

    def follow(self, read: Callable[[], None], interval: float = NEVER) -> None:
        """Call `read` from a thread at this interval, and whenever a third of the ring is new, so none is missed."""
        ring = self._shared.fine
        idle = threading.Event()  # never set; unlike time.sleep, its wait also works under libfaketime

        def run() -> None:
            slot, read_at = ring.newest_slot, clock.now()
            while True:
                idle.wait(min(LOOK_INTERVAL, interval, ring.slots / self._rate / 6))
                if (ring.newest_slot - slot) % ring.slots > ring.slots / 3 or clock.now() - read_at >= interval:
                    slot, read_at = ring.newest_slot, clock.now()
                    read()

        threading.Thread(target=run, name="history", daemon=True).start()

    def recording(self, rows: Rows, offset: float, continues: bool | None = None) -> Recording:
        """Turn rows into a Recording. If it is appended to other rows, `continues` says whether there is no gap."""
        flags, times = rows["flags"], rows["time"]
        # A replay needs the guards' state on these rows, since it does not follow from the rows before.
        fresh = flags & (FIRST | RESUMED * self._has_latches) != 0
        fresh[:1] |= continues is None
        fresh &= self._has_memory or bool((flags & TIMED).any())
        fresh[:1] |= continues is False  # the daemon may have been down, or the clock set, since the rows before
        starts = {}
        for index in np.flatnonzero(fresh).tolist():
            row = rows[index]
            cells = np.hstack([row["time"] - row["switched_at"], row["reasons"], row["time"], row["guards"]])
            starts[index] = dict(zip(self._start_columns, cells.tolist(), strict=True))
            if row["flags"] & TIMED:
                starts[index] |= saved_state(self._shared.memories, row["time"])
        columns: dict[str, Any] = {field: rows[field] for field in ("inputs", *PER_OUTPUT)}
        stopped = (flags & STOPPED != 0).astype(float)
        return Recording(times + offset, **columns, stopped=stopped, starts=starts, filtered=True, steps=None)

    def lateness_us(self) -> tuple[float, float]:
        """The median and the 99th percentile, over about the last ten seconds."""
        now = clock.now()
        if now - self._lateness_at >= LATENESS_REFRESH:
            rows = self._slots(self._shared.fine, self._shared.fine.newest_slot)
            late = rows["late"][rows["time"] > now - LATENESS_WINDOW]
            late = np.sort(late[np.isfinite(late)])
            if late.size:
                median, p99 = (round(float(late[int(share * late.size)]) * 1e6, 1) for share in (0.5, 0.99))
                self._lateness, self._lateness_at = (median, p99), now
        return self._lateness

    def _reaching_back(self, after: float) -> Rows:
        """Every tick, preceded by the coarse rows that are older."""
        rows, older = self.ticks(after), self._snapshot(self._shared.coarse, after)
        return np.concatenate([older[older["time"] < rows["time"].min(initial=NEVER)], rows])

    def _slots(self, ring: Ring, newest: int) -> Rows:
        rows = np.frombuffer(ring.memory, self.dtype)
        # Until the ring is full, skip its unused part: reading that would make the kernel allocate the pages.
        return rows if rows["time"][0] else rows[: newest + 1]

    def _snapshot(self, ring: Ring, after: float) -> Rows:
        """A copy, oldest first, of the rows in which a loop was in control."""
        newest = ring.newest_slot
        slots = self._slots(ring, newest)
        order = np.roll(np.arange(len(slots)), -(newest + 1)) if len(slots) == ring.slots else np.arange(newest + 1)
        order = order[slots["time"][order] > after]
        rows = slots[order]
        # Leave out the oldest rows if the loop overwrote them during the copy.
        overwritten = (order - newest - 1) % ring.slots <= (ring.newest_slot - newest) % ring.slots
        kept: Rows = rows[~overwritten & (rows["flags"] & RUNNING != 0)]
        return kept
