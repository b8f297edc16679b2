from math import exp

import numpy as np
import pytest

from pi_neuron import Controller, InvalidError, rule
from pi_neuron.config.load import parse_config


def config_at(rate):
    inputs = {
        "temp": {"type": "remote"},
        "target": {"type": "setting", "initial": 20, "valid": [0, 200]},
        "door": {"type": "digital", "pin": 23},
    }
    outputs = {"heater": {"type": "pwm", "pin": 18}, "cooler": {"type": "pwm", "pin": 13}}
    return parse_config({"loop": {"rate": rate}, "inputs": inputs, "outputs": outputs})


def run(control, targets):
    """A plant at 20 °C with lags of 20 s and 200 s, read once a second. Full power moves it by 60 °C."""
    push, temps = 0.0, [20.0]
    for second, target in enumerate(targets):
        push += (control(second, target, temps[-1]) - push) / 20
        temps.append(temps[-1] + (20 + 60 * push - temps[-1]) / 200)
    return np.array(temps)


def ruled(*rules, rate=1, door=lambda second: 0):
    controller = Controller(config := config_at(rate), rule(config, *rules))

    def control(second, target, temp):
        outputs = controller.step(second, {"temp": temp, "target": target, "door": door(second)})
        assert not (outputs["heater"] and outputs["cooler"])
        return outputs["heater"] - outputs["cooler"]

    return control


def textbook(kp, ti=0, td=0, low=0, high=1, anti_windup=True):
    """A parallel PID, with its derivative on the filtered reading, and back-calculation."""
    integral, filtered = 0.0, 20.0

    def control(second, target, temp):
        nonlocal integral, filtered
        slope = (temp - filtered) * (1 - exp(-10 / td)) if td else 0
        filtered += slope
        wanted = kp * (target - temp) + integral - kp * td * slope
        given = min(max(wanted, low), high)
        if ti:
            integral += (kp * (target - temp) + anti_windup * (given - wanted)) / ti
        return given

    return control


STEPS = [25] * 500 + [60] * 700 + [40] * 800  # the second and third saturate the heater


@pytest.mark.parametrize(
    ("options", "gains"),
    [
        ("kp=0.1", (0.1,)),
        ("kp=0.1, td='15s'", (0.1, 0, 15)),
        ("kp=0.1, ti=2m", (0.1, 120)),
        ("kp=0.1, ti='2m', td='15s'", (0.1, 120, 15)),
        ("kp = 0.1, ki = 0.001, kd = 1.5", (0.1, 100, 15)),
        ("kp=0.1, ki=0.001, kd=0", (0.1, 100)),
    ],
)
def test_it_is_the_textbook_pid(options, gains):
    temps = run(ruled(f"heater = pid(target, temp, {options})"), STEPS)
    assert abs(temps - run(textbook(*gains), STEPS)).max() < 1e-6


def test_the_rate_hardly_matters():
    text = "heater = pid(target, temp, kp=0.1, ti='2m', td='15s')"
    slow, quick = (run(ruled(text, rate=rate), STEPS) for rate in (1, 10))
    assert abs(slow - quick).max() < 0.3
    assert quick[-1] == pytest.approx(40, abs=0.05)


@pytest.mark.parametrize("call", ["pid(target, temp, kp=-0.1", "pid(temp, target, kp=0.1"])
def test_it_cools(call):
    targets = [15] * 500 + [5] * 500
    temps = run(ruled(f"cooler = {call}, ti='2m', td='15s')"), targets)
    assert abs(temps - run(textbook(0.1, 120, 15, -1, 0), targets)).max() < 1e-6


def test_a_heater_and_a_cooler_share_one_integral():
    rules = (
        "heater = pid(target, temp, kp=0.1, ti='2m', td='9s')",
        "cooler = pid(temp, target, kp=0.1, ti='2m', td='9s')",
    )
    targets = [40] * 600 + [5] * 600 + [22] * 600
    assert abs(run(ruled(*rules), targets) - run(textbook(0.1, 120, 9, -1, 1), targets)).max() < 1e-6
    with pytest.raises(InvalidError, match="same ti and td"):
        ruled(rules[0], rules[1].replace("2m", "3m"))


def test_it_does_not_wind_up_at_full_power():
    targets = [150] * 1500 + [40] * 700
    assert run(ruled("heater = pid(target, temp, kp=0.1, ti='2m')"), targets)[-1] == pytest.approx(40, abs=0.5)
    assert run(textbook(0.1, 120, anti_windup=False), targets)[-1] > 70


def test_it_does_not_wind_up_while_a_condition_holds_it_off():
    control = ruled("heater = 0 if door else pid(target, temp, kp=0.1, ti='2m')", door=lambda second: second < 900)
    temps = run(control, [30] * 1800)
    assert temps[900] == 20
    assert abs(temps[900:] - run(textbook(0.1, 120), [30] * 900)).max() < 1e-6
