"""What is known of common parts behind the kernel's IIO and hwmon drivers. Others work too, with wider ranges."""

from typing import NamedTuple

from pi_neuron.formula.bounds import Span


class KnownSensor(NamedTuple):
    type: str
    overlay: str
    address: int | None  # the usual one on I2C
    channels: dict[str, Span]
    kernel_name: str | None = None  # where the driver goes by another part's name
    every: float = 1.0
    parameters: str = ""  # further overlay parameters, on a second line since the firmware reads only 98 characters
    top_count: int | None = None  # a converter's highest raw value, which it also gives for any voltage beyond


_PERCENT = (0.0, 100.0)
_BAROMETER = {"temp": (-40.0, 85.0), "pressure": (300.0, 1100.0)}
_HYGROMETER = {"temp1": (-40.0, 125.0), "humidity1": _PERCENT}
_DIFFERENCES = ("voltage0-voltage1", "voltage0-voltage3", "voltage1-voltage3", "voltage2-voltage3")
_VOLTMETER = dict.fromkeys(("voltage0", "voltage1", "voltage2", "voltage3", *_DIFFERENCES), (-6.144, 6.144))
_ALL_FOUR = "cha_enable,chb_enable,chc_enable,chd_enable"
# 4.096 V on each input. The ADS1015's overlay would give 2.048 V, which a 3.3 V sensor can exceed.
_FULL_RANGE = "cha_gain=1,chb_gain=1,chc_gain=1,chd_gain=1"
_DHT = KnownSensor("iio", "dht11", None, {"temp": (-40.0, 80.0), "humidityrelative": _PERCENT}, "dht11", 3.0)

KNOWN_SENSORS = {
    "ads1015": KnownSensor(
        "iio", f"ads1015,{_ALL_FOUR}", 0x48, _VOLTMETER, every=0.1, parameters=_FULL_RANGE, top_count=2047
    ),
    "ads1115": KnownSensor("iio", f"ads1115,{_ALL_FOUR}", 0x48, _VOLTMETER, "ads1015", 0.1, top_count=32767),
    "aht10": KnownSensor("hwmon", "i2c-sensor,aht10", 0x38, _HYGROMETER | {"temp1": (-40.0, 85.0)}, every=2.0),
    "bh1750": KnownSensor("iio", "i2c-sensor,bh1750", 0x23, {"illuminance": (0.0, 122_000.0)}),
    "bme280": KnownSensor("iio", "i2c-sensor,bme280", 0x76, _BAROMETER | {"humidityrelative": _PERCENT}),
    "bmp280": KnownSensor("iio", "i2c-sensor,bmp280", 0x76, _BAROMETER),
    "dht11": _DHT,
    "dht22": _DHT,
    "lm75": KnownSensor("hwmon", "i2c-sensor,lm75", 0x4F, {"temp1": (-55.0, 125.0)}),
    "sht3x": KnownSensor("hwmon", "i2c-sensor,sht3x", 0x44, _HYGROMETER),
    "sht4x": KnownSensor("hwmon", "i2c-sensor,sht4x", 0x44, _HYGROMETER, every=2.0),
}
