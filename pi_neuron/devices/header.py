"""Pin names on the 40-pin header."""

from functools import cache
from typing import Annotated

from gpiozero.pins.pi import PiBoardInfo
from pydantic import BeforeValidator

# A Pi 4B. Every 40-pin Pi has the same header.
REVISION = "c03111"
FIXED_PULL_UP = (2, 3)
# What the firmware does with a pin at boot, whatever `gpio=` lines config.txt has. A config does not name its model of
# Pi, so this covers them all.
FIRMWARE_PINS = {
    0: "the firmware pulses GPIO0 at boot to look for a HAT",
    1: "the firmware pulses GPIO1 at boot to look for a HAT",
    14: "the firmware gives GPIO14 to the serial port and drives it high at boot",
    15: "the firmware gives GPIO15 to the serial port and pulls it high at boot",
}
# The pins that nothing takes by default, best first: those that rest low and have no bus, then those with PWM or SPI.
PLAIN_PINS = (17, 27, 22, 23, 24, 25, 16, 26, 20, 21, 12, 13, 18, 19, 5, 6, 9, 10, 11)


@cache
def board_info() -> PiBoardInfo:
    return PiBoardInfo.from_revision(int(REVISION, 16))


def bcm_number(name: object) -> int:
    """The BCM number for 17, "GPIO17", "BOARD11" or any other spelling that gpiozero knows."""
    if isinstance(name, int | str) and not isinstance(name, bool):
        spelling = name.upper().replace(" ", "") if isinstance(name, str) else name
        for _, pin in board_info().find_pin(spelling):
            if not pin.name.startswith("GPIO"):
                raise ValueError(f"that is a {pin.name} pin; choose a GPIO")
            return int(pin.name.removeprefix("GPIO"))
    raise ValueError('a pin is a BCM number from 0 to 27, or a name such as "GPIO17" or "BOARD11"')


def level_at_power_on(pin: int) -> int:
    """The level to which the chip's own weak resistor pulls a pin until a program claims it."""
    return int(pin <= 8)


def holding_resistor(pin: int, level: int) -> str:
    """Return the resistor that holds an undriven pin at `level`. No resistor holds a FIXED_PULL_UP pin low."""
    # Against the chip's own pull-up, 10 kΩ would leave up to 0.8 V, where a MOSFET starts to conduct.
    return "4.7 kΩ" if level < level_at_power_on(pin) else "10 kΩ"


Pin = Annotated[int, BeforeValidator(bcm_number)]
