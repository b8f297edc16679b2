"""The electronics, as worked out from the drawn wires."""

from xml.etree.ElementTree import fromstring

import pytest

from pi_neuron.config.advice import advice_on
from pi_neuron.devices.driver import Input
from pi_neuron.devices.inputs.mcp3xxx import CHIPS
from pi_neuron.devices.registry import INPUTS
from pi_neuron.wiring.diagram import diagram_for
from pi_neuron.wiring.svg import draw
from tests.wiring import configs
from tests.wiring.configs import config, part


def joined(bench, name):
    """The connections of the last circuit that serves `name`."""
    circuit = [circuit for circuit in diagram_for(bench).circuits if name in circuit.names][-1]
    return [" -- ".join(net.terminals) for net in circuit.nets()]


def on_one_net(nets, *terminals):
    return any(all(terminal in net for terminal in terminals) for net in nets)


@pytest.mark.parametrize("make", configs.ALL)
def test_no_leg_is_loose_and_no_two_pins_are_shorted(make):
    for circuit in diagram_for(make()).circuits:
        for net in circuit.nets():
            assert len(net.terminals) > 1, (circuit.names, net.terminals)
            sources = {each for each in net.terminals if each.startswith("Pi pin") or each.endswith("supply +")}
            assert len(sources) <= 1, (circuit.names, sources)


@pytest.mark.parametrize(
    ("name", "connections"),
    [
        ("led", [("7 (GPIO4)", "330 Ω end 1", "4.7 kΩ"), ("330 Ω end 2", "anode"), ("GND", "cathode", "4.7 kΩ")]),
        ("lamp", [("3.3 V", "anode", "10 kΩ"), ("330 Ω end 2", "cathode"), ("13 (GPIO27)", "330 Ω end 1")]),
        ("fan", [("cathode", "load +", "supply +"), ("anode", "load -", "drain"), ("GND", "source", "supply -")]),
        ("pump", [("cathode", "load +", "supply +"), ("anode", "load -", "OUT"), ("3.3 V", "10 kΩ")]),
        ("heater", [("(5 V)", "JD-VCC"), ("3.3 V", "module VCC", "10 kΩ"), ("11 (GPIO17)", "module IN", "10 kΩ")]),
        ("kettle", [("(5 V)", "IN+"), ("IN-", "drain"), ("supply live", "cut-out"), ("cut-out", "LINE")]),
        ("urn", [("3.3 V", "IN+"), ("(GPIO18)", "IN-"), ("LOAD", "load end 1"), ("load end 2", "neutral")]),
        ("valve", [("(GPIO19)", "PC817 K"), ("PC817 C", "Module IN", "4.7 kΩ"), ("4.7 kΩ", "Module VCC")]),
        ("flap", [("supply +", "V+"), ("(GND)", "supply -", "Servo GND")]),
        ("left", [("(GPIO5)", "AIN1", "4.7 kΩ"), ("(GPIO6)", "AIN2"), ("(GPIO20)", "BIN1"), ("VM", "supply +")]),
        ("winch", [("(GPIO9)", "AIN1"), ("(GPIO10)", "AIN2"), ("(GPIO11)", "PWMA"), ("3.3 V", "STBY")]),
        ("heartbeat", [("37 (GPIO26)", "trigger")]),
    ],
)
def test_outputs(name, connections):
    nets = joined(configs.outputs(), name)
    for terminals in connections:
        assert on_one_net(nets, *terminals), (terminals, nets)


@pytest.mark.parametrize(
    ("name", "connections"),
    [
        ("door", [("(GPIO5)", "button"), ("3.3 V", "button")]),
        ("float", [("3.3 V", "button"), ("GND", "10 kΩ")]),
        ("lid", [("GND", "button"), ("3.3 V", "10 kΩ")]),
        ("light", [("3.3 V", "LDR"), ("leg 1 (CH0)", "LDR", "10 kΩ"), ("GND", "10 kΩ")]),
        ("knob", [("leg 8 (CH7)", "wiper")]),
        ("soil", [("leg 3 (CH1)", "OUT")]),
        ("water", [("3.3 V", "4.7 kΩ", "VDD"), ("7 (GPIO4)", "4.7 kΩ", "DQ")]),
        ("air", [("3.3 V", "VIN"), ("pin 3 (GPIO2)", "SDA"), ("pin 5 (GPIO3)", "SCL")]),
        ("outside", [("3.3 V", "10 kΩ"), ("(GPIO22)", "10 kΩ", "DATA")]),
        ("front", [("(5 V)", "VCC"), ("ECHO", "330 Ω"), ("(GPIO24)", "330 Ω", "470 Ω"), ("(GND)", "470 Ω")]),
    ],
)
def test_inputs(name, connections):
    nets = joined(configs.inputs(), name)
    for terminals in connections:
        assert on_one_net(nets, *terminals), (terminals, nets)
    assert not on_one_net(nets, "Pi pin", "ECHO")


def test_the_mcp3008_has_its_real_legs():
    nets = [
        " ".join(net.terminals) for net in diagram_for(config({"x": part("mcp3008", channel=0)})).circuits[0].nets()
    ]
    legs = {16: "3.3 V", 15: "3.3 V", 14: "GND", 13: "pin 23 ", 12: "pin 21 ", 11: "pin 19 ", 10: "pin 24 ", 9: "GND"}
    for leg, source in legs.items():
        assert on_one_net(nets, f"(leg {leg})", source), leg


@pytest.mark.parametrize("chip", CHIPS)
def test_a_converters_reply_line_is_pulled_up(chip):
    circuit = diagram_for(config({"x": part(chip)})).circuits[0]
    nets = [" ".join(net.terminals) for net in circuit.nets()]
    assert on_one_net(nets, "(GPIO9)", "DOUT", "10 kΩ end 1") and on_one_net(nets, "3.3 V", "10 kΩ end 2")
    assert circuit.shopping["10 kΩ resistor"] == 1


def test_each_ads1015_is_given_its_range_on_the_line_after_its_overlay():
    chips = {
        f"{channel}_{address}": part("iio", device="ads1015", channel=channel, address=address)
        for address in (0x48, 0x49)
        for channel in ("voltage0", "voltage3")
    }
    _, first, gains, second, gains_again = lines = diagram_for(config(chips)).boot_lines
    assert first.startswith("dtoverlay=ads1015,") and second == f"{first},addr=0x49"
    assert gains == gains_again == "dtparam=cha_gain=1,chb_gain=1,chc_gain=1,chd_gain=1"
    assert max(map(len, lines)) <= 98


def test_shared_hardware_is_bought_once():
    shopping = diagram_for(configs.inputs()).shopping()
    assert [shopping[item] for item in ("MCP3008", "BME280 board", "DS18B20", "4.7 kΩ resistor")] == [1, 1, 2, 1]


def test_no_pull_down_is_promised_against_a_fixed_pull_up():
    (circuit,) = diagram_for(config(outputs={"mat": part("relay", pin=2, active_low=False)}, allow_pins=[2])).circuits
    assert "10 kΩ resistor" not in circuit.shopping
    assert "choose another pin" in circuit.notes[0]


def test_boot_lines_are_merged():
    lines = diagram_for(configs.outputs()).boot_lines
    assert [line for line in lines if "pwm" in line] == ["dtoverlay=pwm-2chan,pin=12,func=4,pin2=13,func2=4"]
    assert {"gpio=17=op,dh", "gpio=4=op,dl"} <= set(lines)
    assert "gpio=25=op,dl" not in lines
    lines = diagram_for(configs.inputs()).boot_lines
    assert sum("bme280" in line for line in lines) == sum("w1-gpio" in line for line in lines) == 1


class Scale(Input):
    def pins(self):
        return {"<data> & \x07": 5}

    def bus_pins(self):
        return {"clock": 6}


def test_another_packages_driver_is_a_box(monkeypatch):
    monkeypatch.setattr(INPUTS, "driver", lambda _: Scale)
    bench = config({"mass": part("scale")})
    assert "Pi pin 31 (GPIO6) -- scale clock" in joined(bench, "mass")
    assert "<data> &  " in fromstring(draw(bench)).itertext()


@pytest.mark.parametrize(
    ("pin", "active_low", "words"),
    [(3, False, "so choose another pin"), (5, False, "4.7 kΩ to ground"), (17, True, "10 kΩ to 3.3 V")],
)
def test_check_and_the_picture_give_the_same_remedy(pin, active_low, words):
    bench = config(outputs={"mat": part("relay", pin=pin, active_low=active_low)}, allow_pins=[3])
    (advice,), (circuit,) = advice_on(bench), diagram_for(bench).circuits
    assert words in advice and words in circuit.notes[0]
    assert advice.count("kΩ") == 1
