"""From a recording to a twin: choosing among the fits, with and without drift."""

from dataclasses import replace

import numpy as np

from pi_neuron.config.goals import Goal
from pi_neuron.config.schema import Config
from pi_neuron.network.numbers import Array
from pi_neuron.simulation.recording import Recording
from pi_neuron.tuning.fit import Drift, Fitter, Solution
from pi_neuron.tuning.samples import FEW_MOVES, Samples, column_of, count_moves, sample
from pi_neuron.tuning.trust import (
    DRIFTS_ABOVE,
    FAR_BETTER,
    noise_of,
    require_movement,
    require_trust,
    rms,
    unexplained_share,
)
from pi_neuron.tuning.twin import Fit, Response, Twin

# An error of this many times the sensor's noise shows a plant that is not quite linear.
BENDS_ABOVE, QUICK_REACTIONS = 1.5, 1.0


def identify(recording: Recording, config: Config, goal: Goal) -> Fit:
    """Fit a twin to the recording. Raises `InvalidError`, with what to record instead, if it is not to be trusted."""
    others = [name for each in config.goals for name in each.outputs if name not in (*goal.outputs, *goal.using)]
    others = [name for name in others if np.nan_to_num(column_of(recording, config, name)).std() > 0]
    samples = sample(recording, config, goal.hold, [*goal.outputs, *goal.using, *others])
    require_movement(samples, config, goal)

    fitter = Fitter(samples)
    free = fitter.search(list(samples.stretches[0].sources))
    if idle := [name for name in others if free.effects[name].std() < rms(free.errors) / 2]:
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
        if unexplained_share(free, fitter, samples) <= DRIFTS_ABOVE:
            best, drift = free, None
    require_trust(best, Fitter(samples, drift), samples, goal)

    if not drift and rms(free.errors) > BENDS_ABOVE * noise_of(samples):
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
        return rms(early.refine(start.shapes).errors[early.is_late])

    times = [each.start + np.arange(len(each.reading)) * samples.step for each in samples.stretches]
    return Fit(
        twin,
        apart(np.concatenate(times)),
        apart(fitter.reading),
        apart(fitter.reading - free.errors),
        {name: apart(samples.joined(name)) for name in responses},
        rms(free.errors),
        held_out_error(None, free),
        held_out_error(drift, best) if drift else None,
        samples.rows_used,
        samples.rows_left_out,
    )


def _allow_for_drift(free: Solution, samples: Samples, goal: Goal) -> tuple[Solution, Drift | None]:
    """On ordinary days, loads that were not measured move the reading too. Then fit only its quicker changes."""
    best, best_drift, least = free, None, unexplained_share(free, Fitter(samples), samples)
    moves = sum(count_moves(samples.joined(name)) for name in goal.outputs)
    if moves > FEW_MOVES:
        between_moves = samples.step * len(free.errors) / moves
        for share, order in ((0.5, 1), (0.2, 2)):
            if least > DRIFTS_ABOVE:
                drift = Drift(max(share * between_moves, 3 * samples.step), order)
                fitter = Fitter(samples, drift)
                solution = fitter.search(list(free.responses))
                if (unexplained := unexplained_share(solution, fitter, samples)) < 0.8 * least:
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


def _in_order(response: Response, config: Config, goal: Goal, recording: Recording, samples: Samples) -> Response:
    """Put the longer lag first. A user's table has not been through the input's filters, so add their delay."""
    second_lag, lag = sorted([response.lag, response.second_lag])
    part = config.inputs[goal.hold]
    filtering = 0.0 if recording.filtered else part.smoothing + (part.median - 1) / 2 * samples.interval
    return replace(response, lag=lag, second_lag=second_lag, dead_time=response.dead_time + filtering)
