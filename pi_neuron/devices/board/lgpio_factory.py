"""gpiozero's lgpio back end, changed so that an output never glitches.

As it ships, it drives a pin low on claiming it, floats it on closing it, and cuts PWM to whole percent.
Importing this module imports lgpio, so use it only through `lgpio_pins.open_factory`.
"""

import contextlib
from collections.abc import Callable
from typing import Any

import lgpio
from gpiozero import Device, exc
from gpiozero.pins.lgpio import LGPIOFactory, LGPIOPin
from gpiozero.pins.local import LocalPiFactory, LocalPiPin

from pi_neuron.devices.board.gpio_chip import HEADER_CHIPS, Chip
from pi_neuron.errors import UnavailableError

_PULLS = {"up": lgpio.SET_PULL_UP, "down": lgpio.SET_PULL_DOWN, "floating": lgpio.SET_PULL_NONE}
_SLOWEST_HZ, _FASTEST_HZ = 0.1, 10_000


class HeaderFactory(LGPIOFactory):  # type: ignore[misc]
    def __init__(self, chip: Chip) -> None:
        # LGPIOFactory's constructor is skipped: in gpiozero 2.0.1 it ignores the chip that it is given.
        LocalPiFactory.__init__(self)
        self.pin_class = SteadyPin
        self.pulsing: list[SteadyPin] = []  # the pins known to lgpio's PWM thread, oldest first
        self._chip, self._label = chip
        try:
            self._handle = lgpio.gpiochip_open(chip.number)
        except lgpio.error as error:
            raise UnavailableError(
                f"/dev/gpiochip{chip.number}", error.value, "this user must be able to read and write it"
            ) from error
        # gpiozero's software SPI asks for the default factory whichever it is given, and would open a
        # second back end. The default is also closed at exit, so PWM does not freeze in mid-pulse.
        Device.pin_factory = self

    def close(self) -> None:
        super().close()
        if Device.pin_factory is self:
            Device.pin_factory = None

    def _get_revision(self) -> int:
        try:
            return int(super()._get_revision())
        except exc.PinUnknownPi:
            # Not every boot loader passes the revision on, and the chip is enough to know the header.
            return HEADER_CHIPS[self._label]


class SteadyPin(LGPIOPin):  # type: ignore[misc]
    """A pin that changes only when it is told to.

    The level that an output is claimed with is its resting level, where it stays if its PWM is ended.
    lgpio is told to call that level 0, because 0 is what its PWM thread writes last in each cycle.
    """

    def __init__(self, factory: HeaderFactory, info: Any) -> None:
        # LGPIOPin's constructor is skipped: it claims the pin as a floating input.
        LocalPiPin.__init__(self, factory, info)
        self._handle = factory._handle
        self._bounce = None
        self._callback: Any = None
        self._edges = lgpio.BOTH_EDGES
        self._pull: str | None = None  # set while the pin is an input
        self._rest: bool | None = None  # set while the pin is an output
        self._frequency: float | None = None
        self._duty = 0.0
        self._pulse: tuple[int, int] | None = None  # what the PWM thread repeats: microseconds of 1, of 0

    def close(self) -> None:
        """Leaves an output driven and an input pulled. Closing the factory releases the line."""
        self.when_changed = None
        self.frequency = None

    def _claim(self, claim: Callable[..., int], *arguments: int) -> None:
        try:
            claim(self._handle, self._number, *arguments)
        except lgpio.error as error:
            raise self._refusal(error.value) from error

    def _refusal(self, reason: str) -> UnavailableError:
        holder = lgpio.gpio_get_line_info(self._handle, self._number)[4]
        if not holder:
            return UnavailableError(
                repr(self), f"the kernel refused it ({reason})", "see `dmesg`, or choose another pin"
            )
        if holder == "lg":  # the name that lgpio gives to every claim
            return UnavailableError(
                repr(self),
                "in use by another program on lgpio ('lg'), perhaps another pi-neuron",
                "stop that program (`sudo fuser -v /dev/gpiochip*` shows it), or choose another pin",
            )
        return UnavailableError(
            repr(self),
            f"in use by {holder!r}",
            "stop that program or take that overlay out of config.txt, or choose another pin",
        )

    def _get_function(self) -> str:
        return "input" if self._rest is None else "output"

    def _set_function(self, value: str) -> None:
        if value == "input":
            self.input_with_pull(self.pull if self._pull else self.info.pull or "floating")
        elif value != "output":
            raise exc.PinInvalidFunction(f"invalid function {value!r} for pin {self!r}")
        elif self._rest is None:
            self.output_with_state(False)

    # Inputs

    def input_with_pull(self, pull: str) -> None:
        if pull not in _PULLS:
            raise exc.PinInvalidPull(f"invalid pull {pull!r} for pin {self!r}")
        if self.info.pull not in (pull, ""):
            raise exc.PinFixedPull(f"{self!r} has a physical pull-{self.info.pull} resistor")
        if pull == self._pull:
            return
        # lgpio ignores a second claim of the same kind, and refuses to free a line that it does not hold.
        with contextlib.suppress(lgpio.error):
            lgpio.gpio_free(self._handle, self._number)
        if self._pulse:
            self.factory.pulsing.remove(self)
        self._pull = self._rest = self._frequency = self._pulse = None
        if self._callback:
            self._claim(lgpio.gpio_claim_alert, self._edges, _PULLS[pull])
        else:
            self._claim(lgpio.gpio_claim_input, _PULLS[pull])
        self._pull = pull

    def _get_pull(self) -> str:
        return self._pull or "floating"

    def _set_pull(self, value: str) -> None:
        if self._rest is not None:
            raise exc.PinFixedPull(f"cannot set pull on non-input pin {self!r}")
        self.input_with_pull(value)

    def _enable_event_detect(self) -> None:
        self.function = "input"
        self._callback = lgpio.callback(self._handle, self._number, self._edges, self._report_edge)
        self._claim(lgpio.gpio_claim_alert, self._edges, _PULLS[self.pull])

    def _disable_event_detect(self) -> None:
        # The alert stays claimed: when its newest alert is freed, lgpio stops watching all the others.
        self._callback.cancel()
        self._callback = None

    def _report_edge(self, chip: int, line: int, level: int, nanoseconds: int) -> None:
        if level != lgpio.TIMEOUT and (listener := self.when_changed):
            listener(nanoseconds / 1e9, level)

    # Outputs

    def output_with_state(self, state: float) -> None:
        if self._rest is not None:
            self.state = state
            return
        high = state >= 0.5
        self._claim(lgpio.gpio_claim_output, 0, lgpio.SET_ACTIVE_LOW if high else 0)
        self._pull, self._rest = None, high

    def _get_state(self) -> float:
        if self._frequency:
            return self._duty
        return bool(lgpio.gpio_read(self._handle, self._number)) != bool(self._rest)

    def _set_state(self, value: float) -> None:
        if self._rest is None:
            raise exc.PinSetInput(f"cannot set state of pin {self!r}")
        if not self._frequency:
            self._hold(bool(value) != self._rest)
            return
        if not 0 <= value <= 1:
            raise exc.PinInvalidState(f"invalid state {value!r} for pin {self!r}")
        self._duty = value
        period = round(1e6 / self._frequency)
        active = round(period * (1 - value if self._rest else value))
        if 0 < active < period:
            self._repeat(active, period - active)
        else:
            self._hold(active > 0)

    def _get_frequency(self) -> float | None:
        return self._frequency

    def _set_frequency(self, value: float | None) -> None:
        if not value:
            if self._frequency and 0 < self._duty < 1:
                self._hold(False)
            self._frequency = None
            return
        if self._rest is None:
            raise exc.PinPWMFixedValue(f"cannot start PWM on pin {self!r}")
        if not _SLOWEST_HZ <= value <= _FASTEST_HZ:
            raise exc.PinPWMUnsupported(f"PWM on {self!r} runs at {_SLOWEST_HZ} to {_FASTEST_HZ} Hz")
        self._duty, self._frequency = float(self.state), value
        if self._pulse:
            self.state = self._duty

    def _repeat(self, active: int, resting: int) -> None:
        """Repeat a pulse from the next cycle on. lgpio replaces a queued endless pulse, so none pile up."""
        if (active, resting) != self._pulse:
            lgpio.tx_pulse(self._handle, self._number, active, resting)
            if not self._pulse:
                self.factory.pulsing.append(self)
            self._pulse = active, resting

    def _hold(self, active: bool) -> None:
        """Set a steady level at once. `active` is the opposite of the resting level."""
        if self._pulse:
            pulsing = self.factory.pulsing
            if self is pulsing[-1] and len(pulsing) > 1:
                # When lgpio 0.2.2 drops its newest pulse it stalls the others for 20 ms, and now and then
                # for ever. So keep it running at 0 or 100%. The present cycle can only write the resting level.
                period = sum(self._pulse)
                self._repeat(period * active, period * (not active))
            else:
                # Stopping takes the PWM thread's lock, so that thread writes nothing afterwards.
                lgpio.tx_pulse(self._handle, self._number, 0, 0)
                pulsing.remove(self)
                self._pulse = None
        lgpio.gpio_write(self._handle, self._number, active)
