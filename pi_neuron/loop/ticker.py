"""One tick of the loop, and the commands that change what a tick does. It is told the time and never waits."""

from pi_neuron.config.schema import Config
from pi_neuron.control.engine import Engine
from pi_neuron.holds.live import LiveHolds
from pi_neuron.journal import log
from pi_neuron.loop import messages
from pi_neuron.loop.announcer import Announcer
from pi_neuron.loop.hold_follower import HoldFollower
from pi_neuron.loop.pins import OpenPins
from pi_neuron.loop.shared_state import (
    COARSE_INTERVAL,
    FIRST,
    ONE_TICK_ONLY,
    OVERFLOWED,
    RESUMED,
    RUNNING,
    STOPPED,
    TIMED,
    TRIAL,
    SharedState,
)
from pi_neuron.timing import NEVER

POLL_INTERVAL = 0.25


class Ticker:
    def __init__(self, config: Config, pins: OpenPins, shared: SharedState, holds: LiveHolds, now: float) -> None:
        self._pins, self._shared, self._holds = pins, shared, holds
        self._announcer = Announcer(config)
        self.engine = engine = Engine(config, now, self._announcer.input_fault)
        self._follower = HoldFollower(config, engine, holds)
        self._was_stopped, self._owes_answer = False, True
        self._inputs = list(config.inputs.values())
        self._stored = messages.Load(0, None)
        self._restored = False
        self._trial_ends = NEVER
        self._flags = STOPPED
        self._next_poll = self._next_coarse = now
        self._heartbeat = pins.writes[-1] if config.heartbeat else None
        self._describe, self._body = shared.describer(engine.readings, engine.guards), b""
        self.ticks = self.missed = 0

    @property
    def deadline(self) -> float:
        """When a timer needs a tick, whatever the rate."""
        return min(self.engine.deadline, self._trial_ends)

    def tick(self, now: float, late: float) -> None:
        """Step the engine, write the pins, and publish a row."""
        engine, shared = self.engine, self._shared
        if now >= self._trial_ends:
            log.info(f"trial expired: back to version {self._stored.version}", extra={"topic": "trial end"})
            self._load(self._stored)

        if engine.step_if_needed(now):
            self._follower.publish()  # first, so that a latch that has reached a pin outlasts a crash
            self._pins.write(engine.outputs)
            self._body = self._describe()
            if engine.model and engine.model.is_timed:
                shared.memories.append(now, engine.proposer.memories, engine.proposer.remembered())
            self._announcer.announce(engine)

        self.ticks += 1
        flags = self._flags | OVERFLOWED if engine.guards.faults.overflowed else self._flags
        self._flags &= ~ONE_TICK_ONLY
        row = shared.pack_head(now, late, self.ticks, self.missed, self._stored.version, flags) + self._body
        shared.fine.append(row)
        if self._owes_answer:
            self._owes_answer = False
            self._follower.acknowledge()
        if self._heartbeat:
            self._heartbeat(float(self.ticks & 1))
        if now >= self._next_poll:
            self._poll(now, row)

    def follow_holds(self) -> None:
        """Take up any stop or resume. It reaches the pins with the next tick."""
        if self._follower.follow(may_run=self._restored):  # outputs stay safe until the stored state arrives
            self._flags |= RESUMED
        if self._holds.stopped and not self._was_stopped:
            log.warning("stopped: every output is held safe until a resume", extra={"topic": "stop"})
        self._was_stopped, self._owes_answer = self._holds.stopped, True
        self._update_flags()

    def obey(self, command: object, now: float) -> None:
        engine = self.engine
        match command:
            case messages.Restore():
                self._restore(command, now)
            case messages.Load():
                self._load(command)
            case messages.Try(model, ends):
                engine.load(model)
                self._trial_ends = ends
            case messages.SetInputs(values, expiries):
                for index, value in values.items():
                    self._set_input(index, value, now, expiries.get(index, NEVER))
            case messages.Override(index, value, seconds, is_renewal):
                if value is None:
                    engine.override(index)
                elif not engine.stopped:
                    engine.override(index, value, now + seconds)
                    if not is_renewal:
                        self._announcer.override(index, value, seconds)
            case messages.Ping():
                self.follow_holds()
        self._update_flags()

    def _restore(self, command: messages.Restore, now: float) -> None:
        if not self._restored:
            self._restored = True
            self._flags |= FIRST
        self.follow_holds()
        if self._trial_ends != NEVER:
            log.info(f"trial ended by a restart of the API: back to version {command.model.version}")
        self._load(command.model)
        self.obey(command.settings, now)

    def _load(self, stored: messages.Load) -> None:
        self._stored, self._trial_ends = stored, NEVER
        self.engine.load(stored.model)
        self._update_flags()

    def _set_input(self, index: int, value: float | None, now: float, expires: float) -> None:
        if index in self._pins.stimuli:
            self._pins.stimulate(index, None if value is None else self._inputs[index].uncalibrated(value))
        elif value is None:
            self.engine.readings.fault(index, "its source has no reading")
        else:
            self.engine.readings.take(index, value, now, expires)

    def _update_flags(self) -> None:
        in_trial, model = self._trial_ends != NEVER, self.engine.model
        self._flags &= ONE_TICK_ONLY
        self._flags |= STOPPED * self.engine.stopped | TRIAL * in_trial | RUNNING * self._restored
        self._flags |= TIMED * bool(model and model.is_timed)

    def _poll(self, now: float, row: bytes) -> None:
        """Do the work that is needed only a few times a second."""
        self._next_poll = now + POLL_INTERVAL
        self.follow_holds()  # in case a process set a hold and died before it could wake the loop
        for source in self._pins.sources:
            source.poll()
        if now >= self._next_coarse:
            self._next_coarse = now + COARSE_INTERVAL
            self._shared.coarse.append(row)
