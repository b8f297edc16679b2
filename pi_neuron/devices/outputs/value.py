"""An output with no pin: a soft sensor, for the API and MQTT."""

from math import inf
from typing import ClassVar

from pi_neuron.devices.board.board import Board
from pi_neuron.devices.driver import ContinuousOutput, Writer


class _Nowhere:
    def write(self, value: float) -> None:
        pass


class ValueOutput(ContinuousOutput):
    span: ClassVar[tuple[float, float]] = (-inf, inf)
    is_soft_sensor: ClassVar[bool] = True

    def open(self, board: Board) -> Writer:
        return _Nowhere()
