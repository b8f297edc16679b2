"""Whether a recording and its twin can be trusted, and if not, what to record instead."""

import numpy as np

from pi_neuron.config.goals import Goal
from pi_neuron.config.schema import Config
from pi_neuron.errors import InvalidError
from pi_neuron.tuning.fit import Fitter, Solution, rms
from pi_neuron.tuning.samples import EXPLORE, Samples, count_moves
from pi_neuron.tuning.twin import Response
from pi_neuron.tuning.words import duration

# Shares of the reading's changes that the twin leaves unexplained.
FITS_BADLY_ABOVE, NO_EFFECT_ABOVE = 0.5, 0.85
FAR_BETTER = 4  # a fit with this many times less squared error overrules what was assumed


def require_movement(samples: Samples, config: Config, goal: Goal) -> None:
    for name in (*goal.outputs, *goal.using):
        values = samples.joined(name)
        least = 0.01 * np.ptp(config.outputs[name].range_within_limits) if name in goal.outputs else 0.0
        if max(np.ptp(stretch.sources[name]) for stretch in samples.stretches) <= least + 1e-9 * abs(values[0]):
            advice = f"record it at two or more values: {EXPLORE}"
            if name in goal.using:
                advice = "record a time in which it changes, or take it out of `using`"
            found = f"{name} never moved: it stayed at {values[0]:.4g}"
            if name in goal.outputs and np.ptp(values) > 1e-9 * abs(values[0]) and np.ptp(values) <= least:
                low, high = config.outputs[name].range_within_limits
                found = f"{name} hardly moved: from {values.min():.4g} to {values.max():.4g}"
                advice = f"its range is {low:g} to {high:g}: rescale the column to that, or record larger steps"
            raise InvalidError("the recording", found, advice)


def require_trust(best: Solution, samples: Samples, goal: Goal) -> None:
    def refuse(found: str, advice: str) -> InvalidError:
        return InvalidError(f"the twin of {goal.hold}", found, advice)

    fitter, outputs = Fitter(samples, best.drift), " and ".join(goal.outputs)
    if best.unexplained > 0.01 or max(each.lag for each in best.responses.values()) > fitter.duration:
        growing = fitter.search(runs_away=True)
        lag = -growing.responses[goal.outputs[0]].lag
        if growing.cost < best.cost / FAR_BETTER and lag < fitter.duration and growing.unexplained < 0.2:
            found = f"the plant runs away by itself: any change in {goal.hold} doubles every {duration(0.69 * lag)}"
            raise refuse(found, "tuning needs a plant that settles, or at most ramps, while its outputs are steady")
    if FITS_BADLY_ABOVE < best.unexplained < NO_EFFECT_ABOVE:
        off, moved = rms(best.errors), fitter.reading.std()
        found = f"it fits badly: it is off by {off:.3g}, where {goal.hold} moved by {moved:.3g}"
        raise refuse(found, f"record while nothing but {outputs} changes, or name what else moves it in `using`")
    for name in goal.outputs:
        if best.unexplained >= NO_EFFECT_ABOVE or not best.shows_effect_of(name):
            found = f"{name} has no effect on {goal.hold} that stands out from its other changes"
            raise refuse(
                found, f"check its wiring and the columns' names, or record larger and longer steps: {EXPLORE}"
            )
        response, source = best.responses[name], samples.joined(name)
        watched = samples.step * np.count_nonzero(np.cumsum(np.abs(source - source[0]) > np.ptp(source) / 5))
        # A plant that does not start at rest also shows its response to an earlier step.
        if watched < _time_to_watch(response, steps=count_moves(source) + (not samples.starts_at_rest)):
            found = f"it ends {duration(watched)} after {name} first moved"
            advice = f"record until {goal.hold} levels off, if {name} moves it at all: {EXPLORE}"
            raise refuse(f"the recording is too short for the plant's lag: {found}", advice)
    if len(goal.outputs) == 2 and np.prod([best.responses[name].gain for name in goal.outputs]) > 0:
        raise refuse(f"{outputs} push it the same way", "a pair must push opposite ways: name only one in `with`")


def _time_to_watch(response: Response, steps: int) -> float:
    """How long a recording must go on after the first step, in seconds."""
    lags, to_rise = response.lag + response.second_lag, 6 * response.reaction_time
    if steps <= 1:  # one step must be watched until the reading begins to level off
        return max(to_rise, response.dead_time + lags)
    # Several steps need only show how fast it rises. Where the two lags are alike, it nears its end before that.
    return min(to_rise, 3 * response.dead_time + 1.25 * lags)
