"""The outline of a file, and the date and time that each heading gives to the text under it."""

import contextlib
import re
from dataclasses import dataclass
from datetime import datetime

from session_memory.journal.foreign.blocks import HTML_HEADING, Block, outer_blocks
from session_memory.journal.foreign.passages import Page, split_category
from session_memory.journal.foreign.stamps import Stamp, find_stamp, find_year

_USUAL_HEADING = re.compile(r"20\d\d-\d\d-\d\d \d\d:\d\d(?::\d\d)?")
_FIELD = re.compile(r"[-*_ ]*(?:date|time|timestamp|when|logged)[*_]*:", re.I)
_BOLD = re.compile(r"\*\*([^*]+)\*\*:?")
_LONGEST_HEADING = 300
_BELOW_ALL = 7
_TAKEN = "a field that has been read"


@dataclass(slots=True)
class Section:
    level: int
    lines: range  # of the heading
    words: str
    stamp: Stamp
    body: list[Block]
    stamped: bool = False  # by its own heading
    is_title: bool = False
    has_text: bool = False
    quoted: bool = False  # some note holds the words

    def categorised(self) -> tuple[str | None, str]:
        """The category and the other words of `## 10:30 [Decision] Ship it`."""
        category, rest = split_category(self.words)
        return (category, rest) if rest and self.stamped and self.stamp.clock else (None, self.words)


def read_sections(page: Page, stamp: Stamp) -> list[Section]:
    blocks = list(outer_blocks(page.lines, page.shapes))
    sections = [Section(0, range(0), "", _with_fields(page, 0, stamp), [])]
    parents, last = sections[:], sections[0].stamp  # `last` is the latest stamp that has a day
    for block in blocks:
        heading = _heading(page, block, last)
        if heading is None:
            sections[-1].body.append(Block("text", block.lines) if block.kind == "heading" else block)
            continue
        level, words = heading
        while parents[-1].level >= level:
            parents.pop()
        around = parents[-1].stamp
        own, words = _heading_stamp(words, around, last) if page.timed else (None, words)
        stamp = _with_fields(page, block.lines.stop, own or around)
        section = Section(level, block.lines, words, stamp, [], stamped=bool(own) or stamp != around)
        section.is_title = level == 1 and not (own and own.clock) and (bool(own) or len(sections) == 1)
        last = stamp if stamp.day else last._replace(year=find_year(words) or last.year)
        sections.append(section)
        parents.append(section)
    return sections


def _heading(page: Page, block: Block, last: Stamp) -> tuple[int, str] | None:
    line = page.lines[block.lines.start].strip()
    if len(line) > _LONGEST_HEADING:
        return None
    if block.kind == "heading" and len(block.lines) == 1:
        html = HTML_HEADING.fullmatch(line)
        return block.level, (html[2] if html else re.sub(r"^#+|\s#+$", "", line)).strip()
    if block.kind == "heading":  # underlined, unless the line of dashes was meant as a rule after prose
        return (block.level, line) if len(block.lines) == 2 and not line.endswith(".") else None
    if block.kind == "text" and len(block.lines) == 1 and page.timed and page.shapes[block.lines.start] != _TAKEN:
        # A date alone on its line, or a bold line with a time, does the work of a heading.
        bold = _BOLD.fullmatch(line)
        found = find_stamp(line, last, anywhere=bool(bold))
        if found and ((found.stamp.day and not found.rest) or (bold and found.stamp.clock)):
            return _BELOW_ALL, bold[1] if bold else line
    return None


def _heading_stamp(text: str, around: Stamp, last: Stamp) -> tuple[Stamp | None, str]:
    if _USUAL_HEADING.fullmatch(text):
        with contextlib.suppress(ValueError):
            moment = datetime.fromisoformat(text)
            return Stamp(moment.date(), moment.time()), ""
    found = find_stamp(text, last, anywhere=True)
    if found is None:
        return None, text
    day, clock = found.stamp.day, found.stamp.clock
    if day and around.day and not (found.leads or around.loose or (clock and (day - around.day).days <= 1)):
        return None, text  # "Plan for 2026-04-01" was not written on that day
    if day == around.day and clock is None:
        clock = around.clock
    return Stamp(day or last.day, clock, loose=bool(day) and not found.leads), found.rest if day or last.day else text


def _with_fields(page: Page, start: int, stamp: Stamp) -> Stamp:
    """`Date:` and `Time:` lines near the top of a section speak for all of it."""
    for number, line in enumerate(page.shapes[start : start + 6] if page.timed else (), start):
        if line.startswith("#"):
            break
        if _FIELD.match(line) and (found := find_stamp(line, stamp, anywhere=False)):
            day, clock = found.stamp.day, found.stamp.clock
            if not (day and stamp.day and not stamp.loose and day != stamp.day) and not (clock and stamp.clock):
                stamp = Stamp(day or stamp.day, clock or stamp.clock, loose=stamp.loose or not stamp.day)
                page.shapes[number] = _TAKEN
    return stamp
