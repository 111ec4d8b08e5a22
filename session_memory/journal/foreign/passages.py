"""The text under one heading, cut into the passages that each become an event."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from session_memory.domain.config import Config
from session_memory.domain.event import ID, cited_ids
from session_memory.journal.foreign.blocks import Block
from session_memory.journal.foreign.stamps import Stamp, find_stamp

_MARKERS = re.compile(r"[ \t>]*+(?:(?:[-*+•]|\d{1,3}[.)])[ \t]+)?(?:#{1,6} +)?")
_BULLET = re.compile(r"[ \t]*+[-*+][ \t]+")
_TASK = re.compile(r"\[.\] |(?:TODO|DOING|DONE|LATER|NOW) ")
_CATEGORY = re.compile(r"(\*\*)?\[([^\W\d_]\w{1,29}(?:[ /-][^\W\d]\w{0,29}){0,2})\](?(1):?\*\*):?(?:[ \t]+|$)")
_USUAL_CATEGORIES = {name.casefold(): name for name in Config().categories}
_NOTE_SIZE = 2_000
_WHOLE_SIZE = 100_000
_PIECE = re.compile("|".join(f".{{1,{_NOTE_SIZE}}}{end}" for end in (r"\Z", r"\s", r"\W", "")), re.S)


@dataclass(slots=True)
class Passage:
    start: int
    text: list[str]  # one for each line from `start`
    stamp: Stamp | None = None  # its own
    category: str | None = None
    tags: tuple[str, ...] = ()

    @property
    def stop(self) -> int:
        return self.start + len(self.text)


def split_category(text: str) -> tuple[str | None, str]:
    """`[Decision] text`, but no task box, link, footnote, ticket number or cited id."""
    match = _CATEGORY.match(text)
    if not match or ID.fullmatch(match[2]):
        return None, text
    return _USUAL_CATEGORIES.get(match[2].casefold(), match[2]), text[match.end() :]


@dataclass(frozen=True)
class Page:
    """A stretch of a file, as written and as `blocks.without_code` leaves it."""

    lines: Sequence[str]
    shapes: list[str]
    timed: bool  # false for long-term notes, where a date is only something that was said

    def passages(self, blocks: Sequence[Block], around: Stamp, *, together: bool) -> list[Passage]:
        """With `together`, blocks that have no time or category of their own stay in one passage."""
        found: list[Passage] = []
        size, is_open = _WHOLE_SIZE, False
        for block in (part for each in blocks for part in self._parts(each, around)):
            text = list(self.lines[block.lines.start : block.lines.stop])
            length = sum(map(len, text))
            if len(text) == 1 and text[0].strip() in ("-", "*", "+"):
                continue  # templates leave empty bullets
            if block.kind == "rule":
                size, is_open = _WHOLE_SIZE, False
            elif block.kind != "code" and (opened := self._opened(block, text, around)):
                found.append(opened)
                if opened.stamp and opened.stamp.day and (around.loose or not around.day):
                    around = Stamp(opened.stamp.day, loose=True)
                if opened.stamp:
                    opened.stamp = Stamp(opened.stamp.day or around.day, opened.stamp.clock)
                # The paragraphs after a timed line belong to it; those after a bullet do not.
                size, is_open = length, block.kind == "text"
            elif (is_open or block.kind == "code") and size + length <= _NOTE_SIZE:
                found[-1].text += self.lines[found[-1].stop : block.lines.stop]
                size += length
            else:
                if block.kind == "item" and not together and (bullet := _BULLET.match(text[0])):
                    text = _unindented(text, text[0][bullet.end() :])
                found.append(Passage(block.lines.start, text, found[-1].stamp if is_open else None))
                size, is_open = length, is_open or together
        return found

    def _parts(self, block: Block, around: Stamp) -> Iterator[Block]:
        """A block is cut again at each line that opens with a time: bare lines, nested bullets and quotes."""
        if len(block.lines) == 1 or block.kind == "code" or not self.timed or self._is_categorised(block):
            yield block
            return
        starts = [block.lines.start]
        in_log = self._stamp(self.shapes[starts[0]], around)[0] is not None and block.kind != "item"
        for number in block.lines[1:]:
            line = self.shapes[number]
            # Wrapped prose can put a time at the start of a line by chance.
            wrapped = line.lstrip()[:1].isdigit() and self.shapes[number - 1].rstrip()[-1:].isalpha() and not in_log
            if not wrapped and self._stamp(line, around)[0]:
                starts.append(number)
                in_log = True
        for start, stop in pairwise([*starts, block.lines.stop]):
            while not self.lines[stop - 1].strip() and stop > start + 1:
                stop -= 1
            yield Block(block.kind, range(start, stop))

    def _is_categorised(self, block: Block) -> bool:
        return block.kind == "item" and split_category(_unmarked(self.shapes[block.lines.start]))[0] is not None

    def _opened(self, block: Block, text: list[str], around: Stamp) -> Passage | None:
        """The block as a passage, if it opens with a time or a category."""
        first = _unmarked(text[0])
        category, rest = split_category(first) if block.kind == "item" else (None, first)
        stamp = None
        if category is None and self.timed and self.shapes[block.lines.start] == text[0]:
            stamp, rest = self._stamp(text[0], around)
            category, rest = split_category(rest) if stamp else (None, rest)
        if category and not rest and len(text) == 1:
            category, rest = None, first
        if stamp is None and category is None:
            return None
        return Passage(
            block.lines.start, _unindented(text, rest) if block.kind == "item" else [rest, *text[1:]], stamp, category
        )

    def _stamp(self, line: str, around: Stamp) -> tuple[Stamp | None, str]:
        text = _unmarked(line)
        task = _TASK.match(text)
        said = text[task.end() :] if task else text
        found = None if said.startswith("|") else find_stamp(said, around, anywhere=False)
        if found is None:
            return None, text
        day, clock = found.stamp.day, found.stamp.clock
        if clock is None and around.day and not around.loose:
            return None, text  # a deadline or a remark, not the day of writing
        # A time with no day makes no timestamp, so it stays in the text.
        keep = task or clock is None or not (day or around.day) or not found.rest
        return found.stamp, text if keep else found.rest


def pieces(passage: Passage) -> Iterator[tuple[str, range]]:
    """The passage's text and lines, cut where it is too long: between lines if possible, else between words."""
    whole = "\n".join(passage.text)
    # A citation or a category speaks for all of its text.
    if len(whole) <= _NOTE_SIZE or (len(whole) <= _WHOLE_SIZE and (passage.category or cited_ids(whole))):
        yield whole, range(passage.start, passage.stop)
        return
    start, size = 0, 0
    for index, line in enumerate([*passage.text, " " * _NOTE_SIZE]):
        if size and size + len(line) >= _NOTE_SIZE:
            text, lines = "\n".join(passage.text[start:index]), range(passage.start + start, passage.start + index)
            for piece in _PIECE.finditer(text):
                yield piece[0], lines
            start, size = index, 0
        size += len(line) + 1


def _unmarked(line: str) -> str:
    markers = _MARKERS.match(line)
    return line[markers.end() :] if markers else line


def _unindented(text: list[str], first: str) -> list[str]:
    return [first, *textwrap.dedent("\n".join(text[1:])).split("\n")] if len(text) > 1 else [first]
