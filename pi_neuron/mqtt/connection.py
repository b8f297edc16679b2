"""One connection to the broker, driven by one thread. It is never reused, so unsent messages end with it."""

import socket
import ssl
import struct
from collections.abc import Callable, Mapping
from contextlib import suppress
from select import select
from typing import Any, cast

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion, MQTTProtocolVersion
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties
from paho.mqtt.reasoncodes import ReasonCode
from paho.mqtt.subscribeoptions import SubscribeOptions

from pi_neuron.config.mqtt import MqttSection
from pi_neuron.config.schema import Config
from pi_neuron.journal import log
from pi_neuron.loop import clock
from pi_neuron.mqtt.access import password, tls_context
from pi_neuron.mqtt.payloads import MAX_BYTES
from pi_neuron.mqtt.topics import OFFLINE, Topics
from pi_neuron.timing import NEVER

KEEPALIVE = 5  # seconds; the broker sends the will after one and a half of these
PATIENCE = 5.0


class BrokerConnection:
    """Every failure is an OSError or a PiNeuronError."""

    def __init__(
        self, config: Config, options: MqttSection, topics: Topics, receive: Callable[[str, bytes, bool], None]
    ) -> None:
        self._topics, self._receive = topics, receive
        self._answer_by = NEVER
        self._refusal = ""
        self._subscribed: list[str] = []
        # With a fixed id, the broker closes our old connection at once, and cannot send its last will later.
        client = self._client = Client(
            CallbackAPIVersion.VERSION2, topics.identifier, protocol=MQTTProtocolVersion.MQTTv5
        )
        client.on_connect, client.on_disconnect = self._on_connect, self._on_disconnect
        client.on_subscribe, client.on_unsubscribe = self._on_subscribe, self._on_answer
        client.on_message, client.on_publish = self._on_message, self._on_publish
        client.will_set(topics.availability, OFFLINE, qos=1, retain=True)
        client.username_pw_set(options.username, password(config, options))
        if context := tls_context(config, options):
            client.tls_set_context(context)
        limits = Properties(PacketTypes.CONNECT)  # type: ignore[no-untyped-call]
        limits.MaximumPacketSize = 2 * MAX_BYTES  # the broker drops what is larger
        client.connect(options.host, options.broker_port, KEEPALIVE, clean_start=True, properties=limits)
        self._socket = cast(socket.socket, client.socket())
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._attended_at = clock.now()
        self._answer_by = self._attended_at + PATIENCE

    @property
    def ready(self) -> bool:
        """Whether the broker has dealt with all that was sent."""
        return self._answer_by == NEVER

    def subscribe(self, subscriptions: Mapping[str, SubscribeOptions]) -> None:
        self._subscribed = list(subscriptions)
        self._client.subscribe(list(subscriptions.items()))

    def publish(self, topic: str, payload: str | bytes, retain: bool = False) -> None:
        """Publish with QoS 1 if retained, and otherwise with QoS 0, since a queued value would arrive out of date."""
        self._client.publish(topic, payload, qos=int(retain), retain=retain)

    def ask_for_receipt(self) -> None:
        """Send a request that has no effect. The broker works in order, so its answer confirms all earlier packets."""
        self._answer_by = clock.now() + PATIENCE
        self._client.unsubscribe(self._topics("receipt"))

    def exchange(self, seconds: float, bell: int | None = None) -> bool:
        """Wait for traffic, and deal with it. True if the file descriptor `bell` is readable."""
        client, link = self._client, self._socket
        self._require_open()
        decrypted = isinstance(link, ssl.SSLSocket) and link.pending()  # `select` cannot see these bytes
        sources: list[Any] = [link] if bell is None else [link, bell]
        readable, writable, _ = select(sources, [link] * client.want_write(), [], 0 if decrypted else max(seconds, 0))
        if clock.now() - self._attended_at > PATIENCE:
            raise TimeoutError("this process was held up, so the waiting messages may be old")
        self._attended_at = clock.now()
        if decrypted or link in readable:
            client.loop_read()
        if writable:
            client.loop_write()
        client.loop_misc()
        self._require_open()
        if clock.now() > self._answer_by:
            raise TimeoutError(f"no answer for {PATIENCE:g}s")
        return bell in readable

    def abort(self) -> None:
        """Close with a TCP reset, so that the kernel delivers no old values later. The broker sends the last will."""
        with suppress(OSError):
            self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        self._socket.close()

    def _require_open(self) -> None:
        if self._refusal or self._client.socket() is None:
            raise ConnectionError(self._refusal or "the connection was closed")

    def _on_connect(self, _client: Client, _data: object, _flags: object, reason: ReasonCode, _more: object) -> None:
        self._answer_by = NEVER
        if reason.is_failure:
            hint = "it must speak MQTT 5" if reason == "Unsupported protocol version" else "check username and password"
            self._refusal = f"it refused us ({reason}): {hint}"

    def _on_disconnect(self, _client: Client, _data: object, _flags: object, reason: ReasonCode, _more: object) -> None:
        if reason == "Session taken over":
            self._refusal = f"another daemon is named {self._topics.name} too: give each its own `name`"

    def _on_answer(self, *_: object) -> None:
        self._answer_by = NEVER

    def _on_subscribe(self, _client: Client, _data: object, _id: int, reasons: list[ReasonCode], _more: object) -> None:
        for topic, reason in zip(self._subscribed, reasons, strict=False):
            if reason.is_failure:
                log.warning(f"mqtt: the broker will not let us follow {topic}: {reason}", extra={"topic": "mqtt"})

    def _on_publish(self, _client: Client, _data: object, _id: int, reason: ReasonCode, _more: object) -> None:
        if reason.is_failure:
            log.warning(f"mqtt: the broker refused a message ({reason}): check its ACL", extra={"topic": "mqtt"})

    def _on_message(self, _client: Client, _data: object, message: MQTTMessage) -> None:
        self._receive(message.topic, bytes(message.payload), message.retain)
