"""The SQLite database in the state folder. It holds the model's versions, the examples, and values such as settings."""

import json
import sqlite3
import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from pi_neuron import files
from pi_neuron.errors import InvalidError, NotFoundError, StorageError
from pi_neuron.formats.model import model_json
from pi_neuron.network.model import Network

FILE_NAME = "store.sqlite3"
ALWAYS_KEPT, MOST_KEPT, BYTES_KEPT = 100, 1000, 64_000_000

# Step n takes a store from schema version n to n + 1. Add steps; never change one.
MIGRATIONS = [
    """
    CREATE TABLE versions (
        number INTEGER PRIMARY KEY, digest TEXT NOT NULL, created TEXT NOT NULL, source TEXT NOT NULL,
        restores INTEGER, bytes INTEGER NOT NULL
    );
    CREATE TABLE models (number INTEGER PRIMARY KEY, json BLOB NOT NULL);
    CREATE TABLE memory (key TEXT PRIMARY KEY, json TEXT NOT NULL);
    CREATE TABLE examples (id INTEGER PRIMARY KEY AUTOINCREMENT, inputs TEXT NOT NULL UNIQUE, outputs TEXT NOT NULL);
    """,
]


@dataclass(frozen=True)
class Version:
    version: int
    digest: str
    created: str  # UTC, by the Pi's wall clock
    source: str  # file, put, patch, trial or rollback
    restores: int | None  # the version that a rollback brought back


class DamagedStoreError(StorageError):
    """The database is corrupt, so restarting does not help."""


class Store:
    """Any thread may use it. A change is on the disk when its method returns."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / FILE_NAME
        self._lock = threading.RLock()
        with self._explaining(), ExitStack() as if_refused:
            if not self._path.exists():
                # Create it under another name first, so that an empty file can only mean damage.
                with files.replacing(self._path, 0o600) as draft, closing(sqlite3.connect(draft)) as new:
                    _migrate(new, 0)
            self._db = sqlite3.connect(self._path, check_same_thread=False)
            if_refused.callback(self._db.close)
            # A rollback journal, unlike WAL, opens without a write. EXTRA also syncs its removal.
            self._db.execute("PRAGMA synchronous = EXTRA")
            schema = self._db.execute("PRAGMA user_version").fetchone()[0]
            if schema == 0:
                raise self._damaged("it is empty, or was not written by pi-neuron")
            if schema > len(MIGRATIONS):
                raise StorageError(str(self._path), f"a newer release wrote it (schema {schema})", "upgrade pi-neuron")
            _migrate(self._db, schema)
            if_refused.pop_all()

    def close(self) -> None:
        with self._lock:
            self._db.close()

    def verify(self) -> None:
        with self.transaction() as db:
            if (verdict := db.execute("PRAGMA quick_check(1)").fetchone()[0]) != "ok":
                raise self._damaged(" ".join(verdict.split()))

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        with self._lock, self._explaining(), self._db:
            yield self._db

    def recall(self, key: str, default: Any = None) -> Any:
        with self.transaction() as db:
            row = db.execute("SELECT json FROM memory WHERE key = ?", (key,)).fetchone()
            return default if row is None else json.loads(row[0])

    def remember(self, values: Mapping[str, object]) -> None:
        with self.transaction() as db:
            _remember(db, values)

    def versions(self) -> list[Version]:
        """Newest first."""
        with self.transaction() as db:
            rows = db.execute("SELECT number, digest, created, source, restores FROM versions ORDER BY 1 DESC")
            return [Version(*row) for row in rows]

    def current(self) -> Version | None:
        newest = next(iter(self.versions()), None)
        if (newest.version if newest else None) != self.recall("current"):
            raise self._damaged("its current version is missing")
        return newest

    def network(self, number: int) -> Network:
        with self.transaction() as db:
            first, last = db.execute("SELECT min(number), max(number) FROM versions").fetchone()
            if first is None or not first <= number <= last:
                kept = "none is stored" if first is None else f"versions {first} to {last} are kept"
                raise NotFoundError(f"version {number}", "there is no such version", kept)
            query = "SELECT digest, json FROM versions JOIN models USING (number) WHERE number = ?"
            row = db.execute(query, (number,)).fetchone()
        try:
            network = model_json.loads(row[1]) if row and isinstance(row[1], bytes) else None
        except InvalidError:
            network = None
        if network is None or network.digest != row[0]:
            raise self._damaged(f"version {number} no longer matches its digest")
        return network

    def add(
        self, network: Network, source: str, restores: int | None = None, remember: Mapping[str, object] = {}
    ) -> int:
        content = model_json.dumps(network)
        created = datetime.now(UTC).isoformat(timespec="seconds")
        with self.transaction() as db:
            row = (network.digest, created, source, restores, len(content))
            number = db.execute("INSERT INTO versions VALUES (NULL, ?, ?, ?, ?, ?)", row).lastrowid or 0
            db.execute("INSERT INTO models VALUES (?, ?)", (number, content))
            _remember(db, {"current": number, **remember})
            _prune(db, number)
        return number

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, json.JSONDecodeError, UnicodeDecodeError) as error:
            kind = getattr(error, "sqlite_errorname", "")
            if kind.startswith(("SQLITE_FULL", "SQLITE_IOERR", "SQLITE_READONLY", "SQLITE_CANTOPEN", "SQLITE_BUSY")):
                advice = "nothing was saved; check that the disk has free space and can be written"
                raise StorageError(str(self._path), str(error), advice) from None
            raise self._damaged(str(error)) from None

    def _damaged(self, cause: str) -> StorageError:
        advice = "nothing was deleted: restore a backup, or move the file aside to start from the model file"
        return DamagedStoreError(str(self._path), f"the store is damaged ({cause})", advice)


def _migrate(db: sqlite3.Connection, schema: int) -> None:
    for reached, script in enumerate(MIGRATIONS[schema:], schema + 1):
        db.executescript(f"BEGIN; {script} PRAGMA user_version = {reached}; COMMIT;")


def _remember(db: sqlite3.Connection, values: Mapping[str, object]) -> None:
    # An unchanged value dirties no page, and so costs no write.
    db.executemany(
        "INSERT INTO memory VALUES (?, ?) ON CONFLICT DO UPDATE SET json = excluded.json WHERE json != excluded.json",
        [(key, json.dumps(value)) for key, value in values.items()],
    )


def _prune(db: sqlite3.Connection, newest: int) -> None:
    oldest, total = db.execute("SELECT min(number), sum(bytes) FROM versions").fetchone()
    while newest - oldest >= (ALWAYS_KEPT if total > BYTES_KEPT else MOST_KEPT):
        total -= db.execute("SELECT total(bytes) FROM versions WHERE number = ?", (oldest,)).fetchone()[0]
        db.execute("DELETE FROM versions WHERE number = ?", (oldest,))
        db.execute("DELETE FROM models WHERE number = ?", (oldest,))
        oldest += 1
