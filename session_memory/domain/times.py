"""Ages and moments as people and models write them. A time without an offset is local time."""

import re
from datetime import UTC, date, datetime, time, timedelta

from session_memory.domain.errors import InputError, quoted

# "90m", "1.5 hours" or "2 weeks ago"
_AGE = re.compile(
    r"(?P<count>\d{1,9}(?:\.\d+)?) ?"
    r"(?P<unit>s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?|d|days?|w|wks?|weeks?)(?: ago)?",
    re.I,
)
# "15/03/2026" or "3.4.26", but no part of "2026-03-15"
_NUMERIC_DATE = re.compile(r"(?<![\d./-])(?P<first>\d\d?)[/.-](?P<second>\d\d?)[/.-](?P<year>\d{4}|\d\d)(?!\d)")

_SECONDS_BY_INITIAL = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}
_EARLIEST_FILE_TIME = 86_400  # a day into 1970, since Windows knows no local time before that year
_MONTHS_IN_YEAR = 12
_LONGEST_AGE = timedelta(days=365_000)  # longer ages are cut to this, so that counting back stays within the calendar
_MAX_TIME_LENGTH = 100  # characters; a longer text is no time, and is kept from the parser


def now() -> datetime:
    """Return the local time, to the second and with its offset."""
    return datetime.now().astimezone().replace(microsecond=0)


def file_time(seconds: float) -> datetime:
    """Return a file's modification time, given in seconds since 1970, as a local time to the second."""
    return datetime.fromtimestamp(max(int(seconds), _EARLIEST_FILE_TIME), UTC).astimezone()


def start_of(day: date) -> datetime:
    """Return the first second of a local day."""
    return datetime.combine(day, time.min).astimezone()


def end_of(day: date) -> datetime:
    """Return the last second of a local day."""
    return datetime.combine(day, time(23, 59, 59)).astimezone()


def has_clock(timestamp: datetime) -> bool:
    """Tell whether a timestamp says more than its day. A date that was given without a time is stored as midnight."""
    return timestamp.time() != time.min


def day_of(timestamp: datetime) -> date:
    """Return the day to show for a timestamp: the local one, but a date with no time is the same in every zone."""
    return timestamp.astimezone().date() if has_clock(timestamp) else timestamp.date()


def age(name: str, value: object) -> timedelta:
    """Read the argument `name` as a length of time, from a timedelta or a text such as "90m" or "2 weeks ago".

    Anything else raises InputError.
    """
    if isinstance(value, timedelta):
        return value
    length = _parse_age(value) if isinstance(value, str) else None
    if length is None:
        raise InputError(f"{name}: {quoted(value)} is not an age. Use a number and a unit, such as 90m, 24h or 7d.")
    return length


def moment(name: str, value: object, *, whole_day: bool = False) -> datetime:
    """Read the argument `name` as a local time, to the second, or raise InputError.

    It may be a date, a datetime, or a text with a date, a time, an age, "now", "today" or "yesterday".
    A date alone means that day's first second, or with `whole_day` its last.
    """
    try:
        when = value if isinstance(value, date) else _parse_moment(name, value)
        if isinstance(when, datetime):
            return when.astimezone().replace(microsecond=0)
        return end_of(when) if whole_day else start_of(when)
    except InputError:  # a ValueError too, but one that already says what is wrong
        raise
    except (ValueError, OverflowError, OSError):
        raise InputError(
            f"{name}: {quoted(value)} is not a time. "
            "Use a date or time such as 2026-03-15 or 2026-03-15T10:30, an age such as 7d, today or yesterday."
        ) from None


def _parse_age(text: str) -> timedelta | None:
    match = _AGE.fullmatch(text.strip())
    if not match:
        return None
    initial = match["unit"][0].lower()
    seconds = float(match["count"]) * _SECONDS_BY_INITIAL[initial]
    return timedelta(seconds=min(seconds, _LONGEST_AGE.total_seconds()))


def _parse_moment(name: str, value: object) -> date:
    """Return a datetime, or a date if the text names no time of day."""
    if not isinstance(value, str) or len(value) > _MAX_TIME_LENGTH:
        raise ValueError("not a short text")
    text = value.strip()
    relative = _parse_relative(text)
    if relative is not None:
        return relative
    if _is_ambiguous(text):
        raise InputError(f"{name}: {quoted(text)} is ambiguous: day or month first? Write it as YYYY-MM-DD.")
    for kind in (date, datetime):
        try:
            return kind.fromisoformat(text)
        except ValueError:
            continue
    return _parse_spelled_out(text)


def _parse_relative(text: str) -> date | None:
    word = text.lower()
    if word == "now":
        return now()
    if word == "today":
        return date.today()
    if word == "yesterday":
        return date.today() - timedelta(days=1)
    length = _parse_age(text)
    if length is None:
        return None
    return now() - length


def _is_ambiguous(text: str) -> bool:
    """Tell whether the text holds a date such as 03/04/2026, whose numbers can be read in more than one order."""
    match = _NUMERIC_DATE.search(text)
    if not match:
        return False
    if len(match["year"]) < len("YYYY"):
        return True
    first = int(match["first"])
    second = int(match["second"])
    return first != second and max(first, second) <= _MONTHS_IN_YEAR


def _parse_spelled_out(text: str) -> date:
    """Read a text such as "15 March 2026" or "3pm". A time alone is today's; half a date is refused."""
    from dateutil import parser  # noqa: PLC0415 (slow to import, and most times are ISO 8601)

    # dateutil fills in what the text leaves out; two different fillings show what that was.
    today = date.today()
    early_filling = datetime(today.year, month=1, day=1, hour=0)
    late_filling = datetime(today.year, month=3, day=3, hour=1)
    early = parser.parse(text, default=early_filling, tzinfos=_known_offset)
    late = parser.parse(text, default=late_filling, tzinfos=_known_offset)

    has_time = early.hour == late.hour
    has_whole_date = early.date() == late.date()
    has_no_date = early.date() == early_filling.date() and late.date() == late_filling.date()
    if has_whole_date:
        return early if has_time else early.date()
    if has_time and has_no_date:
        return datetime.combine(today, early.timetz())
    raise ValueError("only a part of a date")


def _known_offset(abbreviation: str | None, offset: int | None) -> int | None:
    """Refuse a zone that is given by its letters alone: "CST" names three different zones."""
    if abbreviation and offset is None:
        raise ValueError("a zone without an offset")
    return offset
