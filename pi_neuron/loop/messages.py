"""What the API process asks of the loop, and what comes back."""

from dataclasses import dataclass, field

from pi_neuron.control.binding import BoundModel


@dataclass(frozen=True)
class Load:
    """Run a stored version, and end any trial."""

    version: int
    model: BoundModel | None


@dataclass(frozen=True)
class Try:
    """Run a model until `ends` (monotonic), then go back to the stored version."""

    model: BoundModel
    ends: float


@dataclass(frozen=True)
class SetInputs:
    """Set inputs, by their index in the config. None means that there is no reading."""

    values: dict[int, float | None]
    expiries: dict[int, float] = field(default_factory=dict)  # monotonic, for readings that were old on arrival


@dataclass(frozen=True)
class Override:
    """Set an output by hand. A value of None ends the override."""

    output: int
    value: float | None
    seconds: float = 0.0
    is_renewal: bool = False  # it only extends the one before, and gets no line in the journal


@dataclass(frozen=True)
class Ping:
    """Ask the loop to check the stop and the latches, and then to answer."""


@dataclass(frozen=True)
class Restore:
    """The first command on each connection: all that the store holds. A new loop stays safe until then."""

    model: Load
    settings: SetInputs


Command = Load | Try | SetInputs | Override | Ping | Restore


@dataclass(frozen=True)
class Hello:
    """A loop has accepted the connection. Commands wait for this, so that a new loop gets none that is stale."""


@dataclass(frozen=True)
class Done:
    """The oldest unanswered command has taken effect: a tick has run since."""
