"""The recent values of the model's memories, in shared memory.

They have a ring of their own, so that they take no room from the history, whatever the model.
"""

import struct
from collections.abc import Sequence
from math import nan

from pi_neuron.control.memories import BoundMemory
from pi_neuron.loop.ring import Ring
from pi_neuron.network import MOST_MEMORIES

# The time, a hash that tells which memories these are, and their values. A hash of numbers is the same in any process.
_ROW = struct.Struct(f"=dq{MOST_MEMORIES}d")
_PADDING = [nan] * MOST_MEMORIES


class SharedMemories:
    def __init__(self) -> None:
        self._ring = Ring(_ROW.size)

    def append(self, now: float, memories: tuple[BoundMemory, ...], values: list[float]) -> None:
        self._ring.append(_ROW.pack(now, hash(memories), *values, *_PADDING[len(values) :]))

    def latest(self, memories: tuple[BoundMemory, ...]) -> Sequence[float]:
        """Their values at the latest step, or NaN if the loop has others."""
        _, key, *values = _ROW.unpack(self._ring.newest())
        return (values if key == hash(memories) else _PADDING)[: len(memories)]

    def past(self, memories: tuple[BoundMemory, ...]) -> dict[float, Sequence[float]]:
        """Their values at each step that is still in the ring, by its time."""
        key, rows = hash(memories), _ROW.iter_unpack(self._ring.memory[:])
        return {row[0]: row[2 : 2 + len(memories)] for row in rows if row[1] == key}
