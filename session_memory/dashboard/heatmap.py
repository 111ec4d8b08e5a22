"""A year of activity, a column a week."""

import math
from datetime import date, timedelta
from typing import NamedTuple

from session_memory.domain.filter import Filter
from session_memory.store.browsing import Browsing

_YEAR = timedelta(weeks=52)  # in whole weeks, so that going back by it keeps the weekday
_WEEK_DAYS = 7
_LEVELS = 4  # shades that the style sheet has


class Cell(NamedTuple):
    """One day of the map."""

    day: date
    events: int
    level: int  # 0 for none, to 4 for the busiest


def weeks(browsing: Browsing, wanted: Filter, shown: date) -> list[list[Cell]]:
    """Return a year of weeks. It ends today, or as many whole years ago as it takes to hold the day that is shown."""
    latest = max(date.today(), shown)
    years_back = (latest - shown) // _YEAR
    last = latest - years_back * _YEAR
    first_monday = last - _YEAR - timedelta(days=last.weekday())
    days = [first_monday + timedelta(days=number) for number in range((last - first_monday).days + 1)]

    counts = browsing.count_by_day(wanted, days)
    busiest = max(*counts, 1)
    cells = [Cell(day, count, math.ceil(_LEVELS * count / busiest)) for day, count in zip(days, counts, strict=True)]
    return [cells[start : start + _WEEK_DAYS] for start in range(0, len(cells), _WEEK_DAYS)]
