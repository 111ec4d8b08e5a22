"""The hand-written text of one file, as events. This is the only module here that the rest of the product imports."""

import re
from collections import Counter
from collections.abc import Sequence
from datetime import datetime

from session_memory.domain.event import Event, derived_id
from session_memory.journal.entry import Entry, gaps_with_text
from session_memory.journal.foreign.header import file_stamp, header_notes, header_tags
from session_memory.journal.foreign.notes import Note, read_notes
from session_memory.journal.foreign.stamps import Stamp
from session_memory.journal.front_matter import split_front_matter

# The start of "<!-- session-memory end -->"
_MARKER = re.compile(r"\s*<!-- session-memory ")
# The product moves dated text between these places, so there its id must not depend on the path.
_MOVABLE = ("memories/", "conversations/", "pruned/", "RECENT_EVENTS.md")
# The keys of front matter that describe the file. Any other key is prose, to be found by search.
_LOG_KEYS = ("date", "created", "format", "tags")
_TOPIC_KEYS = ("name", "description", "project", "cites", "tags")


class ForeignFile:
    """The lines of a file that holds hand-written text. `modified` becomes the time of text that has no date."""

    def __init__(self, name: str, lines: Sequence[str], modified: datetime) -> None:
        self._name = name
        self._lines = lines
        self._modified = modified

    def entries_around(self, sealed: Sequence[Entry]) -> list[Entry]:
        """Read the file as a log, and return the events outside its sealed entries."""
        top = self._lines[: sealed[0].lines.start] if sealed else self._lines
        header, body_start = split_front_matter(top)
        stamp = file_stamp(self._name, header)
        maker = _EntryMaker(self._name, self._modified, header_tags(header))
        entries = maker.entries(header_notes(self._lines[:body_start], _LOG_KEYS, stamp), first_line=0)
        for span, time_before in gaps_with_text(self._lines, sealed, body_start):
            after = Stamp(time_before.date(), time_before.timetz()) if time_before else None
            notes = read_notes(self._lines[span.start : span.stop], stamp, after)
            entries += maker.entries(notes, span.start)
        return entries

    def statements(self) -> list[Entry]:
        """Read the file as long-term notes, and return an undated event for each bullet and paragraph."""
        header, body_start = split_front_matter(self._lines)
        maker = _EntryMaker(self._name, self._modified, header_tags(header))
        entries = maker.entries(header_notes(self._lines[:body_start], _TOPIC_KEYS, Stamp()), first_line=0)
        for span in self._between_markers(body_start):
            notes = read_notes(self._lines[span.start : span.stop], None)
            entries += maker.entries(notes, span.start)
        return entries

    def _between_markers(self, start: int) -> list[range]:
        """Cut the lines at each marker, so that nothing reaches from a person's text into the product's."""
        spans = []
        for number in range(start, len(self._lines)):
            if _MARKER.match(self._lines[number]):
                spans.append(range(start, number))
                start = number + 1
        spans.append(range(start, len(self._lines)))
        return spans


class _EntryMaker:
    """Turns the notes of one file into entries, and tells equal ones apart."""

    def __init__(self, name: str, modified: datetime, file_tags: tuple[str, ...]) -> None:
        self._name = name
        self._modified = modified
        self._file_tags = file_tags
        self._seen: Counter[str] = Counter()

    def entries(self, notes: Sequence[Note], first_line: int) -> list[Entry]:
        """Return an entry for each note. The notes count their lines from `first_line` of the file."""
        return [self._entry(note, first_line) for note in notes]

    def _entry(self, note: Note, first_line: int) -> Entry:
        moment = note.stamp.moment()
        category = note.category or "Note"
        lines = range(first_line + note.lines.start, first_line + note.lines.stop)
        texts = filter(None, (*note.above, note.heading, note.text))
        tags = note.tags
        if not note.category:
            tags = tuple(dict.fromkeys(tags + self._file_tags))
        event = Event(
            id=self._id(note, category, moment),
            timestamp=moment or self._modified,
            category=category,
            content="\n".join(texts),
            source=f"{self._name}:{lines.start + 1}",
            tags=tags,
            dated=moment is not None and not note.is_label,
        )
        return Entry(event, lines)

    def _id(self, note: Note, category: str, moment: datetime | None) -> str:
        """Derive a note's id. Stored corrections and retractions name it, so none of its parts may ever change."""
        # The time as written, so that the id is the same in every time zone.
        if moment is None:
            written = ""
        elif note.stamp.clock is None:
            written = str(note.stamp.day)
        else:
            written = f"{note.stamp.day} {moment:%H:%M:%S}"
        is_movable = moment is not None and self._name.startswith(_MOVABLE)
        place = "" if is_movable else self._name
        words = f"{note.heading} {note.text}".split()
        id = derived_id(place, written, category, words)
        self._seen[id] += 1
        if self._seen[id] > 1:
            return derived_id(id, self._seen[id])
        return id
