"""Motors and servos on software PWM, edge by edge, and what their configs may say."""

import random

import pytest

from pi_neuron.config.advice import advice_on
from pi_neuron.config.boot_lines import overlay_lines
from pi_neuron.config.load import parse_config
from pi_neuron.devices.board.board import Board
from pi_neuron.devices.registry import OUTPUTS
from pi_neuron.errors import InvalidError
from tests.devices import fake_lgpio as lgpio

FORWARD, BACKWARD, ENABLE, OTHER = 20, 21, 22, 23
MOTOR = {"type": "motor", "forward": FORWARD, "backward": BACKWARD}
SERVO = {"type": "servo", "pin": 18}
PARKED = SERVO | {"hardware": True, "safe": -1}


@pytest.fixture
def board(factory, tmp_path):
    return Board(factory, sysfs=tmp_path)


@pytest.mark.parametrize("enable", [None, ENABLE])
def test_both_sides_are_never_high_together(board, monkeypatch, enable):
    motor = OUTPUTS.parse(MOTOR | {"enable": enable}).open(board)
    other = OUTPUTS.parse({"type": "pwm", "pin": OTHER}).open(board)  # changes how lgpio stops a pulse
    write, highs = lgpio.gpio_write, set()

    def watched(*arguments):
        write(*arguments)
        highs.add((lgpio.lines[FORWARD].level, lgpio.lines[BACKWARD].level))

    monkeypatch.setattr(lgpio, "gpio_write", watched)
    chance = random.Random(1)
    for _ in range(3000):
        motor.write(chance.choice([-1, 0, 1, chance.uniform(-1, 1), chance.uniform(-1, 1)]))
        other.write(chance.choice([0, 0.5, 0.5]))
        for _ in range(chance.randrange(6)):
            lgpio.pwm_step(chance.choice([FORWARD, BACKWARD, ENABLE]))
    assert highs == {(0, 0), (0, 1), (1, 0)}
    assert not lgpio.stalled


@pytest.mark.parametrize(("value", "side", "idle"), [(0.3, FORWARD, BACKWARD), (-0.3, BACKWARD, FORWARD)])
@pytest.mark.parametrize("enable", [None, ENABLE])
def test_the_sign_picks_the_side_and_the_size_is_the_duty(board, value, side, idle, enable):
    motor = OUTPUTS.parse(MOTOR | {"enable": enable}).open(board)
    motor.write(-value * 2)
    motor.write(value)
    assert lgpio.measured_duty(enable or side) == pytest.approx(0.3)
    assert lgpio.lines[idle].level == 0
    assert not enable or lgpio.lines[side].level == 1
    motor.write(0)
    for pin in (FORWARD, BACKWARD, ENABLE) * 3:
        lgpio.pwm_step(pin)
        assert lgpio.lines[pin].level == 0


def test_a_servo_has_a_thousand_positions_and_no_pulses_after_its_process(board):
    servo, pulses = OUTPUTS.parse(SERVO).open(board), set()
    assert lgpio.measured_duty(18) == 0.075
    for step in range(2001):
        servo.write(step / 1000 - 1)
        pulses.add(round(lgpio.measured_duty(18) * 20_000))
    assert pulses == set(range(1000, 2001))
    lgpio.pwm_step(18)
    assert lgpio.lines[18].level == 1
    board.close()
    assert lgpio.lines[18].level == 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (MOTOR | {"safe": 0.5}, "safe: .* stopped"),
        (MOTOR | {"backward": FORWARD}, "backward: GPIO20 is taken"),
        (MOTOR | {"hardware": True}, "hardware: .* only for an enable pin"),
        (SERVO | {"pin": 17, "hardware": True}, "hardware: GPIO17 has no kernel PWM"),
        (SERVO | {"safe": -1}, "safe: .* hardware = true"),
        (SERVO | {"min_pulse": "2ms", "max_pulse": "1ms"}, "max_pulse: .* longer than min_pulse"),
        (SERVO | {"max_pulse": "2s"}, "max_pulse: .* shorter than a cycle"),
        (PARKED | {"min_off": "1s"}, "min_off: .* rests elsewhere"),
        (PARKED | {"deadband": 0.1}, "deadband: .* rests elsewhere"),
        ({"type": "pwm", "pin": 18, "frequency": 25_000}, "frequency: .* hardware = true"),
        ({"type": "pwm", "pin": 18, "frequency": 1, "hardware": True}, "frequency: .* 10 Hz"),
    ],
)
def test_what_cannot_be_kept_is_refused(options, message):
    with pytest.raises(InvalidError, match=f"outputs.x.{message}"):
        parse_config({"outputs": {"x": options}})


def test_a_servo_that_rests_off_centre_cannot_be_interlocked():
    with pytest.raises(InvalidError, match="arm rests elsewhere"):
        parse_config({"outputs": {"arm": PARKED, "wheel": MOTOR}, "interlocks": [{"outputs": ["arm", "wheel"]}]})


def test_two_kernel_pins_share_one_overlay_and_its_traps_are_named():
    fan = {"type": "pwm", "pin": 12, "hardware": True, "active_low": True}
    config = parse_config({"allow_pins": [12], "outputs": {"arm": PARKED, "fan": fan, "flap": SERVO | {"pin": 17}}})
    assert overlay_lines(config) == ["dtoverlay=pwm-2chan,pin=12,func=4,pin2=18,func2=2"]
    advice = "\n".join(advice_on(config))
    assert "GPIO12, GPIO18 needs a Pi 5" in advice
    assert "outputs.fan: if an overlay gives GPIO12" in advice
    assert "outputs.flap: on software PWM" in advice
    assert "outputs.arm" not in advice
