"""The twin finds a known plant, and what cannot be trusted is refused with its cause."""

from dataclasses import replace

import numpy as np
import pytest

from pi_neuron.errors import InvalidError
from pi_neuron.simulation.recording import joined
from pi_neuron.tuning.identify import identify
from tests.tuning.recordings import config_for, record, steps, thermostat

STEPS = steps((30, 0.6), (900, 0.1), (1500, 0.8))


def fit_of(recording, **goal):
    config = config_for(**goal)
    return identify(recording, config, config.goals[0])


def figures(fit, source="heater"):
    response = fit.twin.responses[source]
    return response.gain, response.lag, response.reaction_time


def weather(now):
    return 8 + 6 * np.sin(now / 13_751) + 2 * np.sin(now / 50_000) + np.sin(now / 6000)


@pytest.mark.parametrize("plant", [{}, {"noise": 0.5}, {"resolution": 1, "noise": 0.05}, {"gain": -20}, {"start": 35}])
def test_a_step_test_gives_the_plants_own_figures(plant):
    fit = fit_of(record(STEPS, 2100, **plant))
    assert figures(fit) == pytest.approx((plant.get("gain", 60), 600, 35), rel=0.03)
    assert fit.twin.offset == pytest.approx(20, abs=0.3)
    assert fit.twin.resolution == plant.get("resolution", 0)
    assert fit.held_out_error == pytest.approx(max(plant.get("noise", 0), fit.twin.resolution * 0.29), abs=0.03)


@pytest.mark.parametrize(
    "speed",
    [lambda heat, temp: 2 - 1.5 * heat, lambda heat, temp: (temp - 7.5) / 25, lambda heat, temp: 40 / temp],
    ids=["slower with more heat", "quicker when warm", "slower when warm"],
)
def test_a_plant_that_is_not_linear_keeps_its_dead_time_and_second_lag(speed):
    levels = steps((30, 0.5), (900, 0.8), (1800, 0.2), (2700, 0.6))
    response = fit_of(record(levels, 3600, noise=0.02, lag=300, speed=speed)).twin.responses["heater"]
    assert response.dead_time == pytest.approx(15, rel=0.3)
    assert response.reaction_time == pytest.approx(35, rel=0.2)


@pytest.mark.parametrize(("swing", "seconds"), [(2, 700), (4, 1500), (-4, 500)])
def test_a_step_test_keeps_its_dead_time_and_second_lag_while_the_room_drifts(swing, seconds):
    levels = steps((100, 0.7), (1000, 0.2), (1900, 0.6), (2800, 0.1))
    recording = record(levels, 3700, step=3, noise=0.02, outside=lambda now: 20 + swing * np.sin(now / seconds))
    response = fit_of(recording).twin.responses["heater"]
    assert (response.dead_time, response.reaction_time) == pytest.approx((15, 35), abs=5)
    assert response.gain / response.lag == pytest.approx(0.1, rel=0.2)


def test_one_step_from_rest_is_enough():
    assert figures(fit_of(record(steps((10, 0.5)), 1500, noise=0.05))) == pytest.approx((60, 600, 35), rel=0.03)


def test_a_log_may_begin_as_the_heater_is_switched_on():
    gain, lag, reaction = figures(fit_of(record(steps((0, 1), (1200, 0)), 3000, gain=250, lag=5000, noise=0.02)))
    assert (gain, lag, reaction) == pytest.approx((250, 5000, 35), rel=0.1)


def test_a_lone_wild_reading_is_left_out():
    recording = record(STEPS, 2100, noise=0.02, resolution=0.0625)
    recording.inputs[400, 0] = 85
    fit = fit_of(recording)
    assert figures(fit) == pytest.approx((60, 600, 35), rel=0.03)
    assert (fit.rows_left_out, fit.error) == (1, pytest.approx(0.03, abs=0.01))


def test_a_log_with_cells_only_where_they_changed_is_told_how_to_mend_it():
    recording = record(STEPS, 2100)
    recording.values[1:][np.diff(recording.values, axis=0) == 0] = np.nan
    with pytest.raises(InvalidError, match=r"heater is empty.*--empty hold"):
        fit_of(recording)


def test_a_plant_that_nearly_integrates_is_known_by_its_slope():
    pulses = steps((30, 1), (300, 0), (600, 1), (800, 0))
    gain, lag, reaction = figures(fit_of(record(pulses, 1100, gain=6000, lag=1e5, noise=0.02)))
    assert (gain / lag, reaction) == pytest.approx((0.06, 35), rel=0.03)


def test_a_day_under_a_thermostat_serves_even_with_weather_that_nobody_measured():
    fit = fit_of(record(thermostat(40), 86_400, step=5, noise=0.03, resolution=0.0625, start=40, outside=weather))
    gain, lag, reaction = figures(fit)
    assert (gain / lag, reaction) == pytest.approx((0.1, 37.5), rel=0.1)  # with half a row, as each switch may be late
    assert fit.held_out_error_without_drift < 0.1 < fit.held_out_error


def test_using_gives_the_weather_a_response_of_its_own():
    floor = {"step": 60, "gain": 30, "lag": 40_000, "second_lag": 5000, "dead_time": 900, "start": 20}
    fit = fit_of(record(thermostat(20, 0.3), 4 * 86_400, noise=0.02, outside=weather, **floor), using=["outside"])
    assert figures(fit) == pytest.approx((30, 40_000, 5900), rel=0.05)
    assert figures(fit, "outside")[0] == pytest.approx(1, rel=0.05)
    assert fit.held_out_error < 0.03


def test_a_slight_load_in_using_does_not_spoil_a_log_that_misses_the_moments_of_the_switches():
    pot = {"gain": 120, "lag": 1500, "second_lag": 40, "dead_time": 20, "start": 45, "resolution": 0.0625}
    full = record(thermostat(45, 0.25), 40_000, noise=0.02, outside=lambda now: 20 + weather(now) / 5, **pot)
    sparse = {name: values[3::5] for name, values in vars(full).items() if isinstance(values, np.ndarray)}
    gain, lag, reaction = figures(fit_of(replace(full, **sparse), using=["outside"]))
    assert (gain / lag, reaction) == pytest.approx((0.08, 60), rel=0.1)


def test_gaps_faults_and_stops_are_left_out():
    first, second = record(STEPS, 2100, noise=0.05), record(STEPS, 2100, noise=0.05, start=70)
    first.inputs[[100, 101, 700], 0] = np.nan
    first.inputs[1000:1100, 0], first.stopped[1000:1100] = 5.0, 1  # the probe was out while it was stopped
    second.inputs[300:500, 0] = np.nan
    fit = fit_of(joined([first, replace(second, times=second.times + 50_000)]))
    assert figures(fit) == pytest.approx((60, 600, 35), rel=0.03)
    assert (fit.rows_left_out, fit.error) == (303, pytest.approx(0.05, abs=0.01))


@pytest.mark.parametrize(
    ("decide", "seconds", "refills", "surroundings"),
    [
        (steps((30, 0.5), (3000, 0.1), (6000, 0.4)), 9000, [4500], lambda now: 20),
        (thermostat(45), 30_000, [4000, 11_500, 23_000], lambda now: 20),
        (thermostat(45), 30_000, [4000, 11_500, 23_000], lambda now: 12 + weather(now)),
    ],
    ids=["step test", "thermostat", "thermostat and weather"],
)
def test_a_refill_that_no_column_shows_is_left_out(decide, seconds, refills, surroundings):
    def outside(now):
        return surroundings(now) - 1000 * any(at <= now < at + 20 for at in refills)  # takes off 13 degrees

    pot = {"step": 5, "gain": 120, "lag": 1500, "second_lag": 40, "dead_time": 20, "resolution": 0.0625}
    fit = fit_of(record(decide, seconds, noise=0.02, outside=outside, **pot))
    gain, lag, reaction = figures(fit)
    assert (gain / lag, reaction) == pytest.approx((0.08, 60), rel=0.07)
    assert gain == pytest.approx(120, rel=0.3)
    assert 0 < fit.rows_left_out < fit.rows_used / 10


def wobble(now):
    return 20 + 7 * np.sin(now / 70)


@pytest.mark.parametrize(
    ("decide", "seconds", "plant", "words"),
    [
        (steps(), 2000, {}, "heater never moved"),
        (steps((10, 0.005)), 2000, {}, "heater hardly moved: from 0 to 0.005.*range is 0 to 1"),
        (steps((10, 0.5)), 15, {}, "too short"),
        (steps((10, 0.5)), 100, {}, "too short for the plant's lag"),
        (steps((10, 0.5)), 400, {}, "too short for the plant's lag"),
        (STEPS, 2100, {"gain": 0}, "heater has no effect on temp"),
        (STEPS, 4100, {"gain": 20, "lag": 100, "outside": wobble}, "fits badly"),
        (steps((30, 0.1), (400, 0), (700, 0.1)), 1200, {"gain": -60, "lag": -400}, "runs away by itself.*4m40s"),
    ],
)
def test_what_cannot_be_trusted_is_refused(decide, seconds, plant, words):
    with pytest.raises(InvalidError, match=words):
        fit_of(record(decide, seconds, noise=0.05, **plant))


def test_each_output_of_a_pair_and_each_warning_must_have_moved():
    for goal, words in (
        ({"with": ["heater", "cooler"]}, "cooler never moved"),
        ({"using": "outside"}, "out of `using`"),
    ):
        with pytest.raises(InvalidError, match=words):
            fit_of(record(STEPS, 2100), **goal)


@pytest.mark.parametrize(
    ("goal", "words"),
    [
        ({"hold": "tmep"}, "did you mean 'temp'"),
        ({"hold": "target", "at": 5}, "name a measurement"),
        ({"at": True}, "an input, or a number"),
        ({"with": ["heater", "heater"]}, "names heater twice"),
        ({"with": []}, "at least 1"),
        ({"using": ["temp"]}, "names temp twice"),
        ({"heater": {"type": "value"}}, "limits: missing"),
    ],
)
def test_a_wrong_goal_is_explained(goal, words):
    with pytest.raises(InvalidError, match=words):
        config_for(**goal)
