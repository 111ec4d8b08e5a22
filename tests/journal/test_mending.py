"""What was forgotten, corrected or private stays so when the files are damaged."""

import re
from unittest import mock

import pytest

from session_memory import Memory
from session_memory.journal import workspace as workspace_module
from tests.support import contents, rescan, text_of, words
from tests.team.test_access import as_member

DAMAGE = {
    "comments indented": lambda text: text.replace("<!--", "  <!--"),
    "comments after a tab": lambda text: text.replace("<!--", "\t<!--"),
    "everything indented": lambda text: re.sub(r"(?m)^(?=#|- |<| )", "  ", text),
    "headings deleted": lambda text: re.sub(r"(?m)^## .*\n", "", text),
    "headings and blank lines deleted": lambda text: re.sub(r"(?m)^(## .*)?\n", "", text),
    "headings demoted": lambda text: text.replace("## ", "### "),
    "times impossible": lambda text: re.sub(r"(?m)^(## \S+) \d\d", r"\1 99", text),
    "comments joined to the line above": lambda text: text.replace("\n<!--", " <!--"),
    "comments wrapped": lambda text: text.replace("<!-- ", "<!--\n"),
    "comments wrapped inside": lambda text: text.replace('"offset":', '"offset":\n').replace(" -->", "\n-->"),
    "a fence left open above lost headings": lambda text: re.sub(r"(?m)^## .*\n", "", text).replace(
        "---\n\n", "---\n\n```\nmine\n\n"
    ),
    "comments unclosed": lambda text: text.replace(" -->", ""),
    "comments without spaces": lambda text: text.replace("<!-- ", "<!--").replace(" -->", "-->"),
    "quotes curled": lambda text: re.sub(r'"([^"]*)"', r"“\1”", text),
    "braces lost": lambda text: text.replace("} -->", " -->"),
}
ENCODINGS = {
    "cp1252": lambda text: f"{text}\nCrème brûlée\n".encode("cp1252"),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16 with CRLF": lambda text: f"\ufeff{text}".replace("\n", "\r\n").encode("utf-16-be"),
}


def hide(memory, timestamp=None):
    """Forget one event and correct another, with entries in today's file, and return that file."""
    forgotten = memory.record("Context", "The client is zanzibarquartz\n- [Note] honestly", timestamp=timestamp)
    corrected = memory.record("Decision", "The client pays on Mondays", tags="pay", timestamp=timestamp)
    memory.forget(forgotten.id, reason="The client asked")
    correction = memory.record("Decision", "The client pays on Fridays", supersedes=corrected.id)
    return memory.workspace / correction.source.partition(":")[0]


@pytest.mark.parametrize("timestamp", [None, "yesterday"], ids=["same file", "other file"])
@pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)
def test_damaged_entries_still_count(memory, damage, timestamp):
    path = hide(memory, timestamp)
    as_member(memory, "ada").record("Context", "I am looking for a job")
    path.write_text(damage(path.read_text()), encoding="utf-8")
    rescan(memory)
    assert words(memory, "client") == ["The client pays on Fridays"]
    assert words(as_member(memory, "root"), "job") == []
    assert words(as_member(memory, "ada"), "job") == ["I am looking for a job"]
    assert "damaged entry" in memory.warnings()[0]


def test_a_wrapped_comment_is_read_and_purged_whole(memory):
    event = memory.record("Context", "The client is zanzibarquartz", project="web shop")
    path = memory.workspace / event.source.partition(":")[0]
    path.write_text(path.read_text().replace("web shop", "web\nshop"))
    rescan(memory)
    assert [(hit.event.id, hit.event.project) for hit in memory.query()] == [(event.id, "web shop")]
    assert memory.purge(event.id) == [] and memory.query() == [] and memory.warnings() == []


@pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)
def test_damaged_entries_of_the_recent_file_are_not_taken_for_typed_ones(workspace, memory, damage):
    event = memory.record("Context", "The client is zanzibarquartz")
    as_member(memory, "ada").record("Context", "I am looking for a job")
    path = workspace / "RECENT_EVENTS.md"
    path.write_text(damage(path.read_text()), encoding="utf-8")
    memory.forget(event.id)
    assert words(as_member(memory, "root"), "job or client") == []
    assert memory.purge(event.id) == []


@pytest.mark.parametrize(
    "damage",
    [lambda text: re.sub("(?m)^", "  ", text), lambda text: text.replace("name:", "note: a: b\nname:")],
    ids=["indented", "no YAML"],
)
def test_a_topic_with_a_broken_header_still_falls_with_its_source(workspace, memory, damage):
    event = memory.record("Context", "The client is zanzibarquartz")
    memory.write_topic("sales", "We signed zanzibarquartz", cites=event.id)
    memory.forget(event.id)
    path = workspace / "topics/sales.md"
    path.write_text(damage(path.read_text()))
    rescan(memory)
    assert words(memory, "zanzibarquartz") == [] and "zanzibarquartz" not in str(memory.topics())
    memory.purge(event.id)
    assert "zanzibarquartz" not in text_of(workspace)


def test_a_comment_that_has_lost_all_its_text_still_counts(memory):
    path = hide(memory, "yesterday")
    path.write_text(re.sub(r"(?m)^(## |- ).*\n", "", path.read_text()))
    rescan(memory)
    assert words(memory, "client") == []


def test_a_persons_note_above_a_headless_entry_stays_a_note(memory):
    path = hide(memory, "yesterday")
    path.write_text(
        "## Garden\n- [Idea] Plant leeks\n\n" + re.sub(r"(?m)^## .*\n", "", path.read_text()).split("---")[2]
    )
    rescan(memory)
    assert words(memory, "leeks") == ["Garden\nPlant leeks"] and words(memory, "zanzibarquartz") == []


@pytest.mark.parametrize("encode", ENCODINGS.values(), ids=ENCODINGS)
def test_the_links_of_a_file_that_is_not_utf_8_hold(workspace, memory, encode):
    path = hide(memory, "yesterday")
    path.write_bytes(encode(path.read_text()))
    with Memory(workspace, background=False) as fresh:
        assert words(fresh, "client") == [] and "not UTF-8" in fresh.warnings()[0]


def test_the_links_of_a_file_that_is_too_large_hold(workspace, memory):
    path = hide(memory, "yesterday")
    path.write_text(path.read_text() + "padding\n" * 200)
    with mock.patch.object(workspace_module, "MAX_FILE_BYTES", 1_000), Memory(workspace, background=False) as fresh:
        assert words(fresh, "client") == [] and "over the limit" in fresh.warnings()[0]


def test_the_known_links_of_a_file_that_cannot_be_opened_hold(memory):
    path = hide(memory, "yesterday")
    text = path.read_text()
    path.write_text(f"{text}\n")
    with mock.patch("pathlib.Path.open", side_effect=PermissionError(13, "Permission denied")):
        rescan(memory)
        assert words(memory, "client") == [] and "Permission denied" in memory.warnings()[0]
    path.write_text(text)
    rescan(memory)
    assert words(memory, "client") == ["The client pays on Fridays"]


@pytest.mark.parametrize("frame", ["It reads:\n```\n{}\n```\n", "It reads `{}` there.\n"])
def test_a_comment_that_a_person_quotes_does_nothing(memory, write, frame):
    event = memory.record("Context", "The client is zanzibarquartz")
    comment = f'<!-- {{"id":"7k2m9x4qbd0e","kind":"retraction","retracts":["{event.id}"]}} -->'
    write("memories/notes.md", frame.format(comment))
    write("memory/notes.md", f"It reads:\n\n    {comment}\n")
    memory.record("Context", f"It reads:\n{comment}")
    rescan(memory)
    assert contents(memory.read(event.id)) == [event.content] and memory.warnings() == []


def test_a_comment_inside_content_does_nothing_in_an_unreadable_file(memory):
    event = memory.record("Context", "The client is zanzibarquartz", timestamp="yesterday")
    quoting = memory.record("Context", f'Crème:\n<!-- {{"id":"7k2m9x4qbd0e","retracts":["{event.id}"]}} -->')
    path = memory.workspace / quoting.source.partition(":")[0]
    path.write_bytes(path.read_text(encoding="utf-8").encode("cp1252"))
    rescan(memory)
    assert words(memory, "client") == [event.content]


def test_an_entry_that_was_cut_short_can_be_sent_again(memory):
    given = {"category": "Context", "content": "The gate is blue", "timestamp": "today", "project": "farm"}
    event = memory.record(**given)
    path = memory.workspace / event.source.partition(":")[0]
    path.write_text(path.read_text().partition('"session"')[0])
    rescan(memory)
    assert memory.record(**given).project == "farm"


def test_a_damaged_entry_can_be_purged(memory):
    event = memory.record("Context", "The client is zanzibarquartz")
    path = memory.workspace / event.source.partition(":")[0]
    path.write_text(DAMAGE["quotes curled"](path.read_text()), encoding="utf-8")
    rescan(memory)
    assert memory.purge(event.id) == [] and "zanzibarquartz" not in path.read_text(encoding="utf-8")


def test_notes_that_are_not_markdown_are_named(memory, write):
    for name in ("memory/journal.txt", "memory/state.json", "memory/photo.png", "memory/.hidden.txt"):
        write(name, "Pruned the quince\n")
    rescan(memory)
    assert memory.warnings() == ["Only .md files are read, and not memory/journal.txt. Rename to .md, or move away."]
