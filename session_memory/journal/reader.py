"""The events in a Markdown file, whoever wrote it."""

import re
from collections.abc import Sequence
from datetime import datetime
from typing import TYPE_CHECKING

from session_memory.journal.entry import Entry, gaps_with_text, sealed_entries, split_lines

if TYPE_CHECKING:
    from session_memory.journal.foreign.file import ForeignFile

# What `entry.file_header` writes, for any day.
_OUR_HEADER = re.compile(r"---\ndate: \d{4}-\d\d-\d\d\nformat: 1\n---")
_OUR_HEADER_LINES = 4
_BYTE_ORDER_MARK = "\ufeff"


def read_entries(name: str, text: str, modified: datetime) -> list[Entry]:
    """Return every event of a log, in file order.

    `name` is the file's path in the workspace. `modified` becomes the time of text that has no date.
    """
    lines = split_lines(text.removeprefix(_BYTE_ORDER_MARK))
    sealed = list(sealed_entries(name, lines))
    if _is_all_ours(lines, sealed):
        return sealed
    typed = _foreign_file(name, lines, modified).entries_around(sealed)
    return sorted([*sealed, *typed], key=lambda entry: entry.lines.start)


def read_statements(name: str, text: str, modified: datetime) -> list[Entry]:
    """Return each bullet and paragraph of a topic or of MEMORY.md as an undated event, timed at `modified`."""
    lines = split_lines(text.removeprefix(_BYTE_ORDER_MARK))
    return _foreign_file(name, lines, modified).statements()


def _is_all_ours(lines: Sequence[str], sealed: Sequence[Entry]) -> bool:
    """Tell whether a file holds nothing but our header, sealed entries and blank lines."""
    top = "\n".join(lines[:_OUR_HEADER_LINES])
    body_start = _OUR_HEADER_LINES if _OUR_HEADER.fullmatch(top) else 0
    return not gaps_with_text(lines, sealed, body_start)


def _foreign_file(name: str, lines: Sequence[str], modified: datetime) -> "ForeignFile":
    # Loaded late: compiling the patterns for hand-written text would slow the start of every command.
    from session_memory.journal.foreign.file import ForeignFile  # noqa: PLC0415

    return ForeignFile(name, lines, modified)
