"""Sends the discovery messages, and remembers which entities Home Assistant may still have."""

from pi_neuron.mqtt.discovery import Discovery
from pi_neuron.mqtt.saving import try_to_save
from pi_neuron.service.store import Store


class DiscoveryAnnouncer:
    def __init__(self, discovery: Discovery, topic: str, store: Store) -> None:
        self._discovery, self._store, self._key = discovery, store, f"mqtt:{topic}"
        self.topic = topic
        self._saved: dict[str, str] = store.recall(self._key, {})
        self._known = self._saved | discovery.platforms  # each entity's platform
        self._is_heard = False
        self.waiting: list[bytes] = []  # to be sent in this order, with a pause after each

    def begin(self, after_birth: bool) -> None:
        """Queue the messages. Removals are repeated until a birth message shows that Home Assistant is listening."""
        self._is_heard = after_birth
        self.waiting = self._discovery.messages(self._known)

    def note_sent(self) -> None:
        """Save which entities exist. Call it when the broker has received a message from `waiting`."""
        if self._is_heard and not self.waiting:
            self._known = self._discovery.platforms
        if self._known != self._saved and try_to_save(self._store, self._key, self._known, "which entities exist"):
            self._saved = self._known
