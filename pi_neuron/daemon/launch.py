"""What the supervisor hands to its children."""

import socket
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from pi_neuron.config.schema import Config
from pi_neuron.devices.board.board import BoardChoice
from pi_neuron.holds.live import LiveHolds
from pi_neuron.loop.shared_state import SharedState

if TYPE_CHECKING:
    from pi_neuron.service.service import Service

LINK_NAME = "link"

# Runs on a thread of the API process, given the service and its URL. The demos use it.
Companion = Callable[["Service", str], None]


@dataclass(frozen=True)
class Launch:
    config: Config
    board: BoardChoice
    folder: Path
    scratch: Path
    shared: SharedState
    holds: LiveHolds
    link_listener: socket.socket
    http_listener: socket.socket
    url: str
    companion: Companion | None

    @property
    def link_address(self) -> Path:
        return self.scratch / LINK_NAME
