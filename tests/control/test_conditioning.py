from math import exp, nan

import pytest

from pi_neuron.config.load import parse_config
from pi_neuron.control.delay_line import POINTS, DelayLine
from pi_neuron.control.filters import Filters
from pi_neuron.devices.registry import INPUTS
from pi_neuron.errors import InvalidError
from tests.engines import controller_for


def conditioned(readings, **options):
    filters = Filters(INPUTS.parse({"type": "remote", **options}))
    return [filters.take(value, at) for at, value in enumerate(readings)]


def test_calibration_joins_its_points_and_goes_on_beyond_them():
    points = [[2, 30], [0, 0], [1, 10]]
    assert conditioned([-1, 0.5, 1, 1.5, 3], calibration=points) == [-10, 5, 10, 20, 50]
    assert INPUTS.parse({"type": "remote", "calibration": [[0, 100], [1, 0]]}).uncalibrated(25) == 0.75


@pytest.mark.parametrize("points", [[[0, 0]], [[0, 0], [0, 1]], [[0, 0], [1, 1], [2, 0]], [[0, 0, 0], [1, 1, 1]]])
def test_unusable_calibration_is_refused(points):
    with pytest.raises(InvalidError, match=r"inputs\.x\.calibration"):
        parse_config({"inputs": {"x": {"type": "remote", "calibration": points}}})


def test_valid_is_in_calibrated_units_and_comes_before_the_filters():
    options = {"calibration": [[0, 0], [1, 100]], "valid": [0, 50], "median": 3}
    assert conditioned([0.2, 0.85, 0.85, 0.2], **options) == pytest.approx([20, nan, nan, 20], nan_ok=True)


def test_a_median_removes_a_spike():
    assert conditioned([20, 20, 99, 21, 21], median=3) == [20, 20, 20, 21, 21]


def test_smoothing_follows_its_time_constant_at_any_spacing():
    filters = Filters(INPUTS.parse({"type": "remote", "smoothing": "10s"}))
    assert [filters.take(0, 0), filters.take(1, 1), filters.take(1, 11)] == pytest.approx([0, 0, 1 - exp(-1)])
    assert conditioned([0] + [1] * 11, smoothing="10s")[-1] == pytest.approx(1 - exp(-1))


def controller_with(**derived):
    inputs = {"x": {"type": "remote"}, "d": {"of": "x", **derived}}
    return controller_for({"loop": {"rate": 1}, "inputs": inputs, "outputs": {"y": {"type": "value", "needs": []}}})


def derive(controller, xs, start=0):
    seen = []
    for now, x in enumerate(xs, start):
        controller.step(now, {"x": x})
        seen.append(controller.inputs["d"])
    return seen


def test_previous_gives_the_value_a_delay_ago_and_the_first_value_until_then():
    assert derive(controller_with(type="previous", delay="2s"), [5, 6, 7, 8, 9]) == [5, 5, 5, 6, 7]
    assert derive(controller_with(type="previous"), [5, 6, 6, 8]) == [5, 5, 6, 6]


def test_rate_is_change_per_second_and_never_spans_a_fault():
    rates = derive(controller_with(type="rate", delay="2s"), [0, 3, 6, 9, None, 100, 100])
    assert rates == pytest.approx([0, 1.5, 3, 3, None, 0, 0])


def test_previous_of_an_output_is_its_guarded_value():
    controller = controller_with(type="previous", of="y")
    assert derive(controller, [1]) == [0]
    controller.override("y", 7.0)
    assert (controller.inputs["d"], derive(controller, [1], start=1)) == (0, [7])


def test_a_long_delay_at_a_high_rate_takes_bounded_memory():
    line = DelayLine(10.0)
    pasts = [line.held(tick / 1000, tick / 1000) for tick in range(20_000)]
    assert (pasts[0], pasts[-1]) == (0, pytest.approx(10, rel=2 / POINTS))
    assert len(line._points) <= POINTS + 2


def test_a_derived_input_cannot_follow_itself():
    with pytest.raises(InvalidError, match=r"inputs\.d\.of"):
        controller_with(type="previous", of="d")
