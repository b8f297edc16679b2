"""The one message that shows a daemon to Home Assistant as a device."""

from collections.abc import Collection, Iterator
from importlib.metadata import version
from math import floor, isfinite, log10
from typing import Any

import orjson

from pi_neuron.config.schema import Config
from pi_neuron.devices.driver import Driver
from pi_neuron.guards.reason import Reason
from pi_neuron.mqtt.topics import AUTO, OFFLINE, ONLINE, UNAVAILABLE, Topics, plain

Entity = dict[str, Any]

# Home Assistant refuses a device class with any unit but its own, in its own spelling.
UNITS_OF_CLASS = {
    "temperature": ("°C", "°F"),
    "pressure": ("Pa", "hPa", "kPa", "bar", "mbar", "psi", "mmHg", "inHg"),
    "illuminance": ("lx",),
    "voltage": ("V", "mV"),
    "current": ("A", "mA"),
    "power": ("W", "mW", "kW"),
    "frequency": ("Hz", "kHz"),
    "distance": ("mm", "cm", "m", "km", "in", "ft"),
    "speed": ("m/s", "km/h", "mph"),
    "weight": ("g", "kg"),
    "volume_flow_rate": ("L/min", "m³/h"),
    "irradiance": ("W/m²",),
}
# For a unit that several classes share, a word in the name or the channel decides.
CLASS_BY_WORD = {("%", "humid"): "humidity", ("%", "moist"): "moisture", ("ppm", "co2"): "carbon_dioxide"}
UNBOUNDED = (-1e9, 1e9)

_SWITCH = {"payload_on": "1", "payload_off": "0"}
_DIAGNOSTIC = {"entity_category": "diagnostic"}
# "None" clears an entity's state.
_UNLESS_UNAVAILABLE = f"{{{{ 'None' if value == '{UNAVAILABLE}' else value }}}}"
_AVAILABILITY = f"{{{{ '{OFFLINE}' if value == '{UNAVAILABLE}' else '{ONLINE}' }}}}"
_LEVEL = f"{{{{ 'None' if value in ('{AUTO}', '{UNAVAILABLE}') else value }}}}"
_MODE = f"{{{{ {{'{AUTO}': 'Auto', '0': 'Off', '{UNAVAILABLE}': 'None'}}.get(value, 'On') }}}}"


class Discovery:
    def __init__(self, config: Config, commands: Collection[str], topics: Topics) -> None:
        self._config, self._commands, self._topics = config, commands, topics
        self._entities = dict([*self._inputs(), *self._outputs(), *self._status()])
        self.platforms = {key: entity["platform"] for key, entity in self._entities.items()}

    def messages(self, earlier_platforms: dict[str, str]) -> list[bytes]:
        """What to publish, in order.

        To remove an entity, Home Assistant needs it sent as a bare platform and then left out. It does so only for one
        that it has discovered since its own start, so the entity is first announced once more.
        """
        gone = {key: platform for key, platform in earlier_platforms.items() if key not in self.platforms}
        release = version("pi-neuron")
        device = {"identifiers": [self._topics.identifier], "name": self._topics.name, "model": "pi-neuron"}
        head = {"device": device | {"sw_version": release}, "origin": {"name": "pi-neuron", "sw_version": release}}
        stages = [self._entities]
        if gone:
            revived = {key: self._stand_in(key, platform) for key, platform in gone.items()}
            removed = {key: {"platform": platform} for key, platform in gone.items()}
            stages = [revived | self._entities, removed | self._entities, self._entities]
        return [orjson.dumps(head | {"components": components}) for components in stages]

    def _stand_in(self, key: str, platform: str) -> Entity:
        """Make the smallest entity that Home Assistant accepts. Nothing uses its topic, so it shows as unavailable."""
        topic = self._topics("removed")
        required: dict[str, Entity] = {
            "number": {"command_topic": topic},
            "select": {"command_topic": topic, "options": ["Auto"]},
        }
        entity = {"platform": platform, "unique_id": self._unique_id(key), "name": key, "state_topic": topic}
        return entity | {"availability_topic": topic} | required.get(platform, {})

    def _unique_id(self, key: str) -> str:
        return f"{self._topics.identifier}.{key}"

    def _inputs(self) -> Iterator[tuple[str, Entity]]:
        for name, part in self._config.inputs.items():
            topic = self._topics("inputs", name)
            if part.is_setting and name in self._commands:
                yield self._entity("number", "input", name, topic, _number(part, part.valid, f"{topic}/set"))
            elif part.switched:
                yield self._entity("binary_sensor", "input", name, topic, _SWITCH)
            else:
                yield self._entity("sensor", "input", name, topic, _measurement(name, part))

    def _outputs(self) -> Iterator[tuple[str, Entity]]:
        for name, part in self._config.outputs.items():
            topic = self._topics("outputs", name)
            if part.switch_thresholds:
                yield self._entity("binary_sensor", "output", name, topic, _SWITCH)
            else:
                yield self._entity("sensor", "output", name, topic, _measurement(name, part))
            reasons = {"name": f"{name} reason", "device_class": "enum", "options": [each.name for each in Reason]}
            yield self._entity("sensor", "reason", name, f"{topic}/reason", reasons)
            yield self._entity("sensor", "cause", name, f"{topic}/cause", _DIAGNOSTIC | {"name": f"{name} cause"})
            if name not in self._commands:
                continue
            mode = {"name": f"{name} mode", "options": ["Auto", "On", "Off"], "command_topic": f"{topic}/set"}
            yield self._entity("select", "mode", name, f"{topic}/override", mode | {"value_template": _MODE})
            if part.switch_thresholds is None:
                # The whole span, since an override may lie beyond the limits that then hold it back.
                level = _number(part, part.span, f"{topic}/set") | {
                    "name": f"{name} override",
                    "value_template": _LEVEL,
                }
                yield self._entity("number", "override", name, f"{topic}/override", level)

    def _status(self) -> Iterator[tuple[str, Entity]]:
        for platform, level, options in (
            ("binary_sensor", "fault", _SWITCH | {"name": "Fault", "device_class": "problem"}),
            ("binary_sensor", "stopped", _SWITCH | {"name": "Stopped"}),
            ("binary_sensor", "trial", _SWITCH | _DIAGNOSTIC | {"name": "Model on trial"}),
            ("sensor", "faults", _DIAGNOSTIC | {"name": "Faults"}),
            ("sensor", "version", _DIAGNOSTIC | {"name": "Model version"}),
        ):
            yield self._entity(platform, "status", level, self._topics(level), options)

    def _entity(self, platform: str, role: str, name: str, topic: str, options: Entity) -> tuple[str, Entity]:
        key = f"{platform}-{role}-{plain(name)}"
        return key, {
            "platform": platform,
            "unique_id": self._unique_id(key),
            "name": name,
            "state_topic": topic,
            "value_template": _UNLESS_UNAVAILABLE,
            "availability": [{"topic": self._topics.availability}, {"topic": topic, "value_template": _AVAILABILITY}],
            "availability_mode": "all",
            **options,
        }


def device_class(name: str, part: Driver) -> str | None:
    if part.is_rate_of_change:  # a change of 1 °C must not be shown as 33.8 °F
        return None
    words = f"{name} {getattr(part, 'channel', '')}".lower()
    by_word = (kind for (unit, word), kind in CLASS_BY_WORD.items() if unit == part.unit and word in words)
    by_unit = (kind for kind, units in UNITS_OF_CLASS.items() if part.unit in units)
    return next(by_word, None) or next(by_unit, None)


def _measurement(name: str, part: Driver) -> Entity:
    options = {"state_class": "measurement", "unit_of_measurement": part.unit, "device_class": device_class(name, part)}
    return {key: value for key, value in options.items() if value}


def _number(part: Driver, span: tuple[float, float] | None, command_topic: str) -> Entity:
    low, high = span if span and isfinite(span[1] - span[0]) else UNBOUNDED
    # Divide the range into hundreds of steps. Home Assistant allows none finer than 0.001.
    step = 0.001 if (low, high) == UNBOUNDED else min(10.0 ** floor(log10(max(high - low, 0.1)) - 2), 1.0)
    unit = {"unit_of_measurement": part.unit} if part.unit else {}
    return {"command_topic": command_topic, "min": low, "max": high, "step": step, "mode": "box", **unit}
