"""The board under the drivers. Only the choice of board tells simulation from real control."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Board:
    factory: Any  # gpiozero's pin factory
    simulated: bool = False
    shared: dict[object, Any] = field(default_factory=dict)  # what drivers keep in common, under keys of their own
    moving_parts: list[Any] = field(default_factory=list)  # simulated parts that need timed work, as Sources
    sysfs: Path = Path("/sys")
    first_readings: Mapping[str, float] = field(default_factory=dict)  # what simulated inputs measure at the start

    def close(self) -> None:
        """Release the pins. Outputs keep their level."""
        self.factory.close()


@dataclass(frozen=True)
class BoardChoice:
    """Which board to use. Each process that needs it opens it anew, since lgpio does not survive a fork."""

    simulated: bool
    trace: Path | None = None
    first_readings: Mapping[str, float] = field(default_factory=dict)

    def open(self, scratch: Path) -> Board:
        if self.simulated:
            from pi_neuron.devices.board.simulated_pins import SimulatedFactory

            return Board(SimulatedFactory(self.trace), simulated=True, first_readings=self.first_readings)
        from pi_neuron.devices.board.lgpio_pins import open_factory

        return Board(open_factory(scratch))
