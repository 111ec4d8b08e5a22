"""The outline of a file, and the date and time that each heading gives to the text under it."""

import contextlib
import re
from dataclasses import dataclass, field
from datetime import datetime

from session_memory.journal.foreign.blocks import BELOW_ALL, HTML_HEADING, Block, outer_blocks
from session_memory.journal.foreign.decisions import names_reasons, part_name, with_decisions
from session_memory.journal.foreign.mentions import heading_stamp, may_mention
from session_memory.journal.foreign.passages import Excerpt, split_category
from session_memory.journal.foreign.rules import Rules
from session_memory.journal.foreign.stamps import Stamp, find_stamp, find_year

# The start of "ADR-007: Use a queue", "Decision 7" or "Decision: use a queue"
RECORD_TITLE = re.compile(r"\W{0,4}(?:(?:adr|decision)[ #-]{0,2}\d|(?:adr|decision): \S)", re.I)
# "2026-03-15 10:30:00", as our own headings have it
_USUAL_HEADING = re.compile(r"20\d\d-\d\d-\d\d \d\d:\d\d(?::\d\d)?")
# The start of "Date: 2026-03-15" or "- **Time**: 2:30 PM"
_FIELD = re.compile(r"[-*_ ]*(?:date|time|timestamp|when|logged)[*_]*:", re.I)
# "**09:00 Roof**:"
_BOLD = re.compile(r"\*\*([^*]+)\*\*:?")
# The marks around "## Roof ##"
_HASHES = re.compile(r"^#+|\s#+$")

LONGEST_HEADING = 300  # a heading is copied into its notes, so a longer line counts as text
_FIELD_LINES = 6  # a field further from the heading is part of the text, and does not speak for the section
_UNDERLINED_LINES = 2  # the words and the line of dashes
# Stands in `Excerpt.structure` for a field, so that it is not read again as a heading or a timed line.
_USED_FIELD = "a field that has been read"


@dataclass(slots=True)
class Section:
    """A heading and the blocks up to the next one. The text before any heading is a section of level 0."""

    level: int
    lines: range  # of the heading
    words: str  # the heading, less its date and time where they can go without loss
    stamp: Stamp
    parents: tuple["Section", ...] = ()  # outermost first
    has_own_stamp: bool = False  # from its heading or its fields
    is_title: bool = False
    body: list[Block] = field(default_factory=list)
    has_subsections: bool = False
    has_date_field: bool = False
    subject: str = ""  # the title of the decision record that it is part of
    # These three are filled in as the notes are read.
    is_one_entry: bool = False
    has_text: bool = False
    is_quoted: bool = False  # some note holds the words

    def opens_entry(self) -> bool:
        """Tell whether the heading names a subject or a time, so that in a log the text under it is one event."""
        return not self.is_title and (bool(self.words) or self.has_own_time())

    def categorised(self) -> tuple[str | None, str]:
        """Return the category and the other words of `## 10:30 [Decision] Ship it`, or else None and all the words."""
        if self.has_own_time():
            category, rest = split_category(self.words)
            if rest:
                return category, rest
        return None, self.words

    def has_own_time(self) -> bool:
        """Tell whether its heading or its fields give a time of day."""
        return self.has_own_stamp and self.stamp.clock is not None


def read_sections(excerpt: Excerpt, file_stamp: Stamp) -> list[Section]:
    """Return the sections of an excerpt in their order, starting with the text before any heading."""
    # All blocks are found first, since reading a field changes `excerpt.structure`.
    blocks = list(outer_blocks(excerpt.lines, excerpt.structure))
    if excerpt.timed:
        blocks = with_decisions(excerpt, blocks, file_stamp)
    current = Section(0, range(0), "", _with_fields(excerpt, 0, file_stamp))
    sections = [current]
    latest = current.stamp  # the latest stamp that has a day, or else the latest year
    for block in blocks:
        heading = _as_heading(excerpt, block, latest)
        if heading is None:
            current.body.append(Block("text", block.lines) if block.kind == "heading" else block)
            continue
        current = _open_section(excerpt, block.lines, heading, current, latest)
        sections.append(current)
        if current.stamp.day:
            latest = current.stamp
        else:
            year = find_year(current.words) or latest.year
            latest = latest._replace(year=year)
    return sections


def _open_section(
    excerpt: Excerpt, lines: range, heading: tuple[int, str], previous: Section, latest: Stamp
) -> Section:
    level, words = heading
    parent = previous
    while parent.level >= level and not _is_part_of(parent, level, words, excerpt):
        parent = parent.parents[-1]
    parent.has_subsections = True

    own = None
    if excerpt.timed:
        own, words = _heading_stamp(words, parent.stamp, latest, excerpt.rules)
    stamp = _with_fields(excerpt, lines.stop, own or parent.stamp)
    has_own_stamp = own is not None or stamp != parent.stamp
    # A top heading is a title if it gives only a day, or if it is the first and gives no time either.
    could_be_title = previous.level == 0 if own is None else own.clock is None
    is_title = level == 1 and could_be_title
    has_date_field = stamp.day != (own or parent.stamp).day
    parents = (*parent.parents, parent)
    return Section(level, lines, words, stamp, parents, has_own_stamp, is_title, has_date_field=has_date_field)


def _is_part_of(section: Section, level: int, words: str, excerpt: Excerpt) -> bool:
    """Tell whether a heading such as "Rationale" belongs to the decision before it, though both have one level."""
    if section.level != level or not section.words or not excerpt.timed:
        return False
    name = part_name(words)
    if name is None or RECORD_TITLE.match(words):
        return False
    is_record = section.is_title or RECORD_TITLE.match(section.words) is not None
    if not is_record and part_name(section.words):
        return False
    if not is_record and (section.parents[-1].has_date_field or may_mention(section.words, section.stamp)):
        return False  # it is itself a part of a record
    has_own_day = section.stamp.day != section.parents[-1].stamp.day
    # After a heading that is merely dated, "Status" may as well be that of the whole file.
    is_reasoned = section.has_own_stamp and (names_reasons(words) or (has_own_day and name in ("context", "decision")))
    return (is_record or is_reasoned) and excerpt.rules.allow_newer()


def _as_heading(excerpt: Excerpt, block: Block, latest: Stamp) -> tuple[int, str] | None:
    """Return the level and the words of a block that is a heading or acts as one."""
    line = excerpt.lines[block.lines.start].strip()
    if len(line) > LONGEST_HEADING:
        return None
    if block.kind == "heading":
        return _written_heading(block, line)
    if block.kind != "text" or len(block.lines) > 1 or not excerpt.timed:
        return None
    if excerpt.structure[block.lines.start] == _USED_FIELD:
        return None
    return _implied_heading(line, latest, excerpt.rules)


def _written_heading(block: Block, line: str) -> tuple[int, str] | None:
    if len(block.lines) == 1:
        html = HTML_HEADING.fullmatch(line)
        words = html[2] if html else _HASHES.sub("", line)
        return block.level, words.strip()
    # Underlined, unless the line of dashes was meant as a rule after prose.
    if len(block.lines) == _UNDERLINED_LINES and not line.endswith("."):
        return block.level, line
    return None


def _implied_heading(line: str, latest: Stamp, rules: Rules) -> tuple[int, str] | None:
    """A date alone on its line, or a bold line with a time, does the work of a heading."""
    bold = _BOLD.fullmatch(line)
    found = find_stamp(line, latest, rules, anywhere=bold is not None)
    if found is None:
        return None
    is_bare_date = found.stamp.day is not None and not found.rest
    is_bold_time = bold is not None and found.stamp.clock is not None
    if not is_bare_date and not is_bold_time:
        return None
    return BELOW_ALL, bold[1] if bold else line


def _heading_stamp(words: str, around: Stamp, latest: Stamp, rules: Rules) -> tuple[Stamp | None, str]:
    """Return the stamp that a heading gives, if any, and its other words. `around` is that of the heading above."""
    if _USUAL_HEADING.fullmatch(words):
        with contextlib.suppress(ValueError):
            moment = datetime.fromisoformat(words)
            return Stamp(moment.date(), moment.time()), ""
    found = find_stamp(words, latest, rules, anywhere=True)
    if found is not None:
        found = heading_stamp(words, found, around, rules)
    if found is None:
        return None, words
    day = found.stamp.day
    clock = found.stamp.clock
    if day == around.day and clock is None:
        clock = around.clock
    stamp = Stamp(day or latest.day, clock, loose=day is not None and not found.leads)
    # A time with no day makes no timestamp, so it stays in the text.
    return stamp, found.rest if stamp.day else words


def _with_fields(excerpt: Excerpt, start: int, stamp: Stamp) -> Stamp:
    """Complete a stamp from the `Date:` and `Time:` lines near the top of a section, which speak for all of it."""
    if not excerpt.timed:
        return stamp
    has_date = False
    for number, line in enumerate(excerpt.structure[start : start + _FIELD_LINES], start):
        if line.startswith("#"):
            break
        if not _FIELD.match(line):
            continue
        found = find_stamp(line, stamp, excerpt.rules, anywhere=False)
        if found is None or _contradicts(found.stamp, stamp):
            continue
        if has_date and found.stamp.day not in (None, stamp.day) and excerpt.rules.allow_newer():
            break  # the date of the next entry in a list
        has_date = has_date or found.stamp.day is not None
        loose = stamp.loose or stamp.day is None
        stamp = Stamp(found.stamp.day or stamp.day, found.stamp.clock or stamp.clock, loose)
        excerpt.structure[number] = _USED_FIELD
    return stamp


def _contradicts(given: Stamp, known: Stamp) -> bool:
    is_other_day = given.day is not None and known.has_firm_day() and given.day != known.day
    is_second_time = given.clock is not None and known.clock is not None
    return is_other_day or is_second_time
