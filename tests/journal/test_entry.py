"""Format 1: how an entry is written and read back."""

import tempfile
from datetime import UTC, datetime

import pytest
from freezegun import freeze_time
from hypothesis import example, given
from hypothesis import strategies as st

from session_memory import Event, Memory
from session_memory.journal.entry import format_entry
from session_memory.journal.reader import read_entries
from tests.support import contents, text_of

NOON = datetime(2026, 3, 15, 12, tzinfo=UTC)
# Content that could pass for a part of the format
MARKUP = ["## 2026-03-15 10:30:00", "- [Decision] ", "- [Tags] a", "```", "---", "&#27;"]
COMMENTS = ["-->", "<!-- ", '<!-- {"id":"000000000000"} -->']
INVISIBLE = ["\n", "\n\n", "\x1b[2J", "\0", "  ", "\t", "\u2028", "\ufeff", "\x85"]
fragments = st.sampled_from(MARKUP + COMMENTS + INVISIBLE) | st.text(max_size=8)
texts = st.lists(fragments, min_size=1).map("".join).filter(str.strip)


def normalised(text):
    return text.replace("\r\n", "\n").replace("\r", "\n").strip()


@given(st.lists(texts, min_size=1, max_size=4))
@example(["```\nunclosed", "next"])
def test_any_content_comes_back_exactly_from_the_files(texts):
    with tempfile.TemporaryDirectory() as folder:
        with Memory(folder, project="*", background=False) as memory:
            ids = [memory.record("Action", text).id for text in texts]
        with Memory(folder, project="*", background=False) as memory:
            assert contents(memory.read(ids)) == [normalised(text) for text in texts]
            assert memory.status()["events"] == len(texts)


def test_an_entry_reads_as_documented(workspace, memory):
    with freeze_time("2026-03-15 10:30:00"):
        event = memory.record("decision", "Approved the checklist", tags="workflow, approval", session="s1")
    assert text_of(workspace, "memories/*") == (
        "---\ndate: 2026-03-15\nformat: 1\n---\n\n"
        "## 2026-03-15 10:30:00\n- [Decision] Approved the checklist\n- [Tags] workflow, approval\n"
        f'<!-- {{"id":"{event.id}","offset":"+00:00","session":"s1"}} -->\n'
    )
    assert event.source == "memories/2026-03-15.md:6"


def test_unknown_kinds_and_keys_are_kept_and_ignored(memory, write):
    later = Event("00000000000a", NOON, "Plan", "From the future", kind="plan", extra={"due": [1, 2]})
    (entry,) = read_entries("memories/2026-03-15.md", format_entry(later), NOON)
    assert (entry.event.kind, entry.event.extra) == ("plan", {"due": [1, 2]})
    write("memories/2026-03-15.md", format_entry(later))
    assert memory.query("future") == []


@pytest.mark.parametrize("control", ["\x1b", "\0", "\x9b"])
def test_control_characters_are_not_stored_raw(workspace, memory, control):
    assert memory.record("Action", f"a{control}b").content == f"a{control}b"
    assert control not in text_of(workspace)


def test_no_break_spaces_keep_the_category_and_split_off_no_entry():
    seal = '<!-- {"id":"0123456789ab","offset":"+00:00"} -->'
    text = f"## 2026-03-15 10:30:00\n-\xa0[Context]\xa0 Oak is dear\n-\xa0[Idea] Pine\n{seal}\n"
    (entry,) = read_entries("memories/2026-03-15.md", text, NOON)
    assert (entry.event.category, entry.event.content) == ("Context", "Oak is dear\n-\xa0[Idea] Pine")
