"""Pins that the firmware or an overlay takes."""

import re

import pytest

from pi_neuron.config.advice import advice_on
from pi_neuron.errors import InvalidError
from tests.wiring.configs import config, part


def refusal(*tables, **more):
    with pytest.raises(InvalidError) as caught:
        config(*tables, **more)
    return str(caught.value)


@pytest.mark.parametrize("pin", [0, 1, 14, 15])
@pytest.mark.parametrize(
    ("options", "key"),
    [
        (part("relay", active_low=True), "pin"),
        (part("slow_pwm", active_low=False), "pin"),
        (part("servo"), "pin"),
        (part("motor", forward=17, backward=27), "enable"),
    ],
)
def test_an_output_on_a_firmware_pin_is_refused_and_both_remedies_work(pin, options, key):
    message = refusal(outputs={"load": options | {key: pin}})
    assert message.startswith(f"outputs.load.{key}: the firmware") and f"allow_pins = [{pin}]" in message
    config(outputs={"load": options | {key: int(re.search(r"such as GPIO(\d+)", message)[1])}})
    config(outputs={"load": options | {key: pin}}, allow_pins=[f"GPIO{pin}"])


def test_allowing_one_pin_allows_no_other():
    assert "allow_pins = [14, 15]" in refusal(outputs={"m": part("motor", forward=14, backward=15)}, allow_pins=[14])


def test_the_heartbeat_counts_as_an_output():
    assert refusal(loop={"heartbeat": 14}).startswith("loop.heartbeat")


@pytest.mark.parametrize(("device", "spare"), [(0, 7), (1, 8)])
def test_spi_takes_both_chip_selects(device, spare):
    adc, other = {"level": part("mcp3008", device=device)}, part("digital", pin=spare)
    assert f"GPIO{spare} is SPI0 CE{1 - device}" in refusal(adc, {"pump": other})
    assert refusal(adc | {"door": other}).startswith("inputs.door.pin")
    config(adc, {"pump": other}, allow_pins=[spare])
    config(adc | {"second": part("mcp3008", device=1 - device)})
    config(outputs={"pump": other})


@pytest.mark.parametrize("pin", [2, 3])
def test_a_fixed_pull_up_may_only_hold_a_load_off(pin):
    assert "1.8 kΩ" in refusal(outputs={"heater": part("relay", pin=pin, active_low=False)})
    config(outputs={"heater": part("relay", pin=pin, active_low=True)})


def test_kernel_pwm_is_not_advised_for_an_active_low_load():
    fan = part("pwm", pin=18, active_low=True, hardware=True)
    assert "low while the Pi boots" in refusal(outputs={"fan": fan})
    config(outputs={"fan": fan | {"safe": 1}})


def test_an_input_on_a_firmware_pin_gets_a_warning():
    door = {"door": part("digital", pin=14)}
    assert ["serial port" in advice for advice in advice_on(config(door))] == [True]
    assert not list(advice_on(config(door, allow_pins=[14])))
