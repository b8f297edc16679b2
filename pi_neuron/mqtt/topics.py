"""The daemon's topics and ids, and the status topics of the devices that it follows."""

import re
from dataclasses import dataclass

ROOT = "pi-neuron"
ONLINE, OFFLINE, UNAVAILABLE, AUTO = "online", "offline", "unavailable", "AUTO"
BRIDGE_STATE = "/bridge/state"


@dataclass(frozen=True)
class Topics:
    name: str

    def __call__(self, *levels: str) -> str:
        return "/".join((ROOT, self.name, *levels))

    @property
    def availability(self) -> str:
        return self("availability")

    @property
    def identifier(self) -> str:
        return f"{ROOT}-{plain(self.name)}"


def plain(name: str) -> str:
    """Escape the characters that Home Assistant does not allow in an id. Different names stay different."""
    return re.sub(r"[^A-Za-z0-9-]", lambda found: f"_{ord(found[0]):x}_", name)


def availability_behind(topic: str) -> str | None:
    """Where another daemon says whether it is alive, if this is one of its inputs or outputs."""
    found = re.fullmatch(f"{ROOT}/([^/]+)/(?:inputs|outputs)/[^/]+", topic)
    return Topics(found[1]).availability if found else None


def status_topics_of(topic: str, is_json: bool) -> set[str]:
    """Where Zigbee2MQTT would say that the device on this topic, or the bridge itself, is offline."""
    if availability_behind(topic):
        return set()
    levels = topic.split("/")
    # Its base topic and a device's name may both hold slashes, so the base can end at any of them.
    bases = ["/".join(levels[:count]) for count in range(1, len(levels))]
    devices = [topic]
    if not is_json and len(levels) > 2 and "zigbee2mqtt" in levels[0]:  # each attribute has a topic below the device's
        devices.append(bases[-1])
    return ({f"{device}/availability" for device in devices} | {base + BRIDGE_STATE for base in bases}) - {topic}
