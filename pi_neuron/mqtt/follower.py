"""One input that follows a topic: which messages are readings, and which show that its sensor is gone."""

import time
from collections.abc import Callable

from pi_neuron.devices.driver import Input, Subscription
from pi_neuron.errors import shown
from pi_neuron.loop import clock
from pi_neuron.mqtt.complaints import Complaints
from pi_neuron.mqtt.freshness import UNKNOWN, Freshness
from pi_neuron.mqtt.payloads import ABSENT, as_reading, document_in, last_seen_in, word_in
from pi_neuron.mqtt.probes import ProbeField, ProbeMissingError
from pi_neuron.mqtt.saving import try_to_save
from pi_neuron.mqtt.topics import BRIDGE_STATE, OFFLINE, ONLINE, status_topics_of
from pi_neuron.service.store import Store
from pi_neuron.timing import NEVER

# Called with an input's name, its value (ABSENT for a fault), and the seconds until a value that is old expires.
OnReading = Callable[[str, object, float], None]


class Follower:
    def __init__(
        self, name: str, part: Input, source: Subscription, store: Store, on_reading: OnReading, complain: Complaints
    ) -> None:
        self._name, self._source, self._on_reading, self._complain = name, source, on_reading, complain
        self._max_age = part.max_age or NEVER
        self._field = ProbeField(name, source.topic, source.field, store) if source.field else None
        self._freshness = Freshness()
        self._heard = False
        low, high = part.valid_range or (0, 1)
        self._store, self._key = store, f"mqtt:measurement:{source.topic}#{source.field or ''}"
        self._is_measurement = bool(part.unit) or low < 0 or high > 1 or store.recall(self._key, False)
        self.status_topics = status_topics_of(source.topic, is_json=source.field is not None)
        self.offline: set[str] = set()  # the status topics that now say "offline"

    def take_status(self, topic: str, status: str, stored: bool) -> None:
        if status == OFFLINE:
            self.offline.add(topic)
            self._fault_as_offline()
            return
        self.offline.discard(topic)
        if status == ONLINE and topic.endswith(BRIDGE_STATE) and not stored:
            self._freshness.expect_replay(clock.now())

    def take(self, payload: bytes, retained: bool) -> None:
        if retained and not self._source.sender_retains:
            advice = "stop the sender retaining, or set sender_retains = true"
            self._complain(
                self._name, "retained", f"{self._name}: ignored a retained message, which may be old: {advice}"
            )
            return
        document = document_in(payload) if self._field else None
        try:
            found = self._field.read(document) if self._field else word_in(payload)
        except ProbeMissingError as error:
            self._fault("probe", str(error))
            return
        if found is not ABSENT:
            self._heard = True
            self._take_found(found, last_seen_in(document))
        elif not self._heard:
            missing = f"no field {shown(self._source.field)} in {shown(word_in(payload))}"
            self._complain(self._name, "absent", f"{self._name}: {missing}")

    def _take_found(self, found: object, last_seen: float | None) -> None:
        value = as_reading(found)
        if value is None:
            self._on_reading(self._name, found, NEVER)
            return
        if value not in (0, 1) and not self._is_measurement:
            self._is_measurement = True
            try_to_save(self._store, self._key, True, f"that {self._name} is a measurement")
        age = self._freshness.age(value, last_seen, clock.now(), time.time())
        if self.offline:
            self._fault_as_offline()
        elif self._is_measurement and str(found).strip().lower() == OFFLINE:  # it must not pass for 0 °C
            self._fault("offline", "its sender says that it is offline")
        elif age == UNKNOWN and last_seen is None:
            self._complain(self._name, "cached", f"{self._name}: ignored the reading that the bridge had cached")
        elif age == UNKNOWN:
            self._fault("clock", "`last_seen` is ahead of this machine's clock, so it waits for a newer one")
        elif age >= self._max_age:
            self._fault("old", f"the reading is {age:.0f}s old, beyond `max_age`: check the sensor, and both clocks")
        else:
            self._on_reading(self._name, value, self._max_age - age if age else NEVER)

    def _fault_as_offline(self) -> None:
        self._fault("offline", f"{min(self.offline)} says offline")

    def _fault(self, kind: str, cause: str) -> None:
        self._on_reading(self._name, ABSENT, NEVER)
        self._complain(self._name, kind, f"{self._name}: {cause}")
