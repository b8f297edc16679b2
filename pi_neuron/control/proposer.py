"""The network's part of a step: from the readings to a proposal for each output."""

from collections.abc import Mapping, Sequence
from math import isfinite, isnan, nan

from pi_neuron.config.schema import Config
from pi_neuron.control.binding import BoundModel
from pi_neuron.control.memories import Memory, carried_over
from pi_neuron.guards.chain import GuardChain
from pi_neuron.timing import INSTANT, NEVER, TickGrid


def with_fallbacks(config: Config, readings: Sequence[float]) -> list[float]:
    """What the network is given. A faulted input is replaced by its `fallback`, or stays NaN if it has none."""
    return [
        part.fallback if isnan(value) and part.fallback is not None else value
        for value, part in zip(readings, config.inputs.values(), strict=True)
    ]


class Proposer:
    """Runs a model that has no memories and no period on every step. With no model, it proposes nothing."""

    memories: Sequence[Memory] = ()

    def __init__(self, config: Config, model: BoundModel | None) -> None:
        self._config, self._model = config, model
        self._forward = model.folded.compile() if model else None
        self._nothing = [nan] * len(config.outputs)
        self._in_order = model is not None and model.outputs == tuple(range(len(config.outputs)))
        self.overflowed = False  # whether the last result was not finite

    def propose(self, now: float, readings: list[float]) -> list[float]:
        """One proposal for each of the config's outputs. NaN where there is none."""
        self.overflowed = False
        if self._model is None or self._forward is None:
            return self._nothing
        if isnan(sum(readings)):
            count = len(self._config.inputs)  # any memories come after these
            readings = with_fallbacks(self._config, readings[:count]) + readings[count:]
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

    def follow(self, now: float) -> float:
        """Take note of what the guards decided. Returns when the model next needs a step."""
        return NEVER

    def remembered(self) -> list[float]:
        """What each memory gives the network, as of the latest step."""
        return []

    def restore(self, state: Mapping[str, float], now: float, readings: list[float], proposals: list[float]) -> bool:
        """Go on from a recorded step, with its readings and proposals. Returns whether nothing had to start afresh."""
        return True


class TimedProposer(Proposer):
    """Runs a model that has memories or a period.

    Periods are counted from power-on, like the regular ticks. A step that is late for one is dated back to its start,
    so that a value which is one period old never depends on the loop's jitter.
    """

    def __init__(self, config: Config, model: BoundModel, guards: GuardChain, old: Sequence[Memory]) -> None:
        super().__init__(config, model)
        self.memories = carried_over(model.memories, old)
        self._of_inputs = [memory for memory in self.memories if not memory.bound.of_output]
        self._of_outputs = [(each, guards.outputs[each.bound.source]) for each in self.memories if each.bound.of_output]
        fallbacks = with_fallbacks(config, [nan] * len(config.inputs))
        self._fallbacks = [nan if bound.of_output else fallbacks[bound.source] for bound in model.memories]
        self._used, self._driven = model.inputs, set(model.outputs)
        self._ticks, self._has_period = guards.ticks, bool(model.period)
        self._grid = TickGrid(1 / model.period, guards.ticks.origin) if model.period else guards.ticks
        self._count: int | None = None  # the number of the period, or tick, of the latest step
        self._time = self._ran_at = -NEVER
        self._faulted: list[int] = []
        self._held = self._nothing

    def propose(self, now: float, readings: list[float]) -> list[float]:
        grid = self._grid
        grid.origin = self._ticks.origin  # a restored state may have moved it
        count, is_first = grid.count(now), self._count is None
        is_new_period, self._count = count != self._count, count
        self._time = grid.latest(now) if not self._has_period or (is_new_period and not is_first) else now
        faulted = self._faulted_among(readings)
        # A second step at the same moment may bring that moment's readings.
        is_due = is_new_period or faulted != self._faulted or now - self._ran_at <= INSTANT
        self._faulted = faulted

        for memory in self._of_inputs:
            if is_due or not memory.bound.is_sampled:
                memory.note(readings[memory.bound.source], self._time)
        if is_first:
            self._note_outputs()
        if is_due:
            self._ran_at = now
        if is_due or not self._has_period:
            self._held = super().propose(now, readings + self.remembered())
        return self._held

    def follow(self, now: float) -> float:
        self._note_outputs()
        if self._has_period:
            return self._grid.after(now)
        due = min(memory.next_change(self._time) for memory in self.memories)
        return due if due == NEVER else self._grid.after(max(now, due - 2 * INSTANT))

    def remembered(self) -> list[float]:
        pairs = zip(self.memories, self._fallbacks, strict=True)
        return [fallback if memory.is_empty else memory.at(self._time) for memory, fallback in pairs]

    def restore(self, state: Mapping[str, float], now: float, readings: list[float], proposals: list[float]) -> bool:
        # The memory of a faulted input is empty, as a new one is.
        empty = [memory for memory in self._of_inputs if isnan(readings[memory.bound.source])]
        restored = [memory in empty or memory.restore(state) for memory in self.memories]
        proposed = {index for index, proposal in enumerate(proposals) if not isnan(proposal)}
        # Only a model with the same memories and outputs takes over the recorded proposal for the rest of the period.
        if not (restored and all(restored) and proposed == self._driven):
            return False
        self._grid.origin = self._ticks.origin
        self._count, self._faulted, self._held = self._grid.count(now), self._faulted_among(readings), proposals
        return True

    def _faulted_among(self, readings: list[float]) -> list[int]:
        return [index for index in self._used if isnan(readings[index])] if isnan(sum(readings)) else []

    def _note_outputs(self) -> None:
        for memory, output in self._of_outputs:
            memory.note(output.value, self._time)
