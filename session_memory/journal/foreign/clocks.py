"""Times of day as people spell them, and what only looks like one."""

import re
from datetime import time, timedelta, timezone, tzinfo

from session_memory.journal.foreign.ratios import FIRST_LIKELY_HOUR, is_ratio
from session_memory.journal.foreign.rules import Rules

_LOCAL_ZONES = ("CST", "IST", "BST")  # each names several zones
_ZONE_HOURS = {
    "Z": 0,
    "UTC": 0,
    "GMT": 0,
    "CET": 1,
    "CEST": 2,
    "EET": 2,
    "EEST": 3,
    "MSK": 3,
    "SGT": 8,
    "HKT": 8,
    "JST": 9,
    "KST": 9,
    "AEST": 10,
    "AEDT": 11,
    "NZST": 12,
    "NZDT": 13,
    "EDT": -4,
    "EST": -5,
    "CDT": -5,
    "MDT": -6,
    "MST": -7,
    "PDT": -7,
    "PST": -8,
}
_ZONE_PLACES = {"ET": "America/New_York", "CT": "America/Chicago", "MT": "America/Denver", "PT": "America/Los_Angeles"}
_ZONE_NAMES = "|".join([*_ZONE_HOURS, *_ZONE_PLACES, *_LOCAL_ZONES])
_CJK_MORNING = ("上午", "午前", "오전")
_HALF_DAY_HOURS = 12

# " pm" or "a.m."
_HALF = r"\s?[ap]\.?m\b\.?"
_CLOCK = re.compile(
    rf"""
    # Before it: a CJK half of the day, the T of an ISO time, or nothing that makes it part of "main.py:12:34".
    (?: (?P<cjk_half>上午|下午|晚上|午前|午後|오전|오후)\ ?
      | (?P<iso>(?<=\ T))
      | (?<![0-9a-z:.$/\#]) | (?<=time:) | (?<=[^\x00-\x7f]:) )
    (?P<hour>\d\d?)
    # The minutes, in turn: of 9:30 or 9:30:15.250, of 9h30 or 9.30pm, of 9時30分, and none in 9pm or 9-10pm.
    (?: [:：](?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,]\d{{1,9}})?)?
        (?![0-9]|[:.]\d|(?!z\b|[ap]\.?m\b|utc|h\b)[a-z])
      | (?:h|\.(?=\d\d(?:{_HALF}|\ Uhr)))(?P<bare_minute>\d\d)(?![0-9]|(?![ap]m)[a-z])
      | [时時点시]\ ?(?P<cjk_minute>\d\d?)[分분]
      | (?=(?:\ ?[-–]\ ?\d\d?(?::\d\d)?)?{_HALF}) )
    (?P<half>{_HALF})?
    # An offset or the end of a range: "-03:00" is an offset in 19:05:30-03:00, and an end in 01:00-03:00.
    (?: (?(second)\ ?|(?(iso)|(?:\ (?=\+|-\d{{4}})|(?=\+))))
        (?P<offset>[-+](?:0\d|1[0-4]):?(?:00|30|45))(?![\d:])
      | (?P<range>\ ?(?:[-–—~→]|to)\ ?
          (?P<end_hour>\d\d?)(?::\d\d(?::\d\d)?|(?={_HALF}))(?P<end_half>{_HALF})?) )?
    # A zone, perhaps in brackets: UTC+8, PST or Europe/Lisbon.
    (?: \ ?(?P<bracket>\()?
        (?-i:(?P<zone>(?:UTC|GMT)[-+]\d\d?(?::?[0-5]\d)?
          | {_ZONE_NAMES}
          | (?:Africa|America|Asia|Australia|Europe|Pacific)(?:/[A-Z][A-Za-z_]+){{1,2}}))
        \b(?(bracket)\)) )?
    """,
    re.I | re.X,
)
# Words after which a number is no time: "a ratio of 1:20" or "John 3:16", but not "Call with John 3:16"
_NO_CLOCK_AFTER = re.compile(
    r"(?<!with )(?<!w/ )(?<!call )(?<!meet )"
    r"\b(?:ratio|scale|aspect|odds|score|pace|split|duration|took|lasted|won|lost|verses?|chapter|surah?"
    r"|quran|genesis|exodus|leviticus|deuteronomy|samuel|kings|psalms?|proverbs|ecclesiastes|isaiah|jeremiah|matthew"
    r"|mark|luke|john|acts|romans|corinthians|galatians|ephesians|philippians|hebrews|revelation)(?: of|:)? $",
    re.I,
)
# Words before which it is none: "16:10 aspect ratio" or "5:30 per mile"
_NO_CLOCK_BEFORE = re.compile(r" ?(?:ratio|scale|aspect|odds|dilution|mix|pace|min(?:ute)?s?|per|/km|/mi)\b", re.I)
# The end of "UTC+8", "GMT+5:30" or "-0300"
_OFFSET = re.compile(r"(?P<sign>[-+])(?P<hours>\d\d??):?(?P<minutes>\d\d)?$")


def find_clock(line: str, rules: Rules) -> tuple[time | None, tuple[int, int] | None, bool]:
    """Return the first time of day in a line, its span, and whether it starts a range.

    A line that has none gives `(None, None, False)`.
    """
    for match in _CLOCK.finditer(line):
        half = _half_of_day(match)
        if _is_something_else(line, match, half, rules):
            continue
        try:
            clock = _as_time(match, half)
        except ValueError:  # such as 25:61
            continue
        return clock, match.span(), bool(match["range"])
    return None, None, False


def _half_of_day(match: re.Match[str]) -> str | None:
    """Return "am" or "pm", or None for a time that says neither."""
    if match["cjk_half"]:
        return "am" if match["cjk_half"] in _CJK_MORNING else "pm"
    if match["half"]:
        return _am_or_pm(match["half"])
    if not match["end_half"]:
        return None
    half = _am_or_pm(match["end_half"])
    passes_twelve = int(match["hour"]) % _HALF_DAY_HOURS > int(match["end_hour"]) % _HALF_DAY_HOURS
    if passes_twelve:  # 11:00-1:00 pm
        return "am" if half == "pm" else "pm"
    return half


def _am_or_pm(written: str) -> str:
    return "pm" if "p" in written.lower() else "am"


def _is_something_else(line: str, match: re.Match[str], half: str | None, rules: Rules) -> bool:
    """Tell whether what looks like a time is a ratio, a verse or a duration."""
    if half or match["zone"] or match["offset"] or match["hour"].startswith("0"):
        return False  # only a time is written like that
    if _NO_CLOCK_AFTER.search(line[: match.start()]) or _NO_CLOCK_BEFORE.match(line, match.end()):
        return True
    hour = int(match["hour"])
    if match["bare_minute"]:
        return hour < FIRST_LIKELY_HOUR  # "1h30" is a duration, while "7h30" is more likely a time of day
    if not match["minute"] or match["second"]:
        return False
    return is_ratio(line[: match.start()], hour, int(match["minute"]), line[match.end() :]) and rules.allow_newer()


def _as_time(match: re.Match[str], half: str | None) -> time:
    hour = int(match["hour"])
    if half and hour <= _HALF_DAY_HOURS:
        hour %= _HALF_DAY_HOURS
        if half == "pm":
            hour += _HALF_DAY_HOURS
    minute = int(match["minute"] or match["bare_minute"] or match["cjk_minute"] or 0)
    second = int(match["second"] or 0)
    return time(hour, minute, second, tzinfo=_zone(match["offset"] or match["zone"]))


def _zone(name: str | None) -> tzinfo | None:
    """Return the zone that a name or an offset stands for, or None for local time."""
    if name is None or name in _LOCAL_ZONES:
        return None
    if name in _ZONE_HOURS:
        return timezone(timedelta(hours=_ZONE_HOURS[name]))
    offset = _OFFSET.search(name)
    if offset:
        distance = timedelta(hours=int(offset["hours"]), minutes=int(offset["minutes"] or 0))
        return timezone(-distance if offset["sign"] == "-" else distance)
    # Loaded late: only a zone that is named for a place needs the zone database.
    from dateutil import tz  # noqa: PLC0415

    return tz.gettz(_ZONE_PLACES.get(name, name))
