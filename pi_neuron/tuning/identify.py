"""From a recording to a twin that can be trusted, or to the reason why there is none."""

from dataclasses import replace

import numpy as np

from pi_neuron.config.goals import Goal
from pi_neuron.config.schema import Config
from pi_neuron.errors import InvalidError
from pi_neuron.network.numbers import Array
from pi_neuron.simulation.recording import Recording
from pi_neuron.tuning.fit import Drift, Fitter, Solution
from pi_neuron.tuning.samples import FEW_MOVES, Samples, column_of, count_moves, sample
from pi_neuron.tuning.twin import Fit, Response, Twin
from pi_neuron.validation import write_duration

EXPLORE = "`pi-neuron explore` records what is needed"
# Each is the RMS of the twin's error, beyond the sensor's noise, as a share of the RMS of the reading's changes.
DRIFTS_ABOVE, FITS_BADLY_ABOVE, UNEXPLAINED_ABOVE = 0.12, 0.5, 0.85
FAR_BETTER = 4  # a fit with this many times less squared error overrules what was assumed
FEWEST_ROWS_IN_A_RUN = 4  # of an output between two of its moves, for the rows to show when it moved
# An error of this many times the sensor's noise shows a plant that is not quite linear.
BENDS_ABOVE, QUICK_REACTIONS = 1.5, 1.0


def identify(recording: Recording, config: Config, goal: Goal) -> Fit:
    """Fit a twin to the recording. Raises `InvalidError`, with what to record instead, if it is not to be trusted."""
    others = [name for each in config.goals for name in each.outputs if name not in (*goal.outputs, *goal.using)]
    others = [name for name in others if np.nan_to_num(column_of(recording, config, name)).std() > 0]
    samples = sample(recording, config, goal.hold, [*goal.outputs, *goal.using, *others])
    _require_movement(samples, config, goal)

    fitter = Fitter(samples)
    free = fitter.search(list(samples.stretches[0].sources))
    if idle := [name for name in others if free.effects[name].std() < _rms(free.errors) / 2]:
        samples = sample(recording, config, goal.hold, [name for name in free.responses if name not in idle])
        fitter = Fitter(samples)
        free = fitter.search(list(samples.stretches[0].sources))
    if samples.starts_at_rest:  # unless it plainly did not, as when the log begins with the heater just switched on
        moving = replace(samples, starts_at_rest=False)
        if (other := Fitter(moving).search(list(free.responses))).cost < free.cost / FAR_BETTER:
            samples, fitter, free = moving, Fitter(moving), other
    best, drift = _allow_for_drift(free, samples, goal)
    if drift:  # the quick changes may have led to lags that also explain the slow ones
        free = min(free, fitter.refine(best.shapes), key=lambda solution: solution.cost)
        if _unexplained(free, fitter, samples) <= DRIFTS_ABOVE:
            best, drift = free, None
    _require_trust(best, Fitter(samples, drift), samples, goal)

    if not drift and _rms(free.errors) > BENDS_ABOVE * _noise_of(samples):
        free = best = _sharpened(free, fitter, samples, goal)

    # A twin of the quick changes knows no offset, so take that from the means.
    usual = {name: float(samples.joined(name).mean()) for name in best.responses}
    offset = best.offset
    if drift:
        offset = float(fitter.reading.mean()) - sum(each.gain * usual[name] for name, each in best.responses.items())
    responses = {name: _in_order(each, config, goal, recording, samples) for name, each in best.responses.items()}
    twin = Twin(offset, responses, usual, samples.noise, samples.resolution, samples.interval)

    def apart(values: Array) -> Array:
        return np.insert(
            values, np.cumsum([len(stretch.reading) for stretch in samples.stretches[:-1]], dtype=int), np.nan
        )

    def held_out_error(drift: Drift | None, start: Solution) -> float:
        early = Fitter(samples, drift, hold_out=True)
        return _rms(early.refine(start.shapes).errors[early.is_late])

    times = [each.start + np.arange(len(each.reading)) * samples.step for each in samples.stretches]
    return Fit(
        twin,
        apart(np.concatenate(times)),
        apart(fitter.reading),
        apart(fitter.reading - free.errors),
        {name: apart(samples.joined(name)) for name in responses},
        _rms(free.errors),
        held_out_error(None, free),
        held_out_error(drift, best) if drift else None,
        samples.rows_used,
        samples.rows_left_out,
    )


def _require_movement(samples: Samples, config: Config, goal: Goal) -> None:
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


def _require_trust(best: Solution, fitter: Fitter, samples: Samples, goal: Goal) -> None:
    def refuse(found: str, advice: str) -> InvalidError:
        return InvalidError(f"the twin of {goal.hold}", found, advice)

    unexplained, outputs = _unexplained(best, fitter, samples), " and ".join(goal.outputs)
    if unexplained > 0.01 or max(each.lag for each in best.responses.values()) > fitter.duration:
        growing = fitter.search(list(best.responses), runs_away=True)
        lag = -growing.responses[goal.outputs[0]].lag
        if (
            growing.cost < best.cost / FAR_BETTER
            and lag < fitter.duration
            and _unexplained(growing, fitter, samples) < 0.2
        ):
            found = f"the plant runs away by itself: any change in {goal.hold} doubles every {_about(0.69 * lag)}"
            raise refuse(found, "tuning needs a plant that settles, or at most ramps, while its outputs are steady")
    for name in goal.outputs:
        if unexplained > DRIFTS_ABOVE and _moves_between_rows(samples.joined(name)):
            found = f"its rows are {_about(samples.step)} apart, which is too far to show when {name} switched"
            raise InvalidError("the recording", found, f"log more often, or also at each switch: {EXPLORE}")
    if FITS_BADLY_ABOVE < unexplained < UNEXPLAINED_ABOVE:
        off, moved = _rms(best.errors), fitter.reading.std()
        found = f"it fits badly: it is off by {off:.3g}, where {goal.hold} moved by {moved:.3g}"
        raise refuse(found, f"record while nothing but {outputs} changes, or name what else moves it in `using`")
    for name in goal.outputs:
        if unexplained >= UNEXPLAINED_ABOVE or best.effects[name].std() <= _rms(best.errors) / 2:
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


def _unexplained(solution: Solution, fitter: Fitter, samples: Samples) -> float:
    """The share of the reading's changes that the twin misses, leaving out the sensor's noise from both."""
    noise = _noise_of(samples) ** 2
    signal = fitter.reading.var() - noise
    if signal <= noise / 2:
        return 1.0
    return float(np.sqrt(max(np.mean(solution.errors**2) - noise, 0.0) / signal))


def _allow_for_drift(free: Solution, samples: Samples, goal: Goal) -> tuple[Solution, Drift | None]:
    """On ordinary days, loads that were not measured move the reading too. Then fit only its quicker changes."""
    best, best_drift, least = free, None, _unexplained(free, Fitter(samples), samples)
    moves = sum(count_moves(samples.joined(name)) for name in goal.outputs)
    if moves > FEW_MOVES:
        between_moves = samples.step * len(free.errors) / moves
        for share, order in ((0.5, 1), (0.2, 2)):
            if least > DRIFTS_ABOVE:
                drift = Drift(max(share * between_moves, 3 * samples.step), order)
                fitter = Fitter(samples, drift)
                solution = fitter.search(list(free.responses))
                if (unexplained := _unexplained(solution, fitter, samples)) < 0.8 * least:
                    best, best_drift, least = solution, drift, unexplained
    return best, best_drift


def _sharpened(free: Solution, fitter: Fitter, samples: Samples, goal: Goal) -> Solution:
    """Take the dead times and second lags, on which stability rests, from the quick changes alone.

    A plant that is not linear leaves slow errors, and a free-running fit would bend those times to lessen them.
    """
    response = free.responses[goal.outputs[0]]
    reaction = response.dead_time + min(response.lag, response.second_lag)
    quick = Fitter(samples, Drift(max(QUICK_REACTIONS * reaction, 5 * samples.step), 1)).search(list(free.responses))
    shapes = {
        name: replace(each, lag=max(each.lag, each.second_lag), second_lag=min(each.lag, each.second_lag))
        for name, each in quick.shapes.items()
    }
    sharp = fitter.refine(shapes, main_lags_only=True)
    return sharp if sharp.cost < 1.3 * free.cost else free  # or the quick changes have misled


def _noise_of(samples: Samples) -> float:
    """The RMS that the sensor's noise and steps alone would give the twin's error."""
    variance = (samples.noise**2 + samples.resolution**2 / 12) / max(1.0, samples.step / samples.interval)
    return float(np.sqrt(variance))


def _in_order(response: Response, config: Config, goal: Goal, recording: Recording, samples: Samples) -> Response:
    """Put the longer lag first. A user's table has not been through the input's filters, so add their delay."""
    second_lag, lag = sorted([response.lag, response.second_lag])
    part = config.inputs[goal.hold]
    filtering = 0.0 if recording.filtered else part.smoothing + (part.median - 1) / 2 * samples.interval
    return replace(response, lag=lag, second_lag=second_lag, dead_time=response.dead_time + filtering)


def _rms(values: Array) -> float:
    return float(np.sqrt(np.mean(values**2)))


def _about(seconds: float) -> str:
    return write_duration(float(f"{seconds:.2g}"))
