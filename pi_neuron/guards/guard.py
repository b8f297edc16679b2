"""The interface that every guard has."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

from pi_neuron.config.schema import Config
from pi_neuron.guards.output import NO_GUARD, GuardedOutput
from pi_neuron.guards.reason import Reason
from pi_neuron.timing import NEVER, TickGrid


@dataclass(frozen=True)
class Setup:
    """What guards are built from."""

    config: Config
    outputs: dict[str, GuardedOutput]
    ticks: TickGrid

    def has_timers(self, output: GuardedOutput) -> bool:
        """Whether being on starts a timer or blocks another output."""
        part = output.part
        return bool(part.min_on or part.min_off or output.pulsed or self.config.partners(output.name))


class Guard:
    """One rule about what outputs may do. It is told the time, and has no clock and no I/O.

    Readings are in the config's order, with NaN for a faulted input.
    """

    name: str  # unique in a config; it labels the saved state
    reason: ClassVar[Reason]
    # The attributes, all numbers, that make up the guard's state. They are saved and restored by name.
    saved: tuple[str, ...] = ()
    # Whether its decision can depend on the past.
    remembers = True
    number = NO_GUARD  # its place in the chain

    def __init__(self, setup: Setup) -> None:
        """Take what the guard needs from the config."""

    @classmethod
    def build(cls, setup: Setup) -> Iterator[Self]:
        """Make the guards of this kind that the config asks for. By default, one serves all the outputs."""
        yield cls(setup)

    @property
    def is_idle(self) -> bool:
        """Whether it has nothing to do until the next command. Steps leave an idle guard out."""
        return False

    def apply(self, now: float, readings: Sequence[float]) -> None:
        """Change what is wanted of an output, through `hold` or `force`."""

    def follow(self, now: float) -> float:
        """Take note of what the outputs did in this step. Return when the guard next needs a step.

        Steps with no new reading are skipped until then. The `until` of a hold needs no mention here.
        """
        return NEVER

    def explain(self, output: GuardedOutput, readings: Sequence[float]) -> str:
        """Say why this guard holds the output, with its numbers. It may use only the saved state."""
        raise NotImplementedError

    def hold(self, output: GuardedOutput, value: float, until: float = NEVER) -> None:
        """Decide the output's value, unless a later guard decides otherwise."""
        output.wanted, output.reason, output.cause, output.until = value, self.reason, self.number, until

    def force(self, output: GuardedOutput, value: float, until: float = NEVER) -> None:
        """Hold a value that `limits`, `slew` and `min_on` may not soften."""
        self.hold(output, value, until)
        output.forced = value


class OutputGuard(Guard):
    """A guard of which each output has its own, if it needs one."""

    def __init__(self, output: GuardedOutput, setup: Setup) -> None:
        self.output = output
        self.name = f"{output.name}.{type(self).__name__.lower()}"

    @classmethod
    def build(cls, setup: Setup) -> Iterator[Self]:
        return (cls(output, setup) for output in setup.outputs.values() if cls.is_needed(output, setup))

    @staticmethod
    def is_needed(output: GuardedOutput, setup: Setup) -> bool:
        raise NotImplementedError
