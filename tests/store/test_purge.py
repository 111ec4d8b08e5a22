"""What a purge erases, what it leaves alone, and what it says about the rest."""

import shutil
from unittest import mock

import pytest

from session_memory import Memory, StorageError
from session_memory.consolidation.extractive import Extractive
from session_memory.consolidation.run import consolidate
from session_memory.journal.workspace import Workspace
from session_memory.store.cache import Cache
from tests.support import contents, holders, rescan, text_of, words
from tests.team.test_access import as_member

SECRET = "The client is zanzibarquartz"


def traces(folder, word="zanzibarquartz"):
    return [*holders(folder, word), *folder.rglob(f"*{word}*")]


@pytest.mark.parametrize("scope", ["user", "project"])
def test_another_members_own_words_are_named_and_not_rewritten(memory, scope):
    ada, bo = as_member(memory, "ada"), as_member(memory, "bo")
    event = ada.record("Context", SECRET, scope=scope, project="atlas")
    for member in (ada, bo):
        member.write_topic("notes", f"{SECRET}, we hear.")
        member.save_session(f"{SECRET}, we heard.")
    remaining = memory.purge(event.id)
    assert contents([*ada.topics(), ada.context().last_session]) == ["[purged], we hear.", "[purged], we heard."]
    assert contents([*bo.topics(), bo.context().last_session]) == [f"{SECRET}, we hear.", f"{SECRET}, we heard."]
    assert remaining == ["RECENT_EVENTS.md", event.source.partition(":")[0], "topics/members/bo/notes.md"]


def test_another_members_text_that_cites_the_event_is_erased(memory, tmp_path):
    event = as_member(memory, "ada").record("Context", SECRET, scope="project", project="atlas")
    as_member(memory, "bo").write_topic("notes", f"- We signed them [{event.id}]\n- {SECRET}, so smile")
    assert memory.purge(event.id) == []
    assert contents(memory.topics()) == ["- [purged], so smile"] and traces(tmp_path) == []


def test_a_statement_that_has_the_words_from_another_event_stays(memory):
    event = memory.record("Decision", "Use PostgreSQL")
    longer = memory.record("Decision", "Use PostgreSQL 16 for the ledger")
    other = memory.record("Decision", "Back up nightly")
    kept = f"- Use PostgreSQL 16 for the ledger [{longer.id}]"
    memory.write_topic("db", f"{kept}\n- Use PostgreSQL, with backups [{other.id}]")
    assert "topics/db.md" in memory.purge(event.id)
    assert contents(memory.topics()) == [f"{kept}\n- [purged], with backups [{other.id}]"]


@pytest.mark.parametrize("change", ["forget", "purge"])
@pytest.mark.parametrize("start", ["- ", "> "])
def test_a_wrapped_citation_counts(memory, write, change, start):
    event, other = memory.record("Context", SECRET), memory.record("Context", "Refunds take two days")
    wrap = ",\n" + start.replace("-", " ")
    write("topics/sales.md", f"{start}We signed zanzibarquartz [{other.id}{wrap}{event.id}]\n\nOpen daily\n")
    rescan(memory)
    getattr(memory, change)(event.id)
    assert contents(memory.topics()) == ["Open daily"]


def test_a_table_loses_only_the_rows_that_cite_the_event(workspace, memory, write):
    event = memory.record("Context", SECRET)
    rest = "| what | who |\n|---|---|\n| mail | Acme |\n"
    write("topics/row.md", f"{rest}| pay | zanzibarquartz [{event.id}] |\n")
    write("topics/whole.md", f"Mine\n\n{rest.replace('who', f'who [{event.id}]')}")
    rescan(memory)
    memory.purge(event.id)
    assert text_of(workspace, "topics/row.md") == rest and text_of(workspace, "topics/whole.md").split() == ["Mine"]


def test_an_export_and_a_copy_in_utf_16_are_named(workspace, memory, write, run):
    event = memory.record("Context", 'The client is "zanzibarquartz"')
    write("export.jsonl", run("export").stdout)
    write("memories/old.md.bak", text_of(workspace, "memories/*").encode("utf-16"))
    assert memory.purge(event.id) == ["export.jsonl", "memories/old.md.bak"]


def test_an_earlier_summary_cannot_derive_from_the_event(memory):
    memory.save_session(f"{SECRET}, they said.")
    event = memory.record("Context", SECRET, timestamp="2100-01-01")
    assert memory.purge(event.id) and words(memory, "said") == [f"{SECRET}, they said."]


def test_a_quotation_is_erased_however_it_is_wrapped_or_escaped(memory, tmp_path):
    event = memory.record("Context", 'The client is "zanzibarquartz" now')
    memory.write_topic("sales", 'Note: The client\nis  "zanzibarquartz"\nnow.', description=event.content)
    assert memory.purge(event.id) == []
    assert contents(memory.topics()) == ["Note: [purged]."] and traces(tmp_path) == []


@pytest.mark.parametrize("forgotten_first", [False, True])
@pytest.mark.parametrize("tag", ["zanzibarquartz", "Zanzibarquartz Holdings of the Far North Limited"])
def test_a_topic_that_was_named_after_its_tag_goes_too(memory, tmp_path, tag, forgotten_first):
    event = memory.record("Context", "We have a new client", tags=[tag], project="shop")
    consolidate(memory, Extractive())
    if forgotten_first:
        memory.forget(event.id)
        consolidate(memory, Extractive())
    assert traces(tmp_path / "workspace/topics")
    assert memory.purge(event.id) == []
    assert memory.topics() == [] and traces(tmp_path) == traces(tmp_path, "Zanzibarquartz") == []


def test_a_topic_with_other_statements_loses_only_the_tag_from_its_name(memory, tmp_path):
    event = memory.record("Context", "We have a new client", tags="zanzibarquartz")
    memory.write_topic("shop", "Open daily")
    memory.write_topic("shop-zanzibarquartz", "- First draft")
    text = f"- A new client [{event.id}]\n- Invoices go out on Fridays"
    memory.write_topic("shop-zanzibarquartz", text, description="Notes on zanzibarquartz")
    memory.purge(event.id)
    assert {topic.name: topic.content for topic in memory.topics()} == {
        "shop": "Open daily",
        "shop-2": "- Invoices go out on Fridays",
    }
    assert traces(tmp_path) == []


def test_a_name_that_has_another_source_stays(memory, write):
    write("topics/hiring.md", "My own notes\n")
    kept = memory.record("Context", "Refunds take two days", tags="payments")
    event = memory.record("Context", SECRET, tags="payments, hiring")
    memory.write_topic("payments", f"- Two days [{kept.id}]\n- A client [{event.id}]", description="How we charge")
    memory.purge(event.id)
    assert [(topic.name, topic.description) for topic in memory.topics()] == [
        ("hiring", ""),
        ("payments", "How we charge"),
    ]


def test_another_process_sees_a_purge_at_once(workspace, memory):
    event = memory.record("Context", SECRET)
    memory.write_topic("clients", "We have one", cites=event.id)
    with mock.patch("time.monotonic", return_value=1.0), Memory(workspace, background=False) as other:
        assert len(other.topics()) == 1
        memory.purge(event.id)
        assert other.topics() == [] and other.read(event.id) == []


def test_a_persons_bullet_inside_the_entry_stays(workspace, memory, tmp_path):
    event = memory.record("Context", SECRET, tags="zanzibarquartz")
    (path,) = workspace.glob("memories/*")
    path.write_text(path.read_text().replace("- [Tags]", "- [Idea] Buy stamps\n- [Tags]"))
    rescan(memory)
    (mine,) = memory.query("stamps")
    memory.purge(event.id)
    assert contents(memory.read(mine.event.id)) == ["Buy stamps"] and traces(tmp_path) == []


def test_copies_are_named_also_by_a_second_purge(workspace, memory, write, run):
    event = memory.record("Context", SECRET)
    day = event.source.partition(":")[0]
    copies = [f"{day}.orig", f"{day}~", "RECENT_EVENTS.md.bak", "backup/day.md", "memories/.day.md.swp"]
    for name in (*copies, "memories/.day.md.tmp", ".git/objects/day.md"):
        write(name, b"\xff" * name.endswith("swp") + (workspace / day).read_bytes())
    write("memories/other.md.orig", "Nothing of it\n")
    assert memory.purge(event.id) == memory.purge(event.id) == sorted(copies)
    assert not (workspace / "memories/.day.md.tmp").exists()
    assert f"{day}.orig: it is a backup" in run("purge", event.id, "--yes").stdout


@pytest.fixture
def spread(memory, write):
    """Two events on different days, each quoted where only its text can find it."""
    first = memory.record("Context", SECRET, tags="zanzibarquartz", timestamp="yesterday")
    second = memory.record("Context", "The agent is zanzibarquartz too")
    memory.save_session(f"{first.content}. {second.content}.")
    consolidate(memory, Extractive())
    memory.write_topic("clients", "We have one.", cites=first.id)
    write("topics/clients.md", f"{text_of(memory.workspace, 'topics/clients.md')}\n{second.content}, I think.\n")
    memory.index()
    return [first.id, second.id]


def test_a_purge_that_fails_at_any_write_shows_and_a_rerun_finishes_it(workspace, memory, spread, tmp_path):
    memory.close()
    folders = {workspace: tmp_path.with_name(f"{tmp_path.name}-workspace")}
    folders[tmp_path / "cache"] = tmp_path.with_name(f"{tmp_path.name}-cache")
    for folder, saved in folders.items():
        shutil.copytree(folder, saved)
    announce = Workspace.announce

    for writes in range(1, 100):
        for folder, saved in folders.items():
            shutil.rmtree(folder)
            shutil.copytree(saved, folder)
        allowed = iter(range(writes))

        def fail_when_due(self, names, allowed=allowed):
            if next(allowed, None) is None:
                raise OSError(28, "No space left on device")
            announce(self, names)

        with Memory(workspace, background=False) as cut, mock.patch.object(Workspace, "announce", fail_when_due):
            try:
                cut.purge(spread)
                break
            except StorageError as error:
                assert "Run the same purge again" in str(error)
        with Memory(workspace, background=False) as again:
            assert again.read(spread) == [] and "A purge has not finished" in again.warnings()[0]
            assert again.purge(spread) == [] and again.warnings() == []
        assert traces(tmp_path) == []
    assert writes > 5


def test_a_purge_that_did_not_reach_the_cache_shows(memory, spread, tmp_path):
    with mock.patch.object(Cache, "scrub", side_effect=KeyboardInterrupt), pytest.raises(KeyboardInterrupt):
        memory.purge(spread)
    assert traces(tmp_path / "cache") and f"purge {' '.join(sorted(spread))} --yes" in memory.warnings()[0]
    memory.purge(spread)
    assert traces(tmp_path) == [] and memory.warnings() == []


def test_a_copy_of_a_typed_note_is_named_though_its_content_reads_otherwise(memory, write):
    text = "## Cellar ##\nThe spare key is behind the boiler.\n"
    for name in ("memories/2100-03-15.md", "memories/2100-03-15.md.orig"):
        write(name, text)
    rescan(memory)
    (hit,) = memory.query("boiler")
    assert " ".join(hit.event.content.split()) not in " ".join(text.split())
    assert memory.purge(hit.event.id) == ["memories/2100-03-15.md.orig"]
