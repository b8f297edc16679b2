"""One tick, and the commands that change what a tick does. It is told the time and never waits."""

from collections.abc import Callable

from pi_neuron.config.schema import Config
from pi_neuron.control.engine import Engine
from pi_neuron.control.readings import Readings
from pi_neuron.journal import log
from pi_neuron.loop import messages
from pi_neuron.loop.announcer import Announcer
from pi_neuron.loop.clock import NEVER
from pi_neuron.loop.pins import OpenPins
from pi_neuron.loop.shared_state import (
    COARSE_INTERVAL,
    FIRST,
    ONE_TICK_ONLY,
    OVERFLOWED,
    RESUMED,
    RUNNING,
    STOPPED,
    TRIAL,
    SharedState,
)

POLL_INTERVAL = 0.25


class Ticker:
    def __init__(
        self, config: Config, wiring: OpenPins, record: SharedState, now: float, tell: Callable[[object], None]
    ) -> None:
        self._config, self._wiring, self._record, self._tell = config, wiring, record, tell
        self._controller = Engine(config, now, self._publish_latches)
        self._controller.stopped = True  # until the store has said otherwise
        self._controller.set_latches(record.latches)
        self._announcer = Announcer(config, self._controller)
        self._inputs = list(config.inputs.values())
        self.readings = Readings(self._inputs, now, self._announcer.input_fault)
        self._stored = messages.Load(0, None)
        self._restored = False
        self._trial_ends = NEVER
        self._flags = STOPPED
        self._next_poll = self._next_coarse = now
        self._heartbeat = wiring.writes[-1] if config.heartbeat else None
        self._body, self._has_news = b"", True
        self.ticks = self.missed = 0

    @property
    def deadline(self) -> float:
        """When a timer needs a tick, whatever the rate."""
        return min(self.readings.deadline, self._controller.deadline, self._trial_ends)

    def tick(self, now: float, late: float) -> None:
        readings, controller, record = self.readings, self._controller, self._record
        if now >= self._trial_ends:
            log.info(f"trial expired: back to version {self._stored.version}", extra={"topic": "trial end"})
            self._load(self._stored)
        if readings.reports or now >= readings.deadline:
            readings.update(now)
            self._has_news = True

        flags = self._flags
        if flags & ONE_TICK_ONLY:
            self._flags &= ~ONE_TICK_ONLY
            if flags & FIRST:  # the timers start with the history, so that a replay of it matches
                controller.start_at(now)

        levels, writes = controller.levels, self._wiring.writes
        for index in controller.step(now, readings.values):
            writes[index](levels[index])

        self.ticks += 1
        if self._has_news or not controller.skipped:
            self._describe()
        if controller.overflowed:
            flags |= OVERFLOWED
        row = record.pack_head(now, late, self.ticks, self.missed, self._stored.version, flags) + self._body
        record.fine.append(row)
        if self._heartbeat:
            self._heartbeat(float(self.ticks & 1))
        if now >= self._next_poll:
            self._do_chores(now, row)

    def _describe(self) -> None:
        """Pack the part of the row that stays the same from tick to tick, and tell the journal what is new."""
        readings, controller, announcer = self.readings, self._controller, self._announcer
        self._has_news = False
        self._body = self._record.pack_body(
            *readings.values,
            *readings.read_at,
            *controller.proposals,
            *controller.values,
            *controller.overrides,
            *controller.until,
            *controller.switched_at,
            *controller.reasons,
        )
        if (
            controller.reasons != announcer.reasons
            or controller.overrides != announcer.overrides
            or controller.overflowed != announcer.overflowed
        ):
            announcer.changes()

    def obey(self, command: object, now: float) -> None:
        controller = self._controller
        self._has_news = True
        match command:
            case messages.Restore():
                self._restore(command, now)
            case messages.Load():
                self._load(command)
            case messages.Try(plan, ends):
                controller.load(plan)
                self._trial_ends = ends
            case messages.SetInputs(values):
                for index, value in values.items():
                    self._set_input(index, value, now)
            case messages.Override(index, value, seconds):
                if value is None:
                    controller.set_override(index)
                else:
                    controller.set_override(index, value, now + seconds)
                self._announcer.override(index, value, seconds)
            case messages.Stop():
                controller.stopped = self._record.stopped = True
            case messages.Resume():
                controller.stopped = self._record.stopped = False
                controller.set_latches(())
                self._flags |= RESUMED
                self._publish_latches()
        self._update_flags()

    def _restore(self, command: messages.Restore, now: float) -> None:
        controller = self._controller
        if not self._restored:
            controller.stopped = self._record.stopped or self._config.loop.start == "stopped"
            self._restored = True
            self._flags |= FIRST
        controller.stopped |= command.stopped
        self._record.stopped = controller.stopped
        controller.set_latches(controller.latches | command.latches)
        self._publish_latches()
        if self._trial_ends != NEVER:
            log.info(f"trial ended by a restart of the API: back to version {command.model.version}")
        self._load(command.model)
        self.obey(command.settings, now)

    def _load(self, stored: messages.Load) -> None:
        self._stored, self._trial_ends = stored, NEVER
        self._controller.load(stored.plan)
        self._update_flags()

    def _set_input(self, index: int, value: float | None, now: float) -> None:
        if index in self._wiring.stimuli:
            self._wiring.stimulate(index, None if value is None else self._inputs[index].uncalibrated(value))
        elif value is None:
            self.readings.fault(index, "its source has no reading")
        else:
            self.readings.take(index, value, now)

    def _update_flags(self) -> None:
        in_trial = self._trial_ends != NEVER
        self._flags &= ONE_TICK_ONLY
        self._flags |= STOPPED * self._controller.stopped | TRIAL * in_trial | RUNNING * self._restored

    def _publish_latches(self) -> None:
        for index, watch in enumerate(self._controller.watches):
            self._record.latched[index] = watch.latched
        self._tell(messages.Latched(self._controller.latches))

    def _do_chores(self, now: float, row: bytes) -> None:
        self._next_poll = now + POLL_INTERVAL
        for source in self._wiring.sources:
            source.poll()
        if now >= self._next_coarse:
            self._next_coarse = now + COARSE_INTERVAL
            self._record.coarse.append(row)
