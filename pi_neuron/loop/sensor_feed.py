"""Readings on their way from the sensors' process to the loop. Neither end ever waits."""

import pickle
import socket
import time
from collections.abc import Iterator
from contextlib import suppress

from pi_neuron.control.readings import Reported
from pi_neuron.errors import PiNeuronError, UnavailableError

_LONGEST_TEXT = 500
_LONGEST_MESSAGE = 8192


class SensorFeed:
    def __init__(self) -> None:
        self.receiver, self.sender = socket.socketpair(type=socket.SOCK_DGRAM | socket.SOCK_NONBLOCK)

    def send(self, index: int, result: float | PiNeuronError) -> None:
        """Send a reading with the present time, so that a delayed one is not mistaken for a fresh one."""
        if isinstance(result, PiNeuronError):
            result = UnavailableError(*(str(text)[:_LONGEST_TEXT] for text in result.args[:3]))
        with suppress(BlockingIOError):
            self.sender.send(pickle.dumps((index, result, time.monotonic())))

    def receive(self, most: int = 64) -> Iterator[Reported]:
        with suppress(BlockingIOError):
            for _ in range(most):
                yield pickle.loads(self.receiver.recv(_LONGEST_MESSAGE))

    def clear(self) -> None:
        while list(self.receive()):
            pass
