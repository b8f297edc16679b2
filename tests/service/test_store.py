import sqlite3
from contextlib import closing

import pytest

from pi_neuron.errors import NotFoundError, StorageError
from pi_neuron.formats.model.model_json import from_document
from pi_neuron.service import store as store_module
from pi_neuron.service.store import FILE_NAME, Store
from tests.daemons import one_layer


def model(bias):
    return from_document(one_layer(["a"], ["y"], [[0.1]], [bias]))


@pytest.fixture
def store(tmp_path):
    with closing(Store(tmp_path)) as store:
        yield store


def test_versions_and_values_outlast_the_connection(store, tmp_path):
    assert [store.add(model(bias), "put") for bias in (1, 2)] == [1, 2]
    store.remember({"stopped": True})
    with closing(Store(tmp_path)) as again:
        assert again.current().version == 2
        assert again.network(1).digest == model(1).digest
        assert again.recall("stopped") is True


def test_a_commit_is_synced_with_its_journal(store):
    with store.transaction() as db:
        assert db.execute("PRAGMA synchronous").fetchone() == (3,)
        assert db.execute("PRAGMA journal_mode").fetchone() == ("delete",)


def test_an_unchanged_value_writes_nothing(store, tmp_path):
    store.remember({"setting:target": 21})
    before = (tmp_path / FILE_NAME).read_bytes()
    store.remember({"setting:target": 21})
    assert (tmp_path / FILE_NAME).read_bytes() == before


@pytest.mark.parametrize(("bytes_kept", "kept"), [(10**9, 6), (1, 3)])
def test_history_is_bounded_by_count_and_by_size(store, monkeypatch, bytes_kept, kept):
    for name, value in {"ALWAYS_KEPT": 3, "MOST_KEPT": 6, "BYTES_KEPT": bytes_kept}.items():
        monkeypatch.setattr(store_module, name, value)
    for bias in range(10):
        store.add(model(bias), "put")
    assert [entry.version for entry in store.versions()] == list(range(10, 10 - kept, -1))
    with pytest.raises(NotFoundError, match=f"versions {11 - kept} to 10 are kept"):
        store.network(1)


def test_a_store_from_a_newer_release_is_left_alone(store, tmp_path):
    with closing(sqlite3.connect(tmp_path / FILE_NAME)) as db:
        db.execute("PRAGMA user_version = 99")
    before = (tmp_path / FILE_NAME).read_bytes()
    with pytest.raises(StorageError, match="newer release"):
        Store(tmp_path)
    assert (tmp_path / FILE_NAME).read_bytes() == before


def test_a_migration_keeps_what_was_stored(store, tmp_path, monkeypatch):
    store.add(model(1), "put")
    later = [*store_module.MIGRATIONS, "CREATE TABLE later (x);"]
    monkeypatch.setattr(store_module, "MIGRATIONS", later)
    with closing(Store(tmp_path)) as upgraded, upgraded.transaction() as db:
        assert db.execute("PRAGMA user_version").fetchone() == (len(later),)
        assert upgraded.network(1).digest == model(1).digest
