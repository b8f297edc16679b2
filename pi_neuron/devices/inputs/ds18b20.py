"""The DS18B20 thermometer, through the kernel's 1-Wire driver."""

import re
from typing import Annotated, ClassVar

from pydantic import AfterValidator, Field

from pi_neuron.devices.board.kernel import Kernel, SimulatedKernel
from pi_neuron.devices.drawing import Drawing
from pi_neuron.devices.driver import Reader
from pi_neuron.devices.header import Pin
from pi_neuron.devices.sampled_input import SampledInput
from pi_neuron.errors import UnavailableError
from pi_neuron.validation import PositiveDuration

DEVICES = "sys/bus/w1/devices"
POWER_ON = 85.0
# Byte 6 of the scratchpad at power-on. A genuine part that measures 85 has 0x10 there; clones keep this.
POWER_ON_MARK = 0x0C
NEAR = 3.0  # °C: a doubtful 85 is believed after a reading this close,
LONGEST_DOUBT = 30  # but only this many in a row, or a probe that keeps resetting would freeze at 85

_REPLY = re.compile(r"((?:[0-9a-f]{2} ){9}): crc=[0-9a-f]{2} YES\n.*t=(-?\d+)")


def _probe_id(text: str) -> str:
    if not re.fullmatch(r"28-[0-9a-f]{12}", text := text.strip().lower()):
        raise ValueError(f'an id looks like "28-0316a2794c1f"; `ls /{DEVICES}` lists them')
    return text


class Ds18b20Input(SampledInput):
    id: Annotated[str, AfterValidator(_probe_id)] | None = None
    pin: Pin = 4
    every: PositiveDuration = 2.0
    unit: str | None = Field("°C", max_length=32)

    least_max_age: ClassVar[float] = 10.0  # a reading takes 750 ms, and probes may have to take turns

    @property
    def part_range(self) -> tuple[float, float]:
        return -55.0, 125.0

    @property
    def typical_value(self) -> float:
        return 21.0

    def bus_pins(self) -> dict[str, int]:
        return {"1-Wire": self.pin}

    def boot_lines(self) -> list[str]:
        return [f"dtoverlay=w1-gpio,gpiopin={self.pin}"]

    def wiring_drawing(self) -> Drawing:
        return Drawing("one_wire", chip="DS18B20", serial_number=self.id)

    def reader(self, kernel: Kernel) -> Reader:
        return _Probe(self, kernel).read

    def emulate(self, kernel: SimulatedKernel, value: float | None) -> None:
        path = f"{DEVICES}/{self.id or '28-000000000001'}/w1_slave"
        before = _REPLY.fullmatch(kernel.files.get(path, ""))
        kernel.files = {f"{DEVICES}/w1_bus_master1/name": "w1_bus_master1"}
        if value is not None:
            # Simulate a jump to exactly 85 as a power-on reset of the probe.
            reset = value == POWER_ON and before is not None and abs(int(before[2]) / 1000 - POWER_ON) > NEAR
            kernel.files[path] = _reply(round(min(max(value, -2048), 2047) * 16), reset)


class _Probe:
    def __init__(self, part: Ds18b20Input, kernel: Kernel) -> None:
        self._part, self._kernel = part, kernel
        self._credit = 0  # how many more doubtful readings of 85 to believe

    def read(self) -> float:
        name = self._find()
        reply = _REPLY.fullmatch(self._kernel.read(f"{DEVICES}/{name}/w1_slave"))
        # A data line held low gives nine zeros, whose checksum is right.
        if not reply or not any(scratchpad := bytes.fromhex(reply[1])):
            raise UnavailableError(name, "its reply is empty or garbled", "check its wiring and the 4.7 kΩ pull-up")
        value = int(reply[2]) / 1000
        if value == POWER_ON and scratchpad[6] == POWER_ON_MARK:
            if not self._credit:
                raise UnavailableError(name, "it gives 85, its power-on value", "check its 3.3 V wire")
            self._credit -= 1
        else:
            self._credit = LONGEST_DOUBT if abs(value - POWER_ON) <= NEAR else 0
        return value

    def _find(self) -> str:
        part, entries = self._part, self._kernel.list(DEVICES)
        probes = [entry for entry in entries if entry.startswith("28-")]
        if part.id in probes or (part.id is None and len(probes) == 1):
            return part.id or probes[0]
        if not entries:
            advice = f"add `{part.boot_lines()[0]}` to /boot/firmware/config.txt and reboot"
            raise UnavailableError("1-Wire", "there is no bus", advice)
        if not probes:
            advice = f"check the wiring to GPIO{part.pin} and the 4.7 kΩ pull-up"
            raise UnavailableError("1-Wire", "no DS18B20 answers", advice)
        found = f"{part.id} does not answer" if part.id else "there are several probes"
        advice = f"{'check its wiring, or ' if part.id else ''}set id to one of {', '.join(probes)}"
        raise UnavailableError("1-Wire", found, advice)


def _reply(sixteenths: int, reset: bool) -> str:
    """The text of w1_slave."""
    mark = POWER_ON_MARK if reset else 0x10 - sixteenths % 16
    data = sixteenths.to_bytes(2, "little", signed=True) + bytes([0x4B, 0x46, 0x7F, 0xFF, mark, 0x10])
    crc = 0
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ 0x8C * (crc & 1)
    line = f"{data.hex(' ')} {crc:02x}"
    return f"{line} : crc={crc:02x} YES\n{line} t={int(sixteenths * 1000 / 16)}"
