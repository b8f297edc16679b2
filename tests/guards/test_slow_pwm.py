import random
from itertools import pairwise

import pytest

from tests.engines import controller_for


def new_controller(**options):
    heater = {"type": "slow_pwm", "pin": 17, "active_low": True, **options}
    outputs = {"heater": heater, "fan": {"type": "digital", "pin": 18}}
    controller = controller_for({"outputs": outputs, "interlocks": [{"outputs": ["heater", "fan"]}]})
    controller.step(0)
    return controller


def edges(controller, demand, seconds):
    """The whole seconds at which the relay switches."""
    controller.override("heater", demand)
    times = []
    for now in range(seconds):
        before = controller.levels["heater"]
        controller.step(now)
        times += [now] * (controller.levels["heater"] != before)
    return times


@pytest.mark.parametrize(("demand", "on", "off"), [(0.25, 15, 45), (0.5, 30, 30), (0.05, 10, 190), (0.9, 90, 10)])
def test_the_share_is_kept_and_the_period_stretches_for_min_on_and_min_off(demand, on, off):
    lengths = [later - earlier for earlier, later in pairwise(edges(new_controller(), demand, 1000))]
    assert lengths[:4] == [on, off, on, off]


def test_max_on_counts_demand_not_pulses():
    controller = new_controller(max_on="100s")
    assert edges(controller, 0.75, 115) == [10, 55, 70, 110]
    assert controller.reasons["heater"] == "max_on"


def test_a_stop_ends_a_pulse_at_once():
    controller = new_controller()
    assert edges(controller, 0.5, 31) == [10]
    controller.stop()
    assert controller.levels["heater"] == 0


@pytest.mark.parametrize("seed", range(5))
def test_no_demand_shortens_a_pulse_or_a_gap_or_breaks_an_interlock(seed):
    chance, controller = random.Random(seed), new_controller()
    changes, level = [0.0], 0
    for now in range(7000):
        controller.step(now)
        if chance.random() < 0.06:
            controller.override("heater", chance.choice([0, 1, chance.random()]))
            controller.override("fan", chance.random() < 0.2)
        if controller.levels["heater"] != level:
            level = controller.levels["heater"]
            changes.append(now)
        assert not all(controller.levels.values())
    assert len(changes) > 50
    assert min(later - earlier for earlier, later in pairwise(changes)) >= 10
