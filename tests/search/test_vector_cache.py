"""The vectors on disk: that they are used, and what happens when their file is busy, unusable or damaged."""

import contextlib
import sqlite3

import pytest

from session_memory import Memory
from session_memory.search import vector_cache
from session_memory.search.vector_cache import VectorCache

SURGERY = "The veterinarian said that the dog needs surgery."


@pytest.fixture
def cache_file(model, workspace, cache):
    """The vector cache of a workspace that holds `SURGERY`."""
    with Memory(workspace, background=False) as memory:
        memory.record("Context", SURGERY)
        memory.record("Context", "Invoices go out monthly.")
        memory.index()
    [path] = cache.glob("vectors-*.db")
    return path


def search_anew(workspace):
    with Memory(workspace, background=False) as memory:
        return memory.query("pet operation")[0].event.content


def overwrite(path):
    path.write_bytes(b"This is no database.")


def shorten_each_vector(path):
    with contextlib.closing(sqlite3.connect(path)) as database, database:
        database.execute("UPDATE vectors SET passages = substr(passages, 2)")


def test_a_cached_text_is_not_embedded_again(cache_file, workspace, embedded):
    assert search_anew(workspace) == SURGERY
    assert SURGERY not in embedded


def test_a_first_run_logs_no_warning(model, memory, logged):
    memory.record("Context", SURGERY)
    assert memory.query("pet operation")[0].event.content == SURGERY
    assert logged("WARNING") == []


@pytest.mark.parametrize("damage", [overwrite, shorten_each_vector])
def test_a_damaged_cache_is_logged_once_and_rebuilt(cache_file, workspace, embedded, logged, damage):
    damage(cache_file)
    assert search_anew(workspace) == SURGERY
    assert search_anew(workspace) == SURGERY
    assert embedded.count(SURGERY) == 1
    [warning] = logged("WARNING")
    assert "damaged and will be rebuilt (" in warning


def test_a_cache_that_another_process_is_writing_is_no_damage(tmp_path, logged, monkeypatch):
    path = tmp_path / "vectors.db"
    cache = VectorCache(path)
    cache.put({1: b"one"})
    connect = sqlite3.connect
    monkeypatch.setattr(vector_cache.sqlite3, "connect", lambda path, **_: connect(path, timeout=0))
    cache.close()
    with contextlib.closing(connect(path)) as other:
        other.execute("BEGIN EXCLUSIVE")
        assert cache.get([1]) == {}
    assert cache.get([1]) == {1: b"one"}
    assert logged("WARNING") == []
    cache.close()


def test_a_cache_that_is_deleted_while_open_is_made_again(tmp_path):
    path = tmp_path / "vectors.db"
    with contextlib.closing(VectorCache(path)) as cache, contextlib.closing(VectorCache(path)) as other:
        cache.put({1: b"one"})
        path.unlink()
        cache.put({2: b"two"})
        assert other.get([1, 2]) == {2: b"two"}


def test_a_cache_that_cannot_be_opened_is_logged_once(tmp_path, logged):
    cache = VectorCache(tmp_path)  # a folder
    cache.put({1: b"one"})
    assert cache.get([1]) == {}
    [warning] = logged("WARNING")
    assert "cannot be used" in warning


def test_a_cache_that_cannot_be_cleaned_is_deleted(tmp_path, logged):
    path = tmp_path / "vectors.db"
    overwrite(path)
    VectorCache(path).keep_only(set())
    assert not path.exists()
    assert len(logged("WARNING")) == 1


def test_a_bug_shows_and_deletes_nothing(tmp_path):
    cache = VectorCache(tmp_path / "vectors.db")
    cache.put({1: b"one"})
    with pytest.raises(sqlite3.ProgrammingError):
        cache.put({2: ["not", "bytes"]})
    assert cache.get([1]) == {1: b"one"}
    cache.close()
