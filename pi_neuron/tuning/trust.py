"""Whether a recording and its twin can be trusted, and if not, what to record instead."""

import numpy as np

from pi_neuron.config.goals import Goal
from pi_neuron.config.schema import Config
from pi_neuron.errors import InvalidError
from pi_neuron.network.numbers import Array
from pi_neuron.tuning.fit import Fitter, Solution
from pi_neuron.tuning.samples import FEW_MOVES, Samples, count_moves
from pi_neuron.tuning.twin import Response
from pi_neuron.validation import write_duration

EXPLORE = "`pi-neuron explore` records what is needed"
# Each is the RMS of the twin's error, beyond the sensor's noise, as a share of the RMS of the reading's changes.
DRIFTS_ABOVE, FITS_BADLY_ABOVE, UNEXPLAINED_ABOVE = 0.12, 0.5, 0.85
FAR_BETTER = 4  # a fit with this many times less squared error overrules what was assumed
FEWEST_ROWS_IN_A_RUN = 4  # of an output between two of its moves, for the rows to show when it moved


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


def require_trust(best: Solution, fitter: Fitter, samples: Samples, goal: Goal) -> None:
    def refuse(found: str, advice: str) -> InvalidError:
        return InvalidError(f"the twin of {goal.hold}", found, advice)

    unexplained, outputs = unexplained_share(best, fitter, samples), " and ".join(goal.outputs)
    if unexplained > 0.01 or max(each.lag for each in best.responses.values()) > fitter.duration:
        growing = fitter.search(list(best.responses), runs_away=True)
        lag = -growing.responses[goal.outputs[0]].lag
        if (
            growing.cost < best.cost / FAR_BETTER
            and lag < fitter.duration
            and unexplained_share(growing, fitter, samples) < 0.2
        ):
            found = f"the plant runs away by itself: any change in {goal.hold} doubles every {_about(0.69 * lag)}"
            raise refuse(found, "tuning needs a plant that settles, or at most ramps, while its outputs are steady")
    for name in goal.outputs:
        if unexplained > DRIFTS_ABOVE and _moves_between_rows(samples.joined(name)):
            found = f"its rows are {_about(samples.step)} apart, which is too far to show when {name} switched"
            raise InvalidError("the recording", found, f"log more often, or also at each switch: {EXPLORE}")
    if FITS_BADLY_ABOVE < unexplained < UNEXPLAINED_ABOVE:
        off, moved = rms(best.errors), fitter.reading.std()
        found = f"it fits badly: it is off by {off:.3g}, where {goal.hold} moved by {moved:.3g}"
        raise refuse(found, f"record while nothing but {outputs} changes, or name what else moves it in `using`")
    for name in goal.outputs:
        if unexplained >= UNEXPLAINED_ABOVE or best.effects[name].std() <= rms(best.errors) / 2:
            found = f"{name} has no effect on {goal.hold} that stands out from its other changes"
            raise refuse(
                found, f"check its wiring and the columns' names, or record larger and longer steps: {EXPLORE}"
            )
        response, source = best.responses[name], samples.joined(name)
        watched = samples.step * np.count_nonzero(np.cumsum(np.abs(source - source[0]) > np.ptp(source) / 5))
        # A plant that starts on the move shows the answer to an earlier step as well.
        if watched < _time_to_watch(response, steps=count_moves(source) + (not samples.starts_at_rest)):
            found = (
                f"the recording is too short for the plant's lag: it ends {_about(watched)} after {name} first moved"
            )
            raise refuse(found, f"record until {goal.hold} levels off, if {name} moves it at all: {EXPLORE}")
    if len(goal.outputs) == 2 and np.prod([best.responses[name].gain for name in goal.outputs]) > 0:
        raise refuse(f"{outputs} push it the same way", "a pair must push opposite ways: name only one in `with`")


def _time_to_watch(response: Response, steps: int) -> float:
    """How long a recording must go on after the first step, in seconds."""
    lags = response.lag + response.second_lag
    to_rise = 6 * (response.dead_time + min(response.lag, response.second_lag))
    if steps <= 1:  # one step must be watched until the reading bends
        return max(to_rise, response.dead_time + lags)
    # Several steps need only show how fast it rises. Where the two lags are alike, it nears its end before that.
    return min(to_rise, 3 * response.dead_time + 1.25 * lags)


def _moves_between_rows(source: Array) -> bool:
    """Whether the source usually stays high, or low, for only a few samples."""
    switches = np.flatnonzero(np.diff(source > source.min() + np.ptp(source) / 2))
    runs = np.diff(switches)
    return len(runs) > 2 * FEW_MOVES and min(np.median(runs[::2]), np.median(runs[1::2])) < FEWEST_ROWS_IN_A_RUN


def unexplained_share(solution: Solution, fitter: Fitter, samples: Samples) -> float:
    """The share of the reading's changes that the twin misses, leaving out the sensor's noise from both."""
    noise = noise_of(samples) ** 2
    signal = fitter.reading.var() - noise
    if signal <= noise / 2:
        return 1.0
    return float(np.sqrt(max(np.mean(solution.errors**2) - noise, 0.0) / signal))


def noise_of(samples: Samples) -> float:
    """The RMS that the sensor's noise and steps alone would give the twin's error."""
    variance = (samples.noise**2 + samples.resolution**2 / 12) / max(1.0, samples.step / samples.interval)
    return float(np.sqrt(variance))


def rms(values: Array) -> float:
    return float(np.sqrt(np.mean(values**2)))


def _about(seconds: float) -> str:
    return write_duration(float(f"{seconds:.2g}"))
