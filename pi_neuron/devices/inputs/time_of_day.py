"""Local time in hours. There is no reading until the clock is set, since a Pi boots with the time of its shutdown."""

import time
from contextlib import suppress
from typing import Self

from pydantic import Field, model_validator

from pi_neuron.devices.board.kernel import Kernel, SimulatedKernel
from pi_neuron.devices.driver import Reader
from pi_neuron.devices.sampled_input import SampledInput
from pi_neuron.errors import UnavailableError
from pi_neuron.validation import PositiveDuration

TIMESYNC = "run/systemd/timesync"
BATTERY_CLOCK = "sys/class/rtc/rtc0/since_epoch"
BATTERY_CLOCK_TOLERANCE = 60.0
YEAR_2025 = 1_735_689_600  # a clock chip that has lost its power starts long before


class TimeOfDayInput(SampledInput):
    every: PositiveDuration = 5.0
    unit: str | None = Field("h", max_length=32)

    @model_validator(mode="after")
    def _is_not_filtered(self) -> Self:
        self.refuse_options(["median", "smoothing"], "a filter would pass through noon at midnight")
        return self

    @property
    def part_range(self) -> tuple[float, float]:
        return 0.0, 24.0

    def reader(self, kernel: Kernel) -> Reader:
        vouched_for = False  # remembered, since the check is slow and the network may fail later

        def read() -> float:
            nonlocal vouched_for
            if not (_timesyncd_has_set(kernel) or (vouched_for := vouched_for or _is_set_otherwise(kernel))):
                advice = "connect to a network, or fit a clock with a battery; `timedatectl` shows the state"
                raise UnavailableError("the clock", "it has not been set since boot", advice)
            time.tzset()  # the zone may have been changed
            local = time.localtime(kernel.wall_time())
            return local.tm_hour + local.tm_min / 60 + local.tm_sec / 3600

        return read

    def emulate(self, kernel: SimulatedKernel, value: float | None) -> None:
        """The simulated clock stands still at the hour that it was given."""
        kernel.files = {} if value is None else {f"{TIMESYNC}/synchronized": ""}
        # In mid-January, far from a change of the clocks.
        kernel.stopped_clock = time.mktime((2025, 1, 15, 0, 0, round((value or 0) % 24 * 3600), 0, 0, -1))


def clock_is_set(kernel: Kernel) -> bool:
    """Whether the wall clock has been set since boot. It may block."""
    return _timesyncd_has_set(kernel) or _is_set_otherwise(kernel)


def _timesyncd_has_set(kernel: Kernel) -> bool:
    return "synchronized" in kernel.list(TIMESYNC)


def _is_set_otherwise(kernel: Kernel) -> bool:
    """Whether the clock was set from a battery-backed clock, or by a time service other than systemd's own."""
    with suppress(OSError):
        kept = int(kernel.read(BATTERY_CLOCK))
        if kept > YEAR_2025 and abs(kept - kernel.wall_time()) < BATTERY_CLOCK_TOLERANCE:
            return True
    return kernel.clock_is_synchronised()
