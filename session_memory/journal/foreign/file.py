"""The hand-written text of one file, as events. This is the only module here that the rest of the product imports."""

import re
from collections.abc import Callable, Sequence
from datetime import datetime
from typing import NamedTuple

from session_memory.domain.event import Event
from session_memory.journal.entry import Entry, gaps_with_text
from session_memory.journal.foreign.blobs import Shortened, without_blobs
from session_memory.journal.foreign.characters import plain_lines
from session_memory.journal.foreign.former import Reading, Trace, with_first_release_ids
from session_memory.journal.foreign.growth import shorter_ids
from session_memory.journal.foreign.header import file_stamp, header_notes, header_tags, header_title
from session_memory.journal.foreign.ids import Repeats, Setting
from session_memory.journal.foreign.notes import Note, read_notes, record_title
from session_memory.journal.foreign.rules import Rules
from session_memory.journal.foreign.stamps import Stamp
from session_memory.journal.front_matter import split_front_matter

# The start of "<!-- session-memory end -->"
_MARKER = re.compile(r"\s*<!-- session-memory ")
_LOOSE_MARKER = re.compile(r"\s*<!--\s*session-memory\s")
# The keys of front matter that describe the file. Any other key is prose, to be found by search.
_LOG_KEYS = ("date", "created", "format", "tags")
_TOPIC_KEYS = ("name", "description", "project", "cites", "tags")


class _Run(NamedTuple):
    """The notes of some lines of a file."""

    notes: list[Note]
    text: Shortened  # that they were read from
    with_title: bool = True

    def keeps(self, note: Note) -> bool:
        return self.with_title or not note.is_title


# The tags of a file's front matter, and its notes
_Contents = tuple[tuple[str, ...], list[_Run]]


class ForeignFile:
    """The lines of a file that holds hand-written text. `modified` becomes the time of text that has no date."""

    def __init__(self, name: str, lines: Sequence[str], modified: datetime) -> None:
        self._name = name
        self._lines = lines
        self._modified = modified

    def entries_around(self, sealed: Sequence[Entry]) -> list[Entry]:
        """Read the file as a log, and return the events outside its sealed entries."""
        return self._entries(lambda rules: self._read_log(sealed, rules))

    def statements(self) -> list[Entry]:
        """Read the file as long-term notes, and return an undated event for each bullet and paragraph."""
        return self._entries(self._read_statements)

    def _entries(self, read: Callable[[Rules], _Contents]) -> list[Entry]:
        """Read the file, and once more as the first release did if that could give other ids."""
        rules = Rules()
        contents = read(rules)
        if not rules.may_differ:
            return self._made_into_entries(contents)
        current = self._made_into_readings(contents)
        former = self._made_into_readings(read(Rules(first_release=True)))
        return with_first_release_ids(current, former)

    def _made_into_entries(self, contents: _Contents) -> list[Entry]:
        tags, runs = contents
        maker = _EntryMaker(self._name, self._modified, tags)
        for run in runs:
            maker.take(run)
        runs.clear()
        return maker.finish()

    def _made_into_readings(self, contents: _Contents) -> list[Reading]:
        _, runs = contents
        traces = [Trace.of(note, run.text.origins) for run in runs for note in run.notes if run.keeps(note)]
        entries = self._made_into_entries(contents)
        return [Reading(entry, trace) for entry, trace in zip(entries, traces, strict=True)]

    def _read_log(self, sealed: Sequence[Entry], rules: Rules) -> _Contents:
        lines = plain_lines(self._lines, rules)
        top = lines[: sealed[0].lines.start] if sealed else lines
        header, body_start = split_front_matter(top)
        stamp = file_stamp(self._name, header, rules)
        title = header_title(header)
        gaps = []
        for span, time_before in gaps_with_text(lines, sealed, body_start):
            after = Stamp(time_before.date(), time_before.timetz()) if time_before else None
            text = without_blobs(lines, span, rules)
            gaps.append(_Run(read_notes(text.lines, stamp, rules, after, title), text))

        subject = record_title(note for gap in gaps for note in gap.notes)
        text = without_blobs(lines, range(body_start), rules)
        front_matter = _Run(header_notes(text.lines, _LOG_KEYS, stamp, subject), text)
        return header_tags(header), [front_matter, *gaps]

    def _read_statements(self, rules: Rules) -> _Contents:
        lines = plain_lines(self._lines, rules)
        header, body_start = split_front_matter(lines)
        text = without_blobs(lines, range(body_start), rules)
        runs = [_Run(header_notes(text.lines, _TOPIC_KEYS, Stamp()), text, with_title=False)]
        is_at_top = True  # further down, a heading by itself is something that was said
        for span in _between_markers(lines, body_start, rules):
            text = without_blobs(lines, span, rules)
            notes = read_notes(text.lines, None, rules)
            runs.append(_Run(notes, text, with_title=not is_at_top))
            is_at_top = is_at_top and not notes
        return header_tags(header), runs


def _between_markers(lines: Sequence[str], start: int, rules: Rules) -> list[range]:
    """Cut the lines at each marker, so that nothing reaches from a person's text into the product's."""
    spans = []
    for number in range(start, len(lines)):
        line = lines[number]
        if _MARKER.match(line) or (_LOOSE_MARKER.match(line) and rules.allow_newer()):
            spans.append(range(start, number))
            start = number + 1
    spans.append(range(start, len(lines)))
    return spans


class _EntryMaker:
    """Turns the notes of one file into entries."""

    def __init__(self, name: str, modified: datetime, file_tags: tuple[str, ...]) -> None:
        self._name = name
        self._modified = modified
        self._file_tags = file_tags
        self._repeats = Repeats()
        self._entries: list[Entry] = []

    def take(self, run: _Run) -> None:
        """Make an entry of each note, and empty the run, so that a large file is never held both ways."""
        notes = run.notes
        moments = [note.stamp.moment() for note in notes]
        settings = [
            Setting.of(self._name, note.stamp, moment, note.category)
            for note, moment in zip(notes, moments, strict=True)
        ]
        shorter = shorter_ids(self._name, notes, settings)
        notes.reverse()
        settings.reverse()
        for moment, earlier_ids in zip(moments, shorter, strict=True):
            note = notes.pop()
            setting = settings.pop()
            id = self._repeats.distinct(setting.id(note.wording()))  # a title counts even if it is left out
            if not run.keeps(note):
                continue
            lines = run.text.in_file(note.lines)
            event = self._event(note, id, moment, setting.category, lines)
            self._entries.append(Entry(event, lines, shorter_ids=earlier_ids))

    def finish(self) -> list[Entry]:
        """Return the entries, once all runs have been taken."""
        for index, entry in enumerate(self._entries):
            # Before it grew, a note may have been the repeat of another.
            repeats = self._repeats.next_ids(entry.shorter_ids)
            if repeats:
                self._entries[index] = entry._replace(shorter_ids=(*entry.shorter_ids, *repeats))
        return self._entries

    def _event(self, note: Note, id: str, moment: datetime | None, category: str, lines: range) -> Event:
        texts = filter(None, (*note.above, note.heading, note.text))
        tags = note.tags
        if not note.category:
            tags = tuple(dict.fromkeys(tags + self._file_tags))
        return Event(
            id=id,
            timestamp=moment or self._modified,
            category=category,
            content="\n".join(texts),
            source=f"{self._name}:{lines.start + 1}",
            tags=tags,
            dated=moment is not None and not note.is_label,
        )
