"""The loop's end of the link to the API process. Nothing here waits."""

import socket

from pi_neuron.loop.framing import Receiver, frame
from pi_neuron.loop.messages import Hello

# A longer backlog means that the API process has stopped reading. It catches up when it reconnects.
MAX_UNSENT = 1_000_000


class Inbox:
    def __init__(self, listener: socket.socket) -> None:
        listener.setblocking(False)
        self._listener = listener
        self._receiver: Receiver | None = None
        self.socket = listener  # the one to watch: the connection while there is one
        self.unsent = bytearray()

    def receive(self) -> list[object]:
        """Call when `socket` is readable."""
        try:
            if self._receiver:
                return self._receiver.receive()
            self.socket = self._listener.accept()[0]
            self.socket.setblocking(False)
            self._receiver = Receiver(self.socket)
            self.tell(Hello())
        except BlockingIOError:
            pass
        except OSError:
            self._hang_up()
        return []

    def tell(self, message: object) -> None:
        if self._receiver:
            self.unsent += frame(message)

    def flush(self) -> None:
        try:
            del self.unsent[: self.socket.send(self.unsent)]
        except BlockingIOError:
            if len(self.unsent) > MAX_UNSENT:
                self._hang_up()
        except OSError:
            self._hang_up()

    def _hang_up(self) -> None:
        if self._receiver:
            self.socket.close()
        self.socket, self._receiver = self._listener, None
        self.unsent.clear()
