"""The snapshot of the vectors, which all processes map, and embedding while others go on."""

import contextlib
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from session_memory import Memory
from session_memory.catalog.columns import text_key
from session_memory.search.local_model import LocalModel
from session_memory.search.passage_table import PassageTable
from session_memory.search.sideline import Sideline
from session_memory.search.vector_cache import VectorCache
from tests.support import call, contents, eventually, posix_only

SURGERY = "The veterinarian said that the dog needs surgery."


@pytest.fixture
def saved(model, memory, cache, monkeypatch):
    """The snapshot of a workspace that holds `SURGERY` in two projects, and the ids of those two."""
    monkeypatch.setattr("session_memory.store.cache._WORTH_SAVING", 3)
    ids = [memory.record("Context", SURGERY, project=project).id for project in ("one", "two")]
    memory.record("Context", "Invoices go out monthly. " * 30 + "The ferry leaves at dawn.", cues=["boat timetable"])
    memory.record("Context", "The jury was dismissed.")
    memory.index()
    (path,) = cache.glob("vectors-*.map")
    return path, ids


def best(workspace, query, **options):
    with Memory(workspace, background=False) as memory:
        return memory.query(query, **options)[0]


def test_a_new_process_takes_every_vector_from_the_snapshot(saved, memory, workspace, monkeypatch):
    queries = ["pet operation", "ship schedule", "court"]
    before = [memory.query(query)[0] for query in queries]
    monkeypatch.setattr(VectorCache, "get", lambda *_: pytest.fail("a vector was looked for elsewhere"))
    assert [best(workspace, query) for query in queries] == before
    assert [best(workspace, "pet operation", project=project).event.id for project in ("one", "two")] == saved[1]


def test_a_snapshot_still_serves_after_rows_have_come_and_gone(saved, memory, workspace):
    (day,) = workspace.glob("memories/*.md")
    day.write_text(day.read_text(encoding="utf-8").replace(SURGERY, "Granite weathers slowly.", 1), encoding="utf-8")
    with Memory(workspace, background=False) as other:
        other.index()
    assert best(workspace, "pet operation").event.id == saved[1][1]
    assert best(workspace, "stone erosion").event.id == saved[1][0]


def test_a_damaged_snapshot_is_not_believed(saved, workspace, caplog):
    data = saved[0].read_bytes()
    saved[0].write_bytes(data[: len(data) // 2].ljust(len(data), b"\1"))
    assert best(workspace, "pet operation").event.content == SURGERY
    assert f"{saved[0]} is damaged" in caplog.text


def test_a_purge_leaves_its_vector_in_no_file(saved, memory, cache):
    (vector,) = all_vectors(cache, SURGERY)

    def holding():
        return {path.suffix for path in cache.rglob("*") if path.is_file() and vector in path.read_bytes()}

    assert holding() == {".db", ".map"}
    memory.purge(saved[1])
    memory.record_many([{"category": "Action", "content": f"Step {number}"} for number in range(3)])
    memory.index()
    assert saved[0].exists() and holding() == set()


def all_vectors(cache, text):
    (path,) = cache.glob("vectors-*.db")
    with contextlib.closing(VectorCache(path)) as vectors:
        return vectors.get([text_key(text)]).values()


@pytest.mark.parametrize("sentences", [10, 2_500])
def test_others_search_and_record_while_a_long_record_is_embedded(model, workspace, monkeypatch, sentences):
    embedding, may_go_on = threading.Event(), threading.Event()
    passages = LocalModel.passages

    def slow_for_the_long_one(self, texts):
        if "ledger" not in texts[0]:
            return passages(self, texts)
        embedding.set()
        assert may_go_on.wait(60)
        return np.repeat(passages(self, texts[:1]), len(texts), axis=0)

    monkeypatch.setattr(LocalModel, "passages", slow_for_the_long_one)
    long = " ".join(f"Line {number} of the ledger was checked." for number in range(sentences))
    with Memory(workspace) as memory, ThreadPoolExecutor(1) as pool:
        recording = pool.submit(call, memory, "memory_record", category="Action", content=long)
        assert embedding.wait(60)
        call(memory, "memory_record", category="Context", content=SURGERY)
        assert contents(memory.query("pet operation"))[0] == SURGERY
        assert not recording.done()
        may_go_on.set()
        assert recording.result()["event"]


@pytest.mark.parametrize("at_once", [700, 5_000])
def test_the_nearest_passages_are_found_among_the_usable_alone(monkeypatch, at_once):
    monkeypatch.setattr("session_memory.search.passage_table._COMPARED_AT_ONCE", at_once)
    vectors = np.random.default_rng(2).integers(-127, 128, (5_000, 384), np.int8)
    table = PassageTable(384)
    table.append(vectors.tobytes())
    query = table.unit_vectors(np.array([7, 8, 4_999])).sum(axis=0)
    with contextlib.closing(Sideline()) as sideline:
        assert sorted(table.nearest(query, np.arange(5_000) != 8, 2, sideline)) == [7, 4_999]
        assert sorted(table.nearest(query, np.arange(5_000) < 2, 10, sideline)) == [0, 1]


def test_a_text_that_is_purged_while_it_is_embedded_leaves_no_vector(model, memory, workspace, cache, monkeypatch):
    event = memory.record("Context", SURGERY)
    passages = LocalModel.passages

    def purge_meanwhile(self, texts):
        if texts == [SURGERY]:
            with Memory(workspace, background=False) as other:
                other.purge(event.id)
        return passages(self, texts)

    monkeypatch.setattr(LocalModel, "passages", purge_meanwhile)
    assert memory.query("pet operation") == []
    assert not all_vectors(cache, SURGERY)


def test_processes_share_a_backlog_and_embed_no_text_twice(model, memory, workspace, monkeypatch):
    monkeypatch.setattr("session_memory.search.embedder._NEW_CHARS", 0)
    memory.record_many([{"category": "Action", "content": f"Step {number}"} for number in range(200)])
    embedded = []
    passages = LocalModel.passages
    monkeypatch.setattr(LocalModel, "passages", lambda self, texts: embedded.extend(texts) or passages(self, texts))
    with Memory(workspace) as one, Memory(workspace) as two:
        eventually(lambda: [each.status()["index"]["backlog"] for each in (one, two)] == [0, 0])
    assert len([text for text in embedded if text.startswith("Step")]) == 200


@posix_only
def test_a_process_that_is_forked_after_a_search_can_search_too(model, workspace):
    program = f"""if True:
        import os, signal
        from session_memory import Memory
        memory = Memory({str(workspace)!r}, background=False)
        memory.record("Context", "Invoices go out monthly.")
        memory.record("Context", {SURGERY!r})
        memory.query("billing")
        if os.fork() == 0:
            signal.alarm(60)
            print(memory.query("pet operation")[0].event.content, flush=True)
            os._exit(0)
        os.wait()
    """
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout.strip() == SURGERY
