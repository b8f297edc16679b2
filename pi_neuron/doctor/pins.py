"""Reports who holds each pin, and how each output would be driven. It claims no pin."""

from collections.abc import Iterator
from pathlib import Path

from pi_neuron.config.schema import Config
from pi_neuron.devices.board import claims
from pi_neuron.devices.board.gpio_chip import Chip, holder_of
from pi_neuron.devices.board.pwm_routes import LOW_UNTIL_START, find_route
from pi_neuron.devices.driver import Output
from pi_neuron.doctor.finding import Finding, failure


def pin_findings(config: Config, chip: Chip, sysfs: Path, ours: set[int]) -> Iterator[tuple[int, Finding]]:
    """Yield a finding for each pin in use. `ours` are the pins that this config's running daemon holds."""
    outputs = {pin: output for output in config.outputs.values() for pin in output.pins().values()}
    for pin, user in config.pin_users():
        if pin not in ours and (holder := holder_of(chip, pin)):
            remedy = (
                "stop that program (`sudo fuser -v /dev/gpiochip*` shows it) or take that overlay "
                "out of config.txt, or choose another pin"
            )
            yield pin, Finding("FAIL", user, f"GPIO{pin} is in use by {holder!r}", remedy)
        else:
            yield pin, _how_driven(user, pin, outputs.get(pin), sysfs, "held by the daemon" if pin in ours else "free")


def _how_driven(user: str, pin: int, output: Output | None, sysfs: Path, state: str) -> Finding:
    route = find_route(sysfs, pin)
    if route and route.shared_with:
        return failure(claims.shared_channel(route, pin), user)
    if output is None or (pwm := output.kernel_pwm_use) is None or pwm.pin != pin:
        return failure(claims.owned_by_pwm(pin), user) if route else Finding("ok", user, f"GPIO{pin} is {state}")
    if route:
        found = f"GPIO{pin} is {state}, on kernel PWM ({route.chip.name}, channel {route.channel})"
        if pwm.energised_by_low:
            return Finding("note", user, found, LOW_UNTIL_START)
        return Finding("ok", user, found)
    if pwm.required:
        return failure(claims.not_routed(pin), user)
    remedy = output.software_pwm_drawback
    return Finding("note" if remedy else "ok", user, f"GPIO{pin} is {state}, on software PWM", remedy)
