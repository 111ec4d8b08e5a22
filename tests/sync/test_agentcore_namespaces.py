"""The namespace alone says who an entry is for, and what it may change. Other tools write there too."""

import json
from dataclasses import replace

import pytest

from session_memory.domain.amendment import Amendment
from session_memory.domain.event import Event, new_id
from session_memory.domain.times import now
from session_memory.sync.agentcore import mapping
from session_memory.sync.agentcore.namespaces import segment
from session_memory.system.settings import cache_folder
from tests.support import contents, holders
from tests.sync.test_changes import agreed

SHARED, ATLAS, BETA, ADA = (f"/org/acme/{each}/" for each in ("shared", "project/atlas", "project/beta", "user/ada"))


@pytest.fixture
def hub(agentcore):
    return agentcore


def forge(hub, namespace, content="Forged", **fields):
    """Write an entry by hand, as anyone can who may write to the namespace."""
    event = replace(Event(new_id(), now(), "Context", content, actor="bo"), **fields)
    for draft in mapping.drafts_of(event, namespace, 1)[1]:
        hub.put(namespace, draft.text, **draft.metadata)
    return event


def change(hub, namespace, target, how, actor):
    retraction = {"kind": "retraction", "retracts": (target,)}
    amendment = {"kind": "amendment", "cites": (target,), "extra": Amendment(target, 1, {"importance": 1}).stored()}
    fields = {
        "correct": {"supersedes": (target,)},
        "forget": retraction,
        "purge": retraction | {"purged": True},
        "amend": amendment,
        "amend in disguise": amendment | {"kind": " amendment "},
    }
    forge(hub, namespace, actor=actor, **fields[how])


def is_untouched(memory, event):
    return [hit.event.importance for hit in memory.query() if hit.event.id == event.id] == [5]


@pytest.mark.parametrize(
    ("name", "spelt"),
    [
        ("ada@example.com", "ada-at-example-com"),
        ("globex/api", "globex-api"),
        ("a b*:c", "a-b--c"),
        ("Plain_name-1", "Plain_name-1"),
        ("商店", "---61f96c6aac6a"),
        ("银行", "---920e88c5a602"),
    ],
)
def test_how_a_name_is_spelt_in_a_namespace(name, spelt):
    assert segment(name) == spelt


def test_a_record_of_the_first_form_still_reads(hub, machine):
    text = 'Deploy\non Tuesdays\n{"actor": "ada", "category": "Decision", "timestamp": "2026-03-15T23:30:00-08:00"}'
    digest = "45baf6bbc82fc417314d47bab6ca75a3845e36fb50d3a2ed991254dbe07da7eb"
    hub.put(SHARED, text, entry="7k2m9x4qbd0e", part="1", parts="1", digest=digest, order="1")
    (bo := machine("bo")).sync()
    (event,) = bo.read("7k2m9x4qbd0e")
    assert (event.content, event.category, event.actor, event.scope) == (
        "Deploy\non Tuesdays",
        "Decision",
        "ada",
        "org",
    )


def test_each_scope_has_its_namespace_and_true_names_come_back(hub, machine, monkeypatch):
    monkeypatch.setenv("SESSION_MEMORY_HUB_PRIVATE", "1")
    hub.add_member("eve@example.com", "admin", ["globex/api", "商店"])
    eve, laptop = machine("eve@example.com"), machine("eve@example.com")
    places = [("user", None), ("org", None), ("project", "globex/api"), ("project", "商店")]
    events = [eve.record("Context", str(each), scope=each[0], project=each[1]) for each in places]
    eve.sync(), laptop.sync()
    assert {record["namespaces"][0] for record in hub.records()} == {
        "/org/acme/user/eve-at-example-com/",
        "/org/acme/shared/",
        "/org/acme/project/globex-api/",
        "/org/acme/project/---61f96c6aac6a/",
    }
    found = laptop.read([event.id for event in events])
    assert [(each.scope, each.project) for each in found] == places
    assert {each.actor for each in found} == {"eve@example.com"}


def test_an_entry_has_the_scope_of_its_namespace_whatever_it_claims(hub, machine, monkeypatch):
    monkeypatch.setattr(mapping, "_HOME_ONLY", ("id", "content"))
    claims = [{"scope": "org"}, {"scope": "user"}, {"scope": "project", "project": "beta"}]
    events = [forge(hub, ATLAS, **claim) for claim in claims]
    (ada := machine("ada")).sync()
    assert [(each.scope, each.project) for each in ada.read([each.id for each in events])] == [("project", "atlas")] * 3


@pytest.mark.parametrize("how", ["correct", "forget", "purge", "amend", "amend in disguise"])
def test_a_link_counts_inside_its_namespace_and_not_across(hub, machine, monkeypatch, how):
    monkeypatch.setenv("SESSION_MEMORY_HUB_PRIVATE", "1")
    ada, root = machine("ada"), machine("root")
    notice = root.record("Context", "Notice", scope="org")
    other = ada.record("Context", "Other project", scope="project", project="beta")
    private, inside = ada.record("Context", "Diary"), ada.share("Inside")
    agreed(root), agreed(ada)
    monkeypatch.delenv("SESSION_MEMORY_HUB_PRIVATE")
    unsent = ada.record("Context", "Never sent")
    for target in (notice, other, private, unsent, inside):
        # Anyone can claim her name. That lets only a correction hide what is private, as hers would.
        change(hub, ATLAS, target.id, how, "bo" if how == "correct" else "ada")

    ada.sync()
    assert is_untouched(ada, unsent)
    monkeypatch.setenv("SESSION_MEMORY_HUB_PRIVATE", "1")
    for each in (ada, machine("ada")):
        each.sync()
        assert [is_untouched(each, event) for event in (notice, other, private, inside)] == [True, True, True, False]
    assert {"Notice", "Other project", "Diary"} <= hub.contents()


def test_a_copy_in_another_namespace_does_not_let_one_purge_the_original(hub, machine):
    ada, root = machine("ada"), machine("root")
    notice = root.record("Context", "Notice", scope="org")
    agreed(root, ada)
    forge(hub, ATLAS, id=notice.id)
    change(hub, ATLAS, notice.id, "purge", "bo")
    assert agreed(ada, machine("lead"), root) == ["Notice"] and len(hub.records(SHARED)) == 1


def test_records_that_hold_no_valid_entry_block_nothing(hub, machine, be):
    forge(hub, ATLAS, actor="user:ada")
    forge(hub, ATLAS, actor=None)
    forge(hub, ATLAS, category="No]\n## category")
    forge(hub, ATLAS, id="not-an-id")
    forge(hub, ADA, actor="Ada")
    hub.put(ATLAS, "Text\n{}", entry=new_id(), part="1", parts="1", digest="wrong")
    hub.put(ATLAS, "Text", entry=new_id(), part="x", parts="999999999999999999999", digest="wrong")
    hub.put(ADA, "Text\n[", sessionMemory="member", order="9" * 18)
    forge(hub, ATLAS, "Sound")
    (ada := machine("ada")).sync()
    be("ada")
    assert contents(ada.query()) == ["Sound"] and ada.status()["hub"]["incomplete"] == 7


@pytest.mark.parametrize("memory_type", ["style", "architecture", "bugfix", "api_pattern", "preference", "general"])
def test_another_tools_record_is_read_in_with_its_type_as_a_tag(hub, machine, memory_type):
    hub.put(ATLAS, "Use Zod", memory_type=memory_type, actorId="cy-at-example-com", scope="org", project="beta")
    ada, bo = machine("ada"), machine("bo")
    assert agreed(ada, bo) == ["Use Zod"] and len(hub.records()) == 1
    (event,) = [hit.event for hit in ada.query(tags=memory_type)]
    assert (event.scope, event.project, event.actor) == ("project", "atlas", "cy-at-example-com")
    assert bo.read(event.id)[0].tags == (memory_type,)


def test_other_tools_records_come_from_a_members_namespaces_alone(hub, machine):
    hub.put(ADA, "Tabs", memory_type="style", language="go", tags=["fmt", "lint"])
    hub.put(SHARED, "No type, and the key AKIA" + "ZK7Q2M4XW5RT3NBP")
    for elsewhere in ("/org/acme/user/bo/", "/org/other/shared/", "/org/acme/project/atlas/drafts/", "/strategy/x/"):
        hub.put(elsewhere, "Elsewhere")
    for each in (machine("ada"), machine(None)):
        each.sync()
        assert "Elsewhere" not in contents(each.query()) and "ZK7Q" not in str(contents(each.query()))
    (ada := machine("ada")).sync()
    assert {hit.event.scope: hit.event.tags for hit in ada.query()} == {
        "user": ("style", "go", "fmt", "lint"),
        "org": ("general",),
    }


def test_another_tools_new_text_supersedes_its_old_one_and_is_never_sent_back(hub, machine):
    id = hub.put(ATLAS, "Use Zod", actorId="ada")
    hub.put(ATLAS, "Of the same second")
    (ada := machine("ada")).sync()
    for text in ("Use Valibot", "Use ArkType"):
        hub.edit(id, text)
        assert agreed(ada) == ["Of the same second", text]
        next(cache_folder(ada.workspace).glob("agentcore-*.db")).unlink()
    hub.lose_everything(ada)
    assert agreed(ada) == ["Of the same second", "Use ArkType"] and hub.records() == []


@pytest.mark.parametrize("how", ["forget", "purge"])
def test_a_text_that_another_tool_has_deleted_can_still_be_taken_back_everywhere(hub, machine, tmp_path, how):
    hub.put(ATLAS, "zanzibarquartz")
    ada, bo = machine("ada"), machine("bo")
    agreed(ada, bo)
    hub.lose_everything(ada, bo)
    assert agreed(ada, bo) == ["zanzibarquartz"]
    getattr(ada, how)(ada.query()[0].event.id)
    assert agreed(ada, bo) == [] and (how == "forget" or holders(tmp_path, "zanzibarquartz") == [])


def test_another_tools_record_joins_the_project_that_its_namespace_spells(hub, machine):
    hub.add_member("eve", "developer", ["web.app"])
    hub.put("/org/acme/project/web-app/", "Use Zod")
    eve, without_note = machine("eve"), machine(None)
    agreed(eve, without_note)
    (hit,) = eve.query(project="web.app")
    eve.purge(hit.event.id)
    assert agreed(eve, without_note) == [] and hub.contents() == {"Purged"}


def test_another_tools_record_can_be_corrected_and_purged(hub, machine, tmp_path):
    hub.put(ATLAS, "Use Zod")
    hub.put(ATLAS, "zanzibarquartz")
    ada, bo = machine("ada"), machine("bo")
    agreed(ada, bo)
    ids = {hit.event.content: hit.event.id for hit in ada.query()}
    ada.share("Use Valibot", supersedes=ids["Use Zod"])
    ada.purge(ids["zanzibarquartz"])
    assert agreed(ada, bo, machine("rea")) == ["Use Valibot"]
    assert "zanzibarquartz" not in json.dumps(hub.records(), default=str) and holders(tmp_path, "zanzibarquartz") == []
