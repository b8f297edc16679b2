"""The MCP3xxx converters, and what is connected to their channels."""

from pi_neuron.devices.driver import Driver
from pi_neuron.wiring.circuit import Circuit, Tap
from pi_neuron.wiring.pins import Rail, Rails

_EIGHT = "CH0 CH1 CH2 CH3 CH4 CH5 CH6 CH7 DGND CS DIN DOUT CLK AGND VREF VDD"
_FOUR = "CH0 CH1 CH2 CH3 NC NC DGND CS DIN DOUT CLK AGND VREF VDD"
_TWO = "CS CH0 CH1 VSS DIN DOUT CLK VDD"
_ONE = "VREF IN+ IN- VSS CS DOUT CLK VDD"

# Each chip's legs from 1 up, in the DIP package.
LEGS = {
    f"MCP{number}": legs.split()
    for legs, numbers in (
        (_EIGHT, (3008, 3208, 3304)),
        (_FOUR, (3004, 3204, 3302)),
        (_TWO, (3002, 3202)),
        (_ONE, (3001, 3201, 3301)),
    )
    for number in numbers
}

_ON_THE_BUS = {"CLK": "SPI0 SCLK", "DOUT": "SPI0 MISO", "DIN": "SPI0 MOSI"}
_DIVIDED = {
    "ldr": ("LDR", "light-dependent resistor, such as GL5528", "More light reads higher."),
    "thermistor": ("NTC", "10 kΩ NTC thermistor", "Warmer reads higher."),
}


def converter(parts: dict[str, Driver], rails: Rails) -> list[Circuit]:
    """One chip, then a circuit for each of its channels in use."""
    first = next(iter(parts.values()))
    channels: dict[int, dict[str, Driver]] = {}
    for name, part in parts.items():
        channels.setdefault(part.wiring_drawing().channel, {})[name] = part
    select = next(role for role in first.bus_pins() if " CE" in role)
    chip = _chip(list(parts), first, select, rails)
    return [chip, *(_channel(readers, channel, select, rails) for channel, readers in channels.items())]


def _chip(names: list[str], part: Driver, select: str, rails: Rails) -> Circuit:
    title = part.wiring_drawing().chip
    legs, bus = LEGS[title], part.bus_pins()
    circuit = Circuit(names, f"{title} on {select}", bus[select], rails)
    roles = _ON_THE_BUS | {"CS": select}
    labels: dict[int, str] = {}
    row = 0
    for leg in ("VREF", "VDD", "AGND", "DGND", "VSS", "IN-", "CLK", "DIN", "CS", "DOUT"):
        if leg not in legs:
            continue
        if leg in ("AGND", "VSS"):
            circuit.add("capacitor", "1 µF", (200, row - 1), (200, row + 1), "1 µF ceramic capacitor")
            row += 1
        labels[row] = f"{leg} (leg {legs.index(leg) + 1})"
        if leg in roles:
            circuit.signal(row, bus[roles[leg]], "bus", 330)
        else:
            rail: Rail = "3.3 V" if leg in ("VDD", "VREF") else "GND"
            circuit.rail(row, rail, 330)
        row += 1
    # DOUT is the last row. A Pi 5 turns off MISO's own pull-up, and a floating line can pass for readings.
    circuit.rail(row + 1, "3.3 V", 200)
    circuit.resistor("10 kΩ", (200, row - 1), (200, row + 1))
    circuit.notes.append("The 10 kΩ makes a loose or dead chip a fault, not a random reading.")
    circuit.box(title, (330, 480), labels)
    circuit.notes.append("Seen from above with the notch at the top, legs count anticlockwise from the top left.")
    if title.startswith("MCP33"):
        circuit.notes.append("Check that your chip is rated for 3.3 V. On 5 V it needs a level shifter.")
    return circuit


def _channel(readers: dict[str, Driver], channel: int, select: str, rails: Rails) -> Circuit:
    first = next(iter(readers.values()))
    hint = next((part.part for part in readers.values() if part.part), None)
    chip = first.wiring_drawing().chip
    legs = LEGS[chip]
    leg = "IN+" if "IN+" in legs else f"CH{channel}"
    circuit = Circuit(list(readers), f"{leg} of the {chip} on {select}", first.bus_pins()[select], rails)
    reach = 2 if hint in _DIVIDED else 1
    circuit.rail(-reach, "3.3 V", 330)
    circuit.tap(Tap(0, legs.index(leg) + 1, leg, "input", None), 330)
    circuit.rail(reach, "GND", 330)
    if hint in _DIVIDED:
        label, buy, note = _DIVIDED[hint]
        circuit.add("sensor", label, (330, -2), (330, 0), buy)
        circuit.resistor("10 kΩ", (330, 0), (330, 2))
        circuit.notes.append(note)
    elif hint == "module":
        circuit.box("Sensor module", (330, 480), {-1: "VCC", 0: "OUT", 1: "GND"}, buy="3.3 V analogue sensor")
        circuit.notes.append("Its output must stay between 0 and 3.3 V.")
    else:
        terminals = {-1: "one end", 0: "wiper", 1: "other end"}
        circuit.box("Potentiometer", (330, 480), terminals, buy="10 kΩ potentiometer")
    return circuit
