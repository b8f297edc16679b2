"""From a config to its circuits, its parts list and its config.txt lines."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from pi_neuron.config.boot_lines import overlay_lines, power_on_lines
from pi_neuron.config.schema import Config
from pi_neuron.devices.driver import Driver
from pi_neuron.wiring import adc, inputs, outputs
from pi_neuron.wiring.circuit import Circuit
from pi_neuron.wiring.pins import HeaderPin, Rails, Role, gpio

# The circuits that show a single input or output, by the name that its driver gives.
_INPUT_CIRCUITS = {
    "button": inputs.button,
    "logic_input": inputs.module,
    "pulse_counter": inputs.pulses,
    "distance": inputs.distance,
    "rotary": inputs.rotary,
}
_OUTPUT_CIRCUITS = {
    "led": outputs.led,
    "load": outputs.load,
    "relay": outputs.relay,
    "ssr": outputs.solid_state_relay,
    "logic_output": outputs.module,
    "servo": outputs.servo,
}


@dataclass(frozen=True)
class Use:
    role: Role
    names: list[str]


@dataclass(frozen=True)
class WiringDiagram:
    """Everything that the text and the picture show for one config."""

    name: str
    circuits: list[Circuit]
    unwired: list[str]  # inputs and outputs that name no pin
    boot_lines: list[str]
    owners: dict[HeaderPin, str]  # the one user of each pin that is not shared

    def uses(self) -> dict[HeaderPin, Use]:
        uses: dict[HeaderPin, Use] = {}
        for circuit in self.circuits:
            for tap in circuit.taps.values():
                if tap.pin:
                    names = uses.setdefault(tap.pin, Use(tap.role, [])).names
                    users = [self.owners[tap.pin]] if tap.pin in self.owners else circuit.names
                    names += [name for name in users if name not in names]
        return uses

    def shopping(self) -> Counter[str]:
        return sum((circuit.shopping for circuit in self.circuits), Counter())


def diagram_for(config: Config) -> WiringDiagram:
    rails = Rails()
    parts: dict[str, Driver] = {**config.inputs, **config.outputs}
    groups: dict[object, dict[str, Driver]] = {}
    unwired = []
    for name, part in parts.items():
        if part.pins() or part.bus_pins():
            groups.setdefault(_shared_hardware(part) or name, {})[name] = part
        else:
            unwired.append(name)
    circuits = [circuit for group in groups.values() for circuit in _circuits(group, config, rails)]
    if config.heartbeat:
        circuits.append(outputs.heartbeat(config.heartbeat, rails))
    owners = {gpio(pin): name for name, part in parts.items() for pin in part.pins().values()}
    return WiringDiagram(config.name, circuits, unwired, [*overlay_lines(config), *power_on_lines(config)], owners)


def _shared_hardware(part: Driver) -> object:
    """A key that is equal for the parts that are drawn on one chip or bus. None for a part that is drawn alone."""
    drawing = part.wiring_drawing()
    return (drawing.circuit, drawing.chip, drawing.address, *part.bus_pins().items()) if drawing.chip else None


def _circuits(group: dict[str, Driver], config: Config, rails: Rails) -> Iterator[Circuit]:
    """Draw a group of parts that share their hardware."""
    name, part = next(iter(group.items()))
    drawing, bus = part.wiring_drawing(), part.bus_pins()
    match drawing.circuit:
        case "motor":
            motors = [(name, config.outputs[name]) for name in group]
            for start in range(0, len(motors), 2):
                yield outputs.motors(dict(motors[start : start + 2]), drawing.chip, rails)
        case "converter":
            yield from adc.converter(group, rails)
        case "one_wire":
            yield inputs.one_wire(group, bus["1-Wire"], rails)
        case "dht":
            yield inputs.dht(list(group), drawing.chip, bus["DHT data"], rails)
        case "i2c":
            yield inputs.i2c(list(group), drawing.chip, drawing.address, bus, rails)
        case single if single in _INPUT_CIRCUITS:
            yield from (_INPUT_CIRCUITS[single](name, group[name], rails) for name in group)
        case single if single in _OUTPUT_CIRCUITS:
            yield from (_OUTPUT_CIRCUITS[single](name, config.outputs[name], rails) for name in group)
        case _:
            yield _generic(list(group), part, "output" if name in config.outputs else "input", rails)


def _generic(names: list[str], part: Driver, own: Role, rails: Rails) -> Circuit:
    """Draw a box with the pins of a driver that names no circuit."""
    pins = part.pins() | part.bus_pins()
    circuit = Circuit(names, part.type, next(iter(pins.values())), rails)
    for row, (label, pin) in enumerate(pins.items()):
        circuit.signal(row, pin, own if label in part.pins() else "bus", 280)
    circuit.rail(len(pins), "GND", 280)
    circuit.box(part.type, (280, 490), dict(enumerate([*pins, "GND"])))
    circuit.notes.append("See its maker's guide for power and any other parts. No pin may get more than 3.3 V.")
    return circuit
