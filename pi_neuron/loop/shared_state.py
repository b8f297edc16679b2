"""The loop's state and recent history, in shared memory. Writing never waits, and readers cost it nothing.

The supervisor makes the memory before it forks, so the history outlasts both other processes.
"""

import mmap
import struct
from collections.abc import Callable
from math import ceil, nan
from typing import NamedTuple

from pi_neuron.config.schema import Config
from pi_neuron.control.readings import Readings
from pi_neuron.guards.chain import GuardChain
from pi_neuron.guards.reason import Reason
from pi_neuron.loop.clock import now
from pi_neuron.loop.ring import Ring
from pi_neuron.loop.shared_memories import SharedMemories

COARSE_INTERVAL = 5.0
# The loop shows that it is alive at least this often, so that a freeze is noticed quickly even at a low rate.
PULSE_INTERVAL = 0.2
STOPPED, TRIAL, OVERFLOWED, RUNNING, FIRST, RESUMED, TIMED = 1, 2, 4, 8, 16, 32, 64  # bits of `flags`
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
    until: tuple[float, ...]
    reasons: tuple[int, ...]
    causes: tuple[int, ...]  # the number of the guard that decided
    # The rest is the guards' saved state: each of `GuardedOutput.saved`, and then the guards' own.
    values: tuple[float, ...]
    levels: tuple[float, ...]
    switched_at: tuple[float, ...]
    overrides: tuple[float, ...]
    override_ends: tuple[float, ...]
    guards: tuple[float, ...]

    @property
    def saved_state(self) -> tuple[float, ...]:
        """In the order of `GuardChain.state_names`."""
        return self.values + self.levels + self.switched_at + self.overrides + self.override_ends + self.guards


class SharedState:
    def __init__(self, config: Config) -> None:
        self._config = config
        inputs, outputs = len(config.inputs), len(config.outputs)
        # A row is a head, which is new on each tick, and a body, which is new after each step that was not skipped.
        head = ["d", "f", "Q", "Q", "I", "I"]
        self._widths = [inputs] * 2 + [outputs] * 9 + [len(GuardChain(config, 0.0).own_state_names)]
        body = [f"{width}{code}" for width, code in zip(self._widths, "ddddBHdddddd", strict=True)]
        self.layout = dict(zip(Row._fields, head + body, strict=True))  # struct codes
        self._struct = struct.Struct("=" + "".join(head + body))
        self._head_size = struct.calcsize("=" + "".join(head))
        self.pack_head, self._pack_body = (struct.Struct("=" + "".join(part)).pack for part in (head, body))
        self.fine = Ring(self._struct.size)  # every tick
        self.coarse = Ring(self._struct.size)  # one tick in each COARSE_INTERVAL
        self.memories = SharedMemories()
        self._words = memoryview(mmap.mmap(-1, 16)).cast("I")
        self.saved_until = memoryview(mmap.mmap(-1, 8)).cast("d")  # the time of the last row that is on disk
        self.first_history_file = memoryview(mmap.mmap(-1, 4)).cast("I")  # its number, in this run of the daemon
        self._write_rest()

    @property
    def loop_pid(self) -> int:
        return self._words[0]

    @property
    def restarts(self) -> int:
        return self._words[1]

    @property
    def api_beat_at(self) -> float:
        """When the API process last showed that it is alive."""
        return self._words[3] / 10

    def api_beat(self) -> None:
        self._words[3] = int(now() * 10)

    def describer(self, readings: Readings, guards: GuardChain) -> Callable[[], bytes]:
        """Make a function that packs the present state of these as the body of a row."""
        decisions = [(output, key) for key in ("proposal", "until", "reason", "cause") for output in guards.outputs]
        holders, keys = zip(*decisions, *guards.state_places.values(), strict=True)
        pack, values, read_at = self._pack_body, readings.values, readings.read_at
        return lambda: pack(*values, *read_at, *map(getattr, holders, keys))

    def loop_started(self, pid: int) -> None:
        self._words[0] = pid

    def pulse(self, at: float) -> None:
        self._words[2] = ceil(at * 10)  # tenths of a second fit one word

    def loop_ended(self) -> None:
        """Append a row with no readings and safe outputs."""
        self._write_rest()
        self._words[0] = 0
        self._words[1] += 1

    def latest(self) -> Row:
        return self.unpack(self.fine.newest())

    def body_of(self, row: bytes) -> bytes:
        """The part of a packed row that stays the same while nothing happens."""
        return row[self._head_size :]

    def unpack(self, row: bytes) -> Row:
        flat = self._struct.unpack(row)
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
        guards = GuardChain(self._config, now())
        for output in guards.outputs:
            output.reason = Reason.fault
        no_readings = Readings(list(self._config.inputs.values()), guards.ticks, lambda *_: None)
        row = self.pack_head(now(), nan, 0, 0, 0, 0) + self.describer(no_readings, guards)()
        self.fine.append(row)
        self.coarse.append(row)
        self.memories.append(now(), [], [])
