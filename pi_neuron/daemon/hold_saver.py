"""Saves stops, latches and trips, and restores them in the next run."""

import time
from contextlib import suppress
from pathlib import Path

from pi_neuron.daemon.children import Process
from pi_neuron.daemon.scratch import remove_scratch
from pi_neuron.daemon.state_folder import StateFolder
from pi_neuron.errors import StorageError
from pi_neuron.holds import live
from pi_neuron.holds.live import LiveHolds
from pi_neuron.holds.saved import Holds
from pi_neuron.journal import log
from pi_neuron.timing import NEVER

RETRY_INTERVAL = 1.0
PATIENCE = 30.0


class HoldSaver:
    """Saves each change of the holds, and retries on failure. A child process writes, since a disk may hang."""

    def __init__(self, holds: LiveHolds, folder: Path) -> None:
        self._holds, self._folder = holds, folder
        self._saved: object = None
        self._saving: object = None
        self.process: Process | None = None
        self.due = NEVER  # when to call `tend`, if no hold changes and the child does not end before

    def tend(self) -> None:
        now = time.monotonic()
        if self.process:
            if not self.process.has_ended() and now < self.due:
                return
            worked, self.process = self.process.end() == 0, None
            self._saved, self.due = (self._saving, NEVER) if worked else (None, now + RETRY_INTERVAL)
        lasting = self._holds.lasting
        if lasting != self._saved and (lasting != self._saving or now >= self.due):
            self._saving, self.due = lasting, now + RETRY_INTERVAL
            with suppress(OSError):
                self.process = Process("saver", lambda: self._holds.save(self._folder, final=False), only_files=())
                self.due = now + PATIENCE

    def end(self) -> None:
        if self.process:
            self.process.wait(1.0)
            self.process.end()


def save_at_exit(holds: LiveHolds, folder: Path, scratch: Path) -> None:
    """Save the holds. If that fails, they stay in the scratch folder, where the next run finds them."""
    try:
        holds.save(folder, final=True)
    except (StorageError, OSError) as error:
        if holds.snapshot() != Holds():
            log.error(f"the stop and the latches were not saved, and last only until a reboot: {error}")
            return
    (scratch / live.FILE_NAME).unlink(missing_ok=True)


def unsaved_holds(folder: StateFolder) -> tuple[LiveHolds, Path] | None:
    """The live holds and the scratch folder of a run that ended without saving them. The caller holds the lock."""
    run = folder.read()
    with suppress(OSError):
        # A copy of a state folder still names the scratch folder of the original.
        if run.scratch and Path(run.scratch, "state").samefile(folder.path):
            return folder.live_holds(), Path(run.scratch)
    return None


def save_leftover_holds(folder: StateFolder) -> None:
    if unsaved := unsaved_holds(folder):
        holds, scratch = unsaved
        save_at_exit(holds, folder.path, scratch)
        remove_scratch(scratch)
