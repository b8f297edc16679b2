"""Splitting the rows into training and held-out (validation) rows.

Neighbouring rows of a recording are near copies, so a random split would test on what was trained on. Whole
blocks are held out, and the rows that still resemble a block's edge are used for neither purpose.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pi_neuron.network.numbers import Array
from pi_neuron.training.problem import spread_over

SHARE = 0.15
# Smaller tables are learnt whole. Classification needs more, as its table is often a list of rules that all matter.
MIN_ROWS, MIN_REGRESSION_ROWS = 40, 20
BLOCKS = 5
# Where in each fifth of the table its block may lie. The table's ends are always learnt: it may be sorted.
PLACES = (0.5, 0.7, 0.3, 0.6, 0.4, 0.8, 0.2)


class Split(NamedTuple):
    training: NDArray[np.intp]
    held_out: NDArray[np.intp]


def split(inputs: Array, targets: Array, classifies: NDArray[np.bool_], share: float | None) -> Split:
    """`choices` marks the targets that are 0 or 1. With no `share`, small tables are learnt whole."""
    count = len(inputs)
    whole = Split(np.arange(count), np.arange(0))
    if share is None:
        is_few = count < (MIN_ROWS if classifies.any() else MIN_REGRESSION_ROWS)
        share = 0 if is_few or _is_truth_table(inputs) else SHARE
    if not share or count < 2:
        return whole
    blocks = min(BLOCKS, max(1, int(count * share)))
    length = max(1, int(count * share / blocks))
    gap = _correlation_length(inputs, longest=min(length // 2, (count // blocks - length) // 4))
    on = np.ascontiguousarray(targets.T[classifies] > 0.5)
    classes = [members for members in (*on, *~on) if members.any()]
    best, least_skew = whole, np.inf
    for place in PLACES if classifies.any() else PLACES[:1]:
        learnt, held = np.ones(count, bool), np.zeros(count, bool)
        for block in range(blocks):
            start = int(block * count / blocks + place * (count / blocks - length))
            learnt[max(0, start - gap) : start + length + gap] = False
            held[start : start + length] = True
        kept = np.array([np.count_nonzero(members & learnt) / np.count_nonzero(members) for members in classes])
        # Each class should keep about the same share of its rows, and none may lose all.
        skew = abs(kept - np.count_nonzero(learnt) / count).max(initial=0)
        if skew < least_skew and kept.all():
            best, least_skew = Split(np.flatnonzero(learnt), np.flatnonzero(held)), skew
    return best


def is_recording(inputs: Array) -> bool:
    """Whether neighbouring rows resemble each other, as they do in a log that is in time order."""
    return len(inputs) > 2 and _correlation_length(inputs, longest=2) > 0


def _is_truth_table(inputs: Array) -> bool:
    if len(inputs) != 2 ** inputs.shape[1]:
        return False
    high = inputs == inputs.max(axis=0)
    return bool((high | (inputs == inputs.min(axis=0))).all()) and len(np.unique(high, axis=0)) == len(inputs)


def _correlation_length(inputs: Array, longest: int) -> int:
    """The lag in rows at which the inputs' autocorrelation falls below a half, up to `longest`."""
    rows = spread_over(len(inputs) - longest, 500)
    sample = inputs[rows].astype(np.float64)
    varying = np.ptp(sample, axis=0) > 0
    spread = sample.std(axis=0)[varying]
    lag = 1
    while lag <= longest and varying.any():
        if np.mean(((inputs[rows + lag] - sample)[:, varying] / spread) ** 2) > 1:  # that is 2 (1 - correlation)
            return lag if lag > 1 else 0
        lag *= 2
    return longest
