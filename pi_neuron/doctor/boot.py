"""The lines that a config needs in config.txt, against that file and against the running kernel."""

from collections.abc import Iterator
from pathlib import Path

from pi_neuron.config.advice import overlay_lines, power_on_lines
from pi_neuron.config.schema import Config
from pi_neuron.devices.board.pwm_routes import find_route
from pi_neuron.doctor.finding import Finding

# Since Bookworm, the second is only a notice that points to the first.
BOOT_FILES = (Path("/boot/firmware/config.txt"), Path("/boot/config.txt"))

# What stands in sysfs once a line has taken effect. A sensor's own overlay shows in its reading.
_SIGNS = {
    "dtparam=spi=on": "class/spidev/spidev0.*",
    "dtparam=i2c_arm=on": "bus/i2c/devices/i2c-1",
    "dtoverlay=w1-gpio": "bus/w1/devices/w1_bus_master*",
}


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


def _in_effect(line: str, sysfs: Path) -> bool | None:
    name, *options = line.split(",")
    if name.startswith("dtoverlay=pwm"):
        return all(find_route(sysfs, int(option.split("=")[1])) for option in options if option.startswith("pin"))
    return any(sysfs.glob(_SIGNS[name])) if name in _SIGNS else None


def _lines(file: Path) -> list[str]:
    text = file.read_text(errors="replace") if file.is_file() else ""
    return [line.partition("#")[0].strip() for line in text.splitlines()]


def _words(line: str) -> set[str]:
    """Options come in any order, and others may stand among them."""
    key, _, value = line.lower().rpartition("=") if line.startswith("gpio=") else line.lower().partition("=")
    return {key, *value.split(",")}
