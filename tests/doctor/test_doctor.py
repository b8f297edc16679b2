import os
import sys

import pytest

from pi_neuron.config.load import parse_config
from pi_neuron.daemon.pin_locks import locked_pins
from pi_neuron.devices.board import gpio_chip, kernel
from pi_neuron.doctor import boot, pins
from pi_neuron.doctor.examine import examine
from tests.daemons import cli
from tests.devices import fake_lgpio as lgpio
from tests.devices.fake_pwm import PI_4, Sysfs, overlay

OVERLAY = "dtoverlay=pwm,pin=18,func=2"
INPUTS = {"door": {"type": "digital", "pin": 23}, "target": {"type": "setting", "initial": 1}}
OUTPUTS = {
    "heater": {"type": "relay", "pin": 17, "active_low": True},
    "vent": {"type": "servo", "pin": 18, "hardware": True},
}


class Pi:
    def __init__(self, folder, monkeypatch):
        self.sysfs, self.boot_file = Sysfs(folder / "sys", monkeypatch), folder / "config.txt"
        monkeypatch.setattr(boot, "BOOT_FILES", (self.boot_file,))
        monkeypatch.setattr(kernel, "ROOT", folder)
        monkeypatch.setattr(pins, "holder_of", lambda _, pin: lgpio.lines[pin].holder)

    def show(self, name, text):
        path = self.sysfs.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"{text}\n")

    def report(self, daemon=None, inputs=INPUTS):
        """Each finding as it is printed, by its subject. Whatever is found, no output may be driven."""
        findings = list(examine(parse_config({"inputs": inputs, "outputs": OUTPUTS}), daemon, self.sysfs.root))
        assert not (lgpio.lines[17].events or lgpio.lines[18].events or self.sysfs.writes)
        self.failed = [finding.subject for finding in findings if finding.verdict == "FAIL"]
        return {finding.subject: str(finding) for finding in findings}


@pytest.fixture
def bare(chips, fake_library, tmp_path, monkeypatch):
    chips({0: "pinctrl-bcm2711"})
    return Pi(tmp_path, monkeypatch)


@pytest.fixture
def pi(bare):
    bare.sysfs.add_chip(0, PI_4, overlay(18, 19))
    return bare


def test_a_sound_pi_passes(pi):
    pi.boot_file.write_bytes(b"[all]\r\ngpio=17=dh,op  # heater\r\n")
    report = pi.report()
    assert pi.failed == []
    assert report["inputs.door"] == "ok    inputs.door: reads 0"
    assert "on kernel PWM (pwmchip0, channel 0)" in report["outputs.vent.pin"]
    assert report["gpio=17=op,dh"].startswith("ok")
    assert "inputs.target" not in report


@pytest.mark.parametrize(("text", "remedy"), [(f"#{OVERLAY}", "add it to"), (OVERLAY, "reboot; if")])
def test_an_overlay_is_missing_or_awaits_a_reboot(bare, text, remedy):
    bare.boot_file.write_text(text)
    report = bare.report()
    assert remedy in report[OVERLAY]
    assert bare.failed == [OVERLAY, "outputs.vent.pin, GPIO18"]
    assert report["gpio=17=op,dh"].startswith("note")


def test_an_input_on_a_pin_of_the_pwm_block_is_not_claimed(pi):
    pi.report(inputs={"door": {"type": "digital", "pin": 19}})
    assert pi.failed == ["inputs.door.pin, GPIO19"]
    assert not lgpio.lines[19].events


def test_a_probe_needs_its_bus_and_then_a_valid_reading(pi):
    inputs = {"tank": {"type": "ds18b20", "valid": [0, 60]}}
    pi.report(inputs=inputs)
    assert pi.failed[0] == "dtoverlay=w1-gpio,gpiopin=4"
    assert pi.failed[1].startswith("inputs.tank")
    pi.show("bus/w1/devices/w1_bus_master1/name", "w1_bus_master1")
    scratchpad = "72 01 4b 46 7f ff 0e 10 57"
    pi.show("bus/w1/devices/28-0316a2794c1f/w1_slave", f"{scratchpad} : crc=57 YES\n{scratchpad} t=23125")
    assert pi.report(inputs=inputs)["inputs.tank"] == "ok    inputs.tank: reads 23.125 °C"
    assert pi.failed == []
    inputs["tank"]["valid"] = [0, 20]
    assert "outside 0 to 20" in "".join(pi.report(inputs=inputs).values())


def test_a_held_pin_names_its_holder(pi):
    lgpio.lines[23].holder = "onewire@17"
    assert "in use by 'onewire@17'" in pi.report()["inputs.door.pin"]
    assert pi.failed == ["inputs.door.pin"]


def test_strict_gpiod_and_under_voltage_fail(pi):
    pi.show("module/pinctrl_bcm2835/parameters/persist_gpio_outputs", "N")
    pi.show("class/hwmon/hwmon1/name", "rpi_volt")
    pi.show("class/hwmon/hwmon1/in0_lcrit_alarm", 1)
    assert "does not keep heater safe" in pi.report()["persist_gpio_outputs"]
    assert pi.failed == ["persist_gpio_outputs", "power"]


def test_a_missing_library_does_not_end_the_examination(pi, monkeypatch):
    monkeypatch.setitem(sys.modules, "lgpio", None)
    report = pi.report()
    assert "pip install" in report["GPIO"]
    assert report["outputs.heater.pin"].startswith("ok")
    assert "not read" in report["inputs.door"]


def test_a_running_daemon_is_asked_and_its_pins_are_left_alone(pi):
    lgpio.lines[17].holder = lgpio.lines[23].holder = "lg"
    state = {"loop": {"ok": True}, "inputs": {"door": {"value": 1.0}}}
    with locked_pins([17, 18, 23]):
        assert "reads 1 in the daemon" in pi.report(lambda: state)["inputs.door"]
        assert pi.failed == []
        state["inputs"]["door"]["value"] = None
        pi.report(lambda: state)
        assert pi.failed == ["inputs.door"]


def test_the_daemon_of_another_config_is_in_the_way(pi):
    with locked_pins([23]):
        assert f"pid {os.getpid()}" in pi.report()["GPIO23"]
    assert pi.failed == ["GPIO23"]
    assert not lgpio.lines[23].events


def test_the_command(tmp_path):
    config = tmp_path / "config.toml"
    config.write_text('[inputs.door]\ntype = "digital"\npin = 23\n[outputs.led]\ntype = "digital"\npin = 4\n')
    simulated = cli("doctor", config, "--simulate")
    assert simulated.returncode == 0
    assert "inputs.door: reads" in simulated.stdout
    assert "gpio=4=op,dl" in simulated.stdout


def test_the_command_fails_without_a_gpio_chip(tmp_path):
    if any(gpio_chip.DEVICES.glob("gpiochip*")):
        pytest.skip("this machine has GPIO, which a test must not claim")
    config = tmp_path / "config.toml"
    config.write_text('[outputs.led]\ntype = "digital"\npin = 17\n')
    real = cli("doctor", config)
    assert (real.returncode, "no GPIO chip" in real.stdout) == (1, True)


@pytest.mark.parametrize(
    ("text", "pin", "taken"),
    [
        ("dtparam=audio=on,spi=on", 7, True),
        ("dtparam=spi=on\ndtoverlay=spi0-1cs", 7, False),
        ("#dtparam=spi=on", 10, False),
        ("enable_uart=1", 14, True),
        ("enable_uart=0", 14, False),
        ("dtoverlay=w1-gpio", 4, True),
        ("dtoverlay=w1-gpio,gpiopin=17", 4, False),
        ("dtoverlay=dht11,gpiopin=17", 17, True),
    ],
)
def test_an_output_on_a_pin_that_config_txt_gives_away_fails(bare, text, pin, taken):
    bare.boot_file.write_text(text)
    config = parse_config({"allow_pins": [14], "outputs": {"pump": {"type": "digital", "pin": pin}}})
    failed = [finding.subject for finding in boot.boot_findings(config, bare.sysfs.root) if finding.verdict == "FAIL"]
    assert failed == ["outputs.pump"] * taken
