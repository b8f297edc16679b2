"""Sends alerts to every address. Open troubles and unsent lines are saved, so a restart repeats and loses none."""

import json
import queue
import threading
import time
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path

from pydantic import SecretStr

from pi_neuron import files
from pi_neuron.errors import StorageError
from pi_neuron.journal import log
from pi_neuron.notify.delivery import Letter, deliver
from pi_neuron.notify.ledger import Ledger, Trouble
from pi_neuron.notify.outbox import Outbox

FILE_NAME = "alerts.json"
LONGEST_LINE = 600


class Post:
    def __init__(self, name: str, addresses: list[SecretStr], folder: Path, now: float) -> None:
        self._name, self._addresses, self._path = name, dict(enumerate(addresses, 1)), folder / FILE_NAME
        self._outboxes = {number: Outbox() for number in self._addresses}
        self._results: queue.SimpleQueue[tuple[int, str | None]] = queue.SimpleQueue()
        self.ledger = Ledger()
        with suppress(OSError, ValueError, TypeError, KeyError):  # at worst, a trouble is reported twice
            self._load(now)

    @property
    def is_sending(self) -> bool:
        return any(outbox.sending for outbox in self._outboxes.values())

    def tend(self, now: float) -> None:
        """Collect results and new lines, and start to send what is due. It never waits for a service."""
        changed = False
        while not self._results.empty():
            changed |= self._settle(*self._results.get(), now)
        if lines := self.ledger.take_lines(now):
            stamp = time.strftime("%a %H:%M:%S")
            for outbox in self._outboxes.values():
                outbox.add([f"{stamp} {line[:LONGEST_LINE]}" for line in lines])
        if due := {number: self._letter(number) for number, box in self._outboxes.items() if box.is_due(now)}:
            threading.Thread(target=self._send, args=(due,), daemon=True).start()
        if changed or lines:
            self._save()

    def _save(self) -> None:
        troubles = {subject: asdict(trouble) for subject, trouble in self.ledger.troubles.items()}
        unsent = [outbox.unsent for outbox in self._outboxes.values()]
        try:
            files.write_atomically(self._path, json.dumps({"troubles": troubles, "unsent": unsent}).encode(), 0o600)
        except StorageError as error:
            log.warning(f"alerts may be repeated or lost at a restart: {error}", extra={"topic": "alerts"})

    def _load(self, now: float) -> None:
        stored = json.loads(self._path.read_bytes())
        for subject, fields in dict(stored["troubles"]).items():
            trouble = Trouble(**fields)
            # Saved times may be from another boot. An open trouble stays open until it is seen to have ended.
            self.ledger.troubles[subject] = replace(trouble, gone_at=None if trouble.is_open else now)
        for outbox, lines in zip(self._outboxes.values(), stored["unsent"], strict=False):
            outbox.add(lines)

    def _letter(self, number: int) -> Letter:
        """Make the message for one address. Its title gives the present state, however old its lines are."""
        troubles, body = self.ledger.open, "\n".join(self._outboxes[number].take())
        title = f"{self._name}: {', '.join(troubles) or 'all clear'}"
        return Letter(self._addresses[number], title, body, "failure" if troubles else "success")

    def _send(self, letters: dict[int, Letter]) -> None:
        for result in deliver(letters):
            self._results.put(result)

    def _settle(self, number: int, failure: str | None, now: float) -> bool:
        """Record the result of sending, and return whether lines have left the outbox."""
        outbox = self._outboxes[number]
        if failure is None:
            outbox.sent()
            log.info(f"alert sent to address {number}", extra={"topic": "alerts"})
            return True
        retries = outbox.failed(now)
        if outbox.failures == 1 or not retries:
            plan = "It will be tried again" if retries else "Giving up on it"
            log.warning(f"alert not sent to address {number}: {failure}. {plan}", extra={"topic": "alerts"})
        return not retries
