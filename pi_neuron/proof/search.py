"""Branch and bound: halves the boxes of a region until each is ruled out, or one holds a counterexample."""

from collections import deque

import numpy as np

from pi_neuron.network.model import Network
from pi_neuron.network.numbers import Array
from pi_neuron.proof.bounds import Boxes, Enclosure
from pi_neuron.proof.clock import Deadline
from pi_neuron.proof.examples import HAIR, ForwardResult, Judge, within_limits
from pi_neuron.proof.halving import boxes_in_a_round, halved, scores_of, whole_box
from pi_neuron.proof.lines import JUST_BELOW_ZERO
from pi_neuron.proof.region import Flags, Region
from pi_neuron.proof.steps import Step

# A round of fewer boxes costs about as much as a round of this many.
LEAST_BOXES = 8
SAMPLES = 256
# A model with more parameters first gets a round of plain intervals, which settle simple requirements far sooner.
LARGE_MODEL = 20_000


class Search:
    """The search of one region. It is ruled out once nothing is `waiting`, unless `close_call` or `overflows` is set.

    A close call is a point at which the requirement is met by less than rounding could undo.
    """

    def __init__(self, network: Network, steps: list[Step], region: Region, judge: Judge, deadline: Deadline) -> None:
        self._network, self._steps, self._region = network, steps, region
        self._judge, self._deadline = judge, deadline
        root = whole_box(steps, region)
        self._batch, self._rounds = max(1, boxes_in_a_round(root) // (1 + len(region.goals) // 16)), 0
        # Each entry has the most by which its boxes may break the requirement.
        self.waiting: deque[tuple[Boxes, float]] = deque([(root, np.inf)])
        self.bytes = _bytes(root)
        self.close_call: ForwardResult | None = None
        self.overflows, self.rounding = False, steps[0].rounding

    def advance(self, deepest_first: bool) -> ForwardResult | None:
        """Work on one round of boxes. Taking the deepest first needs less memory, but finds counterexamples later."""
        taken: list[Boxes] = []
        for boxes, _ in reversed(self.waiting) if deepest_first else self.waiting:
            if taken and sum(len(each.low) for each in (*taken, boxes)) > self._batch:
                break
            taken.append(boxes)
        found, further = self._examine(Boxes(*map(np.concatenate, zip(*taken, strict=True))))
        for _ in taken:
            self.bytes -= _bytes((self.waiting.pop() if deepest_first else self.waiting.popleft())[0])
        self.waiting += further
        self.bytes += sum(_bytes(boxes) for boxes, _ in further)
        self._rounds += 1
        return found

    def _examine(self, boxes: Boxes) -> tuple[ForwardResult | None, list[tuple[Boxes, float]]]:
        region = self._region
        if self._rounds == 1 and (found := self._sample()):
            return found, []
        is_rough = not self._rounds and self._network.parameter_count > LARGE_MODEL
        enclosure = Enclosure(self._network, self._steps, region, boxes, self._deadline, is_rough)
        is_open, gaps, weights, boxes = self._bound(boxes, enclosure)
        if not is_open.any():
            return None, []
        if is_rough:
            return None, [(boxes, float(gaps[0]))]
        scores = scores_of(region, boxes, enclosure, weights)[is_open]
        boxes, gaps, weights = boxes.take(is_open), gaps[is_open], weights[is_open]

        low, high = np.tile(boxes.low, (2, 1)), np.tile(boxes.high, (2, 1))
        middles = boxes.low / 2 + boxes.high / 2
        corners = np.where(weights > 0, boxes.low, np.where(weights < 0, boxes.high, middles))
        points = within_limits(region, np.vstack([middles, corners]), low, high)
        misses = self._judge.misses(region, points)
        if found := self._judge.counterexample(points, misses, self._deadline):
            return found, []

        # A box that is a single point is settled by the real forward pass, even where the bounds cannot decide.
        is_point = (boxes.low == boxes.high).all(axis=1)
        for point in boxes.low[is_point]:
            if self._judge.breaks(point):
                return self._judge.example(point), []
        is_tie = (misses <= HAIR) & np.tile(gaps <= HAIR, 2)
        may_tie = ~(is_point | ((boxes.low < boxes.high) & region.whole).any(axis=1)) & (self._rounds > 3)
        if may_tie.any():
            is_tie |= np.tile(self._hangs_on_a_threshold(boxes), 2)
        is_tie &= np.tile(may_tie, 2)
        if is_tie.any():
            edges = abs(region.limits.at(points)).min(axis=1, initial=np.inf)
            self.close_call = self._judge.example(points[is_tie][edges[is_tie].argmin()])
        elif self.rounding.is_float32 and self._rounds % 4 == 3 and not self.close_call:
            self.close_call = self._float32_close_call(boxes, points, misses)
        self.overflows |= self._rounds > 8 and bool((enclosure.may_overflow[is_open] & ~is_point).any())
        goes_on = ~(is_point | is_tie.reshape(2, -1).any(axis=0))
        if not goes_on.any():
            return None, []
        boxes, scores = halved(region, boxes.take(goes_on), scores[goes_on])
        for _ in range(2):
            if 2 * len(scores) <= min(LEAST_BOXES, self._batch):
                boxes, scores = halved(region, boxes, scores)
        starts = range(0, len(scores), self._batch)
        return None, [(boxes.take(slice(at, at + self._batch)), float(gaps[goes_on].max())) for at in starts]

    def _bound(self, boxes: Boxes, enclosure: Enclosure) -> tuple[Flags, Array, Array, Boxes]:
        """Try to rule out each box.

        Return which boxes stay open, the gap by which the best bound of each fell short, that bound's weights on the
        inputs, and the boxes shrunk to the part that is not ruled out.
        """
        region, goals, (count, width) = self._region, self._region.goals, boxes.low.shape
        is_sure = ~enclosure.may_overflow
        is_out = region.limits.least(boxes.low, boxes.high)[1].any(axis=1) | enclosure.is_empty
        weights: Array = np.zeros((count, 0, width))
        constants: Array = np.zeros((count, 0))
        gaps, leads = np.full(count, np.inf), np.zeros((count, width))
        if len(goals):
            low, high = np.hstack([boxes.low, enclosure.low]), np.hstack([boxes.high, enclosure.high])
            plain, is_ruled_out = goals.least(low, high)
            weights, constants = enclosure.below(goals.weights[:, :width], goals.weights[:, width:])
            constants = constants + goals.constants - goals.error(np.maximum(-low, high))
            constants[~(np.isfinite(constants) & is_sure[:, None])] = -np.inf
            ends = (np.repeat(end, len(goals), axis=0) for end in (boxes.low, boxes.high))
            least, tilted = region.least(weights.reshape(-1, width), *ends)
            least = np.where(np.isfinite(least), least, -np.inf).reshape(count, -1) + constants
            is_out |= (is_ruled_out | (least > 0)).any(axis=1) & is_sure
            gaps = np.where(is_sure, -np.fmax(least, plain).max(axis=1), np.inf)
            leads = tilted.reshape(weights.shape)[np.arange(count), least.argmax(axis=1)]
        low, high = region.clip(weights, constants, boxes.low, boxes.high)
        return ~is_out & (low <= high).all(axis=1), gaps, leads, boxes._replace(low=low, high=high)

    def _hangs_on_a_threshold(self, boxes: Boxes) -> Flags:
        """Which boxes would be ruled out, but for a net input that passes a step function's threshold by HAIR."""
        low, high = boxes.net_low, boxes.net_high
        crosses = np.concatenate([step.jumps for step in self._steps]) & (low < 0) & (high >= 0)
        falls, rises = crosses & (high <= HAIR), crosses & (high > HAIR) & (low >= -HAIR)
        hangs: Flags = np.logical_or.reduce(falls | rises, axis=1)
        if hangs.any():
            boxes = boxes._replace(net_low=np.where(rises, 0, low), net_high=np.where(falls, JUST_BELOW_ZERO, high))
            hangs &= ~self._bound(
                boxes, Enclosure(self._network, self._steps, self._region, boxes, self._deadline, False)
            )[0]
        return hangs

    def _float32_close_call(self, boxes: Boxes, points: Array, misses: Array) -> ForwardResult | None:
        """One of the likeliest points, if even the tiniest box around it stays open, so that halving cannot end.

        float32 may round by far more than HAIR, and by how much depends on the network. So the bounds are asked.
        """
        likeliest = np.argsort(misses, kind="stable")[:4]
        points, boxes = points[likeliest], boxes.take(likeliest % len(boxes.low))
        # A point on the edge of a strict `when` is outside it, but a box around that point reaches inside.
        radius = np.where(self._region.whole, 0, 1e-12 * abs(points) + 1e-30)
        boxes = boxes._replace(low=np.maximum(points - radius, boxes.low), high=np.minimum(points + radius, boxes.high))
        enclosure = Enclosure(self._network, self._steps, self._region, boxes, self._deadline, is_rough=False)
        is_open = self._bound(boxes, enclosure)[0] & ~enclosure.may_overflow & (boxes.low < boxes.high).any(axis=1)
        return self._judge.example(points[is_open.argmax()]) if is_open.any() else None

    def _sample(self) -> ForwardResult | None:
        region = self._region
        shares = np.random.default_rng(0).random((min(SAMPLES, 4 * self._batch), len(region.low)))
        points = within_limits(region, region.low * (1 - shares) + region.high * shares, region.low, region.high)
        return self._judge.counterexample(points, self._judge.misses(region, points), self._deadline)


def _bytes(boxes: Boxes) -> int:
    return sum(part.nbytes for part in boxes)
