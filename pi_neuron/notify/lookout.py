"""Finds faults, latches and stops in shared memory. It reads every tick, so that a short one is not missed."""

from collections.abc import Callable
from functools import partial
from math import isfinite, nan

import numpy as np
from numpy.typing import NDArray

from pi_neuron.config.schema import Config
from pi_neuron.guards.chain import GuardChain
from pi_neuron.guards.reason import Reason
from pi_neuron.holds.live import LiveHolds
from pi_neuron.loop.shared_state import OVERFLOWED, RUNNING, Row, SharedState
from pi_neuron.notify.ledger import Ledger
from pi_neuron.notify.notes import LOOP_CRASH
from pi_neuron.service.causes import Causes
from pi_neuron.service.history.recent import RecentTicks, Rows
from pi_neuron.validation import write_duration

# A new loop waits for an input's first reading for its `max_age`, and at least this long.
FIRST_READING_PATIENCE = 10.0
STOP, OVERFLOW = "stop", "overflow of the network"
FAULT_OF, LATCH_OF = "fault of ", "latch of "


class Lookout:
    def __init__(self, config: Config, shared: SharedState, holds: LiveHolds, ledger: Ledger, since: float) -> None:
        self._config, self._shared, self._holds, self._ledger = config, shared, holds, ledger
        self._ticks, self._causes, self._guards = RecentTicks(config, shared), Causes(config), GuardChain(config, 0.0)
        self._names = list(config.inputs)
        self._columns = {name: column for column, name in enumerate(self._guards.own_state_names)}
        self._labels = [label for label in dict.fromkeys(latch.label for latch in holds.cutoffs) if label]
        self._read_until = since
        self._stop_stamp = holds.stop_stamp
        self._last_valid = dict.fromkeys(self._names, (nan, -np.inf))  # each input's value, and the time of its tick
        self.interval = min(1.0, shared.fine.slots / config.loop.rate / 6)  # well within a lap of the ring

        known = [FAULT_OF + name for name in self._names] + [LATCH_OF + label for label in self._labels]
        for subject in ledger.open:
            if subject.startswith((FAULT_OF, LATCH_OF)) and subject not in known:
                ledger.end(subject, "It is no longer in the config.", since)

    def look(self, now: float) -> None:
        self._look_at_loop(now)
        self._look_at_stop(now)
        rows = self._ticks.ticks(self._read_until)
        if not len(rows):
            return
        self._read_until = float(rows["time"][-1])
        for index, name in enumerate(self._names):
            self._look_at_input(rows, index, name)
        for label in self._labels:
            self._look_at_latch(rows, label)
        overflowed = rows["flags"] & OVERFLOWED != 0
        self._follow(OVERFLOW, rows, overflowed, self._describe_overflow, "Its result is finite again.")

    def _look_at_loop(self, now: float) -> None:
        if self._ledger.holds(LOOP_CRASH) and self._shared.latest().flags & RUNNING:
            self._ledger.end(LOOP_CRASH, "A new loop is in control.", now)

    def _look_at_stop(self, now: float) -> None:
        # The stamp changes with each stop, so this also sees a stop that was resumed since the last check.
        stamp, stopped = self._holds.stop_stamp, self._holds.stopped
        if stopped or stamp != self._stop_stamp:
            self._ledger.begin(STOP, "Stopped: every output is held safe until a resume.")
        if not stopped:
            self._ledger.end(STOP, "It was resumed.", now)
        self._stop_stamp = stamp

    def _look_at_input(self, rows: Rows, index: int, name: str) -> None:
        part, values, times = self._config.inputs[name], rows["inputs"][:, index], rows["time"]
        faulted = np.isnan(values)
        valid_at = np.maximum.accumulate(np.where(faulted, self._last_valid[name][1], times))
        started_at = rows["guards"][:, self._columns["first_tick"]]
        # Skip the rows in which the first reading may still come, or in which a derived input's source is faulted.
        unknown = (valid_at < started_at) & (times - started_at < max(part.max_age or 0, FIRST_READING_PATIENCE))
        if part.derived_from in self._names:
            unknown |= np.isnan(rows["inputs"][:, self._names.index(part.derived_from)])

        def remember_valid(before: float) -> None:
            if len(valid := np.flatnonzero(~faulted & (times < before))):
                self._last_valid[name] = float(values[valid[-1]]), float(times[valid[-1]])

        def describe(row: Row) -> str:
            remember_valid(row.time)
            return self._describe_fault(row, index, name)

        ending = f"It reads {self._with_unit(name, values[-1])}."
        known = ~(faulted & unknown)
        self._follow(FAULT_OF + name, rows[known] if unknown.any() else rows, faulted[known], describe, ending)
        remember_valid(np.inf)

    def _look_at_latch(self, rows: Rows, label: str) -> None:
        # A latch from before a change of the config has no guard, so only the holds know of it.
        leftovers = list(enumerate(self._holds.cutoffs))[len(self._guards.cutoffs) :]
        latched = np.full(len(rows), any(old.label == label and self._holds.is_latched(at) for at, old in leftovers))
        for guard in self._guards.cutoffs:
            if guard.cutoff.key == label:
                latched |= rows["guards"][:, self._columns[f"{guard.name}.latched"]] != 0
        self._follow(LATCH_OF + label, rows, latched, partial(self._describe_latch, label), "A resume cleared it.")

    def _follow(
        self, subject: str, rows: Rows, present: NDArray[np.bool_], describe: Callable[[Row], str], ending: str
    ) -> None:
        """Enter in the ledger whether a trouble began in these rows, and whether it is absent from the last."""
        if not len(rows):
            return
        ledger, now = self._ledger, float(rows["time"][-1])
        beginnings = np.flatnonzero(present & ~np.append(ledger.holds(subject), present[:-1]))
        if len(beginnings):
            ledger.end(subject, ending, now)
            ledger.begin(subject, describe(self._shared.unpack(rows[beginnings[0]].tobytes())), len(beginnings))
        if not present[-1]:
            ledger.end(subject, ending, now)

    def _describe_fault(self, row: Row, index: int, name: str) -> str:
        (value, _), fallback = self._last_valid[name], self._config.inputs[name].fallback
        if isfinite(value):
            age = row.time - row.read_at[index]
            when = f", {write_duration(round(age))} earlier" if age >= 1 else ""
            text = f"no valid reading. The last was {self._with_unit(name, value)}{when}."
        else:
            text = "no valid reading since the start."
        if fallback is not None:
            text += f" The network uses its fallback, {self._with_unit(name, fallback)}."
        return f"Fault of {name}: {text}{self._held_outputs(row)}"

    def _describe_overflow(self, row: Row) -> str:
        return f"Fault of the network: its result is not finite.{self._held_outputs(row)}"

    def _describe_latch(self, label: str, row: Row) -> str:
        guards = self._guards
        guards.restore(dict(zip(guards.state_names, row.saved_state, strict=True)))
        for guard in guards.cutoffs:
            if guard.latched and guard.cutoff.key == label:
                output = guard.output
                return f"Latched: {output.name} is at {output.value:g}. {guard.explain(output, row.inputs)}."
        return f"Latched: {label}, from before the config was changed. It holds until a resume."

    def _held_outputs(self, row: Row) -> str:
        outputs = zip(self._config.outputs, row.values, row.reasons, self._causes.of(row), strict=True)
        held = (Reason.fault, Reason.cutoff)
        return "".join(f" {name} is at {value:g}. {cause}." for name, value, reason, cause in outputs if reason in held)

    def _with_unit(self, name: str, value: float) -> str:
        return f"{value:.6g} {self._config.inputs[name].unit or ''}".rstrip()
