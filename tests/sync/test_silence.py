"""A hub that stops answering and closes nothing. Each test would hang if its call had no limit."""

import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx2
import pytest

from session_memory.domain.access import Member
from session_memory.domain.errors import StorageError
from session_memory.domain.event import Event, new_id
from session_memory.domain.times import now
from session_memory.sync import hubs, outgoing
from session_memory.sync.background import syncing
from session_memory.sync.exchange import sync_once
from session_memory.sync.postgres import connection
from tests.support import contents, eventually
from tests.sync.test_policies import visible

SHARED = {"scope": "project", "project": "atlas"}


@pytest.fixture
def impatient(urls, monkeypatch):
    monkeypatch.setenv("SESSION_MEMORY_HUB_TIMEOUT", "2")


@pytest.mark.parametrize("moment", [b"SCRAM", b"pg_current_snapshot", b"Outgoing", b"INSERT 0 1", b"Incoming"])
def test_a_sync_gives_up_at_any_step_and_the_next_one_finishes(urls, relay, machine, sql, impatient, moment):
    ada, bo = machine("ada"), machine("bo")
    bo.share("Incoming")
    bo.sync()
    ada.share("Outgoing")
    relay.freeze_at(moment)
    with pytest.raises(StorageError, match=r"timed out.*SESSION_MEMORY_HUB_TIMEOUT"):
        sync_once(ada, relay.url(urls["ada"]))
    relay.thaw()
    assert sync_once(ada, relay.url(urls["ada"])).refused == {}
    assert sorted(contents(ada.query())) == sorted(visible(sql(None))) == ["Incoming", "Outgoing"]


@pytest.mark.parametrize("moment", [b"Row 900 ", b"INSERT 0 "])
def test_a_batch_that_was_cut_off_for_good_does_not_block_the_next_try(urls, relay, machine, sql, impatient, moment):
    ada = machine("ada")
    ada.record_many([{"category": "Action", "content": f"Row {n} of all", **SHARED} for n in range(1_000)])
    relay.freeze_at(moment, forever=True)
    with pytest.raises(StorageError, match="timed out"):
        sync_once(ada, relay.url(urls["ada"]))
    assert ada.sync().refused == {} and len(visible(sql(None))) == 1_000


def test_the_hub_ends_a_change_that_was_cut_off_for_good(urls, relay, impatient, monkeypatch):
    member = Member.of("dee", "reader", [])
    relay.freeze_at(b"COMMIT", forever=True)
    with pytest.raises(StorageError, match="timed out"):
        hubs.admin(relay.url(urls[None])).add_member(member)
    monkeypatch.delenv("SESSION_MEMORY_HUB_TIMEOUT")
    with hubs.connect(hubs.admin(urls[None]).add_member(member).access, Path()) as remote:
        assert remote.identify().member == "dee"


def test_the_limit_is_on_silence_and_not_on_the_whole_answer(urls, impatient):
    # Each row overflows the server's buffer, so it is sent as soon as it is made.
    trickle = "SELECT repeat('x', 20000), pg_sleep(0.1) FROM generate_series(1, 30)"
    with connection.connect(urls["ada"]) as database:
        assert database.execute(trickle).rowcount == 30


def test_an_idle_connection_is_no_silence(urls, impatient):
    with hubs.connect(urls["ada"], Path(), listen=True) as remote:
        assert not any(remote.wait_for_news(0.25) for _ in range(10))
        assert remote.identify().member == "ada"


def test_purges_and_long_entries_go_in_small_batches_and_in_order():
    long = [Event(new_id(), now(), "Action", "x" * 100_000) for _ in range(21)]
    assert list(outgoing.batches(long)) == [long[:20], long[20:]]
    markers = [Event(new_id(), now(), "System", "Purged", retracts=(new_id(),), purged=True) for _ in range(12)]
    batches = list(outgoing.batches(markers))
    assert batches == [markers[:5], markers[5:10], markers[10:]]


@pytest.mark.parametrize(
    ("command", "moment"),
    [
        (("hub", "init"), b"pg_advisory_xact_lock"),
        (("hub", "add-member", "dee", "--role", "reader"), b"CREATE ROLE"),
        (("hub", "remove-member", "bo"), b"DELETE"),
        (("token", "list"), b"session_memory.tokens"),
    ],
)
def test_an_owners_command_gives_up_and_can_be_repeated(urls, relay, run, impatient, command, moment):
    hub = {"SESSION_MEMORY_HUB": relay.url(urls[None])}
    relay.freeze_at(moment)
    done = run(*command, check=False, **hub)
    assert done.returncode == 1 and done.stderr.count("\n") == 1 and "timed out after 2 s" in done.stderr
    relay.thaw()
    run(*command, **hub)


def test_a_wrong_limit_is_named(urls, run):
    done = run("sync", check=False, SESSION_MEMORY_HUB=urls["ada"], SESSION_MEMORY_HUB_TIMEOUT="soon")
    assert "SESSION_MEMORY_HUB_TIMEOUT" in done.stderr and "from 2 to 3,600" in done.stderr


def test_background_sync_reports_the_silence_and_catches_up(urls, relay, machine, sql, impatient, monkeypatch):
    monkeypatch.setenv("SESSION_MEMORY_HUB", relay.url(urls["ada"]))
    with syncing(ada := machine("ada")):
        eventually(lambda: "lagSeconds" in ada.status()["hub"])
        relay.freeze()
        ada.share("During")
        eventually(lambda: "timed out" in ada.status()["hub"].get("error", ""))
        relay.thaw()
        eventually(lambda: visible(sql(None)) == {"During"} and "error" not in ada.status()["hub"])


@pytest.fixture
def patient_hub(urls, relay):
    """Settings under which only the server's own limits can end a wait."""
    return {"SESSION_MEMORY_HUB": relay.url(urls[None]), "SESSION_MEMORY_HUB_TIMEOUT": "3600"}


def test_a_team_server_refuses_everyone_stays_healthy_and_recovers(relay, run, serve, patient_hub):
    token = run("token", "add", "dee", "--role", "developer", **patient_hub).stdout.strip()
    server = serve(**patient_hub)
    server.call(token, "memory_record", category="Action", content="Before")
    health = server.url.replace("/mcp", "/healthz")
    relay.freeze()
    with ThreadPoolExecutor(50) as pool:  # more than the server has threads
        replies = [pool.submit(server.post, each) for each in [token, "wrong"] * 25]
        assert relay.holding.wait(60)
        for headers in ({}, {"Authorization": f"Bearer {token}"}):
            assert server.web.get(health, headers=headers).json() == {"status": "ok"}
        assert {reply.result().status_code for reply in replies} == {503}
    assert json.loads(run("status", "--json", **patient_hub).stdout)["events"] == 1
    relay.thaw()
    assert contents(server.call(token, "memory_query")["events"]) == ["Before"]
    assert server.post("wrong").status_code == 401


def test_a_team_server_stops_while_a_check_and_a_sync_are_stuck(relay, start, patient_hub):
    server = start("serve", "--port", 0, **patient_hub)
    url = server.stdout.readline().split()[-1]
    with httpx2.Client(trust_env=False, timeout=60, headers={"Authorization": "Bearer wrong"}) as web:
        assert web.post(url).status_code == 401
        relay.freeze()
        assert web.post(url).status_code == 503
    server.terminate()
    assert server.wait(60) == 0
