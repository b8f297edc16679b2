"""Where a daemon keeps its state, who holds that folder, and how commands find it."""

import fcntl
import hashlib
import json
import os
import tempfile
import time
from contextlib import suppress
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any

from pi_neuron.errors import ConflictError, StorageError
from pi_neuron.holds.live import LiveHolds
from pi_neuron.journal import log

SYSTEM_CONFIG = Path("/etc/pi-neuron/config.toml")
SYSTEM_FOLDER = Path("/var/lib/pi-neuron")
SCRATCH_PREFIX = "pi-neuron-run-"
# The record is padded to this size, so that it can be rewritten on a full disk.
_RECORD_BYTES = 4096


@dataclass
class RunRecord:
    """The last run in a state folder."""

    pid: int = 0
    boot: str = ""
    config: str = ""
    url: str = ""
    certificate: str | None = None
    token_in_environment: bool = False
    simulated: bool = False
    trace: str | None = None
    scratch: str = ""
    # The outputs that may not be safe, each with its delay. Empty after an orderly end.
    in_use: list[tuple[dict[str, Any], float | None]] = field(default_factory=list)


class StateFolder:
    def __init__(self, path: Path) -> None:
        self.path = path.absolute()
        self._record_path = self.path / "run.json"
        self._descriptor = -1

    def acquire(self) -> None:
        """Take the lock, which lasts until this process and all that it forks have ended."""
        try:
            self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._descriptor = os.open(self._record_path, os.O_RDWR | os.O_CREAT, 0o600)
        except OSError as error:
            raise StorageError(str(self.path), str(error.strerror), "give a writable --state-dir") from None
        # The holder may be a command that is only looking, or a daemon on its way out.
        for _ in range(20):
            with suppress(BlockingIOError):
                return fcntl.flock(self._descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            time.sleep(0.05)
        first = self.read()
        found = f"in use by the daemon with pid {first.pid} ({first.config}, {first.url})"
        raise ConflictError(str(self.path), found, "stop that one, or give another --state-dir")

    def is_held(self) -> bool:
        try:
            with self._record_path.open("rb") as file:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except OSError as error:
            return isinstance(error, BlockingIOError)
        return False

    def is_starting(self) -> bool:
        """Whether a daemon has taken the lock, but has not yet replaced the last run's record."""
        run = self.read()
        return self.is_held() and (run.boot != boot_id() or not Path(f"/proc/{run.pid}").exists())

    def live_holds(self) -> LiveHolds:
        """The holds of the run that the record describes. Raises OSError if they are gone."""
        if not (scratch := self.read().scratch):
            raise FileNotFoundError
        return LiveHolds(Path(scratch), owner=self._record_path.stat().st_uid)

    def read(self) -> RunRecord:
        try:
            stored = json.loads(self._record_path.read_bytes())
            record = RunRecord(**{key.name: stored[key.name] for key in fields(RunRecord) if key.name in stored})
        except (OSError, ValueError, TypeError):
            return RunRecord()
        if record.boot != boot_id():
            record.in_use, record.scratch = [], ""  # a reboot resets the pins and the memory
        return record

    def write(self, record: RunRecord) -> None:
        """Overwrite the record in place, since the file is also the lock. It need not survive a power cut."""
        content = json.dumps(asdict(record)).encode().ljust(_RECORD_BYTES)
        try:
            os.pwrite(self._descriptor, content, 0)
            os.ftruncate(self._descriptor, len(content))
        except OSError as error:
            log.error(f"{self._record_path}: {error.strerror}; after a crash, run `pi-neuron safe CONFIG`")


def boot_id() -> str:
    with suppress(OSError):
        return Path("/proc/sys/kernel/random/boot_id").read_text().strip()
    return ""


def named_folder(given: Path | None) -> StateFolder | None:
    """The folder that the command line or systemd names."""
    path = given or os.environ.get("STATE_DIRECTORY")
    return StateFolder(Path(path)) if path else None


def default_folder(config: Path, simulated: bool) -> StateFolder:
    """Return the folder for a config file and kind of board. Only the path counts, so a broken config finds it too."""
    config = config.resolve()
    mark = hashlib.sha256(os.fsencode(config)).hexdigest()[:8]
    return StateFolder(_user_folders() / f"{config.parent.name[:40]}-{mark}{'-sim' if simulated else ''}")


def known_folders() -> list[StateFolder]:
    """Every state folder with a run in it that this user can read."""
    paths = [SYSTEM_FOLDER]
    with suppress(PermissionError):  # $HOME may be another user's
        paths += _user_folders().glob("*")
    for scratch in Path(tempfile.gettempdir()).glob(f"{SCRATCH_PREFIX}*"):
        with suppress(OSError):
            if scratch.lstat().st_uid == os.geteuid():  # anyone can plant a folder there
                paths.append((scratch / "state").readlink())
    folders = [StateFolder(Path(path)) for path in dict.fromkeys(map(os.path.realpath, paths))]
    return [folder for folder in folders if folder.read().pid]


def _user_folders() -> Path:
    home = os.environ.get("XDG_STATE_HOME") or os.path.expanduser("~/.local/state")  # noqa: PTH111 (never raises)
    return Path(home, "pi-neuron")
