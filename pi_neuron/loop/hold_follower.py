"""Copies the stop, latches and trips between the loop's guards and the memory that all processes share."""

from pi_neuron.config.schema import Config
from pi_neuron.control.engine import Engine
from pi_neuron.holds.live import LiveHolds
from pi_neuron.holds.matching import outputs_held_by


class HoldFollower:
    def __init__(self, config: Config, engine: Engine, holds: LiveHolds) -> None:
        self._config, self._engine, self._holds = config, engine, holds
        self._cutoffs = engine.guards.cutoffs
        self._leftovers = list(enumerate(holds.cutoffs))[len(self._cutoffs) :]
        # `start = "stopped"` waits for a resume that begins after this loop did. It is not saved.
        self._waits_for = holds.round if config.loop.start == "stopped" else 0
        self._released, self._stop_seen = holds.released, 0
        self._published = [(False, holds.is_tripped(index)) for index in range(len(self._cutoffs))]
        for index, guard in enumerate(self._cutoffs):
            guard.tripped = holds.is_tripped(index)
        self.follow(may_run=False)

    def follow(self, may_run: bool) -> bool:
        """Give the guards the stop and the latches that are in force. Returns whether there has been a resume."""
        holds, engine = self._holds, self._engine
        self._stop_seen, released = holds.stop_stamp, holds.released
        resumed, self._released = released != self._released, released
        latched = [holds.is_latched(index) for index in range(len(self._cutoffs))]
        leftovers = outputs_held_by((old for index, old in self._leftovers if holds.is_latched(index)), self._config)
        engine.hold(not may_run or max(self._stop_seen, self._waits_for) > released, latched, leftovers)
        self._published = [(now, tripped) for now, (_, tripped) in zip(latched, self._published, strict=True)]
        return resumed

    def publish(self) -> None:
        """Share the latches and trips that the last step made."""
        for index, guard in enumerate(self._cutoffs):
            state = (guard.latched, guard.tripped)
            if state != self._published[index]:
                if guard.latched and not self._published[index][0]:
                    self._holds.latch(index)
                self._holds.set_tripped(index, bool(guard.tripped))
                self._published[index] = state

    def acknowledge(self) -> None:
        """Confirm that the stop which `follow` saw has reached the pins. Call it after a tick."""
        if self._engine.stopped:
            self._holds.note_obeyed(self._stop_seen)
