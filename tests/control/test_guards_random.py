"""Random configs, weights, readings, faults, overrides, stops and clock gaps break no limit.

The judge knows only the config as a user writes it, the rules in docs/safety.md and the writes to the pins.
Times are multiples of a quarter second, so that they often fall exactly on a timer's end.
"""

import json
import random
from collections import Counter
from math import inf, isnan, nan

import pytest

from pi_neuron.config.load import parse_config
from pi_neuron.control.binding import bind
from pi_neuron.control.engine import Engine
from pi_neuron.errors import InvalidError
from pi_neuron.formats.model import model_json
from pi_neuron.guards.guard import Reason
from tests.daemons import one_layer

INPUTS, OUTPUTS = ["i", "j", "k"], ["a", "b", "c"]
DURATIONS = ("min_on", "min_off", "max_on", "wait")
# Unequal, so that they never cancel: what is left would depend on the order of the sum.
HUGE_READINGS, HUGE_WEIGHTS = {"i": 1e300, "j": 3e293, "k": 7e286}, {"i": 1e30, "j": 3e33, "k": 7e36}


def some(rng, chance, **choices):
    return {key: rng.choice(values) for key, values in choices.items() if rng.random() < chance}


def random_output(rng, pin):
    output = {"pin": pin, "type": rng.choice(["relay", "digital", "pwm", "pwm"]), "active_low": False}
    output |= some(rng, 0.4, min_on=[0, 1, 3], min_off=[0, 1, 4], max_on=[3, 12], safe=[0, 1], override_on_fault=[True])
    output |= some(rng, 0.5, needs=[[], ["i"], ["j", "k"]])
    if output["type"] == "pwm":
        output |= some(rng, 0.5, limits=[[0, 0.75], [0.25, 0.75]], slew=[0.125, 1], deadband=[0, 0.3])
    return output


def random_cutoff(rng, outputs):
    name, (side, sign) = rng.choice(OUTPUTS), rng.choice([("above", 1), ("below", -1)])
    values = [0, 1, 0.5] if outputs[name]["type"] == "pwm" else [0, 1]
    options = some(rng, 0.4, release=[0], latch=[True, False], value=values, fault_value=values)
    return {"output": name, "input": rng.choice(INPUTS), side: sign, **options}


def with_units(part):
    if isinstance(part, dict):
        return {key: f"{value}s" if key in DURATIONS else with_units(value) for key, value in part.items()}
    return [with_units(item) for item in part] if isinstance(part, list) else part


def random_config(rng):
    while True:
        outputs = {name: random_output(rng, pin) for pin, name in enumerate(OUTPUTS, 5)}
        document = {
            "inputs": {name: {"type": "remote", **some(rng, 0.3, fallback=[0.5])} for name in INPUTS},
            "outputs": outputs,
            "cutoffs": [random_cutoff(rng, outputs) for _ in range(rng.randrange(4))],
            "interlocks": [
                {"outputs": rng.sample(OUTPUTS, rng.choice([2, 2, 3])), "wait": rng.choice([0, 0, 2])}
                for _ in range(rng.randrange(3))
            ],
        }
        try:
            return document, parse_config(with_units(document))
        except InvalidError:
            continue


def random_model(rng):
    inputs, outputs = rng.sample(INPUTS, rng.randint(1, 3)), rng.sample(OUTPUTS, rng.choice([1, 2, 3, 3, 3]))
    weights = [[rng.choice([-1, -0.5, 0.25, 1] * 4 + [HUGE_WEIGHTS[name]]) for name in inputs] for _ in outputs]
    return one_layer(inputs, outputs, weights, [rng.choice([0, 2**-8, 0.5, 1]) for _ in outputs], "linear")


class Judge:
    def __init__(self, document):
        self.document, self.model, self.stopped, self.overrides, self.before = document, None, False, {}, 0.0
        self.tripped, self.latched = set(), set()
        self.waits = {name: {} for name in OUTPUTS}
        for interlock in sorted(document["interlocks"], key=lambda interlock: interlock["wait"]):
            for name in interlock["outputs"]:
                self.waits[name] |= {other: interlock["wait"] for other in interlock["outputs"] if other != name}
        self.options = {name: self._with_defaults(name, output) for name, output in document["outputs"].items()}
        self.pins = {name: options["safe"] for name, options in self.options.items()}
        self.demands, self.switched = dict(self.pins), dict.fromkeys(OUTPUTS, 0.0)

    def _with_defaults(self, name, output):
        relay = output["type"] == "relay"
        vital = [name for name, part in self.document["inputs"].items() if "fallback" not in part]
        options = {"safe": 0, "min_on": 10 * relay, "min_off": 10 * relay, "max_on": inf, "needs": vital}
        options |= {"limits": [0, 1], "slew": None, "band": (0.4, 0.6) if relay else (0.5, 0.5)} | output
        return {"deadband": 0.01 if options["min_on"] or options["min_off"] or self.waits[name] else 0} | options

    def _proposals(self, readings):
        """What the network proposes, and the outputs that are faulted because it cannot."""
        seen = [readings[name] for name in self.model["inputs"]]
        fallbacks = [self.document["inputs"][name].get("fallback", nan) for name in self.model["inputs"]]
        seen = [fallback if isnan(x) else x for x, fallback in zip(seen, fallbacks, strict=True)]
        if any(map(isnan, seen)):
            return {}, set(self.model["outputs"])
        layer = self.model["layers"][0]
        sums = [sum(w * x for w, x in zip(row, seen, strict=True)) for row in layer["weights"]]
        if not all(abs(total) < inf for total in sums):
            return {}, set(OUTPUTS)
        return dict(zip(self.model["outputs"], map(sum, zip(sums, layer["biases"], strict=True)), strict=True)), set()

    def _forced(self, readings, faulted):
        forced = {}
        for number, cutoff in enumerate(self.document["cutoffs"]):
            name, reading = cutoff["output"], readings[cutoff["input"]]
            level = reading if "above" in cutoff else -reading
            if level > 1:
                self.tripped.add(number)
                self.latched |= {number} if cutoff.get("latch") else set()
            elif level <= cutoff.get("release", 1):
                self.tripped.discard(number)
            if isnan(reading) or number in self.tripped | self.latched:
                key = "fault_value" if isnan(reading) else "value"
                forced.setdefault(name, cutoff.get(key, self.options[name]["safe"]))
        for name, options in self.options.items():
            fault = name in faulted or any(isnan(readings[needed]) for needed in options["needs"])
            excused = name in self.overrides and options.get("override_on_fault")
            if self.stopped or (fault and not excused and name not in forced):
                forced[name] = options["safe"]
        return forced

    def _wanted(self, name, proposal):
        """Before limits, slew and timers. None for an unbound output."""
        options = self.options[name]
        if options["type"] != "pwm":
            if proposal is None:
                self.demands[name] = options["safe"]
            elif not options["band"][0] <= proposal <= options["band"][1]:
                self.demands[name] = int(proposal > options["band"][1])
            proposal = None if proposal is None else self.demands[name]
        wanted = self.overrides[name][0] if name in self.overrides else proposal
        return 0 if wanted is not None and abs(wanted) < options["deadband"] else wanted

    def check(self, now, readings, writes):
        self.overrides = {name: override for name, override in self.overrides.items() if now < override[1]}
        proposals, faulted = self._proposals(readings) if self.model else ({}, set())
        forced = self._forced(readings, faulted)
        old, old_switched = dict(self.pins), dict(self.switched)
        for name, value in writes:
            assert value != self.pins[name]
            if value and not self.pins[name]:
                for other, wait in self.waits[name].items():
                    assert not self.pins[other], "interlocked outputs are on together"
                    assert now - self.switched[other] >= wait
            if bool(value) != bool(self.pins[name]):
                self.switched[name] = now
            self.pins[name] = value
        for name in OUTPUTS:
            wanted = self._wanted(name, proposals.get(name))
            allowed = self._allowed(name, now, wanted, forced, old, now - old_switched[name])
            assert any(self.pins[name] == pytest.approx(value) for value in allowed), (name, allowed)
        self.before = now

    def _allowed(self, name, now, wanted, forced, old, elapsed):
        """The value that the rules leave; two where a partner that goes off in this very step may count as on."""
        options, was = self.options[name], old[name]
        low, high = options["limits"]
        if name in forced:
            value = forced[name]
        else:
            value = goal = options["safe"] if wanted is None else min(max(wanted, low), high)
            if options["slew"]:
                most = options["slew"] * (now - self.before)
                value = min(max(goal, was - most), was + most)
                if not low <= value <= high:
                    value = goal if wanted is None else min(max(value, low), high)
            if was and not value and elapsed < options["min_on"]:
                value = min(max(was, low), high)
        at_once = name in forced and value == options["safe"]
        too_long = was and elapsed >= options["max_on"]
        too_soon = not was and elapsed < options["min_off"] and not at_once
        blocked = any(
            self.pins[other] or forced.get(other) or (not was and now - self.switched[other] < wait)
            for other, wait in self.waits[name].items()
        )
        if too_long or too_soon or blocked:
            return [0]
        return [value, 0] if name not in forced and any(old[other] for other in self.waits[name]) else [value]

    def next_timer(self):
        ends = [self.switched[name] + self.options[name]["max_on"] for name in OUTPUTS if self.pins[name]]
        return min([*ends, *(end for _, end in self.overrides.values())], default=inf)


def disturb(rng, now, config, controller, judge):
    dice, index = rng.random(), rng.randrange(3)
    if dice < 0.06 or not now:
        judge.model = random_model(rng) if rng.random() < 0.9 else None
        controller.load(judge.model and bind(model_json.loads(json.dumps(judge.model).encode()), config))
    elif dice < 0.14:
        value = rng.choice([0.0, 1.0, 0.25] if judge.options[OUTPUTS[index]]["type"] == "pwm" else [0.0, 1.0])
        judge.overrides[OUTPUTS[index]] = override = (value, now + rng.choice([1, 5, 30]))
        controller.set_override(index, *override)
    elif dice < 0.16:
        judge.overrides.pop(OUTPUTS[index], None)
        controller.set_override(index)
    elif dice < 0.18:
        controller.stopped = judge.stopped = True
    elif dice < 0.3:
        controller.stopped = judge.stopped = False
        controller.set_latches(())
        judge.latched.clear()


def test_no_limit_is_ever_broken():
    reasons = Counter()
    for seed in range(300):
        rng = random.Random(seed)
        document, config = random_config(rng)
        controller, judge = Engine(config, 0.0), Judge(document)
        now, readings = 0.0, dict.fromkeys(INPUTS, 0.0)
        for _ in range(120):
            disturb(rng, now, config, controller, judge)
            now += rng.choice([0, 0.25, 0.25, 0.5, 1, 1, 1, 2, 3, rng.choice([5, 10_000])])
            name = rng.choice(INPUTS)
            readings[name] = rng.choice([-2, -1, -0.5, 0, 0, 0.5, 0.5, 1, 2] * 2 + [nan, HUGE_READINGS[name]])
            changed = controller.step(now, [float(value) for value in readings.values()])
            try:
                judge.check(now, readings, [(OUTPUTS[index], controller.values[index]) for index in changed])
                assert now < controller.deadline <= judge.next_timer()
            except AssertionError as error:
                error.add_note(f"seed {seed} at {now}: {readings} {controller.reasons} {vars(judge)}")
                raise
            reasons.update(controller.reasons)
    assert min(reasons[reason] for reason in Reason) > 100
