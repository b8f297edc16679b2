"""The one training job: started, watched and cancelled. The work is done by `training.worker`."""

from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from pi_neuron.config.schema import Config
from pi_neuron.errors import ConflictError, InvalidError, require_known
from pi_neuron.network.transfer import Activation
from pi_neuron.service.history.recent import RecentTicks
from pi_neuron.service.jobs import JobRunner, WorkerJob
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
class Job(WorkerJob):
    losses: list[Loss] = field(default_factory=list)

    def hear(self, news: dict[str, Any]) -> None:
        super().hear(news)
        self.losses = [*self.losses[:: 1 + (len(self.losses) >= MAX_LOSSES)], Loss(*news["loss"])]


class Teacher(JobRunner[Job]):
    def __init__(self, config: Config, examples: Examples, history: RecentTicks) -> None:
        super().__init__("training", "pi_neuron.training.worker", Job())
        self._config, self._examples, self._history = config, examples, history

    def start(self, lesson: Lesson) -> Job:
        def prepare() -> tuple[Job, dict[str, Any]]:
            arguments = self._arguments(lesson)
            return Job("running", rows=len(arguments["inputs"])), arguments

        return self._launch(prepare)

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
