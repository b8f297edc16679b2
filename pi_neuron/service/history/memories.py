"""The past of the model's memories, as far back as shared memory holds it."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from pi_neuron.control.memories import BoundMemory, Memory, state_names
from pi_neuron.formats.table.history_columns import STATE
from pi_neuron.loop.shared_memories import LAYOUT, NO_MEMORIES, SharedMemories
from pi_neuron.network.numbers import Array


def saved_state(shared: SharedMemories, time: float) -> dict[str, float]:
    """The `state.` cells of the memories that the loop had at a monotonic time."""
    records = _records(shared)
    step = records["time"].max(initial=-1.0, where=(records["time"] > 0) & (records["time"] <= time))
    return {
        STATE + name: float(record[key])
        for record in records[records["time"] == step]
        if record["label"] != NO_MEMORIES and record["time"] == step  # the loop may have overwritten it meanwhile
        for name, key in zip(state_names(int(record["label"])), Memory.saved, strict=True)
    }


def past_values(shared: SharedMemories, memories: Sequence[BoundMemory], times: Array) -> Array:
    """A column for each memory, at these monotonic times. NaN where the loop did not step with that memory."""
    records, table = _records(shared), np.full((len(times), len(memories)), np.nan)
    for column, memory in zip(table.T, memories, strict=True):
        own = records[records["label"] == memory.label]
        _, rows, found = np.intersect1d(times, own["time"], return_indices=True)
        column[rows] = own["value"][found]
    return table


def _records(shared: SharedMemories) -> NDArray[np.void]:
    return np.frombuffer(shared.ring.memory, list(LAYOUT.items()))
