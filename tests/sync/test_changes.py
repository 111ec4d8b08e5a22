"""Corrections, retractions and purges leave every machine with the same memory."""

import pytest

from session_memory import AccessError
from session_memory.domain.access import Member
from session_memory.sync import hubs
from tests.support import contents, holders
from tests.sync.test_policies import insert, visible
from tests.team.test_access import as_member


def agreed(*machines):
    for each in machines * 2:
        assert each.sync().refused == {}
    (found,) = {tuple(sorted(contents(each.query()))) for each in machines}
    return list(found)


def test_a_purge_reaches_later_summaries_on_the_hub_but_no_earlier_one(machine, sql, monkeypatch):
    monkeypatch.setenv("SESSION_MEMORY_SHARED_PROJECTS", "atlas")
    ada, eve, squatted = machine("ada"), sql("bo"), "3fa9c1d27b4e"
    event = ada.share("Lives at 5 Elm Street", timestamp="1h")
    moved = f"- Moved [{event.id},\n  7k2m9x4qbd0e]"
    ada.save_session(f"Lives at 5 Elm Street, we heard\n{moved}\n- Fixed [{squatted}]", project="atlas")
    ada.sync()
    ada.purge(event.id)
    ada.sync()
    bo = {"actor": "bo", "scope": "project", "project": "atlas"}
    insert(eve, id=squatted, **bo)
    insert(eve, kind="retraction", retracts=[squatted], purged=True, **bo)
    assert f"[purged], we heard\n[purged]\n- Fixed [{squatted}]" in visible(sql(None))


@pytest.mark.parametrize("writer", ["ada", "bo"])
def test_a_purge_takes_its_words_out_of_a_summary_on_the_hub(machine, hub, monkeypatch, writer):
    monkeypatch.setenv("SESSION_MEMORY_SHARED_PROJECTS", "atlas")
    ada, other = machine("ada"), machine(writer)
    event = ada.share("Lives at 5 Elm Street", timestamp="1h")
    agreed(ada, other)
    other.save_session(f"Lives at 5 Elm Street, we heard\n- Moved [{event.id}]\n- Fixed the gate", project="atlas")
    agreed(other, ada)
    ada.purge(event.id)
    ada.sync()
    assert "Elm" not in hub.everything() and "Moved" not in hub.everything()
    (late := machine("bo")).sync()
    (summary,) = contents(late.query())
    assert summary.startswith("[purged], we heard") and summary.endswith("- Fixed the gate")


@pytest.mark.parametrize("summary", ["written", "digest"])
def test_a_purge_takes_a_line_that_cites_it_out_of_a_summary_on_the_hub(machine, hub, monkeypatch, tmp_path, summary):
    monkeypatch.setenv("SESSION_MEMORY_HUB_PRIVATE", "1")
    ada = machine("ada")
    event, _ = (ada.record("Decision", text, project="atlas") for text in ("Lives at 5 Elm Street", "Fixed the gate"))
    ada.save_session(f"- Moved to Elm Street [{event.id}]\n- Fixed the gate" if summary == "written" else None)
    ada.sync()
    assert sum("Elm" in each for each in hub.contents()) == 2
    ada.purge(event.id)
    ada.sync(), machine("ada").sync()
    assert "Elm" not in hub.everything() and holders(tmp_path, "Elm Street") == []
    assert sum("Fixed the gate" in each for each in hub.contents()) == 2


@pytest.mark.parametrize("line", ["Lives at 5 Elm Street, we heard", "- Moved to Elm Street [{id}]"])
def test_a_summary_that_the_purger_had_not_fetched_yet_is_cleared_too(machine, hub, monkeypatch, tmp_path, line):
    monkeypatch.setenv("SESSION_MEMORY_SHARED_PROJECTS", "atlas")
    ada, bo = machine("ada"), machine("bo")
    event = ada.share("Lives at 5 Elm Street", timestamp="1h")
    agreed(ada, bo)
    bo.save_session(f"{line.format(id=event.id)}\n- Fixed the gate", project="atlas")
    bo.sync()
    ada.purge(event.id)
    ada.sync(), bo.sync(), ada.sync()
    assert all(contents(each.query())[0].endswith("Fixed the gate") for each in (ada, bo))
    assert "Elm" not in hub.everything()
    assert holders(tmp_path, "Elm Street") == [] and [ada.sync().pulled, bo.sync().pulled] == [0, 0]


def test_a_summary_that_was_shortened_by_hand_stays_whole_on_the_hub(machine, hub, monkeypatch):
    monkeypatch.setenv("SESSION_MEMORY_SHARED_PROJECTS", "atlas")
    ada = machine("ada")
    kept, purged = ada.share("Kept"), ada.share("Purge this one")
    ada.save_session(f"Done\n- Struck out [{kept.id}]", project="atlas")
    ada.sync()
    (day,) = ada.workspace.glob("memories/*")
    day.write_text(day.read_text("utf-8").replace(f"Struck out [{kept.id}]", "x"), "utf-8")
    ada.purge(purged.id)
    assert ada.sync().refused == {} and "Struck out" in hub.everything()


def test_a_purge_that_the_hub_refuses_holds_only_at_home(machine, hub, monkeypatch):
    monkeypatch.setenv("SESSION_MEMORY_SHARED_PROJECTS", "atlas")
    ada, bo = machine("ada"), machine("bo")
    event = ada.share("Lives at 5 Elm Street", timestamp="1h")
    ada.save_session("Lives at 5 Elm Street, we heard", project="atlas")
    agreed(ada, bo)
    bo.purge(event.id)
    assert list(bo.sync().refused.values()) == ["only its author or an admin may correct or forget an event"]
    assert hub.contents() == {"Lives at 5 Elm Street", "Lives at 5 Elm Street, we heard"}


def test_a_wider_correction_keeps_replacing_after_it_is_purged(machine):
    ada, lead = machine("ada"), machine("lead")
    old = ada.share("Old")
    agreed(ada, lead)
    new = lead.record("Context", "For all", scope="org", supersedes=old.id)
    assert agreed(lead, ada) == ["For all"]
    lead.purge(new.id)
    assert agreed(lead, ada, machine("bo")) == []


def test_a_team_server_passes_on_what_its_members_share(machine):
    server, bo = machine(None), machine("bo")
    as_member(server, "ada").record("Context", "For atlas", scope="project", project="atlas")
    as_member(server, "ada").record("Context", "Diary")
    assert server.sync().refused == {} and bo.sync().pulled == 1
    assert [(hit.event.content, hit.event.actor) for hit in bo.query()] == [("For atlas", "ada")]


@pytest.mark.parametrize("change", ["correct", "forget", "purge"])
def test_a_laptops_change_to_a_private_event_reaches_the_servers(urls, machine, monkeypatch, change):
    monkeypatch.setenv("SESSION_MEMORY_HUB_PRIVATE", "1")
    server, laptop = machine(None), machine("ada")
    event = as_member(server, "ada").record("Context", "Old")
    assert agreed(server, laptop) == ["Old"]
    if change == "correct":
        laptop.record("Context", "New", supersedes=laptop.record("Context", "Next", supersedes=event.id).id)
    else:
        monkeypatch.delenv("SESSION_MEMORY_HUB_PRIVATE")
        getattr(laptop, change)(event.id)
    assert agreed(laptop, server) == (["New"] if change == "correct" else [])


def test_an_admins_correction_of_the_owners_event_reaches_every_server(urls, machine, monkeypatch):
    monkeypatch.setenv("SESSION_MEMORY_HUB_PRIVATE", "1")
    first, second = machine(None), machine(None)
    event = first.record("Context", "Old")
    agreed(first, second)
    as_member(first, "root").record("Context", "New", supersedes=event.id, scope="org")
    assert agreed(first, second) == ["New"]


def test_after_a_restore_a_correction_waits_for_its_target(machine, hub):
    bo, lead = machine("bo"), machine("lead")
    event = bo.share("Old")
    agreed(bo, lead)
    lead.share("New", supersedes=event.id)
    agreed(lead, bo)
    hub.lose_everything(bo, lead)
    assert agreed(lead, bo, machine("ada")) == ["New"]


@pytest.mark.parametrize("how", ["forget", "purge"])
def test_a_correction_that_is_taken_back_before_it_is_sent_still_replaces(machine, hub, how):
    ada, bo = machine("ada"), machine("bo")
    event = ada.share("Old")
    agreed(ada, bo)
    getattr(ada, how)(ada.share("Never sent", supersedes=event.id).id)
    assert agreed(ada, bo) == [] and "Never sent" not in hub.everything()


def test_with_a_hub_a_shared_event_takes_no_private_correction(machine, be):
    be("ada")
    event = (ada := machine("ada")).share("Old")
    with pytest.raises(AccessError, match="must reach everyone"):
        ada.record("Context", "New", supersedes=event.id, scope="user")


def test_a_members_new_role_also_binds_their_token(urls):
    admin = hubs.admin(urls[None])
    tokens = admin.tokens()
    token = tokens.add(Member.of("ada", "developer", ["atlas"]))
    admin.add_member(Member.of("ada", "reader"))
    assert (tokens.verify(token).role, tokens.verify(token).projects) == ("reader", frozenset())


def test_an_entry_keeps_its_offset_on_a_machine_in_another_zone(machine, set_zone):
    ada, bo = machine("ada"), machine("bo")
    set_zone("Asia/Kolkata")
    event = ada.share("Shipped")
    ada.sync()
    set_zone("America/New_York")
    bo.sync()
    assert bo.read(event.id)[0].timestamp.isoformat() == event.timestamp.isoformat()
    assert event.timestamp.isoformat().endswith("+05:30")
