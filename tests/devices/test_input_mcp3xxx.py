"""The converters' framing, against the datasheet's bytes and against gpiozero's reading of the same chip."""

import gpiozero
import pytest
from gpiozero.pins.mock import MockFactory

from pi_neuron.devices.board import kernel
from pi_neuron.devices.board.kernel import SimulatedKernel
from pi_neuron.devices.inputs.mcp3xxx import CHIPS
from pi_neuron.devices.inputs.one_reading import take_reading
from pi_neuron.devices.registry import INPUTS
from pi_neuron.errors import UnavailableError


def read(answer, **options):
    part, bus = INPUTS.parse({"type": "mcp3008"} | options), SimulatedKernel()
    bus.spi_chips[part.path] = answer
    return part.reader(bus)()


def test_the_datasheets_exchange():
    assert read({b"\x01\xd0\x00": b"\xff\xfa\x00"}.get, channel=5) == 512 / 1023
    assert read({b"\x07\x40\x00": b"\xff\xef\xff"}.get, type="mcp3208", channel=5) == 1


def test_a_missing_chip_is_no_reading_whichever_way_its_line_is_pulled():
    with pytest.raises(UnavailableError, match="no chip answers"):
        read(lambda _: b"\xff\xff\xff")
    with pytest.raises(UnavailableError, match="nothing but zeros"):
        read(lambda _: bytes(3))


def test_zero_volts_is_a_reading_with_any_sign_of_life():
    assert read(lambda _: b"\xff\xf8\x00") == 0
    assert read(lambda sent: b"\0\0\x07" if sent[1] == 0xF0 else bytes(3)) == 0


def test_without_spi_there_is_no_fall_back(tmp_path, monkeypatch):
    monkeypatch.setattr(kernel, "ROOT", tmp_path)
    with pytest.raises(UnavailableError, match=r"/dev/spidev0\.1: SPI is off; add `dtparam=spi=on`"):
        take_reading(INPUTS.parse({"type": "mcp3008", "device": 1}))


class Wire:
    """What gpiozero expects of an SPI bus."""

    bits_per_word = 8

    def __init__(self, chip):
        self._chip = chip

    def transfer(self, words):
        return list(self._chip(bytes(words)))

    def read(self, count):
        return self.transfer([0] * count)

    def close(self):
        pass


@pytest.mark.parametrize("name", CHIPS)
def test_gpiozero_reads_the_same_from_the_simulated_chip(name):
    chip, factory = CHIPS[name], MockFactory()
    for channel in range(chip.channels):
        part, bus = INPUTS.parse({"type": name, "channel": channel}), SimulatedKernel()
        count = (-1 if name == "mcp3301" else 1) * (chip.full_scale - 101 * channel - 38)
        part.emulate(bus, count / chip.full_scale)
        factory.spi = lambda chip=bus.spi_chips[part.path], **_: Wire(chip)
        options = {"channel": channel} if chip.channels > 1 else {}
        with getattr(gpiozero, name.upper())(pin_factory=factory, **options) as theirs:
            assert theirs.raw_value == count
        assert part.reader(bus)() == count / chip.full_scale
