from math import isnan, nan

import pytest

from pi_neuron.control.readings import Readings
from pi_neuron.devices.registry import INPUTS
from pi_neuron.timing import TickGrid


class Bench:
    """One input on a fake clock, updated only when the loop would be woken."""

    def __init__(self, **options):
        self.faults = []
        self.readings = Readings([INPUTS.parse(options)], TickGrid(50, 0.0), lambda _, cause: self.faults.append(cause))

    def at(self, now, *reports):
        self.readings.reports.extend((0, value, now) for value in reports)
        self.deadline = self.readings.update(now)
        return self.readings.values[0]

    def play(self, edges):
        """Every change of value, as (time, value)."""
        seen, edges = [(0, self.at(0, 0.0))], list(edges)
        while edges or self.deadline < 100:
            if edges and edges[0][0] <= self.deadline:
                now, level = edges.pop(0)
                value = self.at(now, level)
            else:
                now = self.deadline + 1e-9
                value = self.at(now)
            if value != seen[-1][1]:
                seen.append((pytest.approx(now), value))
        return seen[1:]


def button(**options):
    return Bench(type="digital", pin=23, **options)


def test_a_glitch_is_ignored_and_a_held_press_is_seen():
    assert button(debounce="50ms").play([(1, 1.0), (1.01, 0.0), (2, 1.0)]) == [(2.05, 1)]


def test_a_short_press_needs_no_scheduled_tick():
    assert button(debounce="50ms").play([(1.2, 1.0), (1.26, 0.0)]) == [(1.25, 1), (1.31, 0)]


def test_bouncing_restarts_the_wait():
    assert button(debounce="50ms").play([(1, 1.0), (1.03, 0.0), (1.04, 1.0)]) == [(1.09, 1)]


def test_a_press_that_ended_while_the_loop_was_late_is_still_seen():
    bench = button(debounce="50ms")
    bench.at(0, 0.0)
    bench.readings.reports.extend([(0, 1.0, 1.0), (0, 0.0, 1.06)])
    assert [bench.at(2), bench.at(2.001)] == [1, 0]


def test_a_remote_input_is_faulted_until_its_first_value_and_after_max_age():
    bench = Bench(type="remote", max_age="30s")
    assert isnan(bench.at(1))
    assert bench.at(2, 15.0) == bench.at(31.9) == 15
    assert bench.deadline == 32
    assert isnan(bench.at(32))
    assert bench.at(40, 16.0) == 16
    assert bench.faults == ["no valid reading for 30s", None]


def test_a_steady_value_that_keeps_arriving_stays_valid():
    bench = Bench(type="remote", max_age="30s")
    assert [bench.at(now, 15.0) for now in range(0, 600, 20)] == [15] * 30
    assert bench.faults == []


@pytest.mark.parametrize("rubbish", [nan, float("inf"), 61.0])
def test_an_invalid_reading_is_discarded_and_keeps_nothing_fresh(rubbish):
    bench = Bench(type="remote", max_age="30s", valid=[-20, 60])
    bench.at(0, 15.0)
    assert bench.at(29, rubbish) == 15
    assert isnan(bench.at(30, rubbish))
    assert bench.faults == [f"no valid reading for 30s (the last was {rubbish:g})"]
