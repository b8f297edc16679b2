"""Sensors that are asked for a reading at intervals, and may take their time to answer."""

from functools import partial
from typing import ClassVar, Self

from pydantic import model_validator

from pi_neuron.devices.board.board import Board
from pi_neuron.devices.board.kernel import Kernel, SimulatedKernel
from pi_neuron.devices.driver import Input, Reader, Report, Sampling, Source, Stimulus
from pi_neuron.errors import InvalidError, PiNeuronError, UnavailableError
from pi_neuron.validation import PositiveDuration

SHORTEST_EVERY = 0.002
MISSES_BEFORE_FAULT = 5
_STAND_IN = "stand-in"


class PeriodicInput(Input):
    every: PositiveDuration = 1.0

    least_max_age: ClassVar[float] = 1.0  # the default is never shorter, however short `every` is

    @property
    def reading_interval(self) -> float:
        return self.every

    @property
    def usual_every(self) -> float:
        """The default for `every`, where it depends on other options."""
        return self.every

    @model_validator(mode="after")
    def _max_age_follows_every(self) -> Self:
        self.derive(every=self.usual_every)
        if self.every < SHORTEST_EVERY:
            raise InvalidError("every", f"found {self.every:g}s", f"the shortest is {SHORTEST_EVERY * 1000:g}ms")
        if self.max_age is None or "max_age" not in self.model_fields_set:
            self.derive(max_age=max(MISSES_BEFORE_FAULT * self.every, self.least_max_age))
        elif self.max_age <= self.every:
            found = f"{self.max_age:g}s runs out between two readings, which come every {self.every:g}s"
            raise InvalidError("max_age", found, "lengthen max_age, or shorten every")
        return self


class SampledInput(PeriodicInput):
    """On a real board it is read in the sensors' process, on a thread of its own."""

    @property
    def background_sampling(self) -> Sampling:
        return Sampling(self.reader, self.every)

    def reader(self, kernel: Kernel) -> Reader:
        """Return a function that takes one reading.

        This call must not fail or block. Look for the part at each reading, so that it can be plugged in later.
        """
        raise NotImplementedError

    def emulate(self, kernel: SimulatedKernel, value: float | None) -> None:
        """Fill the simulated kernel with the files that show `value`. None means that the part is unplugged.

        If a driver leaves this out, a simulation uses the value directly and does not run the driver's reader.
        """
        kernel.files = {} if value is None else {_STAND_IN: repr(value)}

    def simulate(self, board: Board) -> Stimulus:
        kernel = board.shared[id(self)] = SimulatedKernel()
        self.emulate(kernel, self.first_simulated_value)
        return partial(self.emulate, kernel)

    def open(self, board: Board, report: Report) -> Source:
        if not board.simulated:
            return Source()
        kernel = board.shared[id(self)]
        if type(self).emulate is SampledInput.emulate:
            return _InLoop(lambda: float(kernel.read(_STAND_IN)), self.every, report)
        return _InLoop(self.reader(kernel), self.every, report)


def attempt(read: Reader) -> float | PiNeuronError:
    """Return a reading, or the reason why there is none. It never raises, so the sampling thread lives on."""
    try:
        return float(read())
    except PiNeuronError as error:
        return error
    except PermissionError as error:
        advice = "add this user to the group that owns it (`ls -l` shows which), and log in again"
        return UnavailableError(str(error.filename or "the sensor"), "permission denied", advice)
    except OSError as error:
        found = f"no answer ({error.strerror or error})"
        return UnavailableError(str(error.filename or "the sensor"), found, "check its wiring and power")
    except Exception as error:
        return UnavailableError("the driver", f"{type(error).__name__}: {error}", "check the part's wiring and type")


class _InLoop(Source):
    def __init__(self, read: Reader, every: float, report: Report) -> None:
        self._read, self._every, self._report = read, every, report
        self.due = 0.0

    def act(self, now: float) -> None:
        self.due = now + self._every
        self.refresh()

    def refresh(self) -> None:
        reading = attempt(self._read)
        if isinstance(reading, PiNeuronError):  # the driver's remedy is for a real board
            reading = UnavailableError(reading.where, reading.found, "it is simulated: give it a value to plug it in")
        self._report(reading)
