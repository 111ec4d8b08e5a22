"""Dates and times as people write them in headings, bullets and file names."""

import re
from datetime import UTC, date, datetime, time, timezone
from typing import NamedTuple

from session_memory.journal.foreign.clocks import find_clock
from session_memory.journal.foreign.dates import find_date
from session_memory.journal.foreign.rules import Rules

# "Friday", "星期五", "金曜日" or "금요일". "Fri" counts only before a number, a comma or the end: "sat" is a word too.
_WEEKDAY = (
    r"\b(?:(?:mon|tues|wednes|thurs|fri|satur|sun)day|(?:mon|tues?|wed|thu(?:rs?)?|fri|sat|sun)(?=\W*(?:\d|$)|,))\b"
    r"|(?:星期|周)[一二三四五六日天]|[月火水木金土日]曜日|.요일"
)
# What may stand before, between and after a date and a time without being part of what was said: "**Date:** Friday, "
_FILLER = re.compile(rf"(?:[\W_]|\b(?:at|on|date|time|timestamp|when|logged)\b|(?<=\d)T(?=\d)|{_WEEKDAY})*", re.I)
# What closes a stamp and sets it off from the words after it: the "]** — " of "**[16:45]** — Oiled the gate"
_CLOSERS = re.compile(r"[*_`\])>]*(?:\s*(?:[-–—:：|·,，]+[*_]*(?=\s|$|[^\x00-\x7f])|[：，—]))?\s*")
# What opens one: the "**[" of the same line
_OPENERS = re.compile(r"[\s*_`\[(<@]*")
_DIGIT = re.compile(r"\d")
_YEAR = re.compile(r"\b20\d\d\b")
# The date of "20260315.md" or "202603151430.md"
_COMPACT_DATE = re.compile(r"(?<!\d)(20\d\d)(\d\d)(\d\d)(?=(?:\d{4}|\d{6})?\D)")
# The slashes of "2026/03/15.md"
_SLASH_IN_DATE = re.compile(r"(?<=\d)/(?=\d\d\D)")
# The "-1430.md" of "2026-03-15-1430.md"
_CLOCK_IN_NAME = re.compile(r"[-_T ]*([01]\d|2[0-3])[-.]?([0-5]\d)(?:[-.]?([0-5]\d))?\.md$")

_REACH = 300  # how far into a line a stamp is sought, which bounds the time that a long line takes
_FIRST_DIGIT_REACH = 12  # a stamp that opens a line has a digit this early, even "September 3"

_Span = tuple[int, int]


class Stamp(NamedTuple):
    """As much as is known of when a text was written."""

    day: date | None = None
    clock: time | None = None  # with a zone only if one was written
    loose: bool = False  # such as the day on which a file was created: any date in the text overrides it
    year: int | None = None  # where no more than that is known

    def has_firm_day(self) -> bool:
        """Tell whether the day is known so well that another date in the text is only a mention."""
        return self.day is not None and not self.loose

    def known_year(self) -> int | None:
        """Return the year that completes a date such as "March 3"."""
        return self.day.year if self.day else self.year

    def moment(self) -> datetime | None:
        """Return the stamp as a timestamp, or None without a day. No time means midnight, and no zone means local."""
        if self.day is None:
            return None
        moment = datetime.combine(self.day, self.clock or time())
        offset = moment.utcoffset()
        if offset is not None:
            return moment.replace(tzinfo=timezone(offset))
        try:
            return moment.astimezone()
        except (OverflowError, OSError, ValueError):  # Windows knows no local time before 1970
            return moment.replace(tzinfo=UTC)


class StampMatch(NamedTuple):
    """A stamp that was found in a text."""

    stamp: Stamp
    leads: bool  # nothing was said before it
    rest: str  # the text without the stamp, where the stamp can go without loss
    day_span: _Span | None
    clock_span: _Span | None
    day_leads: bool


def find_stamp(text: str, around: Stamp, rules: Rules, *, anywhere: bool) -> StampMatch | None:
    """Return the date and time that open a line or, with `anywhere`, that stand in it.

    `around` gives the year to a date that has none.
    """
    line = text[:_REACH].replace("\xa0", " ")
    if not _may_hold_stamp(line, anywhere):
        return None
    day, day_span = find_date(line, around.known_year())
    # Blanked, so that no part of the date is taken for a time.
    clock, clock_span, is_range = find_clock(_blanked(line, day_span), rules)
    leading = _leading_spans(line, day_span, clock_span)
    if not anywhere:
        if day_span not in leading:
            day = None
        if clock_span not in leading:
            clock = None
    if day is None and clock is None:
        return None

    rest = text
    if leading and not is_range:  # the end of a range would be lost
        start, _ = leading[0]
        _, end = leading[-1]
        rest = _without_stamp(text, start, end, dated=day_span in leading)
    return StampMatch(Stamp(day, clock), bool(leading), rest, day_span, clock_span, day_span in leading)


def path_stamp(name: str) -> Stamp:
    """Return the stamp in a path such as 2026-03-15.md, 2026/03/15.md, 20260315.md or 2026-03-15/notes.md.

    2026-03-15-1430.md gives a time too. A path with no date may still give a year.
    """
    name = _COMPACT_DATE.sub(r"\1-\2-\3-", name)
    file_name = name.rpartition("/")[2]
    whole_path = _SLASH_IN_DATE.sub("-", name)
    for text in (file_name, whole_path):
        day, span = find_date(text, None)
        if span is not None:
            _, end = span
            return Stamp(day, _clock_in_name(text[end:]))
    return Stamp(year=find_year(name))


def find_year(text: str) -> int | None:
    """Return the first year from 2000 to 2099 in a text, or None."""
    match = _YEAR.search(text)
    return int(match[0]) if match else None


def _may_hold_stamp(line: str, anywhere: bool) -> bool:
    """Rule out most lines cheaply, before the patterns for dates and times are tried."""
    if anywhere:
        return _DIGIT.search(line) is not None
    start = _skip_filler(line, 0)
    return _DIGIT.search(line, start, start + _FIRST_DIGIT_REACH) is not None


def _blanked(line: str, span: _Span | None) -> str:
    if span is None:
        return line
    start, end = span
    return line[:start].ljust(end) + line[end:]


def _leading_spans(line: str, *spans: _Span | None) -> list[_Span]:
    """Return, in their order, the spans that have only filler or each other before them."""
    leading = []
    position = 0
    for start, end in sorted(filter(None, spans)):
        if _skip_filler(line, position) >= start:
            leading.append((start, end))
            position = end
    return leading


def _without_stamp(text: str, start: int, end: int, *, dated: bool) -> str:
    """Return what follows a stamp, or all of the text where "10:30 is too early" or "**10:30 Call**" would break."""
    opens_plainly = _OPENERS.fullmatch(text, 0, start) is not None
    nothing_follows = _skip_filler(text[:_REACH], end) == len(text)
    if nothing_follows:
        return "" if opens_plainly or dated else text
    closers = _CLOSERS.match(text, end)
    if closers is None or not opens_plainly or not _is_balanced(text[: closers.end()]):
        return text
    rest = text[closers.end() :]
    set_off_by_sign = bool(closers[0].strip())
    starts_sentence = bool(closers[0]) and not rest[:1].islower()
    return rest if dated or set_off_by_sign or starts_sentence else text


def _is_balanced(text: str) -> bool:
    """Tell whether all emphasis and brackets that open in a text also close in it."""
    for mark in ("**", "*", "_", "`"):
        if text.count(mark) % 2 == 1:
            return False
    opened = sum(map(text.count, "([<"))
    closed = sum(map(text.count, ")]>"))
    return opened == closed


def _clock_in_name(after_date: str) -> time | None:
    match = _CLOCK_IN_NAME.match(after_date)
    if match is None:
        return None
    return time(int(match[1]), int(match[2]), int(match[3] or 0))


def _skip_filler(line: str, start: int) -> int:
    filler = _FILLER.match(line, start)
    return filler.end() if filler else start
