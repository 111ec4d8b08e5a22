"""Decision records: a title, a date and a status, and then sections such as Context, Decision and Consequences."""

import re
from collections.abc import Iterator, Sequence
from datetime import date

from session_memory.journal.foreign.dates import find_date
from session_memory.journal.foreign.decisions import is_table_rule, names_reasons, part_name, table_cells
from session_memory.journal.foreign.mentions import may_mention
from session_memory.journal.foreign.passages import Excerpt
from session_memory.journal.foreign.sections import RECORD_TITLE, Section
from session_memory.journal.foreign.stamps import Stamp

_HEAD_LINES = 20  # a record's status stands this near to its title
_LONGEST_FIELD = 300  # bounds the time that a long line takes
_DECISION_PARTS = ("decision", "entscheidung", "décision", "decisión")

# "Status: accepted" or "| **Status** | ✅ Accepted |"
_STATUS = re.compile(r"\bstatus[\W_]{1,12}(?:proposed|accepted|approved|rejected|deprecated|superseded)\b", re.I)
# The label of "Date: 2026-02-11" or "| Date | 2026-02-11 |", also where it follows another field on its line
_FIELD_START = r"(?:^|[|·•;,(]|\*\*|  )[\W_]{0,8}"
_FIELD_END = r"[*_ ]*[:：|]"
_DATE_NAMES = (
    r"(?:decision )?date(?: decided| accepted| of decision)?|(?:decided|accepted|approved)(?: on)?|datum|fecha"
)
_DATE = re.compile(rf"{_FIELD_START}(?:{_DATE_NAMES}){_FIELD_END}", re.I)
_STATUS_FIELD = re.compile(rf"{_FIELD_START}status{_FIELD_END}", re.I)
_FILE_DATE = re.compile(rf"{_FIELD_START}(?:created|proposed|(?:last )?updated)(?: on)?{_FIELD_END}", re.I)
# From here on, a status tells of what became of the decision later.
_LATER = re.compile(r"supersed|deprecat|amend|replac|review|revisit|until|expir|\bby \d", re.I)
# A heading whose date is that of an addition: "Update 2026-06-01"
_ADDITION = re.compile(r"\b(?:updated?|amend\w+|addendum|revis\w+|review\w*|notes?|meeting)\b", re.I)


def mark_records(excerpt: Excerpt, sections: Sequence[Section], file_title: str) -> None:
    """Give the sections of each decision record its title and its date. `file_title` is from the front matter."""
    for record, parts in _families(sections):
        title = record.words if record.level else file_title
        if not title or not _is_record(excerpt, record, parts):
            continue
        for section in (record, *parts):
            section.subject = title  # a record inside this one comes later, and has the last word
        day = _day_of(excerpt, record, parts)
        if day is not None:
            _set_day(excerpt, record, parts, day)


def _families(sections: Sequence[Section]) -> Iterator[tuple[Section, list[Section]]]:
    """Yield each section with all the sections below it."""
    below: dict[int, list[Section]] = {id(section): [] for section in sections}
    for section in sections:
        for parent in section.parents:
            below[id(parent)].append(section)
    for section in sections:
        yield section, below[id(section)]


def _is_record(excerpt: Excerpt, section: Section, parts: Sequence[Section]) -> bool:
    if RECORD_TITLE.match(section.words):
        return True
    if part_name(section.words):
        return False
    for part in parts:
        if part.parents[-1] is section and (names_reasons(part.words) or part_name(part.words) in _DECISION_PARTS):
            return True
    head = _lines(excerpt, section)[:_HEAD_LINES]
    return any(map(_STATUS.search, _as_fields(head)))


def _day_of(excerpt: Excerpt, record: Section, parts: Sequence[Section]) -> date | None:
    """Return the day of a record, or None if it gives none."""
    if record.has_date_field:
        return record.stamp.day
    head = _as_fields(_lines(excerpt, record))
    dates = _values(_DATE, head)
    # A record's own date overrides its file's name, but not the day of the log that it stands in.
    if record.stamp.has_firm_day():
        return _first_day(dates, record.stamp) if record.is_title else None

    statuses = _values(_STATUS_FIELD, head)
    for part in parts:
        parent = part.parents[-1]
        # A date alone on its line has been taken for a heading, so it is not among the lines of any section.
        if not part.words and (parent is record or part_name(parent.words)):
            dates += _values(_DATE, [excerpt.lines[part.lines.start]])
        if parent is not record:
            continue
        name = part_name(part.words)
        following = excerpt.lines[part.lines.stop : part.lines.stop + _HEAD_LINES]
        if name == "date":
            dates += [line for line in following if line][:1]
        elif name == "status":
            statuses += _until_heading(following)
        is_footer = name is not None and part is parts[-1]
        if name == "status" or part.words.casefold() == "metadata" or is_footer:
            dates += _values(_DATE, _as_fields(_lines(excerpt, part)))
    statuses = [_LATER.split(status)[0] for status in statuses]
    return _first_day([*dates, *statuses, *_values(_FILE_DATE, head)], record.stamp)


def _set_day(excerpt: Excerpt, record: Section, parts: Sequence[Section], day: date) -> None:
    """Date a record and its parts, apart from additions that have a date of their own."""
    inherited = record.stamp.day
    for section in (record, *parts):
        if section.stamp.day == day:
            continue
        is_mention = section.stamp.loose and _mentions_day(record, section)
        if (section.stamp.day == inherited or is_mention) and excerpt.rules.allow_newer():
            section.stamp = section.stamp._replace(day=day, loose=section.stamp.loose or inherited is None)


def _mentions_day(record: Section, section: Section) -> bool:
    """Tell whether a part has its day from a heading such as "Rollout on 2026-06-01"."""
    headings = [each for each in (*section.parents, section)[len(record.parents) + 1 :] if each.has_own_stamp]
    if any(each.has_date_field or _ADDITION.search(each.words) for each in headings):
        return False
    return all(may_mention(each.words, each.stamp) for each in headings)


def _lines(excerpt: Excerpt, section: Section) -> list[str]:
    """Return the lines of a section that are not code."""
    blocks = [block for block in section.body if block.kind != "code"]
    return [excerpt.lines[number][:_LONGEST_FIELD] for block in blocks for number in block.lines]


def _until_heading(lines: Sequence[str]) -> Iterator[str]:
    for line in lines:
        if line.startswith("#"):
            return
        yield line[:_LONGEST_FIELD]


def _as_fields(lines: Sequence[str]) -> list[str]:
    """Return the lines, and "name: value" for each cell of a table that has a single row under its header."""
    fields = list(lines)
    for number, line in enumerate(lines[1:-1], 1):
        if not is_table_rule(line):
            continue
        has_more_rows = "|" in "".join(lines[number + 2 : number + 3])
        if not has_more_rows:
            cells = zip(table_cells(lines[number - 1]), table_cells(lines[number + 1]), strict=False)
            fields += [f"{name}: {value}" for name, value in cells]
    return fields


def _values(label: re.Pattern[str], lines: Sequence[str]) -> list[str]:
    """Return what follows a label in each line that has it, up to the end of its cell."""
    matches = filter(None, map(label.search, lines))
    return [match.string[match.end() :].partition("|")[0] for match in matches]


def _first_day(texts: Sequence[str], around: Stamp) -> date | None:
    for text in texts:
        day, _ = find_date(text[:_LONGEST_FIELD], around.known_year())
        if day is not None:
            return day
    return None
