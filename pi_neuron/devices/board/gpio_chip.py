"""Finds the GPIO chip behind the Pi's header. Its number moves between kernels; its label does not."""

import fcntl
import struct
from pathlib import Path
from typing import NamedTuple

from pi_neuron.errors import UnavailableError

DEVICES = Path("/dev")

# Each header chip's label, with the revision code of a board that has it (a 3B, a 4B and a 5).
HEADER_CHIPS = {"pinctrl-bcm2835": 0xA02082, "pinctrl-bcm2711": 0xC03111, "pinctrl-rp1": 0xC04170}

# From linux/gpio.h. lgpio is not used for this, since it sleeps for 0.1 s whenever it closes a chip.
_GET_CHIP_INFO = 0x8044B401
_CHIP_INFO = struct.Struct("32s32sI")
_GET_LINE_INFO = 0xC100B405
_LINE_INFO = struct.Struct("32x32sI4xQ176x")  # holder, line, flags
_IN_USE = 1


class Chip(NamedTuple):
    number: int
    label: str


def find_header_chip() -> Chip:
    others: list[str] = []
    forbidden: list[Path] = []
    for path in sorted(DEVICES.glob("gpiochip[0-9]*")):
        try:
            label = read_label(path)
        except PermissionError:
            forbidden.append(path)
        except OSError as error:
            others.append(f"{path.name}: {error.strerror}")
        else:
            if label in HEADER_CHIPS:
                return Chip(int(path.name.removeprefix("gpiochip")), label)
            others.append(f"{path.name}: {label}")
    if forbidden:
        raise UnavailableError(
            str(forbidden[0]),
            "permission denied",
            "add this user to the gpio group (sudo usermod -aG gpio $USER) and log in again",
        )
    if others:
        found = f"this is not a Raspberry Pi, as no chip is its header's ({', '.join(others)})"
    else:
        found = f"this machine has no GPIO chip ({DEVICES}/gpiochip*)"
    raise UnavailableError("GPIO", found, "run on a Raspberry Pi, or use --simulate")


def holder_of(chip: Chip, pin: int) -> str | None:
    """The name under which a line is claimed, if it is."""
    with (DEVICES / f"gpiochip{chip.number}").open("rb") as device:
        holder, _, flags = _LINE_INFO.unpack(fcntl.ioctl(device, _GET_LINE_INFO, _LINE_INFO.pack(b"", pin, 0)))
    return (str(holder.rstrip(b"\0"), errors="replace") or "the kernel") if flags & _IN_USE else None


def read_label(path: Path) -> str:
    # Opened for writing, as lgpio will, so that a lack of permission shows here.
    with path.open("r+b", buffering=0) as chip:
        _, label, _ = _CHIP_INFO.unpack(fcntl.ioctl(chip, _GET_CHIP_INFO, bytes(_CHIP_INFO.size)))
    return str(label.rstrip(b"\0"), errors="replace")
