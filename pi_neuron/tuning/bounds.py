"""The range within which a step test keeps the reading, and which way the cut-offs say that each output pushes."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from math import inf, isfinite

from pi_neuron.config.cutoffs import Cutoff
from pi_neuron.config.goals import Goal
from pi_neuron.config.schema import Config
from pi_neuron.devices.driver import Output
from pi_neuron.errors import ConflictError
from pi_neuron.formula.evaluate import evaluator

FAR, HALVINGS = 1e12, 70  # for the bisection that finds where a cut-off trips
CLEARANCE = 0.1  # from a cut-off, as a share of the range
LEAST_SHARE = 0.2  # of full power, in any step. A cut-off that forces less than this stops the output


@dataclass(frozen=True)
class ReadingBounds:
    low: float
    high: float
    directions: dict[str, int]  # by output: 1 if a push should raise the reading, -1 if lower it, 0 if unknown

    @property
    def width(self) -> float:
        return self.high - self.low


def rest_and_full(part: Output) -> tuple[float, float]:
    """The values between which a step test moves an output: the safe one, and the end that is furthest from it."""
    low, high = part.range_within_limits
    rest = min(max(part.safe, low), high)
    return rest, high if high - rest >= rest - low else low


def find_bounds(config: Config, goal: Goal, inputs: Mapping[str, float]) -> ReadingBounds:
    """The set-point's range, kept clear of the cut-offs. Those may follow the set-point, so it depends on `inputs`."""
    set_point = inputs[goal.at] if isinstance(goal.at, str) else goal.at
    low, high = goal.set_point_range(config) or (set_point, set_point)
    floor, ceiling, directions = -inf, inf, {}
    for name in goal.outputs:
        # The directions in which a cut-off stops this output, and those in which one relies on it to push.
        part, stopped, relied_on = config.outputs[name], set[int](), set[int]()
        rest, full = rest_and_full(part)
        for cutoff in config.cutoffs:
            if cutoff.output == name:
                share = ((part.safe if cutoff.value is None else cutoff.value) - rest) / (full - rest)
                for side, level in _thresholds(config, cutoff, goal.hold, inputs, set_point):
                    floor, ceiling = (floor, min(ceiling, level)) if side > 0 else (max(floor, level), ceiling)
                    if share < LEAST_SHARE:
                        stopped.add(side)
                    elif share >= 1:  # such as frost protection
                        relied_on.add(-side)
        if not (possible := stopped & (relied_on or stopped)):
            sides = f"above if {name} raises it, or below if it lowers it"
            advice = f'add [[cutoffs]] with output = "{name}", input = "{goal.hold}" and no value. Use {sides}'
            raise ConflictError(f"exploring {name}", f"no cut-off stops it when {goal.hold} goes too far", advice)
        directions[name] = sum(possible)
    if not (low < high and isfinite(high - low)):  # there is no range, so go half way to the nearest cut-off
        reach = min(ceiling - set_point, set_point - floor) / 2
        low, high = set_point - reach, set_point + reach
    clearance = CLEARANCE * (min(high, ceiling) - max(low, floor))
    if not clearance > 0:
        found = f"the cut-offs on {goal.hold} leave no room around the set-point"
        raise ConflictError(f"exploring {goal.hold}", found, "move them further from it")
    return ReadingBounds(max(low, floor + clearance), min(high, ceiling - clearance), directions)


def _thresholds(
    config: Config, cutoff: Cutoff, held: str, inputs: Mapping[str, float], set_point: float
) -> Iterator[tuple[int, float]]:
    """Each side (1 is above) on which the held reading alone trips the cut-off, and at what level."""
    # One that also watches an output or a rate looks for a fault, such as a probe that has fallen out.
    if held not in cutoff.watched or any(
        name not in config.inputs or config.inputs[name].derived_from for name in cutoff.watched
    ):
        return
    condition = evaluator(cutoff.condition, cutoff.watched)

    def trips(reading: float) -> bool:
        return condition([reading if name == held else inputs[name] for name in cutoff.watched]) == 1

    for side in (1, -1):
        inside, outside = -side * FAR if trips(set_point) else set_point, side * FAR
        if trips(outside) and not trips(inside):
            for _ in range(HALVINGS):
                middle = (inside + outside) / 2
                inside, outside = (inside, middle) if trips(middle) else (middle, outside)
            yield side, inside
