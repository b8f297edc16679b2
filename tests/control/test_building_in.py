"""Requirements that trained weights break are built in, and change the model only where they must."""

import numpy as np
import pytest

import pi_neuron
from pi_neuron import InvalidError, Layer, Network, Port
from pi_neuron.config.load import parse_config
from pi_neuron.control.building_in import meet_requirements

INPUTS = {
    "temp": {"type": "remote", "valid": [-20, 80]},
    "target": {"type": "setting", "initial": 20, "valid": [5, 30]},
    "door": {"type": "digital", "pin": 23},
}
OUTPUTS = {"heater": {"type": "pwm", "pin": 17}, "fan": {"type": "pwm", "pin": 18}}


def config_with(*requirements):
    tables = [{"then": then} | ({"when": when} if when else {}) for when, then in requirements]
    return parse_config({"inputs": INPUTS, "outputs": OUTPUTS, "requirements": tables})


def trained():
    """It ignores the door, and has a memory and scaled ports."""
    rng = np.random.default_rng(0)
    inputs = [Port("temp", 20, 10), Port("target", 20, 10), Port("lately", of="heater", smoothing=60)]
    layers = [Layer(rng.normal(size=(6, 3)), rng.normal(size=6), "tanh"), Layer(rng.normal(size=(2, 6)), [1, 1])]
    return Network(inputs, layers, [Port("heater", 0.05, 0.9), "fan"], period=5)


def run(network, **readings):
    return dict(
        zip(network.output_names, network.compile()([readings[name] for name in network.input_names]), strict=True)
    )


@pytest.mark.parametrize(
    ("when", "then", "unaffected"),
    [
        ("temp > target + 1", "heater < 0.1", {"temp": 20.7}),
        ("temp >= target", "heater <= 0", {"temp": 19.7}),
        ("temp < 5 and not door", "heater > 0.95", {"temp": 0, "door": 1}),
        ("door or temp > 40", "heater == 0 and fan >= 0.99", {"temp": 39}),
        ("temp > 40 or door", "fan == 1", {"temp": 39}),
        ("temp > 40", "fan == 0.3", {"temp": 39}),
        ("door", "not heater", {"door": 0}),
        ("abs(temp - target) < 2", "abs(fan - 0.5) < 0.01", {"temp": 23}),
        ("temp > 30", "heater + fan <= 0.5", {"temp": 29}),
        ("fan > 0.999 or temp > 70", "heater < 0.02", {"temp": 20}),
        (None, "temp < 60 or 100 * heater < 70 - temp", {"temp": 59}),
    ],
)
def test_a_broken_requirement_is_built_in(when, then, unaffected):
    config, network = config_with((when, then)), trained()
    assert not pi_neuron.prove(config, network).holds
    capped, notes = meet_requirements(network, config)
    assert pi_neuron.prove(config, capped).holds and "built in" in notes[0]
    assert (capped.period, capped.memories) == (5, network.memories)
    readings = {"temp": 20, "target": 20, "door": 0, "lately": 0.3} | unaffected
    assert run(capped, **readings) == pytest.approx(run(network, **readings))


def test_a_model_that_proves_is_left_as_it_is():
    assert meet_requirements(trained(), config_with((None, "heater < 0.96"))) == (trained(), ["Proved: heater < 0.96"])


def test_several_requirements_hold_together():
    config = config_with(
        ("temp > target + 1", "heater < 0.1"), ("temp < target - 3", "heater > 0.9"), ("door", "fan < 0.1")
    )
    assert pi_neuron.prove(config, meet_requirements(trained(), config)[0]).holds


def test_requirements_that_contradict_each_other_are_named():
    config = config_with(("temp > 30", "heater < 0.1"), ("temp > 40", "heater > 0.9"))
    with pytest.raises(InvalidError, match=r"requirements\[\d\]: no model was found that meets it .*: at temp"):
        meet_requirements(trained(), config)
