"""The report of a tuning."""

from dataclasses import asdict, dataclass
from typing import Any

from pi_neuron.config.schema import Config
from pi_neuron.network.model import Network
from pi_neuron.tuning.problem import Problem
from pi_neuron.tuning.twin import Twin


@dataclass(frozen=True)
class GoalReport:
    hold: str
    twin: Twin
    error: float
    held_out_error: float


@dataclass(frozen=True)
class Report:
    goals: list[GoalReport]
    kept: list[str]  # the outputs that go on as the earlier model drove them
    idle: list[str]  # the outputs that the model leaves at their safe values

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    def __str__(self) -> str:
        return "\n".join(f"{goal.hold}: the twin is off by {goal.held_out_error:.3g} (RMS)" for goal in self.goals)


def report_on(config: Config, problem: Problem, network: Network) -> GoalReport:
    return GoalReport(problem.goal.hold, problem.twin, problem.fit.error, problem.fit.held_out_error)
