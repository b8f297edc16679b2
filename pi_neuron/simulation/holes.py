"""Stretches of a log in which nothing was recorded."""

from typing import NamedTuple

import numpy as np

from pi_neuron.config.schema import Config
from pi_neuron.loop.shared_state import COARSE_INTERVAL
from pi_neuron.simulation.recording import Recording

# A log is usually thinner than the readings were, so only a gap this many times too long is taken for a fault.
FAR_LONGER = 5


class Hole(NamedTuple):
    row: int  # the last one before it
    faults: list[tuple[float, int]]  # each (seconds after that row, input), earliest first


def find_holes(recording: Recording, config: Config) -> list[Hole]:
    """Find the gaps that are far longer than both the usual spacing of the rows and an input's `max_age`."""
    usual = max(recording.usual_gap, COARSE_INTERVAL if recording.filtered else 0.0)
    lives = sorted((max(part.max_age, usual), i) for i, part in enumerate(config.inputs.values()) if part.max_age)
    if not lives or recording.steps:  # steps say themselves how long they last
        return []
    gaps = recording.gaps
    return [
        Hole(row, [(life, index) for life, index in lives if gaps[row] > FAR_LONGER * life])
        for row in np.flatnonzero(gaps > FAR_LONGER * lives[0][0]).tolist()
    ]
