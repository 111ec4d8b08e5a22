"""The ids that the first release gave to text which is now read differently. `rules` says when to look for them."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from session_memory.domain.event import derived_id
from session_memory.journal.entry import Entry
from session_memory.journal.foreign.characters import single_spaced
from session_memory.journal.foreign.notes import Note


class Trace(NamedTuple):
    """What it takes to find a note in another reading of the same file. It is a fraction of the note's size."""

    words: int  # a hash, which only has to tell apart the notes that end on one line
    subject_lines: tuple[int, ...]  # as the file counts them
    heading_lines: tuple[int, ...]

    @classmethod
    def of(cls, note: Note, origins: Sequence[int]) -> "Trace":
        """Return the trace of a note. `origins` has the file's number for each line that the note counts."""
        words = hash(single_spaced(note.wording()))
        subject_lines = tuple(origins[number] for number in note.subject_lines())
        heading_lines = tuple(origins[number] for number in note.heading_lines())
        return cls(words, subject_lines, heading_lines)


class Reading(NamedTuple):
    """An entry, and the trace of the note that it was made from."""

    entry: Entry
    trace: Trace


def with_first_release_ids(current: Sequence[Reading], former: Sequence[Reading]) -> list[Entry]:
    """Return the current entries, each with the ids of the former entries whose text it holds."""
    unmatched = {reading.entry.event.id: reading.entry for reading in former}
    taken = set(unmatched)
    matches: list[list[Entry]] = [[] for _ in current]

    # Most entries have kept their words, whatever became of their time.
    by_words = defaultdict(list)
    for reading in reversed(former):  # so that the first of several equals is popped first
        by_words[_place_and_words(reading)].append(reading.entry.event.id)
    for reading, matched in zip(current, matches, strict=True):
        equals = by_words.get(_place_and_words(reading))
        if equals:
            matched.append(unmatched.pop(equals.pop()))

    # Others were merged or split. What is left then was a heading by itself, and may now stand above other text.
    changed = [(reading, matched) for reading, matched in zip(current, matches, strict=True) if not matched]
    _match_by_lines(changed, unmatched, _own_lines)
    _match_by_lines(zip(current, matches, strict=True), unmatched, _quoted_lines)
    return [_known_as(reading.entry, matched, taken) for reading, matched in zip(current, matches, strict=True)]


def _place_and_words(reading: Reading) -> tuple[int, int]:
    # The last line, because whether an entry's lines start at its heading depends on its neighbours.
    return reading.entry.lines.stop, reading.trace.words


def _own_lines(reading: Reading) -> list[int]:
    return [*reading.trace.subject_lines, *reading.entry.lines]


def _quoted_lines(reading: Reading) -> list[int]:
    return list(reading.trace.heading_lines)


def _match_by_lines(
    matches: Iterable[tuple[Reading, list[Entry]]],
    unmatched: dict[str, Entry],
    lines_of: Callable[[Reading], list[int]],
) -> None:
    """Move each former entry from `unmatched` to the lists of all the current entries that share a line with it."""
    by_line = defaultdict(list)
    for entry in unmatched.values():
        for number in entry.lines:
            by_line[number].append(entry)
    for reading, matched in matches:
        sharing = {entry.event.id: entry for number in lines_of(reading) for entry in by_line.get(number, ())}
        matched.extend(sharing.values())
        for id in sharing:
            unmatched.pop(id, None)


def _known_as(entry: Entry, former: Sequence[Entry], taken: set[str]) -> Entry:
    """Return an entry with the ids of its former entries. `taken` holds all the file's former ids."""
    ids = [each.event.id for each in former]
    if ids == [entry.event.id]:
        return entry
    if entry.event.id in taken and entry.event.id not in ids:
        # Equal notes are told apart by their order, so when one of them changes, the next would inherit its id.
        entry = entry._replace(event=replace(entry.event, id=derived_id(entry.event.id, "reread")))
    shorter = dict.fromkeys(id for each in (entry, *former) for id in each.shorter_ids)
    others = tuple(id for id in ids if id != entry.event.id)
    return entry._replace(former_ids=others, shorter_ids=tuple(shorter))
