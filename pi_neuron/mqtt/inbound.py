"""Turns incoming MQTT messages into requests, and ignores those that are old or wrong.

In MQTT 3.1.1, a broker clears the retain flag for those already subscribed, so an old message that a bridge hands over
on reconnecting looks live. MQTT 5 can keep the flag as it was published, and every subscription here asks for that.
"""

from collections import defaultdict
from collections.abc import Callable, Collection

from paho.mqtt.subscribeoptions import SubscribeOptions

from pi_neuron.config.schema import Config
from pi_neuron.devices.driver import Subscription
from pi_neuron.errors import InvalidError, shown
from pi_neuron.journal import log
from pi_neuron.loop import clock
from pi_neuron.mqtt.payloads import ABSENT, MAX_BYTES, as_number, field_in, word_in
from pi_neuron.mqtt.topics import AUTO, OFFLINE, UNAVAILABLE, Topics, availability_behind
from pi_neuron.timing import NEVER

COMPLAINT_INTERVAL = 600.0
LIVE_ONLY = SubscribeOptions(retainAsPublished=True, retainHandling=SubscribeOptions.RETAIN_DO_NOT_SEND)
STORED_TOO = SubscribeOptions(retainAsPublished=True)  # so that a retained command can be pointed out


class Inbound:
    def __init__(
        self, config: Config, commands: Collection[str], topics: Topics, request: Callable[[str, float | None], None]
    ) -> None:
        self._config, self._topics, self._request = config, topics, request
        self._commands = {
            topics("inputs" if name in config.inputs else "outputs", name, "set"): name for name in commands
        }
        self._followers: dict[str, dict[str, Subscription]] = defaultdict(dict)
        self._dependants: dict[str, list[str]] = defaultdict(list)  # by the availability topic of another daemon
        for name, part in config.inputs.items():
            if subscription := part.mqtt_subscription:
                self._followers[subscription.topic][name] = subscription
                if availability := availability_behind(subscription.topic):
                    self._dependants[availability].append(name)
        self._complained: dict[tuple[str, str], float] = {}
        self._heard: set[str] = set()

    def subscriptions(self) -> dict[str, SubscribeOptions]:
        followed = dict.fromkeys([*self._followers, *self._dependants], LIVE_ONLY)
        return followed | {self._topics(table, "+", "set"): STORED_TOO for table in ("inputs", "outputs")}

    def receive(self, topic: str, payload: bytes, retained: bool) -> None:
        if len(payload) > MAX_BYTES:
            payload = b"(too long)"
        if topic.startswith(self._topics("")) and topic.endswith("/set"):
            if payload:  # an empty one only clears a retained message
                self._command(topic, word_in(payload), retained)
            return
        for name, subscription in self._followers.get(topic, {}).items():
            self._follow(name, subscription, payload, retained)
        if payload == OFFLINE.encode():
            for name in self._dependants.get(topic, ()):
                self._request(name, None)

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

    def _follow(self, name: str, subscription: Subscription, payload: bytes, retained: bool) -> None:
        if retained and not subscription.sender_retains:
            advice = "stop the sender retaining, or set sender_retains = true"
            self._complain(name, "retained", f"{name}: ignored a retained message, which may be old: {advice}")
            return
        found = field_in(payload, subscription.field) if subscription.field else word_in(payload)
        if found is not ABSENT:
            self._heard.add(name)
            self._reading(name, found)
        elif name not in self._heard:
            missing = f"no field {shown(subscription.field)} in {shown(word_in(payload))}"
            self._complain(name, "absent", f"{name}: {missing}")

    def _reading(self, name: str, found: object) -> None:
        value = as_number(found)
        if value is not None:
            self._request_if_valid(name, value)
            return
        self._request(name, None)
        if found != UNAVAILABLE:
            hint = "; for JSON, name a `field`" if isinstance(found, str) and found.startswith("{") else ""
            self._complain(name, "rubbish", f"{name}: {shown(found)} is no reading{hint}")

    def _request_if_valid(self, name: str, value: float) -> None:
        """Check a value before it is queued, so that a wrong one cannot replace a right one that is waiting."""
        try:
            if part := self._config.inputs.get(name):
                part.require_valid(name, part.calibrated(value))
            else:
                self._config.outputs[name].require_possible(name, value)
        except InvalidError as error:
            self._complain(name, "range", f"ignored a value for {error}")
        else:
            self._request(name, value)

    def _complain(self, name: str, kind: str, text: str) -> None:
        """Log a warning, and limit its repeats to spare the SD card."""
        if clock.now() >= self._complained.get((name, kind), -NEVER) + COMPLAINT_INTERVAL:
            self._complained[name, kind] = clock.now()
            log.warning(f"mqtt: {text}")
