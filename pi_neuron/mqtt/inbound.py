"""Turns incoming MQTT messages into requests, and ignores those that are old or wrong.

In MQTT 3.1.1, a broker clears the retain flag for those already subscribed, so an old message that a bridge hands over
on reconnecting looks live. MQTT 5 can keep the flag as it was published, and every subscription here asks for that.
"""

from collections import defaultdict
from collections.abc import Collection

from paho.mqtt.subscribeoptions import SubscribeOptions

from pi_neuron.config.schema import Config
from pi_neuron.errors import InvalidError, shown
from pi_neuron.mqtt.complaints import Complaints
from pi_neuron.mqtt.follower import Follower
from pi_neuron.mqtt.payloads import ABSENT, MAX_BYTES, as_number, status_in, word_in
from pi_neuron.mqtt.requests import Requests
from pi_neuron.mqtt.topics import AUTO, OFFLINE, UNAVAILABLE, Topics, availability_behind
from pi_neuron.service.store import Store
from pi_neuron.timing import NEVER

LIVE_ONLY = SubscribeOptions(retainAsPublished=True, retainHandling=SubscribeOptions.RETAIN_DO_NOT_SEND)
STORED_TOO = SubscribeOptions(retainAsPublished=True)


class Inbound:
    def __init__(
        self, config: Config, commands: Collection[str], topics: Topics, store: Store, requests: Requests
    ) -> None:
        self._config, self._topics, self._request = config, topics, requests.add
        self._complain = Complaints()
        self._commands = {
            topics("inputs" if name in config.inputs else "outputs", name, "set"): name for name in commands
        }
        self._followers: dict[str, list[Follower]] = defaultdict(list)
        self._watchers: dict[str, list[Follower]] = defaultdict(list)  # by the status topic of a device or bridge
        self._dependants: dict[str, list[str]] = defaultdict(list)  # by the availability topic of another daemon
        for name, part in config.inputs.items():
            if subscription := part.mqtt_subscription:
                follower = Follower(name, part, subscription, store, self._reading, self._complain)
                self._followers[subscription.topic].append(follower)
                for topic in follower.status_topics:
                    self._watchers[topic].append(follower)
                if availability := availability_behind(subscription.topic):
                    self._dependants[availability].append(name)
        self._catching_up = True

    def catch_up(self) -> dict[str, SubscribeOptions]:
        """Start a new connection. Returns its first subscriptions, which fetch the statuses that the broker stores."""
        self._catching_up = True
        for followers in self._followers.values():
            for follower in followers:
                follower.offline.clear()
        return dict.fromkeys([*self._watchers, *self._dependants], STORED_TOO)

    def go_live(self) -> dict[str, SubscribeOptions]:
        """Return the other subscriptions, once the statuses are in. Retained commands are fetched only to warn."""
        self._catching_up = False
        followed = dict.fromkeys(self._followers, LIVE_ONLY)
        return followed | {self._topics(table, "+", "set"): STORED_TOO for table in ("inputs", "outputs")}

    def receive(self, topic: str, payload: bytes, retained: bool) -> None:
        if len(payload) > MAX_BYTES:
            payload = b"(too long)"
        if topic.startswith(self._topics("")) and topic.endswith("/set"):
            if payload:  # an empty one only clears a retained message
                self._command(topic, word_in(payload), retained)
            return
        for follower in self._watchers.get(topic, ()):
            follower.take_status(topic, status_in(payload), stored=self._catching_up and retained)
        if payload == OFFLINE.encode():
            for name in self._dependants.get(topic, ()):
                self._request(name, None)
        if not self._catching_up:
            for follower in self._followers.get(topic, ()):
                follower.take(payload, retained)

    def _command(self, topic: str, word: str, retained: bool) -> None:
        name, value = self._commands.get(topic), as_number(word)
        if name is None:
            self._complain("", "unlisted", f"ignored {shown(topic)}: only the names in `commands` can be set")
        elif retained:
            self._complain(name, "retained", f"ignored a retained message on {topic}: send commands without retain")
        elif name in self._config.inputs and not self._config.inputs[name].is_setting:
            self._reading(name, word)
        elif value is not None:
            self._request_if_valid(name, value)
        elif name in self._config.outputs and word.upper() == AUTO:
            self._request(name, None)
        else:
            right = "a number, ON, OFF or AUTO" if name in self._config.outputs else "a number"
            self._complain(name, "rubbish", f"ignored {shown(word)} on {topic}: send {right}")

    def _reading(self, name: str, found: object, lasts: float = NEVER) -> None:
        value = as_number(found)
        if value is not None:
            self._request_if_valid(name, value, lasts)
            return
        self._request(name, None)
        if found not in (ABSENT, UNAVAILABLE):
            hint = "; for JSON, name a `field`" if isinstance(found, str) and found.startswith("{") else ""
            self._complain(name, "rubbish", f"{name}: {shown(found)} is no reading{hint}")

    def _request_if_valid(self, name: str, value: float, lasts: float = NEVER) -> None:
        """Check a value before it is queued, so that a wrong one cannot replace a right one that is waiting."""
        try:
            if part := self._config.inputs.get(name):
                part.require_valid(name, part.calibrated(value))
            else:
                self._config.outputs[name].require_possible(name, value)
        except InvalidError as error:
            self._complain(name, "range", f"ignored a value for {error}")
        else:
            self._request(name, value, lasts)
