"""Locks that keep a second daemon off a real pin.

The kernel's own claim is not enough: it ends while a loop restarts, and does not say which daemon has the pin.
"""

import os
import socket
import struct
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from pi_neuron.errors import ConflictError


@contextmanager
def locked_pins(pins: Iterable[int]) -> Iterator[None]:
    """Lock pins. The locks are abstract sockets, which need no shared folder and end with their process."""
    with ExitStack() as held:
        for pin in sorted(set(pins)):
            address = f"\0pi-neuron/GPIO{pin}"
            lock = held.enter_context(socket.socket(socket.AF_UNIX))
            try:
                lock.bind(address)
            except OSError:
                found = f"in use by {_holder(address)}"
                raise ConflictError(f"GPIO{pin}", found, "stop that one, or use other pins") from None
            lock.listen()
        yield


def _holder(address: str) -> str:
    holder = "another pi-neuron"
    with suppress(OSError), socket.socket(socket.AF_UNIX) as probe:
        probe.settimeout(1)
        probe.connect(address)
        pid = struct.unpack("3i", probe.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))[0]
        holder = f"the daemon with pid {pid}"
        words = Path(f"/proc/{pid}/cmdline").read_bytes().split(b"\0")
        holder += f" ({os.fsdecode(b' '.join(words[1:])).strip()})"
    return holder
