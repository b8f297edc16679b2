"""Warnings about a config that is valid, but may not do what its author wants."""

import ipaddress
from collections.abc import Iterator

from pi_neuron.config.boot_lines import against_the_pull, boot_line, kernel_pwm_pins
from pi_neuron.config.schema import Config
from pi_neuron.devices.board.pwm_routes import CHANNELS_BEFORE_PI_5
from pi_neuron.devices.header import FIRMWARE_PINS, FIXED_PULL_UP, holding_resistor

TOO_STRONG = "The Pi's own 1.8 kΩ pull-up is too strong for a pull-down, so choose another pin."


def advice_on(config: Config) -> Iterator[str]:
    for name, output in config.outputs.items():
        for pin, level in against_the_pull(output):
            effect = "hold the load off" if output.safe else "energise the load"
            remedy = (
                f"Add `{boot_line(pin, level)}` to /boot/firmware/config.txt, and {holding_resistor(pin, level)} to "
                f"{'3.3 V' if level else 'ground'} for the first seconds."
            )
            yield (
                f"outputs.{name}: from power-on until the daemon starts, GPIO{pin} is pulled "
                f"{'down' if level else 'up'}, which can {effect}. {TOO_STRONG if pin in FIXED_PULL_UP else remedy}"
            )
    for path, part in config.parts_by_path().items():
        yield from (f"{path}: {advice}" for advice in part.config_advice())
    yield from _advice_on_inputs_at_boot(config)
    yield from _advice_on_pwm(config)
    yield from _advice_on_cutoffs(config)
    if not is_loopback(config.api.host) and config.api.tls_cert is None:
        yield f"api: on {config.api.host} the token crosses the network as plain text. Set tls_cert and tls_key."
    yield from _advice_on_mqtt(config)


def _advice_on_inputs_at_boot(config: Config) -> Iterator[str]:
    for name, part in config.inputs.items():
        for pin in (part.pins() | part.bus_pins()).values():
            if pin in FIRMWARE_PINS and pin not in config.allow_pins:
                yield f"inputs.{name}: {FIRMWARE_PINS[pin]}, and the part may work against it. Choose another pin."


def _advice_on_cutoffs(config: Config) -> Iterator[str]:
    for index, cutoff in enumerate(config.cutoffs):
        for name in cutoff.watched:
            part = config.inputs.get(name)
            if part is None or not part.settable:
                continue
            remedy = "For protection, use a sensor that is wired to this Pi."
            if part.is_setting and len(cutoff.watched) > 1:
                if part.valid is not None:
                    continue  # a set-point that is meant to move the limit, and only so far
                remedy = f"Give {name} a valid range."
            yield f"cutoffs[{index}]: a request can set {name}, and so lift this cut-off on {cutoff.output}. {remedy}"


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
    pins = kernel_pwm_pins(config)
    if len({CHANNELS_BEFORE_PI_5[pin] for pin in pins}) < len(pins):
        needs = "a Pi 5 and an overlay of your own" if len(pins) > 2 else "a Pi 5"
        listed = ", ".join(f"GPIO{pin}" for pin in pins)
        yield f"outputs: kernel PWM on {listed} needs {needs}. Earlier models pair GPIO12 or 18 with GPIO13 or 19."


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
