"""The lines that a config needs in config.txt, against that file and against the running kernel."""

import re
from collections.abc import Iterator
from pathlib import Path

from pi_neuron.config.boot_lines import overlay_lines, power_on_lines
from pi_neuron.config.schema import Config
from pi_neuron.devices.board.pwm_routes import find_route
from pi_neuron.doctor.finding import Finding

# Since Bookworm, the second is only a notice that points to the first.
BOOT_FILES = (Path("/boot/firmware/config.txt"), Path("/boot/config.txt"))

# What appears in sysfs once a line has taken effect. A sensor's own overlay shows in its reading.
_SIGNS = {
    "dtparam=spi=on": "class/spidev/spidev0.*",
    "dtparam=i2c_arm=on": "bus/i2c/devices/i2c-1",
    "dtoverlay=w1-gpio": "bus/w1/devices/w1_bus_master*",
}

LONGEST_LINE = 98  # the firmware ignores the rest

# The header pins that common lines give to the kernel, by the line's key and one of its words.
_PINS_TAKEN = {
    ("dtparam", "spi=on"): (7, 8, 9, 10, 11),
    ("dtoverlay", "spi0-1cs"): (8, 9, 10, 11),
    ("dtparam", "i2c_arm=on"): (2, 3),
    ("dtparam", "i2c=on"): (2, 3),
    ("dtparam", "i2s=on"): (18, 19, 20, 21),
    ("dtparam", "uart0=on"): (14, 15),
    ("enable_uart", "1"): (14, 15),
}
_ON_GPIO4_BY_DEFAULT = {"w1-gpio", "dht11"}


def boot_findings(config: Config, sysfs: Path) -> Iterator[Finding]:
    file = next((path for path in BOOT_FILES if path.is_file()), BOOT_FILES[0])
    written = [_words(line) for line in _lines(file)]
    for line in overlay_lines(config):
        listed = any(_words(line) <= words for words in written)
        in_effect = _in_effect(line, sysfs)
        if in_effect or (listed and in_effect is None):
            yield Finding("ok", line, "in effect" if in_effect else f"in {file}")
        elif listed:
            remedy = "reboot; if that does not help, move the line under [all]"
            yield Finding("FAIL", line, f"in {file}, but not in effect", remedy)
        elif in_effect is None:
            yield Finding("note", line, f"not in {file}", "add it and reboot, unless it is there in other words")
        else:
            instead = ", in place of any other pwm overlay" if line.startswith("dtoverlay=pwm") else ""
            yield Finding("FAIL", line, "not in effect", f"add it to {file}{instead}, and reboot")
    for line in power_on_lines(config):
        if any(_words(line) <= words for words in written):
            yield Finding("ok", line, f"in {file}")
        else:
            found = "missing, so the pin is not at its safe level from power-on until the daemon starts"
            yield Finding("note", line, found, f"add it to {file}; `pi-neuron check` says what else the pin needs")
    yield from _outputs_on_taken_pins(config, file)


def _outputs_on_taken_pins(config: Config, file: Path) -> Iterator[Finding]:
    """Find the outputs whose pins config.txt gives to a bus, which the config itself may know nothing of."""
    taken = {pin: line for line in _lines(file) for pin in _pins_taken_by(_words(line))}
    if any("spi0-1cs" in _words(line) for line in _lines(file)):
        taken.pop(7, None)
    for name, output in config.outputs.items():
        for pin in sorted(taken.keys() & output.pins().values()):
            found = f"`{taken[pin]}` in {file} gives GPIO{pin} to the kernel, which can switch the load on"
            yield Finding("FAIL", f"outputs.{name}", found, "remove that line and reboot, or choose another pin")


def _pins_taken_by(words: set[str]) -> list[int]:
    if words & _ON_GPIO4_BY_DEFAULT:
        return [int(match[1]) for word in words if (match := re.fullmatch(r"gpiopin=([0-9]+)", word))] or [4]
    return [pin for line, pins in _PINS_TAKEN.items() if words.issuperset(line) for pin in pins]


def _in_effect(line: str, sysfs: Path) -> bool | None:
    name, *options = line.split(",")
    if name.startswith("dtoverlay=pwm"):
        return all(find_route(sysfs, int(option.split("=")[1])) for option in options if option.startswith("pin"))
    return any(sysfs.glob(_SIGNS[name])) if name in _SIGNS else None


def _lines(file: Path) -> list[str]:
    text = file.read_text(errors="replace") if file.is_file() else ""
    return [line[:LONGEST_LINE].partition("#")[0].strip() for line in text.splitlines()]


def _words(line: str) -> set[str]:
    """Split a line into its key and its options, so that lines can be compared whatever the order of their options."""
    key, _, value = line.lower().rpartition("=") if line.startswith("gpio=") else line.lower().partition("=")
    return {key, *value.split(",")}
