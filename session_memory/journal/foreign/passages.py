"""The text under one heading, cut into the passages that each become an event."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from session_memory.domain.config import Config
from session_memory.domain.event import ID, cited_ids
from session_memory.journal.foreign.blocks import Block
from session_memory.journal.foreign.mentions import opens_with_mention
from session_memory.journal.foreign.rules import Rules
from session_memory.journal.foreign.stamps import Stamp, StampMatch, find_stamp

NOTE_SIZE = 2_000  # in characters; longer text is cut, so that a hit is short enough to show
_WHOLE_SIZE = 100_000  # bounds one event: beyond it, even text that should stay whole is cut
_LONGEST_SUBJECT = 300  # it is copied into every piece of its decision

# What may open a line before its words: "> ", "  - ", "3. " or "- ### "
_MARKERS = re.compile(r"[ \t>]*+(?:(?:[-*+•]|\d{1,3}[.)])[ \t]+)?(?:#{1,6} +)?")
_BULLET = re.compile(r"[ \t]*+[-*+][ \t]+")
# "[x] " or "TODO "
_TASK = re.compile(r"\[.\] |(?:TODO|DOING|DONE|LATER|NOW) ")
# "[Decision] ", "[Code review]: " or "**[Idea]** ": up to three words, none of which starts with a digit
_CATEGORY = re.compile(r"(\*\*)?\[([^\W\d_]\w{1,29}(?:[ /-][^\W\d]\w{0,29}){0,2})\](?(1):?\*\*):?(?:[ \t]+|$)")
_USUAL_CATEGORIES = {name.casefold(): name for name in Config().categories}
# Up to a note's size of text that ends, by preference, at the end, at a space, at a sign, or anywhere
_PIECE = re.compile("|".join(f".{{1,{NOTE_SIZE}}}{end}" for end in (r"\Z", r"\s", r"\W", "")), re.S)


@dataclass(frozen=True)
class Excerpt:
    """A run of hand-written lines from a file."""

    lines: Sequence[str]  # as written
    structure: list[str]  # the same lines as `blocks.without_code` leaves them
    timed: bool  # false for long-term notes, where a date is only something that was said
    rules: Rules


@dataclass(slots=True)
class Passage:
    """Lines that belong together, with the time and the category that they open with."""

    start: int
    text: list[str]  # one for each line from `start`
    stamp: Stamp | None = None  # its own
    category: str | None = None
    tags: tuple[str, ...] = ()
    subject: str = ""  # what a decision is about, which each of its pieces must say
    joints: list[int] = field(default_factory=list)  # the lines at which further blocks joined it
    goes_on: bool = False  # only its size or a rule parts it from the passage before
    is_paragraph: bool = False  # it opens with plain prose
    bullet: str = ""  # the marker that was taken off its first line

    @property
    def stop(self) -> int:
        """The number of the first line after the passage."""
        return self.start + len(self.text)

    @property
    def is_marked(self) -> bool:
        """Whether it has a time or a category of its own."""
        return self.stamp is not None or self.category is not None


def read_passages(excerpt: Excerpt, blocks: Sequence[Block], around: Stamp, *, together: bool) -> list[Passage]:
    """Return the passages in the blocks of a section whose stamp is `around`.

    With `together`, blocks that have no time or category of their own stay in one passage.
    """
    collector = _PassageCollector(excerpt, around, together)
    for block in blocks:
        for part in cut_at_times(excerpt, block, collector.around):
            collector.add(part)
    return collector.passages


def split_category(text: str) -> tuple[str | None, str]:
    """Return the category and the rest of `[Decision] text`, or else None and the whole text.

    A task box, a link, a footnote, a ticket number or a cited id is no category.
    """
    match = _CATEGORY.match(text)
    if not match or ID.fullmatch(match[2]):
        return None, text
    category = _USUAL_CATEGORIES.get(match[2].casefold(), match[2])
    return category, text[match.end() :]


def opening_stamp(line: str, around: Stamp, rules: Rules) -> StampMatch | None:
    """Return the date or time that opens a line after its markers, if it says when the line was written."""
    return _stamp_of_words(_without_markers(line), around, rules)


def pieces(passage: Passage) -> Iterator[tuple[str, range]]:
    """Yield a passage's text and lines, cut where it is too long: between lines if possible, else between words."""
    whole = "\n".join(passage.text)
    if len(whole) <= NOTE_SIZE or _must_stay_whole(passage, whole):
        yield whole, range(passage.start, passage.stop)
        return
    for start, stop in _runs_that_fit(passage.text):
        text = "\n".join(passage.text[start:stop])
        lines = range(passage.start + start, passage.start + stop)
        for piece in _PIECE.finditer(text):
            yield piece[0], lines


class _PassageCollector:
    """Takes the blocks of a section in turn. Each starts a passage or joins the one before."""

    def __init__(self, excerpt: Excerpt, around: Stamp, together: bool) -> None:
        self.passages: list[Passage] = []
        self.around = around  # gives its day to a line that has only a time
        self._excerpt = excerpt
        self._together = together
        self._size: int | None = None  # of the last passage; None when nothing may join it
        self._is_open = False  # plain text may join the last passage; code always may

    def add(self, block: Block) -> None:
        text = list(self._excerpt.lines[block.lines.start : block.lines.stop])
        if len(text) == 1 and text[0].strip() in ("-", "*", "+"):
            return  # templates leave empty bullets
        if block.kind == "rule":
            self._size = None
            self._is_open = False
            return
        if block.kind == "decision":
            self._add_decision(block, text)
            return
        size = sum(map(len, text))
        marked = _marked_passage(self._excerpt, block, text, self.around)
        may_join = self._is_open or block.kind == "code"
        if marked is not None:
            self._start_marked(block, marked, size)
        elif may_join and self._size is not None and self._size + size <= NOTE_SIZE:
            last = self.passages[-1]
            last.joints.append(block.lines.start)
            last.text += self._excerpt.lines[last.stop : block.lines.stop]
            self._size += size
        else:
            self._start_plain(block, text, size)

    def _add_decision(self, block: Block, text: list[str]) -> None:
        passage = _marked_passage(self._excerpt, block, text, self.around)
        if passage is None or block.day:
            stamp = Stamp(block.day) if block.day else None
            passage = Passage(block.lines.start, text, stamp)
        subject = passage.text[0] if block.header is None else self._excerpt.lines[block.header]
        passage.subject = subject[:_LONGEST_SUBJECT]
        self._start_marked(block, passage, size=None)

    def _start_marked(self, block: Block, passage: Passage, size: int | None) -> None:
        stamp = passage.stamp
        if stamp is not None:
            if stamp.day and not self.around.has_firm_day():
                self.around = Stamp(stamp.day, loose=True)
            passage.stamp = Stamp(stamp.day or self.around.day, stamp.clock)
        self.passages.append(passage)
        self._size = size
        # The paragraphs after a timed line belong to it; those after a bullet do not.
        self._is_open = block.kind == "text"

    def _start_plain(self, block: Block, text: list[str], size: int) -> None:
        bullet = _BULLET.match(text[0]) if block.kind == "item" and not self._together else None
        if bullet:
            text = _unindented(text, first=text[0][bullet.end() :])
        # Text that only did not fit into the last passage keeps that one's time.
        stamp = self.passages[-1].stamp if self._is_open else None
        follows_plain = bool(self.passages) and not self.passages[-1].is_marked
        goes_on = self._is_open or (follows_plain and (self._together or block.kind == "code"))
        self.passages.append(
            Passage(
                block.lines.start,
                text,
                stamp,
                goes_on=goes_on,
                bullet=bullet[0] if bullet else "",
                is_paragraph=block.kind == "text",
            )
        )
        self._size = size
        if self._together:
            self._is_open = True


def cut_at_times(excerpt: Excerpt, block: Block, around: Stamp) -> list[Block]:
    """Cut a block again at each line that opens with a time: bare lines, nested bullets and quotes."""
    if (
        len(block.lines) == 1
        or block.kind in ("code", "decision")
        or not excerpt.timed
        or is_categorised(excerpt, block)
    ):
        return [block]
    structure = excerpt.structure
    starts = [block.lines.start]
    is_log = block.kind != "item" and opening_stamp(structure[block.lines.start], around, excerpt.rules) is not None
    for number in block.lines[1:]:
        if not is_log and _may_be_wrapped(structure[number - 1], structure[number]):
            continue
        if opening_stamp(structure[number], around, excerpt.rules):
            starts.append(number)
            is_log = True

    parts = []
    for start, stop in pairwise([*starts, block.lines.stop]):
        while stop > start + 1 and not excerpt.lines[stop - 1].strip():
            stop -= 1
        parts.append(Block(block.kind, range(start, stop)))
    return parts


def is_categorised(excerpt: Excerpt, block: Block) -> bool:
    """Tell whether a block is a bullet that opens with a category."""
    if block.kind != "item":
        return False
    category, _ = split_category(_without_markers(excerpt.structure[block.lines.start]))
    return category is not None


def _may_be_wrapped(previous: str, line: str) -> bool:
    """Tell whether a line may go on with a sentence: wrapped prose can put a time at the start of a line by chance."""
    return line.lstrip()[:1].isdigit() and previous.rstrip()[-1:].isalpha()


def _marked_passage(excerpt: Excerpt, block: Block, text: list[str], around: Stamp) -> Passage | None:
    """Return the block as a passage, if it opens with a time or a category."""
    if block.kind == "code":
        return None
    first = _without_markers(text[0])
    stamp = None
    category = None
    rest = first
    if block.kind == "item":
        category, rest = split_category(first)
    # The structure differs where the line opens a fence or is a field that has been read.
    if category is None and excerpt.timed and excerpt.structure[block.lines.start] == text[0]:
        stamp, rest = _split_stamp(first, around, excerpt.rules)
        if stamp is not None:
            category, rest = split_category(rest)
    if category and not rest and len(text) == 1:  # a word in brackets with nothing to label is text
        category = None
        rest = first
    if stamp is None and category is None:
        return None
    lines = _unindented(text, first=rest) if block.kind == "item" else [rest, *text[1:]]
    return Passage(block.lines.start, lines, stamp, category)


def _split_stamp(text: str, around: Stamp, rules: Rules) -> tuple[Stamp | None, str]:
    """Return the stamp that opens the words of a line, if any, and the words to keep."""
    found = _stamp_of_words(text, around, rules)
    if found is None:
        return None, text
    stamp = found.stamp
    # A time with no day makes no timestamp, so it stays in the text.
    makes_timestamp = stamp.clock is not None and (stamp.day is not None or around.day is not None)
    if makes_timestamp and found.rest and not _TASK.match(text):
        return stamp, found.rest
    return stamp, text


def _stamp_of_words(text: str, around: Stamp, rules: Rules) -> StampMatch | None:
    task = _TASK.match(text)
    said = text[task.end() :] if task else text
    if said.startswith("|"):  # a table row
        return None
    found = find_stamp(said, around, rules, anywhere=False)
    if found is None:
        return None
    if found.stamp.clock is None and around.has_firm_day():
        return None  # a deadline or a remark, not the day of writing
    if opens_with_mention(said, found, around) and rules.allow_newer():
        return None
    return found


def _must_stay_whole(passage: Passage, whole: str) -> bool:
    """A citation or a category speaks for all of its text."""
    return len(whole) <= _WHOLE_SIZE and bool(passage.category or cited_ids(whole))


def _runs_that_fit(lines: Sequence[str]) -> Iterator[tuple[int, int]]:
    """Yield the start and stop of each run of lines that fits a note. A line that is too long is a run by itself."""
    start = 0
    size = 0
    for index, line in enumerate(lines):
        if size and size + len(line) >= NOTE_SIZE:
            yield start, index
            start = index
            size = 0
        size += len(line) + 1
    yield start, len(lines)


def _without_markers(line: str) -> str:
    markers = _MARKERS.match(line)
    return line[markers.end() :] if markers else line


def _unindented(text: list[str], first: str) -> list[str]:
    """Return the lines of a bullet with `first` as its first, and the others moved to the margin."""
    if len(text) == 1:
        return [first]
    others = textwrap.dedent("\n".join(text[1:]))
    return [first, *others.split("\n")]
