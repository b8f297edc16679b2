"""The holds on disk. They have files of their own, so that a locked, damaged or full store cannot lose one."""

import fcntl
import json
import os
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self
from zlib import crc32

from pi_neuron import files
from pi_neuron.errors import StorageError
from pi_neuron.journal import log

# Both files are overwritten in place, in turn. So a power cut leaves one intact, and saving works on a full disk.
FILE_NAMES = ("holds", "holds.copy")
BLOCK = 4096


@dataclass(frozen=True)
class Latch:
    """A cut-off as it was configured, with enough to hold its pins if the config changes."""

    name: str  # of its guard
    label: str  # as the state lists it
    output: str
    pins: tuple[int, ...]
    value: float

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        return cls(stored["name"], stored["label"], stored["output"], tuple(stored["pins"]), stored["value"])


@dataclass(frozen=True)
class Holds:
    stopped: bool = False
    latches: tuple[Latch, ...] = ()
    # The names of the tripped cut-offs. None means unknown, since trips are saved only when the daemon ends.
    tripped: tuple[str, ...] | None = ()


def load_holds(folder: Path) -> Holds:
    """What was last saved. Files that cannot be read count as a stop."""
    paths = [path for name in FILE_NAMES if (path := folder / name).exists()]
    for path in paths:
        try:
            checksum, text = path.read_bytes().rstrip().split(b" ", 1)
            if int(checksum, 16) == crc32(text):
                stored = json.loads(text)
                tripped = None if stored["tripped"] is None else tuple(stored["tripped"])
                return Holds(stored["stopped"], tuple(map(Latch.from_json, stored["latches"])), tripped)
        except (OSError, ValueError):
            continue
    if not paths:
        return Holds()
    log.error(f"{paths[0]} is damaged, and may have held a stop or a latch: outputs are stopped until a resume")
    return Holds(stopped=True, tripped=None)


class HoldFiles:
    """Writes the files. As a context manager it locks the folder, so that an old state never replaces a new one."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def __enter__(self) -> Self:
        self._lock = os.open(self._folder, os.O_RDONLY)
        fcntl.flock(self._lock, fcntl.LOCK_EX)
        return self

    def __exit__(self, *_: object) -> None:
        os.close(self._lock)

    def write(self, holds: Holds, room_for: Holds) -> None:
        """Save `holds`, in files that are large enough for `room_for`."""
        content = _encoded(holds).ljust(-(-len(_encoded(room_for)) // BLOCK) * BLOCK)
        for name in FILE_NAMES:
            path = self._folder / name
            try:
                old = path.read_bytes()
                if old.rstrip() != content.rstrip() or len(old) < len(content):
                    with path.open("r+b") as file:
                        file.write(content.ljust(len(old)))
                files.sync(path)
            except FileNotFoundError:
                with files.replacing(path, 0o600) as draft:
                    draft.write_bytes(content)
                    if os.geteuid() == 0:  # as in `sudo pi-neuron safe`; the service's user must be able to read it
                        os.chown(draft, os.fstat(self._lock).st_uid, -1, follow_symlinks=False)
            except OSError as error:
                raise StorageError(str(path), str(error.strerror), "it needs a writable disk") from None


def _encoded(holds: Holds) -> bytes:
    text = json.dumps(asdict(holds)).encode()
    return b"%08x %s" % (crc32(text), text)
