"""Stop and resume, for every interface of the API process."""

import asyncio
import threading
import time
from contextlib import suppress

from pi_neuron.errors import ConflictError, UnavailableError
from pi_neuron.holds.live import LiveHolds
from pi_neuron.journal import log
from pi_neuron.loop import messages
from pi_neuron.service.link import Link
from pi_neuron.service.store import Store


class Stopping:
    """Stops and resumes. A resume has three steps, and only the last changes anything, so it can fail safely."""

    def __init__(self, holds: LiveHolds, store: Store, link: Link) -> None:
        self._holds, self._store, self._link = holds, store, link
        self._lock = threading.Lock()
        self._store_has_holds = self._adopt_stored_holds()

    async def stop(self) -> None:
        """Return once the outputs are safe and the stop is saved. It needs no thread, no lock and no store."""
        since, stamp = time.monotonic(), self._holds.stop()
        while not self._holds.stop_is_done(stamp, since):
            await asyncio.sleep(0.002)

    def resume(self) -> None:
        round_ = self.begin_resume()
        self.prepare_resume()
        self.finish_resume(round_)
        self.await_loop()

    def begin_resume(self, sent_at: float | None = None) -> int:
        """Call as the request arrives. The resume will not undo a later stop or latch, nor a stop since `sent_at`."""
        with self._lock:
            round_ = self._holds.begin_resume()
        if sent_at is not None and self._holds.stopped and sent_at < self._holds.stopped_at:
            raise _stopped_meanwhile()
        return round_

    def prepare_resume(self) -> None:
        """Do the steps that may block or fail: reach the loop, and write the store."""
        self._link.call(messages.Ping())
        if self._store_has_holds:
            self._store.remember({"stopped": False, "latches": []})
            self._store_has_holds = False

    def finish_resume(self, round_: int) -> None:
        with self._lock:
            if self._holds.stop_stamp > round_:
                raise _stopped_meanwhile()
            self._holds.release(round_)
        log.info("resumed", extra={"topic": "stop"})

    def await_loop(self) -> None:
        """Wait for a tick, so that the state shows the resume. If the loop is down, the next one obeys it."""
        with suppress(UnavailableError):
            self._link.call(messages.Ping())

    def _adopt_stored_holds(self) -> bool:
        """Take over a stop or latches that the first release left in the store. They stay there until a resume."""
        stopped, labels = self._store.recall("stopped", False), self._store.recall("latches", [])
        for index, cutoff in enumerate(self._holds.cutoffs):
            if cutoff.label in labels:
                self._holds.latch(index)
        # The store does not say which pins a latch held, so one that matches no cut-off has to hold them all.
        if stopped or not {cutoff.label for cutoff in self._holds.cutoffs}.issuperset(labels):
            self._holds.stop()
        return bool(stopped or labels)


def _stopped_meanwhile() -> ConflictError:
    return ConflictError("resume", "a stop arrived meanwhile", "resume again if that is safe")
