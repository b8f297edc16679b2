"""Which header pins the kernel's PWM block reaches. A channel can be set whether or not a pin is connected to it."""

import struct
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

# The pins that have PWM on every model, each with the `func` that selects it in the pwm overlays.
PWM_FUNCTION = {12: 4, 13: 4, 18: 2, 19: 2}

CHANNELS_BEFORE_PI_5 = {12: 0, 13: 1, 18: 0, 19: 1}
_CHANNELS_ON_PI_5 = {12: 0, 13: 1, 14: 2, 15: 3, 18: 2, 19: 3}
# By the block's address, since chip numbers move between kernels. Other blocks serve audio and the Pi 5's fan.
_CHANNELS_OF_DEVICE = {
    "2020c000.pwm": CHANNELS_BEFORE_PI_5,
    "3f20c000.pwm": CHANNELS_BEFORE_PI_5,
    "fe20c000.pwm": CHANNELS_BEFORE_PI_5,
    "1f00098000.pwm": _CHANNELS_ON_PI_5,
}
LOW_UNTIL_START = (
    "the PWM block drives its pins low from boot until the daemon starts, which energises an active-low load "
    "despite any resistor: invert the signal, or take the pin out of the pwm overlay"
)


class Route(NamedTuple):
    chip: Path
    channel: int
    shared_with: list[int]  # other pins that carry the same signal


def find_route(sysfs: Path, pin: int) -> Route | None:
    """The channel that drives a pin, if the device tree gave the pin to the PWM block."""
    if pin not in _CHANNELS_ON_PI_5:
        return None
    for chip in sysfs.glob("class/pwm/pwmchip*"):
        channels = _CHANNELS_OF_DEVICE.get((chip / "device").resolve().name, {})
        if pin in channels and pin in (routed := set(_routed_pins((chip / "device/of_node").resolve()))):
            twins = [other for other in sorted(routed - {pin}) if channels.get(other) == channels[pin]]
            return Route(chip, channels[pin], twins)
    return None


def overlay_line(pins: Iterable[int]) -> str:
    """The config.txt line for one pin or two. A second pwm overlay would replace the first."""
    first, *second = sorted(pins)
    line = f"dtoverlay=pwm{'-2chan' if second else ''},pin={first},func={PWM_FUNCTION[first]}"
    return f"{line},pin2={second[0]},func2={PWM_FUNCTION[second[0]]}" if second else line


def _routed_pins(node: Path) -> Iterator[int]:
    handles = _cells(node / "pinctrl-0")
    # On every model, the pin controller stands beside the PWM block in the tree.
    for handle in node.parent.glob("gpio@*/*/phandle"):
        if _cells(handle)[0] in handles:
            for group in (handle.parent, *handle.parent.glob("*/")):
                yield from _pwm_pins_in(group)


def _pwm_pins_in(group: Path) -> Iterator[int]:
    """A group of pins is written in Broadcom's numbers, as the stock overlays do, or by name."""
    pins, functions = _cells(group / "brcm,pins"), _cells(group / "brcm,function")
    for pin, function in zip(pins, functions * len(pins), strict=False):  # one function may stand for all
        if PWM_FUNCTION.get(pin) == function:
            yield pin
    function_name = _property(group / "function").rstrip(b"\0")
    for name in _property(group / "pins").split(b"\0"):
        if name.startswith(b"gpio"):
            pin = int(name.removeprefix(b"gpio"))
            if function_name in (b"pwm0", b"alt0" if pin < 18 else b"alt5"):
                yield pin


def _cells(path: Path) -> list[int]:
    return [cell for (cell,) in struct.iter_unpack(">I", _property(path))]


def _property(path: Path) -> bytes:
    return path.read_bytes() if path.is_file() else b""
