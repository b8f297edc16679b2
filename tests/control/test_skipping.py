"""A step that would only repeat the last one is skipped. Nobody must be able to tell."""

import random
from math import nan

from pi_neuron.config.load import parse_config
from pi_neuron.control.binding import bind
from pi_neuron.control.engine import Engine
from pi_neuron.formats.model import model_json
from tests.control.test_guards_random import random_config, random_model, with_units


def with_slow_pwm(chance):
    document, _ = random_config(chance)
    for output in document["outputs"].values():
        if output["type"] == "pwm" and chance.random() < 0.3:
            output |= {"min_on": 0, "min_off": 0} | output | {"type": "slow_pwm", "period": "20s"}
    return parse_config(with_units(document))


def disturb(chance, controllers, config, now):
    kind, index, value = chance.randrange(4), chance.randrange(3), float(chance.randrange(2))
    plan = bind(model_json.from_document(random_model(chance)), config)
    for controller in controllers:
        if kind == 0:
            controller.set_override(index, value, now + 5)
        elif kind == 1:
            controller.stopped = index == 0
        elif kind == 2:
            controller.set_latches(())
        else:
            controller.load(plan)


def test_a_controller_that_skips_does_exactly_what_one_that_never_skips_does():
    skips = steps = 0
    for seed in range(150):
        chance = random.Random(seed)
        config = with_slow_pwm(chance)
        skipping, plodding = controllers = Engine(config, 0.0), Engine(config, 0.0)
        now, readings = 0.0, [0.5] * 3
        for _ in range(400):
            now += chance.choice([0, 0.25, 0.25, 1])
            if chance.random() < 0.06:
                readings[chance.randrange(3)] = chance.choice([-2, -0.5, 0, 0.3, 0.5, 0.7, 2, nan])
            if chance.random() < 0.05:
                disturb(chance, controllers, config, now)
            plodding.stopped = plodding.stopped  # any change from outside ends the skipping
            assert skipping.step(now, readings) == plodding.step(now, readings)
            for field in ("values", "levels", "reasons", "until", "deadline", "latches"):
                assert getattr(skipping, field) == getattr(plodding, field), (seed, field)
            assert not plodding.skipped
            skips, steps = skips + skipping.skipped, steps + 1
    assert skips > steps / 2
