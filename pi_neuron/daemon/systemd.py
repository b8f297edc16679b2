"""Tell systemd how the service is doing. Without systemd, nothing happens."""

import os
import socket
from contextlib import suppress

from pi_neuron.timing import NEVER


def notify(message: str) -> None:
    if address := os.environ.get("NOTIFY_SOCKET"):
        with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as connection:
            connection.setblocking(False)
            connection.sendto(message.encode(), "\0" + address[1:] if address[0] == "@" else address)


def ping_interval() -> float:
    microseconds = os.environ.get("WATCHDOG_USEC")
    return int(microseconds) / 3e6 if microseconds else NEVER
