"""From a config to its circuits, its parts list and its config.txt lines."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from pi_neuron.config.advice import overlay_lines, power_on_lines
from pi_neuron.config.schema import Config
from pi_neuron.devices.driver import Driver, Output
from pi_neuron.devices.inputs.named_sensor import NamedSensor
from pi_neuron.wiring import adc, inputs, outputs
from pi_neuron.wiring.circuit import Circuit
from pi_neuron.wiring.pins import HeaderPin, Rails, Role, gpio

# By type, then by the `part` option. The first of each is the default.
_ON_ONE_PIN = {"led": outputs.led, "load": outputs.load, "module": outputs.module}
_RELAY = {"relay": outputs.relay, "load": outputs.relay, "led": outputs.led, "module": outputs.module}
_OUTPUTS = {
    "digital": _ON_ONE_PIN,
    "pwm": _ON_ONE_PIN,
    "relay": _RELAY,
    "slow_pwm": _RELAY,
    "servo": {"servo": outputs.servo},
}
_INPUTS = {
    "digital": {"button": inputs.button, "module": inputs.module},
    "pulse_rate": {"module": inputs.pulses},
    "distance": {"module": inputs.distance},
    "rotary": {"module": inputs.rotary},
}


@dataclass(frozen=True)
class Use:
    role: Role
    names: list[str]


@dataclass(frozen=True)
class Plan:
    name: str
    circuits: list[Circuit]
    unwired: list[str]  # inputs and outputs that name no pin
    boot_lines: list[str]
    owners: dict[HeaderPin, str]  # of the pins that are not shared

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


def plan_for(config: Config) -> Plan:
    rails = Rails()
    parts: dict[str, Driver] = {**config.inputs, **config.outputs}
    groups: dict[object, dict[str, Driver]] = {}
    unwired = []
    for name, part in parts.items():
        if part.pins() or part.bus_pins():
            groups.setdefault(_shared_hardware(part) or name, {})[name] = part
        else:
            unwired.append(name)
    circuits = [circuit for group in groups.values() for circuit in _circuits(group, rails)]
    if config.heartbeat:
        circuits.append(outputs.heartbeat(config.heartbeat, rails))
    owners = {gpio(pin): name for name, part in parts.items() for pin in part.pins().values()}
    return Plan(config.name, circuits, unwired, [*overlay_lines(config), *power_on_lines(config)], owners)


def _shared_hardware(part: Driver) -> object:
    """The same for all inputs and outputs that are drawn together; None for one that stands alone."""
    bus = tuple(part.bus_pins().items())
    if part.type in adc.LEGS or part.type == "ds18b20":
        return part.type, bus
    if part.type in ("iio", "hwmon"):
        return _device(part), _address(part), bus
    if part.type == "motor":
        return part.type, "enable" in part.pins()
    return None


def _circuits(group: dict[str, Driver], rails: Rails) -> Iterator[Circuit]:
    name, part = next(iter(group.items()))
    bus = part.bus_pins()
    if part.type == "motor" and isinstance(part, Output):
        motors = [(name, motor) for name, motor in group.items() if isinstance(motor, Output)]
        for start in range(0, len(motors), 2):
            yield outputs.motors(dict(motors[start : start + 2]), rails)
    elif isinstance(part, Output) and part.type in _OUTPUTS:
        drives = _OUTPUTS[part.type]
        yield drives.get(part.part or "", next(iter(drives.values())))(name, part, rails)
    elif part.type in _INPUTS:
        reads = _INPUTS[part.type]
        yield reads.get(part.part or "", next(iter(reads.values())))(name, part, rails)
    elif part.type in adc.LEGS:
        yield from adc.converter(group, rails)
    elif part.type == "ds18b20":
        yield inputs.one_wire(group, bus["1-Wire"], rails)
    elif part.type == "iio" and "DHT data" in bus:
        yield inputs.dht(list(group), _device(part), bus["DHT data"], rails)
    elif part.type in ("iio", "hwmon") and "I2C1 SDA" in bus:
        yield inputs.i2c(list(group), _device(part), _address(part), bus, rails)
    else:
        yield _unknown(list(group), part, rails)


def _device(part: Driver) -> str:
    return str(getattr(part, "device", part.type)).upper()


def _address(part: Driver) -> int | None:
    if not isinstance(part, NamedSensor):
        return None
    return part.address or (part.known.address if part.known else None)


def _unknown(names: list[str], part: Driver, rails: Rails) -> Circuit:
    """A driver from another package: only its pins are known."""
    own: Role = "output" if isinstance(part, Output) else "input"
    pins = part.pins() | part.bus_pins()
    circuit = Circuit(names, part.type, next(iter(pins.values())), rails)
    for row, (label, pin) in enumerate(pins.items()):
        circuit.signal(row, pin, own if label in part.pins() else "bus", 280)
    circuit.rail(len(pins), "GND", 280)
    circuit.box(part.type, (280, 490), dict(enumerate([*pins, "GND"])))
    circuit.notes.append("See its maker's guide for power and any other parts. No pin may get more than 3.3 V.")
    return circuit
