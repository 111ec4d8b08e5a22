"""Cues and amendments leave every machine with the same memory."""

import contextlib
import json
from datetime import timedelta

import pytest
from freezegun import freeze_time

from session_memory.domain.times import now
from session_memory.sync import hubs
from session_memory.sync.exchange import Exchange
from tests.support import contents, holders, text_of, words
from tests.sync.test_changes import agreed
from tests.team.test_access import as_member


@pytest.fixture(params=["connecting anew", "staying connected"])
def either_way(request, machine, hub):
    """Like `machine`, but in turn with a connection for each sync and with one that stays open."""
    with contextlib.ExitStack() as stack:

        def either_way(name):
            memory = machine(name)
            if request.param == "staying connected":
                with hub.as_member(name) as url:
                    memory.sync = Exchange(memory, stack.enter_context(hubs.connect(url, memory.workspace))).run
            return memory

        yield either_way


def keep_five_days(memory):
    (memory.workspace / ".memory-config.json").write_text(json.dumps({"retentionDays": 5, "prune": "delete"}), "utf-8")


def test_cues_and_amendments_travel_after_what_they_name(machine):
    ada, bo, cy = map(machine, ("ada", "bo", "cy"))
    old = ada.share("Thursdays", cues=["release day"])
    new = ada.share("Tuesdays", cues=["shipping"])
    with freeze_time(now() - timedelta(hours=1)):  # a slow clock puts the amendments first in the journal
        ada.update(old.id, superseded_by=new.id)
        ada.update(new.id, tags=["ops"], importance=9, cues=["rollout"])
    assert [(each.pushed, each.pulled) for each in (ada.sync(), bo.sync(), cy.sync())] == [(4, 0), (0, 4), (0, 0)]
    was, holds = bo.read(old.id)[0], bo.read(new.id)[0]
    assert (was.cues, was.superseded_by) == (("release day",), new.id)
    assert (holds.tags, holds.importance, holds.cues) == (("ops",), 9, ("rollout",))
    assert words(bo, "rollout") == ["Tuesdays"]


def test_two_machines_that_amend_one_event_offline_merge_field_by_field(machine):
    ada, lead = machine("ada"), machine("lead")
    event = ada.share("Deploy")
    agreed(ada, lead)
    ada.update(event.id, importance=2)
    ada.update(event.id, tags=["second"])
    with freeze_time(now() + timedelta(minutes=5)):  # later, but with the lower counter for the tags
        lead.update(event.id, tags=["first"], importance=8, cues=["shipping"])
    agreed(ada, lead)
    for each in (ada, lead):
        (found,) = each.read(event.id)
        assert (found.tags, found.importance, found.cues) == (("second",), 8, ("shipping",))


def test_links_that_merge_into_a_loop_lose_the_later_one_everywhere(machine):
    ada, lead = machine("ada"), machine("lead")
    oak, elm = ada.share("Oak"), ada.share("Elm")
    agreed(ada, lead)
    ada.update(oak.id, superseded_by=elm.id)
    with freeze_time(now() + timedelta(minutes=5)):
        lead.update(elm.id, superseded_by=oak.id)
    assert agreed(lead, ada, machine("bo")) == ["Elm"]


def test_forget_restore_and_forget_again(either_way):
    ada, lead = either_way("ada"), either_way("lead")
    event = ada.share("Deploy")
    agreed(ada, lead)
    for restorer in (ada, lead):
        ada.forget(event.id)
        assert agreed(ada, lead) == []
        restorer.update(event.id, restore=True)
        assert agreed(ada, lead) == ["Deploy"]
    ada.forget(event.id)
    ada.update(event.id, restore=True, importance=9)
    ada.forget(event.id)
    assert agreed(ada, lead) == []
    lead.update(event.id, restore=True)
    for each in (lead, ada, lead):
        each.sync()
    assert lead.read(event.id)[0].importance == 9


def test_an_event_that_was_forgotten_before_it_was_sent_stays_home_until_it_is_restored(either_way, hub):
    ada, bo = either_way("ada"), either_way("bo")
    event = ada.share("Deploy", cues=["quokka"])
    ada.update(event.id, tags=["wombat"])
    ada.forget(event.id)
    assert agreed(ada, bo) == [] and hub.everything() == "[]"
    ada.update(event.id, restore=True)
    assert agreed(ada, bo) == ["Deploy"]
    assert [(each.cues, each.tags) for each in bo.read(event.id)] == [(("quokka",), ("wombat",))]


@pytest.mark.parametrize("restorer", ["ada", "lead"])
@pytest.mark.parametrize("link", ["correction", "amendment"])
def test_a_stub_gets_its_text_once_it_is_restored(either_way, hub, link, restorer):
    machines = {name: either_way(name) for name in ("ada", "lead", "bo")}
    ada, bo = machines["ada"], machines["bo"]
    old = ada.share("Old")
    agreed(*machines.values())
    new = ada.share("New", tags="wombat", cues=["quokka"], supersedes=old.id if link == "correction" else None)
    if link == "amendment":
        ada.update(old.id, superseded_by=new.id)
    ada.forget(new.id)
    assert agreed(*machines.values()) == []
    assert not any(word in hub.everything() for word in ("New", "wombat", "quokka"))

    machines[restorer].update(new.id, restore=True)
    machines[restorer].sync()
    assert agreed(*machines.values(), either_way("rea")) == ["New"]
    assert [(each.cues, each.tags) for each in bo.read(new.id)] == [(("quokka",), ("wombat",))]
    ada.forget(new.id)
    assert agreed(*machines.values()) == []


def test_a_successor_that_was_purged_before_it_was_sent_still_replaces(either_way, hub):
    ada, bo = either_way("ada"), either_way("bo")
    old, new = ada.share("Old"), ada.share("quokka")
    ada.update(old.id, superseded_by=new.id)
    ada.purge(new.id)
    assert agreed(ada, bo) == [] and "quokka" not in hub.everything()


def test_an_event_can_be_restored_after_its_correction_was_purged(machine):
    ada, lead = machine("ada"), machine("lead")
    old = ada.share("Old")
    agreed(ada, lead)
    new = lead.share("New", supersedes=old.id)
    agreed(lead, ada)
    lead.purge(new.id)
    assert agreed(lead, ada) == []
    ada.update(old.id, restore=True)
    assert agreed(ada, lead, machine("bo")) == ["Old"]


def test_a_purge_erases_cues_and_amendments_everywhere_also_one_that_comes_late(machine, hub, tmp_path):
    ada, lead, bo = map(machine, ("ada", "lead", "bo"))
    event = ada.share("Deploy", cues=["quokka one"])
    ada.update(event.id, cues=["quokka two"])
    agreed(ada, lead, bo)
    lead.update(event.id, tags=["quokka-three"])
    with lead.view() as view:
        late = [entry for entry in view.stored.journal() if entry.kind == "amendment"]
    ada.purge(event.id)
    assert agreed(ada, lead, bo) == [] and "quokka" not in hub.everything()
    assert bo.merge(late).added == 0 and holders(tmp_path, "quokka") == []


def test_private_amendments_stay_unless_asked_but_reach_whoever_holds_the_event(machine, hub, monkeypatch):
    ada, laptop = machine("ada"), machine("ada")
    event = ada.record("Context", "Diary")
    ada.update(event.id, tags=["wombat"])
    assert ada.sync().pushed == 0
    monkeypatch.setenv("SESSION_MEMORY_HUB_PRIVATE", "1")
    agreed(ada, laptop)
    ada.update(event.id, importance=9)
    ada.sync()

    monkeypatch.delenv("SESSION_MEMORY_HUB_PRIVATE")
    laptop.update(event.id, cues=["quokka"])
    laptop.forget(event.id)
    assert agreed(laptop, ada) == []
    laptop.update(event.id, restore=True)
    assert agreed(laptop, ada) == ["Diary"] and "quokka" not in hub.everything()
    assert [(each.tags, each.importance) for each in laptop.read(event.id)] == [(("wombat",), 9)]
    assert machine("ada").sync().pulled == 0


def test_a_laptops_private_successor_reaches_the_server_that_holds_the_old_event(urls, either_way, monkeypatch):
    monkeypatch.setenv("SESSION_MEMORY_HUB_PRIVATE", "1")
    server, laptop = either_way(None), either_way("ada")
    old = as_member(server, "ada").record("Context", "Old")
    new = laptop.record("Context", "New")
    for each in (server, laptop, server):
        each.sync()
    monkeypatch.setenv("SESSION_MEMORY_HUB", "postgresql://127.0.0.1/unused")
    laptop.update(old.id, superseded_by=new.id)
    assert agreed(laptop, server) == ["New"]


def test_an_admin_on_a_server_restores_a_private_event_for_its_author(urls, machine, monkeypatch):
    monkeypatch.setenv("SESSION_MEMORY_HUB_PRIVATE", "1")
    server, laptop = machine(None), machine("ada")
    event = as_member(server, "ada").record("Context", "Diary")
    agreed(server, laptop)
    as_member(server, "root").forget(event.id)
    assert agreed(server, laptop) == []
    as_member(server, "root").update(event.id, restore=True)
    assert agreed(server, laptop) == ["Diary"]


def test_an_amendment_that_the_hub_refuses_is_reported_and_holds_only_at_home(machine):
    ada, bo = machine("ada"), machine("bo")
    event = ada.share("Deploy")
    agreed(ada, bo)
    bo.update(event.id, importance=1)
    assert list(bo.sync().refused.values()) == ["only its author or an admin may correct or forget an event"]
    assert ada.sync().pulled == 0


def test_only_an_admin_restores_for_others_what_an_admin_forgot(machine):
    ada, lead = machine("ada"), machine("lead")
    event = ada.share("Deploy")
    agreed(ada, lead)
    lead.forget(event.id)
    agreed(lead, ada)
    ada.update(event.id, restore=True)
    assert list(ada.sync().refused.values()) == ["restore: only an admin may restore what an admin forgot"]
    assert lead.sync().pulled == 0


def test_a_restore_leaves_out_what_it_undid_only_at_home(machine):
    ada, bo = machine("ada"), machine("bo")
    event = ada.share("Deploy")
    agreed(ada, bo)
    ada.record("Context", "A private doubt", supersedes=event.id, scope="user")
    ada.forget(event.id)
    ada.sync()
    ada.update(event.id, restore=True)
    assert ada.sync().refused == bo.sync().refused == {}
    assert contents(bo.query()) == ["Deploy"]


def test_after_the_hub_lost_its_rows_an_amendment_waits_for_its_target(machine, hub):
    ada, lead, bo = map(machine, ("ada", "lead", "bo"))
    event = ada.share("Deploy")
    agreed(ada, lead)
    lead.update(event.id, importance=9)
    agreed(lead, ada)
    hub.lose_everything(ada, lead)
    agreed(lead, ada, bo)
    assert bo.read(event.id)[0].importance == 9


def test_with_retention_amendments_and_successors_go_where_their_event_goes(either_way):
    ada, bo = either_way("ada"), either_way("bo")
    keep_five_days(bo)
    expired = ada.share("Expired", timestamp="20d")
    successor = ada.share("Successor", timestamp="20d")
    kept, replaced = ada.share("Kept"), ada.share("Replaced")
    ada.update([expired.id, successor.id], tags=["wombat"])
    with freeze_time(now() - timedelta(days=20)):
        ada.update(kept.id, importance=9)
    ada.sync()
    assert bo.sync().pulled == 3 and "wombat" not in text_of(bo.workspace)
    assert bo.read(kept.id)[0].importance == 9

    ada.update(replaced.id, superseded_by=successor.id)
    ada.sync()
    assert bo.sync().pulled == 3 and sorted(contents(bo.query())) == ["Kept", "Successor"]
    assert bo.read(successor.id)[0].tags == ("wombat",)
    bo.prune()
    assert bo.sync().pulled == 0
