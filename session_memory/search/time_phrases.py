"""English phrases for a day or a stretch of days, such as "3 May" or "two weeks ago", and the spans that they mean.

Texts here are in lower-case ASCII, where a curly apostrophe has become "?". Times are local and have no zone.
"""

import re
from collections.abc import Callable
from datetime import datetime, timedelta
from typing import NamedTuple

Span = tuple[datetime, datetime]  # the start is inclusive and the end exclusive
_Reader = Callable[[re.Match[str], datetime], list[Span]]

YEARS_BACK = 10  # a date without a year may be that of any year; this bounds how many are meant
DAY = timedelta(days=1)
WEEK = timedelta(weeks=1)

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_NUMBERS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve")
_COUNTS = {"a": 1, "an": 1, "couple": 2, "few": 3} | {word: number for number, word in enumerate(_NUMBERS, 1)}
# The first month of each northern season and each quarter.
_SEASONS = {"spring": 3, "summer": 6, "autumn": 9, "fall": 9, "winter": 12, "q1": 1, "q2": 4, "q3": 7, "q4": 10}
_MONTHS_IN_SEASON = 3
# The hours from midnight at which each part of a day starts and ends. A night runs into the next morning.
_DAY_PARTS = {"morning": (0, 12), "afternoon": (12, 18), "evening": (17, 24), "night": (18, 30)}
# Here "last" is that of "last night".
_DAYS_BACK = {"today": 0, "tonight": 0, "this": 0, "yesterday": 1, "last": 1, "day before yesterday": 2}
_AVERAGE_DAYS = {"day": 1, "week": 7, "month": 30.5, "year": 365.25}

_MONTH_NAMES = (
    "jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?"
    "|nov(?:ember)?|dec(?:ember)?"
)
_SEASON_NAMES = "|".join(_SEASONS)
_MONTH = rf"(?P<month>{_MONTH_NAMES})"
_SEASON = rf"(?P<season>{_SEASON_NAMES})"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_DAY_OF_MONTH = r"(?P<day>[0-3]?\d)(?:st|nd|rd|th)?"
_WEEKDAY = rf"(?P<name>{'|'.join(_WEEKDAYS)})"
_DAY_PART = rf"(?P<part>{'|'.join(_DAY_PARTS)})"
_WHICH = r"(?P<which>this|last)"
_UNIT = r"(?P<unit>hour|day|week|month|year)s?"
_COUNT = rf"(?:a )?(?P<count>\d{{1,4}}|{'|'.join(_COUNTS)})(?: of)?"  # "3", "three" or "a couple of"

# A word that every phrase holds one of, such as "tuesday", "weeks", "march" or "2023".
_CUE = re.compile(
    r"(?:day|night|morning|afternoon|evening|hour|week|weekend|month|year)s?\b"
    rf"|\b(?:{_MONTH_NAMES}|{_SEASON_NAMES}|(?:19|20)\d\d)\b"
)


class TimePhrase(NamedTuple):
    """Words that are spelt like a time. Whether they are meant as one depends on the words around them."""

    match: re.Match[str]
    reader: _Reader

    def spans(self, now: datetime) -> list[Span]:
        """Return the spans that the phrase may mean when it is said at `now`, newest first."""
        return self.reader(self.match, now)

    def fields(self) -> set[str]:
        """Return what the phrase names, such as {"day", "month"}. "which" stands for "this" or "last"."""
        return {name for name, value in self.match.groupdict().items() if value}


def may_have_phrase(text: str) -> bool:
    """Tell cheaply whether `find_phrases` could find anything. For most queries it cannot."""
    return _CUE.search(text) is not None


def find_phrases(text: str) -> list[TimePhrase]:
    """Return the phrases in a text, which may overlap: from left to right, and the longest first."""
    phrases = []
    for pattern, reader in _PATTERNS:
        # Not inside a path, version or identifier, though "mid-march" counts.
        standing_alone = rf"(?:(?<![\w./#:-])|(?<=mid-))(?:{pattern})(?!\w|[./:-]\w)"
        for match in re.finditer(standing_alone, text):
            phrases.append(TimePhrase(match, reader))
    phrases.sort(key=lambda phrase: (phrase.match.start(), -phrase.match.end()))
    return phrases


def midnight(moment: datetime) -> datetime:
    """Return the start of the moment's day."""
    return datetime(moment.year, moment.month, moment.day)


def _read_calendar(match: re.Match[str], now: datetime) -> list[Span]:
    """Read a date, month, season or year. Without a year, it means each recent one that has begun."""
    fields = match.groupdict()
    if fields.get("year"):
        return _spans_in_years(match, [int(fields["year"])])

    # One year more, because this year's may not have begun.
    years = [now.year - back for back in range(YEARS_BACK + 1)]
    spans = _spans_in_years(match, years)
    begun = [(start, end) for start, end in spans if start <= now]
    which = fields.get("which")
    if which == "last":
        ended = [(start, end) for start, end in spans if end <= now]
        return ended[:1]
    if which == "this" and fields.get("season") == "winter":  # it began in the year before
        return begun[:1]
    if which == "this":
        return spans[:1]
    return begun[:YEARS_BACK]


def _spans_in_years(match: re.Match[str], years: list[int]) -> list[Span]:
    month, month_count = _named_months(match)
    day = match.groupdict().get("day")
    spans = []
    for year in years:
        try:
            if day:
                start = datetime(year, month, int(day))
                end = start + DAY
            else:
                start = datetime(year, month, 1)
                end = _first_of_month(year, month + month_count)
        except ValueError:  # not every year has a 29 February
            continue
        spans.append((start, end))
    return spans


def _named_months(match: re.Match[str]) -> tuple[int, int]:
    """Return the first month that a phrase covers, and how many it covers."""
    fields = match.groupdict()
    month = fields.get("month")
    season = fields.get("season")
    if month and month.isdigit():
        return int(month), 1
    if month:
        return _MONTHS.index(month[:3]) + 1, 1
    if season:
        return _SEASONS[season], _MONTHS_IN_SEASON
    return 1, len(_MONTHS)


def _read_recent_day(match: re.Match[str], now: datetime) -> list[Span]:
    """Read a day of the past week, or a part of one."""
    day = midnight(now) - _days_back(match, now) * DAY
    part = "night" if match["name"] == "tonight" else match["part"]
    if part is None:
        return [(day, day + DAY)]
    start_hour, end_hour = _DAY_PARTS[part]
    return [(day + timedelta(hours=start_hour), day + timedelta(hours=end_hour))]


def _days_back(match: re.Match[str], now: datetime) -> int:
    name = match["name"]
    if name not in _WEEKDAYS:
        return _DAYS_BACK[name]
    back = (now.weekday() - _WEEKDAYS.index(name)) % WEEK.days
    if back == 0 and match["which"] == "last":  # on a Friday, "last Friday" is not today
        return WEEK.days
    return back


def _read_this_or_last(match: re.Match[str], now: datetime) -> list[Span]:
    back = 0 if match["which"] == "this" else 1
    if match["unit"] == "weekend":
        _, end_of_week = _unit_span("week", back, now)
        return [(end_of_week - 2 * DAY, end_of_week)]
    return [_unit_span(match["unit"], back, now)]


def _read_ago(match: re.Match[str], now: datetime) -> list[Span]:
    return [_unit_span(match["unit"], _count(match), now)]


def _read_past(match: re.Match[str], now: datetime) -> list[Span]:
    """Read a length of time that runs up to the end of today."""
    count = _count(match)
    if match["unit"] == "hour":
        start = now - timedelta(hours=count)
    else:
        days = int(_AVERAGE_DAYS[match["unit"]] * count)
        start = midnight(now) - days * DAY
    return [(start, midnight(now) + DAY)]


def _count(match: re.Match[str]) -> int:
    count = match["count"]
    if count is None:  # "the past week"
        return 1
    if count in _COUNTS:
        return _COUNTS[count]
    return int(count)


def _unit_span(unit: str, back: int, now: datetime) -> Span:
    """Return the calendar day, week, month or year that lies `back` of them before now. Hours get one either side."""
    if unit == "year":
        year = now.year - back
        return datetime(year, 1, 1), datetime(year + 1, 1, 1)
    if unit == "month":
        month = now.month - back
        return _first_of_month(now.year, month), _first_of_month(now.year, month + 1)
    if unit == "week":
        this_monday = midnight(now) - now.weekday() * DAY
        monday = this_monday - back * WEEK
        return monday, monday + WEEK
    if unit == "day":
        day = midnight(now) - back * DAY
        return day, day + DAY
    return now - timedelta(hours=back + 1), now - timedelta(hours=back - 1)


def _first_of_month(year: int, month: int) -> datetime:
    """Allow a month outside the year: 13 is next January, and 0 is last December."""
    extra_years, month_index = divmod(month - 1, len(_MONTHS))
    return datetime(year + extra_years, month_index + 1, 1)


# The patterns are compiled on first use, since most queries name no time.
_PATTERNS: tuple[tuple[str, _Reader], ...] = (
    # 2026-03, 2026/03/15
    (rf"{_YEAR}[-/](?P<month>[01]\d)(?:[-/](?P<day>[0-3]\d))?", _read_calendar),
    # 3 may, 3rd of may 2023
    (rf"{_DAY_OF_MONTH} (?:of )?{_MONTH}(?:\.?,? ?{_YEAR})?", _read_calendar),
    # may 3, may the 3rd, 2023
    (rf"{_MONTH}\.? (?:the )?{_DAY_OF_MONTH}(?:(?:, ?| ){_YEAR})?", _read_calendar),
    # march, march of 2023
    (rf"{_MONTH}(?:\.?,? (?:of )?{_YEAR})?", _read_calendar),
    # summer 2023, q1 2026
    (rf"{_SEASON},? (?:of )?{_YEAR}", _read_calendar),
    # last march, this winter
    (rf"{_WHICH} (?:{_MONTH}|{_SEASON})(?!,? \d)", _read_calendar),
    # 2023
    (_YEAR, _read_calendar),
    # today's, yesterday evening
    (rf"(?P<name>today|tonight|(?:day before )?yesterday)(?:['?]s)?(?: {_DAY_PART})?", _read_recent_day),
    # this morning, last night
    (rf"(?P<name>this|last(?= night)) {_DAY_PART}(?! of )", _read_recent_day),
    # friday, last friday night; but not every friday, next friday or friday, 3 may
    (rf"(?:{_WHICH} |(?<!every )(?<!next )){_WEEKDAY}(?!,? \d)(?: {_DAY_PART})?", _read_recent_day),
    # this weekend, last month's
    (rf"{_WHICH} (?P<unit>weekend|week|month|year)(?:['?]s)?", _read_this_or_last),
    # two months ago
    (rf"{_COUNT} {_UNIT} ago", _read_ago),
    # past week, last 3 days, last hour
    (rf"(?:past|last(?= \S+ (?:of )?(?:hour|day|week|month|year)s| hour))(?: {_COUNT})? {_UNIT}(?! of )", _read_past),
)
