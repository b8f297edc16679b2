"""gpiozero's mock pins, made to run for ever and to keep a trace of the outputs."""

import os
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from gpiozero.pins.mock import MockFactory, MockPWMPin

from pi_neuron.devices.header import REVISION
from pi_neuron.errors import InvalidError


class SimulatedPin(MockPWMPin):  # type: ignore[misc]
    """As on a Pi, the claim carries the level, and the level outlasts the process."""

    _state: float

    def __init__(self, factory: "SimulatedFactory", info: Any) -> None:
        super().__init__(factory, info)
        self._bcm = info.name.removeprefix("GPIO")
        self._trace = factory.trace
        self._pwm_frequency: float | None = None
        self._part: Callable[[float], None] | None = None

    def connect(self, part: Callable[[float], None]) -> None:
        """Tell a simulated sensor of each level on this pin, which is then no load to trace."""
        self._part, self._trace = part, None

    def pulse(self, rises_at: float, falls_at: float) -> None:
        """Deliver a pulse now, with the stamps that the kernel would have given its edges."""
        if listener := self.when_changed:
            if self._edges != "falling":
                listener(rises_at, 1)
            if self._edges != "rising":
                listener(falls_at, 0)

    def output_with_state(self, state: float) -> None:
        self._function = "output"
        self._state = self._rest = float(state)
        self._record()

    def close(self) -> None:
        self.when_changed = None
        if self._pwm_frequency and 0 < self._state < 1:
            self._change_state(self._rest)  # software PWM ends with its process

    def _get_frequency(self) -> float | None:
        return self._pwm_frequency

    def _set_frequency(self, value: float | None) -> None:
        self._pwm_frequency = value

    def _change_state(self, value: float) -> bool:
        # The mock would also append to a list of states that grows without limit.
        if self._state == value:
            return False
        self._state = value
        self._last_change = time.monotonic()
        if self._trace is not None and self._function == "output":
            self._record()
        if self._part:
            self._part(value)
        return True

    def _record(self) -> None:
        if self._trace is not None:
            with suppress(OSError):  # a full disk must not stop control
                os.write(self._trace, f"{time.monotonic():.6f},{self._bcm},{self._state:.9g}\n".encode())


class SimulatedFactory(MockFactory):  # type: ignore[misc]
    def __init__(self, trace: Path | None = None) -> None:
        super().__init__(revision=REVISION, pin_class=SimulatedPin)
        try:
            self.trace = os.open(trace, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o666) if trace else None
        except OSError as error:
            raise InvalidError(f"--trace {trace}", str(error.strerror), "name a file that can be written") from None

    def close(self) -> None:
        super().close()
        if self.trace is not None:
            os.close(self.trace)
            self.trace = None
