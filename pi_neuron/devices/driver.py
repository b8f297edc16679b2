"""The base classes of all drivers.

A driver is a set of options that can open itself on a board. Other packages learn about it through the properties and
methods here, never by testing its type. Options share a namespace with these, so their names avoid likely options.
"""

import math
from collections.abc import Callable, Collection, Iterable
from typing import ClassVar, Literal, NamedTuple, Protocol, Self

from pydantic import Field, model_validator

from pi_neuron.devices.board.board import Board
from pi_neuron.devices.board.kernel import Kernel
from pi_neuron.devices.calibration import CalibrationPoints, along
from pi_neuron.devices.drawing import Drawing
from pi_neuron.devices.programme import Programme
from pi_neuron.errors import InvalidError, PiNeuronError
from pi_neuron.validation import Duration, PositiveDuration, Range, Strict

# Delivers one reading, or the reason why there is none. It may be called from any thread, and never blocks.
Report = Callable[[float | PiNeuronError], None]
# Makes the simulated part measure a value, or unplugs it with None.
Stimulus = Callable[[float | None], None]
# Takes one reading, or raises. It may block.
Reader = Callable[[], float]

CONDITIONING = ("calibration", "median", "smoothing")


class Sampling(NamedTuple):
    """How to read a sensor whose reading may block."""

    reader: Callable[[Kernel], Reader]
    every: float  # seconds


class Subscription(NamedTuple):
    """The MQTT topic that feeds an input."""

    topic: str
    field: str | None  # where the value is, in a JSON message
    sender_retains: bool


class KernelPwmUse(NamedTuple):
    """How an output uses the kernel's PWM, when an overlay routes that to its pin."""

    pin: int
    required: bool  # if not, software PWM takes over when the pin is not routed
    energised_by_low: bool  # the load is on while the pin is low, as it is from boot


class Driver(Strict):
    """What inputs and outputs have in common."""

    type: str
    unit: str | None = Field(None, max_length=32)
    # What is connected to the pin or channel, if the type does not say. Only `pi-neuron wiring` reads it.
    part: Literal["led", "load", "ssr", "button", "potentiometer", "ldr", "thermistor", "module"] | None = None

    is_rate_of_change: ClassVar[bool] = False  # its value is how fast a quantity changes, not the quantity

    @classmethod
    def __pydantic_init_subclass__(cls, **kwargs: object) -> None:
        # A property would hide an option of the same name, and the config's value would be ignored.
        for option in cls.model_fields:
            if isinstance(getattr(cls, option, None), property):
                found = f"the option {option} of the driver {cls.__name__} has the name of a property"
                raise InvalidError("type", found, "rename the option in the driver and in the config")

    def pins(self) -> dict[str, int]:
        """The pins that this part alone may use, by the option that names each."""
        return {}

    def bus_pins(self) -> dict[str, int]:
        """The pins that it shares with other parts on a bus, by their role there, such as "SPI0 SCLK"."""
        return {}

    def spare_bus_pins(self) -> dict[str, int]:
        """The pins that the kernel takes for its bus although this part is not wired to them, by their role."""
        return {}

    def boot_lines(self) -> list[str]:
        """The lines that it needs in the Pi's config.txt. Lines that must stay together are one item."""
        return []

    def check_conflicts(self, parts: Collection["Driver"]) -> None:
        """Raise an InvalidError for an option that cannot work with the config's parts, which include this one.

        Two parts on one pin are refused without this.
        """

    def config_advice(self) -> list[str]:
        """Warnings about options that are valid but may not do what their author expects."""
        return []

    def wiring_drawing(self) -> Drawing:
        """The circuit that `pi-neuron wiring` draws for it."""
        return Drawing()

    def refuse_options(self, options: Iterable[str], because: str) -> None:
        """Raise an InvalidError if the config sets any of these options."""
        for option in options:
            if option in self.model_fields_set:
                raise InvalidError(option, because, "remove it")


class Source:
    """An open input. The loop keeps it alive, since gpiozero holds its callbacks only weakly."""

    due = math.inf  # the monotonic time at which it wants `act`

    def act(self, now: float) -> None:
        """Do timed work, and set `due` again. Called on the loop's thread; must not wait."""

    def poll(self) -> None:
        """Called on the loop's thread a few times a second; must not wait."""

    def refresh(self) -> None:
        """Read the simulated part now, since it has just been set."""


class Input(Driver):
    """A value that the network and the guards can read."""

    valid: Range | None = None
    max_age: PositiveDuration | None = None
    fallback: float | None = None
    calibration: CalibrationPoints | None = None
    median: int = Field(1, ge=1, le=101)
    smoothing: Duration = 0.0

    settable: ClassVar[bool] = False  # a request sets it, on real hardware too
    switched: ClassVar[bool] = False  # reads 0 or 1, and each change wakes the loop
    repeats_source: ClassVar[bool] = False  # a derived input that only gives values which its source has had

    def open(self, board: Board, report: Report) -> Source:
        """Claim the pins, and start to pass readings to `report`."""
        return Source()

    def simulate(self, board: Board) -> Stimulus | None:
        """Put the part on a simulated board, with a valid reading. Called before `open`."""
        return None

    @property
    def part_range(self) -> tuple[float, float] | None:
        """What the part can measure, before calibration: the default for `valid`."""
        return None

    @property
    def valid_range(self) -> tuple[float, float] | None:
        """The range of valid readings, after calibration."""
        if self.valid or not self.part_range:
            return self.valid
        low, high = sorted(map(self.calibrated, self.part_range))
        return low, high

    @property
    def typical_value(self) -> float:
        """An ordinary reading, before calibration."""
        return sum(self.part_range or ()) / 2

    @property
    def first_simulated_value(self) -> float:
        if self.valid and not self.accepts(self.calibrated(self.typical_value)):
            low, high = sorted(map(self.uncalibrated, self.valid))
            least, most = self.part_range or (low, high)
            return (max(low, least) + min(high, most)) / 2
        return self.typical_value

    @property
    def settle_time(self) -> float:
        """How long a new level of a switched input must last to count."""
        return 0.0

    @property
    def reading_interval(self) -> float | None:
        """The seconds between readings, for a sensor that is read at intervals."""
        return None

    @property
    def background_sampling(self) -> Sampling | None:
        """How the sensors' process reads it. None for an input that the loop reads itself."""
        return None

    @property
    def mqtt_subscription(self) -> Subscription | None:
        """The MQTT topic that it follows, if any."""
        return None

    @property
    def is_setting(self) -> bool:
        """Whether it is a set-point, which never expires and is kept across restarts."""
        return self.setting_initial is not None

    @property
    def setting_initial(self) -> float | None:
        """A setting's value until someone changes it. None for every input that is not a setting."""
        return None

    @property
    def setting_programme(self) -> Programme | None:
        """The weekly programme that a setting follows, if it has one."""
        return None

    @property
    def derived_from(self) -> str | None:
        """The name of the input or output that this input is computed from, if it is computed."""
        return None

    @property
    def derived_delay(self) -> float:
        """How many seconds a derived input looks back."""
        return 0.0

    def combine(self, present: float, past: float) -> float:
        """Compute a derived input from its source's value now and its value `derived_delay` seconds ago."""
        raise NotImplementedError

    def calibrated(self, raw: float) -> float:
        return along(self.calibration, raw) if self.calibration else raw

    def uncalibrated(self, value: float) -> float:
        return along(sorted((y, x) for x, y in self.calibration), value) if self.calibration else value

    def accepts(self, value: float) -> bool:
        valid = self.valid_range
        return valid is None or valid[0] <= value <= valid[1]

    def require_valid(self, option: str, value: float) -> None:
        if (valid := self.valid_range) and not self.accepts(value):
            raise InvalidError(option, f"found {value:g}", f"the valid range is {valid[0]:g} to {valid[1]:g}")

    def require_reading(self, name: str, value: float | None) -> None:
        """Refuse a value that this input could never have. None stands for no reading."""
        if self.derived_from:
            raise InvalidError(name, f"it is worked out from {self.derived_from}", "give that instead")
        if value is None:
            if self.is_setting:
                raise InvalidError(name, "found no value", "a setting needs a number")
        elif self.switched and value not in (0, 1):
            raise InvalidError(name, f"found {value:g}", f"a {self.type} input is 0 or 1")
        elif self.is_setting:
            self.require_valid(name, value)

    def derive(self, **defaults: object) -> None:
        """For a validator: fill in the defaults that depend on other options."""
        self.__dict__.update({name: value for name, value in defaults.items() if name not in self.model_fields_set})

    @model_validator(mode="after")
    def _options_suit_the_reading(self) -> Self:
        if self.fallback is not None:
            self.require_valid("fallback", self.fallback)
        if self.switched:
            self.refuse_options((*CONDITIONING, "valid"), f"a {self.type} input reads only 0 or 1")
        return self


class Writer(Protocol):
    """An open output."""

    def write(self, value: float) -> None:
        """Apply a logical value. Called on the loop's thread at each change; must not wait."""


class Output(Driver):
    """A value that the network proposes and the guards decide."""

    safe: float = 0.0
    min_on: Duration = 0.0
    min_off: Duration = 0.0
    max_on: PositiveDuration | None = None
    needs: list[str] | None = None
    max_override: PositiveDuration = 3600.0
    override_on_fault: bool = False

    span: ClassVar[tuple[float, float]] = (0.0, 1.0)
    is_soft_sensor: ClassVar[bool] = False  # it drives nothing, and its value is only published

    def open(self, board: Board) -> Writer:
        """Claim the pins and set them to the safe value in the same call, so that they never glitch."""
        raise NotImplementedError

    def safe_levels(self) -> dict[int, int]:
        """The steady electrical level of each pin in the safe state."""
        return {}

    @property
    def zero_is_off(self) -> bool:
        """Whether 0 means off, as timers, interlocks and the deadband assume."""
        return True

    @property
    def pulse_period(self) -> float | None:
        """If set, the pin is written 0 or 1, on for the value's share of about this many seconds."""
        return None

    @property
    def switch_thresholds(self) -> tuple[float, float] | None:
        """`off_below` and `on_above` for an on/off output. None for a continuous one."""
        return None

    @property
    def range_within_limits(self) -> tuple[float, float]:
        """The output's `limits`, or its whole span if it has none."""
        return self.stated_limits or self.span

    @property
    def stated_limits(self) -> tuple[float, float] | None:
        """The `limits` option, if the output has one and it is set."""
        return None

    @property
    def stated_slew(self) -> float | None:
        """The most that the value may change in a second, if that is limited."""
        return None

    @property
    def stated_deadband(self) -> float | None:
        """The `deadband` option, if the output has one and it is set."""
        return None

    @property
    def kernel_pwm_use(self) -> KernelPwmUse | None:
        """How it uses the kernel's PWM. None if it never does."""
        return None

    @property
    def software_pwm_drawback(self) -> str:
        """What goes wrong on software PWM, and the remedy. Empty if nothing does, or if the config chose it."""
        return ""

    def require_possible(self, option: str, value: float) -> None:
        """Raise an InvalidError if the output cannot take this value."""
        low, high = self.span
        if not low <= value <= high:
            raise InvalidError(option, f"found {value:g}", f"a {self.type} output goes from {low:g} to {high:g}")

    def override_length(self, name: str, value: float, seconds: float | None) -> float:
        """Check an override, and return how long it lasts. The default is the longest allowed."""
        self.require_possible("value", value)
        if seconds is not None and not 0 < seconds <= self.max_override:
            raise InvalidError("for", f"found {seconds:g}s", f"max_override of {name} is {self.max_override:g}s")
        return seconds or self.max_override

    @model_validator(mode="after")
    def _times_agree(self) -> Self:
        self.require_possible("safe", self.safe)
        if self.max_on is not None and not self.min_off:
            raise InvalidError("max_on", "min_off is zero", "set min_off to the rest that follows max_on")
        if self.max_on is not None and self.min_on > self.max_on:
            raise InvalidError("max_on", f"it is shorter than min_on ({self.min_on:g}s)", "shorten min_on")
        return self


class SwitchedOutput(Output):
    """An output that is on or off."""

    on_above: float = 0.5
    off_below: float = 0.5

    @property
    def switch_thresholds(self) -> tuple[float, float]:
        return self.off_below, self.on_above

    def require_possible(self, option: str, value: float) -> None:
        if value not in (0, 1):
            raise InvalidError(option, f"found {value:g}", f"a {self.type} output is 0 or 1")

    @model_validator(mode="after")
    def _thresholds_agree(self) -> Self:
        if self.off_below > self.on_above:
            found = f"{self.off_below:g} is above on_above ({self.on_above:g})"
            raise InvalidError("off_below", found, "set both, with off_below the lower")
        return self


class ContinuousOutput(Output):
    """An output that takes any value in its span."""

    limits: Range | None = None
    deadband: float | None = Field(None, ge=0)
    slew: float | None = Field(None, gt=0)

    @property
    def stated_limits(self) -> tuple[float, float] | None:
        return self.limits

    @property
    def stated_slew(self) -> float | None:
        return self.slew

    @property
    def stated_deadband(self) -> float | None:
        return self.deadband

    @model_validator(mode="after")
    def _limits_agree(self) -> Self:
        for end in self.limits or ():
            self.require_possible("limits", end)
        reach = max(map(abs, self.range_within_limits))
        if self.deadband and self.deadband > reach:
            raise InvalidError("deadband", f"{self.deadband:g} covers the whole range", f"keep it below {reach:g}")
        return self
