"""What every type of output promises."""

import json
import os
import signal

import pytest

from pi_neuron.devices.board.board import Board
from pi_neuron.devices.registry import OUTPUTS
from tests.daemon.heater import kill_loop
from tests.daemons import one_layer, wait_until
from tests.devices import fake_lgpio as lgpio

UNTIMED = {"min_on": "0s", "min_off": "0s"}
# For each type, options, and what each pin shows in the safe state with no process left.
EXAMPLES = {
    "digital": [({"pin": 17}, {17: 0}), ({"pin": 17, "safe": 1}, {17: 1})],
    "relay": [({"pin": "BOARD11", "active_low": True, **UNTIMED}, {17: 1})],
    "slow_pwm": [({"pin": 17, "active_low": True, "period": "4s", **UNTIMED}, {17: 1})],
    "pwm": [
        ({"pin": 17, "active_low": True, "limits": [0, 0.8]}, {17: 1}),
        ({"pin": 18, "hardware": True, "safe": 0.25}, {18: 0.25}),
    ],
    "servo": [
        ({"pin": 17, "min_pulse": "0.5ms"}, {17: 0}),
        ({"pin": 18, "hardware": True, "safe": -1}, {18: 0.05}),
    ],
    "motor": [
        ({"forward": 20, "backward": 21}, {20: 0, 21: 0}),
        ({"forward": 20, "backward": 21, "enable": 13}, {20: 0, 21: 0, 13: 0}),
    ],
    "value": [({"safe": -40}, {})],
}
CASES = [({"type": kind, **options}, levels) for kind in OUTPUTS.built_in for options, levels in EXAMPLES[kind]]


def each(cases):
    return pytest.mark.parametrize(("options", "levels"), cases, ids=[options["type"] for options, _ in cases])


@each([case for case in CASES if not case[0].get("hardware")])  # kernel PWM has its own tests
def test_the_claim_carries_the_safe_level(factory, tmp_path, options, levels):
    output = OUTPUTS.parse(options)
    output.open(Board(factory, sysfs=tmp_path))
    factory.close()
    assert {pin: set(line.events) for pin, line in lgpio.lines.items()} == {pin: {levels[pin]} for pin in levels}
    assert output.safe_levels() == levels


@each(CASES)
def test_options_survive_the_run_record(options, levels):
    output = OUTPUTS.parse(options)
    again = OUTPUTS.parse(json.loads(json.dumps(output.model_dump(mode="json", exclude_unset=True))))
    assert again == output
    assert set(again.pins().values()) == set(levels)


@each(CASES)
def test_it_is_safe_after_its_loop_is_killed(new_daemon, options, levels):
    table = "".join(f"{key} = {json.dumps(value)}\n" for key, value in options.items())
    wanted = 0 if options.get("safe") == 1 else 0.7
    config = f'[inputs.x]\ntype = "setting"\ninitial = 0\n[outputs.y]\n{table}'
    daemon = new_daemon(config, one_layer(["x"], ["y"], [[0]], [wanted], "linear")).start()

    def last_levels():
        return {pin: daemon.levels(pin)[-1] for pin in levels}

    def rests():
        return daemon.output("y")[0] == options.get("safe", 0)

    def wait_until_driven():
        wait_until(lambda: not rests() and (last_levels() != levels or not levels))

    wait_until_driven()
    os.killpg(daemon.process.pid, signal.SIGSTOP)
    daemon.kill_all()
    assert daemon.cli("safe", "--in-use").returncode == 0  # from the run record alone
    assert last_levels() == levels

    daemon.start()
    wait_until_driven()
    before = {pin: len(daemon.levels(pin)) for pin in levels}
    kill_loop(daemon)
    wait_until(lambda: daemon.state()["loop"]["restarts"] and not rests())
    for pin, level in levels.items():  # once by the safety child, and once by the new loop's claim
        assert daemon.levels(pin)[before[pin] :].count(level) >= 2
