"""What the pins do, as the simulated board's trace shows it."""

import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.daemons import XOR, XOR_CONFIG, cli, one_layer, wait_until


def follows_x(outputs):
    return one_layer(["x"], outputs, [[1]] * len(outputs), [0] * len(outputs), "linear")


def test_both_polarities_and_both_safe_values_never_pulse(new_daemon):
    cases = {
        f"{kind}_{low}_{safe}": (kind, low, safe) for kind in ("relay", "pwm") for low in (0, 1) for safe in (0, 1)
    }
    config = '[inputs.x]\ntype = "remote"\n'
    for pin, (name, (kind, low, safe)) in enumerate(cases.items(), 16):
        config += f'[outputs.{name}]\ntype = "{kind}"\npin = {pin}\nactive_low = {str(bool(low)).lower()}\n'
        config += f'safe = {safe}\nmin_on = "0s"\nmin_off = "0s"\n'
    daemon = new_daemon(config, follows_x(list(cases))).start()
    daemon.restart()
    for pin, (_, low, safe) in enumerate(cases.values(), 16):
        assert set(daemon.levels(pin)) == {safe ^ low}
    for value in (1, 0, 1):
        outputs = daemon.set(x=value)["outputs"]
        for pin, (name, (_, low, _)) in enumerate(cases.items(), 16):
            assert (outputs[name]["value"], daemon.levels(pin)[-1]) == (value, value ^ low)
    assert daemon.stop() == 0
    for pin, (_, low, safe) in enumerate(cases.values(), 16):
        assert daemon.levels(pin)[-1] == safe ^ low


def test_pwm_keeps_a_fractional_duty(new_daemon):
    config = '[inputs.x]\ntype = "remote"\n[outputs.fan]\ntype = "pwm"\npin = 18\nactive_low = true\n'
    daemon = new_daemon(config, follows_x(["fan"])).start()
    daemon.set(x=0.2937)
    assert daemon.levels(18)[-1] == pytest.approx(1 - 0.2937)


def test_a_stale_input_makes_the_output_safe_between_slow_ticks(new_daemon):
    config = '[loop]\nrate = 0.01\n[inputs.x]\ntype = "remote"\nmax_age = "300ms"\n'
    daemon = new_daemon(config + '[outputs.led]\ntype = "digital"\npin = 17\n', follows_x(["led"])).start()
    assert daemon.output("led") == (0, "fault")
    assert daemon.set(x=1)["outputs"]["led"]["value"] == 1
    wait_until(lambda: daemon.output("led") == (0, "fault"))
    assert daemon.levels(17)[-2:] == [1, 0]


def test_a_debounced_press_between_two_ticks_reaches_the_pin(new_daemon):
    config = "[loop]\nrate = 0.01\n" + XOR_CONFIG.replace("pin = 23", 'pin = 23\ndebounce = "50ms"')
    daemon = new_daemon(config, XOR).start()
    daemon.set(a=1)
    time.sleep(0.06)
    daemon.set(a=0)
    wait_until(lambda: daemon.levels(17)[-2:] == [1, 0])


def test_inputs_set_together_change_in_one_tick(xor):
    for value in (1, 0) * 20:
        xor.set(a=value, b=value)
    assert set(xor.levels(17)) == {0}


def test_no_tick_sees_half_of_a_model(new_daemon):
    def cancelling(weight):
        """0.5 whatever the weight, but not with one layer from each of two models."""
        first = {"weights": [[weight]] * 2000, "biases": [0] * 2000, "activation": "linear"}
        second = {"weights": [[1 / (4000 * weight)] * 2000], "biases": [0], "activation": "linear"}
        return {"format": 1, "inputs": ["x"], "layers": [first, second], "outputs": ["fan"]}

    config = '[loop]\nrate = 1000\n[inputs.x]\ntype = "setting"\ninitial = 1\n[outputs.fan]\ntype = "pwm"\npin = 18\n'
    daemon = new_daemon(config, cancelling(1)).start()
    with ThreadPoolExecutor(4) as pool:
        answers = pool.map(lambda weight: daemon.http.put("/api/model", json=cancelling(weight)), range(2, 42))
        assert sorted(answer.json()["version"] for answer in answers) == list(range(2, 42))
    assert {round(level, 6) for level in daemon.levels(18)} == {0, 0.5}


@pytest.mark.skipif(
    sys.platform != "linux" or os.access("/dev/gpiochip0", os.F_OK), reason="needs a machine without GPIO"
)
def test_no_gpio_is_an_error_and_never_a_simulation(new_daemon):
    daemon = new_daemon(XOR_CONFIG, XOR)
    result = cli("run", daemon.config, "--state-dir", daemon.state_dir, "--port", 0)
    assert result.returncode == 1
    assert "--simulate" in result.stderr
