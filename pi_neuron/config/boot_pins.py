"""Refuses a config that puts a load on a pin which the Pi moves by itself before the daemon starts.

These rules belong to the config and not to the drivers, so that an output on such a pin can still be made safe.
"""

from collections.abc import Iterator
from typing import NamedTuple

from pi_neuron.config.schema import Config
from pi_neuron.devices.header import FIRMWARE_PINS, FIXED_PULL_UP, PLAIN_PINS
from pi_neuron.errors import InvalidError


class _Hazard(NamedTuple):
    user: str  # the option that names the pin
    pin: int
    cause: str
    remedy: str = ""  # if moving to another pin is not the remedy


def check_boot_pins(config: Config) -> None:
    for user, pin, cause, remedy in _hazards(config):
        if pin not in config.allow_pins:
            allowed = sorted({pin, *config.allow_pins})
            advice = (
                f"{remedy or _move_to_a_free_pin(config)}. Only if you have freed GPIO{pin}, or its load can do no "
                f"harm, write allow_pins = {allowed} at the top of the config"
            )
            raise InvalidError(user, cause, advice)


def _hazards(config: Config) -> Iterator[_Hazard]:
    users = dict(config.pin_users())
    for path, part in config.parts_by_path().items():
        for role, pin in part.spare_bus_pins().items():
            if pin in users:
                yield _Hazard(users[pin], pin, f"GPIO{pin} is {role}, which the kernel drives once {path} has its bus")
    for output in filter(None, (*config.outputs.values(), config.heartbeat)):
        for pin in output.pins().values():
            if pin in FIRMWARE_PINS:
                yield _Hazard(users[pin], pin, f"{FIRMWARE_PINS[pin]}, which can switch the load on")
    for output in config.outputs.values():
        for pin, level in output.safe_levels().items():
            if pin in FIXED_PULL_UP and not level and not output.safe:
                cause = f"the Pi's own 1.8 kΩ holds GPIO{pin} high from power-on, which switches the load on"
                yield _Hazard(users[pin], pin, cause)
        if (pwm := output.kernel_pwm_use) and pwm.required and pwm.energised_by_low:
            cause = f"kernel PWM holds GPIO{pwm.pin} low while the Pi boots, which switches an active-low load on"
            yield _Hazard(users[pwm.pin], pwm.pin, cause, "use a driver that is on when high, or hardware = false")


def _move_to_a_free_pin(config: Config) -> str:
    taken = {pin for pin, _ in config.pin_users()}
    for part in config.parts_by_path().values():
        taken |= {*part.bus_pins().values(), *part.spare_bus_pins().values()}
    free = next((pin for pin in PLAIN_PINS if pin not in taken), None)
    return "move it to another pin" if free is None else f"move it to a free pin, such as GPIO{free}"
