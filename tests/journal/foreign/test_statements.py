"""Topics and MEMORY.md, read as undated statements."""

import pytest

from session_memory.journal.reader import read_statements
from session_memory.journal.topics import long_term_entries
from tests.journal.foreign.logs import MODIFIED, SEALED


def statements(text):
    return [entry.event.content for entry in read_statements("topics/bees.md", text, MODIFIED)]


def test_statements_are_undated_and_quote_their_heading():
    text = "---\nname: bees\n---\n## Hives\n- 2025-06-12 10:00 Split one\n- Two left\n  - both calm"
    text += "\n\nRun:\n```\nweigh\n```"
    entries = read_statements("topics/bees.md", text, MODIFIED)
    assert [(event.content, lines) for event, lines, *_ in entries] == [
        ("Hives\n2025-06-12 10:00 Split one", range(4, 5)),
        ("Hives\nTwo left\n- both calm", range(5, 7)),
        ("Hives\nRun:\n```\nweigh\n```", range(8, 12)),
    ]
    assert {(event.timestamp, event.dated) for event, *_ in entries} == {(MODIFIED, False)}


def test_markers_yield_nothing_and_nothing_reaches_across_them():
    text = "Mine\n<!-- session-memory begin -->\n```\nOurs\n<!-- session-memory end -->\nMine too"
    assert statements(text) == ["Mine", "```\nOurs", "Mine too"]


def test_seal_in_a_topic_gives_no_id():
    assert "0123456789ab" not in [entry.event.id for entry in read_statements("topics/a.md", SEALED, MODIFIED)]


def test_statement_is_never_parted_from_its_citation():
    long = "honey " * 1000 + "[0123456789ab]"
    assert statements(f"- {long}\n- [abcdefghjkmn] Wax") == [long, "[abcdefghjkmn] Wax"]


@pytest.mark.parametrize("title", ["# Memory", "Memory\n======", "---\ntitle: Memory\n---"])
def test_title_by_itself_is_no_statement(title):
    assert statements(f"{title}\n\n<!-- session-memory begin -->\n- Wax\n<!-- session-memory end -->") == ["Wax"]


def test_heading_further_down_is_still_found():
    assert statements("- Wax\n<!-- session-memory end -->\n# Never feed in frost") == ["Wax", "Never feed in frost"]


def test_our_part_of_the_memory_file_is_known_with_no_break_spaces():
    text = "Mine\n\n<!--\xa0 session-memory\xa0 begin -->\n- [bees](topics/bees.md)\n<!-- session-memory end -->\n"
    assert [entry.event.content for entry in long_term_entries("MEMORY.md", text, MODIFIED)] == ["Mine"]
