"""A cut-off for a probe that has fallen out: the output is at full, yet the reading stays well short."""

import json
import re
from itertools import count

import numpy as np

from pi_neuron.config.schema import Config
from pi_neuron.errors import InvalidError
from pi_neuron.formula.parser import parse_condition
from pi_neuron.tuning.problem import Actuator, TuningProblem
from pi_neuron.tuning.words import duration, figure

# The plant may be this many times slower than the twin, from more mass and more loss together, without a trip.
SLOWER = 4
FULL = 0.9  # of an output's range


def probe_cutoff(config: Config, problem: TuningProblem) -> tuple[str, float]:
    """Return TOML to add to the end of the config, and the seconds of its `for`.

    The TOML is empty if each output has such a cut-off already.
    """
    goal, twin = problem.goal, problem.twin
    rates = {name for name, part in config.inputs.items() if part.is_rate_of_change and part.derived_from == goal.hold}
    guarded = {cutoff.output for cutoff in config.cutoffs if rates.intersection(cutoff.watched)}
    if not (actuators := [each for each in problem.actuators if each.name not in guarded]):
        return "", 0.0
    taken = {name.casefold() for name in (*config.inputs, *config.outputs)}
    names = (f"{goal.hold[:50]}_rate{number if number > 1 else ''}" for number in count(1))
    rate = next(name for name in names if name.casefold() not in taken)

    # The most by which two readings of a steady value can differ, from the sensor's noise and steps.
    scatter = 6 * twin.noise + 1.5 * twin.resolution
    margin = max(min(problem.error_unit, 0.05 * problem.reach), 2 * scatter)
    slopes = [_slowest_approach(problem, each, margin) / SLOWER for each in actuators]
    delay = max(scatter / min(slopes), problem.reaction_time, 2 * twin.interval)
    # A sudden change, such as a refill, stays in the rate for `delay`.
    lasting = 1.5 * delay + 5 * problem.reaction_time
    lines = [
        f"[inputs.{rate if re.fullmatch(r'[A-Za-z0-9_-]+', rate) else _quoted(rate)}]",
        'type = "rate"',
        f"of = {_quoted(goal.hold)}",
        f'delay = "{duration(delay)}"',
    ]
    for each, slope in zip(actuators, slopes, strict=True):
        short, sign, closing = ("<", "-", slope) if each.push > 0 else (">", "+", -slope)
        at = _named(goal.at) if isinstance(goal.at, str) else f"{goal.at:g}"
        when = (
            f"{_named(each.name)} > {each.low + FULL * (each.high - each.low):g}"
            f" and {_named(goal.hold)} {short} {at} {sign} {figure(margin, digits=2)}"
            f" and {_named(rate)} {short} {figure(closing, digits=2)}"
        )
        lines += ["", "[[cutoffs]]", f"output = {_quoted(each.name)}", f"when = {_quoted(when)}"]
        lines += [f'for = "{duration(lasting)}"', "latch = true"]
    return "\n".join(lines) + "\n", lasting


def _slowest_approach(problem: TuningProblem, actuator: Actuator, margin: float) -> float:
    """How fast the twin moves at full output, `margin` short of the furthest set-point, on the worst recorded day."""
    fit, direction = problem.fit, float(np.sign(actuator.push))
    spare = max(direction * end for end in problem.reachable) - max(direction * end for end in problem.set_points)
    for name, values in fit.sources.items():
        if name not in problem.goal.outputs:
            spare += np.nanmin(direction * fit.twin.responses[name].gain * (values - fit.twin.usual[name]))
    response = actuator.response
    spare = max(spare, 0.05 * problem.reach * abs(actuator.push))
    return float((spare + margin) / (response.lag + response.second_lag))


def _named(name: str) -> str:
    """The name as a condition must write it."""
    try:
        is_plain = parse_condition(name).names == [name]
    except InvalidError:
        is_plain = False
    return name if is_plain else f"`{name}`"


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
