"""A Qdrant that is down, silent, busy or wrongly set, and none at all."""

import contextlib
import shutil
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler

import numpy as np
import pytest
from qdrant_client import QdrantClient, models

from session_memory.domain.errors import SessionMemoryError
from session_memory.search.external.ledger import Ledger
from session_memory.store.cache import Cache
from tests.search.external import mock_qdrant
from tests.search.external.journal import (
    LINTER,
    PET,
    SURGERY,
    assert_found_by_meaning,
    parcels,
    record,
    warning_of_query,
)
from tests.support import call, contents, eventually, serving


def test_during_an_outage_words_answer_and_index_fills_the_gap(mock, memory, embedded):
    record(memory, LINTER)
    memory.index()
    mock.before = lambda *_: 503
    mock.requests.clear()
    embedded.clear()
    assert "event" in call(memory, "memory_record", category="Context", content=SURGERY)
    assert "Searched by words only. Qdrant at 127.0.0.1" in warning_of_query(memory)
    assert memory.status()["index"]["backlog"] == 1
    assert (len(mock.requests), embedded) == (1, [])

    mock.before = lambda *_: None
    memory.index()
    assert_found_by_meaning(memory)


def test_a_server_recovers_without_being_called(mock, opening, monkeypatch):
    monkeypatch.setattr("session_memory.search.external.link._PAUSE_SECONDS", 0.1)
    memory = opening("workspace", background=True)
    mock.before = lambda *_: 503
    record(memory, LINTER, SURGERY)
    assert "503" in warning_of_query(memory)
    mock.before = lambda *_: None
    eventually(lambda: len(mock.contents.points()) == 2)
    assert_found_by_meaning(memory)


def test_no_call_waits_while_another_tries_again(mock, memory, no_pause):
    record(memory, LINTER)
    mock.before = lambda *_: 503
    warning_of_query(memory)
    arrived, released = threading.Event(), threading.Event()
    mock.before = lambda *_: arrived.set() or (released.wait(60) and None)
    with ThreadPoolExecutor() as pool:
        trying = pool.submit(memory.status)
        assert arrived.wait(60)
        assert "503" in warning_of_query(memory)
        released.set()
        assert trying.result()["index"]["backlog"] == 0


def test_a_failure_between_two_passes_leaves_words(mock, memory, few_candidates):
    record(memory, LINTER, *parcels(8))
    mock.before = lambda route, _: 500 if route == "POST points/query" else None
    assert "HTTP status 500" in warning_of_query(memory)


def test_index_fails_if_qdrant_gives_out_on_the_way(mock, memory):
    record(memory, LINTER)
    mock.before = lambda route, _: 507 if route == "PUT points" else None
    with pytest.raises(SessionMemoryError, match=r"Qdrant at .* HTTP status 507"):
        memory.index()


def test_a_qdrant_that_refuses_points_has_nothing_embedded_twice(mock, memory, embedded, no_pause):
    record(memory, LINTER, SURGERY)
    mock.before = lambda route, _: 507 if route == "PUT points" else None
    for _ in range(3):
        assert "HTTP status 507" in warning_of_query(memory)
    mock.before = lambda *_: None
    assert_found_by_meaning(memory)
    assert len(mock.contents.points()) == 2
    assert sorted(embedded) == [LINTER, SURGERY]


def test_a_silent_qdrant_is_not_waited_for(mock, memory, monkeypatch):
    monkeypatch.setattr("session_memory.store.cache.STORE_SECONDS_OF_RECORD", 0.05)
    mock.before = lambda *_: mock.over.wait() and 503
    assert "event" in call(memory, "memory_record", category="Context", content=LINTER)
    assert "Qdrant did not answer in time" in warning_of_query(memory)


@pytest.mark.parametrize("route", ["PUT points", "POST points/query", "POST points/delete"])
def test_a_request_under_way_holds_up_no_other_caller(mock, memory, few_candidates, route):
    doomed, *_ = record(memory, *parcels(8), SURGERY)
    arrived, released = threading.Event(), threading.Event()

    def hold(asked, _):
        if asked == route:
            arrived.set()
            released.wait(60)

    def search_and_purge():
        assert_found_by_meaning(memory)
        return memory.purge(doomed.id)

    mock.before = hold
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(search_and_purge)
        assert arrived.wait(60)
        memory.record("Context", LINTER)
        assert contents(memory.query("linter", mode="keyword")) == [LINTER]
        assert not waiting.done()
        released.set()
        assert waiting.result() == []


def test_what_is_forgotten_or_renumbered_during_a_fetch_is_judged_anew(mock, opening, monkeypatch, few_candidates):
    monkeypatch.setattr("session_memory.store.cache._WORTH_SAVING", 2)
    memory = opening("workspace")
    first, closest, *_ = record(memory, LINTER, "Pet operation today", SURGERY, *parcels(8))
    memory.index()
    caches = []
    prepare = Cache.prepare_query
    monkeypatch.setattr(Cache, "prepare_query", lambda self, text: caches.append(self) or prepare(self, text))
    catalogs = []

    def change(route, _):
        if route == "POST points/query":
            mock.before = lambda *_: None
            memory.purge(first.id)
            memory.forget(closest.id)
            catalogs.append(caches[0].catalog)
            caches[0].load_latest()

    mock.before = change
    assert_found_by_meaning(opening("workspace"))
    assert caches[0].catalog is not catalogs[0]


def test_two_servers_may_make_the_collection_at_once(mock, memory, opening):
    def be_quicker(route, _):
        if route == "PUT":
            mock.before = lambda *_: None
            opening("other").index()

    mock.before = be_quicker
    record(memory, SURGERY)
    assert_found_by_meaning(memory)
    assert [route for route, _ in mock.requests].count("PUT") == 2


def test_a_wrong_key_is_named_but_not_shown(mock, opening, monkeypatch, logged):
    monkeypatch.setenv("SESSION_MEMORY_QDRANT_KEY", "zanzibar")
    memory = opening("workspace")
    record(memory, LINTER)
    warning = warning_of_query(memory)
    assert "refused the key. Set SESSION_MEMORY_QDRANT_KEY" in warning
    assert "zanzibar" not in warning + "".join(logged("DEBUG"))


def test_only_the_owner_is_told_where_qdrant_is(mock, memory):
    ada = memory.for_user("ada")
    record(ada, LINTER)
    mock.before = lambda *_: 503
    assert warning_of_query(ada) == "Searched by words only. Qdrant cannot be used just now."
    assert "Qdrant at 127.0.0.1" in " ".join(call(memory, "memory_status")["warnings"])


def test_a_server_on_this_machine_is_reached_without_the_proxy(mock, opening, monkeypatch):
    with mock_qdrant.running() as proxy:
        monkeypatch.setenv("http_proxy", proxy.url)
        monkeypatch.setenv("no_proxy", "")
        monkeypatch.delenv("NO_PROXY", raising=False)
        memory = opening("workspace")
        record(memory, SURGERY)
        assert_found_by_meaning(memory)
        assert proxy.requests == []


def test_each_mistake_in_the_setting_has_its_own_advice(model, opening, monkeypatch, tmp_path):
    class NotQdrant(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(b"<html>Welcome</html>")

    (tmp_path / "file").touch()
    (tmp_path / "damaged").mkdir()
    (tmp_path / "damaged" / "meta.json").write_text("{")
    record(opening("workspace"), LINTER)
    with serving(NotQdrant) as other_server, socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        closed = f"127.0.0.1:{deaf.getsockname()[1]}"
        advice = {
            str(tmp_path / "file"): "is not a folder",
            str(tmp_path / "damaged"): "If it is damaged, delete it",
            closed: "or a folder's full path",
            "~no-such-user/qdrant": "or a folder's full path",
            f"http://ada:zanzibar@{closed}": "Put the key in SESSION_MEMORY_QDRANT_KEY",
            f"http://{closed}/?api-key=zanzibar": "Put the key in SESSION_MEMORY_QDRANT_KEY",
            "http://127.0.0.1:zanzibar": "no usable URL",
            f"grpc://{closed}": "no usable URL",
            f"http://{closed}": "cannot be reached",
            other_server: "did not answer as Qdrant does",
        }
        for value, expected in advice.items():
            monkeypatch.setenv("SESSION_MEMORY_QDRANT", value)
            warning = warning_of_query(opening("workspace"))
            assert expected in warning
            assert "Qdrant" in warning
            assert "zanzibar" not in warning


def test_a_missing_extra_is_named(folder, memory, monkeypatch):
    monkeypatch.delitem(sys.modules, "session_memory.search.external.qdrant")
    monkeypatch.setitem(sys.modules, "qdrant_client", None)
    record(memory, LINTER)
    assert "Qdrant needs session-memory's `qdrant` extra" in warning_of_query(memory)


def test_a_collection_of_another_size_is_named_and_left_alone(qdrant, memory, opening):
    memory.index()
    with qdrant.opened() as client:
        (name,) = qdrant.collections(client)
        client.delete_collection(name)
        client.create_collection(name, models.VectorParams(size=3, distance=models.Distance.COSINE))
    record(memory, LINTER)
    assert f"{name} is not for cosine vectors of 384 dimensions" in warning_of_query(opening("workspace"))
    with qdrant.opened() as client:
        assert client.get_collection(name).config.params.vectors.size == 3


def test_processes_take_turns_at_a_folder(folder, memory, run, monkeypatch):
    monkeypatch.setattr("session_memory.search.external.lease._IDLE_SECONDS", 600)
    record(memory, LINTER)
    memory.query(PET)  # which leaves the folder open
    with ThreadPoolExecutor() as pool:
        for done in pool.map(lambda text: run("record", "Context", text), [SURGERY, *parcels(2)]):
            assert done.stderr == ""
    assert len(folder.points()) == 4
    assert_found_by_meaning(memory)


def test_an_idle_process_lets_go_of_the_folder(folder, memory, monkeypatch):
    monkeypatch.setattr("session_memory.search.external.lease._IDLE_SECONDS", 0)
    memory.index()
    eventually(lambda: "session-memory lease" not in [thread.name for thread in threading.enumerate()])
    QdrantClient(path=str(folder.path)).close()


def test_a_turn_that_never_comes_leaves_words(folder, memory, monkeypatch):
    record(memory, LINTER)
    with folder.opened():
        monkeypatch.setattr("session_memory.search.external.lease._WAIT_SECONDS", 0.05)
        assert "is kept busy by another process" in warning_of_query(memory)


# The client that is refused leaves its own lock file open.
@pytest.mark.filterwarnings("ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning")
def test_a_folder_that_another_program_has_open_leaves_words(folder, memory, no_pause):
    record(memory, LINTER, SURGERY)
    with contextlib.closing(QdrantClient(path=str(folder.path))):
        assert "is open in another program" in warning_of_query(memory)
    assert_found_by_meaning(memory)


def test_a_folder_that_is_deleted_while_it_is_open_comes_back(folder, memory):
    record(memory, LINTER, SURGERY)
    memory.index()
    shutil.rmtree(folder.path)
    assert_found_by_meaning(memory)
    assert len(folder.points()) == 2


def test_a_ledger_outlasts_a_torn_write(tmp_path):
    ledger = Ledger(tmp_path / "model.keys")
    ledger.add(np.array([9, 4]))
    with (tmp_path / "model.keys").open("ab") as file:
        file.write(b"\1\2\3")
    assert ledger.read().tolist() == [4, 9]
    ledger.add(np.array([6]))
    ledger.remove(np.array([4]))
    assert ledger.read().tolist() == [6, 9]


def test_without_the_setting_neither_the_client_nor_its_link_is_loaded(model, workspace):
    program = f"""if True:
        import sys
        from session_memory import Memory
        with Memory({str(workspace)!r}, background=False) as memory:
            event = memory.record("Context", {SURGERY!r})
            memory.similar(event)
            assert memory.query({PET!r})
            memory.purge(event.id)
        print(*sys.modules)
    """
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout.split()
    assert [name for name in loaded if "qdrant" in name or ".external." in name] == [
        "session_memory.search.external.protocol"
    ]
