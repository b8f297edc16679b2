"""From drivers' reports to the values that control sees: conditioned, debounced and no older than allowed."""

from collections import deque
from collections.abc import Callable, Sequence

from pi_neuron.control.conditioner import Conditioner
from pi_neuron.control.debouncer import Debouncer
from pi_neuron.devices.driver import Input
from pi_neuron.errors import PiNeuronError
from pi_neuron.guards.guard import NAN
from pi_neuron.loop.clock import NEVER

BACKLOG = 4096

Reported = tuple[int, float | PiNeuronError, float]  # (input, value or why there is none, time)


class Readings:
    """`values` holds each input's present value, or NaN while it is faulted."""

    def __init__(self, inputs: Sequence[Input], now: float, on_fault: Callable[[int, str | None], None]) -> None:
        self._conditioners = [Conditioner(part) for part in inputs]
        self._max_ages = [part.max_age or NEVER for part in inputs]
        self._debouncers = {i: Debouncer(part.settle_time) for i, part in enumerate(inputs) if part.switched}
        self._settling: set[int] = set()
        self._on_fault = on_fault  # told the cause of each fault, and None at the recovery
        self._discarded: dict[int, float | PiNeuronError] = {}
        self._announced: set[int] = set()
        self._expiries = [now + max_age for max_age in self._max_ages]
        self._next_expiry = min(self._expiries, default=NEVER)
        self.values = [NAN] * len(inputs)
        self.read_at = [NAN] * len(inputs)
        self.reports: deque[Reported] = deque(maxlen=BACKLOG)
        self.deadline = self._next_expiry  # `update` has work by then, even without a report

    def update(self, now: float) -> None:
        reports = self.reports
        for _ in range(len(reports)):
            self.take(*reports.popleft())
        if now >= self._next_expiry:
            self._expire(now)
        self.deadline = self._next_expiry
        for index in tuple(self._settling):
            debouncer = self._debouncers[index]
            self.values[index] = debouncer.read(now)
            if debouncer.deadline == NEVER:
                self._settling.remove(index)
            elif debouncer.deadline < self.deadline:
                self.deadline = debouncer.deadline

    def fault(self, index: int, cause: str) -> None:
        self.values[index] = NAN
        self._expiries[index] = NEVER
        self._conditioners[index].forget()
        if index not in self._announced:
            self._announced.add(index)
            self._on_fault(index, cause)

    def take(self, index: int, raw: float | PiNeuronError, at: float) -> None:
        value = NAN if isinstance(raw, PiNeuronError) else self._conditioners[index].take(raw, at)
        if value != value:
            self._discarded[index] = raw
            return
        self._discarded.pop(index, None)
        self.read_at[index] = at
        self._expiries[index] = expiry = at + self._max_ages[index]
        if expiry < self._next_expiry:
            self._next_expiry = expiry
            self.deadline = min(self.deadline, expiry)
        if index in self._debouncers:
            self._debouncers[index].take(value, at)
            self._settling.add(index)
        else:
            self.values[index] = value
        if index in self._announced:
            self._announced.remove(index)
            self._on_fault(index, None)

    def _expire(self, now: float) -> None:
        for index, expiry in enumerate(self._expiries):
            if now >= expiry:
                cause = f"no valid reading for {self._max_ages[index]:g}s"
                if (last := self._discarded.get(index)) is not None:
                    cause += f" ({last})" if isinstance(last, PiNeuronError) else f" (the last was {last:g})"
                self.fault(index, cause)
        self._next_expiry = min(self._expiries)
