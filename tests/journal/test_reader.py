"""Our own entries and hand-written text, read from one file."""

import subprocess
import sys

from session_memory.journal.entry import file_header
from tests.journal.foreign.logs import MODIFIED, SEALED, events, timeline

READ_AND_LIST_MODULES = """
import sys
from session_memory.journal.reader import read_entries

entries = read_entries("a.md", sys.stdin.read(), None)
print(len(entries), *sys.modules)
"""


def test_own_entries_are_read_without_the_parsers():
    text = f"{file_header(MODIFIED.date())}\n{SEALED}"
    command = [sys.executable, "-c", READ_AND_LIST_MODULES]
    done = subprocess.run(command, input=text, capture_output=True, encoding="utf-8", check=True)
    count, *modules = done.stdout.split()
    assert count == "1"
    assert {"session_memory.journal.foreign", "markdown_it", "yaml", "frontmatter"}.isdisjoint(modules)


def test_headings_and_plain_paragraphs_are_read_without_the_markdown_parser():
    text = "## Roof\n\nThe felt is on.\n\nNails next.\n## Gate\nOiled\n"
    command = [sys.executable, "-c", READ_AND_LIST_MODULES]
    done = subprocess.run(command, input=text, capture_output=True, encoding="utf-8", check=True)
    count, *modules = done.stdout.split()
    assert count == "2"
    assert "markdown_it" not in modules


def test_sealed_and_typed_entries_come_in_file_order():
    text = f"- 09:00 Felt\n\n{SEALED}\n- 08:00 Nails"
    assert timeline(text) == [("09:00", "Felt"), ("18:00", "Locked up"), ("08:00", "Nails")]


def test_seal_with_an_escaped_lone_surrogate_is_not_whole():
    text = SEALED.replace('"offset"', '"session":"\\ud800","offset"')
    [event] = events(text, "memory/shed.md")
    assert event.session is None
