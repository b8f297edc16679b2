"""The alerts' process, and what the other processes tell it. Imported only with a [notify] table.

It is a process of its own, so that it can report an API process that stays down, and delays no other process.
"""

import threading
import time
from contextlib import suppress
from select import select
from typing import TYPE_CHECKING

from pi_neuron import files
from pi_neuron.daemon.children import Child
from pi_neuron.daemon.launch import Launch
from pi_neuron.daemon.state_folder import boot_id
from pi_neuron.errors import StorageError
from pi_neuron.notify.addresses import read_addresses
from pi_neuron.notify.notes import API_CRASH, CANNOT_RUN, DAEMON_CRASH, LOOP_CRASH, NO_MODEL, Notes

if TYPE_CHECKING:
    from pi_neuron.notify.ledger import Ledger
    from pi_neuron.service.models.running import Models

# This file names the run, and is removed when that ends in good order.
MARK_NAME = "alerts.running"
# How long a daemon that cannot run waits, with its outputs safe, for its alert to be sent.
LAST_WORD_PATIENCE = 20.0
# Events this close together go in one message, such as a crash and the recovery from it.
GATHER_TIME = 0.5


class Alerts:
    def __init__(self, launch: Launch, lifeline: int) -> None:
        self._launch, self._lifeline = launch, lifeline
        self._addresses = read_addresses(launch.config)
        self._mark = launch.folder / MARK_NAME
        self._notes = Notes()
        only_files = [lifeline, self._notes.receiver.fileno()]
        self.child = Child("alerts", self._run, longest_pause=30.0, only_files=only_files)

    def crashed(self, process: str, news: str) -> None:
        # A sensors' process that stays down is reported through its inputs' faults.
        if subject := {"loop": LOOP_CRASH, "API": API_CRASH}.get(process):
            self._notes.begin(subject, f"Crash: {news}.")

    def cannot_run(self, cause: str) -> None:
        """Only the first cause is reported."""
        self._notes.begin(CANNOT_RUN, f"The daemon cannot run, and nothing is in control: {cause}.")

    def serving(self, models: "Models") -> None:
        """Called in the API process, once it is ready."""
        self._notes.end(API_CRASH, "The API answers again.")
        for subject in (DAEMON_CRASH, CANNOT_RUN):
            self._notes.end(subject, "The daemon runs again.")
        threading.Thread(target=self._follow_model, args=(models,), name="alerts", daemon=True).start()

    def end(self, failed: bool) -> None:
        """End the process with the daemon. Only a daemon that has `failed` waits for a message to go."""
        if failed:
            self.cannot_run("the journal has the cause")
        self.child.end(LAST_WORD_PATIENCE if failed else 0.0)
        with suppress(OSError):
            # A marker file from an earlier run means a crash that has not been reported yet.
            if self._mark.read_text(errors="replace").endswith(self._launch.scratch.name):
                self._mark.unlink()
                files.sync(self._mark.parent)

    def _follow_model(self, models: "Models") -> None:
        idle = threading.Event()  # never set; unlike time.sleep, its wait also works under libfaketime
        while models.problem:  # a stored model is only ever refused at a start
            if not models.is_proving and (problem := models.problem):
                self._notes.begin(NO_MODEL, f"No model runs, and outputs rest at their safe values: {problem}.")
            idle.wait(1.0)
        self._notes.end(NO_MODEL, "A model runs again.")

    def _run(self) -> None:
        from pi_neuron.notify.lookout import Lookout
        from pi_neuron.notify.post import Post

        launch, since = self._launch, self.child.started_at
        post = Post(launch.config.name, self._addresses, launch.folder, since)
        lookout = Lookout(launch.config, launch.shared, launch.holds, post.ledger, since)
        self._take_mark(post.ledger, since)
        is_last_word = False
        while not is_last_word or post.is_sending:
            ready = select([self._lifeline, self._notes.receiver.fileno()], [], [], lookout.interval)[0]
            if ready and select([self._lifeline], [], [], min(GATHER_TIME, lookout.interval))[0]:
                return
            now = time.monotonic()
            for subject, text, begins in self._notes.read():
                if begins:
                    post.ledger.begin(subject, text)
                    is_last_word |= subject == CANNOT_RUN
                else:
                    post.ledger.end(subject, text, now)
            lookout.look(now)
            post.tend(now)

    def _take_mark(self, ledger: "Ledger", now: float) -> None:
        """Report an earlier run that left its marker file behind, and write this run's marker."""
        boot, run = boot_id(), self._launch.scratch.name
        with suppress(OSError):
            last_boot, _, last_run = self._mark.read_text(errors="replace").partition(" ")
            if last_run != run:
                cause = "the daemon was killed, or crashed" if last_boot == boot else "the Pi lost power, or was reset"
                ledger.end(DAEMON_CRASH, "", now)  # so that each one counts
                ledger.begin(DAEMON_CRASH, f"Crash: {cause}. Nothing was in control until this start.")
        with suppress(StorageError):
            files.write_atomically(self._mark, f"{boot} {run}".encode(), 0o600)
