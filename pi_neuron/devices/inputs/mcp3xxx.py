"""Microchip's SPI converters, from the MCP3001 to the MCP3304.

gpiozero's classes drop the bits that tell a missing chip from a reading, and fall back to software SPI.
"""

from functools import partial
from typing import Literal, NamedTuple, Self

from pydantic import model_validator

from pi_neuron.devices.board.kernel import Kernel, SimulatedKernel
from pi_neuron.devices.drawing import Drawing
from pi_neuron.devices.driver import Reader
from pi_neuron.devices.sampled_input import SampledInput
from pi_neuron.errors import InvalidError, UnavailableError
from pi_neuron.validation import PositiveDuration


class AdcChip(NamedTuple):
    """After its command and a pause, a chip sends a 0 and then the result. Until that 0 it leaves MISO alone."""

    channels: int
    bits: int
    signed: bool = False  # a sign comes before those bits

    @property
    def width(self) -> int:
        return self.bits + self.signed

    @property
    def full_scale(self) -> int:
        return (1 << self.bits) - 1

    @property
    def spare_bits(self) -> int:
        """How many bits follow the result. A chip that takes no command answers at the fourth clock."""
        return 13 - self.width if self.channels == 1 else 0

    def request(self, channel: int) -> bytes:
        if self.channels == 1:
            return bytes(2)
        # Start, single-ended, the channel, then "high bit first" on a two-channel chip and a pause on the rest.
        command = 0b1101 | channel << 1 if self.channels == 2 else 0b110000 | channel << 1
        return (command << self.width + 1).to_bytes(3)


CHIPS = {
    **{f"mcp300{channels}": AdcChip(channels, 10) for channels in (1, 2, 4, 8)},
    **{f"mcp320{channels}": AdcChip(channels, 12) for channels in (1, 2, 4, 8)},
    "mcp3301": AdcChip(1, 12, signed=True),
    "mcp3302": AdcChip(4, 12, signed=True),
    "mcp3304": AdcChip(8, 12, signed=True),
}


class Mcp3xxxInput(SampledInput):
    channel: int = 0
    device: Literal[0, 1] = 0
    every: PositiveDuration = 0.02

    @model_validator(mode="after")
    def _channel_exists(self) -> Self:
        if not 0 <= self.channel < self.chip.channels:
            advice = f"an {self.type.upper()} has channels 0 to {self.chip.channels - 1}"
            raise InvalidError("channel", f"found {self.channel}", advice)
        return self

    @property
    def chip(self) -> AdcChip:
        return CHIPS[self.type]

    @property
    def path(self) -> str:
        return f"dev/spidev0.{self.device}"

    @property
    def part_range(self) -> tuple[float, float]:
        return -1.0 if self.type == "mcp3301" else 0.0, 1.0

    def bus_pins(self) -> dict[str, int]:
        return {"SPI0 SCLK": 11, "SPI0 MOSI": 10, "SPI0 MISO": 9, f"SPI0 CE{self.device}": 8 - self.device}

    def spare_bus_pins(self) -> dict[str, int]:
        return {f"SPI0 CE{1 - self.device}": 7 + self.device}

    def boot_lines(self) -> list[str]:
        return ["dtparam=spi=on", "gpio=9=pu"]

    def wiring_drawing(self) -> Drawing:
        return Drawing("converter", chip=self.type.upper(), channel=self.channel)

    def reader(self, kernel: Kernel) -> Reader:
        return partial(self._read, kernel)

    def _read(self, kernel: Kernel) -> float:
        chip, where = self.chip, f"{self.type.upper()} on CE{self.device}"
        reply = self._exchange(kernel, self.channel)
        if reply >> chip.width & 1:
            raise UnavailableError(where, "no chip answers", "check its wiring and power")
        if not reply and not any(self._exchange(kernel, channel) for channel in range(chip.channels)):
            advice = "check its wiring; if every input really is at 0 V, fit 10 kΩ from MISO (GPIO9) to 3.3 V"
            raise UnavailableError(where, "nothing but zeros, as from a missing chip", advice)
        count = (reply & chip.full_scale) - (reply & 1 << chip.bits)
        return max(count / chip.full_scale, self.part_range[0])

    def _exchange(self, kernel: Kernel, channel: int) -> int:
        try:
            return int.from_bytes(kernel.spi_transfer(self.path, self.chip.request(channel))) >> self.chip.spare_bits
        except FileNotFoundError:
            advice = "add `dtparam=spi=on` to /boot/firmware/config.txt and reboot"
            raise UnavailableError(f"/{self.path}", "SPI is off", advice) from None

    def emulate(self, kernel: SimulatedKernel, value: float | None) -> None:
        if value is None:
            kernel.spi_chips[self.path] = lambda sent: b"\xff" * len(sent)
        else:
            count = round(min(max(value, self.part_range[0]), 1.0) * self.chip.full_scale)
            kernel.spi_chips[self.path] = partial(_answer, self.chip, {self.channel: count})


def _answer(chip: AdcChip, counts: dict[int, int], sent: bytes) -> bytes:
    """The chip's side of an exchange, with MISO pulled up."""
    heard = f"{int.from_bytes(sent):0{8 * len(sent)}b}"
    start = heard.find("1")
    if chip.channels == 1:
        channel, silent = 0, 2
    elif chip.channels == 2:
        channel, silent = int(heard[start + 2]), start + 4
    else:
        channel, silent = int(heard[start + 2 : start + 5], 2) % chip.channels, start + 6
    result = f"{counts.get(channel, 0) % (1 << chip.width):0{chip.width}b}"
    said = f"{'1' * silent}0{result}{result[-2::-1]}".ljust(len(heard), "0")
    return int(said[: len(heard)], 2).to_bytes(len(sent))
