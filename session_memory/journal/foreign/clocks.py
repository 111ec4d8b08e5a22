"""Times of day as people spell them, and what only looks like one."""

import re
from datetime import time, timedelta, timezone, tzinfo

_LOCAL_ZONES = ("CST", "IST", "BST")  # each names several zones
_ZONE_HOURS = {"Z": 0, "UTC": 0, "GMT": 0, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "MSK": 3, "SGT": 8, "HKT": 8}
_ZONE_HOURS |= {"JST": 9, "KST": 9, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13}
_ZONE_HOURS |= {"EDT": -4, "EST": -5, "CDT": -5, "MDT": -6, "MST": -7, "PDT": -7, "PST": -8}
_ZONE_PLACES = {"ET": "America/New_York", "CT": "America/Chicago", "MT": "America/Denver", "PT": "America/Los_Angeles"}
_ZONE_NAMES = "|".join([*_ZONE_HOURS, *_ZONE_PLACES, *_LOCAL_ZONES])
_HALF = r"\s?[ap]\.?m\b\.?"
# In turn: a CJK half of the day, the hour, the minutes (9:30, 9h30, 9.30pm, 9時30分 or none in 9pm), am or pm,
# an offset or the end of a range, and a zone.
_CLOCK = re.compile(
    rf"""(?:(?P<before>上午|下午|晚上|午前|午後|오전|오후)\ ?|(?P<iso>(?<=\ T))
      | (?<![0-9a-z:.$/\#])|(?<=time:)|(?<=[^\x00-\x7f]:))
    (?P<h>\d\d?)
    (?: [:：](?P<m>\d\d)(?::(?P<s>\d\d)(?:[.,]\d{{1,9}})?)?(?![0-9]|[:.]\d|(?!z\b|[ap]\.?m\b|utc|h\b)[a-z])
      | (?:h|\.(?=\d\d(?:{_HALF}|\ Uhr)))(?P<m2>\d\d)(?![0-9]|(?![ap]m)[a-z])
      | [时時点시]\ ?(?P<m3>\d\d?)[分분]
      | (?=(?:\ ?[-–]\ ?\d\d?(?::\d\d)?)?{_HALF}) )
    (?P<half>{_HALF})?
    (?:(?:(?(s)\ ?|(?(iso)|(?:\ (?=\+|-\d{{4}})|(?=\+))))(?P<offset>[-+](?:0\d|1[0-4]):?(?:00|30|45))(?![\d:]))
      | (?P<range>\ ?(?:[-–—~→]|to)\ ?(?P<h2>\d\d?)(?::\d\d(?::\d\d)?|(?={_HALF}))(?P<half2>{_HALF})?))?
    (?:\ ?(?P<open>\()?(?-i:(?P<zone>(?:UTC|GMT)[-+]\d\d?(?::?[0-5]\d)?|{_ZONE_NAMES}
      |(?:Africa|America|Asia|Australia|Europe|Pacific)(?:/[A-Z][A-Za-z_]+){{1,2}}))\b(?(open)\)))?""",
    re.I | re.X,
)
_NO_CLOCK_AFTER = re.compile(
    r"(?<!with )(?<!w/ )(?<!call )(?<!meet )"
    r"\b(?:ratio|scale|aspect|odds|score|pace|split|duration|took|lasted|won|lost|verses?|chapter|surah?"
    r"|quran|genesis|exodus|leviticus|deuteronomy|samuel|kings|psalms?|proverbs|ecclesiastes|isaiah|jeremiah|matthew"
    r"|mark|luke|john|acts|romans|corinthians|galatians|ephesians|philippians|hebrews|revelation)(?: of|:)? $",
    re.I,
)
_NO_CLOCK_BEFORE = re.compile(r" ?(?:ratio|scale|aspect|odds|dilution|mix|pace|min(?:ute)?s?|per|/km|/mi)\b", re.I)


def find_clock(line: str) -> tuple[time | None, tuple[int, int], bool]:
    """The first time, its span, and whether it starts a range."""
    for match in _CLOCK.finditer(line):
        hour, minute = int(match["h"]), int(match["m"] or match["m2"] or match["m3"] or 0)
        half = (match["half"] or match["half2"] or "").strip()[:1].lower()
        if match["before"]:
            half = "a" if match["before"] in ("上午", "午前", "오전") else "p"
        elif half and not match["half"] and hour % 12 > int(match["h2"]) % 12:
            half = "a" if half == "p" else "p"  # 11:00-1:00 pm
        if half and hour <= 12:
            hour = hour % 12 + 12 * (half == "p")
        certain = half or match["zone"] or match["offset"] or match["h"][0] == "0"
        if not certain and (_NO_CLOCK_AFTER.search(line[: match.start()]) or _NO_CLOCK_BEFORE.match(line, match.end())):
            continue
        if not certain and match["m2"] and hour < 7:
            continue  # 1h30 is a duration
        try:
            clock = time(hour, minute, int(match["s"] or 0), tzinfo=_zone(match["offset"] or match["zone"]))
        except ValueError:
            continue
        return clock, match.span(), bool(match["range"])
    return None, (0, 0), False


def _zone(name: str | None) -> tzinfo | None:
    if name is None or name in _LOCAL_ZONES:
        return None
    if name in _ZONE_HOURS:
        return timezone(timedelta(hours=_ZONE_HOURS[name]))
    if offset := re.search(r"([-+])(\d\d??):?(\d\d)?$", name):
        return timezone(timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0)) * int(f"{offset[1]}1"))
    from dateutil import tz

    return tz.gettz(_ZONE_PLACES.get(name, name))
