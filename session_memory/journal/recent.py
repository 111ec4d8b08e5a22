"""RECENT_EVENTS.md: a view of the last 24 hours that people also type into."""

import contextlib
import hashlib
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from session_memory.domain import times
from session_memory.domain.errors import StorageError
from session_memory.domain.event import Event
from session_memory.journal.entry import format_entry, split_lines
from session_memory.journal.reader import read_entries
from session_memory.journal.workspace import RECENT_FILE, Workspace
from session_memory.system.files import replace_file

RECOVERED_FOLDER = "recovered"

_TITLE = "# Recent Events - Last 24 Hours"
_LONGEST_CONTENT = 4_000
_OURS = re.compile(
    rf"^(?:{_TITLE}|\d+ more from these 24 hours: see the day files in memories/\."
    r"|<!-- session-memory view (\w+) -->)[ \t]*$",
    re.M,
)


class Edits(NamedTuple):
    typed: list[Event]  # entries with a time and no id
    other: bool  # anything else that differs from what we wrote


def format_view_entry(event: Event) -> str:
    content = event.content
    if len(content) > _LONGEST_CONTENT:  # the view is rewritten at every write
        content = f"{content[:_LONGEST_CONTENT]}… (the rest is at {event.source})"
    return format_entry(replace(event, content=content, timestamp=event.timestamp.astimezone()))


def format_view(entries: Sequence[str], left_out: int) -> bytes:
    note = [f"{left_out} more from these 24 hours: see the day files in memories/.\n"] if left_out else []
    mark = f"<!-- session-memory view {_checksum(''.join(entries))} -->\n"
    return "\n".join([f"{_TITLE}\n", *entries, *note, mark]).encode()


def stored_view(workspace: Workspace) -> bytes:
    """A link in the view's place counts as no view: it is never read, and the next view replaces it."""
    return b"" if (workspace.root / RECENT_FILE).is_symlink() else workspace.read(RECENT_FILE)


def find_edits(data: bytes) -> Edits:
    try:
        text = "\n".join(split_lines(data.decode("utf-8-sig")))
    except UnicodeDecodeError:
        return Edits([], other=True)
    written = next(filter(None, _OURS.findall(text)), _checksum(""))
    text = _OURS.sub("", text)
    if _checksum(text) == written:
        return Edits([], other=False)
    lines, ours, theirs = text.split("\n"), [], []
    for event, span in read_entries(RECENT_FILE, text, times.now()):
        if f'"id":"{event.id}"' in lines[span[-1]]:
            ours += lines[span.start : span.stop]
        else:
            theirs.append(event)
    typed = [event for event in theirs if event.dated]
    return Edits(typed, other=typed != theirs or not typed or _checksum("".join(ours)) != written)


def save_recovered(workspace: Workspace, data: bytes) -> None:
    name = f"{RECOVERED_FOLDER}/RECENT_EVENTS.{times.now():%Y-%m-%d}.{hashlib.sha256(data).hexdigest()[:6]}.md"
    replace_file(workspace.path(name), data)


def recovered_files(workspace: Workspace) -> list[str]:
    with contextlib.suppress(OSError, StorageError):
        return sorted(f"{RECOVERED_FOLDER}/{path.name}" for path in workspace.path(RECOVERED_FOLDER).glob("*.md"))
    return []


def write_view(workspace: Workspace, view: bytes) -> None:
    replace_file(workspace.root / RECENT_FILE, view, durable=False)


def _checksum(text: str) -> str:
    """Blind to white space, which editors and git change without being asked."""
    return hashlib.sha256("".join(text.split()).encode()).hexdigest()[:12]
