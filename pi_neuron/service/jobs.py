"""Jobs that make a candidate model in a worker program: started, watched and cancelled."""

import pickle
import subprocess
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Generic, Literal, TypeVar

import orjson

from pi_neuron import programs
from pi_neuron.errors import ConflictError
from pi_neuron.journal import log

Status = Literal["idle", "running", "done", "failed", "cancelled"]
Arguments = dict[str, Any]


@dataclass
class WorkerJob:
    status: Status = "idle"
    rows: int = 0
    progress: float = 0.0
    report: str | None = None
    candidate: dict[str, Any] | None = None
    error: str | None = None

    def hear(self, news: dict[str, Any]) -> None:
        """Update the job from one of the worker's progress lines."""
        self.progress = news["progress"]


JobT = TypeVar("JobT", bound=WorkerJob)


class JobRunner(Generic[JobT]):
    """Runs one job at a time, in a `program` that calls `pi_neuron.worker.serve`."""

    def __init__(self, name: str, program: str, idle: JobT) -> None:
        self._name, self._program = name, program
        self._lock = threading.Lock()
        self._worker: subprocess.Popen[bytes] | None = None
        self.job = idle

    def cancel(self) -> JobT:
        with self._lock:
            if self.job.status == "running" and self._worker:
                self.job.status = "cancelled"
                self._worker.kill()
            return self.job

    def _launch(self, prepare: Callable[[], tuple[JobT, Arguments]]) -> JobT:
        """Start a worker, unless one runs. `prepare` gives the new job and the worker's arguments."""
        with self._lock:
            if self.job.status == "running":
                raise ConflictError(self._name, "a job is running", "wait for it, or cancel it with DELETE")
            job, arguments = prepare()
            self._worker = subprocess.Popen(
                programs.command(self._program),
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=programs.environment(),
            )
            self.job = job
            threading.Thread(target=self._watch, args=(self._worker, arguments, job), daemon=True).start()
            return job

    def _watch(self, worker: "subprocess.Popen[bytes]", arguments: Arguments, job: JobT) -> None:
        assert worker.stdin and worker.stdout
        result: dict[str, Any] = {"error": "the worker ended without a result, perhaps for lack of memory"}
        with suppress(OSError, ValueError), worker:
            pickle.dump(arguments, worker.stdin)
            worker.stdin.flush()  # the pipe stays open, so that the worker ends when this process does
            for news in map(orjson.loads, worker.stdout):
                if "progress" in news:
                    job.hear(news)
                else:
                    result = news
        with self._lock:
            if job.status == "running":
                vars(job).update(result)
                job.status = "failed" if job.error else "done"
                line = f"{self._name} {job.status}{f': {job.error}' if job.error else ''}"
                log.info(line, extra={"topic": self._name})
