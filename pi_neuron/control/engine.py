"""The control step that the loop, replay and `Controller` all run. It is told the time, and has no clock and no I/O."""

from collections.abc import Iterator, Mapping, Sequence
from math import nan

from pi_neuron.config.schema import Config
from pi_neuron.control.binding import BoundModel
from pi_neuron.control.derived import Derived, origins_of
from pi_neuron.control.proposer import Proposer, TimedProposer
from pi_neuron.control.readings import OnFault, Readings
from pi_neuron.guards.chain import GuardChain
from pi_neuron.timing import INSTANT, NEVER


class Engine:
    """Give readings to `readings`, call `step`, and find the results in `outputs`, all in the config's order."""

    def __init__(self, config: Config, now: float, on_fault: OnFault = lambda *_: None) -> None:
        self._config = config
        self.guards = GuardChain(config, now)
        self.outputs = self.guards.outputs
        self.readings = Readings(list(config.inputs.values()), self.guards.ticks, on_fault)
        origins = origins_of(config, self.readings, self.guards)
        self.derived = {
            index: Derived(part, origins[part.derived_from], self.guards.ticks)
            for index, part in enumerate(config.inputs.values())
            if part.derived_from
        }
        self.model: BoundModel | None = None
        self.proposer = Proposer(config, None)
        self.time = now  # of the latest step
        self.deadline = now  # nothing changes before this, unless a reading or a command arrives

    def step(self, now: float) -> None:
        """Decide every output: condition, derive, propose, force, limit."""
        guards, readings = self.guards, self.readings.values
        readings_due = self.readings.update(now)
        for index, derived in self.derived.items():
            readings[index] = derived.update(now)
        guards.propose(self.proposer.propose(now, readings), self.proposer.overflowed)
        guards.force(now, readings)
        guards.limit(now, readings)
        guards.settle(now, readings)
        deadline = min(guards.commit(now), readings_due, self.proposer.follow(now))
        for derived in self.derived.values():
            if (due := derived.deadline(now)) < deadline:
                deadline = due
        self.time, self.deadline = now, deadline

    def step_if_needed(self, now: float) -> bool:
        """Step, unless nothing can have changed since the last step. Returns whether it did."""
        if now < self.deadline and not self.readings.reports and not self.readings.has_news:
            return False
        self.step(now)
        return True

    def steps_before(self, time: float) -> Iterator[float]:
        """Step at each deadline that falls before `time`, as the loop would have, and yield its time."""
        while self.deadline < time - INSTANT:
            self.step(self.deadline if self.deadline > self.time else self.time)
            yield self.time

    def load(self, model: BoundModel | None) -> None:
        """Change the model. No timer is reset, and a memory that the old model also had keeps its value."""
        self.model = model
        if model and model.is_timed:
            self.proposer = TimedProposer(self._config, model, self.guards, self.proposer.memories)
        else:
            self.proposer = Proposer(self._config, model)
        # A model with a period reads the inputs only when it runs, so smoothing needs no steps in between.
        self.readings.unwatched = _unwatched(self._config) if model and model.period else set()
        for index, derived in self.derived.items():
            derived.is_watched = index not in self.readings.unwatched
        for index, output in enumerate(self.outputs):
            output.bound = model is not None and index in model.outputs
        self._changed()

    def override(self, index: int, value: float = nan, ends: float = NEVER) -> None:
        """Set an output by hand until `ends`. Without a value, end its override."""
        self.outputs[index].override, self.outputs[index].override_ends = value, ends
        self._changed()

    @property
    def stopped(self) -> bool:
        return bool(self.guards.stop.stopped)

    def stop(self) -> None:
        """Hold every output safe, and end all overrides."""
        self.guards.stop.stopped = True
        for output in self.outputs:
            output.override, output.override_ends = nan, NEVER
        self._changed()

    def resume(self) -> None:
        """End a stop, and clear every latch."""
        self.hold(False, [False] * len(self.guards.cutoffs), {})

    def hold(self, stopped: bool, latched: Sequence[bool], leftovers: dict[str, float]) -> None:
        """Set the stop, each cut-off's latch, and the outputs that latches from an older config hold."""
        guards = self.guards
        if (stopped, latched, leftovers) == (
            self.stopped,
            [each.latched for each in guards.cutoffs],
            guards.leftovers.held,
        ):
            return
        if stopped:
            self.stop()
        guards.stop.stopped, guards.leftovers.held = stopped, leftovers
        for guard, is_latched in zip(guards.cutoffs, latched, strict=True):
            guard.latched = is_latched
        self._changed()

    def restore(self, state: Mapping[str, float]) -> None:
        """Go on from a state that the guards saved."""
        self.guards.restore(state)
        self._changed()

    def _changed(self) -> None:
        """Make the next step take up a command."""
        self.guards.choose_guards()
        self.deadline = self.time


def _unwatched(config: Config) -> set[int]:
    """The indices of the inputs that no cut-off and no derived input reads."""
    watched = {part.derived_from for part in config.inputs.values()}.union(*(each.watched for each in config.cutoffs))
    return {index for index, name in enumerate(config.inputs) if name not in watched}
