"""Tasmota's 1-Wire probes. It numbers those that it finds at boot, so a name can pass from one probe to another."""

import re

from pi_neuron.journal import log
from pi_neuron.mqtt.payloads import ABSENT, field_in
from pi_neuron.mqtt.saving import try_to_save
from pi_neuron.service.store import Store

_ID = re.compile(r"[0-9A-F]{12}")


class ProbeMissingError(Exception):
    """A message lists probes, and ours is not among them."""


class ProbeField:
    """Reads a field. If that belongs to a probe, it stays with the probe that first had it, also across restarts."""

    def __init__(self, name: str, topic: str, field: str, store: Store) -> None:
        self._name, self._field, self._store = name, field, store
        probe_path, _, self._quantity = field.rpartition(".")
        self._group_path, _, self._label = probe_path.rpartition(".")
        self._key = f"mqtt:probe:{topic}#{probe_path}"
        self._id: str | None = store.recall(self._key) if self._label else None
        self._is_saved = self._id is not None

    def read(self, document: object) -> object:
        """Read the field as `field_in` does. Raise ProbeMissingError if the message lists only other probes."""
        group = field_in(document, self._group_path) if self._group_path else document
        ids = _probe_ids(group) if self._label else {}
        if not ids or not isinstance(group, dict):
            return field_in(document, self._field)
        if self._label in ids:
            self._keep(self._id or ids[self._label])
        elif self._label in group:  # a sensor of another kind, beside the probes
            return field_in(document, self._field)
        wanted = self._id or self._label.upper()
        for label, found in ids.items():
            if found == wanted:
                return field_in(group[label], self._quantity)
        if not _ID.fullmatch(wanted):
            return ABSENT
        others = " or ".join(f'"{self._field_for(each)}"' for each in list(ids.values())[:8])
        raise ProbeMissingError(f"its probe {wanted} is missing. If you replaced it, set `field` to {others}")

    def _field_for(self, probe_id: str) -> str:
        return ".".join(filter(None, (self._group_path, probe_id, self._quantity)))

    def _keep(self, probe_id: str) -> None:
        if self._id is None:
            self._id = probe_id
            log.info(f"mqtt: {self._name} follows the probe {probe_id}, now called {self._label}")
        if not self._is_saved:  # after a failure, the next message tries again
            self._is_saved = try_to_save(self._store, self._key, probe_id, f"which probe {self._name} follows")


def _probe_ids(group: object) -> dict[str, str]:
    """The Id of each probe in a JSON object, by its present name."""
    members = group.items() if isinstance(group, dict) else ()
    ids = {label: member.get("Id") for label, member in members if isinstance(member, dict)}
    return {
        label: found.upper() for label, found in ids.items() if isinstance(found, str) and _ID.fullmatch(found.upper())
    }
