"""The circuit for each kind of output."""

from pi_neuron.config.advice import TOO_STRONG
from pi_neuron.devices.board.pwm_routes import LOW_UNTIL_START
from pi_neuron.devices.driver import Output
from pi_neuron.devices.header import FIXED_PULL_UP, holding_resistor, level_at_power_on
from pi_neuron.wiring.circuit import Circuit
from pi_neuron.wiring.pins import Rails

_LOAD_SUPPLY = "power supply that suits the load"
_FLYBACK = "Schottky diode rated for the load's current, such as 1N5822 (3 A)"
_FED_BY_THE_PI = "A Pi without power holds its pins low. The optocoupler keeps that from switching the load on."


def led(name: str, output: Output, rails: Rails) -> Circuit:
    pin = output.pins()["pin"]
    circuit = Circuit([name], "LED", pin, rails)
    circuit.signal(0, pin, "output", 240)
    circuit.resistor("330 Ω", (240, 0), (360, 0))
    if _active_low(output):
        circuit.rail(-2, "3.3 V", 360)
        circuit.add("led", "LED", (360, -2), (360, 0), "LED")
    else:
        circuit.rail(2, "GND", 360)
        circuit.add("led", "LED", (360, 0), (360, 2), "LED")
    if output.safe_levels()[pin] != level_at_power_on(pin):
        _hold_safe(circuit, output, pin)
    circuit.notes.append(f"The LED's long leg goes to {'3.3 V' if _active_low(output) else 'the resistor'}.")
    if output.part is None and "led" not in name.lower():
        circuit.notes.append('A pin cannot power a fan, pump or bulb: for one of those, set part = "load".')
    return circuit


def load(name: str, output: Output, rails: Rails) -> Circuit:
    if _active_low(output):
        return _load_on_inverting_driver(name, output, rails)
    circuit = _mosfet_input(name, "DC load on a MOSFET", output, rails, 300)
    circuit.add("load", "load", (340, -4), (340, -2), "DC load")
    circuit.add("diode", "diode", (285, -2), (285, -4), _FLYBACK, label_left=True)
    circuit.add("supply", "supply", (430, -4), (430, 2), _LOAD_SUPPLY)
    circuit.wire((285, -4), (430, -4))
    circuit.wire((285, -2), (340, -2), (340, -1))
    circuit.wire((340, 2), (430, 2))
    circuit.notes.append("The diode's band goes to +. The supply (24 V at most) shares only its ground with the Pi.")
    return circuit


def _load_on_inverting_driver(name: str, output: Output, rails: Rails) -> Circuit:
    circuit = _sinking_input(name, "DC load on an active-low driver", output, rails, 240)
    buy = "MOSFET driver board with an optocoupler input for 3.3 V"
    circuit.box("Driver", (240, 340), {-2: "IN+", 0: "IN-"}, {-2: "V+", 0: "OUT", 2: "V-"}, buy)
    circuit.add("diode", "diode", (355, 0), (355, -2), _FLYBACK)
    circuit.add("load", "load", (425, -2), (425, 0), "DC load")
    circuit.add("supply", "supply", (485, -2), (485, 4), _LOAD_SUPPLY, label_left=True)
    circuit.wire((340, 0), (425, 0))
    circuit.wire((340, -2), (485, -2))
    circuit.wire((340, 2), (355, 2), (355, 4), (485, 4))
    circuit.notes.append(_FED_BY_THE_PI)
    return circuit


def relay(name: str, output: Output, rails: Rails) -> Circuit:
    low = _active_low(output)
    circuit = _logic_input([name], f"relay, on when {'low' if low else 'high'}", output, rails, 250)
    if low:
        # Such a board pulls IN up to VCC, which therefore must not be 5 V.
        terminals = {-2: "VCC", 0: "IN", 2: "GND", -3: "JD-VCC"}
        circuit.rail(-3, "5 V", 250)
        circuit.rail(-2, "3.3 V", 250)
        # Nor may VCC have a supply of its own: an unpowered Pi would then switch the relay on.
        buy = "5 V relay module with an optocoupler and a JD-VCC jumper, on when low"
        circuit.notes.append(
            "Take the JD-VCC jumper off, or 5 V reaches the Pi's 3.3 V. "
            "A board without one must be a 3.3 V model, with no wire to 5 V. "
            "VCC must come from the Pi, or the relay is on whenever the Pi is off."
        )
    else:
        circuit.rail(-3 if output.safe else -2, "5 V", 250)  # a pull-up takes row -2
        terminals = {-3 if output.safe else -2: "VCC", 0: "IN", 2: "GND"}
        buy = "5 V relay module that a high of 3.3 V switches on"
    circuit.box("Relay module", (250, 370), terminals, {-2: "NO", 2: "COM"}, buy)
    circuit.wire((370, -2), (420, -2))
    circuit.wire((370, 2), (420, 2))
    circuit.add("load", "load", (420, -2), (420, 0), "load for the relay")
    circuit.add("supply", "supply", (420, 2), (420, 0), f"fused {_LOAD_SUPPLY}")
    circuit.notes.append("Put a flyback diode across a DC motor or valve. Leave mains wiring to an electrician.")
    return circuit


def solid_state_relay(name: str, output: Output, rails: Rails) -> Circuit:
    if _active_low(output):
        circuit = _sinking_input(name, "solid-state relay, on when low", output, rails, 285)
        top, control = -2, "that is sure to switch at 3 V and 10 mA"
        circuit.notes.append("Many relays need more than a pin gives. With active_low = false, they get 5 V.")
    else:
        circuit = _mosfet_input(name, "solid-state relay", output, rails, 230, resistor=False)
        top, control = -4, "with a 3 to 32 V DC input"
        circuit.rail(top, "5 V", 285)
        circuit.wire((270, -1), (270, -2), (285, -2))
        circuit.notes.append("The MOSFET gives the relay 5 V, since many do not switch reliably on a pin's 3.3 V.")
    buy = f"solid-state relay {control}, rated for twice the load's current, on a heat sink"
    circuit.box("SSR", (285, 385), {top: "IN+", top + 2: "IN-"}, {top: "LINE", top + 2: "LOAD"}, buy)
    circuit.add("fuse", "cut-out", (385, top), (490, top), "thermal fuse or safety thermostat, on the load")
    circuit.add("resistor", "load", (410, top + 2), (410, top + 4), "heater or other load")
    circuit.add("mains", "supply", (490, top + 4), (490, top + 6), f"fused {_LOAD_SUPPLY}", label_left=True)
    circuit.wire((385, top + 2), (410, top + 2))
    circuit.wire((490, top), (490, top + 4))
    circuit.wire((410, top + 4), (410, top + 6), (490, top + 6))
    circuit.notes.append(
        "Warning: a solid-state relay usually fails on, and leaks while off. Never leave out the thermal cut-out."
    )
    circuit.notes.append("A DC supply needs a DC relay: an AC one cannot switch it off. Leave mains to an electrician.")
    return circuit


def module(name: str, output: Output, rails: Rails) -> Circuit:
    if _active_low(output):
        return _module_on_optocoupler(name, output, rails)
    circuit = _logic_input([name], "logic output", output, rails, 300)
    circuit.box("Module", (300, 450), {0: "IN", 2: "GND"}, buy="module with a 3.3 V logic input")
    circuit.notes.append("Power it as its maker says. Its input must not be pulled above 3.3 V.")
    return circuit


def _module_on_optocoupler(name: str, output: Output, rails: Rails) -> Circuit:
    circuit = _sinking_input(name, "logic output, on when low", output, rails, 240, supply_to=160)
    circuit.resistor("330 Ω", (160, -2), (240, -2))
    circuit.box("PC817", (240, 320), {-2: "A 1", 0: "K 2"}, {-2: "C 4", 0: "E 3"}, "PC817 optocoupler")
    circuit.resistor("4.7 kΩ", (338, -4), (338, -2))
    circuit.box("Module", (432, 502), {-4: "VCC", -2: "IN", 0: "GND"}, buy="module with an active-low logic input")
    circuit.wire((338, -4), (432, -4))
    circuit.wire((320, -2), (432, -2))
    circuit.wire((320, 0), (432, 0))
    circuit.notes += [_FED_BY_THE_PI, "Power the module as its maker says. A PC817 passes pulses up to about 1 kHz."]
    return circuit


def heartbeat(output: Output, rails: Rails) -> Circuit:
    pin = output.pins()["pin"]
    circuit = Circuit(["heartbeat"], "external watchdog", pin, rails)
    circuit.rail(-2, "3.3 V", 300)
    circuit.signal(0, pin, "output", 300)
    circuit.rail(2, "GND", 300)
    if pin not in FIXED_PULL_UP:
        circuit.resistor("10 kΩ", (160, 0), (160, 2))
    buy = "edge-triggered watchdog relay for 3.3 V"
    circuit.box("Watchdog", (300, 450), {-2: "VCC", 0: "trigger", 2: "GND"}, buy=buy)
    circuit.notes.append(
        "Put its relay's NO contact in series with the loads' supply. It must open when the edges stop, high or low."
    )
    return circuit


def servo(name: str, output: Output, rails: Rails) -> Circuit:
    pin = output.pins()["pin"]
    circuit = Circuit([name], "servo", pin, rails)
    circuit.signal(0, pin, "output", 230)
    circuit.resistor("1 kΩ", (230, 0), (370, 0))
    circuit.rail(3, "GND", 370)
    circuit.add("supply", "5 V supply", (330, 1), (330, 3), "5 V supply, 1 A or more for each servo", label_left=True)
    circuit.wire((330, 1), (370, 1))
    circuit.box("Servo", (370, 495), {0: "signal (orange)", 1: "V+ (red)", 3: "GND (brown)"})
    if output.safe_levels()[pin] != level_at_power_on(pin):
        _hold_safe(circuit, output, pin)
    if _active_low(output):
        circuit.notes.append("Warning: active_low inverts the pulses. Put an inverter before the servo, or remove it.")
    circuit.notes.append("A servo on the Pi's 5 V can reset the Pi. Its supply shares only the ground.")
    return circuit


def motors(pair: dict[str, Output], chip: str, rails: Rails) -> Circuit:
    """One or two motors on one driver board; all of them have an enable pin, or none."""
    first = next(iter(pair.values())).pins()
    with_enable = "enable" in first
    circuit = Circuit(list(pair), "DC motors" if len(pair) > 1 else "DC motor", first["forward"], rails)
    left = dict(enumerate(("VCC", "STBY") if with_enable else ("nSLEEP",)))
    for row in left:
        circuit.rail(row, "3.3 V", 250)
    right: dict[int, str] = {}
    row = len(left)
    for side, (name, motor) in zip("AB", pair.items(), strict=False):
        top = row
        for option, label in (("forward", f"{side}IN1"), ("backward", f"{side}IN2"), ("enable", f"PWM{side}")):
            if (pin := motor.pins().get(option)) is not None:
                left[row] = label
                circuit.signal(row, pin, "output", 250)
                if level_at_power_on(pin):  # elsewhere the Pi and the driver both pull down already
                    _hold_safe(circuit, motor, pin, row)
                    row += 2
                row += 1
        right |= {top: f"{side}O1", top + 2: f"{side}O2"}
        circuit.wire((370, top), (405, top))
        circuit.wire((370, top + 2), (405, top + 2))
        circuit.add("motor", f"motor {side}", (405, top), (405, top + 2), "DC motor")
        circuit.notes.append(f"Motor {side} is {name}.")
        row = max(row, top + 3)
    left[row + 2] = "GND"
    right |= {row: "VM", row + 2: "GND"}
    circuit.rail(row + 2, "GND", 250)
    circuit.wire((370, row), (405, row))
    circuit.wire((370, row + 2), (405, row + 2))
    limit = "4.5 to 13.5 V" if with_enable else "2.7 to 10.8 V"
    circuit.add("supply", "supply", (405, row), (405, row + 2), f"battery or supply that suits the motors, {limit}")
    circuit.box(chip, (250, 370), left, right, f"{chip} motor driver board")
    circuit.notes.append("Never feed VM from the Pi: only the grounds join. Swap a motor's wires to reverse it.")
    return circuit


def _mosfet_input(name: str, kind: str, output: Output, rails: Rails, gate: int, resistor: bool = True) -> Circuit:
    """The signal on row 0, held safe, to the gate of a MOSFET whose source is grounded on row 2."""
    pin = output.pins()["pin"]
    circuit = Circuit([name], kind, pin, rails)
    circuit.signal(0, pin, "output", 220 if resistor else gate)
    if resistor:
        circuit.resistor("330 Ω", (220, 0), (gate, 0))
    circuit.mosfet((gate, 0), "N-channel MOSFET that is fully on at 2.5 V, such as IRLML6344 or AO3400")
    circuit.wire((gate + 40, 1), (gate + 40, 2))
    circuit.rail(2, "GND", gate + 40)
    _hold_safe(circuit, output, pin)
    return circuit


def _sinking_input(name: str, kind: str, output: Output, rails: Rails, to: int, supply_to: int = 0) -> Circuit:
    """3.3 V on row -2 and the signal on row 0, held safe. What lies between them has no current when the Pi is off."""
    pin = output.pins()["pin"]
    circuit = Circuit([name], kind, pin, rails)
    circuit.rail(-2, "3.3 V", supply_to or to)
    circuit.signal(0, pin, "output", to)
    _hold_safe(circuit, output, pin)
    return circuit


def _logic_input(names: list[str], kind: str, output: Output, rails: Rails, to: int) -> Circuit:
    """The signal on row 0, held safe, and ground on row 2."""
    pin = output.pins()["pin"]
    circuit = Circuit(names, kind, pin, rails)
    circuit.signal(0, pin, "output", to)
    circuit.rail(2, "GND", to)
    _hold_safe(circuit, output, pin)
    return circuit


def _hold_safe(circuit: Circuit, output: Output, pin: int, row: int = 0) -> None:
    """The resistor that keeps a pin at its safe level while nothing drives it."""
    level = output.safe_levels().get(pin, 0)
    if (pwm := output.kernel_pwm_use) and pwm.energised_by_low:
        circuit.notes.append(f"Warning: on kernel PWM, {LOW_UNTIL_START}.")
    if pin in FIXED_PULL_UP:
        if not level:
            circuit.notes.append(f"Warning: GPIO{pin} is high from power-on. {TOO_STRONG}")
        return
    value, other = holding_resistor(pin, level), row - 2 if level else row + 2
    circuit.rail(other, "3.3 V" if level else "GND", 150)
    circuit.resistor(value, (150, row), (150, other))
    note = f"{value} to {'3.3 V' if level else 'ground'} holds the pin safe from power-on."
    if output.safe and output.zero_is_off:  # so the safe value means on, and is not a position
        note = f"{value} pulls towards on, but may be too weak to switch it until the pin is driven."
    if note not in circuit.notes:
        circuit.notes.append(note)


def _active_low(output: Output) -> bool:
    return output.wiring_drawing().active_low
