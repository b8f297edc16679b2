"""One channel of the kernel's PWM, through sysfs. It is never disabled, so it keeps its level after we exit."""

import errno
import os
import time
import weakref

from pi_neuron.devices.board.pwm_routes import Route
from pi_neuron.errors import UnavailableError

# udev gives a channel's files to the gpio group only some time after the export.
UDEV_PATIENCE = 2.0
_FILES = ("period", "duty_cycle", "polarity", "enable")


class KernelPwm:
    """Takes the pin's `state`, the share of time that it is high, as a gpiozero pin does.

    The polarity makes a duty of 0 the resting level. Every period allows that duty, so a change of period
    need not pass through the other level.
    """

    def __init__(self, route: Route, frequency: float, rests_high: bool, state: float) -> None:
        self._folder = route.chip / f"pwm{route.channel}"
        self._period = round(1e9 / frequency)
        self._rests_high = rests_high
        try:
            self._export(route)
            self._duty_file = os.open(self._folder / "duty_cycle", os.O_WRONLY)
            weakref.finalize(self, os.close, self._duty_file)
            self._start(state)
        except OSError as error:
            advice = (
                "add this user to the gpio group (sudo usermod -aG gpio $USER) and log in again"
                if isinstance(error, PermissionError)
                else "see `dmesg`; another driver may hold this channel"
            )
            raise UnavailableError(str(self._folder), str(error.strerror), advice) from None

    @property
    def state(self) -> float:
        return self._state

    @state.setter
    def state(self, high: float) -> None:
        os.pwrite(self._duty_file, b"%d\n" % round(self._period * (1 - high if self._rests_high else high)), 0)
        self._state = high

    def _export(self, route: Route) -> None:
        if not self._folder.exists():
            _write(route.chip / "export", route.channel)
        give_up = time.monotonic() + UDEV_PATIENCE
        while not all(os.access(self._folder / name, os.W_OK) for name in _FILES):
            if time.monotonic() > give_up:
                raise PermissionError(errno.EACCES, "permission denied")
            time.sleep(0.005)

    def _start(self, state: float) -> None:
        # The kernel refuses a duty above the period, and every other write while the period is 0.
        period = int((self._folder / "period").read_text())
        if period != self._period:
            if period:
                _write(self._folder / "duty_cycle", 0)
            _write(self._folder / "period", self._period)
        polarity = "inversed" if self._rests_high else "normal"
        if (self._folder / "polarity").read_text().strip() != polarity:
            _write(self._folder / "polarity", polarity)
        self.state = state
        _write(self._folder / "enable", 1)


def _write(path: os.PathLike[str], value: object) -> None:
    file = os.open(path, os.O_WRONLY)
    try:
        os.pwrite(file, f"{value}\n".encode(), 0)
    finally:
        os.close(file)
