"""The loop's state and recent history, in shared memory. Writing never waits, and readers cost it nothing.

The supervisor makes the memory before it forks, so the history outlasts both other processes.
"""

import mmap
import struct
import time
from math import ceil
from typing import NamedTuple
from zlib import crc32

from pi_neuron.config.schema import Config
from pi_neuron.guards.guard import NAN, Reason
from pi_neuron.loop.clock import NEVER, now

RING_BYTES = 3_000_000
COARSE_INTERVAL = 5.0
# Between slower ticks the loop shows that it is alive, so that a freeze is noticed as soon at any rate.
PULSE_INTERVAL = 0.2
STOPPED, TRIAL, OVERFLOWED, RUNNING, FIRST, RESUMED = 1, 2, 4, 8, 16, 32  # bits of `flags`
ONE_TICK_ONLY = FIRST | RESUMED


class Row(NamedTuple):
    """One tick. NaN means none: no reading, no proposal, no override, or (`late`) not a scheduled tick."""

    time: float
    late: float
    ticks: int
    missed: int
    version: int
    flags: int
    inputs: tuple[float, ...]
    read_at: tuple[float, ...]
    proposals: tuple[float, ...]
    values: tuple[float, ...]
    overrides: tuple[float, ...]
    until: tuple[float, ...]
    switched_at: tuple[float, ...]
    reasons: tuple[int, ...]


class Ring:
    def __init__(self, row_size: int) -> None:
        self.row_size = row_size
        self.slots = max(RING_BYTES // row_size, 16)
        self.memory = mmap.mmap(-1, self.slots * row_size)
        # A checksum for each slot, then the newest slot. Words, so that a 32-bit Pi writes each whole.
        self._words = memoryview(mmap.mmap(-1, 4 * (self.slots + 1))).cast("I")

    @property
    def newest_slot(self) -> int:
        return self._words[-1]

    def append(self, row: bytes) -> None:
        words, size = self._words, self.row_size
        slot = (words[-1] + 1) % self.slots
        self.memory[slot * size : (slot + 1) * size] = row
        words[slot] = crc32(row)
        words[-1] = slot

    def newest(self) -> bytes:
        while True:
            slot = self._words[-1]
            row = self.memory[slot * self.row_size : (slot + 1) * self.row_size]
            # ARM may show another core's writes out of order.
            if crc32(row) == self._words[slot]:
                return row
            time.sleep(0)


class SharedState:
    def __init__(self, config: Config) -> None:
        self._config = config
        inputs, outputs = len(config.inputs), len(config.outputs)
        codes = ["d", "f", "Q", "Q", "I", "I", *[f"{inputs}d"] * 2, *[f"{outputs}d"] * 5, f"{outputs}B"]
        self.layout = dict(zip(Row._fields, codes, strict=True))  # struct codes
        self._widths = [inputs] * 2 + [outputs] * 6
        self._struct = struct.Struct("=" + "".join(codes))
        # A row is a head, which is new on each tick, and a body of all the fields that hold several numbers.
        head = len(codes) - len(self._widths)
        self.pack_head, self.pack_body = (
            struct.Struct("=" + "".join(part)).pack for part in (codes[:head], codes[head:])
        )
        self.fine = Ring(self._struct.size)  # every tick
        self.coarse = Ring(self._struct.size)  # one tick in each COARSE_INTERVAL
        self.latched = mmap.mmap(-1, len(config.cutoffs) + 1)  # a byte for each cut-off
        self._words = memoryview(mmap.mmap(-1, 16)).cast("I")
        self.saved_until = memoryview(mmap.mmap(-1, 8)).cast("d")  # the time of the last row that is on disk
        self._write_rest()

    @property
    def loop_pid(self) -> int:
        return self._words[0]

    @property
    def restarts(self) -> int:
        return self._words[1]

    @property
    def stopped(self) -> bool:
        """Kept here as well as in the store, so that a stop outlasts both other processes on a full disk."""
        return bool(self._words[3])

    @stopped.setter
    def stopped(self, stopped: bool) -> None:
        self._words[3] = stopped

    @property
    def latches(self) -> frozenset[str]:
        return frozenset(cutoff.key for index, cutoff in enumerate(self._config.cutoffs) if self.latched[index])

    def loop_started(self, pid: int) -> None:
        self._words[0] = pid

    def pulse(self, at: float) -> None:
        self._words[2] = ceil(at * 10)  # tenths of a second fit one word

    def loop_ended(self) -> None:
        """Say what is now true: nothing is read, and every output is safe."""
        self._words[0] = 0
        self._words[1] += 1
        self._write_rest()

    def latest(self) -> Row:
        flat = self._struct.unpack(self.fine.newest())
        start = len(Row._fields) - len(self._widths)
        fields = list(flat[:start])
        for width in self._widths:
            fields.append(flat[start : start + width])
            start += width
        return Row(*fields)

    def overdue_at(self, row: Row) -> float:
        """When a loop whose last tick was `row` counts as frozen."""
        loop = self._config.loop
        return max(row.time, self._words[2] / 10) + min(1 / loop.rate, PULSE_INTERVAL) + loop.watchdog

    def _write_rest(self) -> None:
        safe = [output.safe for output in self._config.outputs.values()]
        no_inputs, none = [NAN] * len(self._config.inputs), [NAN] * len(safe)
        until, reasons = [NEVER] * len(safe), [Reason.fault] * len(safe)
        row = self._struct.pack(
            now(), NAN, 0, 0, 0, 0, *no_inputs, *no_inputs, *none, *safe, *none, *until, *none, *reasons
        )
        self.fine.append(row)
        self.coarse.append(row)
