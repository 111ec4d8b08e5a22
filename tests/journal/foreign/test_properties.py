"""What holds for any text that a person may write."""

import re
from itertools import count

from hypothesis import given, settings
from hypothesis import strategies as st

from session_memory.journal.entry import split_lines
from session_memory.journal.reader import read_entries, read_statements
from tests.journal.foreign.logs import MODIFIED, SEALED

WORD = re.compile(r"word\d+x")

# Each § becomes a word that occurs nowhere else.
STARTS = ["", "", "", "# ", "## ", "### ", "- ", "- ", "  - ", "\t", "    ", "1. ", "> ", "| ", "> " * 30, "<h2>"]
PARTS = [
    "§",
    "§",
    "§",
    "§.",
    "§:",
    "**§**",
    "[§]",
    "[§]: §",
    "[Action]",
    "[Tags]",
    "[x]",
    "10:30",
    "**9:05 pm**",
    "1:1",
    "2025-06-12",
    "2025-06-12 10:30:00",
    "May 5",
    "UTC",
    "Time:",
    "```",
    "~~~",
    "<!--",
    "-->",
    "---",
    "===",
    "</h2>",
    "1:20",
    "Rationale",
    "Rationale:",
    "Decision:",
    "Date:",
    "\xa0",
]
lines = st.builds(
    lambda start, parts: start + " ".join(parts), st.sampled_from(STARTS), st.lists(st.sampled_from(PARTS), max_size=3)
)
names = st.sampled_from(["memories/2025-06-12.md", "memory/shed.md"])
readers = st.sampled_from([read_entries, read_statements])


def numbered(lines):
    """Join lines, with a word of its own for each §."""
    numbers = count()
    return re.sub("§", lambda _: f"word{next(numbers)}x", "\n".join(lines))


logs = st.builds(
    lambda top, rest: numbered(top + rest),
    st.sampled_from([[], ["---"], ["---", "§: §", "---"]]),
    st.lists(lines, max_size=14),
)
odd_stamps = st.from_regex(
    r"(## |- )\d{4}-\d\d-\d\d[ T]\d\d?:\d\d(:\d\d)? ?(pm|UTC[-+]\d\d?|[-+]\d\d:\d\d|Asia/[A-Z]\w+)?", fullmatch=True
)


@settings(max_examples=300)
@given(readers, names | st.text(), st.lists(st.text() | lines | odd_stamps, max_size=8).map("\n".join))
def test_any_text_gives_ordered_entries_with_distinct_ids(read, name, text):
    entries = read(name, text, MODIFIED)
    assert len({event.id for event, *_ in entries}) == len(entries)
    assert [span.start for _, span, *_ in entries] == sorted(span.start for _, span, *_ in entries)
    for event, span, *_ in entries:
        assert 0 <= span.start < span.stop <= len(split_lines(text))
        assert event.content.strip()
        assert event.timestamp.utcoffset() is not None
        assert event.source == f"{name}:{span.start + 1}"


@settings(max_examples=600)
@given(readers, names, logs)
def test_no_word_is_dropped(read, name, text):
    if read is read_statements:
        text = f"So that no title is left out:\n\n{text}"
    found = " ".join(f"{event.category} {event.content} {event.tags}" for event, *_ in read(name, text, MODIFIED))
    assert set(WORD.findall(found)) == set(WORD.findall(text))


@settings(max_examples=300)
@given(readers, names, logs)
def test_no_line_belongs_to_two_entries(read, name, text):
    owned = [number for _, span, *_ in read(name, text, MODIFIED) for number in span]
    assert len(owned) == len(set(owned))


@settings(max_examples=300)
@given(names, logs)
def test_appending_a_sealed_entry_changes_nothing_before_it(name, text):
    *before, (last, *_) = read_entries(name, f"{text}\n\n{SEALED}", MODIFIED)
    assert before == read_entries(name, f"{text}\n", MODIFIED)
    assert last.content == "Locked up"


BODIES = [
    "- [Action] §",
    "- [Action] §\n- [Tags] §",
    "- [Action] §\n- [User] §\n  §",
    "§\n\n- §",
    "- 11:00 §\n- 12:00 §",
]
HEADINGS = ["## 2025-06-12 10:30:00", "## 09:00 §", "## §", "### §", "# 2025-06-13"]


@given(
    st.lists(st.tuples(st.sampled_from(HEADINGS), st.sampled_from(BODIES)).map("\n".join), min_size=1, max_size=5),
    st.data(),
)
def test_deleting_the_lines_of_an_entry_leaves_every_other(sections, data):
    text = numbered(sections)
    entries = read_entries("memories/2025-06-12.md", text, MODIFIED)
    gone = data.draw(st.sampled_from(entries))
    rest = "\n".join(line for number, line in enumerate(split_lines(text)) if number not in gone.lines)
    left = [event.id for event, *_ in read_entries("memories/2025-06-12.md", rest, MODIFIED)]
    assert left == [entry.event.id for entry in entries if entry != gone]
