"""Random configs, weights, readings, faults, overrides, stops, clock gaps and restores break no limit.

Times are multiples of a quarter second, so that they often fall exactly on a timer's end.
"""

import json
import random
from collections import Counter
from math import nan

from pi_neuron.control.binding import bind
from pi_neuron.control.engine import Engine
from pi_neuron.guards.reason import Reason
from tests.engines import network_from, step_on
from tests.guards.judge import Judge
from tests.guards.random_configs import HUGE_READINGS, INPUTS, OUTPUTS, possible_values, random_config, random_model


def disturb(rng, now, config, engines, judge):
    dice, index = rng.random(), rng.randrange(3)
    name = OUTPUTS[index]
    if dice < 0.06 or not now:
        judge.model = random_model(rng) if rng.random() < 0.9 else None
    elif dice < 0.14:
        judge.overrides[name] = (float(rng.choice(possible_values(judge.options[name]))), now + rng.choice([1, 5, 30]))
    elif dice < 0.16:
        judge.overrides.pop(name, None)
    elif dice < 0.18:
        judge.stopped = True
        judge.overrides.clear()
    elif dice < 0.3:
        judge.stopped = False
        judge.latched.clear()
    for engine in engines:
        if dice < 0.06 or not now:
            engine.load(judge.model and bind(network_from(judge.model), config))
        elif dice < 0.16:
            engine.override(index, *judge.overrides.get(name, ()))
        elif dice < 0.3:
            (engine.stop if judge.stopped else engine.resume)()


def restored_copy(engine, now, config, judge):
    copy = Engine(config, now)
    copy.load(judge.model and bind(network_from(judge.model), config))
    copy.restore(json.loads(json.dumps(engine.guards.save())))
    return copy


def decisions(engine):
    return [(output.value, output.level, output.reason, output.cause, output.until) for output in engine.outputs]


def test_no_limit_is_ever_broken_and_a_restored_state_goes_on_alike():
    reasons = Counter()
    for seed in range(300):
        rng = random.Random(seed)
        document, config = random_config(rng, circles=False)
        engine, twin, judge = Engine(config, 0.0), Engine(config, 0.0), Judge(document)
        now, readings = 0.0, dict.fromkeys(INPUTS, 0.0)
        for _ in range(120):
            disturb(rng, now, config, (engine, twin), judge)
            if rng.random() < 0.1:
                twin = restored_copy(twin, now, config, judge)
            now += rng.choice([0, 0.25, 0.25, 0.5, 1, 1, 1, 2, 3, rng.choice([5, 10_000])])
            name = rng.choice(INPUTS)
            readings[name] = rng.choice([-2, -1, -0.5, 0, 0, 0.5, 0.5, 1, 2] * 2 + [nan, HUGE_READINGS[name]])
            for each in (engine, twin):
                step_on(each, now, readings.values())
            values, levels = (
                {output.name: getattr(output, key) for output in engine.outputs} for key in ("value", "level")
            )
            try:
                judge.check(now, readings, values, levels)
                assert now < engine.deadline <= judge.next_timer()
                assert decisions(twin) == decisions(engine)
                assert all(engine.guards.explain(output, engine.readings.values) for output in engine.outputs)
            except AssertionError as error:
                error.add_note(f"seed {seed} at {now}: {readings} {decisions(engine)} {vars(judge)}")
                raise
            reasons.update(output.reason for output in engine.outputs)
    assert min(reasons[reason] for reason in Reason) > 100


def test_cutoffs_that_watch_in_a_circle_settle_and_a_restored_state_goes_on_alike():
    for seed in range(150):
        rng = random.Random(seed)
        document, config = random_config(rng)
        engine, judge, now = Engine(config, 0.0), Judge(document), 0.0
        for _ in range(40):
            disturb(rng, now, config, [engine], judge)
            twin = restored_copy(engine, now, config, judge)
            now += rng.choice([0, 0.25, 1, 3])
            readings = rng.choices([-2, 0, 0.5, 2] * 5 + [nan], k=3)
            for each in (engine, twin):
                step_on(each, now, readings)
            assert decisions(twin) == decisions(engine) and engine.deadline > now, seed
