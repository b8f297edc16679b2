"""A dimmed LED, a fan or anything else that follows a duty cycle."""

from typing import Self

from pydantic import Field, model_validator

from pi_neuron.devices.board.board import Board
from pi_neuron.devices.board.claims import Line, claim_pwm
from pi_neuron.devices.board.pwm_routes import LOW_UNTIL_START, PWM_FUNCTION, overlay_line
from pi_neuron.devices.driver import ContinuousOutput, KernelPwmUse, Writer
from pi_neuron.devices.outputs.digital import OnOnePin, PinWriter
from pi_neuron.errors import InvalidError

FASTEST_IN_SOFTWARE = 10_000  # what lgpio accepts
# The PWM block may finish its cycle before it takes a new duty, which must not hold up the safe value.
SLOWEST_IN_KERNEL = 10
USE_HARDWARE = "set hardware = true, on GPIO12, 13, 18 or 19"


class Modulated(ContinuousOutput):
    """An output with a pin that kernel PWM or software may pulse."""

    frequency: float = Field(100.0, ge=0.1, le=1_000_000)
    hardware: bool | None = None  # None uses kernel PWM if an overlay routes it to the pin, and software PWM if not

    @property
    def modulated_pin(self) -> int | None:
        raise NotImplementedError

    @property
    def kernel_pin(self) -> int | None:
        """The pin that uses kernel PWM if an overlay routes it there."""
        allowed = self.hardware is not False and self.frequency >= SLOWEST_IN_KERNEL
        return self.modulated_pin if allowed and self.modulated_pin in PWM_FUNCTION else None

    @property
    def energised_by_low(self) -> bool:
        """Whether a low pin turns the load on. The PWM block holds its pins low from boot until they are set."""
        return False

    @property
    def kernel_pwm_use(self) -> KernelPwmUse | None:
        pin = self.kernel_pin
        return None if pin is None else KernelPwmUse(pin, bool(self.hardware), self.energised_by_low)

    def config_advice(self) -> list[str]:
        advice = [f"on software PWM, {self.software_pwm_drawback}."] if self.software_pwm_drawback else []
        if self.part == "ssr":
            advice.append('a solid-state relay for AC switches only whole half-cycles: use type = "slow_pwm".')
        if self.kernel_pin and self.energised_by_low:
            advice.append(f"if an overlay gives GPIO{self.kernel_pin} to kernel PWM, {LOW_UNTIL_START}.")
        return advice

    def boot_lines(self) -> list[str]:
        return [overlay_line([self.kernel_pin])] if self.hardware and self.kernel_pin else []

    def modulate(self, board: Board, pin: int, rest: int, state: float) -> Line:
        return claim_pwm(board, pin, self.frequency, self.hardware if pin == self.kernel_pin else False, rest, state)

    @model_validator(mode="after")
    def _pulses_are_possible(self) -> Self:
        if self.hardware and self.modulated_pin not in PWM_FUNCTION:
            found = f"GPIO{self.modulated_pin} has no kernel PWM"
            if self.modulated_pin is None:
                found = "kernel PWM is only for an enable pin"
            raise InvalidError("hardware", found, "use GPIO12, 13, 18 or 19, or remove it")
        if self.hardware and self.frequency < SLOWEST_IN_KERNEL:
            advice = f"kernel PWM needs {SLOWEST_IN_KERNEL} Hz or more to go safe in time"
            raise InvalidError("frequency", f"found {self.frequency:g}", advice)
        if not self.hardware and self.frequency > FASTEST_IN_SOFTWARE:
            advice = f"software PWM goes up to {FASTEST_IN_SOFTWARE} Hz: {USE_HARDWARE}"
            raise InvalidError("frequency", f"found {self.frequency:g}", advice)
        return self


class PwmOutput(OnOnePin, Modulated):
    @property
    def modulated_pin(self) -> int:
        return self.pin

    @property
    def energised_by_low(self) -> bool:
        return self.active_low and self.safe < 1

    @model_validator(mode="after")
    def _safe_outlasts_the_process(self) -> Self:
        if self.safe not in (0, 1) and not self.hardware:
            advice = f"software PWM ends with its process: use 0 or 1, or {USE_HARDWARE}"
            raise InvalidError("safe", f"found {self.safe:g}", advice)
        return self

    def open(self, board: Board) -> Writer:
        state = 1.0 - self.safe if self.active_low else self.safe
        return PinWriter(self.modulate(board, self.pin, self.safe_levels()[self.pin], state), self.active_low)
