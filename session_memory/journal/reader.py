"""The events in a Markdown file, whoever wrote it. docs/logs.md gives the rules."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from datetime import datetime
from itertools import groupby
from typing import TYPE_CHECKING, Any

from session_memory.domain.event import Event, derived_id
from session_memory.journal.entry import Entry, sealed_entries, split_lines
from session_memory.journal.front_matter import split_front_matter

if TYPE_CHECKING:
    from session_memory.journal.foreign.notes import Note
    from session_memory.journal.foreign.stamps import Stamp

_OUR_HEADER = re.compile(r"---\ndate: \d{4}-\d\d-\d\d\nformat: 1\n---")
_MARKER = re.compile(r"\s*<!-- session-memory ")
_MOVABLE = ("memories/", "conversations/", "pruned/", "RECENT_EVENTS.md")
_LOG_KEYS = ("date", "created", "format", "tags")
_TOPIC_KEYS = ("name", "description", "project", "cites", "tags")


def read_entries(name: str, text: str, modified: datetime) -> list[Entry]:
    """Every event of a log, in file order. `modified` is the time of text that has no date."""
    lines = split_lines(text.removeprefix("\ufeff"))
    sealed = list(sealed_entries(name, lines))
    start = 4 if _OUR_HEADER.fullmatch("\n".join(lines[:4])) else 0
    if not any(any(map(str.strip, lines[gap.start : gap.stop])) for gap, _ in _gaps(sealed, start, len(lines))):
        return sealed

    # Compiling their patterns would slow the start of every command.
    from session_memory.journal.foreign.notes import read_notes
    from session_memory.journal.foreign.stamps import Stamp

    header, start = split_front_matter(lines[: sealed[0].lines.start] if sealed else lines)
    stamp = _file_stamp(name, header)
    file = _File(name, modified, header)
    entries = [file.entry(note, 0) for note in _header_notes(lines[:start], _LOG_KEYS, stamp)]
    for gap, previous in _gaps(sealed, start, len(lines)):
        if any(map(str.strip, own := lines[gap.start : gap.stop])):
            after = Stamp(previous.date(), previous.timetz()) if previous else None
            entries += [file.entry(note, gap.start) for note in read_notes(own, stamp, after)]
    return sorted([*sealed, *entries], key=lambda entry: entry.lines.start)


def read_statements(name: str, text: str, modified: datetime) -> list[Entry]:
    """Each bullet and paragraph of a topic or of MEMORY.md, as an undated event."""
    from session_memory.journal.foreign.notes import read_notes
    from session_memory.journal.foreign.stamps import Stamp

    lines = split_lines(text.removeprefix("\ufeff"))
    header, start = split_front_matter(lines)
    file = _File(name, modified, header)
    entries = [file.entry(note, 0) for note in _header_notes(lines[:start], _TOPIC_KEYS, Stamp())]
    for stop in [*(number for number in range(start, len(lines)) if _MARKER.match(lines[number])), len(lines)]:
        entries += [file.entry(note, start) for note in read_notes(lines[start:stop], None)]
        start = stop + 1
    return entries


class _File:
    """Turns the notes of one file into entries, and tells equal ones apart."""

    def __init__(self, name: str, modified: datetime, header: dict[str, Any]) -> None:
        self._name, self._modified = name, modified
        self._tags = _header_tags(header.get("tags"))
        self._seen: Counter[str] = Counter()

    def entry(self, note: "Note", first_line: int) -> Entry:
        moment = note.stamp.moment()
        category = note.category or "Note"
        # The time as written, so that the id is the same in every time zone.
        written = f"{note.stamp.day} {moment:%H:%M:%S}" if moment and note.stamp.clock else str(note.stamp.day or "")
        place = "" if moment and self._name.startswith(_MOVABLE) else self._name
        id = derived_id(place, written, category, (note.heading + " " + note.text).split())
        self._seen[id] += 1
        lines = range(first_line + note.lines.start, first_line + note.lines.stop)
        event = Event(
            id=id if self._seen[id] == 1 else derived_id(id, self._seen[id]),
            timestamp=moment or self._modified,
            category=category,
            content="\n".join(filter(None, (*note.above, note.heading, note.text))),
            source=f"{self._name}:{lines.start + 1}",
            tags=note.tags if note.category else tuple(dict.fromkeys((*note.tags, *self._tags))),
            dated=moment is not None and not note.label,
        )
        return Entry(event, lines)


def _gaps(sealed: Sequence[Entry], start: int, stop: int) -> Iterator[tuple[range, datetime | None]]:
    """The lines around the sealed entries, and the time of the entry before each stretch."""
    previous = None
    for event, lines in sealed:
        if lines.start >= start:
            yield range(start, lines.start), previous
            start, previous = lines.stop, event.timestamp
    yield range(start, stop), previous


def _file_stamp(name: str, header: dict[str, Any]) -> "Stamp":
    from session_memory.journal.foreign.stamps import Stamp, find_stamp, path_stamp

    found = [find_stamp(str(header.get(key, "")), Stamp(), anywhere=True) for key in ("date", "created", "title")]
    date, created, title = (each.stamp if each else Stamp() for each in found)
    path = path_stamp(name)
    return next((each for each in (date, path, created._replace(loose=True), title) if each.day), path)


def _header_tags(value: object) -> tuple[str, ...]:
    from session_memory.journal.foreign.notes import MOST_TAGS

    if isinstance(value, str):
        value = value.split("," if "," in value else None)
    tags = (tag.strip().lstrip("#") for tag in value if isinstance(tag, str)) if isinstance(value, list) else ()
    return tuple(dict.fromkeys(filter(None, tags)))[:MOST_TAGS]


def _header_notes(header: Sequence[str], known: Collection[str], stamp: "Stamp") -> Iterator["Note"]:
    """Front matter can hold prose too: a title, a summary."""
    from session_memory.journal.foreign.notes import Note
    from session_memory.journal.foreign.passages import Passage, pieces

    keys: list[str] = []
    for line in header[1:-1]:
        keys.append(keys[-1] if keys and line[:1] in ("", " ", "\t", "-") else line.partition(":")[0].strip())
    for is_known, run in groupby(enumerate(keys, 1), lambda each: each[1] in known):
        numbers = [number for number, _ in run]
        for text, lines in pieces(Passage(numbers[0], [header[number] for number in numbers])):
            if text.strip() and not is_known:
                yield Note(lines, text.strip(), stamp, label=True)
