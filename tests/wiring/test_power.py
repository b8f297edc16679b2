"""Every output's circuit keeps its load off while the Pi boots, is halted or has no power.

The voltages are solved from the drawn wires and resistors. Inputs of chips and boards are taken to draw no current.
"""

import itertools
import re
from typing import get_args

import numpy as np
import pytest

from pi_neuron.devices.drawing import CircuitName
from pi_neuron.errors import InvalidError
from pi_neuron.wiring.diagram import _INPUT_CIRCUITS, diagram_for
from tests.wiring.configs import config, part

# The voltages of the 3.3 V and the 5 V rail. A halted Pi may keep only the second.
STATES = {"booting": (3.3, 5.0), "halted": (0.0, 5.0), "off": (0.0, 0.0)}
PARTS = [None, "led", "load", "ssr", "module"]
OUTPUTS = [
    *(
        part(kind, active_low=low, part=name)
        for kind, low, name in itertools.product(["digital", "pwm", "relay", "slow_pwm"], [False, True], PARTS)
    ),
    part("servo"),
    part("motor", backward=26),
    part("motor", backward=26, enable=27),
]


def pin_source(pin, state):
    """The voltage and resistance behind a pin that no program drives, with the chip's pulls at their strongest."""
    if state != "booting":
        return 0.0, 100.0  # its protection diodes lead to the dead rail
    if pin in (2, 3):
        return 3.3, 1800.0
    if pin in (0, 1, 14, 15):
        raise AssertionError(f"the firmware moves GPIO{pin}")
    return 3.3 * (pin <= 8), 33_000.0


def voltages(circuit, state, driven=None):
    """The voltage at each terminal. `driven` gives the level of pins that are outputs."""
    nets = circuit.nets()
    terminals = [(terminal, index) for index, net in enumerate(nets) for terminal in net.terminals]
    net_of = dict(terminals)  # only the header's supply pins can stand in several nets
    conductance, current = np.eye(len(nets)) * 1e-12, np.zeros(len(nets))
    supplies = {"(3.3 V)": STATES[state][0], "(5 V)": STATES[state][1], "(GND)": 0.0, "Module GND": 0.0}
    if "Module VCC" in net_of:
        supplies["Module VCC"] = 5.0  # its own, which stays on
    for terminal, here in terminals:
        source = next(((volts, 0.01) for name, volts in supplies.items() if terminal.endswith(name)), None)
        if gpio := re.search(r"\(GPIO(\d+)\)", terminal):
            pin = int(gpio[1])
            source = (3.3 * driven[pin], 50.0) if driven else pin_source(pin, state)
        if source:
            conductance[here, here] += 1 / source[1]
            current[here] += source[0] / source[1]
        if resistor := re.fullmatch(r"(R\d+ ([\d.]+) (k?)Ω) end 1", terminal):
            ends = [here, net_of[f"{resistor[1]} end 2"]]
            ohms = float(resistor[2]) * (1000 if resistor[3] else 1)
            conductance[np.ix_(ends, ends)] += np.array([[1, -1], [-1, 1]]) / ohms
    solved = np.linalg.solve(conductance, current)
    return {terminal: solved[index] for terminal, index in net_of.items()}


def is_on(volts, active_low):
    """Whether the load may be on, judged at the part that switches it."""
    if "MOSFET gate" in volts:
        return volts["MOSFET gate"] - volts["MOSFET source"] > 0.5
    if "PC817 A 1" in volts:
        return volts["PC817 A 1"] - volts["PC817 K 2"] > 0.9 or volts["Module IN"] < 2.0
    for anode, cathode in [
        ("LED anode (long leg)", "LED cathode"),
        ("SSR IN+", "SSR IN-"),
        ("Driver IN+", "Driver IN-"),
    ]:
        if anode in volts:
            return volts[anode] - volts[cathode] > 0.9
    if "Relay module JD-VCC" in volts:
        return volts["Relay module VCC"] - volts["Relay module IN"] > 0.9
    # What is left is a logic input, on a board that may have a supply of its own.
    levels = [level for terminal, level in volts.items() if re.search(r" (A?IN\d?|signal \(orange\))$", terminal)]
    return min(levels) < 2.0 if active_low else max(levels) > 0.8


def accepted(options):
    """The output and its circuit, on each pin that a config accepts by default."""
    for pin in range(28):
        try:
            bench = config(outputs={"load": options | {"forward" if options["type"] == "motor" else "pin": pin}})
        except InvalidError:
            continue
        yield bench.outputs["load"], diagram_for(bench).circuits[0]


@pytest.mark.parametrize("options", OUTPUTS, ids=lambda options: "-".join(map(str, options.values())))
def test_the_load_is_on_only_when_its_pin_is_driven_on(options):
    low, drawn = options.get("active_low", False), list(accepted(options))
    assert len(drawn) >= 20
    for output, circuit in drawn:
        safe = output.safe_levels()
        assert [state for state in STATES if is_on(voltages(circuit, state), low)] == [], output.pins()
        assert not is_on(voltages(circuit, "booting", safe), low)
        assert is_on(voltages(circuit, "booting", {pin: 1 - level for pin, level in safe.items()}), low)


def test_that_covers_every_circuit_for_an_output():
    others = {"generic", "converter", "one_wire", "dht", "i2c", *_INPUT_CIRCUITS}
    covered = {next(accepted(options))[0].wiring_drawing().circuit for options in OUTPUTS}
    assert covered == set(get_args(CircuitName)) - others
