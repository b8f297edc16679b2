"""Fitting a twin by its output error: it predicts the whole recording from the sources, and never sees the reading.

The gains, the offset and each stretch's starting state enter the reading linearly, so least squares finds them
outright. Only the lags and dead times are searched for.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import product
from typing import NamedTuple

import numpy as np

from pi_neuron.network.numbers import Array
from pi_neuron.tuning.samples import Samples
from pi_neuron.tuning.twin import Response, respond

Shapes = Mapping[str, Response]  # the lags and dead time of each source, with a gain of 1

HELD_OUT = 0.25
AT_REST_WEIGHT = 0.03  # how firmly a test that starts at rest keeps its starting state near 0
LONGEST_LAG = 100  # times the recording; such a plant simply integrates
MOST_ROUNDS = 25


class Drift(NamedTuple):
    """Which changes of the reading to put down to loads that were not measured."""

    time: float  # those slower than this
    order: int  # 1 for a load that wanders, 2 for one that also has a trend


@dataclass(frozen=True)
class Solution:
    responses: dict[str, Response]
    offset: float
    errors: Array  # of each sample: the recorded reading less the twin's
    effects: dict[str, Array]  # of each source, on each sample
    misfit: Array  # the residuals whose squares the search minimises
    drift: Drift | None  # with one, the errors and effects are those of the quicker changes alone
    variance: float  # of the reading, also without its drift
    noise: float  # the RMS error that the sensor alone would cause

    @property
    def cost(self) -> float:
        return float(self.misfit @ self.misfit)

    @property
    def unexplained(self) -> float:
        """The RMS error as a share of the RMS of the reading's changes, leaving out the sensor's noise from both."""
        noise = self.noise**2
        if self.variance - noise <= noise / 2:
            return 1.0
        return float(np.sqrt(max(np.mean(self.errors**2) - noise, 0.0) / (self.variance - noise)))

    @property
    def shapes(self) -> dict[str, Response]:
        return {name: replace(response, gain=1.0) for name, response in self.responses.items()}

    def shows_effect_of(self, name: str, share: float = 0.5) -> bool:
        """Whether this source moves the reading by more than `share` of the fit's error."""
        return bool(self.effects[name].std() > share * rms(self.errors))


class Fitter:
    """Fits responses to samples. It ignores slow changes with `drift`, and the end of each stretch with `hold_out`."""

    def __init__(self, samples: Samples, drift: Drift | None = None, hold_out: bool = False) -> None:
        self._step, self._drift = samples.step, drift
        self._no_lag = samples.step / 100  # a response has two lags, and one this short makes no difference
        lengths = [len(stretch.reading) for stretch in samples.stretches]
        self._places = [slice(end - length, end) for end, length in zip(np.cumsum(lengths), lengths, strict=True)]
        self.duration = self._step * max(lengths)
        self.is_late = np.concatenate([np.arange(length) >= (1 - HELD_OUT) * length for length in lengths])
        self._fitted = ~self.is_late if hold_out else np.ones_like(self.is_late)
        self.reading = np.concatenate([self._without_drift(stretch.reading) for stretch in samples.stretches])
        self._sources = {
            name: [self._without_drift(stretch.sources[name]) for stretch in samples.stretches]
            for name in samples.stretches[0].sources
        }
        self._rests, self._noise = samples.starts_at_rest, samples.sample_noise
        self._variance = float(self.reading.var())
        self._effect = lru_cache(maxsize=4 * len(self._sources))(self._effect_of)

    def solve(self, shapes: Shapes) -> Solution:
        """The best gains, offset and starting states for these lags."""
        effects = np.column_stack([*(self._effect(*each) for each in shapes.items()), *self._further_effects(shapes)])
        shared = np.column_stack([effects, np.ones(len(effects)), self.reading])
        # Each stretch has a starting state of its own. Take out of every column what that state can explain.
        left, penalties = np.empty_like(shared), []
        for place in self._places:
            starts, weights = self._starting_states(shapes, place.stop - place.start)
            fitted = self._fitted[place]
            known = starts[fitted]
            amounts = np.linalg.solve(known.T @ known + np.diag(weights**2), known.T @ shared[place][fitted])
            left[place] = shared[place] - starts @ amounts
            penalties.append(-weights[:, None] * amounts)
        system = np.vstack([left[self._fitted], *penalties])
        sizes = np.linalg.norm(system[:, :-1], axis=0) + 1e-300
        amounts = np.linalg.lstsq(system[:, :-1] / sizes, system[:, -1], rcond=1e-9)[0] / sizes
        return Solution(
            {name: replace(shapes[name], gain=float(gain)) for name, gain in zip(shapes, amounts, strict=False)},
            float(amounts[-1]),
            left[:, -1] - left[:, :-1] @ amounts,
            {name: left[:, index] * amounts[index] for index, name in enumerate(shapes)},
            system[:, -1] - system[:, :-1] @ amounts,
            self._drift,
            self._variance,
            self._noise,
        )

    def search(self, runs_away: bool = False) -> Solution:
        """Try a coarse grid of lags, and refine the best. With `runs_away`, the main lag is negative: it grows."""
        names, grid = list(self._sources), self._grid(runs_away)

        def best_of(tries: list[Shapes], count: int) -> Solution:
            likely = sorted(tries, key=lambda shapes: self.solve(shapes).cost)[:count]
            return min((self.refine(shapes, rounds=4) for shapes in likely), key=lambda solution: solution.cost)

        best = best_of([_alike(shape, names) for shape in grid], 3)
        for name in names[1:]:
            best = best_of([best.shapes, *(best.shapes | {name: shape} for shape in grid)], 2)
        return self.refine(best.shapes)

    def extend(self, known: dict[str, Response]) -> Solution:
        """A quick, rough fit: keep the `known` shapes, and give all other sources the best one shape of the grid."""
        others = [name for name in self._sources if name not in known]
        return min((self.solve(known | _alike(shape, others)) for shape in self._grid()), key=lambda each: each.cost)

    def _grid(self, runs_away: bool = False) -> list[Response]:
        lags = (
            -self.duration / np.array([0.5, 2, 5, 10]) if runs_away else np.geomspace(3 * self._step, self.duration, 6)
        )
        return [
            Response(1.0, lag, abs(lag) * share * (1 - dead_share), abs(lag) * share * dead_share)
            for lag, share, dead_share in product(lags.tolist(), (0.003, 0.02, 0.1, 0.4), (0.1, 0.7))
            if abs(lag) * share > self._step / 4
        ]

    def refine(self, shapes: Shapes, rounds: int = MOST_ROUNDS, main_lags_only: bool = False) -> Solution:
        """Levenberg-Marquardt, on the logarithms of the lags and dead times."""
        signs = np.sign([shape.lag for shape in shapes.values()])
        least = np.array([self.duration / 15 if signs[0] < 0 else self._step / 4, self._step / 20, self._step / 20])
        bounds = np.log(least), np.log(self.duration * np.array([LONGEST_LAG, 0.5, 0.3]))

        def at(point: Array) -> Solution:
            rows = zip(shapes, signs, np.exp(point.reshape(-1, 3)).tolist(), strict=True)
            return self.solve(
                {name: Response(1.0, sign * lag, second, dead) for name, sign, (lag, second, dead) in rows}
            )

        def inside(point: Array) -> Array:
            return np.clip(point.reshape(-1, 3), *bounds).ravel()

        point = inside(np.log([[abs(each.lag), each.second_lag, each.dead_time] for each in shapes.values()]))
        best, damping = at(point), 1e-3
        movable = np.eye(len(point))[:: 3 if main_lags_only else 1]
        for _ in range(rounds):
            slopes = np.array([(at(point + nudge).misfit - best.misfit) / 1e-4 for nudge in 1e-4 * movable])
            curvature, gradient, before = slopes @ slopes.T, slopes @ best.misfit, best.cost
            while damping < 1e4 and best.cost == before:
                scale = damping * (np.diag(curvature) + 1e-3 * before + 1e-300)
                trial_point = inside(
                    point - np.clip(np.linalg.solve(curvature + np.diag(scale), gradient), -1.5, 1.5) @ movable
                )
                if (trial := at(trial_point)).cost < before:
                    point, best = trial_point, trial
                damping *= 0.2 if best is trial else 6
            if best.cost > before * (1 - 2e-4):
                break
        return best

    def _effect_of(self, name: str, shape: Response) -> Array:
        return np.concatenate([self._from_rest(shape, part) for part in self._sources[name]])

    def _further_effects(self, shapes: Shapes) -> list[Array]:
        """What else moves the reading, apart from each source by itself. In a linear plant, nothing does."""
        return []

    def _from_rest(self, shape: Response, source: Array) -> Array:
        """The reading's response to a source, which is taken to have rested at its first value."""
        response: Array = source[0] + respond(shape, source - source[0], self._step)
        return response

    def _starting_states(self, shapes: Shapes, count: int) -> tuple[Array, Array]:
        """How a stretch's reading would decay from an unknown start, and how firmly to keep each amount near 0."""
        lags = [lag for shape in shapes.values() for lag in (shape.lag, shape.second_lag)]
        if self._drift:
            lags += [self._drift.time * (1 + order / 10) for order in range(self._drift.order)]
        decays = np.exp(-np.arange(count)[:, None] * self._step / np.array(lags))
        weight = AT_REST_WEIGHT if self._rests else 1e-4
        return decays, weight * np.sqrt(count) * np.maximum(np.abs(1 - decays[-1]), 1e-3)

    def _without_drift(self, values: Array) -> Array:
        """A high-pass filter. It looks only backwards, so that a thermostat's feedback does not bias the fit."""
        if self._drift is None:
            return values
        average = Response(1.0, self._drift.time, self._no_lag, 0.0)
        quick: Array = values - values[0]
        for _ in range(self._drift.order):
            quick = quick - respond(average, quick, self._step)
        return quick


def rms(values: Array) -> float:
    return float(np.sqrt(np.mean(values**2)))


def _alike(shape: Response, names: list[str]) -> dict[str, Response]:
    """Nearly this shape for each source. Equal lags would make the starting states hard to tell apart."""
    return {
        name: replace(shape, lag=shape.lag * 1.1**index, second_lag=shape.second_lag * 1.1**index)
        for index, name in enumerate(names)
    }
