"""Random configs and models, for property tests."""

from pi_neuron.config.load import parse_config
from pi_neuron.errors import InvalidError
from tests.daemons import one_layer

INPUTS, OUTPUTS = ["i", "j", "k"], ["a", "b", "c"]
PERIOD = 1.0
DURATIONS = ("min_on", "min_off", "max_on", "wait", "period", "for", "hold")
# Unequal, so that they never cancel: what is left would depend on the order of the sum.
HUGE_READINGS, HUGE_WEIGHTS = {"i": 1e300, "j": 3e293, "k": 7e286}, {"i": 1e30, "j": 3e33, "k": 7e36}


def some(rng, chance, **choices):
    return {key: rng.choice(values) for key, values in choices.items() if rng.random() < chance}


def is_switched(output):
    return output["type"] in ("relay", "digital")


def possible_values(output):
    return [0, 1] + [0.5] * (not is_switched(output)) + [-0.5] * (output["type"] == "motor")


def random_output(rng, pin):
    kind = rng.choice(["relay", "digital", "pwm", "pwm", "slow_pwm", "motor"])
    output = {"type": kind} | (
        {"forward": pin, "backward": pin + 15} if kind == "motor" else {"pin": pin, "active_low": False}
    )
    output |= {"period": 8, "min_on": 1, "min_off": 1} if kind == "slow_pwm" else {}
    output |= some(rng, 0.4, min_on=[0, 1, 3], min_off=[0, 1, 4], max_on=[3, 12], safe=[0, 1], override_on_fault=[True])
    output |= some(rng, 0.5, needs=[[], ["i"], ["j", "k"]])
    if not is_switched(output):
        limits = [[0, 0.75], [0.25, 0.75]] + [[-0.5, 0.75]] * 2 * (kind == "motor")
        output |= some(rng, 0.5, limits=limits, slew=[0.125, 1], deadband=[0, 0.3])
    return output


# Conditions on an input and an output, each with its meaning.
CONDITIONS = {
    "{i} > 0.7": lambda i, o: i > 0.7,
    "not -1 <= 2 * {i} <= 1": lambda i, o: abs(i) > 0.5,
    "{o}": lambda i, o: o != 0,
    "not {o}": lambda i, o: o == 0,
    "abs({o}) > 0.3 and {i} < 0.2": lambda i, o: abs(o) > 0.3 and i < 0.2,
    "{o} > {i} + 0.7 or {i} == 2": lambda i, o: o > i + 0.7 or i == 2,
}
MEANINGS = {
    text.format(i=i, o=o): (meaning, i if "{i}" in text else None, o if "{o}" in text else None)
    for text, meaning in CONDITIONS.items()
    for i in INPUTS
    for o in OUTPUTS
}


def random_cutoff(rng, outputs, interlocks, circles):
    """Without `circles`, it watches only outputs that its own cannot change."""
    name, (side, sign) = rng.choice(OUTPUTS), rng.choice([("above", 1), ("below", -1)])
    values = possible_values(outputs[name])
    options = some(rng, 0.4, latch=[True, False], value=values, fault_value=values, hold=[1, 4], **{"for": [0.5, 2]})
    if rng.random() < 0.4:
        return {"output": name, "input": rng.choice(INPUTS), side: sign, **options, **some(rng, 0.4, release=[0])}
    reaches_back = any(min(each["outputs"]) < name <= max(each["outputs"]) for each in interlocks)
    allowed = [text for text, (_, _, o) in MEANINGS.items() if circles or not o or (o < name and not reaches_back)]
    return {"output": name, "when": rng.choice(allowed), **options}


def with_units(part):
    if isinstance(part, dict):
        return {key: f"{value}s" if key in DURATIONS else with_units(value) for key, value in part.items()}
    return [with_units(item) for item in part] if isinstance(part, list) else part


def random_config(rng, circles=True):
    while True:
        outputs = {name: random_output(rng, pin) for pin, name in enumerate(OUTPUTS, 5)}
        interlocks = [
            {"outputs": rng.sample(OUTPUTS, rng.choice([2, 2, 3])), "wait": rng.choice([0, 0, 2])}
            for _ in range(rng.randrange(3))
        ]
        document = {
            "loop": {"rate": 1 / PERIOD},
            "inputs": {
                name: {"type": "remote", "max_age": "366d", **some(rng, 0.3, fallback=[0.5])} for name in INPUTS
            },
            "outputs": outputs,
            "cutoffs": [random_cutoff(rng, outputs, interlocks, circles) for _ in range(rng.randrange(5))],
            "interlocks": interlocks,
        }
        try:
            return document, parse_config(with_units(document))
        except InvalidError:
            continue


def random_model(rng):
    inputs, outputs = rng.sample(INPUTS, rng.randint(1, 3)), rng.sample(OUTPUTS, rng.choice([1, 2, 3, 3, 3]))
    weights = [[rng.choice([-1, -0.5, 0.25, 1] * 4 + [HUGE_WEIGHTS[name]]) for name in inputs] for _ in outputs]
    return one_layer(inputs, outputs, weights, [rng.choice([0, 2**-8, 0.5, 1]) for _ in outputs], "linear")
