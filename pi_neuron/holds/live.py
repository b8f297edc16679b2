"""The stop and the latches of a running daemon, kept in a small block of shared memory.

A hold is a stop or a latch. Any process sets one by writing a single 32-bit word, which needs no lock, no disk and no
other process. The loop obeys these words and the supervisor saves them. A "bell" is a named pipe that wakes each.

The word holds a stamp, which is the number of the current round. Each resume begins a new round, and then releases all
earlier rounds with one write. So a resume happens completely or not at all, and never undoes a hold that came after it.
"""

import json
import mmap
import os
import stat
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Self

from pi_neuron.errors import StorageError, UnavailableError
from pi_neuron.holds.saved import HoldFiles, Holds, Latch

FILE_NAME, LOOP_BELL, SUPERVISOR_BELL = "holds", "loop-bell", "supervisor-bell"
# How long a stop waits to hear that it has reached the pins and the disk.
STOP_PATIENCE = 3.0

_MAGIC = 0x484C4431
# The places of the words. A stamp and a trip for each cut-off follow, and then the cut-offs as JSON.
_KIND, _COUNT, _ROUND, _RELEASED, _STOP, _STOPPED_AT, _OBEYED, _SAVED, _SAVE_FAILED, _FIRST_CUTOFF = range(10)


class LiveHolds:
    def __init__(self, scratch: Path, owner: int | None = None) -> None:
        """Open a run's holds. Raises OSError if there are none that belong to `owner`."""
        self._scratch = scratch
        with (scratch / FILE_NAME).open("r+b") as file:
            status = os.fstat(file.fileno())
            if owner not in (None, status.st_uid) or status.st_size < 4 * _FIRST_CUTOFF:
                raise FileNotFoundError
            memory = mmap.mmap(file.fileno(), 0)
        self._words = memoryview(memory).cast("I")
        if self._words[_KIND] != _MAGIC:
            raise FileNotFoundError
        described = memory[4 * (_FIRST_CUTOFF + 2 * self._words[_COUNT]) :]
        # The config's cut-offs in its order, and then the latches that no longer match one.
        self.cutoffs = [Latch.from_json(stored) for stored in json.loads(described)]

    @classmethod
    def create(cls, scratch: Path, cutoffs: Sequence[Latch], holds: Holds) -> Self:
        described = json.dumps([asdict(cutoff) for cutoff in cutoffs]).encode()
        words = memoryview(bytearray(4 * (_FIRST_CUTOFF + 2 * len(cutoffs)))).cast("I")
        words[_KIND], words[_COUNT], words[_ROUND], words[_STOP] = _MAGIC, len(cutoffs), 1, holds.stopped
        for latch in holds.latches:
            words[_FIRST_CUTOFF + 2 * cutoffs.index(latch)] = 1
        names = [cutoff.name for cutoff in cutoffs]
        for name in holds.tripped or ():
            words[_FIRST_CUTOFF + 2 * names.index(name) + 1] = 1
        try:
            (scratch / FILE_NAME).write_bytes(words.tobytes() + described + b" " * (-len(described) % 4))
            for bell in (LOOP_BELL, SUPERVISOR_BELL):
                os.mkfifo(scratch / bell, 0o600)
        except OSError as error:
            raise StorageError(str(scratch), str(error.strerror), "set TMPDIR to a folder with free space") from None
        return cls(scratch)

    def listen(self, bell: str) -> int:
        """A descriptor that becomes readable whenever a hold is set or released."""
        return os.open(self._scratch / bell, os.O_RDWR | os.O_NONBLOCK | os.O_NOFOLLOW)

    @property
    def round(self) -> int:
        return self._words[_ROUND]

    @property
    def released(self) -> int:
        """The latest round whose holds a resume has ended."""
        return self._words[_RELEASED]

    @property
    def stop_stamp(self) -> int:
        return self._words[_STOP]

    @property
    def stopped(self) -> bool:
        return self.stop_stamp > self.released

    @property
    def stopped_at(self) -> float:
        """The monotonic time of the latest stop, rounded down to a tenth of a second."""
        return self._words[_STOPPED_AT] / 10

    def is_latched(self, index: int) -> bool:
        return self._words[_FIRST_CUTOFF + 2 * index] > self.released

    def is_tripped(self, index: int) -> bool:
        return bool(self._words[_FIRST_CUTOFF + 2 * index + 1])

    @property
    def latches(self) -> tuple[Latch, ...]:
        return tuple(cutoff for index, cutoff in enumerate(self.cutoffs) if self.is_latched(index))

    def stop(self) -> int:
        """Set the stop, and return its stamp."""
        self._words[_STOPPED_AT] = int(time.monotonic() * 10)
        return self._stamp(_STOP)

    def latch(self, index: int) -> None:
        self._stamp(_FIRST_CUTOFF + 2 * index)

    def set_tripped(self, index: int, tripped: bool) -> None:
        self._words[_FIRST_CUTOFF + 2 * index + 1] = tripped

    def begin_resume(self) -> int:
        """Begin a new round, and return the one that `release` may then end. This alone releases nothing."""
        self._words[_ROUND] += 1
        return self._words[_ROUND] - 1

    def release(self, round_: int) -> None:
        self._words[_RELEASED] = max(round_, self.released)
        self._ring()

    def note_obeyed(self, stamp: int) -> None:
        """Say that the pins have been made safe for the stop with this stamp."""
        self._words[_OBEYED] = stamp

    @property
    def stop_is_pending(self) -> bool:
        return self.stopped and self._words[_OBEYED] < self.stop_stamp

    def stop_is_done(self, stamp: int, since: float) -> bool:
        """Whether a stop, set at the monotonic time `since`, is on the pins and the disk. Raises once it is overdue."""
        obeyed, saved = self._words[_OBEYED] >= stamp, self._words[_SAVED] >= stamp
        if obeyed and saved:
            return True
        overdue = time.monotonic() >= since + STOP_PATIENCE
        if obeyed and (overdue or self._words[_SAVE_FAILED]):
            advice = (
                "the outputs are stopped, and saving is tried until it works. Until then, a reboot would undo the stop"
            )
            raise StorageError("stop", "it could not be saved yet", advice)
        if overdue:
            advice = "cut the loads' power if they are on, or end the daemon: sudo systemctl stop pi-neuron"
            raise UnavailableError("stop", "it is set, but the loop has not confirmed that the pins are safe", advice)
        return False

    def snapshot(self) -> Holds:
        tripped = tuple(cutoff.name for index, cutoff in enumerate(self.cutoffs) if self.is_tripped(index))
        return Holds(self.stopped, self.latches, tripped)

    @property
    def lasting(self) -> tuple[int, int, tuple[Latch, ...]]:
        """Changes whenever there is something new to save."""
        return self.stop_stamp, self.released, self.latches

    def save(self, folder: Path, final: bool) -> None:
        """Write the holds to the state folder. Only the final save says which cut-offs have tripped."""
        everything = Holds(False, tuple(self.cutoffs), tuple(cutoff.name for cutoff in self.cutoffs))
        try:
            with HoldFiles(folder) as saved:
                stamp, holds = self.stop_stamp, self.snapshot()
                saved.write(
                    holds if final or not self.cutoffs else Holds(holds.stopped, holds.latches, None), everything
                )
        except (StorageError, OSError):
            self._words[_SAVE_FAILED] = True
            raise
        self._words[_SAVED], self._words[_SAVE_FAILED] = stamp, False

    def _stamp(self, place: int) -> int:
        while True:
            stamp = self._words[place] = self.round
            if stamp == self.round:  # or a resume began in between, and would release it
                self._ring()
                return stamp

    def _ring(self) -> None:
        for bell in (LOOP_BELL, SUPERVISOR_BELL):
            # Nobody may be listening. Each listener also looks at the words when it starts, and now and then.
            with suppress(OSError):
                descriptor = os.open(self._scratch / bell, os.O_WRONLY | os.O_NONBLOCK | os.O_NOFOLLOW)
                try:
                    if stat.S_ISFIFO(os.fstat(descriptor).st_mode):
                        os.write(descriptor, b"!")
                finally:
                    os.close(descriptor)
