"""The one training job: started, watched and cancelled. The work is done by `worker.py`."""

from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from pi_neuron.config.schema import Config
from pi_neuron.errors import ConflictError, located, require_known
from pi_neuron.loop.shared_state import SharedState
from pi_neuron.network.model import Network
from pi_neuron.network.numbers import Array, counted
from pi_neuron.network.transfer import Activation
from pi_neuron.service.history.recent import RecentTicks
from pi_neuron.service.jobs import JobRunner, WorkerJob
from pi_neuron.service.models.given import memory_names, past_memories
from pi_neuron.service.models.running import Models
from pi_neuron.service.teaching.examples import Examples
from pi_neuron.timing import NEVER
from pi_neuron.validation import Strict

MAX_LOSSES = 400


class Lesson(Strict):
    """The options of a training job."""

    source: Literal["examples", "history"] = "examples"
    inputs: list[str] | None = Field(None, min_length=1, description="Default: all, and the model's memories")
    hidden: list[Annotated[int, Field(ge=1, le=256)]] = Field([8], max_length=8)
    activation: str = "sigmoid"
    seed: int = Field(0, ge=0, lt=2**32)


@dataclass
class LossPoint:
    step: int
    training: float | None
    held_out: float | None


@dataclass
class Job(WorkerJob):
    losses: list[LossPoint] = field(default_factory=list)

    def hear(self, news: dict[str, Any]) -> None:
        super().hear(news)
        # A full list drops every second point, so that the curve still covers the whole job.
        self.losses = [*self.losses[:: 1 + (len(self.losses) >= MAX_LOSSES)], LossPoint(*news["loss"])]


class Teacher(JobRunner[Job]):
    def __init__(
        self, config: Config, examples: Examples, history: RecentTicks, shared: SharedState, models: Models
    ) -> None:
        super().__init__("training", "pi_neuron.service.teaching.worker", Job())
        self._config, self._examples, self._history = config, examples, history
        self._shared, self._models = shared, models

    def start(self, lesson: Lesson) -> Job:
        def prepare() -> tuple[Job, dict[str, Any]]:
            arguments = self._arguments(lesson)
            return Job("running", rows=len(arguments["inputs"])), arguments

        return self._launch(prepare)

    def _arguments(self, lesson: Lesson) -> dict[str, Any]:
        """Build the worker's arguments. The new model keeps the running one's period, and the memories that it uses."""
        config, network = self._config, self._models.running().network
        known = [*config.inputs, *memory_names(network)]
        inputs, outputs = list(dict.fromkeys(lesson.inputs or known)), list(config.outputs)
        for name in inputs:
            require_known("inputs", name, "input", known)
        with located("activation"):
            Activation(lesson.activation)
        if lesson.source == "examples":
            table = self._examples.table(inputs + outputs)
        else:
            table = self._from_history(network, list(map(known.index, inputs)))
        known_cells = np.isfinite(table)
        table, left_out = table[known_cells.all(axis=1)], None
        if lesson.source == "examples" and not known_cells.all():
            names = ", ".join(np.array(inputs + outputs)[~known_cells.all(axis=0)])
            count = f"{len(known_cells) - len(table):,} of {counted(len(known_cells), 'example')}"
            left_out = f"left out {count}, stored before there was {names}: add them again, with a value for that"
        if len(table) < 2:
            advice = "add two or more examples" if lesson.source == "examples" else "let it run without a stop or fault"
            if not config.inputs.keys() >= set(inputs):
                advice += " while this model runs, since its memories are inputs too"
            raise ConflictError(lesson.source, f"usable rows: {len(table)}", left_out or advice)
        return {
            "config": config,
            "left_out": left_out,
            "inputs": table[:, : len(inputs)],
            "outputs": table[:, len(inputs) :],
            "input_names": inputs,
            "output_names": outputs,
            "hidden": lesson.hidden,
            "activation": lesson.activation,
            "seed": lesson.seed,
            "hold_out": 0 if lesson.source == "examples" else None,  # each example was given in order to be learnt
            "memories": network.memories if network else (),
            "period": network.period if network else None,
        }

    def _from_history(self, network: Network | None, columns: list[int]) -> Array:
        """These columns of the inputs and memories, and then the outputs, for each tick that was not stopped."""
        recent = self._history.recording(self._history.ticks(after=-NEVER), offset=0.0)
        inputs = np.hstack([recent.inputs, past_memories(network, self._config, self._shared, recent.times)])
        table: Array = np.hstack([inputs[:, columns], recent.values])[recent.stopped == 0]
        return table
