"""Summarises ticks in steps. A step is one row with the means, extremes and counts of some seconds or hours."""

from collections.abc import Sequence

import numpy as np

from pi_neuron.config.schema import Config
from pi_neuron.formats.table import history_columns as column
from pi_neuron.network.numbers import Array
from pi_neuron.simulation.recording import BREAK, Recording, Steps, with_steps

DIGITS = 7  # about what the files' single precision holds


class Summary:
    """Makes and merges tables of steps, whose columns are `names`. The first two are a step's start and length."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self.names = [column.TIME, column.STEP]
        inputs, outputs = list(config.inputs), list(config.outputs)
        self._inputs, self._overrides = self._add(inputs), self._add(outputs, column.OVERRIDE)
        self._lows, self._highs = self._add(inputs, column.LOW), self._add(inputs, column.HIGH)
        self._switches = self._add(outputs, column.SWITCHES)
        self._means = slice(len(self.names), None)
        self._values, self._proposals = self._add(outputs), self._add(outputs, column.PROPOSAL)
        self._on, self._faults = self._add(outputs, column.ON), self._add(inputs, column.FAULT)
        self._stopped = self._add([column.STOPPED]).start

    def _add(self, names: Sequence[str], suffix: str = "") -> slice:
        self.names += [name + suffix for name in names]
        return slice(len(self.names) - len(names), len(self.names))

    def empty(self, rows: int = 0) -> Array:
        return np.full((rows, len(self.names)), np.nan)

    def of_ticks(self, ticks: Recording, every: float) -> Array:
        """Summarise ticks. Each lasts until the next, so the last is left out: pass it again with the next batch."""
        if len(ticks) < 2:
            return self.empty()
        loop, lasts = self._config.loop, np.diff(ticks.times, append=ticks.times[-1])
        lasts[lasts > max(1 / loop.rate, ticks.usual_gap) + loop.watchdog] = 0.0  # control was down
        is_pulsed = np.array([bool(part.pulse_period) for part in self._config.outputs.values()])
        # Where a relay's pulses were not recorded, its duty stands in for them.
        pulses = np.where(np.isnan(ticks.levels), ticks.values, ticks.levels)
        on = np.where(is_pulsed, pulses, np.abs(np.sign(ticks.values)))
        table = self.empty(len(ticks))
        table[:, 0], table[:, 1], table[:, self._stopped] = ticks.times, lasts, ticks.stopped
        table[:, self._inputs] = table[:, self._lows] = table[:, self._highs] = ticks.inputs
        table[:, self._faults] = np.isnan(ticks.inputs)
        table[:, self._values], table[:, self._proposals] = ticks.values, ticks.proposals
        table[:, self._overrides], table[:, self._on] = ticks.overrides, on
        switches = np.abs(np.diff(on, axis=0, append=on[-1:]))
        table[:, self._switches] = np.where(is_pulsed & np.isnan(ticks.levels), np.nan, switches)
        return self.merged(table[lasts > 0], every)

    def merged(self, table: Array, every: float) -> Array:
        """Merge the steps that begin within each `every` seconds, but never across a gap in control."""
        if not len(table):
            return table
        times, lasts = table[:, 0], table[:, 1]
        begins = (np.diff(times // every) != 0) | (np.diff(times) > lasts[:-1] + BREAK)
        firsts = np.flatnonzero(np.append(True, begins))
        result: Array = table[firsts]  # the time, the readings and the overrides are those at the step's start
        result[:, 1] = np.add.reduceat(lasts, firsts)
        for columns, combine in ((self._lows, np.fmin), (self._highs, np.fmax), (self._switches, np.add)):
            result[:, columns] = combine.reduceat(table[:, columns], firsts)
        cells = table[:, self._means]
        is_known = np.isfinite(cells)
        weights = is_known * lasts[:, None]
        totals = np.add.reduceat(np.where(is_known, cells, 0.0) * weights, firsts)
        with np.errstate(invalid="ignore"):
            result[:, self._means] = totals / np.add.reduceat(weights, firsts)
        return result

    def recording(self, table: Array) -> Recording:
        times, table = table[:, 0].copy(), _rounded(table)
        inputs, values, proposals, overrides, on, switches, faults, lows, highs = (
            table[:, columns]
            for columns in (
                *(self._inputs, self._values, self._proposals, self._overrides),
                *(self._on, self._switches, self._faults, self._lows, self._highs),
            )
        )
        rows = Recording(times, inputs, values, proposals, overrides, on, table[:, self._stopped])
        return with_steps(rows, Steps(table[:, 1], on, switches, faults, lows, highs))


def _rounded(table: Array) -> Array:
    """Round to the digits of single precision, so that 21.3 does not come back as 21.299999237."""
    with np.errstate(divide="ignore"):
        scale = 10.0 ** np.clip(DIGITS - 1 - np.floor(np.log10(np.abs(table))), 0, 22)
    rounded: Array = np.round(table * scale) / scale
    return rounded
