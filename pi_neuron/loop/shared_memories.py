"""The recent states of the model's memories, in shared memory.

They have a ring of their own, so that they take no room from the history, whatever the model. Each step adds a record
for each memory.
"""

import struct
from collections.abc import Sequence
from math import nan

from pi_neuron.control.memories import BoundMemory, Memory
from pi_neuron.loop.ring import Ring

# The struct code of each field of a record. `value` is what the memory gives the network.
LAYOUT = {"time": "d", "label": "I", "value": "d"} | dict.fromkeys(Memory.saved, "d")
NO_MEMORIES = 0  # the label of a record which says that the loop has none
_RECORD = struct.Struct("=" + "".join(LAYOUT.values()))


class SharedMemories:
    def __init__(self) -> None:
        self.ring = Ring(_RECORD.size)

    def append(self, now: float, memories: Sequence[Memory], values: Sequence[float]) -> None:
        for memory, value in zip(memories, values, strict=True):
            self.ring.append(_RECORD.pack(now, memory.bound.label, value, *memory.save()))
        if not memories:
            self.ring.append(_RECORD.pack(now, NO_MEMORIES, nan, *[nan] * len(Memory.saved)))

    def latest(self, memories: Sequence[BoundMemory]) -> list[float]:
        """Their values at the latest step, or NaN for one that the loop does not have."""
        values: dict[int, float] = {}
        for row in self.ring.newest_first(len(memories)):
            _, label, value, *_ = _RECORD.unpack(row)
            if label == NO_MEMORIES:
                break
            values.setdefault(label, value)
        return [values.get(memory.label, nan) for memory in memories]
