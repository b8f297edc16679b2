"""Saving what the adapter has learnt from messages. A full disk must not stop the messages."""

from pi_neuron.errors import StorageError
from pi_neuron.journal import log
from pi_neuron.service.store import Store


def try_to_save(store: Store, key: str, value: object, what: str) -> bool:
    """Return whether the value was saved. `what` names it in the warning."""
    try:
        store.remember({key: value})
    except StorageError as error:
        log.warning(f"mqtt: cannot save {what}: {error}", extra={"topic": "store"})
        return False
    return True
