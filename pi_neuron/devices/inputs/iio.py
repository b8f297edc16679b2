"""Sensors behind the kernel's Industrial I/O drivers."""

import re
from typing import ClassVar

from pi_neuron.devices.board.kernel import Kernel
from pi_neuron.devices.inputs.named_sensor import HUMIDITY, TEMPERATURE, NamedSensor, Quantity
from pi_neuron.errors import UnavailableError


class IioInput(NamedSensor):
    devices: ClassVar[str] = "sys/bus/iio/devices"
    entry: ClassVar[str] = "iio:device0"
    value_file: ClassVar[re.Pattern[str]] = re.compile(r"in_(.+)_(?:input|raw)")
    quantities: ClassVar[dict[str, Quantity]] = {
        "temp": TEMPERATURE,
        "humidityrelative": HUMIDITY,
        "pressure": Quantity("hPa", 10.0, (0.0, 1e6), 1013.0),
        "voltage": Quantity("V", 0.001, None, 1.0),
        "current": Quantity("A", 0.001),
        "power": Quantity("W", 0.001),
        "illuminance": Quantity("lx", 1.0, (0.0, 1e6), 300.0),
        "accel": Quantity("m/s²"),
        "anglvel": Quantity("rad/s"),
        "distance": Quantity("m"),
    }

    def measure(self, kernel: Kernel, folder: str, files: list[str]) -> float:
        # An attribute belongs to one channel, or to all of its kind: in_accel_x_scale, or in_accel_scale.
        unmodified = self.channel.partition("_")[0]
        owners = (f"in_{self.channel}_", f"in_{unmodified}_", f"in_{re.sub(r'[0-9]', '', unmodified)}_", "in_", "")

        def attribute(name: str, default: float) -> float:
            file = next((owner + name for owner in owners if owner + name in files), None)
            return float(kernel.read(f"{folder}/{file}")) if file else default

        if f"in_{self.channel}_input" in files:
            return attribute("input", 0.0)
        raw = attribute("raw", 0.0)
        if self.known and (top := self.known.top_count) and raw in (top, -top - 1):
            advice = "lower the voltage, or widen the range with the config.txt lines that `pi-neuron wiring` prints"
            raise UnavailableError(self.device, f"{self.channel} is at the end of its range, or beyond", advice)
        return (raw + attribute("offset", 0.0)) * attribute("scale", 1.0)

    def channel_files(self, value: float) -> dict[str, str]:
        return {f"in_{self.channel}_input": f"{value:.6f}"}
