"""A log that shows a relay's state only now and then gives the right twin, or is refused with the cause."""

from functools import cache

import numpy as np
import pytest

from pi_neuron.errors import InvalidError
from pi_neuron.tuning.identify import identify
from pi_neuron.tuning.recordings import read_recordings
from tests.tuning.pots import config_from, write_table
from tests.tuning.recordings import record, thermostat

CONFIG = """
[inputs]
temp = { type = "ds18b20", every = "1s" }
[outputs]
heater = { pin = 17, active_low = false, min_on = "100ms", min_off = "100ms", OUTPUT }
[[goals]]
hold = "temp"
at = 50
with = ["heater"]
"""
RELAY, PULSED = 'type = "relay"', 'type = "slow_pwm", period = "10s"'
POT = {"gain": 120, "lag": 1500, "second_lag": 40, "dead_time": 20, "noise": 0.02, "resolution": 0.0625, "step": 0.5}


@cache
def under_a_thermostat(start):
    """It is on for about 70 s in every 6 minutes."""
    return record(thermostat(45, 0.25), 10_000, start=start, **POT)


def duty(now):
    return [0.0, 0.6, 0.6, 0.2, 0.2, 0.5, 0.5, 0.1][int(now // 750)]


@cache
def under_pulses():
    return record(lambda now, temp, before: float(now % 10 < 10 * duty(now)), 6000, **POT)


def every(seconds, recording):
    """The rows that a logger with its own clock would write."""
    return (np.arange(1.7, recording.times[-1], seconds) / POT["step"]).astype(int)


def figures(folder, output, recording, rows, heater=None):
    """The twin's gain, slope and reaction time, each as a share of the pot's own."""
    heater = recording.values[rows, 0] if heater is None else heater
    columns = {"time": recording.times[rows], "temp": recording.inputs[rows, 0], "heater": heater}
    config = config_from(CONFIG.replace("OUTPUT", output))
    log = read_recordings([write_table(folder / "log.csv", columns)], config)
    found = identify(log, config, config.goals[0]).twin.responses["heater"]
    return found.gain / 120, found.gain / found.lag / 0.08, found.reaction_time / 60


@pytest.mark.parametrize("output", [RELAY, PULSED])
@pytest.mark.parametrize(("start", "seconds"), [(45, 5), (45, 10), (20, 10), (20, 20), (20, 30)])
def test_a_thermostat_that_switches_between_the_rows_gives_the_right_twin(start, seconds, output, tmp_path):
    full = under_a_thermostat(start)
    gain, *others = figures(tmp_path, output, full, every(seconds, full))
    assert others == pytest.approx([1, 1], abs=0.1)
    assert gain == pytest.approx(1, abs=0.3)


def test_a_thermostat_that_switches_on_the_rows_is_given_no_delay(tmp_path):
    decide = thermostat(45, 0.25)
    full = record(lambda now, temp, before: before if now % 20 else decide(now, temp, before), 10_000, **POT)
    assert figures(tmp_path, RELAY, full, np.arange(0, len(full), 40))[1:] == pytest.approx([1, 1], abs=0.03)


@pytest.mark.parametrize(("start", "seconds"), [(45, 60), (20, 60), (20, 120)])
def test_on_times_that_fall_between_the_rows_are_refused(start, seconds, tmp_path):
    full = under_a_thermostat(start)
    with pytest.raises(InvalidError, match=r"m apart, which is too far to show when heater switched.*at each switch"):
        figures(tmp_path, RELAY, full, every(seconds, full))


def test_rows_that_far_apart_serve_with_another_at_each_switch(tmp_path):
    full = under_a_thermostat(20)
    rows = np.union1d(every(60, full), np.flatnonzero(np.diff(full.values[:, 0])) + 1)
    assert figures(tmp_path, RELAY, full, rows)[1:] == pytest.approx([1, 1], abs=0.15)


@pytest.mark.parametrize("seconds", [5, 7, 9.8, 10, 10.05, 10.3, 11, 20.2, 30])
def test_pulses_that_are_logged_about_once_a_period_are_refused(seconds, tmp_path):
    with pytest.raises(InvalidError, match="log the output's value from 0 to 1"):
        figures(tmp_path, PULSED, under_pulses(), every(seconds, under_pulses()))


def test_pulses_serve_if_the_rows_show_them_or_hold_their_duty(tmp_path):
    full = under_pulses()
    assert figures(tmp_path, PULSED, full, every(1, full)) == pytest.approx([1, 1, 1], abs=0.1)
    rows = every(10, full)
    duties = [duty(now) for now in full.times[rows]]
    assert figures(tmp_path, PULSED, full, rows, duties) == pytest.approx([1, 1, 1], abs=0.1)
