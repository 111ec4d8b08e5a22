"""Answering a query, listing what is recent, and finding what a new event resembles."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import TypeVar

import numpy as np

from session_memory.catalog.selection import Filter, collapse, newest_first
from session_memory.catalog.table import Mask
from session_memory.domain import arguments, times
from session_memory.domain.errors import InputError
from session_memory.domain.event import SCOPES, Event
from session_memory.store.lens import Lens
from session_memory.store.recent_view import news
from session_memory.system.endpoint import EndpointError

MODES = ("auto", "keyword", "exact")
_Item = TypeVar("_Item")


@dataclass(frozen=True)
class Hit:
    event: Event
    score: float  # 0 to 1; under 0.5 is probably unrelated
    repeats: int = 1  # how many events say exactly this


class Page(list[_Item]):
    """A list that knows how many more there were."""

    def __init__(self, items: Iterable[_Item] = (), more: int = 0) -> None:
        super().__init__(items)
        self.more = max(more, 0)


def filter_of(
    categories: object = None,
    tags: object = None,
    since: object = None,
    until: object = None,
    as_of: object = None,
    session: object = None,
    project: object = None,
    scope: object = None,
) -> Filter:
    named = arguments.label("project", project)
    wanted = Filter(
        categories=arguments.labels("categories", categories),
        tags=arguments.tags(tags),
        projects=[named] if named and named != "*" else (),
        session=arguments.label("session", session),
        scope=arguments.choice("scope", scope, SCOPES),
        since=_moment("since", since, whole_day=False),
        until=_moment("until", until, whole_day=True),
        as_of=_moment("asOf", as_of, whole_day=True),
    )
    if wanted.since and wanted.until and wanted.since > wanted.until:
        raise InputError(f"since: {wanted.since:%Y-%m-%d %H:%M} is after until. Give the earlier time as since.")
    return wanted


def find(
    lens: Lens, text: str, allowed: Mask, *, mode: str, project: str | None, window: slice, min_score: float
) -> Page[Hit]:
    from session_memory.search.ranking import rank

    catalog, repeats = lens.catalog, collapse(lens.catalog, allowed)
    if text:
        search = lens.search(allowed, mode=mode, project=project, depth=window.stop)
        try:
            rows, scores, matches = rank(search, text)
        except EndpointError as error:
            lens.index.models.pause(error)
            rows, scores, matches = rank(replace(search, vectors=None), text)
        if not (kept := scores >= min_score).all():
            rows, scores, matches = rows[kept], scores[kept], int(kept.sum())
    else:
        parts = (allowed & catalog["dated"], allowed & ~catalog["dated"])
        rows = np.concatenate([newest_first(catalog, part, window.stop) for part in parts])
        scores, matches = np.ones(len(rows)), int(allowed.sum())
    found = zip(rows[window].tolist(), scores[window].tolist(), strict=True)
    return Page((Hit(lens.event(row), score, repeats.get(row, 1)) for row, score in found), matches - window.stop)


def recent(lens: Lens, hours: float, limit: int, projects: tuple[str, ...]) -> Page[Event]:
    mask = lens.select(news(timedelta(hours=hours), projects))
    return Page(lens.events(newest_first(lens.catalog, mask, limit)), int(mask.sum()) - limit)


def similar(lens: Lens, event: Event, limit: int) -> list[Hit]:
    from session_memory.search import ranking

    catalog = lens.catalog
    if (row := catalog.row_of.get(event.id)) is None or not lens.seen[row]:
        return []
    allowed = lens.searchable(Filter(("event",), projects=(event.project, "") if event.project else (), dated=True))
    allowed[row] = False
    repeats = collapse(catalog, allowed)
    rows, scores, _ = ranking.similar(lens.search(allowed, depth=limit), row)
    found = zip(rows.tolist(), scores.tolist(), strict=True)
    return [Hit(lens.event(row), min(score, 1), repeats.get(row, 1)) for row, score in found]


def _moment(name: str, value: object, *, whole_day: bool) -> datetime | None:
    return None if value in (None, "") else times.moment(name, value, whole_day=whole_day)
