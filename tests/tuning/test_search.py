"""The search, and the controller that it tunes."""

import numpy as np
import pytest

from pi_neuron import Controller
from pi_neuron.tuning.evolution import evolve
from pi_neuron.tuning.identify import identify
from pi_neuron.tuning.policy import PolicySpace
from pi_neuron.tuning.problem import TuningProblem
from pi_neuron.tuning.search import train_controller
from tests.tuning.recordings import PWM, config_for, record, steps

STEPS = steps((30, 0.6), (900, 0.1), (1500, 0.8))


def problem_for(heater=PWM, gain=60):
    config = config_for(heater)
    return config, TuningProblem(
        config, config.goals[0], identify(record(STEPS, 2100, gain=gain), config, config.goals[0]), 1
    )


def test_the_strategy_follows_a_narrow_valley():
    def costs(points):
        return (points[:, 0] - 3) ** 2 + 100 * (points[:, 1] - points[:, 0]) ** 2

    assert evolve(costs, np.zeros(2), np.ones(2), 60, np.random.default_rng(0)) == pytest.approx([3, 3], abs=0.01)


@pytest.mark.parametrize("gain", [60, -60])
def test_whatever_the_weights_the_output_rests_only_where_the_error_is_zero(gain):
    rng, space = np.random.default_rng(0), PolicySpace(problem_for(gain=gain)[1])
    errors = np.array([-30, -1, -0.01, 0, 0.01, 1, 30])
    for _ in range(50):
        network = space.network(space.start + 10 * space.spread * rng.standard_normal(len(space.start)))
        at_rest = [{"temp": 40, "target": 40 + error, "heater": 0.3} for error in errors]
        outputs = network.predict([[row[port.of or port.name] for port in network.inputs] for row in at_rest])
        assert np.sign((outputs[:, 0] - 0.3).round(9)).tolist() == np.sign(gain * errors).tolist()


def test_a_compressor_is_held_tighter_than_by_a_thermostat_within_three_starts_an_hour():
    config = config_for({"type": "relay", "pin": 17, "active_low": True, "min_on": "3m", "min_off": "5m"})
    fridge = {"step": 10, "gain": -50, "lag": 9000, "second_lag": 400, "dead_time": 40, "outside": lambda _: 60}
    recording = record(steps((100, 1), (4000, 0), (7000, 1), (9000, 0)), 14_000, noise=0.02, **fridge)
    network = train_controller(
        TuningProblem(config, config.goals[0], identify(recording, config, config.goals[0]), 1), 0, lambda _: None
    )
    controller = Controller(config, network)

    def held(decide):
        run = record(decide, 16 * 3600, start=40, **fridge)
        late = run.times >= 6 * 3600
        return np.abs(run.inputs[late, 0] - 40).mean(), np.sum(np.diff(run.values[late, 0]) > 0) / 10

    error, starts = held(lambda now, temp, _: controller.step(now, {"temp": temp})["heater"])
    thermostat_error, _ = held(lambda now, temp, on: float(temp > 40 + (-1 if on else 1)))
    assert (error < thermostat_error / 3, starts <= 3) == (True, True)
