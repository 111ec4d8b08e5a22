import json
from dataclasses import replace
from datetime import datetime

import pytest

from session_memory import Memory
from session_memory.domain.event import Event, new_id
from session_memory.sync import hubs
from session_memory.sync.background import syncing
from session_memory.sync.exchange import Exchange, sync_once
from session_memory.sync.postgres import connection
from tests.support import contents, eventually, holders, text_of
from tests.sync.test_policies import insert, visible


def test_the_commands_set_up_a_hub_and_can_be_rerun(cluster, run):
    owner = {"SESSION_MEMORY_HUB": cluster.new_database()}
    assert "hub init" in run("sync", check=False, **owner).stderr
    for _ in range(2):
        run("hub", "init", **owner)
    printed = {run("hub", "add-member", "o.x", "--role", role, **owner).stdout for role in ("reader", "admin")}
    (url,) = "".join(printed).split()
    run("record", "Decision", "For all", "--scope", "org")
    assert run("sync", SESSION_MEMORY_HUB=url).stdout == "Pushed 1, pulled 0.\n" and "ownerpass" not in url
    assert "owner" in run("hub", "add-member", "eve", "--role", "admin", check=False, SESSION_MEMORY_HUB=url).stderr
    run("hub", "remove-member", "o.x", **owner)
    assert run("sync", check=False, SESSION_MEMORY_HUB=url).returncode == 1


def test_events_corrections_and_retractions_travel_with_ids_and_authors(machine):
    ada, bo, cy = map(machine, ("ada", "bo", "cy"))
    old, gone = ada.share("Thursdays\n\0\uffff0", tags="ops", importance=9, session="s"), ada.share("XML")
    ada.sync()
    new = ada.share("Tuesdays", supersedes=old.id, timestamp="2d")
    ada.share("Fridays", supersedes=new.id, timestamp="3d")
    ada.forget(gone.id)
    assert [(each.pushed, each.pulled) for each in (ada.sync(), bo.sync(), cy.sync(), bo.sync(), ada.sync())] == [
        *((3, 0), (0, 5)),
        *[(0, 0)] * 3,
    ]
    assert contents(bo.query()) == ["Fridays"]
    assert replace(bo.read(old.id)[0], source="") == replace(ada.read(old.id)[0], actor="ada", source="")


@pytest.mark.parametrize("written", ["2026-03-15T23:30:00-08:00", "2026-03-16T00:15:00+05:45"])
def test_an_entry_keeps_its_offset_from_utc(machine, new_york, written):
    ada, bo = machine("ada"), machine("bo")
    event = Event(new_id(), datetime.fromisoformat(written), "Context", "Late", scope="project", project="atlas")
    ada.merge([event])
    assert ada.sync().pushed == bo.sync().pulled == 1
    assert bo.read(event.id)[0].timestamp.isoformat() == written


def test_entries_of_one_second_keep_their_order(machine):
    ada, bo = machine("ada"), machine("bo")
    steps = [f"Step {number}" for number in range(120)]
    ada.record_many([{"category": "Action", "content": step, "scope": "project", "project": "atlas"} for step in steps])
    ada.sync(), bo.sync()
    with bo.view() as view:
        assert contents(view.stored.journal()) == steps


def test_the_longest_entry_in_any_script_arrives_whole(machine):
    ada, bo = machine("ada"), machine("bo")
    event = ada.share('步骤 🙂\0 \n"x' * 11_111, cues=["手册"])
    ada.sync(), bo.sync()
    assert len(event.content) == 99_999 and bo.read(event.id)[0].content == event.content


@pytest.mark.parametrize("details", ["{}", '{"utcOffset": 1440}', '{"utcOffset": "x"}', '{"utcOffset": 0.5}'])
def test_a_row_without_a_usable_offset_is_in_local_time(urls, sql, workspace, new_york, details):
    id = insert(sql("root"), actor="root", scope="org", at="2026-03-16T03:30Z", details=details)
    with hubs.connect(urls["bo"], workspace) as bo:
        assert [each.timestamp.isoformat() for each in bo.fetch([id])] == ["2026-03-15T23:30:00-04:00"]


def test_private_events_stay_unless_asked_and_then_reach_only_their_author(machine, hub, monkeypatch):
    ada, laptop, bo, owner = map(machine, ("ada", "ada", "bo", None))
    draft = ada.record("Context", "Draft")
    ada.share("Published", supersedes=draft.id)
    ada.record("Context", "Diary")
    ada.save_session(messages=[{"role": "user", "content": "Chat"}])
    assert ada.sync().refused == {} and hub.contents() == {"Published"}
    monkeypatch.setenv("SESSION_MEMORY_HUB_PRIVATE", "1")
    for each in (ada, laptop, bo, owner):
        each.sync()
    assert sorted(contents(laptop.query())) == ["Diary", "Published", "user: Chat"]
    assert contents(bo.query()) == contents(owner.query()) == ["Published"]


def test_captured_text_stays_home_even_when_private_events_travel(machine, hub, monkeypatch):
    monkeypatch.setenv("SESSION_MEMORY_HUB_PRIVATE", "1")
    ada, laptop = machine("ada"), machine("ada")
    turns = [Event(new_id(), datetime.now().astimezone(), "Turn", text, kind="turn", captured=True) for text in "ab"]
    ada.merge(turns)
    ada.update(turns[0].id, cues=["what was said"])
    ada.forget(turns[1].id, reason="why it went")
    ada.record("Context", "Diary")
    assert ada.sync().refused == {} and hub.contents() == {"Diary"}
    monkeypatch.setenv("SESSION_MEMORY_SHARE_CAPTURED", "on")
    ada.sync()
    laptop.sync()
    assert laptop.read(turns[0].id)[0].source.startswith("captured/")


def test_open_work_is_closed_on_every_machine(machine):
    ada, bo = machine("ada"), machine("bo")
    task = ada.share("Backfill March", status="open")
    ada.sync()
    bo.sync()
    assert contents(bo.context().open) == ["Backfill March"]
    ada.update(task.id, status="done")
    ada.sync()
    bo.sync()
    assert not bo.context().open


def test_a_purge_erases_the_text_on_the_hub_and_on_every_machine(machine, hub, tmp_path):
    ada, bo, late = map(machine, ("ada", "bo", "bo"))
    event = ada.share("The client is zanzibarquartz")
    ada.sync()
    bo.sync()
    ada.forget(event.id, reason="zanzibarquartz asked")
    ada.sync()
    bo.index()
    ada.purge(event.id)
    for each in (ada, bo, late, bo, ada):
        assert each.sync().refused == {}
    assert holders(tmp_path, "zanzibarquartz") == [] and "zanzibarquartz" not in hub.everything()


def test_a_refused_entry_is_reported_and_blocks_nothing(hub, memory, run):
    refused = memory.record("Decision", "For all", scope="org")
    memory.record("Decision", "For atlas", scope="project", project="atlas")
    bo = hub.settings("bo")
    done = run("sync", check=False, **bo)
    assert done.returncode == 1 and f"{refused.id}: scope: only an admin" in done.stderr
    assert hub.contents() == {"For atlas"} and refused.id in run("sync", **bo).stdout
    assert list(json.loads(run("status", "--json", **bo).stdout)["hub"]["refused"]) == [refused.id]


def test_a_transaction_that_commits_late_is_not_skipped(urls, machine, sql):
    bo, slow, shared = machine("bo"), sql("ada"), {"actor": "ada", "scope": "project", "project": "atlas"}
    with hubs.connect(urls["bo"], bo.workspace) as remote:
        exchange = Exchange(bo, remote)
        with slow.transaction():
            insert(slow, content="Slow", **shared)
            insert(sql("ada"), content="Fast", **shared)
            exchange.run()
            assert contents(bo.query()) == ["Fast"]
        exchange.run()
    assert sorted(contents(bo.query())) == ["Fast", "Slow"]


def test_joining_a_project_brings_its_history_to_a_running_server(hub, be, machine):
    (ada := machine("ada")).share("History")
    ada.sync()
    be("cy")
    with syncing(cy := machine("cy")):
        eventually(lambda: "lagSeconds" in cy.status()["hub"])
        assert cy.query() == []
        hub.add_member("cy", "developer", ["atlas"])
        eventually(lambda: contents(cy.query()) == ["History"])


def test_running_servers_stay_in_step_by_themselves(be, machine):
    be("ada")
    with syncing(desk := machine("ada")), syncing(laptop := machine("ada")):
        event = desk.share("Thursdays")
        eventually(laptop.query)
        laptop.share("Tuesdays", supersedes=event.id)
        eventually(lambda: contents(desk.query()) == ["Tuesdays"])


def test_who_has_left_a_project_does_not_send_it_again(hub, machine):
    (ada := machine("ada")).share("Mine")
    ada.sync()
    hub.add_member("ada", "developer", ["beta"])
    (bo := machine("bo")).share("Later")
    bo.sync()
    result = ada.sync()
    assert (result.pushed, result.pulled, result.refused) == (0, 0, {})


def test_pruned_days_are_not_pulled_again(machine):
    ada, mover, deleter = map(machine, ("ada", "bo", "bo"))
    ada.share("Old", timestamp="20d")
    ada.sync()
    for each, how in ((mover, "move"), (deleter, "delete")):
        assert each.sync().pulled == 1
        (each.workspace / ".memory-config.json").write_text(json.dumps({"retentionDays": 5, "prune": how}), "utf-8")
        assert each.prune() and each.sync().pulled == 0 and text_of(each.workspace, "memories/*") == ""


def test_a_hub_that_is_down_costs_no_write_and_shows_no_password(cluster, urls, machine, monkeypatch):
    monkeypatch.setenv("SESSION_MEMORY_HUB", urls["ada"])
    with syncing(ada := machine("ada")), syncing(laptop := machine("ada")):
        ada.share("Before")
        eventually(laptop.query)
        cluster.crash()
        try:
            ada.share("During")
            status = eventually(lambda: "error" in (hub := ada.status()["hub"]) and hub)
        finally:
            cluster.start()
        assert connection.parameters(urls["ada"])["password"] not in str(status) and "lagSeconds" in status
        eventually(lambda: len(laptop.query()) == 2 and "error" not in ada.status()["hub"])


def test_a_malformed_url_is_not_repeated(run):
    for url in ("postgresql://u:hunter2%zz@[bad/x", "hunter2"):
        done = run("sync", check=False, SESSION_MEMORY_HUB=url)
        assert done.returncode == 1 and "hunter2" not in done.stderr


def test_machines_converge_after_the_hub_and_a_sync_are_killed_midway(cluster, urls, machine, sql, start, workspace):
    ada, count = machine("ada"), 8_000
    event = {"category": "Action", "scope": "project", "project": "atlas"}
    for batch in range(count // 1_000):
        ada.record_many([event | {"content": f"row {batch}-{n} " + "x" * 400} for n in range(1_000)])
    owner = sql(None)
    pushing = start("sync", "--workspace", ada.workspace, SESSION_MEMORY_HUB=urls["ada"])
    eventually(lambda: owner.execute("SELECT FROM session_memory.entries LIMIT 1").rowcount)
    cluster.crash()
    cluster.start()
    assert pushing.wait() == 1 and 0 < ada.sync().pushed < count

    pulling = start("sync", SESSION_MEMORY_HUB=urls["bo"])
    eventually(lambda: text_of(workspace, "memories/*"))
    pulling.kill()
    pulling.wait()
    with Memory(workspace, background=False) as bo:
        assert 0 < sync_once(bo, urls["bo"]).pulled < count
        assert bo.status()["events"] == text_of(workspace, "memories/*").count("- [Action] row") == count
    assert len(visible(sql(None))) == count


def test_two_servers_on_one_hub_accept_the_same_tokens(urls, run, serve, tmp_path):
    hub = {"SESSION_MEMORY_HUB": urls[None], "SESSION_MEMORY_HUB_PRIVATE": "1"}
    dee, eve = (run("token", "add", name, "--role", "developer", **hub).stdout.strip() for name in ("dee", "eve"))
    first, second = serve(**hub), serve("--workspace", tmp_path / "second", HOME=str(tmp_path / "other"), **hub)
    first.call(dee, "memory_record", category="Action", content="Mine")
    (event,) = eventually(lambda: second.call(dee, "memory_query")["events"])
    assert (event["content"], event["actor"]) == ("Mine", "dee") and second.call(eve, "memory_query")["events"] == []
    run("token", "revoke", "dee", **hub)
    assert first.post(dee).status_code == second.post(dee).status_code == 401
