"""Sensors behind the kernel's hardware-monitoring drivers."""

import re
from typing import ClassVar

from pi_neuron.devices.board.kernel import Kernel
from pi_neuron.devices.inputs.named_sensor import HUMIDITY, TEMPERATURE, NamedSensor, Quantity
from pi_neuron.errors import UnavailableError


class HwmonInput(NamedSensor):
    devices: ClassVar[str] = "sys/class/hwmon"
    entry: ClassVar[str] = "hwmon0"
    value_file: ClassVar[re.Pattern[str]] = re.compile(r"(.+)_input")
    quantities: ClassVar[dict[str, Quantity]] = {
        "temp": TEMPERATURE,
        "humidity": HUMIDITY,
        "in": Quantity("V", 0.001, None, 1.0),
        "curr": Quantity("A", 0.001),
        "power": Quantity("W", 1e-6),
        "energy": Quantity("J", 1e-6),
        "fan": Quantity("rpm", 1.0, (0.0, 1e5)),
    }

    def measure(self, kernel: Kernel, folder: str, files: list[str]) -> float:
        if f"{self.channel}_fault" in files and kernel.read(f"{folder}/{self.channel}_fault") != "0":
            raise UnavailableError(self.device, f"it reports a fault of {self.channel}", "check that probe's wiring")
        return float(kernel.read(f"{folder}/{self.channel}_input"))

    def channel_files(self, value: float) -> dict[str, str]:
        return {f"{self.channel}_input": str(round(value))}
