"""The one training job: started, watched and cancelled. The work is done by `training.worker`."""

import os
import pickle
import subprocess
import sys
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

import numpy as np
import orjson
from pydantic import Field

from pi_neuron.config.schema import Config
from pi_neuron.errors import ConflictError, InvalidError, require_known
from pi_neuron.journal import log
from pi_neuron.network.transfer import Activation
from pi_neuron.service.history.recent import RecentTicks
from pi_neuron.service.teaching.examples import Examples
from pi_neuron.validation import Strict

MAX_LOSSES = 400


class Lesson(Strict):
    source: Literal["examples", "history"] = "examples"
    inputs: list[str] | None = Field(None, min_length=1, description="Default: all")
    hidden: list[Annotated[int, Field(ge=1, le=256)]] = Field([8], max_length=8)
    activation: str = "sigmoid"
    seed: int = Field(0, ge=0, lt=2**32)


@dataclass
class Loss:
    step: int
    training: float | None
    held_out: float | None


@dataclass
class Job:
    status: Literal["idle", "running", "done", "failed", "cancelled"] = "idle"
    rows: int = 0
    progress: float = 0.0
    losses: list[Loss] = field(default_factory=list)
    report: str | None = None
    candidate: dict[str, Any] | None = None
    error: str | None = None


class Teacher:
    def __init__(self, config: Config, examples: Examples, history: RecentTicks) -> None:
        self._config, self._examples, self._history = config, examples, history
        self._lock = threading.Lock()
        self._worker: subprocess.Popen[bytes] | None = None
        self.job = Job()

    def start(self, lesson: Lesson) -> Job:
        with self._lock:
            if self.job.status == "running":
                raise ConflictError("training", "a job is running", "wait for it, or cancel it with DELETE")
            arguments = self._arguments(lesson)
            # A new program: a fork of this process would inherit its threads' locks and its sockets.
            self._worker = subprocess.Popen(
                [sys.executable, "-P", "-m", "pi_neuron.training.worker"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
            )
            self.job = Job("running", rows=len(arguments["inputs"]))
            threading.Thread(target=self._watch, args=(self._worker, arguments, self.job), daemon=True).start()
            return self.job

    def cancel(self) -> Job:
        with self._lock:
            if self.job.status == "running" and self._worker:
                self.job.status = "cancelled"
                self._worker.kill()
            return self.job

    def _arguments(self, lesson: Lesson) -> dict[str, Any]:
        """For `pi_neuron.train`."""
        config = self._config
        inputs, outputs = list(dict.fromkeys(lesson.inputs or config.inputs)), list(config.outputs)
        for name in inputs:
            require_known("inputs", name, "input", config.inputs)
        try:
            Activation(lesson.activation)
        except InvalidError as error:
            raise InvalidError("activation", error.found, error.expected) from None
        if lesson.source == "examples":
            table = self._examples.table(inputs + outputs)
        else:
            recent = self._history.recent()
            columns = [list(config.inputs).index(name) for name in inputs]
            table = np.hstack([recent.inputs[:, columns], recent.values])[recent.stopped == 0]
        table = table[np.isfinite(table).all(axis=1)]
        if len(table) < 2:
            advice = "add two or more examples" if lesson.source == "examples" else "let it run without a stop or fault"
            raise ConflictError(lesson.source, f"usable rows: {len(table)}", advice)
        return {
            "inputs": table[:, : len(inputs)],
            "outputs": table[:, len(inputs) :],
            "input_names": inputs,
            "output_names": outputs,
            "hidden": lesson.hidden,
            "activation": lesson.activation,
            "seed": lesson.seed,
            "hold_out": 0 if lesson.source == "examples" else None,  # each example was given in order to be learnt
        }

    def _watch(self, worker: "subprocess.Popen[bytes]", arguments: dict[str, Any], job: Job) -> None:
        assert worker.stdin and worker.stdout
        ending: dict[str, Any] = {"error": "the worker ended without a result, perhaps for lack of memory"}
        with suppress(OSError, ValueError), worker:
            pickle.dump(arguments, worker.stdin)
            worker.stdin.flush()  # and it stays open: the worker ends when this process does
            for news in map(orjson.loads, worker.stdout):
                if "loss" in news:
                    job.progress = news["progress"]
                    job.losses = [*job.losses[:: 1 + (len(job.losses) >= MAX_LOSSES)], Loss(*news["loss"])]
                else:
                    ending = news
        with self._lock:
            if job.status == "running":
                job.error, job.report, job.candidate = (ending.get(key) for key in ("error", "report", "candidate"))
                job.status = "failed" if job.error else "done"
                log.info(f"training {job.status}{f': {job.error}' if job.error else ''}", extra={"topic": "training"})
