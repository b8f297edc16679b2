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


def expected_gap(recording: Recording) -> float:
    """The seconds between rows that are no sign of a hole. The older part of the daemon's history is thinned."""
    return max(recording.usual_gap, COARSE_INTERVAL if recording.filtered else 0.0)


def find_holes(recording: Recording, config: Config) -> list[Hole]:
    """Find the gaps that are far longer than both the usual spacing of the rows and an input's `max_age`."""
    usual = expected_gap(recording)
    ages = sorted((max(part.max_age, usual), i) for i, part in enumerate(config.inputs.values()) if part.max_age)
    if not ages or recording.steps:  # a summarised history gives each step's length
        return []
    gaps = recording.gaps
    return [
        Hole(row, [(age, index) for age, index in ages if gaps[row] > FAR_LONGER * age])
        for row in np.flatnonzero(gaps > FAR_LONGER * ages[0][0]).tolist()
    ]
