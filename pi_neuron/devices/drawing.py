"""What a driver tells `pi-neuron wiring` about its circuit. The pictures themselves are in `wiring/`."""

from dataclasses import dataclass
from typing import Literal

CircuitName = Literal[
    "generic",  # a box that shows the driver's pins
    "button",
    "logic_input",
    "pulse_counter",
    "distance",
    "rotary",
    "converter",
    "one_wire",
    "dht",
    "i2c",
    "led",
    "load",
    "relay",
    "ssr",
    "logic_output",
    "servo",
    "motor",
]


@dataclass(frozen=True)
class Drawing:
    """The name of a circuit, and the facts that it needs besides the driver's pins."""

    circuit: CircuitName = "generic"
    chip: str = ""  # the label on the chip, such as "BME280"
    address: int | None = None  # the chip's I2C address
    channel: int = 0  # the channel of an analogue converter
    serial_number: str | None = None  # tells apart the probes on one 1-Wire bus
    pull: Literal["up", "down", "none"] = "none"  # the pin's internal resistor
    active_low: bool = False  # a low level means 1, or on
