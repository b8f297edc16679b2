import logging
from itertools import permutations
from math import nan

import pytest

from pi_neuron.config.advice import advice_on
from pi_neuron.config.load import parse_config
from pi_neuron.control.engine import Engine
from pi_neuron.errors import InvalidError
from pi_neuron.loop.announcer import Announcer
from pi_neuron.service.description import describe
from tests.daemons import one_layer
from tests.engines import controller_for, step_on

INPUTS = {"ask": {"type": "remote"}, "temp": {"type": "remote", "valid": [-20, 100]}}
ALL_AS_ASKED = one_layer(["ask"], ["a", "b", "c"], [[1]] * 3, [0] * 3, "linear")


def document(*cutoffs, **options):
    outputs = {name: {"type": "pwm", "pin": pin, **options} for pin, name in enumerate("abc", 22)}
    return {"loop": {"rate": 0.1}, "inputs": INPUTS, "outputs": outputs, "cutoffs": list(cutoffs)}


def started(*cutoffs, **options):
    controller = controller_for(document(*cutoffs, **options), ALL_AS_ASKED)
    controller.step(0, {"ask": 0, "temp": 20})
    return controller


def test_a_chain_of_outputs_settles_in_one_step_in_any_order():
    chain = [
        {"output": "b", "when": "a", "value": 0.25},
        {"output": "c", "when": "a and b != 0.25", "latch": True},
        {"output": "c", "when": "c and temp > 30", "latch": True},
        {"output": "c", "when": "b and temp > 30"},
    ]
    for cutoffs in permutations(chain):
        controller = started(*cutoffs)
        assert controller.step(1, {"ask": 1, "temp": 40}) == {"a": 1, "b": 0.25, "c": 0}
        assert controller.step(2, {"temp": 20}) == {"a": 1, "b": 0.25, "c": 1}


def test_a_cutoff_that_undoes_its_own_condition_never_lets_the_output_flicker():
    controller = started({"output": "a", "when": "a and temp > 30"})
    assert controller.step(1, {"ask": 1})["a"] == 1
    assert {controller.step(2 + now / 4, {"temp": 40})["a"] for now in range(200)} == {0}
    assert "while letting go would make that true again" in controller.causes["a"]
    assert controller.step(60, {"temp": 20})["a"] == 1


def test_a_boiler_and_its_pump_may_watch_each_other():
    controller = started({"output": "a", "when": "not b"}, {"output": "b", "when": "a", "value": 1, "hold": "3s"})
    steps = [(1, {"ask": 1}), (2, {"ask": 0}), (4.9, {}), (5, {})]
    assert [list(controller.step(*step).values())[:2] for step in steps] == [[1, 1], [0, 1], [0, 1], [0, 0]]


@pytest.mark.parametrize(("value", "fault_value"), [(1, 0), (0, 1)])
def test_a_latch_keeps_its_value_through_a_fault(value, fault_value):
    cutoff = {"output": "a", "input": "temp", "above": 90, "latch": True, "value": value, "fault_value": fault_value}
    controller = started(cutoff)
    assert [controller.step(now, {"temp": temp})["a"] for now, temp in ((1, 95), (2, None))] == [value] * 2
    assert "has no valid reading; it is latched" in controller.causes["a"]
    controller.resume()
    assert controller.outputs["a"] == fault_value


def test_a_trip_from_before_a_restart_lasts_its_whole_hold_and_does_not_latch():
    cutoff = {"output": "a", "when": "temp > 30", "for": "9s", "hold": "5s", "latch": True, "value": 1}
    engine = Engine(parse_config(document(cutoff)), 0.0)
    (guard,) = engine.guards.cutoffs
    guard.tripped, states = True, []
    for now, temp in ((0, nan), (20, 40), (21, 20), (25.9, 20), (26, 20)):
        step_on(engine, now, [0, temp])
        states.append((guard.tripped, guard.latched, engine.outputs[0].until == 26))
    assert states == [(True, False, False)] * 2 + [(True, False, True)] * 2 + [(False, False, False)]


def test_the_journal_names_a_latch_that_trips_behind_another_cutoff(caplog):
    config = parse_config(
        document({"output": "a", "when": "temp > 30"}, {"output": "a", "input": "temp", "above": 45, "latch": True})
    )
    engine, announcer = Engine(config, 0.0), Announcer(config)
    with caplog.at_level(logging.INFO, "pi_neuron"):
        for now, temp in enumerate((35, 50, 51)):
            step_on(engine, now, [0, temp])
            announcer.announce(engine)
    held, latched = caplog.messages
    assert '"temp > 30" was true, and now temp is 35' in held
    assert "a:temp:above latched" in latched and "went above 45 and is 50" in latched


@pytest.mark.parametrize(("deadband", "values"), [(0.05, [0.5, 0.3, 0, 0, 0]), (None, [0.5] + [0.3] * 4)])
def test_only_a_stated_deadband_lets_0_through_below_the_limits(deadband, values):
    options = {"limits": [0.3, 1], "min_off": "0.1s"} | ({"deadband": deadband} if deadband else {})
    controller = started(**options)
    assert [controller.step(now, {"ask": ask})["a"] for now, ask in enumerate((0.5, 0.1, 0.01, 0, -1), 1)] == values


def test_a_ramp_goes_down_to_the_floor_and_then_drops_to_0():
    controller = started(limits=[0.25, 1], deadband=0.05, slew=0.0125)
    controller.step(10, {"ask": 0.5})
    controller.step(30)
    assert [controller.step(now, {"ask": 0})["a"] for now in (30, 40, 50, 60)] == [0.5, 0.375, 0.25, 0]


@pytest.mark.parametrize(
    ("cutoff", "message"),
    [
        ({}, r"cutoffs\[0\]: it has no condition"),
        ({"when": "temp > 1", "above": 3}, r"cutoffs\[0\].above: it cannot go with when"),
        ({"when": "temp = 1"}, r"cutoffs\[0\].when: unexpected '=' at character 6"),
        ({"when": "tmp > 1"}, r"cutoffs\[0\].when: the config has no input or output 'tmp' at character 1"),
        ({"when": "ask and temp > 100"}, "never trip: temp reads from -20 to 100"),
        ({"when": "b > 90"}, "never trip: b reads from 0 to 1"),
        ({"when": "b", "for": 5}, r"cutoffs\[0\].for: .* needs a unit"),
        ({"when": "b", "hold": "0.01ms"}, "1ms or more"),
    ],
)
def test_a_wrong_cutoff_is_refused(cutoff, message):
    with pytest.raises(InvalidError, match=message):
        parse_config(document({"output": "a", **cutoff}))


def test_advice_and_the_description_cover_a_condition():
    config = parse_config(document({"output": "a", "when": "b and temp > 30", "for": "1m"}))
    assert any("a request can set temp" in advice for advice in advice_on(config))
    (described,) = describe(config, False, None).cutoffs
    assert (described["when"], described["for"], described["hold"]) == ("b and temp > 30", 60, 0)
