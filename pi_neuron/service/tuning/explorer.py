"""The job that runs a step test on the live plant, as short overrides that it keeps renewing."""

import threading
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from math import isnan

import numpy as np
from pydantic import Field

from pi_neuron.config.schema import Config
from pi_neuron.errors import ConflictError, NotFoundError, PiNeuronError, UnavailableError
from pi_neuron.guards.reason import Reason
from pi_neuron.journal import log
from pi_neuron.loop import clock, messages
from pi_neuron.loop.shared_state import STOPPED, SharedState
from pi_neuron.service.causes import Causes
from pi_neuron.service.history.recent import RecentTicks, Rows, wall_clock_offset
from pi_neuron.service.jobs import Status
from pi_neuron.service.link import Link
from pi_neuron.service.state import Monitor
from pi_neuron.service.tuning.thinned import ThinnedTicks
from pi_neuron.simulation.recording import Recording
from pi_neuron.tuning.step_test import StepTest
from pi_neuron.validation import PositiveDuration, Strict

LOOK_INTERVAL = 0.1
# If this process dies or freezes, the network has its outputs back within this many seconds.
OVERRIDE_LENGTH, RENEWALS_IN_THAT = 5.0, 5
AGAIN = "explore again"


class ExploreOptions(Strict):
    patience: PositiveDuration | None = Field(None, description="How long an output may show no effect")


@dataclass
class Exploration:
    status: Status = "idle"
    rows: int = 0
    progress: float = 0.0
    started: float | None = None  # on the history's clock
    seconds: float = 0.0
    hold: str | None = None  # the input that is being watched
    doing: str | None = None
    error: str | None = None
    fetched: bool = False  # whether its recording has been read since it ended


class Explorer:
    def __init__(self, config: Config, shared: SharedState, history: RecentTicks, link: Link, monitor: Monitor) -> None:
        self._config, self._shared, self._history, self._link, self._monitor = config, shared, history, link, monitor
        self._index = {name: index for index, name in enumerate(config.outputs)}
        self._stepped = [name for goal in config.goals for name in goal.outputs]
        self._length = min([OVERRIDE_LENGTH, *(config.outputs[name].max_override for name in self._stepped)])
        self._lock = threading.Lock()
        self._held: dict[str, float] = {}
        self.job = Exploration()

    def start(self, options: ExploreOptions) -> Exploration:
        with self._lock:
            if self.job.status == "running":
                raise ConflictError("exploring", "a test is running", "wait for it, or cancel it with DELETE")
            self._link.require_up()
            row = self._shared.latest()
            self._require_ready()
            self._test = StepTest(
                self._config, dict(zip(self._config.inputs, row.inputs, strict=True)), options.patience
            )
            stepped = [self._index[name] for name in self._stepped]
            self._ticks = ThinnedTicks(self._history.dtype, self._config.loop.rate, stepped)
            self._generation, self._offset = self._link.generation, wall_clock_offset()
            self._began = self._seen_until = self._renewed_at = clock.now()
            self._read_at = 0.0
            # A cut-off that holds an output now may let go while the test waits, as after a hot start.
            self._was_cut_off = np.array(row.reasons) == Reason.cutoff
            self.job = Exploration("running", started=self._began, hold=self._test.goal.hold, doing=self._test.doing)
            log.info("exploring started", extra={"topic": "exploring"})
            threading.Thread(target=self._run, args=(self.job,), name="exploring", daemon=True).start()
            return self.job

    def cancel(self) -> Exploration:
        with self._lock:
            self._end("cancelled")
            return self.job

    def give_way(self, name: str) -> None:
        """End the test if it needs this output, which someone is about to override."""
        with self._lock:
            if name in self._stepped:
                error = ConflictError("exploring", f"someone else overrode {name}", f"{AGAIN} when that has ended")
                self._end("failed", error, leaving=[name])

    def recording(self) -> Recording:
        """What the running or the last test has recorded."""
        with self._lock:
            if not self.job.rows:
                raise NotFoundError("exploring", "no test has been recorded", "start one with `pi-neuron explore`")
            self.job.fetched = self.job.status != "running"
            return self._history.recording(self._ticks.rows(), self._offset)

    def _require_ready(self) -> None:
        state = self._monitor.state()
        if state.stopped:
            raise ConflictError("exploring", "the outputs are stopped", "resume first")
        for goal in self._config.goals:
            for name in (goal.hold, goal.at):
                if isinstance(name, str) and not state.inputs[name].ok:
                    raise ConflictError("exploring", f"{name} is faulted", "mend it first")
        for name in self._stepped:
            if state.outputs[name].override is not None:
                raise ConflictError("exploring", f"{name} is overridden", "end that override first")
            if any(latch.startswith(f"{name}:") for latch in state.latched):
                raise ConflictError("exploring", f"a cut-off of {name} is latched", "find out why, and resume")

    def _run(self, job: Exploration) -> None:
        idle = threading.Event()  # never set; unlike time.sleep, its wait also works under libfaketime
        while True:
            with self._lock:
                if job.status != "running":
                    return
                try:
                    self._look()
                except PiNeuronError as error:
                    self._end("failed", error)
                except Exception as error:  # or the job would seem to run for ever
                    self._end("failed", error)
                    raise
            idle.wait(min(LOOK_INTERVAL, self._length / RENEWALS_IN_THAT))

    def _look(self) -> None:
        """Record and check the new ticks, give the test any new reading, and renew the overrides."""
        config, job = self._config, self.job
        ticks = self._record_new_ticks()
        if self._link.generation != self._generation:
            raise UnavailableError("exploring", "the control loop restarted", f"see the journal, and {AGAIN}")
        wanted = self._held
        if len(ticks):
            self._check(ticks)
            row, held = ticks[-1], self._test.goal.hold
            read_at = float(row["read_at"][list(config.inputs).index(held)])
            # A simulated sensor also reports whenever it is set, which a real one would not.
            if read_at > self._read_at + 0.8 * (config.inputs[held].reading_interval or 0.0):
                self._read_at = read_at
                inputs = dict(zip(config.inputs, row["inputs"].tolist(), strict=True))
                outputs = dict(zip(config.outputs, row["values"].tolist(), strict=True))
                wanted = self._test.step(self._seen_until, inputs, outputs)
                job.progress, job.hold, job.doing = self._test.progress, self._test.goal.hold, self._test.doing
                if not wanted:
                    self._end("done")
        job.seconds = round(clock.now() - self._began, 1)
        if self._held and clock.now() > self._renewed_at + self._length:
            raise UnavailableError("exploring", "the daemon was too busy to renew an override", AGAIN)
        if wanted != self._held or clock.now() >= self._renewed_at + self._length / RENEWALS_IN_THAT:
            self._hold(wanted)

    def _record_new_ticks(self) -> Rows:
        ticks = self._history.ticks(self._seen_until)
        if len(ticks):
            self._ticks.add(ticks)
            self._seen_until, self.job.rows = float(ticks["time"][-1]), len(self._ticks)
        return ticks

    def _check(self, ticks: Rows) -> None:
        """Raise if any of these ticks shows a stop, a fault or a cut-off."""
        goal, config = self._test.goal, self._config
        if (ticks["flags"] & STOPPED).any():
            raise ConflictError("exploring", "the outputs were stopped", f"resume, and {AGAIN}")
        for index, name in enumerate(config.inputs):
            if name in (goal.hold, goal.at) and isnan(ticks["inputs"][:, index].sum()):
                raise ConflictError("exploring", f"{name} was faulted", f"mend it, and {AGAIN}")
        is_cut_off = np.vstack([self._was_cut_off, ticks["reasons"] == Reason.cutoff])
        self._was_cut_off = is_cut_off[-1]
        for name in goal.outputs:
            index = self._index[name]
            tripped = is_cut_off[1:, index] > is_cut_off[:-1, index]
            for tick in ticks[tripped | (ticks["reasons"][:, index] == Reason.fault)][:1]:
                cause = Causes(config).of(self._shared.unpack(tick.tobytes()))[index]
                by = "a cut-off" if tick["reasons"][index] == Reason.cutoff else "a fault"
                raise ConflictError("exploring", f"{by} held {name} ({cause})", f"find out why, and {AGAIN}")

    def _hold(self, wanted: dict[str, float]) -> None:
        before, self._held, self._renewed_at = self._held, wanted, clock.now()
        self._monitor.explored = set(wanted)
        for name in before | wanted:
            value = wanted.get(name)
            self._link.call(messages.Override(self._index[name], value, self._length, value == before.get(name)))

    def _end(self, status: Status, error: Exception | None = None, leaving: Collection[str] = ()) -> None:
        job = self.job
        if job.status != "running":
            return
        self._record_new_ticks()
        self._held = {name: value for name, value in self._held.items() if name not in leaving}
        with suppress(UnavailableError):  # a new loop has no overrides
            self._hold({})
        job.error, job.doing, job.status = str(error) if error else None, None, status
        log.info(f"exploring {status}{f': {error}' if error else ''}", extra={"topic": "exploring"})
