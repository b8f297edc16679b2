"""Leaving out upsets: short, strong changes of the reading that no column explains, such as a refill."""

from dataclasses import replace

import numpy as np

from pi_neuron.tuning.fit import Drift, Fitter, Shapes
from pi_neuron.tuning.samples import FEWEST_SAMPLES, MOST_STRETCHES, Samples, Stretch

UPSET_ABOVE = 5  # times the error that three quarters of the samples stay within
WINDOW = 4  # the samples over which an error is taken, and which are left out on each side of an upset


def without_upsets(samples: Samples, shapes: Shapes) -> Samples | None:
    """Split the stretches where these lags miss the reading's quick changes by far. None if they never do."""
    errors = np.abs(Fitter(samples, Drift(WINDOW * samples.step, 1)).refine(shapes, rounds=4).errors)
    is_upset = errors > UPSET_ABOVE * max(np.quantile(errors, 0.75), samples.sample_noise)
    if not is_upset.any():
        return None
    is_calm = np.convolve(is_upset, np.ones(2 * WINDOW + 1), "same") == 0
    parts = []
    for stretch, calm in zip(samples.stretches, np.split(is_calm, samples.breaks), strict=True):
        for start, end in np.flatnonzero(np.diff(calm, prepend=False, append=False)).reshape(-1, 2).tolist():
            sources = {name: values[start:end] for name, values in stretch.sources.items()}
            parts.append(Stretch(stretch.start + start * samples.step, stretch.reading[start:end], sources))
    lengths = np.array([len(part.reading) for part in parts])
    kept = [index for index in np.sort(np.argsort(-lengths)[:MOST_STRETCHES]) if lengths[index] >= FEWEST_SAMPLES]
    if lengths[lengths >= FEWEST_SAMPLES].sum() < len(errors) / 2:  # that is no upset, but a plant of another kind
        return None
    lost = round(samples.rows_used * (1 - lengths[kept].sum() / len(errors)))
    return replace(
        samples,
        stretches=[parts[index] for index in kept],
        rows_used=samples.rows_used - lost,
        rows_left_out=samples.rows_left_out + lost,
        starts_at_rest=False,
    )
