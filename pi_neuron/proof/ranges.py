"""Finds a range for each output, and tightens it by halving the boxes whose bounds are loosest."""

from contextlib import suppress

import numpy as np

from pi_neuron.network.model import Network
from pi_neuron.network.numbers import Array
from pi_neuron.proof.bounds import Enclosure
from pi_neuron.proof.clock import Deadline, OutOfTime
from pi_neuron.proof.halving import boxes_in_a_round, halved, scores_of, whole_box
from pi_neuron.proof.region import Region, least_in_box
from pi_neuron.proof.steps import Step

# An end is close enough once it is within this share of the range from a value that the network really gives.
CLOSE_ENOUGH = 0.01
MOST_ROUNDS = 24


def enclose(network: Network, steps: list[Step], region: Region, deadline: Deadline) -> tuple[Array, Array]:
    """The least and the greatest of each output. They are infinite if there was no time for even one round."""
    count, width = len(network.outputs), len(region.names)
    boxes = whole_box(steps, region)
    # Each array of ends holds the least of each output, and then the least of its negative.
    best, settled, seen = np.full(2 * count, -np.inf), np.full(2 * count, np.inf), np.full(2 * count, np.inf)
    with suppress(OutOfTime):
        for done in range(MOST_ROUNDS):
            enclosure = Enclosure(network, steps, region, boxes, deadline, is_rough=not done)
            ends = np.hstack([enclosure.low, -enclosure.high])
            ends[np.isnan(ends)] = -np.inf
            if done and count <= 64 and not enclosure.may_overflow.any():
                signs = np.vstack([np.eye(count), -np.eye(count)])
                weights, constants = enclosure.below(np.zeros((2 * count, width)), signs)
                least = least_in_box(weights, boxes.low[:, None], boxes.high[:, None]) + constants
                ends = np.where(np.isfinite(least), np.maximum(ends, least), ends)
            best = np.maximum(best, np.minimum(settled, ends.min(axis=0)))
            if enclosure.may_overflow.any():
                break
            outputs = network.predict(np.vstack([boxes.low, boxes.high]))
            seen = np.minimum(seen, np.hstack([outputs, -outputs]).min(axis=0))
            excess = ((seen - ends) / (np.tile(-seen[count:] - seen[:count], 2) + 1e-9)).max(axis=1)
            worst = np.argsort(-excess)[: max(1, boxes_in_a_round(boxes) // 2)]
            if not len(worst := worst[excess[worst] > CLOSE_ENOUGH]):
                break
            settled = np.minimum(settled, np.delete(ends, worst, axis=0).min(axis=0, initial=np.inf))
            scores = scores_of(region, boxes, enclosure, np.zeros_like(boxes.low))
            boxes, _ = halved(region, boxes.take(worst), scores[worst])
    return best[:count], -best[count:]
