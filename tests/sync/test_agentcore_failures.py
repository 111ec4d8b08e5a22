"""What AgentCore does to a sync: it throttles, fails in part, lists late, and outlives credentials."""

import itertools
import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from session_memory import AccessError, Memory, SessionMemoryError
from session_memory.sync import hubs
from session_memory.sync.agentcore import service
from session_memory.sync.background import syncing
from session_memory.sync.exchange import Exchange, sync_once
from session_memory.system.settings import cache_folder
from tests.support import contents, eventually, holders, text_of
from tests.sync.gateway import EXPIRED, THROTTLED, Failure
from tests.sync.test_amendments import keep_five_days

LONG = "zanzibarquartz " * 3_000  # four parts
CREATE, LIST, GET = "BatchCreateMemoryRecords", "ListMemoryRecords", "GetMemoryRecord"


@pytest.fixture(autouse=True)
def no_waiting(monkeypatch):
    monkeypatch.setattr(service, "_PAUSE_SECONDS", (0.01, 0.01))
    monkeypatch.setattr(service, "_LISTING_PAUSE_SECONDS", (0.01,) * 6)
    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "1")


@pytest.fixture
def gateway(agentcore):
    return agentcore.gateway


@pytest.fixture
def status(be):
    be("ada")
    return lambda memory: memory.status()["hub"]


def share_many(memory, count):
    event = {"category": "Action", "scope": "project", "project": "atlas"}
    memory.record_many([event | {"content": f"row {number}"} for number in range(count)])


def failing(operation, failure, numbers=None):
    """Fail all calls of an operation, or those with these numbers, counted from 0."""
    count = itertools.count()
    return lambda request: (
        failure if request.operation == operation and (not numbers or next(count) in numbers) else None
    )


def well(_):
    return None


def test_passing_throttling_is_waited_out(machine, hub, gateway, status):
    share_many(ada := machine("ada"), 250)
    gateway.before = failing(CREATE, THROTTLED, [1, 2])
    assert ada.sync().pushed == len(hub.records()) == 250 and status(ada)["retries"] == 2
    gateway.before = failing(LIST, THROTTLED, range(3, 8))  # on the second page of the project
    assert machine("bo").sync().pulled == 250


@pytest.mark.parametrize("failure", [THROTTLED, Failure(402, "ServiceQuotaExceededException", "Too many records")])
def test_lasting_throttling_shows_and_does_not_stop_the_pull(machine, hub, gateway, status, failure):
    (bo := machine("bo")).share("News")
    bo.sync()
    share_many(ada := machine("ada"), 250)
    gateway.before = failing(CREATE, failure, range(1, 99))
    with pytest.raises(SessionMemoryError, match="throttles"):
        ada.sync()
    assert failure.message in status(ada)["error"] and contents(ada.query("news")) == ["News"]
    gateway.before = well
    assert ada.sync().pushed == 150 and len(hub.records()) == 251 and "error" not in status(ada)


def test_only_the_failed_records_of_a_batch_are_sent_again(machine, hub, gateway):
    share_many(ada := machine("ada"), 30)
    numbers = itertools.count()
    gateway.record_fails = lambda _: THROTTLED if next(numbers) in (3, 17) else None
    assert ada.sync().pushed == len(hub.records()) == 30 and gateway.count(CREATE) == 2


def second_part(record):
    return Failure(500, "", "Internal error") if record["metadata"]["part"]["stringValue"] == "2" else None


def test_an_entry_that_lacks_a_part_is_not_read_until_it_is_whole(machine, hub, gateway, status):
    ada, bo = machine("ada"), machine("bo")
    event = ada.share(LONG)
    gateway.record_fails = second_part
    with pytest.raises(SessionMemoryError):
        ada.sync()
    assert "Internal error" in status(ada)["error"]
    assert bo.sync().pulled == 0 and status(bo)["incomplete"] == 1
    gateway.record_fails = well
    assert ada.sync().pushed == bo.sync().pulled == 1 and len(hub.records()) == 4
    assert bo.read(event.id)[0].content == event.content and "incomplete" not in status(bo)


def test_a_purge_reaches_the_parts_of_an_entry_that_never_became_whole(machine, hub, gateway):
    event = (ada := machine("ada")).share(LONG)
    gateway.record_fails = second_part
    with pytest.raises(SessionMemoryError):
        ada.sync()
    gateway.record_fails = well
    ada.purge(event.id)
    ada.sync()
    assert hub.contents() == {"Purged"}


@pytest.mark.parametrize("refusal_of", ["the record", "the batch"])
def test_a_record_that_the_service_refuses_blocks_no_other(machine, hub, gateway, refusal_of):
    ada = machine("ada")
    _, odd, _ = map(ada.share, ("One", "Odd", "Two"))
    invalid = Failure(400, "ValidationException", "Content is not allowed")
    if refusal_of == "the record":
        gateway.record_fails = lambda record: invalid if "Odd" in str(record) else None
    else:
        gateway.before = lambda request: invalid if "Odd" in str(request.values) else None
    ((id, reason),) = ada.sync().refused.items()
    assert id == odd.id and invalid.message in reason and hub.contents() == {"One", "Two"}


def test_what_is_sent_but_not_listed_is_not_sent_again(machine, hub, gateway, status, pass_time):
    ada, bo = machine("ada"), machine("bo")
    ada.share("Early")
    ada.sync(), bo.sync()
    gateway.is_late = True
    ada.share("Late")
    assert [ada.sync().pushed, ada.sync().pushed, bo.sync().pulled] == [1, 0, 0] and status(ada)["unlisted"] == 1
    pass_time(minutes=5)
    assert [ada.sync().pushed, bo.sync().pulled] == [0, 0]
    gateway.catch_up()
    assert [ada.sync().pushed, bo.sync().pulled] == [0, 1] and "unlisted" not in status(ada)
    assert len(hub.records()) == 2


def test_a_record_that_never_shows_is_sent_again(machine, gateway, pass_time):
    (ada := machine("ada")).share("Lost")
    gateway.is_late = True
    ada.sync()
    gateway.is_late = False
    pass_time(days=1)
    assert ada.sync().pushed == 0
    pass_time(days=1)
    assert ada.sync().pushed == machine("bo").sync().pulled == 1


def test_a_record_that_is_deleted_before_its_marker_shows_is_not_sent_again(machine, hub, gateway, pass_time):
    ada, bo = machine("ada"), machine("bo")
    event = ada.share("zanzibarquartz")
    ada.sync(), bo.sync()
    pass_time(days=1)
    gateway.is_late = True
    ada.purge(event.id)
    ada.sync(), bo.sync()
    assert hub.contents() == {"Purged"}


def test_changes_that_are_listed_before_their_event_still_count(machine, hub, gateway):
    ada, bo = machine("ada"), machine("bo")
    gateway.is_late = True
    amended, forgotten, corrected = map(ada.share, ("Amended", "Forgotten soon", "Old"))
    ada.sync()
    gateway.is_late = False
    ada.update(amended.id, importance=9)
    ada.forget(forgotten.id)
    ada.share("New", supersedes=corrected.id)
    ada.sync()
    with hub.as_member("bo") as arn, hubs.connect(arn, bo.workspace) as remote:
        exchange = Exchange(bo, remote)
        exchange.run()
        gateway.catch_up()
        exchange.run()
    assert {hit.event.content: hit.event.importance for hit in bo.query()} == {"Amended": 9, "New": 5}


def test_a_purge_that_comes_too_early_says_so_and_any_writer_finishes_it(machine, hub, gateway, pass_time, tmp_path):
    ada = machine("ada")
    gateway.is_late = True
    event = ada.share(LONG)
    ada.sync()
    ada.purge(event.id)
    assert holders(tmp_path, "zanzibarquartz") == []
    assert "may still be on the hub" in ada.sync().notice and "zanzibarquartz" in hub.everything()
    gateway.catch_up()
    machine("rea").sync()
    assert "zanzibarquartz" in hub.everything()
    machine("bo").sync()
    pass_time(minutes=16)  # until then, she cannot tell a record that is gone from one that is late
    assert hub.contents() == {"Purged"} and ada.sync().notice is None
    assert holders(tmp_path, "zanzibarquartz") == []


def test_a_purged_record_that_comes_back_is_deleted_again(machine, hub, agentcore):
    ada, bo = machine("ada"), machine("bo")
    event = ada.share("zanzibarquartz")
    ada.sync()
    (record,) = hub.records()
    ada.purge(event.id)
    ada.sync()
    hub.put_copy(record)
    bo.sync()
    assert hub.contents() == {"Purged"} and bo.query() == []


def test_a_lost_reply_leaves_one_entry_and_in_the_end_one_record(machine, hub, gateway):
    ada, bo = machine("ada"), machine("bo")
    ada.share(LONG)
    gateway.is_late = True
    gateway.after = failing(CREATE, Failure(500, "ServiceException", "Lost"), [0])
    with pytest.raises(SessionMemoryError):
        ada.sync()
    ada.sync()
    assert len(hub.records()) == 8
    gateway.catch_up()
    assert bo.sync().pulled == 1 and len(hub.records()) == 4
    assert ada.sync().pushed == 0 and machine("bo").sync().pulled == 1


def test_processes_of_one_workspace_send_each_entry_once(machine, hub, gateway, be):
    be("ada")
    gateway.is_late = True
    share_many(ada := machine("ada"), 150)

    def sync(_):
        with Memory(ada.workspace, background=False) as memory:
            return sync_once(memory, hub.arn).pushed

    with ThreadPoolExecutor(3) as pool:
        assert sum(pool.map(sync, range(3))) == len(hub.records()) == 150


@pytest.mark.parametrize("failure", [EXPIRED, EXPIRED._replace(code="AccessDeniedException")])
@pytest.mark.parametrize("operation", [LIST, CREATE])
def test_expired_credentials_are_an_error_and_refuse_no_entry(machine, gateway, status, operation, failure):
    (ada := machine("ada")).share("Kept")
    gateway.before = failing(operation, failure)
    with pytest.raises(AccessError, match="expired"):
        ada.sync()
    assert "Renew them" in status(ada)["error"]


def test_a_push_that_keeps_failing_makes_no_more_polls(machine, gateway, be, monkeypatch):
    be("bo")
    monkeypatch.setenv("SESSION_MEMORY_HUB_POLL", "600")
    gateway.before = failing(CREATE, Failure(500, "ServiceException", "Down"))
    (bo := machine("bo")).share("One")
    with syncing(bo):
        eventually(lambda: gateway.count(CREATE) >= 3)
    assert gateway.count(LIST) == 3


def test_corrections_that_are_past_retention_are_not_fetched(machine, gateway, pass_time):
    ada, bo = machine("ada"), machine("bo")
    ada.share("New", timestamp="99d", supersedes=ada.share("Old", timestamp="100d").id)
    ada.sync()
    pass_time(hours=1)
    keep_five_days(bo)
    assert [calls_of_a_sync(gateway, bo), calls_of_a_sync(gateway, bo)] == [3, 3]


def test_a_server_takes_up_renewed_credentials(machine, hub, gateway, status, monkeypatch, home):
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    (home / ".aws").mkdir()

    def log_in(key):
        (home / "new").write_text(f"[default]\naws_access_key_id={key}\naws_secret_access_key=test\n", "utf-8")
        (home / "new").replace(home / ".aws/credentials")

    gateway.before = lambda request: EXPIRED if request.key == "stale" else None
    with syncing(ada := machine("ada")):
        ada.share("Kept")
        eventually(lambda: "Unable to locate credentials" in status(ada).get("error", ""))
        log_in("stale")
        eventually(lambda: EXPIRED.message in status(ada)["error"])
        log_in("ada")
        eventually(lambda: "error" not in status(ada))
    assert hub.contents() == {"Kept"}


def test_offline_a_sync_says_so_and_records_go_on(agentcore, run):
    offline = agentcore.settings("ada") | {"AWS_ENDPOINT_URL": "http://127.0.0.1:9"}
    run("record", "Decision", "Kept", "--scope", "project", "--project", "atlas", **offline)
    assert "cannot be reached" in run("sync", check=False, **offline).stderr
    assert "cannot be reached" in json.loads(run("status", "--json", **offline).stdout)["hub"]["error"]
    assert run("sync", **agentcore.settings("ada")).stdout == "Pushed 1, pulled 0.\n"


@pytest.mark.parametrize("loss", ["deleted", "damaged"])
def test_a_lost_ledger_comes_back_and_duplicates_nothing(machine, hub, agentcore, loss):
    share_many(ada := machine("ada"), 5)
    ada.sync()
    (ledger,) = cache_folder(ada.workspace).glob("agentcore-*.db")
    ledger.unlink() if loss == "deleted" else ledger.write_bytes(b"no database" * 100)
    result = ada.sync()
    assert (result.pushed, result.pulled, len(hub.records())) == (0, 0, 5)


@pytest.mark.parametrize(("count", "gets"), [(1, 1), (150, 0)])
def test_entries_deleted_by_hand_come_back_by_the_cheaper_way(machine, gateway, pass_time, count, gets):
    share_many(ada := machine("ada"), count)
    ada.sync()
    pass_time(hours=1)
    (bo := machine("bo")).sync()
    shutil.rmtree(bo.workspace / "memories")
    eventually(lambda: not bo.query())
    assert bo.sync().pulled == text_of(bo.workspace, "memories/*").count("[Action] row") == count
    assert gateway.count(GET) == gets


def calls_of_a_sync(gateway, memory):
    gateway.requests.clear()
    memory.sync()
    return len(gateway.requests)


def test_a_quiet_poll_costs_a_call_for_each_namespace_and_all_is_listed_once_a_day(machine, gateway, pass_time):
    share_many(ada := machine("ada"), 450)
    ada.sync()
    pass_time(hours=1)
    bo = machine("bo")
    assert [calls_of_a_sync(gateway, bo), calls_of_a_sync(gateway, bo)] == [2 + 5, 3]
    pass_time(days=1)
    assert [calls_of_a_sync(gateway, bo), calls_of_a_sync(gateway, bo)] == [2 + 5, 3]


def test_between_polls_the_servers_of_a_workspace_only_send(machine, hub, gateway, be, monkeypatch, pass_time):
    be("bo")
    monkeypatch.setenv("SESSION_MEMORY_HUB_POLL", "600")
    bo = machine("bo")
    with (
        hubs.connect(hub.arn, bo.workspace, listen=True) as one,
        hubs.connect(hub.arn, bo.workspace, listen=True) as two,
    ):
        servers = [Exchange(bo, one), Exchange(bo, two)]
        for server in servers:
            server.run()
        gateway.requests.clear()
        bo.share("New")
        for server in servers:
            server.run()
        assert [request.operation for request in gateway.requests] == [CREATE] and not one.wait_for_news(0)
        pass_time(minutes=10)
        assert one.wait_for_news(0)
        for server in servers:
            server.run()
    assert gateway.count(LIST) == 3


@pytest.mark.parametrize("service_does", ["filter", "not stamp", "refuse the filter"])
def test_without_the_filter_every_poll_lists_everything_and_says_so(agentcore, machine, gateway, service_does):
    invalid = Failure(400, "ValidationException", "Not an indexed key")
    gateway.is_faithful = service_does != "not stamp"
    if service_does == "refuse the filter":
        gateway.before = lambda request: invalid if "metadataFilters" in request.values else None
    agentcore.add_member("dee", "developer", ["atlas"])
    agentcore.add_member("eve", "developer", ["atlas"])
    dee, eve = machine("dee"), machine("eve")
    share_many(dee, 150)
    assert dee.sync().pushed == eve.sync().pulled == 150
    dee.share("Later")
    dee.sync()
    result = eve.sync()
    assert result.pulled == 1 and ("lists everything" in (result.notice or "")) == (service_does != "filter")
