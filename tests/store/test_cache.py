"""The saved catalog, and the threads that keep the cache up."""

import logging
import os
import threading

import pytest

from session_memory import Memory
from session_memory.journal.follower import Follower
from session_memory.journal.workspace import Workspace
from session_memory.store.cache import Cache
from session_memory.system.settings import cache_folder
from tests.support import contents, eventually


@pytest.fixture
def snapshot(memory, workspace):
    """The saved catalog of a workspace with a corrected event, whose files have long been at rest."""
    old = memory.record("Decision", "Ship on Mondays", timestamp="3d")
    memory.record("Decision", "Ship on Fridays", timestamp="2d", supersedes=old.id)
    memory.record_many([{"category": "Action", "content": "Filler " * 2_000, "timestamp": "4d"}])
    memory.forget(memory.query("filler")[0].event.id)
    for path in workspace.glob("memories/*.md"):
        os.utime(path, (1e9, 1e9))
    memory.index()
    (path,) = cache_folder(workspace).glob("catalog-*")
    return path


def warnings(caplog):
    return [record.getMessage() for record in caplog.records if record.levelno >= logging.WARNING]


def test_a_new_process_reads_only_what_changed_since_the_snapshot(snapshot, workspace, write, monkeypatch):
    write("memory/new.md", "Typed later\n")
    names = []
    read = Workspace.read
    monkeypatch.setattr(Workspace, "read", lambda self, name: names.append(name) or read(self, name))
    with Memory(workspace, background=False) as again:
        assert contents(again.query()) == ["Ship on Fridays", "Typed later"]
    assert [name for name in names if name.startswith("memor")] == ["memory/new.md"]


RUINS = {
    "emptied": lambda data: b"",
    "zeroed": lambda data: bytes(len(data)),
    "cut short": lambda data: data[:-8],
    "another text": lambda data: data.replace(b"Fri", b"Sun"),
    "fewer rows": lambda data: data.replace(b'"rows": 4', b'"rows": 1'),
}


@pytest.mark.parametrize("ruin", RUINS.values(), ids=RUINS)
def test_a_damaged_snapshot_is_reported_once_and_not_believed(snapshot, workspace, caplog, ruin):
    snapshot.write_bytes(ruin(snapshot.read_bytes()))
    for _ in range(2):
        with Memory(workspace, background=False) as again:
            assert contents(again.query()) == ["Ship on Fridays"]
    (warning,) = warnings(caplog)
    assert warning.startswith(f"{snapshot} is damaged")


def test_after_a_failed_refresh_no_view_answers_from_the_old_snapshot(snapshot, memory, monkeypatch):
    (hit,) = memory.query()
    memory.forget(hit.event.id)
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(Follower, "changes", lambda *_, **__: 1 / 0)
        memory.query()
    with memory.view(refresh=False) as view:
        assert view.get(hit.event.id) is None


def test_a_first_run_warns_of_nothing(workspace, caplog):
    with Memory(workspace, background=False) as memory:
        memory.record("Action", "Tagged the release")
        assert memory.query("release")
        memory.index()
    assert warnings(caplog) == []


def test_an_earlier_versions_snapshot_does_not_linger(snapshot, memory):
    earlier = snapshot.with_name("catalog-1-0000.npz")
    earlier.write_bytes(b"Text that may be deleted by hand some day")
    memory.index()
    assert not earlier.exists() and snapshot.exists()


def test_an_unexpected_failure_in_the_background_is_logged_once_and_the_thread_goes_on(workspace, caplog, monkeypatch):
    tries = []

    def fail(_cache):
        tries.append(1)
        raise ZeroDivisionError

    monkeypatch.setattr(Cache, "embed_some", fail)
    with Memory(workspace):
        eventually(lambda: len(tries) >= 2)
    assert warnings(caplog) == ["The cache was not brought up to date."]


def test_closing_leaves_no_thread(workspace):
    before = set(threading.enumerate())
    with Memory(workspace) as memory:
        memory.record("Action", "Tagged the release")
        assert set(threading.enumerate()) - before
    assert not set(threading.enumerate()) - before


def test_a_snapshot_that_is_overwritten_while_in_use_is_let_go(snapshot, workspace):
    with Memory(workspace, background=False) as running:
        assert contents(running.query()) == ["Ship on Fridays"]
        snapshot.write_bytes(b"")  # its pages are gone, and touching one would kill the process
        assert contents(running.query()) == ["Ship on Fridays"]


@pytest.mark.skipif(not os.path.exists("/proc/self/maps"), reason="needs Linux, to see which files are mapped")
def test_a_running_process_moves_on_to_the_snapshot_that_another_has_saved(snapshot, memory, workspace):
    def is_mapped():
        with open("/proc/self/maps", encoding="utf-8") as maps:
            return f"{snapshot}\n" in maps.read()  # a replaced file ends in "(deleted)"

    with Memory(workspace) as running:
        assert is_mapped()
        memory.record("Decision", "Ship by air")
        memory.index()
        eventually(is_mapped)
        assert contents(running.query()) == ["Ship by air", "Ship on Fridays"]


def test_a_snapshot_made_from_a_snapshot_keeps_texts_ids_and_neighbours(workspace, write, configure):
    configure(retentionDays=0)

    def talk(*numbers):
        lines = [f"## 2026-03-15 10:00:{number:02}\n- [Context] Line {number}\n" for number in numbers]
        write("memories/2026-03-15.md", "\n".join(lines))

    def listed():
        with Memory(workspace, background=False) as memory:
            memory.index()
        with Memory(workspace, background=False) as memory:
            events = [hit.event for hit in memory.query()]
            assert memory.read([event.id for event in events]) == events
            with memory.view() as view:
                return contents(events), contents(view.browsing.neighbours(events[-1])[1])

    talk(1, 2, 3, 4)
    listed()
    talk(1, 9, 3, 4, 5)
    assert listed() == ([f"Line {n}" for n in (9, 5, 4, 3, 1)], [f"Line {n}" for n in (3, 4, 5)])
