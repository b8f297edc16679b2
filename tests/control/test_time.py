"""Results depend on the readings and on time, never on how often the step ran."""

import random
import time
from dataclasses import replace
from math import exp

import pytest

from pi_neuron import Controller, Layer, Network, Port
from pi_neuron.config.load import parse_config
from pi_neuron.control.binding import bind
from pi_neuron.control.engine import Engine
from tests.daemons import one_layer
from tests.engines import controller_for, network_from
from tests.guards.random_configs import INPUTS, OUTPUTS, random_config, some, with_units

RATE = 8
DERIVED = ["before", "trend"]


def with_memory(rng):
    """A random config and model, with filters, derived inputs, and feedback from the outputs."""
    document = with_units(random_config(rng)[0])
    document["loop"]["rate"] = RATE
    for part in document["inputs"].values():
        part |= some(rng, 0.4, smoothing=["0.5s", "3s"], median=[3], max_age=["20s"])
    for name, kind in zip(DERIVED, ("previous", "rate"), strict=True):
        options = some(rng, 0.4, delay=["0.3s", "2s"], smoothing=["1s"], median=[3])
        document["inputs"][name] = {"type": kind, "of": rng.choice(INPUTS + OUTPUTS), **options}
    weights = [[rng.uniform(-1, 1) for _ in INPUTS + DERIVED] for _ in OUTPUTS]
    return parse_config(document), network_from(one_layer(INPUTS + DERIVED, OUTPUTS, weights, [0.4] * 3, "linear"))


def random_log(rng, on_ticks):
    log, now = [(0.0, dict.fromkeys(INPUTS, 0.1))], 0.0
    while now < 60:
        now += rng.choice([1, 2, 8, 20, 50]) / RATE if on_ticks else rng.expovariate(0.5)
        log.append((now, {rng.choice(INPUTS): None if rng.random() < 0.03 else rng.uniform(-1.3, 1.3)}))
    return log


def outputs_at(times, calls, config, network):
    controller, seen = Controller(config, network), {}
    for now, readings in sorted(calls, key=lambda call: call[0]):
        controller.step(now, readings)
        seen[now] = [*controller.outputs.values(), *controller.levels.values()]
    return [seen[now] for now in times]


@pytest.mark.parametrize("on_ticks", [True, False])
def test_a_step_on_every_tick_gives_exactly_what_steps_at_the_readings_alone_give(on_ticks):
    for seed in range(60):
        rng = random.Random(seed)
        config, network = with_memory(rng)
        log = random_log(rng, on_ticks)
        times = [now for now, _ in log]
        ticks = [(tick / RATE, {}) for tick in range(60 * RATE) if tick / RATE not in times]
        sparse, dense = (outputs_at(times, calls, config, network) for calls in (log, log + ticks))
        assert dense == [pytest.approx(row, abs=1e-6) for row in sparse], seed


def traces(config, network, log, extra):
    """Run with and without the extra steps. Return the trace of each on every tick."""
    ticks = [tick / RATE for tick in range(60 * RATE)]
    calls = log + [(tick, {}) for tick in ticks]
    return [outputs_at(ticks, calls + more, config, network) for more in ([], extra)]


def test_extra_steps_between_the_ticks_move_no_output_by_more_than_a_period():
    switches = 0
    for seed in range(60):
        rng = random.Random(seed)
        document = with_units(random_config(rng)[0])
        document["loop"]["rate"] = RATE
        # Steps between ticks see a moving filter sooner, and a timer that starts sooner can change all that follows.
        # So here, what moves is what only the ticks may move: feedback from the outputs.
        for name, kind in zip(DERIVED, ("previous", "rate"), strict=True):
            options = some(rng, 0.5, delay=["0.3s", "2s"], smoothing=["1s"], median=[3])
            document["inputs"][name] = {"type": kind, "of": rng.choice(OUTPUTS), **options}
        for output in document["outputs"].values():
            output.pop("slew", None)
        weights = [[rng.uniform(-1, 1) for _ in INPUTS + DERIVED] for _ in OUTPUTS]
        network = network_from(one_layer(INPUTS + DERIVED, OUTPUTS, weights, [0.4] * 3, "linear"))
        extra = [(rng.uniform(0, 60), {}) for _ in range(1000)]
        plain, busy = traces(parse_config(document), network, random_log(rng, False), extra)
        assert busy == [pytest.approx(row, abs=1e-6) for row in plain], seed
        switches += sum(row != last for row, last in zip(plain[1:], plain, strict=False))
    assert switches > 3000


@pytest.mark.parametrize("seed", range(30))
def test_with_filters_and_ramps_extra_steps_stay_within_a_period(seed):
    rng = random.Random(seed)
    config = {
        "loop": {"rate": RATE},
        "inputs": {name: {"type": "remote", **some(rng, 0.7, smoothing=["0.5s", "3s"], median=[3])} for name in INPUTS},
        "outputs": {name: {"type": "value", **some(rng, 0.6, slew=[0.2, 1])} for name in OUTPUTS},
        "cutoffs": [{"output": "a", "input": "i", "above": 0.5, "release": 0}],
    }
    weights = [[rng.uniform(-1, 1) for _ in INPUTS] for _ in OUTPUTS]
    network = network_from(one_layer(INPUTS, OUTPUTS, weights, [0] * 3, "linear"))
    extra = [(rng.uniform(0, 60), {}) for _ in range(1000)]
    plain, busy = traces(parse_config(config), network, random_log(rng, False), extra)
    for tick in range(1, len(plain) - 1):
        for index, output in enumerate(config["outputs"].values()):
            near, leeway = [row[index] for row in plain[tick - 1 : tick + 2]], output.get("slew", 0) / RATE + 1e-9
            assert min(near) - leeway <= busy[tick][index] <= max(near) + leeway


def test_extra_steps_do_not_shift_a_ramp_that_keeps_turning_round():
    inputs = {"x": {"type": "remote"}, "other": {"type": "remote", "fallback": 0}}
    config = parse_config({"loop": {"rate": RATE}, "inputs": inputs, "outputs": {"y": {"type": "value", "slew": 1}}})
    network = network_from(one_layer(["x"], ["y"], [[1]], [0], "linear"))
    log = [(second + late, {"x": x}) for second in range(60) for late, x in ((0.24, 100), (0.99, -100))]
    plain, busy = traces(config, network, log, [(second + 0.98, {"other": 1}) for second in range(60)])
    assert busy == plain
    assert plain[-1][0] == pytest.approx(30, abs=0.5)


def test_skipping_a_step_changes_nothing():
    skips = steps = 0
    for seed in range(60):
        rng = random.Random(seed)
        config, network = with_memory(rng)
        skipping, plodding = engines = Engine(config, 0.0), Engine(config, 0.0)
        for engine in engines:
            engine.load(bind(network, config))
        for tick in range(60 * RATE):
            reading = (rng.randrange(3), rng.uniform(-1.3, 1.3), tick / RATE)
            for engine in engines * (tick < 10 or rng.random() < 0.02):
                engine.readings.take(*reading)
            skips, steps = skips + (not skipping.step_if_needed(tick / RATE)), steps + 1
            plodding.step(tick / RATE)
            assert skipping.guards.save() == pytest.approx(plodding.guards.save(), nan_ok=True), seed
    assert skips > steps / 20


def with_own_memory(rng, period):
    """A random config with filters, and a model that remembers its inputs and outputs."""
    document = with_units(random_config(rng)[0])
    document["loop"]["rate"] = RATE
    for part in document["inputs"].values():
        part |= some(rng, 0.4, smoothing=["0.5s", "3s"], max_age=["20s"])
    memories = [
        Port(f"m{index}", of=rng.choice(INPUTS + OUTPUTS), **some(rng, 0.6, smoothing=[0.4, 5], delay=[0.3, 2]))
        for index in range(4)
    ]
    weights = [[rng.uniform(-1, 1) for _ in INPUTS + memories] for _ in OUTPUTS]
    network = Network(INPUTS + memories, [Layer(weights, [0.4] * 3, "linear")], OUTPUTS)
    return parse_config(document), replace(network, period=period)


@pytest.mark.parametrize("period", [None, 0.5, 1.3])
def test_a_models_own_memory_is_the_same_with_a_step_on_every_tick(period):
    for seed in range(30):
        rng = random.Random(seed)
        config, network = with_own_memory(rng, period)
        log = random_log(rng, on_ticks=seed % 2)
        times = [now for now, _ in log]
        ticks = [(tick / RATE, {}) for tick in range(60 * RATE) if tick / RATE not in times]
        sparse, dense = (outputs_at(times, calls, config, network) for calls in (log, log + ticks))
        assert dense == [pytest.approx(row, abs=1e-6) for row in sparse], seed


def test_with_a_period_extra_steps_change_nothing():
    for seed in range(30):
        rng = random.Random(seed)
        _, network = with_own_memory(rng, 1.3)
        outputs = {name: {"type": "value"} for name in OUTPUTS}  # a guard may see a moving filter a little sooner
        inputs = {name: {"type": "remote", **some(rng, 0.5, smoothing=["3s"])} for name in INPUTS}
        config = parse_config({"loop": {"rate": RATE}, "inputs": inputs, "outputs": outputs})
        extra = [(rng.uniform(0, 60), {}) for _ in range(500)]
        plain, busy = traces(config, network, random_log(rng, False), extra)
        assert busy == [pytest.approx(row, abs=1e-6) for row in plain], seed


SMOOTHED = """
[inputs.temp]
type = "remote"
smoothing = "1s"
[outputs.heater]
type = "digital"
pin = 17
[[cutoffs]]
output = "heater"
input = "temp"
above = 30
"""


def test_smoothing_moves_on_a_held_reading_until_the_cutoff_trips():
    controller = controller_for(SMOOTHED, one_layer(["temp"], ["heater"], [[0]], [9]))
    controller.step(0, {"temp": 15})
    assert controller.step(0.15, {"temp": 40}) == {"heater": 1}
    assert controller.step(10.15) == {"heater": 0}
    assert controller.inputs["temp"] == pytest.approx(40, abs=0.01)


def test_a_stray_reading_after_a_silence_is_smoothed_like_any_other():
    controller = controller_for(SMOOTHED)
    for now, readings in ((0, {"temp": 15}), (100, {"temp": 90}), (100.15, {})):
        controller.step(now, readings)
    assert controller.inputs["temp"] == pytest.approx(90 - 75 * exp(-0.15))


SUM = {
    "loop": {"rate": 1},
    "inputs": {"temp": {"type": "remote"}, "other": {"type": "remote"}, "before": {"type": "previous", "of": "sum"}},
    "outputs": {"sum": {"type": "value"}},
}
ADDER = one_layer(["temp", "before"], ["sum"], [[1, 1]], [0], "linear")


@pytest.mark.parametrize("calls", [1, 4, 50])
def test_a_sum_over_previous_counts_periods_and_not_steps(calls):
    controller = controller_for(SUM, ADDER)
    controller.step(1000, {"temp": 1, "other": 0})
    for call in range(1, calls + 1):
        total = controller.step(1000 + 4 * call / calls, {"other": call})["sum"]
    assert total == 5


def test_requests_to_a_live_daemon_do_not_hurry_previous(new_daemon):
    config = '[loop]\nrate = 1\n[inputs.temp]\ntype = "remote"\n[inputs.other]\ntype = "remote"\n'
    config += '[inputs.before]\ntype = "previous"\nof = "sum"\n[outputs.sum]\ntype = "value"\n'
    daemon = new_daemon(config, ADDER).start()
    started = time.monotonic()
    totals = [daemon.set(temp=1, other=count)["outputs"]["sum"]["value"] for count in range(50)]
    assert 1 <= totals[-1] <= time.monotonic() - started + 2


@pytest.mark.parametrize(("every", "delay"), [(2, "1s"), (0.75, "1s"), (60, "1s"), (2, "7s")])
def test_a_rate_is_the_slope_between_a_sensors_readings(every, delay):
    inputs = {"temp": {"type": "remote"}, "rise": {"type": "rate", "of": "temp", "delay": delay}}
    controller = controller_for({"inputs": inputs, "outputs": {"y": {"type": "value"}}})
    rates = []
    for quarter in range(40 * 4):
        now = quarter * every / 4
        controller.step(now, {} if quarter % 4 else {"temp": 0.5 * now})
        rates.append(controller.inputs["rise"])
    assert rates[20:] == pytest.approx([0.5] * 140)
    controller.step(now + 3 * every + 7)
    assert controller.inputs["rise"] == 0  # the sensor sends only on a change


RISE = 'inputs.x.type = "remote"\ninputs.rise = {type = "rate", of = "x"}\noutputs.y.type = "value"'


def test_a_rate_is_steady_when_each_reading_is_sent_twice():
    controller, rates = controller_for(RISE), []
    for now in range(0, 20, 2):
        controller.step(now, {"x": now / 2})
        controller.step(now + 0.01, {"x": now / 2})
        for later in (0.5, 1.5):
            controller.step(now + later)
            rates.append(controller.inputs["rise"])
    assert rates[4:] == pytest.approx([0.5] * 16, abs=0.01)


def test_a_rate_takes_the_last_of_two_readings_at_one_moment():
    controller = controller_for(RISE)
    for now, x in ((0, 0), (2, 1), (4, 100), (4, 2)):
        controller.step(now, {"x": x})
    assert controller.inputs["rise"] == 0.5
    controller.step(6, {"x": 3})
    assert controller.inputs["rise"] == 0.5


def test_a_debounced_level_from_before_a_fault_does_not_come_back():
    controller = controller_for('inputs.x = {type = "digital", pin = 23, debounce = "1s"}\noutputs.y.type = "value"')
    for now, x in ((0, 1), (5, None), (100, 0)):
        controller.step(now, {"x": x})
    assert controller.inputs == {"x": 0}
