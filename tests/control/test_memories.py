"""A model's own memories and period."""

from dataclasses import replace
from math import exp

import pytest

from pi_neuron import Controller, InvalidError, Layer, Network, Port
from pi_neuron.config.load import parse_config
from pi_neuron.control.binding import bind
from pi_neuron.control.engine import Engine

PULSED = {"type": "slow_pwm", "pin": 17, "active_low": False, "period": "4s", "min_on": "0s", "min_off": "0s"}


def config_with(output=None, cutoffs=(), **x):
    inputs = {"x": {"type": "remote", "max_age": "48h", **x}}
    outputs = {"y": output or {"type": "value"}}
    return parse_config({"loop": {"rate": 50}, "inputs": inputs, "outputs": outputs, "cutoffs": list(cutoffs)})


def model(weights=(1, 0), period=5, **memory):
    """y is a weighted sum of x and one memory."""
    return Network(["x", Port("m", **memory)], [Layer([weights], [0], "linear")], ["y"], period=period)


def started(config, network, x):
    engine = Engine(config, 0.0)
    engine.load(bind(network, config))
    engine.readings.take(0, x, 0.0)
    engine.step(0.0)
    return engine


def run_to(engine, now):
    steps = len(list(engine.steps_before(now)))
    engine.step(now)
    return steps


@pytest.mark.parametrize("period", [5, None])
@pytest.mark.parametrize("output", [{"type": "value"}, PULSED])
def test_smoothing_has_taken_in_the_period_just_ended(period, output):
    controller = Controller(config_with(output), model(period=period, of="y", smoothing=20))
    controller.step(0, {"x": 0.5})
    assert controller.memories == {"m": 0}
    controller.step(5)
    assert controller.memories["m"] == pytest.approx(0.5 * (1 - exp(-5 / 20)))


def test_a_delay_is_exact_and_may_go_with_smoothing():
    controller = Controller(config_with(), model((0, 1), of="x", delay=7, smoothing=10))
    assert controller.step(0, {"x": 2}) == {"y": 2}
    controller.step(1.5, {"x": 3})
    assert controller.step(5) == {"y": 2}
    assert controller.step(15)["y"] == pytest.approx(3 - exp(-(15 - 1.5 - 7) / 10))


def test_a_plain_memory_is_one_period_old_however_late_the_steps_are():
    engine = started(config_with(), model((1, 1), of="y"), 1)
    for count, late in enumerate([0.004, 0.001, 0.003, 0.0], 1):
        engine.step(5 * count + late)
        assert engine.outputs[0].value == count + 1


def test_the_proposal_holds_but_a_cutoff_acts_at_once():
    config = config_with(cutoffs=[{"output": "y", "input": "x", "above": 9}])
    controller = Controller(config, model(of="x"))
    calls = [(0, 1), (1, 2), (5, 3), (6, 10), (7, 4)]
    assert [controller.step(now, {"x": x})["y"] for now, x in calls] == [1, 1, 3, 0, 3]


@pytest.mark.parametrize(("options", "while_faulted"), [({}, 0), ({"fallback": 7}, 7)])
def test_a_fault_acts_at_once_and_the_memory_starts_afresh(options, while_faulted):
    network = Network([Port("m", of="x", smoothing=100)], [Layer([[1]], [0], "linear")], ["y"], period=5)
    controller = Controller(config_with(**options), network)
    calls = [(0, 1), (1, None), (2, 4)]
    assert [controller.step(now, {"x": x})["y"] for now, x in calls] == [1, while_faulted, 4]


def test_a_stop_winds_nothing_up():
    controller = Controller(config_with(), model((1, 1), of="y"))
    controller.step(0, {"x": 1})
    controller.stop()
    controller.step(1001)
    controller.resume()
    assert controller.outputs == {"y": 1}


def test_new_weights_keep_an_equal_memory_and_start_another_from_its_source():
    config = config_with()
    engine = started(config, model(of="y", smoothing=20), 1)
    run_to(engine, 11)
    engine.load(bind(model((2, 0), of="y", smoothing=20), config))
    engine.step(11)
    assert (engine.outputs[0].value, engine.proposer.remembered()) == (2, [pytest.approx(1 - exp(-11 / 20))])
    engine.load(bind(model(of="y", smoothing=30), config))
    engine.step(12)
    assert (engine.outputs[0].value, engine.proposer.remembered()) == (1, [2])


@pytest.mark.parametrize(("cutoffs", "steps"), [([], 19), ([{"output": "y", "input": "x", "above": 9}], 4949)])
def test_with_a_period_only_a_watched_filter_asks_for_every_tick(cutoffs, steps):
    engine = started(config_with(cutoffs=cutoffs, smoothing="60s"), model(of="x", smoothing=100), 1)
    engine.readings.take(0, 2, 1.0)
    engine.step(1.0)
    assert run_to(engine, 100) == steps


@pytest.mark.parametrize(
    ("port", "message"),
    [(Port("m", of="xx"), "no input or output 'xx'"), (Port("x", of="y"), "a name that the config uses")],
)
def test_a_memory_must_fit_the_config(port, message):
    with pytest.raises(InvalidError, match=message):
        bind(replace(model(of="y"), inputs=[Port("n", of="y"), port]), config_with())
