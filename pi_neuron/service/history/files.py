"""Opt-in recording of every tick to CSV files, in batches and under a cap."""

import os
import threading
import time
from contextlib import suppress
from pathlib import Path

import numpy as np

from pi_neuron.config.schema import Config
from pi_neuron.journal import log
from pi_neuron.loop.shared_state import SharedState
from pi_neuron.service.history.recent import RecentTicks, Rows, wall_clock_offset

FILES = 10  # the cap is shared among about this many, so that the oldest part can go
CLOCK_STEP = 0.1  # seconds; a smaller change of the wall clock is ignored


class HistoryFiles:
    """The loop's ring is the buffer: each `save` writes the ticks since the last."""

    def __init__(self, config: Config, record: SharedState, history: RecentTicks, folder: Path) -> None:
        self._config, self._record, self._history, self._folder = config, record, history, folder
        self._cap = config.history.max_megabytes * 1e6
        self._lock = threading.Lock()
        self._file: Path | None = None
        self._offset = 0.0
        self._last_row: Rows | None = None

    def save(self) -> None:
        with self._lock:
            rows = self._history.ticks(after=self._record.saved_until[0])
            # A piece takes at most a file's share of the cap, since a number has at most 24 characters.
            piece = max(
                1, int(self._cap / FILES / (24 * (2 + len(self._config.inputs) + 5 * len(self._config.outputs))))
            )
            try:
                for start in range(0, len(rows), piece):
                    self._append(rows[start : start + piece])
            except OSError as error:
                self._file = None
                log.error(f"{self._folder}: {error.strerror}; history is not being saved", extra={"topic": "history"})

    def _append(self, rows: Rows) -> None:
        path = self._file
        is_new = path is None or not path.exists() or path.stat().st_size >= self._cap / FILES
        last = self._last_row
        follows = last is not None and int(rows["ticks"][0]) == int(last["ticks"][0]) + 1
        if path is None or is_new:
            path = self._file = self._next_file()
            if last is None or abs(wall_clock_offset() - self._offset) > CLOCK_STEP:
                self._offset = wall_clock_offset()
            elif follows:
                rows = np.concatenate([last, rows])  # by this, a replay knows that nothing lies between the files
        recording = self._history.recording(rows, self._offset, continues=follows and not is_new)
        content = b"".join(recording.to_csv(self._config, header=is_new, every_column=True))
        self._make_room(len(content))
        with path.open("ab", buffering=0) as file:
            size = file.tell()
            try:
                while content:
                    content = content[file.write(content) :]
                os.fsync(file.fileno())
            except OSError:
                if size:
                    file.truncate(size)  # half a row would read as other numbers
                else:
                    path.unlink()
                raise
        self._record.saved_until[0], self._last_row = float(rows["time"][-1]), rows[-1:].copy()

    def _files(self) -> list[Path]:
        return sorted(self._folder.glob(f"{'[0-9]' * 6}-*.csv"))

    def _next_file(self) -> Path:
        """Numbered, since a Pi's wall clock may go back."""
        self._folder.mkdir(exist_ok=True)
        number = max((int(path.name[:6]) for path in self._files()), default=0) + 1
        return self._folder / f"{number:06}-{time.strftime('%Y%m%dT%H%M%SZ', time.gmtime())}.csv"

    def _make_room(self, needed: int) -> None:
        with suppress(FileNotFoundError):  # the user may be clearing up too
            sizes = {path: path.stat().st_size for path in self._files()}
            excess = sum(sizes.values()) + needed - self._cap
            for path, size in sizes.items():
                if excess > 0 and path != self._file:
                    path.unlink()
                    excess -= size
