"""Hand-written Markdown as notes: each passage, with what its headings say about it."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from session_memory.journal.foreign.blocks import without_code
from session_memory.journal.foreign.passages import Page, Passage, pieces
from session_memory.journal.foreign.sections import Section, read_sections
from session_memory.journal.foreign.stamps import Stamp

MOST_TAGS = 50  # each is copied to every note that it is for


class Note(NamedTuple):
    lines: range
    text: str
    stamp: Stamp
    heading: str = ""  # the nearest one, which is part of what tells this note from others
    above: tuple[str, ...] = ()  # further headings that would be found nowhere else
    category: str | None = None
    tags: tuple[str, ...] = ()
    label: bool = False  # a title or an empty section: to be found, but nothing that happened


def read_notes(lines: Sequence[str], stamp: Stamp | None, after: Stamp | None = None) -> list[Note]:
    """`stamp` is the file's, or None for long-term notes. `after` is that of the entry just before these lines."""
    lines = [line.rstrip() for line in lines]
    page = Page(lines, without_code(lines), timed=stamp is not None)
    sections = read_sections(page, stamp or Stamp())
    notes: list[Note] = []
    parents: list[Section] = []
    for index, section in enumerate(sections):
        parents = [parent for parent in parents if parent.level < section.level]
        is_leaf = index + 1 == len(sections) or sections[index + 1].level <= section.level
        notes += _notes(page, section, parents, is_leaf, None if index else after)
        parents.append(section)
    for section in sections:
        if section.words and not section.quoted:
            label = section.is_title or not section.stamped
            category, words = section.categorised()
            notes.append(Note(section.lines, words, section.stamp, category=category, label=label))
    return sorted(notes, key=lambda note: note.lines.start)


def _notes(page: Page, section: Section, parents: list[Section], is_leaf: bool, after: Stamp | None) -> Iterator[Note]:
    is_entry = not section.is_title and bool(section.words or (section.stamped and section.stamp.clock))
    passages = page.passages(section.body, section.stamp, together=is_entry and page.timed)
    parts = [(each, text, lines) for each in _tagged(passages) for text, lines in pieces(each) if text.strip()]
    section.has_text = bool(parts)
    for passage, text, lines in parts:
        stamp = after if after and passage.category else section.stamp
        if passage.stamp:
            stamp = passage.stamp
        plain = not (passage.category or passage.stamp)
        above = [
            each
            for each in (*parents, section)
            if each.words and (plain and not each.quoted if each.is_title else each is section or not each.has_text)
        ]
        for each in above:
            each.quoted = True
        if len(parts) == 1:  # what only this note uses goes with it
            with_heading = is_entry and is_leaf and page.timed
            lines = range(section.lines.start if with_heading else passages[0].start, passages[-1].stop)
        category, heading = passage.category, "" if section.is_title else section.words
        if heading and not category:
            category, heading = section.categorised()
        further = tuple(each.words for each in above if each is not section or section.is_title)
        yield Note(lines, text.strip(), stamp, heading, further, category, passage.tags)


def _tagged(passages: list[Passage]) -> list[Passage]:
    """A `[Tags]` bullet is for the passages since the one before it; if it is the only one, for all."""
    lists = [each for each in passages if _is_tags(each)]
    if len(lists) == 1:
        passages = [*(each for each in passages if each is not lists[0]), *lists]
    found: list[Passage] = []
    targets: list[Passage] = []
    for each in passages:
        if targets and _is_tags(each):
            tags = tuple(dict.fromkeys((*targets[0].tags, *filter(None, map(str.strip, each.text[0].split(","))))))
            if len(targets[0].tags) < len(tags) <= MOST_TAGS:
                for target in targets:
                    target.tags = tags
                continue
        if targets and targets[0].tags:
            targets = []
        found.append(each)
        if any(map(str.strip, each.text)):
            targets.append(each)
    return found


def _is_tags(passage: Passage) -> bool:
    return (passage.category or "").casefold() == "tags" and len(passage.text) == 1
