"""The config's `model` file, and the stored version that may have taken its place."""

import sqlite3
import tempfile
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

from pi_neuron.config.schema import Config
from pi_neuron.errors import InvalidError, StorageError
from pi_neuron.network.model import Network
from pi_neuron.service.models.admission import fit
from pi_neuron.service.store import FILE_NAME, Store, Version


def is_unchanged(file: Network, store: Store) -> bool:
    """Whether the store has seen this model in the file before."""
    return bool(file.digest == store.recall("file_digest"))


def replacement(file: Network, config: Config, store: Store) -> Version | None:
    """The stored version that runs in place of an unchanged file, if that version fits the config."""
    if is_unchanged(file, store) and (current := store.current()):
        with suppress(InvalidError):
            fit(store.network(current.version), config)
            return current
    return None


class Stored(NamedTuple):
    version: int
    network: Network
    file_digest: object  # of the model file that the store last saw


def stored_in(folder: Path) -> Stored | None:
    """Read a state folder's current version, from outside the daemon.

    It reads a copy, since opening a store may migrate it under an older daemon.
    """
    with suppress(sqlite3.Error, StorageError), tempfile.TemporaryDirectory() as scratch:
        with (
            closing(sqlite3.connect(f"{(folder / FILE_NAME).as_uri()}?mode=ro", uri=True)) as original,
            closing(sqlite3.connect(Path(scratch, FILE_NAME))) as copy,
        ):
            original.backup(copy)
        with closing(Store(Path(scratch))) as store, suppress(InvalidError):
            if current := store.current():
                return Stored(current.version, store.network(current.version), store.recall("file_digest"))
    return None
