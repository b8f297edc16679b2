"""The circuit for each kind of input on GPIO pins, 1-Wire or I2C."""

from pi_neuron.devices.driver import Driver
from pi_neuron.wiring.circuit import Circuit
from pi_neuron.wiring.pins import Rails, Role

_BOX = (330, 480)
_LOGIC_LEVEL = "If it needs 5 V, its output must still stay at or below 3.3 V."


def button(name: str, part: Driver, rails: Rails) -> Circuit:
    drawing = part.wiring_drawing()
    pin, pull, inverted = part.pins()["pin"], drawing.pull, drawing.active_low
    rests_high = pull == "up" or (pull == "none" and inverted)
    circuit = Circuit([name], "button", pin, rails)
    circuit.signal(0, pin, "input", 360)
    closed = 2 if rests_high else -2
    circuit.rail(closed, "GND" if rests_high else "3.3 V", 360)
    circuit.add("switch", "button", (360, 0), (360, closed), "push button or switch")
    if pull == "none":
        circuit.rail(-closed, "3.3 V" if rests_high else "GND", 200)
        circuit.resistor("10 kΩ", (200, 0), (200, -closed))
    else:
        circuit.notes.append(f"The pin's own pull-{pull} is enough.")
    circuit.notes.append(f"It reads 1 while {'closed' if rests_high == inverted else 'open'}.")
    return circuit


def module(name: str, part: Driver, rails: Rails) -> Circuit:
    circuit = _three_wires([name], "logic input", part.pins()["pin"], "input", rails)
    circuit.box("Sensor module", _BOX, {-2: "VCC", 0: "OUT", 1: "GND"}, buy="module with a 3.3 V logic output")
    circuit.notes.append(_LOGIC_LEVEL)
    return circuit


def pulses(name: str, part: Driver, rails: Rails) -> Circuit:
    circuit = _three_wires([name], "pulse counter", part.pins()["pin"], "input", rails)
    if part.wiring_drawing().pull == "up":
        circuit.resistor("10 kΩ", (200, -2), (200, 0))
    circuit.box("Pulse sensor", _BOX, {-2: "VCC", 0: "pulse", 1: "GND"}, buy="flow meter, tachometer or the like")
    circuit.notes.append(f"{_LOGIC_LEVEL} Many flow meters pull it up to their supply: measure it first.")
    return circuit


def one_wire(parts: dict[str, Driver], pin: int, rails: Rails) -> Circuit:
    circuit = _three_wires(list(parts), "1-Wire", pin, "bus", rails)
    circuit.resistor("4.7 kΩ", (200, -2), (200, 0))
    circuit.box("DS18B20", _BOX, {-2: "VDD (red)", 0: "DQ (yellow)", 1: "GND (black)"})
    count = len({part.wiring_drawing().serial_number for part in parts.values()})
    circuit.shopping["DS18B20"] = count
    if count > 1:
        circuit.notes.append(f"The {count} sensors share these three wires and the one resistor.")
    circuit.notes.append("Bare sensor, flat face towards you and legs down: GND, DQ, VDD.")
    return circuit


def dht(names: list[str], device: str, pin: int, rails: Rails) -> Circuit:
    circuit = _three_wires(names, "temperature and humidity", pin, "bus", rails)
    circuit.resistor("10 kΩ", (200, -2), (200, 0))
    circuit.box(device, _BOX, {-2: "VCC (leg 1)", 0: "DATA (leg 2)", 1: "GND (leg 4)"})
    circuit.notes.append("Leg 3 stays free. A three-pin module has the resistor already: follow its labels.")
    return circuit


def i2c(names: list[str], device: str, address: int | None, bus: dict[str, int], rails: Rails) -> Circuit:
    kind = f"I2C at {address:#04x}" if address else "I2C"
    circuit = Circuit(names, kind, bus["I2C1 SDA"], rails)
    circuit.rail(0, "3.3 V", _BOX[0])
    circuit.signal(1, bus["I2C1 SDA"], "bus", _BOX[0])
    circuit.signal(2, bus["I2C1 SCL"], "bus", _BOX[0])
    circuit.rail(3, "GND", _BOX[0])
    circuit.box(device, _BOX, dict(enumerate(("VIN", "SDA", "SCL", "GND"))), buy=f"{device} board")
    circuit.notes.append("Use 3.3 V, never 5 V: boards pull SDA and SCL up to their supply.")
    if address:
        circuit.notes.append(f"If it has an address pin (ADDR or SDO), set that for {address:#04x}.")
    if device.startswith("ADS1"):
        circuit.notes.append("Keep each analogue input between 0 and 3.3 V.")
    return circuit


def distance(name: str, part: Driver, rails: Rails) -> Circuit:
    pins = part.pins()
    circuit = Circuit([name], "distance", pins["echo"], rails)
    circuit.rail(0, "5 V", 370)
    circuit.signal(1, pins["trigger"], "output", 370)
    circuit.signal(3, pins["echo"], "input", 260)
    circuit.rail(5, "GND", 370)
    circuit.resistor("330 Ω", (260, 3), (370, 3))
    circuit.resistor("470 Ω", (200, 3), (200, 5))
    circuit.box("HC-SR04", (370, 480), {0: "VCC", 1: "TRIG", 3: "ECHO", 5: "GND"})
    circuit.notes.append("ECHO gives 5 V, which would damage the Pi. The two resistors bring it to 2.9 V.")
    return circuit


def rotary(name: str, part: Driver, rails: Rails) -> Circuit:
    pins = part.pins()
    circuit = Circuit([name], "rotary encoder", pins["a"], rails)
    circuit.signal(0, pins["a"], "input", _BOX[0])
    circuit.signal(1, pins["b"], "input", _BOX[0])
    circuit.rail(2, "GND", _BOX[0])
    circuit.box("Encoder", _BOX, {0: "A (CLK)", 1: "B (DT)", 2: "common (GND)"}, buy="rotary encoder")
    circuit.notes.append("If it is a module with a + pin, join that to 3.3 V, never 5 V.")
    return circuit


def _three_wires(names: list[str], kind: str, pin: int, role: Role, rails: Rails) -> Circuit:
    circuit = Circuit(names, kind, pin, rails)
    circuit.rail(-2, "3.3 V", _BOX[0])
    circuit.signal(0, pin, role, _BOX[0])
    circuit.rail(1, "GND", _BOX[0])
    return circuit
