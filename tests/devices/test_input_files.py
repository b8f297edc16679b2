"""Sensors that the kernel shows as files, read from real file trees in its formats."""

import os
import shutil
import time

import pytest

from pi_neuron.devices.board import kernel
from pi_neuron.devices.inputs.ds18b20 import LONGEST_DOUBT
from pi_neuron.devices.inputs.one_reading import take_reading
from pi_neuron.devices.registry import INPUTS
from pi_neuron.devices.sampled_input import attempt
from pi_neuron.errors import InvalidError, UnavailableError
from tests.devices.sensor_tree import SensorTree, scratchpad

PROBE = "28-0316a2794c1f"
POWER_ON = "50 05 4b 46 7f ff 0c 10 1c : crc=1c YES\n50 05 4b 46 7f ff 0c 10 1c t=85000\n"
ZEROS = "00 00 00 00 00 00 00 00 00 : crc=00 YES\n00 00 00 00 00 00 00 00 00 t=0\n"
BAD_CRC = "ff ff ff ff ff ff ff ff ff : crc=c9 NO\n50 01 4b 46 7f ff 10 10 49 t=21000\n"


@pytest.fixture
def tree(tmp_path, monkeypatch):
    monkeypatch.setattr(kernel, "ROOT", tmp_path.resolve())
    return SensorTree(tmp_path)


def reader(**options):
    """Gives a number, or the failure's text."""
    read = INPUTS.parse(options).reader(kernel.Kernel())
    return lambda: result if isinstance(result := attempt(read), float) else str(result)


def readings(tree, replies):
    read = reader(type="ds18b20")
    results = []
    for reply in replies:
        tree.probe(PROBE, reply)
        results.append(result if isinstance(result := read(), float) else None)
    return results


def test_the_power_on_85_is_no_reading(tree):
    assert readings(tree, [scratchpad(21), POWER_ON, POWER_ON, scratchpad(21)]) == [21, None, None, 21]
    assert readings(tree, [POWER_ON]) == [None]


@pytest.mark.parametrize("boiling", [scratchpad(85), POWER_ON], ids=["genuine", "clone"])
def test_a_boiler_passes_through_85(tree, boiling):
    assert readings(tree, [scratchpad(84.8125), boiling, scratchpad(85.125)]) == [84.812, 85, 85.125]


def test_a_probe_that_keeps_resetting_near_85_does_not_freeze(tree):
    assert readings(tree, [scratchpad(84)] + [POWER_ON] * (LONGEST_DOUBT + 1))[-2:] == [85, None]


def test_an_unplugged_probe_is_invalid_and_frost_is_not(tree):
    assert readings(tree, ["", ZEROS, BAD_CRC, scratchpad(0), scratchpad(-0.5)]) == [None, None, None, 0, -0.5]


def test_each_way_of_not_finding_a_probe_has_its_remedy(tree):
    any_probe, named = reader(type="ds18b20", pin=22), reader(type="ds18b20", id=PROBE.upper())
    assert "dtoverlay=w1-gpio,gpiopin=22" in any_probe()
    tree.write("sys/bus/w1/devices/w1_bus_master1", name="w1_bus_master1")
    assert "4.7 kΩ" in any_probe()
    tree.probe("28-000000000002", scratchpad(5))
    assert any_probe() == 5
    assert f"{PROBE} does not answer" in named()
    tree.probe(PROBE, scratchpad(6))
    assert named() == 6
    assert f"set id to one of 28-000000000002, {PROBE}" in any_probe()


@pytest.mark.parametrize(
    ("device", "channel", "files", "expected", "unit"),
    [
        ("bme280", "temp", {"in_temp_input": 21300}, 21.3, "°C"),
        ("BME280", "pressure", {"in_pressure_input": "101.325000000"}, 1013.25, "hPa"),
        ("bme280", "humidityrelative", {"in_humidityrelative_input": 45678}, 45.678, "%"),
        ("bh1750", "illuminance", {"in_illuminance_raw": 600, "in_illuminance_scale": "0.833333"}, 499.9998, "lx"),
        ("ads1115", "voltage1", {"in_voltage1_raw": 8000, "in_voltage1_scale": 0.125, "in_voltage0_scale": 9}, 1, "V"),
        ("mcp3424", "voltage2", {"in_voltage2_raw": 500, "in_voltage_scale": 2}, 1, "V"),
        ("mpu6050", "accel_z", {"in_accel_z_raw": -100, "in_accel_scale": 0.0981}, -9.81, "m/s²"),
        ("mpu6050", "temp", {"in_temp_raw": -2420, "in_temp_offset": 12420, "in_temp_scale": 2.5}, 25, "°C"),
    ],
)
def test_iio_gives_ordinary_units(tree, device, channel, files, expected, unit):
    tree.iio(3, device.lower(), 0x48, **files)
    part = INPUTS.parse({"type": "iio", "device": device, "channel": channel})
    assert (take_reading(part), part.unit) == (expected, unit)


@pytest.mark.parametrize(("device", "top"), [("ads1015", 2047), ("ads1115", 32767)])
def test_a_converter_at_the_end_of_its_range_is_a_fault(tree, device, top):
    files = tree.iio(3, device, 0x48, in_voltage0_raw=top - 1, in_voltage0_scale=2048 / (top + 1))
    read = reader(type="iio", device=device, channel="voltage0")
    assert read() == pytest.approx(2.047, abs=0.002)
    for clipped in (top, -top - 1):
        next(files.rglob("in_voltage0_raw")).write_text(f"{clipped}\n")
        assert "end of its range" in read()


def test_a_device_is_followed_by_address_as_numbers_change(tree):
    options = {"type": "hwmon", "device": "sht3x", "channel": "temp1"}
    any_one, upper = reader(**options), reader(**options, address=0x45)
    assert "`dtoverlay=i2c-sensor,sht3x,addr=0x45`" in upper()
    first = tree.hwmon(0, "sht3x", 0x45, temp1_input=1000)
    assert (any_one(), upper()) == (1, 1)
    shutil.rmtree(first)
    tree.hwmon(0, "sht3x", 0x44, temp1_input=2000)
    assert "none is at 0x45" in upper()
    tree.hwmon(1, "sht3x", 0x45, temp1_input=3000)
    assert upper() == 3
    assert "there are several; set address to that of the one you mean (0x44, 0x45)" in any_one()


def test_a_missing_or_faulty_channel_is_named(tree):
    tree.hwmon(0, "max6697", 0x4D, temp1_input=0, temp2_input=0, temp2_fault=1, temp1_max=5)
    assert reader(type="hwmon", device="max6697", channel="temp3")().endswith("it has temp1, temp2")
    assert "reports a fault" in reader(type="hwmon", device="max6697", channel="temp2")()
    assert "did you mean 'max6697'" in reader(type="hwmon", device="max6679", channel="temp1")()


def test_a_dht_is_told_by_its_pin_and_its_frost_bug_is_out_of_range(tree):
    tree.dht(0, 4, in_temp_input=-3_275_000)
    tree.dht(1, 17, in_temp_input=-2500)
    options = {"type": "iio", "device": "dht22", "channel": "temp"}
    assert take_reading(INPUTS.parse(options | {"pin": 17})) == -2.5
    assert "looks for one on GPIO4 and GPIO17" in reader(**options, pin=5)()
    with pytest.raises(UnavailableError, match="reads -3275, outside -40 to 80"):
        take_reading(INPUTS.parse(options))


def test_one_reading_gives_up_on_a_hung_sensor(tree):
    path = tree.write("sys/class/thermal/thermal_zone0") / "temp"
    os.mkfifo(path)
    with pytest.raises(UnavailableError, match="no answer in"):
        take_reading(INPUTS.parse({"type": "cpu_temperature"}), patience=0.1)
    path.write_text("48000\n")


def test_the_time_is_no_reading_until_the_clock_is_set(tree, monkeypatch):
    monkeypatch.setattr(kernel.Kernel, "clock_is_synchronised", lambda _: False)
    assert "not been set" in reader(type="time_of_day")()
    tree.write("sys/class/rtc/rtc0", since_epoch=12)  # it has no battery
    assert "not been set" in reader(type="time_of_day")()
    tree.write("sys/class/rtc/rtc0", since_epoch=int(time.time()))
    assert 0 <= reader(type="time_of_day")() < 24


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"type": "iio", "device": "bme280", "channel": "humidity"}, "channel: .* use one of temp, pressure, humid"),
        ({"type": "iio", "device": "sht3x", "channel": "temp1"}, "type: .* use hwmon"),
        ({"type": "iio", "device": "bme280", "channel": "temp", "pin": 4}, "pin: only a dht"),
        ({"type": "ds18b20", "id": "../x"}, "id: .* an id looks like"),
        ({"type": "mcp3004", "channel": 4}, "channel: .* channels 0 to 3"),
        ({"type": "time_of_day", "smoothing": "1m"}, "smoothing: .* midnight"),
        ({"type": "distance", "trigger": 5, "echo": 2}, "echo: .* fixed pull-up"),
    ],
)
def test_options_that_cannot_work_are_refused(options, message):
    with pytest.raises(InvalidError, match=message):
        INPUTS.driver(options["type"]).parse(options)
