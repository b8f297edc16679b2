"""Configs that between them reach every circuit."""

from pi_neuron.config.load import parse_config


def config(inputs=None, outputs=None, **more):
    outputs = outputs or {"guess": part("value")}
    return parse_config({"name": "bench", "inputs": inputs or {}, "outputs": outputs, **more})


def part(type, **options):
    return {"type": type, **options}


def outputs():
    return config(
        outputs={
            "led": part("digital", pin=4),
            "lamp": part("pwm", pin=27, active_low=True),
            "fan": part("pwm", pin=12, part="load", hardware=True),
            "vent": part("pwm", pin=23, part="load", safe=1),
            "pump": part("digital", pin=22, part="load", active_low=True),
            "heater": part("relay", pin=17, active_low=True),
            "mat": part("slow_pwm", pin=2, active_low=False),
            "alarm": part("relay", pin=24, active_low=False, safe=1),
            "line": part("digital", pin=25, part="module"),
            "kettle": part("slow_pwm", pin=16, active_low=False, part="ssr", safe=1),
            "urn": part("relay", pin=18, active_low=True, part="ssr"),
            "valve": part("digital", pin=19, active_low=True, part="module"),
            "flap": part("servo", pin=13, hardware=True),
            "left": part("motor", forward=5, backward=6),
            "right": part("motor", forward=20, backward=21),
            "winch": part("motor", forward=9, backward=10, enable=11),
        },
        loop={"heartbeat": 26},
        allow_pins=[2],
    )


def inputs():
    return config(
        {
            "door": part("digital", pin=5, pull="down"),
            "float": part("digital", pin=6, pull="none"),
            "lid": part("digital", pin=12, pull="none", active_low=True),
            "motion": part("digital", pin=13, pull="down", part="module"),
            "light": part("mcp3008", channel=0, part="ldr"),
            "knob": part("mcp3008", channel=7),
            "soil": part("mcp3002", channel=1, device=1, part="module"),
            "water": part("ds18b20", id="28-0000000000a1"),
            "ground": part("ds18b20", id="28-0000000000a2"),
            "air": part("iio", device="bme280", channel="temp"),
            "humidity": part("iio", device="bme280", channel="humidityrelative"),
            "outside": part("iio", device="dht22", channel="temp", pin=22),
            "front": part("distance", trigger=23, echo=24),
            "flow": part("pulse_rate", pin=25),
            "dial": part("rotary", a=20, b=21),
            "target": part("setting", initial=20),
        }
    )


def crowded():
    """Every GPIO, under the longest names."""
    return config(
        {f"{'W' * 60}_{pin}": part("digital", pin=pin) for pin in range(14)},
        {f"a_rather_long_name_{pin}": part("digital", pin=pin) for pin in range(14, 28)},
        allow_pins=[0, 1, 14, 15],
    )


def unwired():
    return config({"far": part("remote")}, {"guess": part("value")})


ALL = [outputs, inputs, crowded, unwired]
