"""The journal, a day at a time."""

from dataclasses import replace
from datetime import date, timedelta

from session_memory.dashboard import heatmap, lists
from session_memory.dashboard.answers import Address, Given, WebPage, in_project
from session_memory.domain import times
from session_memory.domain.errors import InputError
from session_memory.domain.filter import LISTED_KINDS, Filter
from session_memory.memory import Memory
from session_memory.store.browsing import Browsing

# The heat map reaches a year back, and Windows knows local time only from 1970 to 3000.
_YEARS = range(1972, 3001)
_MOST_YEARS = 12  # links to them fit on one line; the date control reaches the rest


def day(memory: Memory, given: Given) -> WebPage:
    """Show one day's events, by default those of the last day on which something happened."""
    happenings = replace(in_project(given), kinds=LISTED_KINDS, dated=True).with_history()
    with memory.view() as view:
        browsing = view.browsing
        latest = browsing.day_before(happenings, date.today() + timedelta(days=1))
        shown = times.moment("day", given["day"]).date() if given.get("day") else latest
        if shown and shown.year not in _YEARS:
            raise InputError(f"day: {shown} is outside the calendar.")
        if not shown and not view.count(Filter(with_superseded=True)):
            return WebPage("empty", {})
        shown = shown or date.today()

        that_day = replace(happenings, since=times.start_of(shown), until=times.end_of(shown))
        rows, span = lists.timeline(view, that_day, given)
        values = {
            "rows": rows,
            "span": span,
            "day": shown,
            "earlier": browsing.day_before(happenings, shown),
            "later": browsing.day_after(happenings, shown),
            "weeks": heatmap.weeks(browsing, happenings, shown),
            "years": _last_days_of_years(browsing, happenings, latest),
        }
    # A reader of the latest day stays on it when another day begins, and is told of that.
    was_latest = bool(given.get("latest")) or not given.get("day")
    values["newer_day"] = latest if was_latest and latest and latest > shown else None
    return WebPage("day", values, address=Address(f"/day/{shown}", {**span.pinned, "latest": int(was_latest)}))


def _last_days_of_years(browsing: Browsing, wanted: Filter, latest: date | None) -> list[date]:
    """The last day with an event in each year that has one, oldest first."""
    days: list[date] = []
    last = latest
    while last and last.year in _YEARS and len(days) < _MOST_YEARS:
        days.insert(0, last)
        last = browsing.day_before(wanted, date(last.year, 1, 1))
    return days
