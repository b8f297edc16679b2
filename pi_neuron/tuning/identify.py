"""System identification: choosing which fit to a recording becomes the twin."""

from dataclasses import replace

import numpy as np

from pi_neuron.config.goals import Goal
from pi_neuron.config.schema import Config
from pi_neuron.network.numbers import Array
from pi_neuron.simulation.recording import Recording
from pi_neuron.tuning.curvature import CurvedFitter
from pi_neuron.tuning.fit import Drift, Fitter, Shapes, Solution, rms
from pi_neuron.tuning.samples import FEW_MOVES, MANY_MOVES, Samples, column_of, count_moves, sample
from pi_neuron.tuning.snapshots import logging_delay, require_switches_shown
from pi_neuron.tuning.trust import FAR_BETTER, require_movement, require_trust
from pi_neuron.tuning.twin import Fit, Response, Twin
from pi_neuron.tuning.upsets import without_upsets

# Shares of the reading's changes that a fit leaves unexplained. Above the first, a load is taken to have drifted. Above
# the second, quick changes such as a thermostat's cycles are too unclear to be fitted by themselves.
DRIFTS_ABOVE, UNCLEAR_ABOVE = 0.12, 0.25
CLOSE_WITHIN = 0.02  # of the reading's standard deviation: a plain fit with less error cannot be bettered
MAY_MATTER_ABOVE = 0.25  # of a rough fit's error: the effect at which another goal's output gets a full search
NEGLIGIBLE = 0.01  # of the reading's standard deviation: a smaller effect only mimics the errors of a log
UPSETS_MATTER = 3  # they are left out if the fit then leaves this many times less unexplained
NOT_LINEAR_ABOVE = 1.5  # an error of this many times the sensor's noise shows a drift, or a plant that is not linear


def identify(recording: Recording, config: Config, goal: Goal) -> Fit:
    """Fit a twin to the recording. Raises `InvalidError`, with what to record instead, if it is not to be trusted."""
    samples, plain = _plain_fit(recording, config, goal)
    samples, plain, best = _allow_for_upsets(plain, samples, goal)
    best = _fit_to_cycles(best, samples, goal)
    for name in goal.outputs:
        require_switches_shown(recording, config, name, samples, best)
    require_trust(best, samples, goal)
    # In a thermostat's days, a fit that allows for drift has seen only the quick changes already.
    is_quick = best.drift and _most_moves(samples, goal) >= MANY_MOVES
    if not is_quick and rms(plain.errors) > NOT_LINEAR_ABOVE * samples.sample_noise:
        best = _with_quick_times(best, samples, goal)
        plain = plain if best.drift else best

    def with_breaks(values: Array) -> Array:
        return np.insert(values, samples.breaks, np.nan)

    def held_out_error(solution: Solution) -> float:
        early = Fitter(samples, solution.drift, hold_out=True)
        return rms(early.refine(solution.shapes).errors[early.is_late])

    times = [each.start + np.arange(len(each.reading)) * samples.step for each in samples.stretches]
    return Fit(
        _twin(best, samples, recording, config, goal),
        with_breaks(np.concatenate(times)),
        with_breaks(samples.reading),
        with_breaks(samples.reading - plain.errors),
        {name: with_breaks(samples.joined(name)) for name in best.responses},
        rms(plain.errors),
        held_out_error(plain),
        held_out_error(best) if best.drift else None,
        samples.rows_used,
        samples.rows_left_out,
    )


def _plain_fit(recording: Recording, config: Config, goal: Goal) -> tuple[Samples, Solution]:
    """Fit with no allowance for drift."""
    samples = sample(recording, config, goal.hold, [*goal.outputs, *goal.using])
    require_movement(samples, config, goal)
    plain = Fitter(samples).search()
    if plain.unexplained > CLOSE_WITHIN:
        samples, plain = _with_other_outputs(plain, recording, config, goal) or (samples, plain)
    if samples.starts_at_rest:  # unless it plainly did not, as when the log begins with the heater just switched on
        moving = replace(samples, starts_at_rest=False)
        if (other := Fitter(moving).search()).cost < plain.cost / FAR_BETTER:
            return moving, other
    return samples, plain


def _with_other_outputs(
    plain: Solution, recording: Recording, config: Config, goal: Goal
) -> tuple[Samples, Solution] | None:
    """Fit again with the outputs of other goals that move this reading, if there are any."""
    own = list(plain.responses)
    others = [name for each in config.goals for name in each.outputs if name not in own]
    if others := [name for name in others if np.nan_to_num(column_of(recording, config, name)).std() > 0]:
        # A full search gets much slower with each source, so a rough fit picks the ones that may matter.
        rough = Fitter(sample(recording, config, goal.hold, [*own, *others])).extend(plain.shapes)
        others = [name for name in others if rough.shows_effect_of(name, MAY_MATTER_ABOVE)]
    while others:
        samples = sample(recording, config, goal.hold, [*own, *others])
        fit, least = Fitter(samples).search(), NEGLIGIBLE * samples.reading.std()
        shown = [name for name in others if fit.shows_effect_of(name) and fit.effects[name].std() > least]
        if shown == others:
            return samples, fit
        others = shown
    return None


def _allow_for_upsets(plain: Solution, samples: Samples, goal: Goal) -> tuple[Samples, Solution, Solution]:
    """The samples, without their upsets if the fit is then far better, and the plain and the best fit to them."""
    plain, best = _allow_for_drift(plain, samples, goal)
    if plain.unexplained > CLOSE_WITHIN and (calm := without_upsets(samples, best.shapes)):
        # The upsets have distorted the lags, so look for them once more with better ones.
        shapes = Fitter(calm).search().shapes
        calm = without_upsets(samples, shapes) or calm
        calm_plain, calm_best = _allow_for_drift(Fitter(calm).refine(shapes), calm, goal)
        if calm_best.unexplained < best.unexplained / UPSETS_MATTER:
            return calm, calm_plain, calm_best
    return samples, plain, best


def _allow_for_drift(plain: Solution, samples: Samples, goal: Goal) -> tuple[Solution, Solution]:
    """The plain fit, and the best: one to the quicker changes alone, if loads that were not measured drifted."""
    best, moves = plain, sum(count_moves(samples.joined(name)) for name in goal.outputs)
    for share, order in ((0.5, 1), (0.2, 2)):
        if moves > FEW_MOVES and best.unexplained > DRIFTS_ABOVE:
            between_moves = samples.step * len(plain.errors) / moves
            solution = Fitter(samples, Drift(max(share * between_moves, 3 * samples.step), order)).search()
            if solution.unexplained < 0.8 * best.unexplained:
                best = solution
    if best.drift:  # the quick changes may have led to lags that also explain the slow ones
        plain = min(plain, Fitter(samples).refine(best.shapes), key=lambda solution: solution.cost)
    return plain, plain if plain.unexplained <= DRIFTS_ABOVE else best


def _fit_to_cycles(best: Solution, samples: Samples, goal: Goal) -> Solution:
    """Fit the shape of a thermostat's cycles alone, and take that if it predicts each next sample better.

    Each on-time in a log is a little wrong. These errors add up in the twin, while the thermostat keeps the real
    reading steady. A fit that includes the slow changes explains that by far too small a gain and lag.
    """
    moves = _most_moves(samples, goal)
    is_close = not best.drift and rms(best.errors) < CLOSE_WITHIN * samples.reading.std()
    # A large load in `using` shows the gain already, by how the thermostat makes up for it.
    has_large_load = any(best.effects[name].std() > 10 * rms(best.errors) for name in goal.using)
    if moves < MANY_MOVES or is_close or has_large_load:
        return best
    between_moves = samples.step * len(best.errors) / moves
    time = max(0.2 * between_moves, 3 * samples.step, 0.3 * best.responses[goal.outputs[0]].reaction_time)
    fitter, shapes = Fitter(samples, Drift(time / 3, 1)), _longer_lags_first(Fitter(samples, Drift(time, 2)).search())
    # The search would not find its way back from a lag that is far longer than the recording.
    shapes = {name: replace(each, lag=min(each.lag, fitter.duration)) for name, each in shapes.items()}
    cycles = fitter.refine(shapes, main_lags_only=True)
    return cycles if cycles.unexplained <= UNCLEAR_ABOVE and rms(cycles.errors) < rms(best.errors) else best


def _with_quick_times(best: Solution, samples: Samples, goal: Goal) -> Solution:
    """Take the dead times and second lags, on which stability rests, from the quick changes alone.

    A plant that is not linear, or a load that drifts, leaves slow errors. A fit to the whole distorts those times to
    lessen them.
    """
    fitter, name = Fitter(samples, best.drift), goal.outputs[0]
    lag = min(best.responses[name].longer_lag_first().lag, fitter.duration)
    time = max(lag / 10, 5 * samples.step)
    quick = CurvedFitter(samples, Drift(time, 1), goal.outputs).search()
    if rms(quick.errors) > NOT_LINEAR_ABOVE * samples.sample_noise:
        # Slow errors may have come through. A steeper filter shows less of the plant, so it must fit far better.
        steeper = CurvedFitter(samples, Drift(time, 2), goal.outputs).search()
        quick = steeper if steeper.cost < quick.cost / FAR_BETTER else quick
    solution = fitter.refine(_longer_lags_first(quick), main_lags_only=True)
    # The quick changes can mislead too. So the whole may fit worse only if they are clear, and their times differ.
    old, new = best.responses[name], quick.responses[name]
    change = max(abs(new.dead_time - old.dead_time), abs(new.reaction_time - old.reaction_time))
    was_distorted = quick.unexplained <= UNCLEAR_ABOVE and change > new.reaction_time / 4
    return solution if was_distorted or solution.cost < 1.3 * best.cost else best


def _most_moves(samples: Samples, goal: Goal) -> int:
    return max(count_moves(samples.joined(name)) for name in goal.outputs)


def _longer_lags_first(solution: Solution) -> Shapes:
    return {name: each.longer_lag_first() for name, each in solution.shapes.items()}


def _twin(best: Solution, samples: Samples, recording: Recording, config: Config, goal: Goal) -> Twin:
    """Add the delays that the recording hides: a user's table is not filtered yet, and shows each switch late."""
    sensor, responses = config.inputs[goal.hold], dict[str, Response]()
    filtering = 0.0 if recording.filtered else sensor.smoothing + (sensor.median - 1) / 2 * samples.interval
    for name, response in best.responses.items():
        logging = logging_delay(recording, config, name, samples, best) if name in config.outputs else 0.0
        responses[name] = replace(response.longer_lag_first(), dead_time=response.dead_time + filtering + logging)
    usual = {name: float(samples.joined(name).mean()) for name in responses}
    offset = best.offset
    if best.drift:  # a fit to the quick changes knows no offset, so take that from the means
        offset = float(samples.reading.mean()) - sum(each.gain * usual[name] for name, each in responses.items())
    return Twin(offset, responses, usual, samples.noise, samples.resolution, samples.interval)
