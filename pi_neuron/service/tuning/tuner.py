"""The job that tunes a candidate on a step test or on the history. The work is done by `tuning.worker`."""

from dataclasses import dataclass
from typing import Any, Literal

from pydantic import Field

from pi_neuron.config.schema import Config
from pi_neuron.errors import ConflictError
from pi_neuron.formats.model.model_json import dumps
from pi_neuron.loop import clock
from pi_neuron.loop.shared_state import COARSE_INTERVAL
from pi_neuron.service.history.past import Past
from pi_neuron.service.jobs import Arguments, JobRunner, WorkerJob
from pi_neuron.service.models.running import Models
from pi_neuron.service.tuning.explorer import Explorer
from pi_neuron.simulation.recording import Recording
from pi_neuron.validation import PositiveDuration, Strict


class TuneOptions(Strict):
    source: Literal["explored", "history"] = "explored"
    last: PositiveDuration | None = Field(None, description="Of the history, only this much")
    gentle: float = Field(1.0, ge=0.01, le=100, description="Above 1 spares the outputs; below 1 holds tighter")
    seed: int = Field(0, ge=0, lt=2**32)


@dataclass
class Tuning(WorkerJob):
    started: float | None = None  # on the history's clock
    stage: str | None = None
    digest: str | None = None  # of the candidate
    figures: dict[str, Any] | None = None  # the report as JSON

    def hear(self, news: dict[str, Any]) -> None:
        super().hear(news)
        self.stage = news["stage"]


class Tuner(JobRunner[Tuning]):
    def __init__(self, config: Config, explorer: Explorer, past: Past, models: Models) -> None:
        super().__init__("tuning", "pi_neuron.tuning.worker", Tuning())
        self._config, self._explorer, self._past, self._models = config, explorer, past, models

    def start(self, options: TuneOptions) -> Tuning:
        def prepare() -> tuple[Tuning, Arguments]:
            if not self._config.goals:
                raise ConflictError("tuning", "the config has no goal", "add [[goals]] with hold, at and with")
            recording = self._explorer.recording() if options.source == "explored" else self._recent(options.last)
            network = self._models.running().network
            return Tuning("running", rows=len(recording), started=clock.now()), {
                # Without its file, which may be older than the running model.
                "config": self._config.model_copy(update={"model": None}),
                "recording": recording,
                "model": dumps(network) if network else None,
                "gentle": options.gentle,
                "seed": options.seed,
            }

        return self._launch(prepare)

    def _recent(self, last: float | None) -> Recording:
        """Every tick, or the coarse rows where those reach much further back."""
        fine = self._past.read(last)
        if fine.steps:
            return fine
        if self._config.history.record:
            coarse = self._past.read(last or self._past.longest_in_detail, self._past.step)
        else:
            coarse = self._past.read(last, COARSE_INTERVAL)
        return coarse if coarse.gaps.sum() > 2 * fine.gaps.sum() else fine
