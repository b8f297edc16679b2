"""The lines that a config needs in the Pi's config.txt."""

from pi_neuron.config.schema import Config
from pi_neuron.devices.board.pwm_routes import overlay_line
from pi_neuron.devices.driver import Output
from pi_neuron.devices.header import level_at_power_on


def overlay_lines(config: Config) -> list[str]:
    """The config.txt lines that give the parts their buses and kernel drivers."""
    lines = [line for part in (config.inputs | config.outputs).values() for line in part.boot_lines()]
    if pins := kernel_pwm_pins(config):  # one overlay must name them all
        singles = [overlay_line([pin]) for pin in pins]
        lines = [overlay_line(pins) if line in singles else line for line in lines]
    return "\n".join(dict.fromkeys(lines)).splitlines()


def power_on_lines(config: Config) -> list[str]:
    """The config.txt lines that hold outputs safe until the daemon starts."""
    return [boot_line(pin, level) for output in config.outputs.values() for pin, level in against_the_pull(output)]


def unsafe_when_released(config: Config) -> list[str]:
    """The outputs that are not at their safe values while no program drives their pins."""
    return [name for name, output in config.outputs.items() if against_the_pull(output)]


def against_the_pull(output: Output) -> list[tuple[int, int]]:
    """The pins, with their safe levels, that the Pi pulls the other way at power-on."""
    return [(pin, level) for pin, level in output.safe_levels().items() if level != level_at_power_on(pin)]


def kernel_pwm_pins(config: Config) -> list[int]:
    """The pins of the outputs that require kernel PWM."""
    uses = (output.kernel_pwm_use for output in config.outputs.values())
    return sorted(use.pin for use in uses if use and use.required)


def boot_line(pin: int, level: int) -> str:
    """The config.txt line that has the firmware drive a pin."""
    return f"gpio={pin}=op,{'dh' if level else 'dl'}"
