"""Fitting the lags of a plant that is not linear, such as a fan or a tank that drains through a hole."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pi_neuron.network.numbers import Array
from pi_neuron.tuning.fit import Drift, Fitter, Shapes
from pi_neuron.tuning.samples import Samples
from pi_neuron.tuning.twin import Response


class CurvedFitter(Fitter):
    """Lets the gain and the main lag change with the outputs and the reading, so that the other times need not bend.

    It adds the second-order terms: each output squared, each output times the reading, and the reading squared. They
    take the recorded reading, so least squares finds their weights too. The twin does not keep them.
    """

    def __init__(self, samples: Samples, drift: Drift, outputs: Sequence[str]) -> None:
        super().__init__(samples, drift)
        self._outputs, self._stretches = outputs, samples.stretches
        self._mean_reading = samples.reading.mean()
        self._means = {name: samples.joined(name).mean() for name in outputs}

    def _further_effects(self, shapes: Shapes) -> list[Array]:
        columns: list[Array] = []
        for name in self._outputs:
            # The plant is curved in its main lag, which an output reaches through the dead time and the second lag.
            shape = shapes[name].longer_lag_first()
            before, main = replace(shape, lag=self._no_lag), Response(1.0, shape.lag, self._no_lag, 0.0)
            effects = []
            for stretch in self._stretches:
                level = self._from_rest(before, stretch.sources[name]) - self._means[name]
                reading = stretch.reading - self._mean_reading
                terms = [level * level, level * reading, *([reading * reading] if name == self._outputs[0] else [])]
                effects.append([self._from_rest(main, self._without_drift(term)) for term in terms])
            columns.extend(np.hstack(effects))
        return columns
