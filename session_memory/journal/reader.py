"""The events in a Markdown file, whoever wrote it."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import datetime
from typing import TYPE_CHECKING

from session_memory.domain import times
from session_memory.journal import conflicts
from session_memory.journal.days import JOURNAL_FOLDERS, DayFile
from session_memory.journal.entry import Entry, Gap, gaps_with_text, sealed_entries, split_lines, with_former_ids
from session_memory.journal.mending import mended_entries
from session_memory.journal.workspace import RECENT_FILE, RECOVERED_FOLDER

if TYPE_CHECKING:
    from session_memory.journal.foreign.file import ForeignFile

# What `entry.file_header` writes, for any day.
_OUR_HEADER = re.compile(r"---\ndate: \d{4}-\d\d-\d\d\nformat: 1\n---")
_OUR_HEADER_LINES = 4
_BYTE_ORDER_MARK = "\ufeff"
_OUR_PLACES = (*JOURNAL_FOLDERS, RECENT_FILE, RECOVERED_FOLDER)  # elsewhere, a comment like ours is only quoted

_Reader = Callable[[str, Sequence[str], datetime], list[Entry]]


def read_entries(name: str, text: str, modified: datetime) -> list[Entry]:
    """Return every event of a log, in file order.

    `name` is the file's path in the workspace. `modified` becomes the time of text that has no date.
    """
    return _read(_log_entries, name, text, modified)


def read_statements(name: str, text: str, modified: datetime) -> list[Entry]:
    """Return each bullet and paragraph of a topic or of MEMORY.md as an undated event, timed at `modified`."""
    return _read(_statements, name, text, modified)


def start_of_file(name: str, modified: datetime) -> datetime:
    """Return the time of an entry of ours that has lost its own: the start of its file's day, or else `modified`."""
    day_file = DayFile.parse(name)
    return times.start_of(day_file.day) if day_file else modified


def _read(reader: _Reader, name: str, text: str, modified: datetime) -> list[Entry]:
    """Read a file, or both versions of one that git could not merge."""
    lines = split_lines(text.removeprefix(_BYTE_ORDER_MARK))
    entries = reader(name, lines, modified)
    if not conflicts.has_conflict(text):
        return entries
    found: dict[str, Entry] = {}
    for numbers in conflicts.sides(lines):
        for entry in reader(name, [lines[number] for number in numbers], modified):
            span = range(numbers[entry.lines.start], numbers[entry.lines[-1]] + 1)
            event = replace(entry.event, source=f"{name}:{span.start + 1}")
            found.setdefault(event.id, entry._replace(event=event, lines=span))
    return with_former_ids(_in_order(list(found.values())), entries)


def _log_entries(name: str, lines: Sequence[str], modified: datetime) -> list[Entry]:
    sealed = list(sealed_entries(name, lines))
    gaps = _gaps(lines, sealed)
    if not gaps:
        return sealed
    file = _foreign_file(name, lines, modified)
    entries = _in_order([*sealed, *file.entries_around(sealed)])

    mended: list[Entry] = []
    if name.partition("/")[0] in _OUR_PLACES:
        for gap in gaps:
            mended += mended_entries(name, lines, gap, gap.after or start_of_file(name, modified))
    if not mended:
        return entries
    ours = _in_order([*sealed, *mended])
    return with_former_ids(_in_order([*ours, *file.entries_around(ours)]), entries)


def _statements(name: str, lines: Sequence[str], modified: datetime) -> list[Entry]:
    return _foreign_file(name, lines, modified).statements()


def _gaps(lines: Sequence[str], sealed: Sequence[Entry]) -> list[Gap]:
    """Return the stretches that hold anything but our header, sealed entries and blank lines."""
    top = "\n".join(lines[:_OUR_HEADER_LINES])
    body_start = _OUR_HEADER_LINES if _OUR_HEADER.fullmatch(top) else 0
    return gaps_with_text(lines, sealed, body_start)


def _in_order(entries: list[Entry]) -> list[Entry]:
    return sorted(entries, key=lambda entry: entry.lines.start)


def _foreign_file(name: str, lines: Sequence[str], modified: datetime) -> "ForeignFile":
    # Loaded late: compiling the patterns for hand-written text would slow the start of every command.
    from session_memory.journal.foreign.file import ForeignFile  # noqa: PLC0415

    return ForeignFile(name, lines, modified)
