"""A year of activity, a column a week."""

from datetime import date, timedelta
from typing import NamedTuple

from session_memory.store import history
from session_memory.store.lens import Lens

_WEEKS = 53
_LEVELS = 4


class Cell(NamedTuple):
    day: date
    events: int
    level: int  # 0 for none, to 4 for the busiest


def weeks(lens: Lens, shown: date) -> list[list[Cell]]:
    """It ends today, or as many whole years ago as it takes to hold the day that is shown."""
    last = max(date.today(), shown)
    last -= timedelta(weeks=(_WEEKS - 1) * ((last - shown).days // (7 * (_WEEKS - 1))))
    first = last - timedelta(days=last.weekday(), weeks=_WEEKS - 1)
    days = [first + timedelta(days=number) for number in range((last - first).days + 1)]
    counts = history.events_by_day(lens, days)
    most = max(*counts, 1)
    cells = [Cell(day, count, -(-_LEVELS * count // most)) for day, count in zip(days, counts, strict=True)]
    return [cells[start : start + 7] for start in range(0, len(cells), 7)]
