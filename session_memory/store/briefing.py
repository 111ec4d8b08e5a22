"""What a new session is told."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import timedelta

import numpy as np

from session_memory.catalog.selection import Filter, collapse, newest_first
from session_memory.catalog.table import Mask, Rows, Scores
from session_memory.domain import times
from session_memory.domain.event import Event
from session_memory.store import finding
from session_memory.store.finding import Hit, Page
from session_memory.store.lens import Lens
from session_memory.store.recent_view import news

_LASTING = 8  # importance
_RELATED = 0.5
_MOST_RELEVANT = 5


@dataclass(frozen=True)
class Briefing:
    """No event is in two parts. Each list starts with what matters most."""

    events: Page[Event]  # picked from the window by importance and recency
    standing: Page[Event]  # older events that still hold
    relevant: list[Hit]
    last_session: Event | None
    memory: str  # the text of MEMORY.md
    repeats: Mapping[str, int]  # by id, for an event that stands for several equal ones


def brief(lens: Lens, age: timedelta, limit: int, query: str, projects: tuple[str, ...], memory: str) -> Briefing:
    catalog, window = lens.catalog, news(age, projects)
    last = _last_session(lens, projects)
    relevant: list[Hit] = []
    if query:
        allowed = lens.searchable(Filter(projects=projects))
        allowed[last] = False
        project = projects[0] if projects else None
        most = slice(0, min(limit, _MOST_RELEVANT))
        relevant = finding.find(lens, query, allowed, mode="auto", project=project, window=most, min_score=_RELATED)

    lasting = (catalog["importance"] >= _LASTING) | catalog.where("category", lambda name: name.casefold() == "user")
    current = lens.select(window)
    shown = lens.select(replace(window, since=None)) & (current | lasting) & ~catalog["digest"]
    repeats = collapse(catalog, shown)
    for row in [*last, *(catalog.row_of[hit.event.id] for hit in relevant)]:
        shown &= catalog["content"] != catalog["content"][row]

    rows = newest_first(catalog, shown & current)
    # The window's whole length counts as much as three points of importance, and so does being a lasting fact.
    lateness = (times.now().timestamp() - catalog["time"][rows]).clip(0) / max(age.total_seconds(), 1)
    events = _best(lens, rows, catalog["importance"][rows] + 3 * lasting[rows] - 3 * lateness, limit)
    rows = newest_first(catalog, shown & ~current)
    standing = _best(lens, rows, catalog["importance"][rows], limit)
    counts = {each.id: repeats.get(catalog.row_of[each.id], 1) for each in (*events, *standing)}
    return Briefing(
        events,
        standing,
        list(relevant),
        lens.event(last[0]) if len(last) else None,
        memory,
        {id: count for id, count in counts.items() if count > 1},
    )


def _best(lens: Lens, rows: Rows, weights: Scores, limit: int) -> Page[Event]:
    return Page(lens.events(rows[np.argsort(-weights, kind="stable")[:limit]]), len(rows) - limit)


def _last_session(lens: Lens, projects: tuple[str, ...]) -> Rows:
    """One row or none: this project's newest summary, and of its session, a written one before a digest."""
    catalog = lens.catalog
    summaries: Mask = lens.select(Filter(("summary",), projects=projects, dated=True))
    if projects and (own := summaries & catalog.labelled("project", projects[0])).any():
        summaries = own
    newest = newest_first(catalog, summaries, 1)
    if len(newest):
        same = catalog["session"] == catalog["session"][newest[0]]
        # A session may be resumed after others, and what it wrote before them is then old news.
        since = catalog["time"].max(where=summaries & ~same, initial=catalog["time"].min())
        written = summaries & same & ~catalog["digest"] & (catalog["time"] >= since)
        return newest_first(catalog, written, 1) if written.any() else newest
    return newest
