import shutil
from datetime import datetime

import pytest
from freezegun import freeze_time

from session_memory import Event, InputError, Memory, StorageError
from tests.support import call, contents, holders, rescan, text_of, words


def test_a_correction_inherits_and_survives_pruning_and_a_lost_index(workspace, memory, tmp_path):
    old = memory.record("Decision", "Deploy on Thursdays", tags="ops", importance=9, project="shop", timestamp="90d")
    new = memory.record("Decision", "Deploy on Tuesdays", supersedes=old.id, timestamp="60d")
    assert (new.tags, new.importance, new.project) == (("ops",), 9, "shop")
    memory.prune()
    memory.index()
    memory.close()
    shutil.rmtree(tmp_path / "cache")
    with Memory(workspace, background=False) as again:
        assert words(again, "deploy") == ["Deploy on Tuesdays"]
        assert words(again, "deploy", as_of="70d") == ["Deploy on Thursdays"]
        assert [(each.superseded_by, each.source[:7]) for each in again.read(old.id)] == [(new.id, "pruned/")]


@pytest.fixture
def spread(memory, run):
    """An event whose text has reached a digest, a topic and that topic's history."""
    kept = memory.record("Action", "Sent the offer", session="s")
    event = memory.record("Decision", "The client is zanzibarquartz", session="s", importance=9)
    memory.save_session(session="s")
    memory.write_topic("sales", f"- We signed zanzibarquartz [{event.id}]\n- Soon")
    memory.write_topic("sales", f"- zanzibarquartz pays monthly [{event.id}]\n- An offer went out [{kept.id}]")
    run("consolidate")
    memory.index()
    return event


def test_forget_hides_the_event_and_all_that_cites_it(workspace, memory, spread):
    memory.forget(spread.id, reason="Under NDA")
    replies = [
        call(memory, "session_getContext"),
        call(memory, "memory_query"),
        call(memory, "memory_query", query="zanzibarquartz", asOf="now"),
    ]
    replies += [memory.topics(), memory.read(spread.id), text_of(workspace, "RECENT_EVENTS.md")]
    assert "zanzibarquartz" not in str(replies) and "An offer went out" in str(replies)
    assert "zanzibarquartz" in text_of(workspace, "memories/*")


def test_purge_erases_it_from_every_file_and_the_cache(memory, spread, tmp_path, run):
    memory.forget(spread.id, reason="zanzibarquartz asked")
    memory.close()
    assert "--yes" in run("purge", spread.id, check=False).stderr
    assert "Git history" in run("purge", spread.id, "--yes").stdout
    assert holders(tmp_path, "zanzibarquartz") == [] and "Sent the offer" in run("query", "offer").stdout


def test_purge_names_another_agents_log_and_leaves_it(memory, write):
    path = write("memory/notes.md", "The client is zanzibarquartz\n")
    assert memory.purge(memory.query("client")[0].event.id) == ["memory/notes.md"]
    assert words(memory, "client") == [] and b"zanzibarquartz" in path.read_bytes()


def test_turns_are_searchable_flood_nothing_and_are_saved_once(workspace, memory):
    turns = [{"role": "user", "content": "Answer in Dutch"}, {"role": "assistant", "content": "Goed"}]
    memory.save_session(messages=turns[:1], session="chat")
    memory.save_session(messages=turns, session="chat")
    assert words(memory, "dutch") == ["user: Answer in Dutch"] and memory.status()["turns"] == 2
    assert memory.context().events == [] and "Dutch" not in text_of(workspace, "RECENT_EVENTS.md")


def test_a_digest_keeps_what_matters_and_a_written_summary_wins(memory):
    memory.record_many(
        [{"category": "Action", "content": f"Linted folder {n} " * 5, "importance": 2} for n in range(40)]
    )
    memory.record("Decision", "Chose Parquet", importance=9)
    digest = memory.save_session()
    assert "Parquet" in digest.content and len(digest.content) < 1_100 and memory.context().last_session == digest
    memory.save_session("Next: the uploader")
    memory.record("Action", "One more thing")
    memory.save_session()
    assert memory.context().last_session.content == "Next: the uploader"


def test_topics_keep_a_persons_text_and_their_own_history(workspace, memory, write):
    write("MEMORY.md", "My line about herons.\n")
    write("topics/payments.md", "---\nowner: finance # ask them\n---\nMy note on fees.\n")
    rescan(memory)
    for days in ("five", "two"):
        memory.write_topic("Payments", f"Refunds take {days} days.", description="How we charge")
    assert contents(memory.topics("payments")) == ["My note on fees.\n\nRefunds take two days."]
    assert memory.overview() == "My line about herons.\n\n- [payments](topics/payments.md): How we charge"
    assert "# ask them" in text_of(workspace, "topics/*")
    assert "five days" in text_of(workspace, "memories/*") and words(memory, "five") == []


@pytest.mark.parametrize("name", ["../escape", "a/b", "", "nul", "x" * 65])
def test_a_topics_name_is_no_path(memory, name):
    with pytest.raises(InputError, match="name"):
        memory.write_topic(name, "text")


def test_status_warns_of_a_large_topic(memory):
    memory.write_topic("big", "word " * 2_000)
    assert "topics/big.md has 9,999 characters" in call(memory, "memory_status")["warnings"][0]


def test_a_written_summary_survives_a_correction_of_what_it_cites(memory):
    old = memory.record("Decision", "Use Redis")
    memory.save_session(text := f"Chose Redis [{old.id}]. Next: the echidna tests.")
    memory.record("Decision", "Use Valkey", supersedes=old.id)
    assert words(memory, "echidna") == [f"{text}\n\n(Corrected since this was written: {old.id}.)"]


def test_a_corrected_summary_is_the_last_session(memory):
    memory.record("Context", "Next: tests", supersedes=memory.save_session("Next: docs").id)
    assert memory.context().last_session.content == "Next: tests"


def test_a_resumed_session_is_not_told_by_its_old_summary(memory):
    for hour, summary, session in ((1, "Long ago", "a"), (2, "In between", "b"), (3, None, "a")):
        with freeze_time(f"2026-03-15 0{hour}:00"):
            memory.record("Action", f"Work at {hour}", session=session)
            last = memory.save_session(summary, session=session)
    assert memory.context().last_session.id == last.id


def test_a_topic_is_flagged_then_dropped_as_its_sources_are_corrected(memory):
    first, second = (memory.record("Decision", text) for text in ("One", "Two"))
    memory.write_topic("pay", "Payments go via Stripe", cites=[first.id, second.id])
    memory.record("Decision", "Three", supersedes=first.id)
    assert contents(memory.topics())[0].endswith(f"was written: {first.id}.)")
    memory.record("Decision", "Four", supersedes=second.id)
    assert contents(memory.topics()) == [""] and words(memory, "stripe") == []


def test_purge_names_the_copies_of_a_short_text(memory):
    event = memory.record("Context", "PIN 4471")
    memory.write_topic("door", "The PIN 4471 opens it")
    assert memory.purge(event.id) == ["topics/door.md"]


def test_another_projects_topic_is_not_replaced(memory):
    memory.write_topic("deploy", "On Mondays", project="shop")
    with pytest.raises(InputError, match='project "shop"'):
        memory.write_topic("deploy", "On Fridays", project="blog")


def test_a_backdated_correction_leaves_a_later_repeat_current(memory):
    first = memory.record("Context", "The build is red", timestamp="20d")
    later = memory.record("Context", "The build is red", timestamp="1d")
    correction = memory.record("Context", "The build is green", timestamp="19d", supersedes=first.id)
    assert correction.supersedes == (first.id,)
    assert later.id in [hit.event.id for hit in memory.query("build")]


def test_a_correction_replaces_the_repeats_of_a_fact_and_names_other_copies(memory):
    repeats = [memory.record("Decision", "We deploy on Thursdays").id for _ in range(3)]
    elsewhere = memory.record("Decision", "We deploy on Thursdays", project="blog")
    reply = call(memory, "memory_record", category="Decision", content="We deploy on Tuesdays", supersedes=[repeats[1]])
    assert {event.superseded_by for event in memory.read(repeats)} == {reply["event"]["id"]}
    assert reply["warnings"] == [f"Other events say what was corrected, and are still current: {elsewhere.id}."]


def test_correcting_one_action_leaves_the_other_times_it_was_done(memory):
    monday, tuesday = (memory.record("Action", "The backup ran", timestamp=age) for age in ("2d", "1d"))
    assert memory.record("Action", "The backup failed", supersedes=tuesday.id).supersedes == (tuesday.id,)
    assert memory.read(monday.id)[0].superseded_by is None


def test_a_correction_with_a_timestamp_can_be_sent_again(memory):
    first, _ = (memory.record("Decision", "We deploy on Thursdays") for _ in range(2))
    ids = {memory.record("Decision", "We deploy on Tuesdays", supersedes=first.id, timestamp="today").id for _ in "ab"}
    assert len(ids) == 1


def test_a_closed_memory_refuses_every_write(workspace, memory):
    event = memory.record("Action", "In time")
    other = memory.acting_as()
    memory.close()
    before = text_of(workspace)
    writes = [
        lambda: memory.record("Action", "Too late"),
        lambda: other.save_session("Too late"),
        lambda: memory.write_topic("late", "Too late"),
        lambda: memory.forget(event.id),
        lambda: memory.purge(event.id),
        lambda: memory.merge([event]),
        memory.prune,
    ]
    for write in writes:
        with pytest.raises(StorageError, match="closed"):
            write()
    assert text_of(workspace) == before


def test_a_merged_entry_keeps_its_offset_and_its_day(workspace, memory):
    memory.merge([Event("7k2m9x4qbd0e", datetime.fromisoformat("2100-03-15T23:30:00-05:00"), "Action", "Shipped")])
    assert memory.read("7k2m9x4qbd0e")[0].timestamp.isoformat() == "2100-03-15T23:30:00-05:00"
    assert "Shipped" in text_of(workspace, "memories/2100-03-15.md")


def test_a_forgotten_record_stays_forgotten_once_its_secret_is_masked(memory, monkeypatch):
    monkeypatch.setenv("SESSION_MEMORY_REDACT", "off")
    event = memory.record("System", "Log in with --password greengage9X", timestamp="today")
    memory.forget(event.id)
    monkeypatch.delenv("SESSION_MEMORY_REDACT")
    assert memory.record("System", event.content, timestamp="today").id == event.id and memory.query() == []
    assert "greengage9X" not in memory.record("System", event.content, timestamp="yesterday").content
