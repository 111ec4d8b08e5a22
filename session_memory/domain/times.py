"""Ages and moments as people and models write them. No offset means local time."""

import re
from datetime import date, datetime, time, timedelta

from session_memory.domain.errors import InputError, quoted

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}
_AGE = re.compile(
    r"(\d{1,9}(?:\.\d+)?) ?(s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?|d|days?|w|wks?|weeks?)(?: ago)?", re.I
)
_NUMERIC_DATE = re.compile(r"(?<![\d./-])(\d\d?)[/.-](\d\d?)[/.-](\d{4}|\d\d)(?!\d)")
_LONGEST_AGE = timedelta(days=365_000)


def now() -> datetime:
    return datetime.now().astimezone().replace(microsecond=0)


def start_of(day: date) -> datetime:
    return datetime.combine(day, time.min).astimezone()


def end_of(day: date) -> datetime:
    return datetime.combine(day, time(23, 59, 59)).astimezone()


def age(name: str, value: object) -> timedelta:
    found = value if isinstance(value, timedelta) else _age(value)
    if found is None:
        raise InputError(f"{name}: {quoted(value)} is not an age. Use a number and a unit, such as 90m, 24h or 7d.")
    return found


def moment(name: str, value: object, *, whole_day: bool = False) -> datetime:
    """A local time, to the second. With `whole_day`, a bare date means that day's last second."""
    try:
        found = value if isinstance(value, date) else _parse(name, value)
        if isinstance(found, datetime):
            return found.astimezone().replace(microsecond=0)
        return end_of(found) if whole_day else start_of(found)
    except InputError:
        raise
    except (ValueError, OverflowError, OSError):
        raise InputError(
            f"{name}: {quoted(value)} is not a time. "
            "Use a date or time such as 2026-03-15 or 2026-03-15T10:30, an age such as 7d, today or yesterday."
        ) from None


def _age(value: object) -> timedelta | None:
    match = _AGE.fullmatch(value.strip()) if isinstance(value, str) else None
    if not match:
        return None
    return timedelta(seconds=min(float(match[1]) * _SECONDS[match[2][0].lower()], _LONGEST_AGE.total_seconds()))


def _parse(name: str, value: object) -> date:
    if not isinstance(value, str) or len(value) > 100:
        raise ValueError
    text = value.strip()
    if text.lower() in ("today", "yesterday"):
        return date.today() - timedelta(days=text.lower() == "yesterday")
    if text.lower() == "now":
        return now()
    if (span := _age(text)) is not None:
        return now() - span
    if match := _NUMERIC_DATE.search(text):
        first, second = int(match[1]), int(match[2])
        if len(match[3]) == 2 or (first != second and max(first, second) <= 12):
            raise InputError(f"{name}: {quoted(text)} is ambiguous: day or month first? Write it as YYYY-MM-DD.")
    for kind in (date, datetime):
        try:
            return kind.fromisoformat(text)
        except ValueError:
            continue
    return _spelled_out(text)


def _spelled_out(text: str) -> date:
    from dateutil import parser  # slow to import, and most times are ISO 8601

    def zone(abbreviation: str | None, offset: int | None) -> int | None:
        if abbreviation and offset is None:
            raise ValueError  # "CST" names three different zones
        return offset

    # dateutil fills in what the text leaves out; two different fillings show what that was.
    today = date.today()
    early, late = (
        parser.parse(text, default=default, tzinfos=zone)
        for default in (datetime(today.year, 1, 1, 0), datetime(today.year, 3, 3, 1))
    )
    if early.date() == late.date():
        return early if early.hour == late.hour else early.date()
    if early.hour == late.hour and (early.date(), late.date()) == (date(today.year, 1, 1), date(today.year, 3, 3)):
        return datetime.combine(today, early.timetz())
    raise ValueError
