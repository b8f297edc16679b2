"""The training examples that users add through the API or the dashboard, kept in the store."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import isnan

import numpy as np
import orjson

from pi_neuron.config.schema import Config
from pi_neuron.errors import ConflictError, NotFoundError, require_known
from pi_neuron.formats.table.writer import csv_header, csv_rows
from pi_neuron.loop.shared_state import SharedState
from pi_neuron.service.models.given import memory_names, present_values
from pi_neuron.service.models.running import Models
from pi_neuron.service.store import Store

MAX_EXAMPLES = 10_000


@dataclass
class StoredExample:
    id: int
    inputs: dict[str, float]
    outputs: dict[str, float]


class Examples:
    def __init__(self, config: Config, store: Store, shared: SharedState, models: Models) -> None:
        self._config, self._store, self._shared, self._models = config, store, shared, models

    def all(self) -> list[StoredExample]:
        with self._store.transaction() as db:
            rows = db.execute("SELECT id, inputs, outputs FROM examples ORDER BY id").fetchall()
            return [
                StoredExample(number, orjson.loads(inputs), orjson.loads(outputs)) for number, inputs, outputs in rows
            ]

    def add(self, inputs: Mapping[str, float], outputs: Mapping[str, float]) -> StoredExample:
        """Store an example, replacing any with the same inputs.

        An input or output that is left out takes its present value. The running model's memories count as inputs.
        """
        config, row = self._config, self._shared.latest()
        present = present_values(self._models.running().network, config, self._shared)
        for name, value in inputs.items():
            require_known("inputs", name, "input", present)
            if name in config.inputs:
                config.inputs[name].require_valid(f"inputs.{name}", value)
        for name, value in outputs.items():
            require_known("outputs", name, "output", config.outputs)
            config.outputs[name].require_possible(f"outputs.{name}", value)
        seen = {name: inputs.get(name, value) + 0.0 for name, value in present.items()}  # -0.0 is the same as 0.0
        for name, value in seen.items():
            if isnan(value):
                raise ConflictError(
                    f"inputs.{name}", "it is faulted", "clear the fault, or give its value in the example"
                )
        wanted = dict(zip(config.outputs, row.values, strict=True)) | dict(outputs)
        texts = [orjson.dumps(part, option=orjson.OPT_SORT_KEYS).decode() for part in (seen, wanted)]
        with self._store.transaction() as db:
            number = db.execute("INSERT OR REPLACE INTO examples VALUES (NULL, ?, ?)", texts).lastrowid or 0
            if db.execute("SELECT count(*) FROM examples").fetchone()[0] > MAX_EXAMPLES:
                raise ConflictError("examples", f"there are {MAX_EXAMPLES:,} already", "delete some first")
        return StoredExample(number, seen, wanted)

    def remove(self, number: int) -> None:
        with self._store.transaction() as db:
            if not 0 < number < 2**63 or not db.execute("DELETE FROM examples WHERE id = ?", (number,)).rowcount:
                raise NotFoundError(f"example {number}", "there is no such example", "GET /api/examples lists them")

    def clear(self) -> None:
        with self._store.transaction() as db:
            db.execute("DELETE FROM examples")

    def table(self, names: Sequence[str]) -> np.ndarray:
        """A row for each example. A cell is NaN if the example was stored before that name existed."""
        examples = [example.inputs | example.outputs for example in self.all()]
        return np.array([[each.get(name, np.nan) for name in names] for each in examples]).reshape(-1, len(names))

    def to_csv(self) -> bytes:
        names = [*self._config.inputs, *memory_names(self._models.running().network), *self._config.outputs]
        return b"".join([csv_header(names), *csv_rows(self.table(names))])
