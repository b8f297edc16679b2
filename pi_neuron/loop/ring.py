"""Rows of one size in shared memory, each written over the oldest. One process writes, and any may read."""

import mmap
import time
from collections.abc import Iterator
from zlib import crc32

RING_BYTES = 4_000_000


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
        return self._read(self.newest_slot)

    def newest_first(self, count: int) -> Iterator[bytes]:
        """The latest rows. The caller must not read past the first one that was ever written."""
        newest = self.newest_slot
        return (self._read((newest - back) % self.slots) for back in range(count))

    def _read(self, slot: int) -> bytes:
        while True:
            row = self.memory[slot * self.row_size : (slot + 1) * self.row_size]
            # ARM may show another core's writes out of order.
            if crc32(row) == self._words[slot]:
                return row
            time.sleep(0)
