"""Taking a pin: from the GPIO chip, or from the PWM block where that owns it."""

from typing import Any, Protocol

from pi_neuron.devices.board.board import Board
from pi_neuron.devices.board.kernel_pwm import KernelPwm
from pi_neuron.devices.board.pwm_routes import PWM_FUNCTION, Route, find_route, overlay_line
from pi_neuron.errors import UnavailableError


class Line(Protocol):
    """A claimed pin."""

    state: float  # the electrical level; for PWM, the share of time that it is high


def sensor_pin(board: Board, pin: int) -> Any:
    """Return a pin for an input's driver to claim. A pin that belongs to kernel PWM is refused, as in `claim_gpio`."""
    if not board.simulated and find_route(board.sysfs, pin):
        raise owned_by_pwm(pin)
    return board.factory.pin(pin)


def claim_gpio(board: Board, pin: int, level: int) -> Any:
    """Claim an output at a level. A kernel PWM pin is refused, since the claim would disable its PWM until a reboot."""
    if not board.simulated and (route := find_route(board.sysfs, pin)):
        _require_own_channel(route, pin)
        KernelPwm(route, 1000, bool(level), level)  # set the safe level before refusing
        raise owned_by_pwm(pin)
    line = board.factory.pin(pin)
    line.output_with_state(level)
    return line


def claim_pwm(board: Board, pin: int, frequency: float, hardware: bool | None, rest: int, state: float) -> Line:
    """Start at `state`. Kernel PWM keeps it when the board is closed; software PWM falls back to the level `rest`."""
    line: Any
    if hardware is not False:
        if board.simulated and pin in PWM_FUNCTION:
            line = board.factory.pin(pin)
            line.output_with_state(state)
            return line  # type: ignore[no-any-return]
        if not board.simulated and (route := find_route(board.sysfs, pin)):
            _require_own_channel(route, pin)
            return KernelPwm(route, frequency, bool(rest), state)
    line = claim_gpio(board, pin, rest)
    if hardware:
        raise not_routed(pin)  # with the pin at rest
    line.frequency = frequency
    line.state = state
    return line  # type: ignore[no-any-return]


def owned_by_pwm(pin: int) -> UnavailableError:
    advice = "take it out of the pwm overlay in config.txt and reboot, or choose another pin"
    return UnavailableError(f"GPIO{pin}", "it belongs to the kernel's PWM, and is wanted as a GPIO", advice)


def not_routed(pin: int) -> UnavailableError:
    advice = f"add `{overlay_line([pin])}` to config.txt and reboot (for two pins, see `pi-neuron doctor`)"
    return UnavailableError(f"GPIO{pin}", "hardware = true, but the kernel's PWM does not reach this pin", advice)


def shared_channel(route: Route, pin: int) -> UnavailableError:
    found = f"it shares PWM channel {route.channel} with GPIO{route.shared_with[0]}, so both would carry one signal"
    return UnavailableError(f"GPIO{pin}", found, "in config.txt, pair GPIO12 or 18 with GPIO13 or 19, and reboot")


def _require_own_channel(route: Route, pin: int) -> None:
    if route.shared_with:
        raise shared_channel(route, pin)
