"""The API process's end of the link to the loop. It sends each new loop the model and the settings."""

import socket
import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path

from pi_neuron.errors import UnavailableError
from pi_neuron.loop.framing import Receiver, frame
from pi_neuron.loop.messages import Command, Done, Hello

PATIENCE = 5.0


def loop_is_down(consequence: str = "try again in a moment") -> UnavailableError:
    return UnavailableError("control loop", "it is not answering, and is being restarted", consequence)


class Link:
    def __init__(self, address: Path) -> None:
        self._address = address
        self._connection: socket.socket | None = None
        self._waiting: deque[Future[None]] = deque()
        # Held from changing what a restore would send until the matching command is on its way.
        self.lock = threading.RLock()
        self.generation = 0  # counts lost connections
        self.restored = threading.Event()

    def start(self, restore: Callable[[], Command]) -> None:
        threading.Thread(target=self._serve, args=(restore,), name="link", daemon=True).start()

    def require_up(self) -> None:
        if not self.restored.wait(1.0):
            raise loop_is_down()

    def send(self, command: Command) -> Future[None]:
        content, answer = frame(command), Future[None]()
        with self.lock:
            if self._connection is None:
                answer.set_exception(loop_is_down())
            else:
                self._waiting.append(answer)
                with suppress(OSError):  # `_serve` sees it too, and fails the answer
                    self._connection.sendall(content)
        return answer

    def call(self, command: Command) -> None:
        """Send a command, and return once a tick has run with it."""
        self.require_up()
        wait_for(self.send(command))

    def _serve(self, restore: Callable[[], Command]) -> None:
        while True:
            with socket.socket(socket.AF_UNIX) as connection:
                # The supervisor holds the listener, so this queues for the next loop.
                try:
                    connection.connect(str(self._address))
                except OSError:
                    time.sleep(0.5)
                    continue
                self._listen(connection, restore)
                self.restored.clear()
                with self.lock:
                    self._connection = None
                    self.generation += 1
                    while self._waiting:
                        self._waiting.popleft().set_exception(loop_is_down())

    def _listen(self, connection: socket.socket, restore: Callable[[], Command]) -> None:
        receiver = Receiver(connection)
        with suppress(OSError):
            while True:
                for message in receiver.receive():
                    if isinstance(message, Done):
                        self.restored.set()
                        self._waiting.popleft().set_result(None)
                    elif isinstance(message, Hello):
                        with self.lock:
                            self._connection = connection
                            self.send(restore())


def wait_for(answer: Future[None]) -> None:
    try:
        answer.result(PATIENCE)
    except TimeoutError:
        raise loop_is_down() from None
