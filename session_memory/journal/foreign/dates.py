"""Dates as people spell them."""

import re
from datetime import date

_MONTH_NAMES = (
    "january jan januar janvier enero",
    "february feb februar février febrero",
    "march mar märz mars marzo",
    "april apr avril abril",
    "may mai mayo",
    "june jun juni juin junio",
    "july jul juli juillet julio",
    "august aug août agosto",
    "september sep sept septembre septiembre",
    "october oct oktober octobre octubre",
    "november nov novembre noviembre",
    "december dec dezember décembre diciembre",
)
_MONTHS = {name: number for number, names in enumerate(_MONTH_NAMES, 1) for name in names.split()}
_MONTH = rf"(?P<month>{'|'.join(_MONTHS)})\b\.?"
_YEAR = r"(?P<year>(?:19|2[01])\d\d)"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|er)?"
# Spares nearly every word of a line the comparison with each name of a month
_WORD_AND_NUMBER = r"(?=\w++\.? \d)"
_LETTER_OR_DIGIT = re.compile(r"\w")


def _date_pattern(form: str) -> re.Pattern[str]:
    """Compile a form so that it matches no part of a longer number."""
    return re.compile(rf"(?<![0-9])(?:{form})(?![0-9])", re.I)


# "15.03.2026", "15/03/2026" or "03/15/2026"
_YEAR_LAST = _date_pattern(rf"(?P<day>\d\d?)(?P<separator>[-/.])(?P<month>\d\d?)(?P=separator){_YEAR}")
# Where two match at one place, the earlier in this list wins.
_DATES = (
    # "2026-03-15" or "2026/3/15"
    _date_pattern(rf"{_YEAR}(?P<separator>[-/._])(?P<month>\d\d?)(?P=separator)(?P<day>\d\d?)"),
    # "2026年3月15日" or "3월 15일"
    _date_pattern(rf"(?:{_YEAR} ?[年년] ?)?(?P<month>\d\d?) ?[月월] ?(?P<day>\d\d?) ?[日일]"),
    # "15 Mar 2026" or "15 de marzo de 2026"
    _date_pattern(rf"(?<![:.]){_DAY}\.?[ -](?:of |de )?{_MONTH},?[ -](?:de )?{_YEAR}"),
    # "March 15th, 2026" or "March 15"
    _date_pattern(rf"\b{_WORD_AND_NUMBER}{_MONTH} {_DAY}\b(?!:\d)(?:,? {_YEAR})?"),
    # "15th of March"
    _date_pattern(rf"(?<![:.]){_DAY}\.? (?:of |de )?{_MONTH}"),
    _YEAR_LAST,
)


def find_date(line: str, year: int | None) -> tuple[date | None, tuple[int, int] | None]:
    """Return the first date in a line and its span, or None twice. `year` completes "March 3"."""
    first = None
    first_span = None
    for pattern in _DATES:
        match = pattern.search(line)
        if match is None:
            continue
        if first_span is not None and match.start() >= first_span[0]:
            continue
        day = _as_date(match, year)
        if day is not None:
            first = day
            first_span = match.span()
            if not _LETTER_OR_DIGIT.search(line, 0, match.start()):
                break  # no date can start earlier
    return first, first_span


def _as_date(match: re.Match[str], default_year: int | None) -> date | None:
    """Return the date that a match spells, or None if there is no such day or it is not certain."""
    year = match.groupdict().get("year") or default_year
    if year is None:
        return None
    month = _month_number(match["month"])
    day = int(match["day"])
    # With dots the day always comes first. Otherwise only the numbers can tell.
    if match.re is _YEAR_LAST and match["separator"] != ".":
        if day != month and max(day, month) <= len(_MONTH_NAMES):
            return None  # 03/04/2026 is March to some and April to others
        month, day = sorted((month, day))
    try:
        return date(int(year), month, day)
    except ValueError:
        return None


def _month_number(text: str) -> int:
    """Return 0, which makes no date, for a name that matched only by Unicode's wider rules of case."""
    if text.isdecimal():
        return int(text)
    return _MONTHS.get(text.lower(), 0)
