"""Halving boxes of inputs, which both the proof of a requirement and the search for the outputs' ranges do."""

import numpy as np

from pi_neuron.network.numbers import Array
from pi_neuron.proof.bounds import Boxes, Enclosure
from pi_neuron.proof.region import Region
from pi_neuron.proof.steps import Step

# A round takes this many boxes at most, and fewer if they have more than ROUND_NUMBERS neurons and inputs in all.
MOST_BOXES, ROUND_NUMBERS = 256, 40_000


def whole_box(steps: list[Step], region: Region) -> Boxes:
    net_low, net_high = np.full((2, 1, sum(step.size for step in steps)), [[[-np.inf]], [[np.inf]]])
    net_low[0, : steps[0].size], net_high[0, : steps[0].size] = steps[0].ordered_ends(region.limits)
    return Boxes(region.low[None], region.high[None], net_low, net_high)


def boxes_in_a_round(boxes: Boxes) -> int:
    return max(1, min(MOST_BOXES, ROUND_NUMBERS // (boxes.low.shape[1] + boxes.net_low.shape[1])))


def halved(region: Region, boxes: Boxes, scores: Array) -> tuple[Boxes, Array]:
    """Both halves of each box, cut across the input with the highest score, and the scores for a further cut."""
    middle = boxes.low / 2 + boxes.high / 2
    lower_end = np.where(region.whole, np.floor(middle), np.where(middle < boxes.high, middle, boxes.low))
    upper_start = np.where(region.whole, lower_end + 1, np.nextafter(lower_end, np.inf))
    cut = np.where(boxes.low < boxes.high, scores, -1).argmax(axis=1)
    rows = np.arange(len(cut))
    twice = np.repeat(rows, 2)
    halves, scores = boxes.take(twice), scores[twice]
    halves.high[2 * rows, cut], halves.low[2 * rows + 1, cut] = lower_end[rows, cut], upper_start[rows, cut]
    scores[np.arange(len(twice)), cut[twice]] /= 2
    exists = np.logical_and.reduce(halves.low <= halves.high, axis=1)  # a single point has only one half
    return (halves, scores) if exists.all() else (halves.take(exists), scores[exists])


def scores_of(region: Region, boxes: Boxes, enclosure: Enclosure, weights: Array) -> Array:
    """Score each input by how much halving it should help. Its width counts a little, so that each is cut in time."""
    widths = boxes.high - boxes.low
    parts = (abs(weights) * widths, enclosure.influence, np.where(widths > 0, widths / (region.high - region.low), 0))
    bound, bends, width = (np.nan_to_num(part / part.sum(axis=1, keepdims=True), posinf=0) for part in parts)
    scores: Array = 0.2 * bound + bends + 0.01 * width
    return scores
