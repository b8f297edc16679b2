"""Records the history on disk, within `max_megabytes`: every tick as CSV, and a summary in steps of 10 s or more."""

import os
import threading
import time
from contextlib import suppress
from pathlib import Path

import numpy as np

from pi_neuron.config.schema import Config
from pi_neuron.errors import InvalidError, StorageError
from pi_neuron.files import sync, write_atomically
from pi_neuron.formats.table.history_columns import CONTINUES
from pi_neuron.journal import log
from pi_neuron.loop.shared_state import SharedState
from pi_neuron.service.history import summary_files, tick_files
from pi_neuron.service.history.recent import RecentTicks, Rows, wall_clock_offset
from pi_neuron.service.history.summary import Summary
from pi_neuron.service.history.summary_files import SHARE, header, packed, step_for, summary_path, summary_paths
from pi_neuron.service.history.tick_files import number_of, tick_paths
from pi_neuron.simulation.recording import Recording

FILES = 10  # the cap is shared among about this many, so that the oldest can be deleted
CLOCK_STEP = 0.1  # seconds; a smaller change of the wall clock is ignored


class HistoryFiles:
    """Each `save` writes the ticks that the loop has added to its ring buffer since the last one."""

    def __init__(self, config: Config, shared: SharedState, history: RecentTicks, folder: Path) -> None:
        """`folder` is the state folder."""
        self._config, self._shared, self._history, self._folder = config, shared, history, folder
        self._cap = config.history.max_megabytes * 1e6
        self._lock = threading.Lock()
        self._file: Path | None = None
        self._offset, self._header = 0.0, b""
        self._last_row: Rows | None = None
        self._summary = Summary(config)
        self._step = step_for(len(self._summary.names), self._cap)
        # `_saved_step` is the summary file's last row. `_steps` is that step as it is now, and all later ones.
        self._steps = self._saved_step = self._summary.empty()
        self._steps_file: Path | None = None
        self._steps_size = 0  # the size of that file in bytes, without its last row
        self._steps_offset = 0.0
        with suppress(OSError):
            for path in tick_paths(folder)[-1:]:
                tick_files.mend(path)
        if not shared.first_history_file[0]:
            shared.first_history_file[0] = self._next_number()

    def sum_up_older_files(self) -> None:
        """Summarise the tick files that have no summary. It takes the newest first, so that a restart can continue."""
        oldest = min([self._shared.first_history_file[0], *map(number_of, summary_paths(self._folder))])
        summary = self._summary
        for path in reversed([path for path in tick_paths(self._folder) if number_of(path) < oldest]):
            try:
                pieces = [summary.of_ticks(ticks, self._step) for ticks in tick_files.read_pieces(path, self._config)]
                steps = summary.merged(np.concatenate([summary.empty(), *pieces]), self._step)
                content = header(summary.names, number_of(path), 0.0) + packed(steps)
                write_atomically(summary_path(self._folder, number_of(path)), content)
            except (OSError, InvalidError, StorageError) as error:
                log.warning(f"{path} is left out of the long history: {error}", extra={"topic": "older history"})

    def save(self) -> None:
        with self._lock:
            rows = self._history.ticks(after=self._shared.saved_until[0])
            # A piece takes at most a file's share of the cap, since a number has at most 24 characters.
            piece = max(
                1, int(self._cap / FILES / (24 * (2 + len(self._config.inputs) + 5 * len(self._config.outputs))))
            )
            try:
                self._end_steps_file_if_due()
                for start in range(0, len(rows), piece):
                    self._append(rows[start : start + piece])
                if len(rows):
                    self._save_steps()
            except OSError as error:
                self._file = None
                log.error(f"{self._folder}: {error.strerror}; history is not being saved", extra={"topic": "history"})

    def _append(self, rows: Rows) -> None:
        path = self._file
        is_new = path is None or not path.exists() or path.stat().st_size >= self._cap / FILES
        # A model with other memories has other columns.
        is_new |= self._header != self._header_of(self._history.recording(rows, 0.0, continues=False))
        last = self._last_row
        follows = last is not None and int(rows["ticks"][0]) == int(last["ticks"][0]) + 1
        ticks = self._history.recording(rows if last is None else np.concatenate([last, rows]), 0.0)
        if path is None or is_new:
            path = self._file = self._next_file()
            if last is None or abs(wall_clock_offset() - self._offset) > CLOCK_STEP:
                self._offset = wall_clock_offset()
            elif follows:
                rows = np.concatenate([last, rows])  # the repeated row tells a replay that there is no gap
        recording = self._history.recording(rows, self._offset, continues=False)
        # Each batch begins with the guards' state, so that the end of a file can be read by itself.
        if follows and not is_new and not self._history.recording(rows[:1], 0.0, continues=True).starts:
            recording.starts[0][CONTINUES] = 1.0
        content = b"".join(recording.to_csv(self._config, header=is_new, every_column=True))
        self._header = self._header_of(recording)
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
        self._shared.saved_until[0], self._last_row = float(rows["time"][-1]), rows[-1:].copy()
        steps = np.concatenate([self._steps, self._summary.of_ticks(ticks, self._step)])
        self._steps = self._summary.merged(steps, self._step)

    def _header_of(self, recording: Recording) -> bytes:
        return next(recording.to_csv(self._config, every_column=True))

    def _next_file(self) -> Path:
        (self._folder / tick_files.FOLDER).mkdir(exist_ok=True)
        name = f"{self._next_number():06}-{time.strftime('%Y%m%dT%H%M%SZ', time.gmtime())}.csv"
        return self._folder / tick_files.FOLDER / name

    def _next_number(self) -> int:
        return max(map(number_of, tick_paths(self._folder) + summary_paths(self._folder)), default=0) + 1

    def _save_steps(self) -> None:
        """Append to the summary file. Its last step is unfinished, so the next batch overwrites that row."""
        if not len(self._steps) or self._file is None:
            return
        content, last_row = packed(self._steps), len(packed(self._steps[-1:]))
        if self._steps_file is None:
            self._steps_file = summary_path(self._folder, number_of(self._file))
        if not self._steps_size:
            self._steps_offset = wall_clock_offset()
            content = header(self._summary.names, self._shared.first_history_file[0], self._steps_offset) + content
        self._make_room(len(content))
        with self._steps_file.open("r+b" if self._steps_size else "wb") as file:
            file.seek(self._steps_size)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        if not self._steps_size:
            sync(self._steps_file.parent)
        self._steps_size += len(content) - last_row
        self._steps = self._steps[-1:]
        self._saved_step = self._steps.copy()

    def _end_steps_file_if_due(self) -> None:
        """Start a new summary file and a new tick file if the summary file is full, or the wall clock has been set."""
        if self._steps_file and not self._steps_file.exists():
            self._steps_size = 0
        if self._steps_file and self._steps_size:
            is_full = self._steps_size >= self._cap * SHARE / summary_files.FILES
            was_set = abs(wall_clock_offset() - self._steps_offset) > CLOCK_STEP
            if (is_full or was_set) and np.array_equal(self._steps, self._saved_step, equal_nan=True):
                self._file, self._steps_file, self._steps_size, self._steps = None, None, 0, self._summary.empty()

    def _make_room(self, needed: int) -> None:
        """Delete old files. The summary may take its share of the cap, and the ticks take the rest."""
        with suppress(FileNotFoundError):  # the user may be deleting files too
            steps = _prune(summary_paths(self._folder), self._cap * SHARE, keep=self._steps_file)
            _prune(tick_paths(self._folder), self._cap - steps - needed, keep=self._file)


def _prune(paths: list[Path], room: float, keep: Path | None) -> int:
    """Remove the oldest files until the rest fit, and return the size of those."""
    sizes = {path: path.stat().st_size for path in paths}
    total = sum(sizes.values())
    for path, size in sizes.items():
        if total > room and path != keep:
            path.unlink()
            total -= size
    return total
