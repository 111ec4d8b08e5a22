"""The ids that a note had before a person added to it, so that what was forgotten or corrected stays so.

Nothing tells what was added, so each likely shorter text is tried. Their number is linear in the note's lines.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, chain, islice, pairwise, zip_longest

from session_memory.journal.foreign.ids import Draft, DraftIds, Setting
from session_memory.journal.foreign.notes import Note, Piece
from session_memory.journal.foreign.passages import NOTE_SIZE

# Each try hashes a note once more. This bounds the characters hashed for one that is too long and must stay whole.
_MOST_HASHED = 1_000_000
_MOST_CLAUSES = 3  # that may have been added to the last line
_MOST_CUT_LINES = 1_000  # a longer text is a dump rather than a note, so only its first and last pieces are tried

# Where a line may once have ended: after a sentence, or before ", then", " - then", " (then", " #tag" or " and"
_CLAUSE_END = re.compile(r"[.!?,;:](?= )| (?=[-–—] |[(#]|and |but |because )|[。！？，；](?=.)")
_BULLETS = ("-", "*", "+")

# An earlier id, and the indexes of the notes that now hold its text
_Earlier = tuple[str, Sequence[int]]


def shorter_ids(name: str, notes: Sequence[Note], settings: Sequence[Setting]) -> list[tuple[str, ...]]:
    """Return the earlier ids of each note. The notes are those of one run of lines in the file `name`."""
    found: list[list[str]] = [[] for _ in notes]
    for id, holders in chain(_of_groups(name, notes, settings), _before_parting(notes, settings)):
        for index in holders:
            found[index].append(id)
    return [tuple(dict.fromkeys(ids)) if ids else () for ids in found]


def _of_groups(name: str, notes: Sequence[Note], settings: Sequence[Setting]) -> Iterator[_Earlier]:
    for group in _groups(notes):
        tried: Sequence[int] = group
        if len(group) > 1:
            if notes[group[-1]].lines.stop - notes[group[0]].lines.start > _MOST_CUT_LINES:
                tried = (group[0], group[-1])
            else:
                yield from _before_cutting(notes, settings, group)
        for index in tried:
            for id in _before_growing(name, notes[index], settings[index]):
                yield id, (index,)


def _groups(notes: Sequence[Note]) -> Iterator[range]:
    """Yield the indexes of each run of notes that would be one note if it were short enough."""
    start = 0
    for index, (previous, note) in enumerate(pairwise(notes), 1):
        if previous.piece and note.piece:
            passage = note.piece.passage
            follows = passage.goes_on and previous.piece.section is note.piece.section
            if passage is previous.piece.passage or (follows and previous.piece.passage.start < passage.start):
                continue
        yield range(start, index)
        start = index
    if notes:
        yield range(start, len(notes))


def _before_growing(name: str, note: Note, setting: Setting) -> Iterator[str]:
    """Yield the ids of a note without lines at its end, at its start or in its middle, or without its last words."""
    for text in _without_last_clauses(note.text):
        yield setting.id(f"{note.heading} {text}")
    if note.piece is None:
        return
    passage, _, section = note.piece
    is_marked = passage.is_marked
    if section and section.is_one_entry and (section.has_own_time() or not is_marked):
        category, words = section.categorised()
        if words:
            plain = Setting.of(name, section.stamp, section.stamp.moment(), category) if is_marked else setting
            yield plain.id(words)
    if "\n" not in note.text:
        return

    lines = note.text.split("\n")
    ids = DraftIds(setting, note.heading, lines)
    for draft in islice(_drafts(lines, is_marked), _MOST_HASHED // len(note.text)):
        yield ids.id(draft)
    if section and (is_marked or not section.is_one_entry):
        yield from _before_first_line(name, note, lines)


def _without_last_clauses(text: str) -> Iterator[str]:
    ends = list(_CLAUSE_END.finditer(text, text.rfind("\n") + 1))
    for end in ends[-_MOST_CLAUSES:]:
        before = text[: end.start()]
        yield before
        yield before + (end[0] if end[0] in "!?:。！？" else ".")


def _drafts(lines: Sequence[str], is_marked: bool) -> Iterator[Draft]:
    """Yield the shorter texts of some lines. Each way to grow takes its turn, starting with the least growth."""
    count = len(lines)
    filled = [number for number, line in enumerate(lines) if line.strip()]
    grown_at_end = (Draft(0, number) for number in reversed(filled[1:]))
    if is_marked:  # its first line says what it is, so new lines go under that
        grown_at_start = (Draft(0, count, range(1, number)) for number in filled[2:])
    else:
        grown_at_start = (Draft(number, count) for number in filled[1:])
    inner = [added for added in _additions(lines) if added.stop < count]
    grown_inside = (Draft(0, count, added) for added in inner)
    return filter(None, chain.from_iterable(zip_longest(grown_at_end, grown_at_start, grown_inside)))


def _additions(lines: Sequence[str]) -> Iterator[range]:
    """Yield each line, each paragraph of several lines, and each line with the indented lines under it."""
    paragraph = 0
    outer = 0
    for number, line in enumerate([*lines, ""]):
        if not line[:1].isspace():
            if number - outer > 1:
                yield range(outer, number)
            outer = number
        if line.strip():
            yield range(number, number + 1)
            continue
        if number - paragraph > 1:
            yield range(paragraph, number)
        paragraph = number + 1


def _before_first_line(name: str, note: Note, lines: Sequence[str]) -> Iterator[str]:
    """Yield the id of the text under a first line that gave it a time or a category, or made it a nested bullet."""
    if note.piece is None or note.piece.section is None:
        return
    section = note.piece.section
    category, heading = (None, "") if section.is_title else section.categorised()
    words = " ".join(lines[1:]).split()
    if words[0] in _BULLETS and not section.is_one_entry:
        words = words[1:]
    yield Setting.of(name, section.stamp, section.stamp.moment(), category).id(" ".join([heading, *words]))


def _before_parting(notes: Sequence[Note], settings: Sequence[Setting]) -> Iterator[_Earlier]:
    """Yield the ids that two notes had as one, before a heading, a bullet or a paragraph came between them."""
    for index, (previous, note) in enumerate(pairwise(notes), 1):
        if previous.piece is None or note.piece is None or note.piece.passage is previous.piece.passage:
            continue
        passage, _, section = note.piece
        if passage.goes_on:
            continue
        if section is not previous.piece.section and not passage.is_marked:
            joins = [(index - 1, note.text)]
        elif passage.is_paragraph or (section and section.is_one_entry and not passage.is_marked):
            joins = [(first, note.text) for first in range(max(index - 2, 0), index)]
            joins.append((index - 1, note.text.partition("\n\n")[2]))
        else:  # its first line came between them
            joins = [(index - 1, note.text.partition("\n")[2])]
        for first, rest in joins:
            if rest and len(notes[first].text) + len(rest) <= NOTE_SIZE:
                yield settings[first].id(f"{notes[first].wording()} {rest}"), (first, index)


def _before_cutting(notes: Sequence[Note], settings: Sequence[Setting], group: range) -> Iterator[_Earlier]:
    """Yield the ids of a text that was cut elsewhere or not at all. `group` holds the indexes of its pieces."""
    pieces = [note.piece for note in notes[group.start : group.stop] if note.piece]
    layout = _Layout(pieces)
    heading = notes[group.start].heading
    ids: dict[Setting, DraftIds] = {}  # made when needed: one huge line has no drafts, and is costly to serialise
    starts = [piece.lines.start - layout.first for piece in pieces]
    stops = [piece.lines.stop - layout.first for piece in pieces]
    for draft in dict.fromkeys(layout.drafts(dict.fromkeys(starts))):
        holders = group[bisect_right(stops, draft.start) : bisect_left(starts, draft.stop)]
        if not holders:
            continue
        setting = settings[holders.start]  # only the first piece keeps a category
        if setting not in ids:
            ids[setting] = DraftIds(setting, heading, layout.lines)
        yield ids[setting].id(draft), holders
    last_two = group[-2:]  # a few more words may have been what cut off the last piece
    for text in _without_last_clauses("\n".join(notes[index].text for index in last_two)):
        yield settings[last_two.start].id(f"{heading} {text}"), last_two


class _Layout:
    """The lines of a text that was cut into pieces. It works out where `passages` would cut a shorter one."""

    def __init__(self, pieces: Sequence[Piece]) -> None:
        self.first = pieces[0].passage.start
        self.lines: list[str] = []
        self._joints: list[int] = []  # where a block starts, and then where the last one stops
        for passage in {piece.passage.start: piece.passage for piece in pieces}.values():
            self.lines += [""] * (passage.start - self.first - len(self.lines))
            bullet = passage.bullet if self.lines else ""  # it was part of the text while that was in one piece
            self.lines += [bullet + passage.text[0], *passage.text[1:]]
            self._joints += [joint - self.first for joint in (passage.start, *passage.joints)]
        self._joints.append(len(self.lines))
        # Blocks are measured without their line ends, and runs of lines with them.
        self._sizes = [0, *accumulate(map(len, self.lines))]
        self._sizes_with_ends = [size + number for number, size in enumerate(self._sizes)]

    def drafts(self, starts: Iterable[int]) -> Iterator[Draft]:
        """Yield the pieces that the text may have had. `starts` are the first lines of those that it has."""
        for number, line in enumerate(self.lines):  # after growth further up, a piece may have started anywhere
            if line:
                yield from self._cut(number, range(0))
        additions = sorted(_additions(self.lines), key=lambda added: added.start)
        firsts = [added.start for added in additions]
        for start in starts:
            reach = _fitting(self._sizes, start, range(0))
            for added in additions[bisect_right(firsts, start) : bisect_right(firsts, reach)]:
                yield Draft(start, added.start)
                yield from self._cut(start, added)

    def _cut(self, start: int, added: range) -> Iterator[Draft]:
        """Yield the piece that would start at a line if `added` were not there, and any remainder of its passage."""
        by_lines = _fitting(self._sizes_with_ends, start, added)
        by_blocks = self._joints[bisect_right(self._joints, _fitting(self._sizes, start, added)) - 1]
        spans = [(start, min(by_lines, by_blocks)), (by_lines, by_blocks)]
        next_joint = bisect_right(self._joints, start)
        if self._joints[next_joint - 1] != start or by_blocks <= start:  # the block may be too long by itself
            spans.append((start, min(by_lines, self._joints[next_joint])))
        for first, stop in spans:
            if first < stop:
                yield Draft(first, stop, added if first <= added.start and added.stop <= stop else range(0))


def _fitting(sizes: Sequence[int], start: int, added: range) -> int:
    """Return where the lines from `start` stop fitting into a note. `sizes` holds the size before each line."""
    room = NOTE_SIZE + sizes[added.stop] - sizes[added.start]
    return bisect_right(sizes, sizes[start] + room) - 1
