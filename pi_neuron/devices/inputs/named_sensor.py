"""What IIO and hwmon share: a device found by its name and address, since its number changes."""

import re
from contextlib import suppress
from functools import partial
from typing import ClassVar, NamedTuple, Self

from pydantic import Field, field_validator, model_validator

from pi_neuron.devices.board.kernel import Kernel, SimulatedKernel
from pi_neuron.devices.drawing import Drawing
from pi_neuron.devices.driver import Reader
from pi_neuron.devices.header import Pin
from pi_neuron.devices.inputs.known_sensors import KNOWN_SENSORS, KnownSensor
from pi_neuron.devices.sampled_input import SampledInput
from pi_neuron.errors import InvalidError, UnavailableError, shown, suggest
from pi_neuron.formula.bounds import Span

_I2C_CLIENT = re.compile(r"(.*/\d+-([0-9a-f]{4}))/")


class Quantity(NamedTuple):
    unit: str | None = None
    per_kernel_unit: float = 1.0
    span: Span | None = None
    typical: float = 0.0


TEMPERATURE = Quantity("°C", 0.001, (-200.0, 1800.0), 21.0)
HUMIDITY = Quantity("%", 0.001, (0.0, 100.0), 50.0)


class _Found(NamedTuple):
    folder: str
    names: list[str]
    address: int | None  # on I2C; for a DHT, its pin


class NamedSensor(SampledInput):
    device: str = Field(min_length=1, max_length=64)
    channel: str = Field(min_length=1, max_length=64)
    address: int | None = Field(None, ge=0x03, le=0x77)
    pin: Pin | None = None

    least_max_age: ClassVar[float] = 5.0
    devices: ClassVar[str]  # the sysfs folder that lists the devices
    entry: ClassVar[str]  # the name of the first device in that folder
    value_file: ClassVar[re.Pattern[str]]  # its group is the channel
    quantities: ClassVar[dict[str, Quantity]]

    def measure(self, kernel: Kernel, folder: str, files: list[str]) -> float:
        """The channel's value in the kernel's unit."""
        raise NotImplementedError

    def channel_files(self, value: float) -> dict[str, str]:
        """The files from which `measure` gets this value."""
        raise NotImplementedError

    @field_validator("device")
    @classmethod
    def _any_case(cls, device: str) -> str:
        return device.lower()

    @model_validator(mode="after")
    def _suits_the_part(self) -> Self:
        if known := self.known:
            if known.type != self.type:
                raise InvalidError("type", f"the kernel's {self.device} driver is not {self.type}", f"use {known.type}")
            if self.channel not in known.channels:
                found = f"the {self.device} has no channel {shown(self.channel)}"
                raise InvalidError("channel", found, f"use one of {', '.join(known.channels)}")
        if known and known.address is None:
            self.refuse_options(["address"], f"a {self.device} is known by its pin")
            self.derive(pin=4)
        else:
            self.refuse_options(["pin"], "only a dht11 or dht22 has one")
        self.derive(unit=self.quantity.unit)
        return self

    @property
    def usual_every(self) -> float:
        return self.known.every if self.known else self.every

    @property
    def known(self) -> KnownSensor | None:
        return KNOWN_SENSORS.get(self.device)

    @property
    def quantity(self) -> Quantity:
        return self.quantities.get(re.split(r"[\d_-]", self.channel)[0], Quantity())

    @property
    def part_range(self) -> Span | None:
        return self.known.channels.get(self.channel) if self.known else self.quantity.span

    @property
    def typical_value(self) -> float:
        return self.quantity.typical

    def bus_pins(self) -> dict[str, int]:
        if self.pin is not None:
            return {"DHT data": self.pin}
        return {"I2C1 SDA": 2, "I2C1 SCL": 3} if self.known or self.address else {}

    def boot_lines(self) -> list[str]:
        if not (known := self.known):
            return []
        if self.pin is not None:
            return [f"dtoverlay={known.overlay},gpiopin={self.pin}"]
        address = "" if self.address in (None, known.address) else f",addr={self.address:#04x}"
        parameters = f"\ndtparam={known.parameters}" if known.parameters else ""
        return ["dtparam=i2c_arm=on", f"dtoverlay={known.overlay}{address}{parameters}"]

    def wiring_drawing(self) -> Drawing:
        if self.pin is not None:
            return Drawing("dht", chip=self.device.upper())
        address = self.address or (self.known.address if self.known else None)
        return Drawing("i2c", chip=self.device.upper(), address=address)

    def reader(self, kernel: Kernel) -> Reader:
        return partial(self._read, kernel)

    def _read(self, kernel: Kernel) -> float:
        folder = self._find(kernel)
        files = kernel.list(folder)
        channels = sorted({match[1] for match in map(self.value_file.fullmatch, files) if match})
        if self.channel not in channels:
            raise UnavailableError(self.device, f"it has no channel {self.channel!r}", f"it has {', '.join(channels)}")
        # Rounded, so that 21300 thousandths are 21.3 and not a hair above a threshold.
        return round(self.measure(kernel, folder, files) * self.quantity.per_kernel_unit, 9)

    def _find(self, kernel: Kernel) -> str:
        """Find the device's folder. This runs at every reading, since the kernel may have renumbered its devices."""
        present = self._present(kernel)
        other_name = self.known and self.known.kernel_name
        named = [each for each in present if self.device in each.names or other_name in each.names]
        wanted = self.address if self.pin is None else self.pin
        # An older overlay does not put a DHT's pin into its name.
        fitting = [each for each in named if wanted in (None, each.address) or (self.pin and not each.address)]
        if len(fitting) == 1:
            return fitting[0].folder
        if named and self.pin is None:
            addresses = ", ".join(f"{each.address:#04x}" for each in named if each.address) or "none on I2C"
            found = "there are several" if fitting else f"none is at {wanted:#04x}"
            raise UnavailableError(self.device, found, f"set address to that of the one you mean ({addresses})")
        if named:
            pins = " and ".join(f"GPIO{each.address}" for each in named)
            advice = f"set pin, or add `{self.boot_lines()[0]}` to /boot/firmware/config.txt and reboot"
            raise UnavailableError(self.device, f"the kernel looks for one on {pins}", advice)
        if lines := "\n".join(self.boot_lines()).splitlines():
            advice = f"check its wiring, put `{'` and `'.join(lines)}` in /boot/firmware/config.txt, and reboot"
        else:
            others = suggest(self.device, sorted({each.names[0] for each in present}))
            advice = f"load its overlay, or name another device ({others})"
        raise UnavailableError(self.device, f"the kernel has no such {self.type} device", advice)

    def _present(self, kernel: Kernel) -> list[_Found]:
        present = []
        for entry in kernel.list(self.devices):
            with suppress(OSError):  # it has no name, or has just gone
                folder = kernel.resolve(f"{self.devices}/{entry}")
                name = kernel.read(f"{folder}/name").lower()
                if client := _I2C_CLIENT.match(folder):
                    present.append(_Found(folder, [name, kernel.read(f"{client[1]}/name")], int(client[2], 16)))
                elif node := re.fullmatch(r"(.+)@([0-9a-f]+)", name):
                    present.append(_Found(folder, [name, node[1]], int(node[2], 16)))
                else:
                    present.append(_Found(folder, [name], None))
        return present

    def emulate(self, kernel: SimulatedKernel, value: float | None) -> None:
        kernel.files, kernel.links = {}, {}
        if value is None:
            return
        if self.pin is not None:
            name = f"dht11@{self.pin:x}"
            parent = f"sys/devices/platform/{name}"
        else:
            name = (self.known and self.known.kernel_name) or self.device
            parent = f"sys/devices/platform/soc/i2c-1/1-{self.address or 0x48:04x}"
            kernel.files[f"{parent}/name"] = self.device
        folder = kernel.links[f"{self.devices}/{self.entry}"] = f"{parent}/{self.entry}"
        files = {"name": name} | self.channel_files(min(max(value, -1e12), 1e12) / self.quantity.per_kernel_unit)
        kernel.files |= {f"{folder}/{file}": text for file, text in files.items()}
