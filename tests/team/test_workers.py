"""The team server's further processes, which take calls while its own is busy."""

import contextlib
import multiprocessing
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from session_memory import SessionMemoryError
from session_memory.domain.access import Member
from session_memory.server.workers import Visitor, Workers
from session_memory.tools import TOOLS
from tests.support import contents, eventually, text_of

ADA = Visitor(Member("ada", "developer", frozenset(["atlas"])), "atlas", "editor", ("atlas",))
BO = Visitor(Member("bo", "developer"), None, None, None)


@pytest.fixture
def workers(memory):
    with contextlib.closing(Workers(memory)) as workers:
        yield workers


@pytest.fixture
def elsewhere(workers):
    """Calls a tool while this process is busy. A call that is answered here all the same gives None."""
    entered, over = threading.Event(), threading.Event()
    endless = replace(TOOLS["memory_status"], answer=lambda *_, **__: (entered.set(), over.wait(), {})[-1])

    def elsewhere(visitor, tool, **given):
        return workers.answer(visitor, replace(TOOLS[tool], answer=lambda *_, **__: {}), given) or None

    with ThreadPoolExecutor(1) as pool:
        pool.submit(workers.answer, BO, endless, {})
        try:
            assert entered.wait(60)
            eventually(lambda: elsewhere(BO, "memory_status"))
            yield elsewhere
        finally:
            over.set()


def test_calls_that_do_not_overlap_start_no_process(workers):
    for _ in range(3):
        assert workers.answer(ADA, TOOLS["memory_status"], {})["events"] == 0
    assert not multiprocessing.active_children()


def test_a_worker_writes_as_the_visitor_in_their_session(elsewhere, memory):
    id = elsewhere(ADA, "memory_record", category="Action", content="Shared")["event"]["id"]
    (event,) = memory.read(id)
    assert (event.actor, event.project, event.scope, event.client) == ("ada", "atlas", "project", "editor")
    assert event.session == ADA.memory(memory).session != BO.memory(memory).session


def test_a_worker_keeps_members_apart_and_sees_each_write_at_once(elsewhere, memory):
    event = ADA.memory(memory).record("Action", "Only for atlas")
    assert contents(elsewhere(ADA, "memory_query", query="atlas")["events"]) == ["Only for atlas"]
    assert elsewhere(BO, "memory_query", query="atlas")["events"] == []
    with pytest.raises(SessionMemoryError, match="there is no event"):
        elsewhere(BO, "memory_forget", ids=[event.id])


def test_the_server_answers_itself_once_its_workers_have_died(elsewhere):
    for process in multiprocessing.active_children():
        process.kill()
        process.join()
    assert elsewhere(BO, "memory_status") is None


def test_closing_ends_the_workers(elsewhere, workers):
    assert multiprocessing.active_children()
    workers.close()
    assert not multiprocessing.active_children()


def test_many_clients_at_once_lose_nothing_and_keep_one_session(run, serve, workspace):
    token = run("token", "add", "ada", "--role", "developer").stdout.strip()
    server = serve("--rate-limit", "100000/minute")

    def record_and_find(number):
        event = server.call(token, "memory_record", category="Action", content=f"Step x{number}y")["event"]
        found = server.call(token, "memory_query", query=f"x{number}y", mode="exact")["events"]
        assert [hit["id"] for hit in found] == [event["id"]]
        return found[0]["session"]

    with ThreadPoolExecutor(8) as pool:
        assert len(set(pool.map(record_and_find, range(300)))) == 1
    assert text_of(workspace, "memories/*.md").count("Step x") == 300
