"""Browsing the journal by day, by session and around one event."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta

import numpy as np

from session_memory.catalog.selection import Filter, newest_first
from session_memory.catalog.table import Rows
from session_memory.domain import times
from session_memory.domain.event import Event
from session_memory.store.finding import Page
from session_memory.store.lens import Lens
from session_memory.store.recent_view import NEWS_KINDS


@dataclass(frozen=True)
class Session:
    name: str
    events: int
    first: datetime
    last: datetime
    project: str | None
    client: str | None


def timeline(lens: Lens, wanted: Filter, limit: int | None = None) -> Page[Event]:
    """Oldest first, repeats included. Past the limit, the oldest are left out."""
    mask = lens.select(wanted) & lens.catalog["dated"]
    rows = newest_first(lens.catalog, mask, limit)[::-1]
    return Page(lens.events(rows), int(mask.sum()) - len(rows))


def rows_of(lens: Lens, wanted: Filter) -> Rows:
    """The whole of a timeline, not yet read."""
    return lens.catalog.in_order(np.flatnonzero(lens.select(wanted) & lens.catalog["dated"]))


def events_by_day(lens: Lens, days: Sequence[date]) -> list[int]:
    """For days that follow each other."""
    edges = [*map(_first_second, days), _first_second(days[-1] + timedelta(days=1))]
    return [int(count) for count in np.diff(np.searchsorted(np.sort(_news_times(lens)), edges))]


def days_around(lens: Lens, day: date, *, itself: bool = True) -> tuple[date | None, date | None]:
    """The nearest earlier and later day with events. With `itself`, this day may be the earlier one."""
    time, end = _news_times(lens), _first_second(day + timedelta(days=1))
    earlier, later = time[time < (end if itself else _first_second(day))], time[time >= end]
    return (
        date.fromtimestamp(max(earlier.max(), 0)) if len(earlier) else None,
        date.fromtimestamp(later.min()) if len(later) else None,
    )


def commonest(lens: Lens, column: str, most: int = 50) -> list[str]:
    """The categories, tags, projects or sessions that are most in use, by name."""
    counts, labels = np.bincount(lens.catalog[column][lens.select(Filter())]), list(lens.catalog.labels[column])
    used = (labels[code] for code in np.argsort(-counts, kind="stable")[:most] if counts[code])
    return sorted({name for label in used for name in (label.split(",") if column == "tags" else [label]) if name})


def cited_by(lens: Lens, file: str) -> list[Event]:
    """The current events that a topic's file cites, oldest first."""
    catalog, standing = lens.catalog, lens.catalog.standing
    rows = np.unique(standing.cited_rows[catalog.labelled("file", file)[standing.citing_rows]])
    return lens.events(catalog.in_order(rows[lens.select(Filter())[rows]]))


def sessions(lens: Lens, limit: int | None = None) -> Page[Session]:
    """The last one to be active first."""
    catalog = lens.catalog
    rows = newest_first(catalog, lens.select(Filter(dated=True)) & ~catalog.labelled("session", ""))
    codes = catalog["session"][rows]
    _, newest, counts = np.unique(codes, return_index=True, return_counts=True)
    oldest = len(rows) - 1 - np.unique(codes[::-1], return_index=True)[1]
    found = []
    for each in np.argsort(newest)[:limit]:
        first, last = catalog.event(rows[oldest[each]]), catalog.event(rows[newest[each]])
        project = last.project or first.project
        found.append(
            Session(last.session or "", int(counts[each]), first.timestamp, last.timestamp, project, last.client)
        )
    return Page(found, len(newest) - len(found))


def neighbours(lens: Lens, event: Event, each_side: int = 3) -> tuple[list[Event], list[Event]]:
    """What came before and after it in its session, or in its file if it has none."""
    catalog, row = lens.catalog, lens.catalog.row_of[event.id]
    mask = lens.select(Filter(session=event.session))
    if not event.session:
        mask &= catalog["file"] == catalog["file"][row]
    mask[row] = True
    rows = catalog.in_order(np.flatnonzero(mask))
    at = int(np.flatnonzero(rows == row)[0])
    return lens.events(rows[max(at - each_side, 0) : at]), lens.events(rows[at + 1 : at + 1 + each_side])


def corrections(lens: Lens, event: Event) -> list[Event]:
    """The chain of corrections that the event is part of, oldest first."""
    chain, waiting = {event.id: event}, [event]
    while waiting:
        each = waiting.pop()
        for id in (*each.supersedes, each.superseded_by):
            if id and id not in chain and (linked := lens.get(id)):
                chain[id] = linked
                waiting.append(linked)
    return lens.events(lens.catalog.in_order(np.array([lens.catalog.row_of[id] for id in chain])))


def _news_times(lens: Lens) -> Rows:
    found: Rows = lens.catalog["time"][lens.select(Filter(NEWS_KINDS, dated=True))]
    return found


def _first_second(day: date) -> int:
    return int(times.start_of(day).timestamp())
