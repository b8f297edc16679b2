import pytest

from pi_neuron.devices.board import kernel_pwm
from pi_neuron.devices.board.board import Board
from pi_neuron.devices.board.simulated_pins import SimulatedFactory
from pi_neuron.devices.registry import INPUTS, OUTPUTS
from pi_neuron.errors import UnavailableError
from tests.devices.fake_pwm import PI_3, PI_4, PI_5, PI_5_FAN, Sysfs, overlay


@pytest.fixture
def sysfs(tmp_path, monkeypatch):
    return Sysfs(tmp_path / "sys", monkeypatch)


@pytest.fixture
def board(sysfs):
    with SimulatedFactory() as factory:
        yield Board(factory, sysfs=sysfs.root)


def opened(board, type="pwm", **options):
    return OUTPUTS.parse({"type": type, **options}).open(board)


def gpio_claims(board):
    return {int(info.name.removeprefix("GPIO")): pin.state for info, pin in board.factory.pins.items()}


@pytest.mark.parametrize(
    ("model", "pin", "channel"),
    [
        (PI_3, 18, 0),
        *[(PI_4, pin, channel) for pin, channel in {12: 0, 13: 1, 18: 0, 19: 1}.items()],
        *[(PI_5, pin, channel) for pin, channel in {12: 0, 13: 1, 18: 2, 19: 3}.items()],
    ],
)
def test_a_routed_pin_uses_its_channel_and_is_never_claimed_as_a_gpio(sysfs, board, model, pin, channel):
    sysfs.add_chip(0, PI_5_FAN, overlay(pin))
    chip = sysfs.add_chip(2, model, overlay(pin))
    opened(board, pin=pin, frequency=1000).write(0.2537)
    assert sysfs.shares == {chip / f"pwm{channel}": [0, 0.2537]}
    assert (chip / f"pwm{channel}/period").read_text() == "1000000\n"
    assert gpio_claims(board) == {}


def test_pins_may_be_given_by_name(sysfs, board):
    chip = sysfs.add_chip(0, PI_5, {"pins": b"gpio12\0gpio19\0", "function": b"pwm0\0"})
    opened(board, pin=19)
    assert sysfs.shares == {chip / "pwm3": [0]}


@pytest.mark.parametrize("group", [overlay(18), overlay(12, functions=[2])], ids=["its twin", "wrong func"])
def test_a_channel_that_does_not_reach_the_pin_is_not_trusted(sysfs, board, group):
    sysfs.add_chip(0, PI_4, group)
    opened(board, pin=12).write(0.5)
    assert gpio_claims(board) == {12: 0.5}
    with pytest.raises(UnavailableError, match="dtoverlay=pwm,pin=12,func=4"):
        opened(board, pin=12, hardware=True)
    assert gpio_claims(board) == {12: 0}
    assert sysfs.writes == 0


@pytest.mark.parametrize("options", [{"type": "relay"}, {"hardware": False}, {"frequency": 1}])
def test_a_pin_of_the_pwm_block_is_refused_as_a_gpio_but_left_off(sysfs, board, options):
    chip = sysfs.add_chip(0, PI_4, overlay(18, 19))
    with pytest.raises(UnavailableError, match="GPIO19: it belongs to the kernel's PWM"):
        opened(board, pin=19, active_low=True, **options)
    assert sysfs.shares == {chip / "pwm1": [1]}
    assert gpio_claims(board) == {}


def test_two_pins_on_one_channel_are_refused(sysfs, board):
    sysfs.add_chip(0, PI_4, overlay(12, 18))
    with pytest.raises(UnavailableError, match="shares PWM channel 0 with GPIO12"):
        opened(board, pin=18)
    assert sysfs.writes == 0


def test_the_same_two_pins_are_apart_on_a_pi_5(sysfs, board):
    chip = sysfs.add_chip(0, PI_5, overlay(12, 18))
    opened(board, pin=12).write(0.25)
    opened(board, pin=18).write(0.75)
    assert sysfs.shares == {chip / "pwm0": [0, 0.25], chip / "pwm2": [0, 0.75]}


@pytest.mark.parametrize("frequency", [10, 100, 5000])
@pytest.mark.parametrize(("active_low", "safe", "level"), [(False, 0, 0), (True, 0, 1), (False, 1, 1), (True, 1, 0)])
def test_opening_stops_what_a_dead_process_left_running(sysfs, board, frequency, active_low, safe, level):
    channel = sysfs.add_chip(0, PI_4, overlay(18)) / "pwm0"
    opened(board, pin=18, active_low=active_low, safe=safe).write(0.75)
    assert sysfs.shares.pop(channel) == [level, 0.25 if active_low else 0.75]
    opened(board, pin=18, active_low=active_low, safe=safe, frequency=frequency)
    assert set(sysfs.shares[channel]) == {level}


def test_a_fan_may_rest_at_part_speed(sysfs, board):
    channel = sysfs.add_chip(0, PI_4, overlay(18)) / "pwm0"
    for _ in range(2):
        opened(board, pin=18, hardware=True, safe=0.25, frequency=25_000)
    assert set(sysfs.shares[channel]) == {0.25}


def test_it_waits_for_udev_but_not_for_ever(sysfs, board, monkeypatch):
    chip = sysfs.add_chip(0, PI_4, overlay(18, 19))
    sysfs.udev_lag = 5
    opened(board, pin=18)
    assert sysfs.shares == {chip / "pwm0": [0]}
    monkeypatch.setattr(kernel_pwm, "UDEV_PATIENCE", 0.02)
    sysfs.udev_lag = 10**9
    with pytest.raises(UnavailableError, match="gpio group"):
        opened(board, pin=19)


def test_a_swept_servo_takes_a_new_position_at_each_step_with_one_write(sysfs, board):
    channel = sysfs.add_chip(0, PI_5, overlay(18)) / "pwm2"
    servo = opened(board, "servo", pin=18)
    before, sysfs.shares[channel] = sysfs.writes, []
    for step in range(801):
        servo.write(step / 400 - 1)
    assert len(set(sysfs.shares[channel])) == sysfs.writes - before == 801
    assert sysfs.shares[channel][::400] == [0.05, 0.075, 0.1]


def test_a_servo_goes_to_its_safe_position_without_passing_the_centre(sysfs, board):
    channel = sysfs.add_chip(0, PI_4, overlay(18)) / "pwm0"
    options = {"pin": 18, "hardware": True, "safe": -1, "min_pulse": "0.5ms", "max_pulse": "2.5ms"}
    opened(board, "servo", **options).write(1)
    opened(board, "servo", **options)
    assert sysfs.shares[channel] == [0.025, 0.125, 0.025, 0.025]


def test_a_motor_uses_kernel_pwm_for_enable(sysfs, board):
    channel = sysfs.add_chip(0, PI_4, overlay(18)) / "pwm0"
    opened(board, "motor", forward=20, backward=21, enable=18).write(-0.5)
    assert (sysfs.shares[channel], gpio_claims(board)) == ([0, 0.5], {20: 0, 21: 1})


def test_a_motor_with_a_refused_pin_is_still_stopped(sysfs, board):
    sysfs.add_chip(0, PI_4, overlay(18))
    board.factory.pin(21).output_with_state(1)
    with pytest.raises(UnavailableError, match="GPIO18"):
        opened(board, "motor", forward=18, backward=21)
    assert gpio_claims(board) == {21: 0}


@pytest.mark.parametrize(
    "options",
    [
        {"type": "digital", "pin": 18},
        {"type": "pulse_rate", "pin": 18},
        {"type": "rotary", "a": 18, "b": 5},
        {"type": "distance", "trigger": 18, "echo": 5},
    ],
)
def test_a_pin_of_the_pwm_block_is_refused_as_an_input(sysfs, board, options):
    sysfs.add_chip(0, PI_4, overlay(18))
    with pytest.raises(UnavailableError, match="GPIO18: it belongs to the kernel's PWM"):
        INPUTS.parse(options).open(board, print)
    assert gpio_claims(board) == {}
