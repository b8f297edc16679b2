"""The network's part of a step: from the readings to a proposal for each output."""

from collections.abc import Sequence
from math import isfinite, isnan, nan

from pi_neuron.config.schema import Config
from pi_neuron.control.binding import BoundModel


def with_fallbacks(config: Config, readings: Sequence[float]) -> list[float]:
    """What the network is given. A faulted input is replaced by its `fallback`, or stays NaN if it has none."""
    return [
        part.fallback if isnan(value) and part.fallback is not None else value
        for value, part in zip(readings, config.inputs.values(), strict=True)
    ]


class Proposer:
    def __init__(self, config: Config, model: BoundModel | None) -> None:
        self._config, self._model = config, model
        self._forward = model.folded.compile() if model else None
        self._nothing = [nan] * len(config.outputs)
        self._in_order = model is not None and model.outputs == tuple(range(len(config.outputs)))
        self.overflowed = False  # whether the last result was not finite

    def propose(self, readings: Sequence[float]) -> list[float]:
        """One proposal for each of the config's outputs. NaN where there is none."""
        self.overflowed = False
        if self._model is None or self._forward is None:
            return self._nothing
        if isnan(sum(readings)):
            readings = with_fallbacks(self._config, readings)
            if any(isnan(readings[index]) for index in self._model.inputs):
                return self._nothing
        results = self._forward(readings)
        if not isfinite(sum(results)):
            self.overflowed = True
            return self._nothing
        if self._in_order:
            return results
        proposals = self._nothing.copy()
        for index, result in zip(self._model.outputs, results, strict=True):
            proposals[index] = result
        return proposals
