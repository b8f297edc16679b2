import random
from itertools import pairwise

import pytest

from pi_neuron.config.load import parse_config
from pi_neuron.control.engine import Engine


def new_controller(**options):
    heater = {"type": "slow_pwm", "pin": 17, "active_low": True, **options}
    outputs = {"heater": heater, "fan": {"type": "digital", "pin": 18}}
    return Engine(parse_config({"outputs": outputs, "interlocks": [{"outputs": ["heater", "fan"]}]}), 0.0)


def edges(controller, demand, seconds):
    """The times at which the pin changes, stepping only when the controller asks."""
    controller.set_override(0, demand)
    now, times = 10.0, []
    while now < seconds:
        if 0 in controller.step(now, []):
            times.append(now)
        now = min(controller.deadline + 1e-9, now + 7)
    return times


@pytest.mark.parametrize(("demand", "on", "off"), [(0.25, 15, 45), (0.5, 30, 30), (0.05, 10, 190), (0.9, 90, 10)])
def test_the_share_is_kept_and_the_period_stretches_for_min_on_and_min_off(demand, on, off):
    lengths = [later - earlier for earlier, later in pairwise(edges(new_controller(), demand, 1000))]
    assert lengths[:4] == pytest.approx([on, off, on, off])


def test_max_on_counts_demand_not_pulses():
    controller = new_controller(max_on="100s")
    assert edges(controller, 0.75, 115) == pytest.approx([10, 55, 70, 110])
    assert controller.reasons[0].name == "max_on"


def test_a_stop_ends_a_pulse_at_once():
    controller = new_controller()
    assert edges(controller, 0.5, 31) == pytest.approx([10])
    controller.stopped = True
    assert (controller.step(31, []), controller.levels[0]) == ([0], 0)


@pytest.mark.parametrize("seed", range(5))
def test_no_demand_shortens_a_pulse_or_a_gap_or_breaks_an_interlock(seed):
    chance, controller = random.Random(seed), new_controller()
    now, changes = 0.0, [0.0]
    for _ in range(4000):
        now += chance.choice([0.25, 1, 4])
        if chance.random() < 0.1:
            controller.set_override(0, chance.choice([0, 1, chance.random()]))
            controller.set_override(1, float(chance.random() < 0.2))
        if 0 in controller.step(now, []):
            changes.append(now)
        assert not all(controller.levels)
    assert len(changes) > 50
    assert min(later - earlier for earlier, later in pairwise(changes)) >= 10
