"""Hand-written Markdown as notes: each passage, with what its headings say about it."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from session_memory.journal.foreign.blobs import is_only_blobs
from session_memory.journal.foreign.blocks import without_code
from session_memory.journal.foreign.passages import Excerpt, Passage, pieces, read_passages
from session_memory.journal.foreign.records import mark_records
from session_memory.journal.foreign.rules import Rules
from session_memory.journal.foreign.sections import Section, read_sections
from session_memory.journal.foreign.stamps import Stamp
from session_memory.journal.foreign.tags import apply_tags


class Piece(NamedTuple):
    """Where the text of a note was cut from."""

    passage: Passage
    lines: range  # the passage's, or some of them
    section: Section | None = None  # front matter has none


class Note(NamedTuple):
    """The text that becomes one event, and the lines that hold it."""

    lines: range
    text: str
    stamp: Stamp
    heading: str = ""  # the nearest one, which is part of what tells this note from others
    above: tuple[str, ...] = ()  # further headings that would be found nowhere else
    category: str | None = None
    tags: tuple[str, ...] = ()
    is_label: bool = False  # a title or an empty section: to be found, but nothing that happened
    is_title: bool = False  # and nothing more
    piece: Piece | None = None  # a heading by itself has none

    def wording(self) -> str:
        """Return the text from whose words its id derives."""
        return f"{self.heading} {self.text}"

    def subject_lines(self) -> list[int]:
        """Return the line that says what the note is about: the first of its decision, or else its heading."""
        if self.piece is None:
            return []
        passage, _, section = self.piece
        if passage.subject:
            return [passage.start]
        return [section.lines.start] if section and self.heading else []

    def heading_lines(self) -> list[int]:
        """Return the lines of the headings that the note quotes."""
        if self.piece is None or self.piece.section is None:
            return []
        outline = (*self.piece.section.parents, self.piece.section)
        return [
            section.lines.start for section in outline if section.words and section.words in (*self.above, self.heading)
        ]


def read_notes(
    lines: Sequence[str], stamp: Stamp | None, rules: Rules, after: Stamp | None = None, title: str = ""
) -> list[Note]:
    """Return the notes in some lines of a file, in their order.

    `stamp` is the file's, or None for long-term notes. `after` is that of the sealed entry just before these lines.
    `title` is from the front matter.
    """
    lines = [line.rstrip() for line in lines]
    excerpt = Excerpt(lines, without_code(lines), timed=stamp is not None, rules=rules)
    sections = read_sections(excerpt, stamp or Stamp())
    if excerpt.timed:
        mark_records(excerpt, sections, title)
    notes: list[Note] = []
    for section in sections:
        notes += _section_notes(excerpt, section, after)
        section.body.clear()  # the notes keep their section alive, and have no use for its blocks
        after = None  # it reaches no further than the first heading
    for section in sections:
        if section.words and not section.is_quoted:
            notes.append(_heading_note(section, is_at_top=not sections[0].has_text))
    return sorted(notes, key=lambda note: note.lines.start)


def record_title(notes: Iterable[Note]) -> str:
    """Return the title of the decision record that a file's notes make up, or "" if they make up none."""
    sections = (note.piece.section for note in notes if note.piece and note.piece.section)
    subjects = {section.subject for section in sections if section.level}
    return subjects.pop() if len(subjects) == 1 else ""


def _section_notes(excerpt: Excerpt, section: Section, after: Stamp | None) -> list[Note]:
    """Return the notes for the text between a heading and the next one."""
    section.is_one_entry = excerpt.timed and section.opens_entry()
    passages = read_passages(excerpt, section.body, section.stamp, together=section.is_one_entry)
    found = []
    for passage in apply_tags(passages):
        for text, lines in pieces(passage):
            if not section.is_one_entry and is_only_blobs(text) and excerpt.rules.allow_newer():
                continue
            if text.strip():
                found.append((passage, text.strip(), lines))
    section.has_text = bool(found)

    notes = []
    for passage, text, lines in found:
        piece = Piece(passage, lines, section)
        if len(found) == 1:  # what only this note uses goes with it
            owns_heading = section.is_one_entry and not section.has_subsections
            start = section.lines.start if owns_heading else passages[0].start
            lines = range(start, passages[-1].stop)
        category, heading = _category_and_heading(section, passage)
        stamp = _stamp_of(section, passage, after)
        above = _quote_headings(section, passage)
        if section.subject and section.subject not in (*above, section.words if heading else ""):
            above = (section.subject, *above)
        if not text.startswith(passage.subject.strip()):
            above = (*above, passage.subject)
        notes.append(Note(lines, text, stamp, heading, above, category, passage.tags, piece=piece))
    return notes


def _category_and_heading(section: Section, passage: Passage) -> tuple[str | None, str]:
    if section.is_title or not section.words:
        return passage.category, ""
    if passage.category:
        return passage.category, section.words
    return section.categorised()


def _stamp_of(section: Section, passage: Passage, after: Stamp | None) -> Stamp:
    if passage.stamp:
        return passage.stamp
    if after and passage.category:  # a bullet that a person added below one of our entries
        return after
    return section.stamp


def _quote_headings(section: Section, passage: Passage) -> tuple[str, ...]:
    """Mark the headings that a note holds as quoted, and return the words of those other than its nearest."""
    above = []
    for each in (*section.parents, section):
        if not each.words:
            continue
        if each.is_title:
            # A title is quoted once, by the first note that has no time or category of its own.
            if not passage.is_marked and not each.is_quoted:
                each.is_quoted = True
                above.append(each.words)
        elif each is section:
            each.is_quoted = True
        elif not each.has_text:
            each.is_quoted = True
            above.append(each.words)
    return tuple(above)


def _heading_note(section: Section, *, is_at_top: bool) -> Note:
    """Return a heading that no note quotes as a note of its own, so that its words can be found."""
    category, words = section.categorised()
    is_label = section.is_title or not section.has_own_stamp
    is_title = section.is_title and is_at_top
    above = (section.subject,) if section.subject not in ("", section.words) else ()
    return Note(
        section.lines, words, section.stamp, above=above, category=category, is_label=is_label, is_title=is_title
    )
