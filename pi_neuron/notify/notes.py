"""How the supervisor and the API process tell the alerts' process what shared memory does not show."""

import json
import socket
from collections.abc import Iterator
from contextlib import suppress

LOOP_CRASH, API_CRASH, DAEMON_CRASH = "crash of the loop", "crash of the API", "crash of the daemon"
CANNOT_RUN, NO_MODEL = "the daemon cannot run", "no model runs"
LONGEST_TEXT = 1000


class Notes:
    """A non-blocking socket pair. The supervisor holds it, so a note survives the end of its writer or its reader."""

    def __init__(self) -> None:
        self.receiver, self._sender = socket.socketpair(type=socket.SOCK_DGRAM | socket.SOCK_NONBLOCK)

    def begin(self, subject: str, text: str) -> None:
        self._send(subject, text, True)

    def end(self, subject: str, text: str) -> None:
        self._send(subject, text, False)

    def read(self) -> Iterator[tuple[str, str, bool]]:
        """Yield each note's subject, its text, and whether the trouble begins."""
        with suppress(BlockingIOError):
            while True:
                yield json.loads(self.receiver.recv(65536))

    def _send(self, subject: str, text: str, begins: bool) -> None:
        with suppress(OSError):
            self._sender.send(json.dumps([subject, text[:LONGEST_TEXT], begins]).encode())
