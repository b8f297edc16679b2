"""A driver from another package can state its conflicts, its advice and its circuit."""

import pytest

from pi_neuron.config.advice import advice_on
from pi_neuron.config.load import parse_config
from pi_neuron.devices.drawing import Drawing
from pi_neuron.devices.driver import Input, SwitchedOutput
from pi_neuron.devices.registry import INPUTS, OUTPUTS
from pi_neuron.errors import InvalidError
from pi_neuron.wiring.diagram import diagram_for


class Valve(SwitchedOutput):
    pin: int

    def pins(self):
        return {"pin": self.pin}

    def safe_levels(self):
        return {self.pin: 0}

    def check_conflicts(self, parts):
        if any(part is not self and self.pin + 1 in part.pins().values() for part in parts):
            raise InvalidError("pin", "the next pin is in use", "leave it free")

    def config_advice(self):
        return ["it gets hot."]

    def wiring_drawing(self):
        return Drawing("load")


class Gas(Input):
    def bus_pins(self):
        return {"I2C1 SDA": 2, "I2C1 SCL": 3}

    def wiring_drawing(self):
        return Drawing("i2c", chip="SCD41", address=0x62)


@pytest.fixture(autouse=True)
def added_drivers(monkeypatch):
    monkeypatch.setattr(INPUTS, "driver", {"gas": Gas}.get)
    monkeypatch.setattr(OUTPUTS, "driver", {"valve": Valve}.get)


def valves(*pins, **more):
    return parse_config({"outputs": {f"v{pin}": {"type": "valve", "pin": pin} for pin in pins}, **more})


def test_a_conflict_is_refused_at_the_drivers_option():
    valves(20, 22)
    with pytest.raises(InvalidError, match=r"outputs\.v20\.pin.*the next pin is in use"):
        valves(20, 21)


@pytest.mark.filterwarnings("ignore:Field name")
def test_an_option_that_a_property_would_hide_is_refused():
    with pytest.raises(InvalidError, match="the option stated_slew of the driver Slow"):

        class Slow(Valve):
            stated_slew: float = 3.0


def test_its_advice_is_shown_under_its_name():
    assert list(advice_on(valves(20))) == ["outputs.v20: it gets hot."]


def test_it_is_drawn_as_the_circuit_that_it_names():
    diagram = diagram_for(valves(20, inputs={"co2": {"type": "gas"}, "humidity": {"type": "gas"}}))
    assert [(circuit.names, circuit.kind) for circuit in diagram.circuits] == [
        (["co2", "humidity"], "I2C at 0x62"),
        (["v20"], "DC load on a MOSFET"),
    ]
