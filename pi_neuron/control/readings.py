"""From drivers' reports to the values that control sees: filtered, debounced and no older than allowed."""

from collections import deque
from collections.abc import Callable, Sequence
from math import isnan, nan

from pi_neuron.control.debouncer import Debouncer
from pi_neuron.control.filters import Filters
from pi_neuron.devices.driver import Input
from pi_neuron.errors import PiNeuronError
from pi_neuron.timing import NEVER, TickGrid

BACKLOG = 4096

Reported = tuple[int, float | PiNeuronError, float]  # (input, value or why there is none, time)
# Called with an input's index and the cause of its fault, or with None for the cause when it recovers.
OnFault = Callable[[int, str | None], None]


class Readings:
    """`values` holds each input's present value in the config's order, or NaN while it is faulted."""

    def __init__(self, inputs: Sequence[Input], ticks: TickGrid, on_fault: OnFault) -> None:
        self.ticks = ticks  # the ticks on which to step while smoothing has not settled
        self.unwatched: set[int] = set()  # inputs that only a model with a period reads, whose smoothing needs no steps
        self._on_fault = on_fault
        self._filters = [Filters(part) for part in inputs]
        self._smoothed = [
            (index, filters.low_pass)
            for index, filters in enumerate(self._filters)
            if filters.low_pass and inputs[index].derived_from is None
        ]
        self._debouncers = {i: Debouncer(part.settle_time) for i, part in enumerate(inputs) if part.switched}
        self._settling: set[int] = set()
        self._max_ages = [part.max_age or NEVER for part in inputs]
        self._expiries = [ticks.origin + max_age for max_age in self._max_ages]
        self._next_expiry = min(self._expiries, default=NEVER)
        self._discarded: dict[int, float | PiNeuronError] = {}
        self._announced: set[int] = set()
        self.values = [nan] * len(inputs)
        self.read_at = [nan] * len(inputs)
        self.reports: deque[Reported] = deque(maxlen=BACKLOG)  # any thread may append
        self.has_news = False  # whether `take` or `fault` was called since the last `update`

    def update(self, now: float) -> float:
        """Bring `values` up to this time. Returns when they will next change without a new reading."""
        reports = self.reports
        for _ in range(len(reports)):
            self.take(*reports.popleft())
        if now >= self._next_expiry:
            self._expire(now)
        deadline = self._next_expiry
        if self._settling:
            for index in tuple(self._settling):
                debouncer = self._debouncers[index]
                self.values[index] = debouncer.read(now)
                if debouncer.deadline == NEVER:
                    self._settling.remove(index)
                elif debouncer.deadline < deadline:
                    deadline = debouncer.deadline
        is_moving = False
        for index, low_pass in self._smoothed:
            self.values[index] = low_pass.at(now)
            if now < low_pass.settled_at and index not in self.unwatched:
                is_moving = True
        self.has_news = False
        return min(deadline, self.ticks.after(now)) if is_moving else deadline

    def take(self, index: int, raw: float | PiNeuronError, at: float, expires: float = NEVER) -> None:
        """Take one reading. One that is not valid is discarded, and the last valid one stands until `max_age`."""
        value = nan if isinstance(raw, PiNeuronError) else self._filters[index].take(raw, at)
        if isnan(value):
            self._discarded[index] = raw
            return
        self.has_news = True
        self.read_at[index] = at
        self._expiries[index] = expiry = min(at + self._max_ages[index], expires)
        if expiry < self._next_expiry:
            self._next_expiry = expiry
        if index in self._debouncers:
            self._debouncers[index].take(value, at)
            self._settling.add(index)
        else:
            self.values[index] = value
        if self._discarded:
            self._discarded.pop(index, None)
        if index in self._announced:
            self._announced.remove(index)
            self._on_fault(index, None)

    def fault(self, index: int, cause: str) -> None:
        """Fault an input until its next valid reading."""
        self.has_news = True
        self.values[index] = nan
        self._expiries[index] = NEVER
        self._filters[index].forget()
        if index in self._debouncers:
            self._debouncers[index].forget()
            self._settling.discard(index)
        if index not in self._announced:
            self._announced.add(index)
            self._on_fault(index, cause)

    def _expire(self, now: float) -> None:
        for index, expiry in enumerate(self._expiries):
            if now >= expiry:
                cause = f"no valid reading for {self._max_ages[index]:g}s"
                if (last := self._discarded.get(index)) is not None:
                    cause += f" ({last})" if isinstance(last, PiNeuronError) else f" (the last was {last:g})"
                self.fault(index, cause)
        self._next_expiry = min(self._expiries)
