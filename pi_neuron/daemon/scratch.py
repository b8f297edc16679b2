"""A private folder for the length of a run: the live holds, the link's socket, and lgpio's pipe."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pi_neuron.daemon.state_folder import SCRATCH_PREFIX
from pi_neuron.errors import StorageError
from pi_neuron.holds import live


@contextmanager
def scratch_folder() -> Iterator[Path]:
    path = _make()
    try:
        yield path
    finally:
        remove_scratch(path)


def remove_scratch(path: Path) -> None:
    """Remove the folder, unless it still has holds that were not saved."""
    if not (path / live.FILE_NAME).exists():
        shutil.rmtree(path, ignore_errors=True)


def _make() -> Path:
    # Fall back to a folder in memory, so that outputs can be made safe even when the disk is full.
    for parent in (os.environ.get("RUNTIME_DIRECTORY"), "/dev/shm"):
        try:
            return Path(tempfile.mkdtemp(prefix=SCRATCH_PREFIX, dir=parent))
        except OSError as error:
            cause = str(error.strerror)
    raise StorageError("temporary folder", cause, "set TMPDIR to a writable folder")
