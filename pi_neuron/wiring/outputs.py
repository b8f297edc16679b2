"""The circuit for each kind of output."""

from pi_neuron.config.advice import TOO_STRONG
from pi_neuron.devices.board.pwm_routes import LOW_UNTIL_START
from pi_neuron.devices.driver import Output
from pi_neuron.devices.header import FIXED_PULL_UP, holding_resistor, level_at_power_on
from pi_neuron.wiring.circuit import Circuit
from pi_neuron.wiring.pins import Rails

_LOAD_SUPPLY = "power supply that suits the load"
_FLYBACK = "Schottky diode rated for the load's current, such as 1N5822 (3 A)"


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
    pin = output.pins()["pin"]
    circuit = Circuit([name], "DC load on a MOSFET", pin, rails)
    circuit.signal(0, pin, "output", 220)
    circuit.resistor("330 Ω", (220, 0), (300, 0))
    circuit.mosfet((300, 0), "N-channel MOSFET that is fully on at 2.5 V, such as IRLML6344 or AO3400")
    circuit.add("load", "load", (340, -4), (340, -2), "DC load")
    circuit.add("diode", "diode", (285, -2), (285, -4), _FLYBACK, label_left=True)
    circuit.add("supply", "supply", (430, -4), (430, 2), _LOAD_SUPPLY)
    circuit.wire((285, -4), (430, -4))
    circuit.wire((285, -2), (340, -2), (340, -1))
    circuit.wire((340, 1), (340, 2))
    circuit.rail(2, "GND", 430)
    _hold_safe(circuit, output, pin)
    circuit.notes.append("The diode's band goes to +. The supply (24 V at most) shares only its ground with the Pi.")
    return circuit


def _load_on_inverting_driver(name: str, output: Output, rails: Rails) -> Circuit:
    circuit = _logic_input([name], "DC load on an active-low driver", output, rails, 250)
    circuit.rail(-2, "3.3 V", 250)
    buy = "low-side driver board with a 3.3 V input that is on when low"
    circuit.box("Driver", (250, 340), {-2: "VCC", 0: "IN", 2: "GND"}, {0: "OUT", 2: "V-"}, buy)
    circuit.add("diode", "diode", (355, 0), (355, -2), _FLYBACK)
    circuit.add("load", "load", (425, -2), (425, 0), "DC load")
    circuit.add("supply", "supply", (485, -2), (485, 4), _LOAD_SUPPLY, label_left=True)
    circuit.wire((340, 0), (425, 0))
    circuit.wire((355, -2), (485, -2))
    circuit.wire((340, 2), (355, 2), (355, 4), (485, 4))
    circuit.notes.append("A lone MOSFET is on when high, so active_low needs a driver that inverts.")
    return circuit


def relay(name: str, output: Output, rails: Rails) -> Circuit:
    low = _active_low(output)
    circuit = _logic_input([name], f"relay, on when {'low' if low else 'high'}", output, rails, 250)
    terminals = {-2: "VCC", 0: "IN", 2: "GND"}
    if low:
        # Such a board pulls IN up to VCC, which therefore must not be 5 V.
        terminals[-3] = "JD-VCC"
        circuit.rail(-3, "5 V", 250)
        circuit.rail(-2, "3.3 V", 250)
        buy = "5 V relay module with an optocoupler and a JD-VCC jumper, on when low"
        circuit.notes.append(
            "Take the JD-VCC jumper off, or 5 V reaches the Pi's 3.3 V. "
            "A board without one must be a 3.3 V model, with no wire to 5 V."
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


def module(name: str, output: Output, rails: Rails) -> Circuit:
    circuit = _logic_input([name], "logic output", output, rails, 300)
    circuit.box("Module", (300, 450), {0: "IN", 2: "GND"}, buy="module with a 3.3 V logic input")
    circuit.notes.append("Power it as its maker says. Its input must not be pulled above 3.3 V.")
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
