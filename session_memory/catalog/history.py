"""Counting and grouping marked rows: by day, by session and by label."""

from collections.abc import Sequence
from datetime import date, timedelta

import numpy as np

from session_memory.catalog.catalog import Catalog
from session_memory.catalog.columns import paths_of
from session_memory.catalog.selection import newest_first
from session_memory.catalog.table import Mask, Rows
from session_memory.domain import times
from session_memory.domain.paths import has_file_name
from session_memory.domain.results import Origin, Page, Session

_DAY = timedelta(days=1)


def count_by_day(catalog: Catalog, mask: Mask, days: Sequence[date]) -> list[int]:
    """Count the rows of each local day. The days must follow each other."""
    edges = [_first_second(day) for day in (*days, days[-1] + _DAY)]
    rows_before_edge = np.searchsorted(np.sort(catalog["time"][mask]), edges)
    return [int(count) for count in np.diff(rows_before_edge)]


def day_before(catalog: Catalog, mask: Mask, day: date) -> date | None:
    """Return the nearest earlier day that has a row."""
    time = catalog["time"][mask]
    earlier = time[time < _first_second(day)]
    if not len(earlier):
        return None
    return date.fromtimestamp(max(earlier.max(), 0))  # Windows has no dates before 1970


def day_after(catalog: Catalog, mask: Mask, day: date) -> date | None:
    """Return the nearest later day that has a row."""
    time = catalog["time"][mask]
    later = time[time >= _first_second(day + _DAY)]
    if not len(later):
        return None
    return date.fromtimestamp(later.min())


def commonest(catalog: Catalog, mask: Mask, column: str, most: int) -> list[str]:
    """Return the names in the `most` commonest labels of a column, sorted."""
    labels = list(catalog.labels[column])
    counts = np.bincount(catalog[column][mask])
    codes = np.argsort(-counts, kind="stable")[:most]
    names = {labels[code] for code in codes if counts[code]}
    if column == "tags":  # one label holds all the tags of an event
        names = {tag for label in names for tag in label.split(",")}
    if column == "project":
        names = set(map(catalog.projects.current, names))
    return sorted(names - {""})


def paths(catalog: Catalog, rows: Rows, *, named: bool) -> list[str]:
    """Return the distinct paths that some rows list, in their order. With `named`, also those in their text."""
    labels = list(catalog.labels["paths"])
    found = []
    for code in dict.fromkeys(catalog["paths"][rows].tolist()):
        listed, in_text = paths_of(labels[code])
        found += listed
        if named:  # "and/or" and "Node.js" pass for paths when one is looked up, but would be noise in a list
            found += [path for path in in_text if "/" in path and has_file_name(path)]
    return list(dict.fromkeys(found))


def sessions(catalog: Catalog, mask: Mask, limit: int, offset: int) -> Page[Session]:
    """Group the rows into sessions, the last one to be active first, and return `limit` of them after `offset`."""
    rows = newest_first(catalog, mask & ~catalog.labelled("session", ""))
    codes = catalog["session"][rows]
    _, newest = np.unique(codes, return_index=True)  # the place at which each code first stands
    places = np.sort(newest)[offset : offset + limit]
    found = [_session(catalog, rows[codes == codes[place]]) for place in places]
    return Page(found, len(newest) - offset - len(found))


def _session(catalog: Catalog, rows: Rows) -> Session:
    """The rows are given newest first."""
    first = catalog.event(rows[-1])
    last = catalog.event(rows[0])
    pairs = np.column_stack([catalog["project"][rows], catalog["client"][rows]])
    _, places = np.unique(pairs, axis=0, return_index=True)
    examples = map(catalog.event, rows[np.sort(places)])
    origins = dict.fromkeys(Origin(event.project or "", event.client or "") for event in examples)
    return Session(last.session or "", len(rows), first.timestamp, last.timestamp, tuple(origins))


def _first_second(day: date) -> int:
    return int(times.start_of(day).timestamp())
