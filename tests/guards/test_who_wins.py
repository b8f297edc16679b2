"""Each rule of "who wins" and each reason, on a fake clock."""

import tomllib
from math import nan

import pytest

from pi_neuron.config.load import parse_config
from pi_neuron.control.binding import bind
from pi_neuron.control.engine import Engine
from pi_neuron.devices.board.board import Board
from pi_neuron.devices.board.simulated_pins import SimulatedFactory
from pi_neuron.loop.pins import OpenPins
from tests.daemons import one_layer
from tests.engines import controller_for, network_from, step_on

RELAY = 'type = "relay"\nactive_low = true\n'
PWM = 'type = "pwm"\n'
TOO_HOT = '[[cutoffs]]\noutput = "a"\ninput = "temp"\nabove = 35\n'
INTERLOCK = '[[interlocks]]\noutputs = ["a", "b"]\nwait = "2s"\n'


class Rig:
    """Outputs a and b, for which the network proposes the inputs x and y. It does not use temp."""

    def __init__(self, a, b=PWM, rest="", temp="", x=""):
        self.text = "[loop]\nrate = 1\n"
        for name, more in (("x", x), ("y", ""), ("temp", temp)):
            self.text += f'[inputs.{name}]\ntype = "remote"\n{more}\n' + 'max_age = "1d"\n' * ("max_age" not in more)
        self.text += f"[outputs.a]\npin = 5\n{a}\n[outputs.b]\npin = 6\n{b}\n{rest}"
        self.config = parse_config(tomllib.loads(self.text))
        self.engine = Engine(self.config, 0.0)
        self.readings = {"x": 0.0, "y": 0.0, "temp": 20.0}
        self.load(["x", "y"], ["a", "b"], [[1, 0], [0, 1]])

    def load(self, inputs, outputs, weights):
        model = one_layer(inputs, outputs, weights, [0] * len(outputs), "linear")
        self.engine.load(bind(network_from(model), self.config))

    def at(self, now, **readings):
        self.readings |= readings
        step_on(self.engine, now, self.readings.values())
        return self.output(0)

    def output(self, index):
        output = self.engine.outputs[index]
        return pytest.approx(output.value), output.reason.name


def test_a_relay_has_hysteresis_and_minimum_times():
    rig = Rig(RELAY)
    assert rig.at(9, x=1) == (0, "min_off")  # a start counts as a switch
    assert rig.at(10) == (1, "network")
    assert rig.at(19, x=0) == (1, "min_on")
    assert rig.at(20) == (0, "network")
    assert [rig.at(20 * n, x=x)[0] for n, x in enumerate([0.6, 0.61, 0.4, 0.39, 0.5], 2)] == [0, 1, 1, 0, 0]


def test_a_network_stuck_at_1_is_off_at_max_on():
    rig = Rig(RELAY + 'max_on = "240s"')
    rig.at(10, x=1)
    assert rig.engine.deadline == 250
    assert rig.at(249.99) == (1, "network")
    assert rig.at(250) == (0, "max_on")
    rig.engine.override(0, 1.0, 999)
    rig.load(["x"], ["a"], [[2]])  # neither an override nor new weights end the rest
    assert rig.at(259) == (0, "max_on")
    assert rig.at(260) == (1, "override")


@pytest.mark.parametrize(("later", "expected"), [(None, (0, "fault")), (85.0, (0, "fault")), (15.0, (1, "network"))])
def test_a_sensor_that_falls_silent_beats_min_on_after_max_age(later, expected):
    rig = Rig(RELAY + 'min_on = "10m"', temp='max_age = "30s"\nvalid = [0, 60]')
    controller = controller_for(rig.text, one_layer(["x"], ["a"], [[1]], [0], "linear"))
    controller.step(0, {"x": 1, "y": 0})
    controller.step(10, {"temp": 15})
    for now in range(10, 41):
        value = controller.step(now, {} if later is None else {"temp": later})["a"]
        assert (value, controller.reasons["a"]) == (expected if now == 40 else (1, "network"))


def test_stop_beats_cutoff_beats_fault_beats_override_beats_network():
    rig = Rig(PWM, rest=TOO_HOT + "value = 0.8\n" + TOO_HOT + "value = 0.9")
    assert rig.at(1, x=0.2) == (0.2, "network")
    rig.engine.override(0, 0.4, 100)
    assert rig.at(2) == (0.4, "override")
    assert rig.at(3, y=nan) == (0, "fault")
    assert rig.at(4, temp=36) == (0.8, "cutoff")
    rig.engine.stop()
    assert rig.at(5) == (0, "stopped")
    rig.engine.resume()
    assert rig.at(100, y=0, temp=20) == (0.2, "network")


def test_limits_deadband_and_slew_also_bind_an_override():
    rig = Rig(PWM + "limits = [0, 0.8]\nslew = 0.2\ndeadband = 0.05")
    assert rig.at(1, x=0.04) == (0, "network")
    rig.engine.override(0, 1.0, 100)
    assert rig.at(2) == (0.2, "slew")
    assert rig.at(9) == (0.8, "limit")
    assert rig.at(9.1, temp=nan) == (0, "fault")


def test_limits_beat_slew():
    rig = Rig(PWM + "limits = [0.3, 0.8]\nslew = 0.1")
    assert rig.at(1, x=0.7) == (0.3, "limit")


@pytest.mark.parametrize(("options", "expected"), [("", 0.005), ('min_off = "1s"', 0)])
def test_the_deadband_has_a_default_only_where_being_on_counts(options, expected):
    assert Rig(PWM + options).at(5, x=0.005) == (expected, "network")


def test_a_cutoff_releases_with_hysteresis():
    rig = Rig(PWM, rest=TOO_HOT + "release = 32")
    assert [rig.at(1, x=1, temp=temp)[0] for temp in (35, 35.1, 33, 32, 34)] == [1, 0, 0, 1, 1]


def test_a_latch_holds_until_it_is_cleared():
    rig = Rig(PWM, rest=TOO_HOT + "latch = true")
    rig.at(1, x=1, temp=36)
    assert rig.at(2, temp=20) == (0, "cutoff")
    rig.engine.resume()
    assert rig.at(3) == (1, "network")


def test_a_cutoff_waits_for_min_off_to_switch_on_but_never_to_switch_off():
    rig = Rig(RELAY, rest=TOO_HOT + "value = 1")
    assert rig.at(1, temp=36) == (0, "min_off")
    assert rig.engine.deadline == 10
    assert rig.at(10) == (1, "cutoff")
    rig = Rig(RELAY + "safe = 1", rest=TOO_HOT + "value = 0")
    assert rig.at(1, x=1, temp=36) == (0, "cutoff")
    rig.engine.stop()
    assert rig.at(2) == (1, "stopped")


def test_a_fallback_keeps_the_network_going_but_not_a_cutoff():
    rig = Rig(PWM, rest=TOO_HOT, x="fallback = 0.3", temp="fallback = 20")
    assert rig.at(1, x=nan) == (0.3, "network")
    assert rig.at(2, temp=nan) == (0, "cutoff")


@pytest.mark.parametrize(("option", "expected"), [("", (0, "fault")), ("fault_value = 0.5", (0.5, "cutoff"))])
def test_a_cutoff_with_a_dead_sensor(option, expected):
    assert Rig(PWM, rest=TOO_HOT + option).at(1, x=1, temp=nan) == expected


def test_needs_can_drop_a_sensor_but_not_one_that_the_model_uses():
    rig = Rig(PWM + "needs = []")
    assert rig.at(1, x=1, temp=nan) == (1, "network")
    assert rig.output(1) == (0, "fault")
    assert rig.at(2, y=nan) == (0, "fault")


def test_a_result_that_is_not_finite_is_a_fault_of_every_output():
    rig = Rig(PWM)
    rig.load(["x", "y"], ["a", "b"], [[1, 0], [0, 1e30]])
    assert rig.at(1, x=1, y=1e300) == (0, "fault")
    assert rig.output(1) == (0, "fault")
    assert rig.at(2, y=0) == (1, "network")


def test_override_on_fault_lasts_only_as_long_as_the_override():
    rig = Rig(PWM + "override_on_fault = true")
    rig.engine.override(0, 0.5, 10)
    assert rig.at(1, x=nan) == (0.5, "override")
    assert rig.engine.deadline == 10
    assert rig.at(10) == (0, "fault")


def test_an_unbound_output_comes_to_rest_within_min_on_and_slew():
    rig = Rig(RELAY, PWM + "slew = 0.1")
    rig.at(1, x=1, y=1)
    rig.at(10)
    rig.engine.load(None)
    assert (rig.at(11), rig.output(1)) == ((1, "min_on"), (0.9, "slew"))
    assert (rig.at(21), rig.output(1)) == ((0, "unbound"), (0, "unbound"))


def test_an_interlock_waits_after_the_partner_is_off():
    rig = Rig(PWM, rest=INTERLOCK)
    rig.at(5, y=1)
    assert rig.at(6, x=1) == rig.at(7, y=0) == rig.at(8.9) == (0, "interlock")
    assert rig.at(9) == (1, "network")


def test_an_output_that_is_forced_on_drops_its_partner_despite_min_on():
    rig = Rig(PWM, RELAY, TOO_HOT + "value = 1\n" + INTERLOCK)
    rig.at(10, y=1)
    assert rig.at(11, temp=36) == (0, "interlock")
    assert rig.output(1) == (0, "interlock")
    assert rig.engine.deadline == 13
    assert rig.at(13) == (1, "cutoff")


@pytest.mark.parametrize(("first", "second"), [("x", "y"), ("y", "x")])
def test_with_no_wait_a_swap_takes_one_step_either_way_and_off_is_written_first(first, second):
    rig, written = Rig(PWM, rest=INTERLOCK.replace("2s", "0s")), []
    pins = OpenPins(rig.config, Board(SimulatedFactory(), simulated=True))
    pins.writes = [lambda value, name=name: written.append((name, value)) for name in "xy"]
    for now, readings in enumerate([{first: 1}, {first: 0, second: 1}]):
        rig.at(now, **readings)
        pins.write(rig.engine.outputs)
    assert written == [(first, 1), (first, 0), (second, 1)]


def test_a_motor_that_reverses_on_a_ramp_never_counts_as_switched_off():
    config = '[loop]\nrate = 1\n[outputs.m]\ntype = "motor"\nforward = 5\nbackward = 6\nslew = 0.25\nmin_off = "5s"'
    controller = controller_for(config)
    controller.step(0)
    controller.override("m", 0.5)
    controller.step(10)
    controller.override("m", -0.5)
    assert [controller.step(now)["m"] for now in (11, 12, 13)] == pytest.approx([0, -0.25, -0.5], abs=1e-9)


@pytest.mark.parametrize(
    ("options", "rest", "readings", "cause"),
    [
        (PWM, "", {"x": 0.5}, "Follows the network"),
        (RELAY + 'min_off = "0s"', "", {"x": 0.55}, "off until it asks for more than 0.6"),
        (RELAY + 'min_off = "90s"', "", {"x": 1}, "minimum off time of 1m30s"),
        (PWM + "limits = [0, 0.8]", "", {"x": 1}, "from 0 to 0.8"),
        (PWM + "slew = 0.01", "", {"x": 1}, "0.01 a second"),
        (PWM + "deadband = 0.1", "", {"x": 0.05}, "deadband of 0.1"),
        (PWM, "", {"temp": nan}, "no valid reading of temp"),
        (PWM, INTERLOCK, {"x": 1}, "waits 2s after b"),
        (PWM, TOO_HOT + "release = 32", {"temp": 36.5}, "36.5"),
    ],
)
def test_each_guard_says_why_with_its_numbers(options, rest, readings, cause):
    rig = Rig(options, rest=rest)
    rig.at(1, **readings)
    engine = rig.engine
    assert cause in engine.guards.explain(engine.outputs[0], engine.readings.values)
