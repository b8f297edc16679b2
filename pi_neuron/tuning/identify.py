"""From a recording to a twin that can be trusted, or to the reason why there is none."""

from dataclasses import replace

import numpy as np

from pi_neuron.config.goals import Goal
from pi_neuron.config.schema import Config
from pi_neuron.errors import InvalidError
from pi_neuron.network.numbers import Array
from pi_neuron.simulation.recording import Recording
from pi_neuron.tuning.fit import FEW_MOVES, Drift, Fitter, Solution
from pi_neuron.tuning.samples import Samples, column_of, count_moves, sample
from pi_neuron.tuning.twin import Fit, Response, Twin
from pi_neuron.validation import write_duration

EXPLORE = "`pi-neuron explore` records what is needed"
# Each is the RMS of the twin's error, beyond the sensor's noise, as a share of the RMS of the reading's changes.
DRIFTS_ABOVE, FITS_BADLY_ABOVE, UNEXPLAINED_ABOVE = 0.12, 0.5, 0.85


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
    best, drift = _allow_for_drift(free, samples, goal)
    if drift:  # the quick changes may have led to lags that also explain the slow ones
        free = min(free, fitter.refine(best.shapes), key=lambda solution: solution.cost)
        if _unexplained(free, fitter, samples) <= DRIFTS_ABOVE:
            best, drift = free, None
    _require_trust(best, Fitter(samples, drift), samples, goal)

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
            raise InvalidError("the recording", f"{name} never moved: it stayed at {values[0]:.4g}", advice)


def _require_trust(best: Solution, fitter: Fitter, samples: Samples, goal: Goal) -> None:
    def refuse(found: str, advice: str) -> InvalidError:
        return InvalidError(f"the twin of {goal.hold}", found, advice)

    unexplained, outputs = _unexplained(best, fitter, samples), " and ".join(goal.outputs)
    if unexplained > 0.01 or max(each.lag for each in best.responses.values()) > fitter.duration:
        growing = fitter.search(list(best.responses), runs_away=True)
        lag = -growing.responses[goal.outputs[0]].lag
        if growing.cost < best.cost / 4 and lag < fitter.duration and _unexplained(growing, fitter, samples) < 0.2:
            found = f"the plant runs away by itself: any change in {goal.hold} doubles every {_about(0.69 * lag)}"
            raise refuse(found, "tuning needs a plant that settles, or at most ramps, while its outputs are steady")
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
        # Several steps show how fast it rises. One step must be watched until it bends.
        needed = 6 * min(response.reaction_time, response.lag + response.dead_time)
        needed = needed if count_moves(source) > 1 else max(needed, response.lag + response.reaction_time)
        if watched < needed:
            found = (
                f"the recording is too short for the plant's lag: it ends {_about(watched)} after {name} first moved"
            )
            raise refuse(found, f"record until {goal.hold} levels off, if {name} moves it at all: {EXPLORE}")
    if len(goal.outputs) == 2 and np.prod([best.responses[name].gain for name in goal.outputs]) > 0:
        raise refuse(f"{outputs} push it the same way", "a pair must push opposite ways: name only one in `with`")


def _unexplained(solution: Solution, fitter: Fitter, samples: Samples) -> float:
    """The share of the reading's changes that the twin misses, leaving out the sensor's noise from both."""
    noise = (samples.noise**2 + samples.resolution**2 / 12) / max(1.0, samples.step / samples.interval)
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
