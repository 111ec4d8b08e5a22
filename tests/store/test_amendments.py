"""Changing what is known about an event after the fact, in one workspace."""

import itertools
import json
import shutil
from dataclasses import replace
from datetime import UTC, datetime

import pytest
from freezegun import freeze_time

from session_memory import AccessError, Event, InputError, Memory
from session_memory.domain.access import Member
from session_memory.domain.amendment import Amendment
from session_memory.domain.event import new_id
from session_memory.system.settings import cache_folder
from tests.support import contents, holders, rescan, text_of, words

KEY = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"


@pytest.fixture
def pair(memory):
    old = memory.record("Decision", "Deploy on Fridays", tags=["deploy"], importance=9, timestamp="20d")
    new = memory.record("Decision", "Ship on Tuesdays", importance=9, timestamp="10d")
    return old, new


def current(memory):
    return sorted(contents(memory.query()))


def amendment(target, counter, second=0, successor=None, **fields):
    """One that another machine wrote."""
    changes = Amendment(target.id, counter, fields, successor and successor.id)
    when = datetime(2026, 3, 1, 12, 0, second, tzinfo=UTC)
    entry = Event(new_id(), when, "Amendment", changes.sentence(), kind="amendment", cites=(target.id,))
    return replace(entry, extra=changes.stored())


def test_new_values_show_everywhere_and_the_event_stays_itself(memory, workspace):
    event = memory.record("Context", "Ports are in the runbook", tags=["wrong"], project="shop", cues="stale cue")
    assert words(memory, "wrong stale") == [event.content]
    (changed,) = memory.update(event.id, tags=["network"], importance=8, project="infra", cues=["firewall"])

    assert changed == replace(event, tags=("network",), importance=8, project="infra", cues=("firewall",))
    assert words(memory, "wrong stale") == []
    assert words(memory, "firewall", tags="network", project="infra") == [event.content]
    assert memory.status()["events"] == 1
    assert "- [Tags] network" in text_of(workspace, "RECENT_EVENTS.md")
    assert (
        f'- [Amendment] Event {event.id} now has the tags "network", and now has importance 8, and now belongs to '
        'the project infra, and now has the cues "firewall".'
    ) in text_of(workspace / "memories")


def test_an_empty_list_clears_and_a_star_takes_out_of_every_project(memory):
    event = memory.record("Context", "Ports", tags=["a"], cues=["b"], project="shop", importance=7)
    assert memory.update(event.id, tags=[], cues=[], project="*") == [replace(event, tags=(), cues=(), project=None)]


@pytest.mark.parametrize("cache", ["saved", "deleted"])
def test_another_process_reads_the_same_from_the_files_or_the_saved_index(memory, workspace, pair, cache):
    old, new = pair
    memory.index()
    memory.update(old.id, superseded_by=new.id)
    memory.update(new.id, tags=["release"])
    memory.index()
    if cache == "deleted":
        shutil.rmtree(cache_folder(workspace.resolve()))
    with Memory(workspace, background=False) as other:
        assert contents(other.context().standing) == words(other, "release") == [new.content]
        other.update(new.id, tags=["cadence"])
    assert (words(memory, "release"), words(memory, "cadence")) == ([], [new.content])


def test_deleting_an_amendment_by_hand_undoes_it(memory, workspace, pair):
    old, _ = pair
    memory.update(old.id, tags=["other"])
    max((workspace / "memories").iterdir()).unlink()
    rescan(memory)
    assert memory.read(old.id) == [old]
    assert words(memory, "other") == []


def test_new_cues_are_searched_by_meaning_at_once(model, memory):
    event = memory.record("Action", "Set PGB_N=40")
    memory.record("Action", "Bought birdseed")
    assert memory.query("pet operation")[0].event.content == "Bought birdseed"
    memory.update(event.id, cues=["surgery for the dog", "veterinarian"])
    assert memory.query("pet operation")[0].event.content == event.content


def test_a_change_that_changes_nothing_writes_nothing(memory, workspace, pair):
    old, new = pair
    memory.update(old.id, superseded_by=new.id)
    before = text_of(workspace)
    memory.update(old.id, superseded_by=new.id, tags="deploy", importance=9)
    memory.update(new.id, restore=True)
    assert text_of(workspace) == before


@pytest.mark.parametrize(
    ("given", "complaint"),
    [
        ({}, "Nothing to change"),
        ({"importance": 11}, "importance"),
        ({"cues": [f"cue {number}" for number in range(9)]}, "cues: 9 items"),
        ({"cues": ["x" * 201]}, "cues: 201 characters"),
        ({"superseded_by": "0123456789ab"}, "supersededBy: there is no event"),
        ({"superseded_by": "0123456789ab,0123456789ac"}, "one id"),
        ({"restore": "perhaps"}, "restore"),
    ],
)
def test_a_wrong_argument_is_named_and_nothing_is_written(memory, workspace, pair, given, complaint):
    with pytest.raises(InputError, match=complaint):
        memory.update(pair[0].id, **given)
    assert "Amendment" not in text_of(workspace)


def test_one_unknown_id_leaves_the_others_unchanged(memory, pair):
    with pytest.raises(InputError, match="nosuchid"):
        memory.update([pair[0].id, "nosuchid"], importance=1)
    assert memory.read(pair[0].id) == [pair[0]]


def test_an_event_that_is_shared_with_its_project_cannot_move(memory):
    event = memory.record("Context", "Ports", scope="project", project="shop")
    with pytest.raises(AccessError, match="who sees it"):
        memory.update(event.id, project="blog")
    memory.merge([amendment(event, 1, project="blog")])
    assert memory.read(event.id) == [event]


def test_a_link_that_would_make_a_loop_is_refused(memory, pair):
    old, new = pair
    newest = memory.record("Decision", "Ship daily", supersedes=new.id)
    memory.update(old.id, superseded_by=new.id)
    for target, successor in ((newest, old), (new, old), (newest, newest)):
        with pytest.raises(InputError, match="supersededBy"):
            memory.update(target.id, superseded_by=successor.id)
    assert current(memory) == ["Ship daily"]


def test_a_link_takes_the_repeats_and_the_topics_statement_along(memory, pair):
    old, new = pair
    memory.record("Decision", old.content, tags=["deploy"], timestamp="30d")
    memory.write_topic("deploy", f"- Fridays. [{old.id}]\n- Use the checklist.")
    memory.update(old.id, superseded_by=new.id)
    assert words(memory, "fridays") == []
    assert memory.topics("deploy")[0].content == "- Use the checklist."


@pytest.mark.parametrize("how", ["forget", "correct", "link", "all"])
def test_restore_makes_an_event_current_until_it_is_hidden_again(memory, pair, how):
    old, new = pair
    for _ in range(2):
        if how in ("correct", "all"):
            memory.record("Decision", "Never deploy", supersedes=old.id)
        if how in ("link", "all"):
            memory.update(old.id, superseded_by=new.id)
        if how in ("forget", "all"):
            memory.forget(old.id)
        assert old.content not in current(memory)
        assert memory.update(old.id, restore=True) == [old]
        assert old.content in current(memory)
        assert not any(hit.event.supersedes or hit.was for hit in memory.query("never ship"))


def test_purging_a_correction_does_not_hide_what_was_restored(memory, pair):
    old, _ = pair
    correction = memory.record("Decision", "Never deploy", supersedes=old.id)
    memory.update(old.id, restore=True)
    memory.purge(correction.id)
    assert old.content in current(memory)


def test_what_a_purged_successor_replaced_stays_hidden_until_it_is_restored(memory, pair):
    old, new = pair
    memory.update(old.id, superseded_by=new.id)
    memory.purge(new.id)
    assert current(memory) == []
    with pytest.raises(InputError, match="gone for good"):
        memory.update(new.id, restore=True)
    memory.update(old.id, restore=True)
    assert current(memory) == [old.content]


def test_a_fact_comes_back_with_its_source_and_not_without(memory, pair):
    old, _ = pair
    fact = replace(old, id=new_id(), content="Fridays are for deploys", cites=(old.id,))
    memory.merge([fact])
    memory.forget(old.id)
    with pytest.raises(InputError, match=f"rests on {old.id}"):
        memory.update(fact.id, restore=True)
    memory.update(old.id, restore=True)
    assert fact.content in current(memory)


def test_a_fact_that_was_forgotten_itself_does_not_come_back_with_its_source(memory, pair):
    old, _ = pair
    fact = replace(old, id=new_id(), content="Fridays are for deploys", cites=(old.id,))
    memory.merge([fact])
    memory.forget(old.id)
    memory.forget(fact.id)
    memory.update(old.id, restore=True)
    assert fact.content not in current(memory)


def test_what_an_admin_forgot_after_its_author_stays_forgotten(memory):
    ana, admin = (memory.acting_as(Member.of(*each, "shop")) for each in (("ana", "developer"), ("cy", "admin")))
    event = ana.record("Context", "Ports", scope="project", project="shop")
    ana.forget(event.id)
    admin.forget(event.id)
    with pytest.raises(InputError, match="no event"):
        ana.update(event.id, restore=True)
    assert admin.update(event.id, restore=True) == [event]


def test_the_amendments_of_an_entry_that_was_deleted_by_hand_can_be_purged(memory, workspace, pair):
    old, _ = pair
    memory.update(old.id, cues="quillwort")
    (workspace / old.source.rpartition(":")[0]).unlink()
    rescan(memory)
    memory.purge(old.id)
    assert holders(workspace, "quillwort") == []


def test_a_purge_erases_the_cues_and_amendments_also_from_the_cache(model, memory, tmp_path):
    event = memory.record("Context", "Ports are in the runbook", cues=["quillwort"])
    memory.index()
    memory.update(event.id, cues=["spleenwort"], tags=["moonwort"])
    memory.index()
    assert memory.purge(event.id) == []
    for word in ("quillwort", "spleenwort", "moonwort"):
        assert holders(tmp_path, word) == []
    assert memory.warnings() == []


def test_secrets_in_cues_are_masked(memory, tmp_path):
    event = memory.record("Context", "Ports", cues=[f"the key {KEY}"])
    memory.update(event.id, cues=[f"another key {KEY}"], tags=[KEY])
    assert memory.read(event.id)[0].cues[0].startswith("another key [")
    assert holders(tmp_path, KEY) == []


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
def test_amendments_merge_field_by_field_by_counter_and_then_time(memory, pair, order):
    old, _ = pair
    written = [
        amendment(old, 1, second=50, tags=["fast clock"], importance=2),
        amendment(old, 2, second=10, tags=["earlier"]),
        amendment(old, 2, second=20, tags=["later"]),
    ]
    for place in order:
        memory.merge([written[place]])
    assert memory.read(old.id) == [replace(old, tags=("later",), importance=2)]
    with freeze_time("2026-02-01"):
        assert memory.update(old.id, tags="slow clock")[0].tags == ("slow clock",)


@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
def test_a_loop_that_merging_makes_drops_its_last_link(memory, pair, order):
    old, new = pair
    written = [amendment(old, 1, second=10, successor=new), amendment(new, 1, second=20, successor=old)]
    for place in order:
        memory.merge([written[place]])
    assert current(memory) == [new.content]


def test_a_wrong_stored_value_counts_as_absent(memory, pair):
    old, _ = pair
    stored = {"counter": "x", "tags": {"a": 1}, "importance": 99, "supersededBy": 5, "undoes": 3, "project": "shop"}
    memory.merge([replace(amendment(old, 1), extra={"amends": stored})])
    assert memory.read(old.id) == [replace(old, project="shop")]


def test_a_hand_typed_note_keeps_its_amendment_when_it_grows(memory, write, configure):
    configure(retentionDays=0)
    note = "## 2026-03-15 10:00:00\n- [Decision] Deploy on Fridays\n"
    write("memories/2026-03-15.md", note)
    rescan(memory)
    memory.update(memory.query("fridays")[0].event.id, tags="release")
    write("memories/2026-03-15.md", f"{note}  after lunch\n")
    rescan(memory)
    assert words(memory, "release") == ["Deploy on Fridays\nafter lunch"]
    assert memory.warnings() == []


def test_pruning_erases_an_amendment_with_its_event_and_not_before(memory, workspace, configure):
    with freeze_time("2026-03-01"):
        expiring = memory.record("Context", "Old news")
        successor = memory.record("Context", "Ship on Tuesdays")
        kept = memory.record("Context", "Deploy on Fridays", timestamp="2026-03-02")
        other = memory.record("Context", "Ports are in the runbook", timestamp="2026-03-02")
        memory.update(kept.id, superseded_by=successor.id)
        memory.update(other.id, tags="network")
    with freeze_time("2026-03-05"):
        memory.update(expiring.id, cues="quillwort")
        configure(retentionDays=3, prune="delete")
        assert memory.prune() == ["memories/2026-03-01.md"]
    assert current(memory) == [other.content, successor.content]
    assert words(memory, "network") == [other.content]
    assert holders(workspace, "quillwort") == []


def test_the_command_changes_only_what_it_is_given(run, memory):
    event = memory.record("Context", "Ports", tags=["a"], cues=["b"], project="shop")
    run("--project", "blog", "update", event.id, "--importance", 8)
    assert memory.read(event.id) == [replace(event, importance=8)]
    printed = run("update", event.id, "--project", "blog", "--tags", "", "--cue", "c, d", "--json").stdout
    assert json.loads(printed)["events"][0]["project"] == "blog"
    assert memory.read(event.id) == [replace(event, importance=8, project="blog", tags=(), cues=("c, d",))]


@pytest.mark.parametrize("folder", ["memories", "pruned"])
def test_an_event_that_is_stored_twice_can_be_amended(memory, workspace, write, folder):
    event = memory.record("Action", "Fit the jet", status="open")
    (day,) = workspace.glob("memories/*.md")
    write(f"{folder}/{day.stem}.2.md", day.read_bytes())
    rescan(memory)
    for status in ("done", "open", "done"):
        assert [each.status for each in memory.update(event.id, status=status)] == [status]
    with Memory(workspace, background=False) as again:
        assert not again.context().open
