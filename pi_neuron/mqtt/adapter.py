"""Connects to the broker, announces the daemon and publishes its state. After any failure it reconnects."""

import os
import threading
import time

from pi_neuron.config.mqtt import MqttSection
from pi_neuron.journal import log
from pi_neuron.loop import clock
from pi_neuron.mqtt.announcer import DiscoveryAnnouncer
from pi_neuron.mqtt.connection import BrokerConnection
from pi_neuron.mqtt.discovery import Discovery
from pi_neuron.mqtt.inbound import LIVE_ONLY, Inbound
from pi_neuron.mqtt.outbound import Outbound
from pi_neuron.mqtt.requests import Requests
from pi_neuron.mqtt.topics import ONLINE, Topics
from pi_neuron.service.service import Service
from pi_neuron.timing import NEVER

LOOK_INTERVAL = 0.1  # seconds between checks of the state for changes
FIRST_RETRY, LONGEST_RETRY = 0.25, 8.0
STEADY_AFTER = 30.0  # seconds; after a shorter connection, the pause before the next try keeps growing
SUBSCRIBING_TIME = 2.0  # Home Assistant subscribes a little after a discovery message, and states are not retained
FAREWELL_PATIENCE = 0.5


class Adapter:
    def __init__(self, service: Service, options: MqttSection) -> None:
        self._service, self._options = service, options
        config = service.config
        topics = self._topics = Topics(f"{config.name}-sim" if service.simulated else config.name)
        self._broker = f"{options.host} port {options.broker_port}"
        self._bell = os.eventfd(0, os.EFD_CLOEXEC | os.EFD_NONBLOCK)
        self._requests = Requests(service, self._ring)
        self._inbound = Inbound(config, options.commands, topics, service.store, self._requests)
        discovery_topic = f"{options.discovery_prefix}/device/{topics.identifier}/config"
        self._announcer = DiscoveryAnnouncer(
            Discovery(config, options.commands, topics), discovery_topic, service.store
        )
        self._birth_topic = f"{options.discovery_prefix}/status"
        self._last_trouble = ""
        self._ending = False
        self._silent = threading.Event()  # set while not connected, and once "offline" has been sent at exit
        self._silent.set()

    def start(self) -> None:
        self._service.at_exit.append(self._say_goodbye)
        threading.Thread(target=self._requests.serve, name="mqtt requests", daemon=True).start()
        threading.Thread(target=self._stay_connected, name="mqtt", daemon=True).start()

    def _ring(self) -> None:
        """Wake the connection's thread, so that it publishes a change at once."""
        os.eventfd_write(self._bell, 1)

    def _say_goodbye(self) -> None:
        self._ending = True
        self._ring()
        self._silent.wait(FAREWELL_PATIENCE)

    def _stay_connected(self) -> None:
        self._service.link.restored.wait(1.0)
        pause = FIRST_RETRY
        while not self._ending:
            began = clock.now()
            try:
                self._connect_and_serve()
            except Exception as error:  # no error in the MQTT library may end the API process
                trouble = str(error) or type(error).__name__
                if trouble != self._last_trouble:
                    log.warning(f"mqtt: {self._broker}: {trouble}; trying again", extra={"topic": "mqtt"})
                self._last_trouble = trouble
            self._silent.set()
            pause = FIRST_RETRY if clock.now() - began > STEADY_AFTER else min(2 * pause, LONGEST_RETRY)
            time.sleep(pause)

    def _connect_and_serve(self) -> None:
        connection = BrokerConnection(self._service.config, self._options, self._topics, self._receive)
        try:
            _settle(connection)
            self._silent.clear()
            self._last_trouble = ""
            log.info(f"mqtt: connected to {self._broker} as {self._topics()}", extra={"topic": "mqtt"})
            if statuses := self._inbound.catch_up():
                connection.subscribe(statuses)
                connection.ask_for_receipt()
                _settle(connection)
            births = {self._birth_topic: LIVE_ONLY} if self._options.discovery else {}
            connection.subscribe(self._inbound.go_live() | births)
            self._serve(connection)
        finally:
            connection.abort()

    def _serve(self, connection: BrokerConnection) -> None:
        outbound = Outbound(self._service, self._options, self._topics)
        if self._options.discovery:
            self._announcer.begin(after_birth=False)
        look_at, repeat_at = -NEVER, NEVER
        while not self._ending:
            now = clock.now()
            if connection.ready and now >= look_at:  # a slow broker gets fewer messages, never older ones
                look_at = now + LOOK_INTERVAL
                if now >= repeat_at:
                    outbound.refresh()
                    repeat_at = NEVER
                if self._announcer.waiting and repeat_at == NEVER:
                    self._announce(connection)
                    outbound.refresh()
                    repeat_at = now + SUBSCRIBING_TIME
                self._publish(connection, outbound.due())
            if connection.exchange(look_at - clock.now() if connection.ready else LOOK_INTERVAL, self._bell):
                os.eventfd_read(self._bell)
                look_at = now
        _settle(connection)
        self._publish(connection, outbound.due(ending=True))
        _settle(connection)

    def _publish(self, connection: BrokerConnection, messages: list[tuple[str, str]]) -> None:
        for topic, payload in messages:
            connection.publish(topic, payload, retain=topic == self._topics.availability)
        if messages:
            connection.ask_for_receipt()

    def _announce(self, connection: BrokerConnection) -> None:
        """Send one discovery message. Home Assistant drops parts of one that arrives while it handles the last."""
        connection.publish(self._announcer.topic, self._announcer.waiting.pop(0), retain=True)
        connection.ask_for_receipt()
        _settle(connection)
        self._announcer.note_sent()

    def _receive(self, topic: str, payload: bytes, retained: bool) -> None:
        if self._options.discovery and topic == self._birth_topic and payload == ONLINE.encode():
            self._announcer.begin(after_birth=True)
        self._inbound.receive(topic, payload, retained)


def _settle(connection: BrokerConnection) -> None:
    """Wait until the broker has handled everything that was sent."""
    while not connection.ready:
        connection.exchange(LOOK_INTERVAL)
