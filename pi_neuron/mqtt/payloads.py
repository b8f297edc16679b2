"""Numbers to and from payloads. A payload may hold anything, so parsing never raises."""

import json
import re
from datetime import datetime
from math import isfinite

from pi_neuron.mqtt.topics import UNAVAILABLE

MAX_BYTES = 65_536
ABSENT = object()

_WORDS = {"on": 1.0, "true": 1.0, "off": 0.0, "false": 0.0}
_STATES = {"online": 1.0, "open": 1.0, "offline": 0.0, "closed": 0.0, "close": 0.0}
_LATEST_SECOND = 1e11  # a larger time since 1970 is in milliseconds
_NUMBER = re.compile(r"[+-]?(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:e[+-]?[0-9]++)?")


def written(value: float) -> str:
    return f"{value + 0.0:.12g}" if isfinite(value) else UNAVAILABLE  # the sum turns -0 into 0


def word_in(payload: bytes) -> str:
    return payload.decode("utf-8-sig", "replace").strip().strip('"')


def as_number(value: object) -> float | None:
    if isinstance(value, str):
        word = value.strip().lower()
        value = float(word) if _NUMBER.fullmatch(word) else _WORDS.get(word)
    return float(value) if isinstance(value, bool | float) and isfinite(value) else None


def as_reading(value: object) -> float | None:
    """Parse a number or a state's name. Commands take no such names: an "open" relay is off, an "open" valve on."""
    return _STATES.get(value.strip().lower(), as_number(value)) if isinstance(value, str) else as_number(value)


def document_in(payload: bytes) -> object:
    """Parse a payload as JSON. Return None if it is not JSON."""
    try:
        return json.loads(payload, parse_int=float)  # unlike orjson, this accepts a NaN in another field
    except (ValueError, RecursionError):
        return None


def status_in(payload: bytes) -> str:
    """The word on an availability topic, which comes bare or as {"state": word}."""
    state = field_in(document_in(payload), "state")
    return (state if isinstance(state, str) else word_in(payload)).lower()


def last_seen_in(document: object) -> float | None:
    """Zigbee2MQTT's time of a sensor's last message, in seconds since 1970. It writes ISO 8601 or milliseconds."""
    stamp = field_in(document, "last_seen")
    if (number := as_number(stamp)) is not None:
        return number / 1000 if number > _LATEST_SECOND else number
    try:
        return datetime.fromisoformat(stamp).timestamp() if isinstance(stamp, str) else None
    except (ValueError, OverflowError):
        return None


def field_in(node: object, path: str) -> object:
    """Look up a dotted path. Return ABSENT if a key is missing, and None if `node` is not an object or a list.

    Dots separate the levels, but a key may contain one too, as Tasmota's "PM2.5" does.
    """
    if isinstance(node, list):
        node = {str(index): item for index, item in enumerate(node)}
    if not isinstance(node, dict):
        return None  # such as null, where the sensor's own object should be
    if path in node:
        return node[path]
    for dot in re.finditer(r"\.", path):
        if (key := path[: dot.start()]) in node:
            return field_in(node[key], path[dot.end() :])
    return ABSENT
