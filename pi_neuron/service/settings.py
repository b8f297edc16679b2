"""Keeps and saves the settings' values. Every interface changes them through this module.

A value is saved before the loop gets it, and the newest one wins, whichever way it came. Only a scheduled value
goes to the loop before it is saved, since a restart works it out again.
"""

import threading
from collections.abc import Collection, Mapping
from concurrent.futures import Future
from select import select

from pi_neuron.config.schema import Config
from pi_neuron.devices.board.kernel import Kernel
from pi_neuron.errors import StorageError
from pi_neuron.journal import log
from pi_neuron.loop import clock, messages
from pi_neuron.service.link import Link
from pi_neuron.service.schedules import Schedules
from pi_neuron.service.store import Store
from pi_neuron.timing import NEVER

# Each change writes to the SD card, so offers get a burst of writes and then one in each interval.
WRITE_BURST, WRITE_INTERVAL = 60, 10.0
SCHEDULE_INTERVAL = 1.0  # seconds between checks of the wall clock, which may jump at any time


class Settings:
    """`change` is for a sender that waits for an answer. `offer` is for one that does not, and may flood us."""

    def __init__(self, config: Config, store: Store, link: Link, kernel: Kernel, simulated: bool) -> None:
        self._store, self._link = store, link
        self._index = {name: index for index, name in enumerate(config.inputs)}
        self._changing = threading.Lock()  # held while the disk is written
        self._offering = threading.Lock()  # never held for long
        self._offers: dict[str, float] = {}
        self._next_write = -NEVER
        self._saved: dict[str, float] = {}  # a setting that was never set has no entry
        self.values: dict[str, float] = {}
        programmes = {name: found for name, part in config.inputs.items() if (found := part.setting_programme)}
        self.schedules = Schedules(programmes, kernel, trust_clock=simulated)
        for name, part in config.inputs.items():
            if (initial := part.setting_initial) is None:
                continue
            self.values[name] = initial
            if (stored := store.recall(_key(name))) is not None:
                self._saved[name] = stored = float(stored)
                if part.accepts(stored):
                    self.values[name] = stored
                    if name in programmes:
                        self.schedules.held_since[name] = store.recall(_hold_key(name))
                else:
                    log.warning(f"setting {name}: the stored {stored:g} is no longer valid, so it is now {initial:g}")

    def restore_command(self) -> messages.SetInputs:
        return self._command_for(self.values)

    def change(self, settings: Mapping[str, float], readings: Mapping[str, float | None]) -> Future[None]:
        """Save checked values, and send them to the loop for the same tick as `readings`. Returns its answer."""
        with self._changing:
            self._link.require_up()
            with self._offering:
                older = {name: self._offers.pop(name) for name in settings if name in self._offers}
            try:
                self._save(settings, by_hand=settings)
            except StorageError:
                with self._offering:  # a change that fails replaces nothing
                    self._offers = older | self._offers
                raise
            return self._send(settings, readings)

    def offer(self, name: str, value: float) -> None:
        """Queue a checked value for `flush`, in place of any that waits. It never blocks."""
        with self._offering:
            self._offers[name] = value

    @property
    def flush_due(self) -> float:
        """When the offers that wait may be written."""
        return self._next_write if self._offers else NEVER

    def flush(self) -> Future[None] | None:
        """Save and send the offers that wait, and save any `initial` that has replaced an invalid stored value.

        Returns the loop's answer, or None if nothing was sent. A loop that is down gets the values when it is restored.
        """
        with self._changing:
            with self._offering:
                offers, self._offers = self._offers, {}
            wanted = {name: self.values[name] for name in self._saved} | offers
            changes = {
                name: value for name, value in wanted.items() if not value == self._saved.get(name) == self.values[name]
            }
            # A request starts a hold even if it asks for the value that the schedule gives now.
            changes |= {name: value for name, value in offers.items() if self.schedules.is_in_charge(name)}
            if not changes:
                return None
            self._next_write = max(self._next_write, clock.now() - (WRITE_BURST - 1) * WRITE_INTERVAL) + WRITE_INTERVAL
            try:
                self._save(changes, by_hand=offers.keys() & changes)
            except StorageError as error:
                log.error(f"cannot save a new value of {', '.join(changes)}: {error}", extra={"topic": "store"})
                return None
            return self._send(changes, {})

    def start_schedules(self) -> None:
        """Bring the settings up to date with their programmes, and keep them so."""

        def keep_following() -> None:
            while True:
                select([], [], [], SCHEDULE_INTERVAL)  # time.sleep fails under libfaketime
                self.follow_schedules()

        if self.schedules.programmes:
            self.follow_schedules()
            threading.Thread(target=keep_following, name="schedules", daemon=True).start()

    def follow_schedules(self) -> None:
        """Give each setting that is not held by hand its programme's value. It writes only when something changes."""
        clock_state = self.schedules.check_clock()
        with self._changing:
            holds = dict(self.schedules.held_since)
            wanted = self.values | self.schedules.advance(clock_state)
            changes = {
                name: wanted[name]
                for name, since in self.schedules.held_since.items()
                if since != holds[name] or wanted[name] != self.values[name]
            }
            if not changes:
                return
            self._send(changes, {})
            try:
                self._save(changes)
            except StorageError as error:
                log.error(f"the schedule of {', '.join(changes)} goes on unsaved: {error}", extra={"topic": "store"})

    def _save(self, settings: Mapping[str, float], by_hand: Collection[str] = ()) -> None:
        new_holds = self.schedules.holds_for(by_hand)
        holds = {**self.schedules.held_since, **new_holds}
        self._store.remember(
            {_key(name): value for name, value in settings.items()}
            | {_hold_key(name): holds.get(name) for name in settings}
        )
        self._saved |= settings
        self.schedules.hold(new_holds)

    def _send(self, settings: Mapping[str, float], readings: Mapping[str, float | None]) -> Future[None]:
        with self._link.lock:
            self.values |= settings
            return self._link.send(self._command_for({**readings, **settings}))

    def _command_for(self, values: Mapping[str, float | None]) -> messages.SetInputs:
        return messages.SetInputs({self._index[name]: value for name, value in values.items()})


def _key(name: str) -> str:
    return f"setting:{name}"


def _hold_key(name: str) -> str:
    return f"held since:{name}"
