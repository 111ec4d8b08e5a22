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
_MONTH = rf"(?P<m>{'|'.join(_MONTHS)})\b\.?"
_YEAR = r"(?P<y>(?:19|2[01])\d\d)"
_DAY = r"(?P<d>\d\d?)(?:st|nd|rd|th|er)?"
_DATES = [
    re.compile(rf"(?<![0-9])(?:{form})(?![0-9])", re.I)
    for form in (
        rf"{_YEAR}(?P<s>[-/._])(?P<m>\d\d?)(?P=s)(?P<d>\d\d?)",
        rf"(?:{_YEAR} ?[年년] ?)?(?P<m>\d\d?) ?[月월] ?(?P<d>\d\d?) ?[日일]",
        rf"(?<![:.]){_DAY}\.?[ -](?:of |de )?{_MONTH},?[ -](?:de )?{_YEAR}",
        rf"\b{_MONTH} {_DAY}\b(?!:\d)(?:,? {_YEAR})?",
        rf"(?<![:.]){_DAY}\.? (?:of |de )?{_MONTH}",
        rf"(?P<d>\d\d?)(?P<s>[-/.])(?P<m>\d\d?)(?P=s){_YEAR}",
    )
]


def find_date(line: str, year: int | None) -> tuple[date | None, tuple[int, int]]:
    """The first date and its span. `year` completes "March 3"."""
    found = [(day, match.span()) for form in _DATES if (match := form.search(line)) and (day := _date(match, year))]
    return min(found, key=lambda each: each[1][0]) if found else (None, (0, 0))


def _date(match: re.Match[str], year: int | None) -> date | None:
    parts = match.groupdict()
    month, day = int(parts["m"]) if parts["m"].isdecimal() else _MONTHS.get(parts["m"].lower(), 0), int(parts["d"])
    if match.re is _DATES[-1] and parts["s"] != ".":
        if day != month and max(day, month) <= 12:
            return None  # 03/04/2026 is March to some and April to others
        month, day = sorted((month, day))
    try:
        return date(int(parts.get("y") or year or 0), month, day)
    except ValueError:
        return None
