"""Builds the state that users see from the loop's newest row in shared memory."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from math import isfinite
from typing import TYPE_CHECKING, Literal

from pi_neuron.config.schema import Config
from pi_neuron.guards.reason import Reason
from pi_neuron.holds.live import LiveHolds
from pi_neuron.loop import clock
from pi_neuron.loop.shared_state import RUNNING, STOPPED, Row, SharedState
from pi_neuron.service.causes import Causes
from pi_neuron.service.history.recent import RecentTicks
from pi_neuron.service.models.running import Models, Running
from pi_neuron.service.schedules import ScheduleState

if TYPE_CHECKING:
    ReasonName = str
else:
    ReasonName = Literal[tuple(Reason.__members__)]  # so that the API's schema lists them


@dataclass
class InputState:
    value: float | None  # none while faulted
    ok: bool
    age: float | None  # seconds since the last valid reading


@dataclass
class OutputState:
    network: float | None  # what the network proposes
    value: float  # logical: 1 is on, whatever the polarity
    reason: ReasonName
    remaining: float | None  # seconds for which that reason still holds, where a timer decides
    override: float | None  # also while a guard outranks it
    override_remaining: float | None  # seconds
    cause: str  # the reason as a sentence, with its numbers


@dataclass
class TrialState:
    digest: str
    remaining: float
    length: float  # seconds from its last change to its end
    owner: str | None  # the Trial-Owner header of its writer


@dataclass
class LoopState:
    ok: bool
    pid: int | None
    rate: float
    ticks: int
    missed: int
    late_p50_us: float
    late_p99_us: float
    restarts: int


@dataclass
class ModelState:
    version: int | None
    digest: str | None
    trial: TrialState | None


@dataclass
class State(ModelState):
    name: str
    simulated: bool
    stopped: bool
    latched: list[str]
    problem: str | None
    inputs: dict[str, InputState]
    outputs: dict[str, OutputState]
    schedules: dict[str, ScheduleState]  # of the settings that follow one
    loop: LoopState


def model_state(running: Running) -> ModelState:
    if not (trial := running.trial):
        return ModelState(running.version, running.digest, None)
    digest, remaining = trial.model.network.digest, _seconds(trial.ends - clock.now()) or 0.0
    return ModelState(running.version, digest, TrialState(digest, remaining, trial.length, trial.owner))


class Monitor:
    def __init__(
        self,
        config: Config,
        shared: SharedState,
        holds: LiveHolds,
        history: RecentTicks,
        models: Models,
        simulated: bool,
    ) -> None:
        self._config, self._shared, self._history, self._models = config, shared, history, models
        self._holds, self._simulated = holds, simulated
        self._causes = Causes(config)
        self.explored: Collection[str] = ()  # the outputs that a step test overrides just now
        self.schedules: Callable[[], dict[str, ScheduleState]] = dict

    def healthy(self) -> bool:
        return self._is_live(self._shared.latest())

    def is_stopped(self) -> bool:
        return self._is_stopped(self._shared.latest())

    def state(self) -> State:
        config, shared = self._config, self._shared
        # These come before the row, so that a new loop's pid never goes with the old loop's row.
        pid, restarts = shared.loop_pid or None, shared.restarts
        model, row, now = model_state(self._models.running()), shared.latest(), clock.now()
        inputs = {
            name: InputState(_finite(value), isfinite(value), _seconds(now - read_at))
            for name, value, read_at in zip(config.inputs, row.inputs, row.read_at, strict=True)
        }
        causes = [
            "Set by the step test" if name in self.explored and reason == Reason.override else cause
            for name, reason, cause in zip(config.outputs, row.reasons, self._causes.of(row), strict=True)
        ]
        outputs = {
            name: OutputState(
                _finite(row.proposals[index]),
                row.values[index],
                Reason(row.reasons[index]).name,
                _seconds(row.until[index] - now),
                _finite(row.overrides[index]),
                _seconds(self._causes.override_ends(row, name) - now) if isfinite(row.overrides[index]) else None,
                causes[index],
            )
            for index, name in enumerate(config.outputs)
        }
        median, p99 = self._history.lateness_us()
        loop = LoopState(self._is_live(row), pid, config.loop.rate, row.ticks, row.missed, median, p99, restarts)
        return State(
            **vars(model),
            name=config.name,
            simulated=self._simulated,
            stopped=self._is_stopped(row),
            latched=sorted({latch.label for latch in self._holds.latches}),
            problem=self._models.problem,
            inputs=inputs,
            outputs=outputs,
            schedules=self.schedules(),
            loop=loop,
        )

    def _is_stopped(self, row: Row) -> bool:
        return self._holds.stopped or bool(row.flags & STOPPED and row.flags & RUNNING)

    def _is_live(self, row: Row) -> bool:
        return bool(row.flags & RUNNING) and clock.now() < self._shared.overdue_at(row)


def _finite(value: float) -> float | None:
    return value if isfinite(value) else None


def _seconds(span: float) -> float | None:
    return round(max(span, 0.0), 3) if isfinite(span) else None
