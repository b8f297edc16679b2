"""One reading from each sensor: through its driver, or from the daemon that has it open."""

from collections.abc import Mapping
from typing import Any

from pi_neuron.config.schema import Config
from pi_neuron.devices.board.board import Board
from pi_neuron.devices.driver import Input
from pi_neuron.devices.inputs.one_reading import take_reading
from pi_neuron.doctor.finding import Finding, failure
from pi_neuron.errors import PiNeuronError


def sensors_of(config: Config) -> dict[str, Input]:
    return {name: part for name, part in config.inputs.items() if not part.settable and part.derived_from is None}


def read_sensor(name: str, part: Input, board: Board | None) -> Finding:
    """Take one reading. Without a board, a sensor that needs a GPIO pin is skipped."""
    subject = f"inputs.{name}"
    if board is None and part.background_sampling is None:
        return Finding("note", subject, "not read, since its pins are in use or cannot be opened")
    try:
        return Finding("ok", subject, _reads(part, take_reading(part, board)))
    except PiNeuronError as error:
        return failure(error, subject)


def daemon_reading(name: str, part: Input, state: Mapping[str, Any]) -> Finding:
    subject, reading = f"inputs.{name}", state["inputs"].get(name)
    if reading is None:
        return Finding("note", subject, "the daemon started without it", "restart the daemon")
    if reading["value"] is not None:
        return Finding("ok", subject, f"{_reads(part, reading['value'])} in the daemon")
    direct = read_sensor(name, part, None)  # a direct reading can name the cause
    return direct if direct.verdict == "FAIL" else Finding("FAIL", subject, "faulted in the daemon", "see its journal")


def _reads(part: Input, value: float) -> str:
    return f"reads {value:.5g} {part.unit or ''}".rstrip()
