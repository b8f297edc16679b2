"""What sensor drivers ask of Linux, and a stand-in for it that lives in memory."""

import errno
import fcntl
import os
import struct
import subprocess
import time
from array import array
from collections.abc import Callable
from pathlib import Path

ROOT = Path("/")

# From linux/spi/spidev.h.
_SPI_SET_MODE, _SPI_MESSAGE = 0x40016B01, 0x40206B00
_SPI_TRANSFER = struct.Struct("=QQIIHB5x")
_SPI_HZ = 500_000


class Kernel:
    """Paths have no leading slash. Any call may block, or raise OSError."""

    def read(self, path: str) -> str:
        return (ROOT / path).read_text(errors="replace").strip()

    def list(self, folder: str) -> list[str]:
        """Empty if there is no such folder."""
        try:
            return sorted(entry.name for entry in (ROOT / folder).iterdir())
        except FileNotFoundError:
            return []

    def resolve(self, path: str) -> str:
        return os.path.relpath((ROOT / path).resolve(), ROOT)

    def spi_transfer(self, path: str, sent: bytes) -> bytes:
        out, back = array("B", sent), array("B", bytes(len(sent)))
        with (ROOT / path).open("r+b", buffering=0) as device:
            fcntl.ioctl(device, _SPI_SET_MODE, b"\0")
            transfer = _SPI_TRANSFER.pack(out.buffer_info()[0], back.buffer_info()[0], len(sent), _SPI_HZ, 0, 8)
            fcntl.ioctl(device, _SPI_MESSAGE, transfer)
        return back.tobytes()

    def wall_time(self) -> float:
        return time.time()

    def clock_is_synchronised(self) -> bool:
        """Ask systemd whether the clock is synchronised, since the service's sandbox forbids the system call."""
        command = ["timedatectl", "show", "--value", "--property=NTPSynchronized"]
        try:
            return subprocess.run(command, capture_output=True, timeout=10).stdout.strip() == b"yes"
        except (OSError, subprocess.TimeoutExpired):
            return False


class SimulatedKernel(Kernel):
    """It never blocks and touches no disk, so the loop itself may read it."""

    def __init__(self) -> None:
        self.files: dict[str, str] = {}
        self.links: dict[str, str] = {}
        self.spi_chips: dict[str, Callable[[bytes], bytes]] = {}
        self.stopped_clock: float | None = None

    def read(self, path: str) -> str:
        if path not in self.files:
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), f"/{path}")
        return self.files[path].strip()

    def list(self, folder: str) -> list[str]:
        inside = (path for path in (*self.files, *self.links) if path.startswith(f"{folder}/"))
        return sorted({path[len(folder) + 1 :].partition("/")[0] for path in inside})

    def resolve(self, path: str) -> str:
        return self.links.get(path, path)

    def spi_transfer(self, path: str, sent: bytes) -> bytes:
        return self.spi_chips[path](sent)

    def wall_time(self) -> float:
        return time.time() if self.stopped_clock is None else self.stopped_clock

    def clock_is_synchronised(self) -> bool:
        return False
