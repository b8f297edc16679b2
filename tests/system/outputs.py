"""Installs pi-neuron as a service, watches a motor's pins on the kernel's simulated GPIO chip, and runs the doctor.

Needs what xor.py needs.
"""

import json
import os
import signal
import subprocess

import service
from harness import check, check_settles, main
from header import simulated_header

BUTTON, FORWARD, BACKWARD, SERVO = 23, 20, 21, 16

CONFIG = f"""
model = "model.json"
[loop]
watchdog = "5s"
[inputs.reverse]
type = "digital"
pin = {BUTTON}
[outputs.wheel]
type = "motor"
forward = {FORWARD}
backward = {BACKWARD}
frequency = 20
[outputs.arm]
type = "servo"
pin = {SERVO}
"""
MODEL = {
    "format": 1,
    "inputs": ["reverse"],
    "layers": [{"weights": [[-1.8], [1]], "biases": [0.9, 0], "activation": "linear"}],
    "outputs": ["wheel", "arm"],
}


def scenario(wheels):
    with simulated_header() as header, service.clean_machine():
        service.install(wheels)
        (service.CONFIG / "config.toml").write_text(CONFIG)
        (service.CONFIG / "model.json").write_text(json.dumps(MODEL))

        header.clear_trace()
        check("the doctor reads the button itself", "inputs.reverse: reads 0" in doctor(0))
        check("it touches no output", [header.events(pin) for pin in (FORWARD, BACKWARD, SERVO)], [[], [], []])
        check("it tells a user outside the gpio group", "usermod -aG gpio" in doctor(1, user="nobody"))

        service.start()
        check_settles("the motor runs", lambda: "set 1" in header.events(FORWARD))
        reversals_never_overlap(header)
        check("the doctor asks the running daemon", "inputs.reverse: reads 0 in the daemon" in doctor(0))
        check("without its token, it says so", "use sudo" in doctor(0, user="nobody", group="gpio"))
        a_kill_stops_the_motor(header)
        service.stop()
        check("a stop leaves all low", [header.level(pin) for pin in (FORWARD, BACKWARD, SERVO)], [0, 0, 0])
        check("the doctor reads the button itself again", "inputs.reverse: reads 0\n" in doctor(0))

        with header.holding(FORWARD):
            check("the doctor sees a pin that another holds", f"GPIO{FORWARD} is in use" in doctor(1))


def doctor(status, **identity):
    done = subprocess.run([service.PROGRAM, "doctor"], capture_output=True, text=True, **identity)
    print(done.stdout + done.stderr)
    check("the doctor's exit status", done.returncode, status)
    return done.stdout


def reversals_never_overlap(header):
    for way, side in [("down", BACKWARD), ("up", FORWARD)] * 10:
        check_turns(header, way, side)
    levels, overlaps, reversals, last = {FORWARD: 0, BACKWARD: 0}, 0, 0, FORWARD
    writes = [(at, pin, event) for pin in levels for at, event in header.timed_events(pin) if event.startswith("set")]
    for _, pin, event in sorted(writes, key=lambda write: write[0]):
        levels[pin] = int(event[-1])
        overlaps += all(levels.values())
        if levels[pin] and pin != last:
            reversals, last = reversals + 1, pin
    check("reversals in the kernel's trace", reversals, 20)
    check(f"of {len(writes)} writes, those that left both sides high", overlaps, 0)
    check("the servo is pulsed", header.events(SERVO).count("set 1") > 10)


def check_turns(header, way, side):
    pulses = header.events(side).count("set 1")
    header.pull(BUTTON, way)
    check_settles(f"GPIO{side} takes over", lambda: header.events(side).count("set 1") > pulses + 1, hold=0.1)


def a_kill_stops_the_motor(header):
    loop = service.processes()["loop"]
    header.clear_trace()
    os.kill(loop, signal.SIGKILL)
    # One claim by the safety child, and one by the new loop.
    check_settles("after SIGKILL both sides are claimed twice", lambda: header.events(BACKWARD).count("out"), 2)
    events = header.events(FORWARD)
    first, second = (index for index, event in enumerate(events) if event == "out")
    check("the driven side is claimed low, and stays so", sorted(set(events[first - 1 : second])), ["out", "set 0"])


if __name__ == "__main__":
    main(scenario)
