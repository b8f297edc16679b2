"""Each rule of "who wins" and each reason, on a fake clock."""

import json
import tomllib
from math import nan

import pytest

from pi_neuron.config.load import parse_config
from pi_neuron.control.binding import bind
from pi_neuron.control.engine import Engine
from pi_neuron.control.readings import Readings
from pi_neuron.formats.model import model_json
from tests.daemons import one_layer

RELAY = 'type = "relay"\nactive_low = true\n'
PWM = 'type = "pwm"\n'
TOO_HOT = '[[cutoffs]]\noutput = "a"\ninput = "temp"\nabove = 35\n'
INTERLOCK = '[[interlocks]]\noutputs = ["a", "b"]\nwait = "2s"\n'


class Rig:
    """Outputs a and b, for which the network proposes the inputs x and y. It does not use temp."""

    def __init__(self, a, b=PWM, rest="", temp="", x=""):
        inputs = (f'[inputs.{name}]\ntype = "remote"\n{more}\n' for name, more in (("x", x), ("y", ""), ("temp", temp)))
        text = f"{''.join(inputs)}[outputs.a]\npin = 5\n{a}\n[outputs.b]\npin = 6\n{b}\n{rest}"
        self.config = parse_config(tomllib.loads(text))
        self.controller = Engine(self.config, 0.0)
        self.readings = {"x": 0.0, "y": 0.0, "temp": 20.0}
        self.load(["x", "y"], ["a", "b"], [[1, 0], [0, 1]])

    def load(self, inputs, outputs, weights):
        model = one_layer(inputs, outputs, weights, [0] * len(outputs), "linear")
        self.controller.load(bind(model_json.loads(json.dumps(model).encode()), self.config))

    def at(self, now, **readings):
        self.readings |= readings
        self.written = self.controller.step(now, [float(value) for value in self.readings.values()])
        return self.output(0)

    def output(self, index):
        return pytest.approx(self.controller.values[index]), self.controller.reasons[index].name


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
    assert rig.controller.deadline == 250
    assert rig.at(249.99) == (1, "network")
    assert rig.at(250) == (0, "max_on")
    rig.controller.set_override(0, 1.0, 999)
    rig.load(["x"], ["a"], [[2]])  # neither an override nor new weights end the rest
    assert rig.at(259) == (0, "max_on")
    assert rig.at(260) == (1, "override")


@pytest.mark.parametrize(("later", "expected"), [(None, (0, "fault")), (nan, (0, "fault")), (15.0, (1, "network"))])
def test_a_sensor_that_falls_silent_beats_min_on_after_max_age(later, expected):
    rig = Rig(RELAY + 'min_on = "10m"', temp='max_age = "30s"')
    readings = Readings(list(rig.config.inputs.values()), 0.0, lambda *_: None)
    readings.take(2, 15.0, 10.0)
    for now in range(10, 41):
        if later is not None:
            readings.take(2, later, now)
        readings.update(now)
        assert rig.at(now, x=1, temp=readings.values[2]) == (expected if now == 40 else (1, "network"))


def test_stop_beats_cutoff_beats_fault_beats_override_beats_network():
    rig = Rig(PWM, rest=TOO_HOT + "value = 0.8\n" + TOO_HOT + "value = 0.9")
    assert rig.at(1, x=0.2) == (0.2, "network")
    rig.controller.set_override(0, 0.4, 100)
    assert rig.at(2) == (0.4, "override")
    assert rig.at(3, y=nan) == (0, "fault")
    assert rig.at(4, temp=36) == (0.8, "cutoff")
    rig.controller.stopped = True
    assert rig.at(5) == (0, "stopped")
    rig.controller.stopped = False
    assert rig.at(100, y=0, temp=20) == (0.2, "network")


def test_limits_deadband_and_slew_also_bind_an_override():
    rig = Rig(PWM + "limits = [0, 0.8]\nslew = 0.2\ndeadband = 0.05")
    assert rig.at(1, x=0.04) == (0, "network")
    rig.controller.set_override(0, 1.0, 100)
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
    rig.controller.set_latches(())
    assert rig.at(3) == (1, "network")


def test_a_cutoff_waits_for_min_off_to_switch_on_but_never_to_switch_off():
    rig = Rig(RELAY, rest=TOO_HOT + "value = 1")
    assert rig.at(1, temp=36) == (0, "min_off")
    assert rig.controller.deadline == 10
    assert rig.at(10) == (1, "cutoff")
    rig = Rig(RELAY + "safe = 1", rest=TOO_HOT + "value = 0")
    assert rig.at(1, x=1, temp=36) == (0, "cutoff")
    rig.controller.stopped = True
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
    rig.controller.set_override(0, 0.5, 10)
    assert rig.at(1, x=nan) == (0.5, "override")
    assert rig.controller.deadline == 10
    assert rig.at(10) == (0, "fault")


def test_an_unbound_output_comes_to_rest_within_min_on_and_slew():
    rig = Rig(RELAY, PWM + "slew = 0.1")
    rig.at(10, x=1, y=1)
    rig.controller.load(None)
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
    assert rig.controller.deadline == 13
    assert rig.at(13) == (1, "cutoff")


def test_with_no_wait_the_partner_is_written_first():
    rig = Rig(PWM + "safe = 1", rest=INTERLOCK.replace("2s", "0s"))
    rig.at(1, y=1)
    rig.at(2)
    rig.controller.stopped = True
    assert rig.at(3) == (1, "stopped")
    assert rig.written == [1, 0]
