"""Things in a valid config that its author should know."""

import ipaddress
from collections.abc import Iterator

from pi_neuron.config.schema import Config
from pi_neuron.devices.board.pwm_routes import CHANNELS_BEFORE_PI_5, overlay_line
from pi_neuron.devices.driver import Output
from pi_neuron.devices.header import FIXED_PULL_UP, holding_resistor, level_at_power_on
from pi_neuron.devices.outputs.pwm import USE_HARDWARE, Modulated
from pi_neuron.devices.outputs.servo import ServoOutput

TOO_STRONG = "The Pi's own 1.8 kΩ pull-up is too strong for a pull-down, so choose another pin."
LOW_UNTIL_START = (
    "the PWM block drives its pins low from boot until the daemon starts, which energises an active-low load "
    "despite any resistor: invert the signal, or take the pin out of the pwm overlay"
)


def advice_on(config: Config) -> Iterator[str]:
    for name, output in config.outputs.items():
        for pin, level in _against_the_pull(output):
            effect = "hold the load off" if output.safe else "energise the load"
            remedy = (
                f"Add `{boot_line(pin, level)}` to /boot/firmware/config.txt, and {holding_resistor(pin, level)} to "
                f"{'3.3 V' if level else 'ground'} for the first seconds."
            )
            yield (
                f"outputs.{name}: from power-on until the daemon starts, GPIO{pin} is pulled "
                f"{'down' if level else 'up'}, which can {effect}. {TOO_STRONG if pin in FIXED_PULL_UP else remedy}"
            )
    yield from _advice_on_pwm(config)
    for index, cutoff in enumerate(config.cutoffs):
        if config.inputs[cutoff.input].settable:
            yield (
                f"cutoffs[{index}]: a request can set {cutoff.input}, and so lift this cut-off on "
                f"{cutoff.output}. For protection, use a sensor that is wired to this Pi."
            )
    if not is_loopback(config.api.host) and config.api.tls_cert is None:
        yield f"api: on {config.api.host} the token crosses the network as plain text. Set tls_cert and tls_key."
    yield from _advice_on_mqtt(config)


def _advice_on_mqtt(config: Config) -> Iterator[str]:
    mqtt = config.mqtt
    if mqtt is None or is_loopback(mqtt.host):
        return
    if (mqtt.password or mqtt.password_file) and not mqtt.uses_tls:
        yield f"mqtt: the password crosses the network to {mqtt.host} as plain text. Set tls = true."
    if mqtt.commands and not mqtt.username:
        yield f"mqtt: if the broker needs no login, anyone who can reach it can set {', '.join(mqtt.commands)}."
    if "name" not in config.model_fields_set:
        yield f"mqtt: the topics carry the host name, {config.name}. Set `name` if another Pi may have the same."


def _advice_on_pwm(config: Config) -> Iterator[str]:
    for name, output in config.outputs.items():
        if remedy := without_kernel_pwm(output):
            yield f"outputs.{name}: on software PWM, {remedy}."
        if isinstance(output, Modulated) and output.kernel_pin and output.energised_by_low:
            yield f"outputs.{name}: if an overlay gives GPIO{output.kernel_pin} to kernel PWM, {LOW_UNTIL_START}."
    pins = _kernel_pins(config)
    if len({CHANNELS_BEFORE_PI_5[pin] for pin in pins}) < len(pins):
        needs = "a Pi 5 and an overlay of your own" if len(pins) > 2 else "a Pi 5"
        listed = ", ".join(f"GPIO{pin}" for pin in pins)
        yield f"outputs: kernel PWM on {listed} needs {needs}. Earlier models pair GPIO12 or 18 with GPIO13 or 19."


def without_kernel_pwm(output: Output) -> str:
    """What an output would lose on software PWM, if that matters and its author has not chosen."""
    if isinstance(output, ServoOutput) and output.hardware is None:
        return f"a servo jitters, and goes limp where it stands when the daemon ends. To prevent both, {USE_HARDWARE}"
    return ""


def overlay_lines(config: Config) -> list[str]:
    """The config.txt lines that give the parts their buses and kernel drivers."""
    lines = [line for part in (config.inputs | config.outputs).values() for line in part.boot_lines()]
    if pins := _kernel_pins(config):  # one overlay must name them all
        singles = [overlay_line([pin]) for pin in pins]
        lines = [overlay_line(pins) if line in singles else line for line in lines]
    return list(dict.fromkeys(lines))


def power_on_lines(config: Config) -> list[str]:
    """The config.txt lines that hold outputs safe until the daemon starts."""
    return [boot_line(pin, level) for output in config.outputs.values() for pin, level in _against_the_pull(output)]


def unsafe_when_released(config: Config) -> list[str]:
    return [name for name, output in config.outputs.items() if _against_the_pull(output)]


def _against_the_pull(output: Output) -> list[tuple[int, int]]:
    return [(pin, level) for pin, level in output.safe_levels().items() if level != level_at_power_on(pin)]


def _kernel_pins(config: Config) -> list[int]:
    insisting = (output for output in config.outputs.values() if isinstance(output, Modulated) and output.hardware)
    return sorted(output.kernel_pin for output in insisting if output.kernel_pin)


def boot_line(pin: int, level: int) -> str:
    """The config.txt line that has the firmware drive a pin."""
    return f"gpio={pin}=op,{'dh' if level else 'dl'}"


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
