"""RECENT_EVENTS.md: a view of the last 24 hours that people also type into."""

import functools
import hashlib
import logging
import os
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from session_memory.domain import times
from session_memory.domain.errors import StorageError
from session_memory.domain.event import Event
from session_memory.journal.conflicts import has_conflict, sides
from session_memory.journal.entry import format_entry, split_lines
from session_memory.journal.reader import read_entries
from session_memory.journal.workspace import RECENT_FILE, RECOVERED_FOLDER, Workspace
from session_memory.system.files import replace_file

_log = logging.getLogger(__name__)

_TITLE = "# Recent Events - Last 24 Hours"
_LONGEST_CONTENT = 4_000  # the view is rewritten at every write, so it has to stay small
_CHECKSUM_DIGITS = 12  # stored views hold this many, and another length would make each look edited
_REMEMBERED_ENTRIES = 1_000  # as many as a view usually holds at most; each write lists them again
_COPY_DIGITS = 6  # enough to tell apart the copies that are saved on one day
# The lines that `format_view` puts around the entries. The group is the checksum in
# "<!-- session-memory view e3b0c44298fc -->".
_MORE_LINE = r"\d+ more from these 24 hours: see the day files in memories/\."
_CHECKSUM_LINE = r"<!-- session-memory view (\w+) -->"
_FRAME = re.compile(rf"^(?:{_TITLE}|{_MORE_LINE}|{_CHECKSUM_LINE})[ \t]*$", re.M)
_ENDING = re.compile(rf"\n(?:{_MORE_LINE}\n\n)?{_CHECKSUM_LINE}\n\Z".encode())
_LONGEST_ENDING = 200  # bytes


class Edits(NamedTuple):
    """What a person has changed in the view since it was written."""

    typed: list[Event]  # entries with a time and no id
    other: bool  # anything else that differs from what we wrote


def format_view_entry(event: Event) -> str:
    """Return an event as the view shows it: in local time, marked if it is open, and cut short if it is long."""
    content = f"(open) {event.content}" if event.status == "open" else event.content
    if len(content) > _LONGEST_CONTENT:
        content = f"{content[:_LONGEST_CONTENT]}… (the rest is at {event.source})"
    return format_entry(replace(event, content=content, cues=(), files=(), timestamp=event.timestamp.astimezone()))


def format_view(entries: Sequence[str], left_out: int) -> bytes:
    """Return the whole file for entries from `format_view_entry`. It ends in a checksum, by which edits are found."""
    paragraphs = [f"{_TITLE}\n", *entries]
    if left_out:
        paragraphs.append(f"{left_out} more from these 24 hours: see the day files in memories/.\n")
    checksum = _digest(b"".join(map(_visible_of_entry, entries)))
    paragraphs.append(f"<!-- session-memory view {checksum} -->\n")
    return "\n".join(paragraphs).encode()


def stored_view(workspace: Workspace) -> bytes:
    """Return the view as it is on disk, or nothing if there is none.

    A link in the view's place counts as no view: it is never read, and the next view replaces it.
    """
    if (workspace.root / RECENT_FILE).is_symlink():
        return b""
    return workspace.read(RECENT_FILE)


def write_view(workspace: Workspace, view: bytes) -> None:
    """Replace the view, with the lock held. It is not synced to disk, since it can be made again."""
    replace_file(workspace.root / RECENT_FILE, view, durable=False)


def find_edits(data: bytes) -> Edits:
    """Return what a person has changed in a stored view."""
    if _is_as_written(data):
        return Edits([], other=False)
    try:
        text = "\n".join(split_lines(data.decode("utf-8-sig")))
    except UnicodeDecodeError:
        return Edits([], other=True)
    if not has_conflict(text):
        return _edits_in(text)
    lines = text.split("\n")
    ours, theirs = (_edits_in("\n".join(lines[number] for number in side)) for side in sides(lines))
    typed = {event.id: event for event in (*ours.typed, *theirs.typed)}
    return Edits(list(typed.values()), ours.other or theirs.other)


def _is_as_written(data: bytes) -> bool:
    """Settle the usual case cheaply, in which another process has just rewritten the view."""
    title = _TITLE.encode()
    ending = _ENDING.search(data, max(len(data) - _LONGEST_ENDING, 0))
    if not ending or not data.startswith(title):
        return False
    entries = data[len(title) : ending.start()]
    return _digest(b"".join(entries.split())) == ending[1].decode()


def _edits_in(text: str) -> Edits:
    written = _written_checksum(text)
    text = _FRAME.sub("", text)
    if _checksum(text) == written:
        return Edits([], other=False)

    our_text, their_events = _split_by_author(text)
    typed = [event for event in their_events if event.dated]
    only_added_entries = bool(typed) and typed == their_events and _checksum(our_text) == written
    return Edits(typed, other=not only_added_entries)


def save_recovered(workspace: Workspace, data: bytes) -> None:
    """Keep a copy of an edited view in `recovered/`, so that the next view loses nothing. Call with the lock held."""
    digest = hashlib.sha256(data).hexdigest()[:_COPY_DIGITS]
    name = f"{RECOVERED_FOLDER}/RECENT_EVENTS.{times.now():%Y-%m-%d}.{digest}.md"
    replace_file(workspace.path(name), data)


def recovered_files(workspace: Workspace) -> list[str]:
    """Return the paths of the copies in `recovered/`, sorted. A folder that cannot be read counts as empty."""
    try:
        names = os.listdir(workspace.path(RECOVERED_FOLDER))
    except FileNotFoundError:
        return []
    except (OSError, StorageError):
        _log.debug("%s/ cannot be listed.", RECOVERED_FOLDER, exc_info=True)
        return []
    return sorted(f"{RECOVERED_FOLDER}/{name}" for name in names if name.endswith(".md"))


def _written_checksum(text: str) -> str:
    """Return the checksum that a view holds. One that holds none is compared with an empty view."""
    for match in _FRAME.finditer(text):
        if match[1]:
            return match[1]
    return _checksum("")


def _split_by_author(text: str) -> tuple[str, list[Event]]:
    """Return the text of the sealed entries, and the events of everything else."""
    lines = text.split("\n")
    our_lines: list[str] = []
    their_events = []
    for entry in read_entries(RECENT_FILE, text, times.now()):
        event, span = entry.event, entry.lines
        is_sealed = entry.is_damaged or f'"id":"{event.id}"' in lines[span[-1]]
        if is_sealed:
            our_lines += lines[span.start : span.stop]
        else:
            their_events.append(event)
    return "".join(our_lines), their_events


def _checksum(text: str) -> str:
    """Hash text without its white space, which editors and git change without being asked."""
    return _digest(_visible(text))


def _visible(text: str) -> bytes:
    return "".join(text.split()).encode()


_visible_of_entry = functools.lru_cache(maxsize=_REMEMBERED_ENTRIES)(_visible)


def _digest(visible: bytes) -> str:
    return hashlib.sha256(visible).hexdigest()[:_CHECKSUM_DIGITS]
