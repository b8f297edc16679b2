import importlib.util
import subprocess
import sys
import tempfile
from pathlib import Path
from types import ModuleType

import gpiozero
import pytest

from pi_neuron.devices.board import gpio_chip
from pi_neuron.devices.board.lgpio_pins import open_factory
from pi_neuron.errors import UnavailableError
from tests.daemons import lacking
from tests.devices import fake_lgpio as lgpio


def pwm_pin(factory, number, rest, frequency=100):
    pin = factory.pin(number)
    pin.output_with_state(rest)
    pin.frequency = frequency
    return pin


class Listener:
    def __init__(self):
        self.heard = []

    def hear(self, ticks, level):
        self.heard.append((ticks, level))


# Finding the chip and the library


@pytest.mark.parametrize("number", [0, 4, 15])
@pytest.mark.parametrize("label", ["pinctrl-bcm2835", "pinctrl-bcm2711", "pinctrl-rp1"])
def test_the_header_is_found_by_its_label(chips, fake_library, tmp_path, number, label):
    chips({0: "gpio-brcmstb@107d508500", 1: "raspberrypi-exp-gpio", 4: "ftdi-cbus"} | {number: label})
    with open_factory(tmp_path) as factory:
        assert lgpio.opened == [number]
        assert repr(factory.pin("BOARD11")) == "GPIO17"
    assert lgpio.opened == []


@pytest.mark.parametrize(
    ("labels", "cause"), [({}, "no GPIO chip"), ({0: "INT34C5:00"}, "not a Raspberry Pi.*INT34C5:00")]
)
def test_a_machine_without_the_header_is_told_to_simulate(chips, tmp_path, labels, cause):
    chips(labels)
    with pytest.raises(UnavailableError, match=f"{cause}.*--simulate"):
        open_factory(tmp_path)


def test_a_device_that_is_no_gpio_chip_is_passed_over(tmp_path, monkeypatch):
    monkeypatch.setattr(gpio_chip, "DEVICES", tmp_path)
    (tmp_path / "gpiochip0").touch()
    with pytest.raises(UnavailableError, match="gpiochip0: Inappropriate ioctl"):
        open_factory(tmp_path)


def test_no_permission_names_the_group(chips, tmp_path, monkeypatch):
    def refuse(path):
        raise PermissionError

    chips({0: "pinctrl-rp1"})
    monkeypatch.setattr(gpio_chip, "read_label", refuse)
    with pytest.raises(UnavailableError, match=r"gpiochip0: permission denied.*gpio group"):
        open_factory(tmp_path)


@pytest.mark.parametrize(("module", "cause"), [(None, "cannot be loaded"), (ModuleType("lgpio"), "empty")])
def test_a_missing_library_says_how_to_install_it(chips, tmp_path, monkeypatch, module, cause):
    chips({0: "pinctrl-rp1"})
    monkeypatch.setitem(sys.modules, "lgpio", module)
    with pytest.raises(UnavailableError, match=f"{cause}.*pip install"):
        open_factory(tmp_path)


def test_an_unusable_scratch_folder_is_named(chips, fake_library, tmp_path):
    chips({0: "pinctrl-rp1"})
    with pytest.raises(UnavailableError, match="absent: lgpio cannot make its pipe"):
        open_factory(tmp_path / "absent")


AS_A_USER = """
import importlib.util, os, pathlib, shutil, sys
from pi_neuron.devices.board import lgpio_pins

scratch = pathlib.Path(sys.argv[1])
# The interpreter may live where the user cannot read, so the library goes where they can.
import socket, struct, threading
for name in ("lgpio", "_lgpio"):
    shutil.copy(importlib.util.find_spec(name).origin, scratch.parent)
sys.path.insert(0, str(scratch.parent))
if os.geteuid() == 0:
    os.setuid(65534)
assert not os.access(".", os.W_OK)
lgpio_pins._load_lgpio(scratch)
print(os.getcwd(), sys.modules["lgpio"]._notify_thread.is_alive())
"""


def test_the_real_library_loads_for_a_user_in_a_read_only_folder():
    if not importlib.util.find_spec("lgpio"):
        lacking("lgpio")
    with tempfile.TemporaryDirectory() as name:
        root = Path(name).resolve()
        read_only, scratch = root / "read-only", root / "scratch"
        for folder, mode in ((root, 0o755), (read_only, 0o555), (scratch, 0o777)):
            folder.mkdir(exist_ok=True)
            folder.chmod(mode)
        command = [sys.executable, "-c", AS_A_USER, scratch]
        done = subprocess.run(command, cwd=read_only, capture_output=True, text=True)
        assert (done.stdout, done.stderr) == (f"{read_only} True\n", "")
        assert list(scratch.iterdir()) == []


@pytest.mark.parametrize(("holder", "named"), [("onewire@4", "'onewire@4'"), ("lg", "another pi-neuron")])
@pytest.mark.parametrize("claim", [lambda pin: pin.output_with_state(1), lambda pin: pin.input_with_pull("up")])
def test_a_busy_pin_names_its_holder(factory, holder, named, claim):
    lgpio.lines[4].holder = holder
    with pytest.raises(UnavailableError, match=f"GPIO4: in use by .*{named}"):
        claim(factory.pin(4))


# Outputs


def test_gpiozero_as_it_ships_pulses_an_active_low_relay(factory):
    from gpiozero.pins.lgpio import LGPIOPin

    factory.pin_class = LGPIOPin
    with gpiozero.OutputDevice(17, active_high=False, pin_factory=factory):
        pass
    assert lgpio.lines[17].events == ["in", 0, 1, "in"]


@pytest.mark.parametrize("level", [0, 1])
def test_an_output_has_one_level_from_claim_to_close(factory, level):
    pin = factory.pin(17)
    assert lgpio.lines[17] == lgpio.Line()
    pin.output_with_state(level)
    pin.frequency = 100
    assert pin.state == level
    lgpio.pwm_step(17)
    factory.close()
    assert lgpio.lines[17].events == [level]


@pytest.mark.parametrize("rest", [0, 1])
def test_a_write_is_one_call_and_close_keeps_its_level(factory, monkeypatch, rest):
    monkeypatch.delattr(lgpio, "gpio_get_mode")
    pin = factory.pin(17)
    pin.output_with_state(rest)
    for level in (1, 0, 1 - rest):
        pin.state = level
        assert pin.state == level
    factory.close()
    assert lgpio.lines[17].events == [rest, 1, 0, 1 - rest]


def test_a_second_claim_sets_the_level(factory):
    factory.pin(17).output_with_state(0)
    factory.pin(17).output_with_state(1)
    assert lgpio.lines[17].events == [0, 1]


def test_an_input_cannot_be_written(factory):
    factory.pin(17).input_with_pull("up")
    with pytest.raises(gpiozero.PinSetInput):
        factory.pin(17).state = 1


@pytest.mark.parametrize("rest", [0, 1])
def test_the_next_cycle_has_the_latest_duty_to_the_microsecond(factory, rest):
    pin = pwm_pin(factory, 18, rest)
    for step in range(1, 1000):
        pin.state = step / 1000
    pin.state = 0.2951
    assert lgpio.measured_duty(18) == 0.2951
    pin.frequency = 50
    assert lgpio.measured_duty(18) == 0.2951
    assert sum(lgpio.lines[18].pulses[0]) == 20_000


@pytest.mark.parametrize("rest", [0, 1])
@pytest.mark.parametrize("duty", [0, 1, 1e-9, 1 - 1e-9])
@pytest.mark.parametrize("edges", [0, 1, 2])
def test_none_and_full_duty_are_steady_at_once(factory, rest, duty, edges):
    pin = pwm_pin(factory, 18, rest, frequency=0.1)
    pin.state = 0.5
    for _ in range(edges):
        lgpio.pwm_step(18)
    lgpio.lines[18].events.clear()
    pin.state = duty
    for _ in range(3):
        lgpio.pwm_step(18)
    assert lgpio.lines[18].events == [round(duty)]


@pytest.mark.parametrize("rest", [0, 1])
@pytest.mark.parametrize("edges", [0, 1, 2])
def test_one_pin_comes_to_rest_at_once_without_stalling_another(factory, rest, edges):
    other, pin = pwm_pin(factory, 12, 0), pwm_pin(factory, 18, rest)
    other.state = pin.state = 0.25
    for _ in range(edges):
        lgpio.pwm_step(18)
    lgpio.lines[18].events.clear()
    pin.state = rest
    for _ in range(3):
        lgpio.pwm_step(18)
    assert set(lgpio.lines[18].events) == {rest}
    pin.state = 0.75
    assert (lgpio.measured_duty(12), lgpio.measured_duty(18)) == (0.25, 0.75)
    other.state = 0
    assert not lgpio.stalled


@pytest.mark.parametrize("rest", [0, 1])
def test_closing_in_mid_pulse_leaves_the_resting_level(factory, rest):
    pwm_pin(factory, 18, rest).state = 0.5
    lgpio.pwm_step(18)
    factory.close()
    assert lgpio.lines[18].events == [rest, 1 - rest, rest]


EXIT_IN_MID_PULSE = """
import atexit, sys
from tests.daemons import lacking
from tests.devices import fake_lgpio as lgpio

sys.modules["lgpio"] = lgpio
lgpio.reset()
atexit.register(lambda: print(lgpio.lines[17].events, lgpio.lines[18].events))  # runs last

from pi_neuron.devices.board.gpio_chip import Chip
from pi_neuron.devices.board.lgpio_factory import HeaderFactory

factory = HeaderFactory(Chip(0, "pinctrl-rp1"))
factory.pin(17).output_with_state(1)
factory.pin(18).output_with_state(1)
factory.pin(18).frequency = 1
factory.pin(18).state = 0.5
lgpio.pwm_step(18)
"""


def test_the_interpreter_exits_with_outputs_driven_at_rest(pytestconfig):
    command = [sys.executable, "-c", EXIT_IN_MID_PULSE]
    done = subprocess.run(command, cwd=pytestconfig.rootpath, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("[1] [1, 0, 1]\n", "")


@pytest.mark.parametrize(("setting", "value"), [("state", 1.5), ("state", float("nan")), ("frequency", 1e5)])
def test_pwm_out_of_range_is_refused(factory, setting, value):
    with pytest.raises(gpiozero.PinError):
        setattr(pwm_pin(factory, 18, 1), setting, value)
    assert lgpio.lines[18].events == [1]


# Inputs


@pytest.mark.parametrize(
    ("pull", "flag"),
    [("up", lgpio.SET_PULL_UP), ("down", lgpio.SET_PULL_DOWN), ("floating", lgpio.SET_PULL_NONE)],
)
def test_edges_are_reported_and_the_pull_survives(factory, pull, flag):
    pin, listener = factory.pin(23), Listener()
    pin.input_with_pull(pull)
    assert lgpio.lines[23].flags == flag
    pin.edges = "both"
    pin.when_changed = listener.hear
    for nanoseconds, level in ((1.5e9, 0), (2e9, lgpio.TIMEOUT), (2.5e9, 1)):
        lgpio.edge(23, level, nanoseconds)
    assert pin.state == 1
    pin.close()
    lgpio.edge(23, 0)
    assert listener.heard == [(1.5, 0), (2.5, 1)]
    assert (lgpio.lines[23].mode, lgpio.lines[23].flags) == ("alert", flag)


def test_a_pull_can_be_changed_unless_it_is_soldered(factory):
    factory.pin(23).input_with_pull("up")
    factory.pin(23).pull = "down"
    assert lgpio.lines[23].flags == lgpio.SET_PULL_DOWN
    with pytest.raises(gpiozero.PinFixedPull):
        factory.pin(2).input_with_pull("down")


# gpiozero's own devices


def test_a_rotary_encoder_counts(factory):
    with gpiozero.RotaryEncoder(20, 21, pin_factory=factory) as encoder:
        for number, level in ((20, 0), (21, 0), (20, 1), (21, 1)):
            lgpio.edge(number, level)
        assert encoder.steps == 1


def test_a_converter_is_read_over_software_spi(factory):
    pins = {"clock_pin": 5, "mosi_pin": 6, "miso_pin": 13, "select_pin": 19}
    with gpiozero.MCP3008(**pins, pin_factory=factory) as converter:
        lgpio.edge(13, 1)
        assert converter.raw_value == 1023


@pytest.mark.filterwarnings("ignore::gpiozero.PWMSoftwareFallback", "ignore::gpiozero.DistanceSensorNoEcho")
def test_a_distance_sensor_times_its_echo(factory, monkeypatch):
    write = lgpio.gpio_write

    def echo_after_the_trigger(handle, number, level):
        if lgpio.lines[number].level and not level:
            lgpio.edge(24, 1, 1e9)
            lgpio.edge(24, 0, 1e9 + 2e6)
        write(handle, number, level)

    monkeypatch.setattr(lgpio, "gpio_write", echo_after_the_trigger)
    with gpiozero.DistanceSensor(echo=24, trigger=23, queue_len=1, pin_factory=factory) as sensor:
        assert sensor.distance == pytest.approx(0.343, abs=0.001)
