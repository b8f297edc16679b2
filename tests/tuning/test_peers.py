"""The thermostat and the PID, in closed loop behind the real guards."""

from collections import deque
from math import exp, inf, log, pi

import numpy as np
import pytest

from pi_neuron.config.load import parse_config
from pi_neuron.simulation.closed_loop import Leg, SimulatedRun, run_closed_loop
from pi_neuron.simulation.scores import score
from pi_neuron.tuning.peers import Gains, PeerPid, Thermostat, autotune

PWM = {"type": "pwm", "pin": 18}
RELAY = {"type": "relay", "pin": 17, "active_low": False, "min_on": "5s", "min_off": "8s"}
GAINS = Gains(0.1, 60, 2)


class Box:
    """A lag of 100 s after a dead time of 10 s. It rests at 20, and a full output moves it by 40."""

    def __init__(self, directions, interval=1.0):
        self.directions, self.intervals = directions, {"temp": interval}
        self.held, self.pipe, self.reads = 20.0, deque([0.0] * 10), 0

    def read(self, name):
        self.reads += 1
        return self.held

    def advance(self, seconds, levels):
        self.pipe.append(sum(levels[name] * sign for name, sign in self.directions.items()))
        self.held += (20 + 40 * self.pipe.popleft() - self.held) * (1 - exp(-seconds / 100))


class Steady:
    finished = False

    def propose(self, *_):
        return {"out": 0.33}


def config_with(outputs, temp=(), **more):
    inputs = {"temp": {"type": "remote", **dict(temp)}, "target": {"type": "setting", "initial": 20}}
    goals = [{"hold": "temp", "at": "target", "with": list(outputs)}]
    return parse_config({"inputs": inputs, "outputs": outputs, "goals": goals, **more})


def run(config, plant, peer, *legs):
    return run_closed_loop(config, config.goals[0], plant, peer, [Leg(*leg) for leg in legs], 1.0)


def test_pulses_that_end_between_steps_count_exactly_and_sensors_keep_their_interval():
    config = config_with({"out": RELAY | {"type": "slow_pwm", "period": "10s", "min_on": "1s", "min_off": "1s"}})
    plant = Box({"out": 1}, interval=2.5)
    trace = run(config, plant, Steady(), (30, 1000))
    assert trace.levels["out"].mean() == pytest.approx(0.33)
    assert score(trace, config).starts_an_hour == pytest.approx(360)
    assert plant.reads == 400


def test_scores_of_a_known_run():
    held, set_points = np.array([0, 8, 12, 10, 10, 10, 1, 5, 5, 5.0]), np.repeat([10.0, 5.0], 5)
    values = {"out": np.array([0, 1, 0.5, 0.5, 0.5, 0, 0, 0, 0, 0])}
    trace = SimulatedRun(360, np.arange(10) * 360.0, set_points, held, {}, values, values, np.eye(10)[1])
    config = config_with({"out": PWM})
    assert vars(score(trace, config)) == pytest.approx(
        {"overshoot": 4, "settling_time": 1080, "mean_error": 2.3, "starts_an_hour": 1, "travel": 2}
    )
    assert score(trace, config, since=1800).mean_error == pytest.approx(1.8)
    # The plant came from above, so what counts is how far it went below, whichever side it is on at `since`.
    assert score(trace, config, since=2160).overshoot == 4


@pytest.mark.parametrize("output", [PWM, RELAY])
@pytest.mark.parametrize("sign", [1, -1])
def test_a_pid_heats_or_cools_with_no_offset(output, sign):
    config, directions = config_with({"out": output}), {"out": sign}
    trace = run(config, Box(directions), PeerPid(config, directions, Gains(0.03, 80, 2)), (20 + 15 * sign, 3000))
    assert trace.held[1500:].mean() == pytest.approx(20 + 15 * sign, abs=0.1)
    if output is RELAY:
        assert set(trace.values["out"]) == {0, 1}
        assert score(trace, config, since=1500).starts_an_hour == pytest.approx(3600 / 39, rel=0.2)


def test_a_pid_does_not_wind_up_at_a_set_point_out_of_reach():
    config = config_with({"out": PWM})
    trace = run(config, Box({"out": 1}), PeerPid(config, {"out": 1}, GAINS), (90, 2000), (40, 500))
    assert trace.values["out"][1999:2001].tolist() == [1, 0]
    assert trace.held[-1] == pytest.approx(40, abs=0.05)


@pytest.mark.parametrize(("kind", "setting"), [(Thermostat, 1.0), (PeerPid, GAINS)])
def test_a_pair_holds_both_sides_behind_its_interlock(kind, setting):
    directions = {"heat": 1, "cool": -1}
    config = config_with({"heat": PWM, "cool": PWM | {"pin": 19}}, interlocks=[{"outputs": list(directions)}])
    trace = run(config, Box(directions), kind(config, directions, setting), (30, 1000), (10, 1000))
    assert [trace.held[600:1000].mean(), trace.held[1600:].mean()] == pytest.approx([30, 10], abs=1.5)
    assert not (trace.values["heat"] * trace.values["cool"]).any()


def test_a_thermostat_never_settles_and_a_cut_off_holds_it_by_the_calibrated_reading():
    cutoffs = [{"output": "out", "input": "temp", "above": 30}]
    config = config_with({"out": RELAY}, {"calibration": [[0, 0], [1, 100]]}, cutoffs=cutoffs)
    trace = run(config, Box({"out": 1}), Thermostat(config, {"out": 1}, 1.0), (50, 1000))
    assert 30 < trace.held.max() < 34
    assert score(trace, config).settling_time == inf


def test_the_relay_test_agrees_with_the_exact_swing_of_a_lag_with_dead_time():
    config = config_with({"out": PWM})
    gains = autotune(config, config.goals[0], Box({"out": 1}), {"out": 1}, 1.0, Leg(40, 5000), 1.0)
    amplitude = 20 - 19.5 * exp(-10.5 / 100)  # sampling adds half a step to the dead time
    period = 2 * (10.5 + 100 * log((20 + amplitude) / 19.5))
    assert gains == pytest.approx((0.6 * 2 / (pi * amplitude), period / 2, period / 8), rel=0.06)
    assert autotune(config, config.goals[0], Box({"out": 1}), {"out": 1}, 1.0, Leg(90, 500), 1.0) is None
