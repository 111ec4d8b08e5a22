"""Dates and times as people write them in headings, bullets and file names."""

import re
from datetime import UTC, date, datetime, time, timezone
from typing import NamedTuple

from session_memory.journal.foreign.clocks import find_clock
from session_memory.journal.foreign.dates import find_date

_WEEKDAY = (
    r"\b(?:(?:mon|tues|wednes|thurs|fri|satur|sun)day|(?:mon|tues?|wed|thu(?:rs?)?|fri|sat|sun)(?=\W*(?:\d|$)|,))\b"
    r"|(?:星期|周)[一二三四五六日天]|[月火水木金土日]曜日|.요일"
)
# What may stand before, between and after a date and a time without being part of what was said.
_FILLER = re.compile(rf"(?:[\W_]|\b(?:at|on|date|time|timestamp|when|logged)\b|(?<=\d)T(?=\d)|{_WEEKDAY})*", re.I)
_CLOSERS = re.compile(r"[*_`\])>]*(?:\s*(?:[-–—:：|·,，]+[*_]*(?=\s|$|[^\x00-\x7f])|[：，—]))?\s*")
_MARKUP = re.compile(r"[\s*_`\[(<@]*")
_REACH = 300


class Stamp(NamedTuple):
    day: date | None = None
    clock: time | None = None  # with a zone only if one was written
    loose: bool = False  # such as the day on which a file was created: any date in the text overrides it
    year: int | None = None  # where no more than that is known

    def moment(self) -> datetime | None:
        if self.day is None:
            return None
        moment = datetime.combine(self.day, self.clock or time())
        if (offset := moment.utcoffset()) is not None:
            return moment.replace(tzinfo=timezone(offset))
        try:
            return moment.astimezone()
        except (OverflowError, OSError, ValueError):  # Windows knows no local time before 1970
            return moment.replace(tzinfo=UTC)


class Found(NamedTuple):
    stamp: Stamp
    leads: bool  # nothing was said before it
    rest: str  # the text without the stamp, where the stamp can go without loss


def find_stamp(text: str, around: Stamp, *, anywhere: bool) -> Found | None:
    """The date and time that open a line or, with `anywhere`, that stand in it."""
    line = text[:_REACH].replace("\xa0", " ")
    if not re.search(r"\d", line if anywhere else line[_skip(line, 0) :][:12]):
        return None
    day, day_span = find_date(line, around.day.year if around.day else around.year)
    # Blanked, so that no part of the date is taken for a time.
    clock, clock_span, is_range = find_clock(line[: day_span[0]].ljust(day_span[1]) + line[day_span[1] :])
    leading: list[tuple[int, int]] = []
    for span in sorted(span for span in (day_span, clock_span) if span[1]):
        if _skip(line, leading[-1][1] if leading else 0) >= span[0]:
            leading.append(span)
    if not anywhere:
        day, clock = day if day_span in leading else None, clock if clock_span in leading else None
    if day is None and clock is None:
        return None
    rest = _rest(text, leading[0][0], leading[-1][1], dated=day_span in leading) if leading and not is_range else text
    return Found(Stamp(day, clock), bool(leading), rest)


def path_stamp(name: str) -> Stamp:
    """From 2026-03-15.md, 2026/03/15.md, 20260315.md, 2026-03-15/notes.md, 2026-03-15-1430.md and the like."""
    name = re.sub(r"(?<!\d)(20\d\d)(\d\d)(\d\d)(?=(?:\d{4}|\d{6})?\D)", r"\1-\2-\3-", name)
    for part in (name.rpartition("/")[2], re.sub(r"(?<=\d)/(?=\d\d\D)", "-", name)):
        day, (_, end) = find_date(part, None)
        if day:
            clock = re.match(r"[-_T ]*([01]\d|2[0-3])[-.]?([0-5]\d)(?:[-.]?([0-5]\d))?\.md$", part[end:])
            return Stamp(day, time(int(clock[1]), int(clock[2]), int(clock[3] or 0)) if clock else None)
    return Stamp(year=find_year(name))


def find_year(text: str) -> int | None:
    return int(match[0]) if (match := re.search(r"\b20\d\d\b", text)) else None


def _rest(text: str, start: int, end: int, *, dated: bool) -> str:
    """What follows the stamp, or all of the text where "10:30 is too early" or "**10:30 Call**" would be broken."""
    plain = _MARKUP.fullmatch(text, 0, start)
    if _skip(text[:_REACH], end) == len(text):
        return "" if plain or dated else text
    closers = _CLOSERS.match(text, end)
    cut, rest = (text[: closers.end()], text[closers.end() :]) if closers else ("", text)
    paired = all(cut.count(mark) % 2 == 0 for mark in ("**", "*", "_", "`"))
    paired = paired and sum(map(cut.count, "([<")) == sum(map(cut.count, ")]>"))
    set_off = cut[end:].strip() or dated or (cut[end:] and not rest[:1].islower())
    return rest if plain and paired and set_off else text


def _skip(line: str, start: int) -> int:
    filler = _FILLER.match(line, start)
    return filler.end() if filler else start
