"""Sensors that speak in edges on a pin."""

import time
from itertools import pairwise

import pytest

from pi_neuron.devices.board.board import Board
from pi_neuron.devices.board.simulated_pins import SimulatedFactory
from pi_neuron.devices.inputs.distance import QUIET_AFTER
from pi_neuron.devices.registry import INPUTS


@pytest.fixture
def board():
    board = Board(SimulatedFactory(), simulated=True)
    yield board
    board.close()


def opened(board, **options):
    reports = []
    return INPUTS.parse(options).open(board, reports.append), reports


def test_nothing_in_range_is_the_longest_distance_and_silence_is_not(board):
    sonar, reports = opened(board, type="distance", trigger=23, echo=24, max_distance=2.0)
    echo = board.factory.pin(24)
    for now, seconds in enumerate((0.00583, 0.038, 0.2)):
        sonar.act(now)
        echo.pulse(now, now + seconds)
    echo.pulse(2.5, 2.501)  # noise: no trigger came before it
    assert reports == [pytest.approx(1, abs=0.001), 2, 2]
    sonar.act(3)
    sonar.act(4)
    assert "no pulse follows" in str(reports[-1])
    echo.drive_high()
    sonar.act(5)
    assert "stays high" in str(reports[-1])


def test_range_finders_take_fair_turns_even_when_the_loop_is_late(board):
    pings, sonars, now = [], [], 0.0
    for pin in (5, 6, 7):
        board.factory.pin(pin).connect(lambda level, pin=pin: level and pings.append((now, pin)))
        sonars.append(opened(board, type="distance", trigger=pin, echo=pin + 10, every="10ms")[0])
    for step in range(300):
        now += 0.2 if step % 50 == 0 else 0.007
        for sonar in sonars:
            if now >= sonar.due:
                sonar.act(now)
    assert [pin for _, pin in pings[:30]] == [5, 6, 7] * 10
    assert min(later - earlier for (earlier, _), (later, _) in pairwise(pings)) >= QUIET_AFTER


def test_a_rate_falls_to_zero_when_pulses_stop_and_a_burst_is_no_high_rate(board, monkeypatch):
    now = 100.0
    monkeypatch.setattr(time, "monotonic", lambda: now)
    meter, reports = opened(board, type="pulse_rate", pin=6, pulses_per_unit=2.0)
    pin = board.factory.pin(6)
    for count in range(40):
        pin.pulse(0, count / 12.5)
    meter.act(now)
    now += 1
    meter.act(now)
    for stamp in (9, 9.0001, 9.0002):
        pin.pulse(0, stamp)
    meter.act(now)
    assert reports == [6.25, 0, 2]


def test_bounce_and_half_turns_are_no_steps(board):
    knob, reports = opened(board, type="rotary", a=20, b=21)
    a, b = board.factory.pin(20), board.factory.pin(21)
    moves = {"a": a.drive_low, "A": a.drive_high, "b": b.drive_low, "B": b.drive_high}
    for sequence, steps in (("aAaAabBbAB", 1), ("abBA", 1), ("baBA" * 3, -2)):
        for move in sequence:
            moves[move]()
        knob.act(0)
        assert reports[-1] == steps
