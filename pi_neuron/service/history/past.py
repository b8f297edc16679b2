"""Reads a period of the history, from shared memory and from the files. The size of an answer is limited."""

from contextlib import suppress
from dataclasses import replace
from math import ceil
from pathlib import Path

import numpy as np

from pi_neuron.config.schema import Config
from pi_neuron.errors import InvalidError
from pi_neuron.loop import clock
from pi_neuron.loop.shared_state import SharedState
from pi_neuron.service.history.recent import RecentTicks, wall_clock_offset
from pi_neuron.service.history.summary import Summary
from pi_neuron.service.history.summary_files import SummaryFile, open_summary, step_for, summary_paths
from pi_neuron.service.history.tick_files import number_of, read_end, tick_paths
from pi_neuron.simulation.recording import BREAK, Recording, joined
from pi_neuron.timing import NEVER

MOST_CELLS = 1_200_000  # in a summarised answer; a longer period gets longer steps
SAME_TICK = 1e-4  # seconds; a step's length is stored less exactly than a tick's time


class Past:
    def __init__(self, config: Config, shared: SharedState, recent: RecentTicks, state_folder: Path) -> None:
        self._config, self._shared, self._recent, self._folder = config, shared, recent, state_folder
        self._summary = Summary(config)
        self.step = step_for(len(self._summary.names), config.history.max_megabytes * 1e6)
        self._most_rows = MOST_CELLS // len(self._summary.names)

    @property
    def longest_in_detail(self) -> float:
        """The seconds that one answer can hold at the files' own step."""
        return self._most_rows * self.step

    def read(self, last: float | None = None, every: float | None = None) -> Recording:
        """Return single ticks if `every` is short and they reach back far enough. Otherwise return the summary."""
        if not self._config.history.record:
            return self._recent.recent(last, every)
        if not (last or every):
            return self._with_earlier_ticks(self._recent.recent(), -NEVER)
        offset = wall_clock_offset()
        after = clock.now() + offset - (last or NEVER)
        files = self._placed(after, offset)
        if not every or every < self.step:
            start = max(after, files[0][0].start + files[0][1]) if files else NEVER
            reached = start + BREAK + (every or 0.0) + 1 / self._config.loop.rate
            ticks = self._recent.recent(last, every)
            if not files or ticks.times.min(initial=NEVER) <= reached:
                return ticks
            if not every and _seconds_in(files, after) * self._config.loop.rate < self._shared.fine.slots:
                ticks = self._with_earlier_ticks(ticks, after)
                if ticks.times.min(initial=NEVER) <= reached:
                    return ticks
        return self._steps(files, after, offset, every or self.step)

    def _placed(self, after: float, offset: float) -> list[tuple[SummaryFile, float]]:
        """Return the summary files that end after a time, oldest first, each with its offset to seconds since 1970.

        A Pi learns the time some while after it boots, so each run of the daemon is dated by its last offset. A run
        that would then overlap the next one is moved back, so that time never runs backwards.
        """
        placed, offsets = list[tuple[SummaryFile, float]](), {self._shared.first_history_file[0]: offset}
        next_start = self._recent.oldest_time() + offset
        for file in filter(None, map(open_summary, reversed(summary_paths(self._folder)))):
            shift = offsets.setdefault(file.run, min(file.offset, next_start - file.end))
            if file.end + shift > after:
                placed.append((file, shift))
                next_start = min(next_start, file.start + shift)
        return placed[::-1]

    def _steps(self, files: list[tuple[SummaryFile, float]], after: float, offset: float, every: float) -> Recording:
        summary, run = self._summary, self._shared.first_history_file[0]
        if (shortest := _seconds_in(files, after) / self._most_rows) > every:
            every = self.step * ceil(shortest / self.step)
        tables = []
        for file, shift in files:
            for table in file.tables(summary.names, after - shift):
                table[:, 0] += shift
                tables.append(summary.merged(table, every))
        saved_until = max([after - offset, *(file.end - SAME_TICK for file, _ in files if file.run == run)])
        unsaved = summary.of_ticks(self._recent.recording(self._recent.ticks(saved_until), 0.0), min(every, self.step))
        unsaved[:, 0] += offset
        return summary.recording(summary.merged(np.concatenate([*tables, unsaved]), every))

    def _with_earlier_ticks(self, ticks: Recording, after: float) -> Recording:
        """Prepend the ticks of earlier runs that have the same columns, up to the size of the ring buffer."""
        if not len(ticks) or self._recent.has_wrapped():
            return ticks
        header = next(ticks.to_csv(self._config, every_column=True))
        parts, run = [ticks], self._shared.first_history_file[0]
        with suppress(OSError, ValueError, InvalidError):  # a file may be gone, or edited
            for path in reversed([path for path in tick_paths(self._folder) if number_of(path) < run]):
                room = self._shared.fine.slots - sum(map(len, parts))
                if room <= 0 or not (found := read_end(path, self._config, header, room, after)):
                    break
                part, is_all = found
                if part.times[-1] <= after:
                    break
                if (overlap := part.times[-1] - parts[0].times[0]) > 0:  # the clock was set back
                    part = replace(part, times=part.times - ceil(overlap + BREAK))
                parts[0] = replace(parts[0], starts={0: {}} | parts[0].starts)
                parts.insert(0, part)
                if not is_all:
                    break
        return joined(parts)


def _seconds_in(files: list[tuple[SummaryFile, float]], after: float) -> float:
    return sum(file.end - max(file.start, after - shift) for file, shift in files)
