"""Finding one's way around the journal: by day, by session, by label, and from one event to those near it."""

from collections.abc import Callable, Sequence
from datetime import date

import numpy as np

from session_memory.catalog import history
from session_memory.catalog.catalog import Catalog
from session_memory.catalog.selection import newest_first, select
from session_memory.catalog.table import Mask
from session_memory.domain.event import Event
from session_memory.domain.filter import Filter
from session_memory.domain.results import Page, Session
from session_memory.store.caller import is_default_session

_NEIGHBOURS = 3  # on each side of an event: enough to see what led to it
_COMMONEST = 50  # names, about as many as a person will look through in a menu


class Browsing:
    """The rows that a `View` lets its caller see, counted and grouped. Get it from `View.browsing`.

    Args:
        catalog: All rows.
        seen: Marks those that the caller may know of.
        read: Gives a row's event as the caller may be told it.
    """

    def __init__(self, catalog: Catalog, seen: Mask, read: Callable[[int], Event]) -> None:
        self._catalog = catalog
        self._seen = seen
        self._read = read

    def neighbours(self, event: Event) -> tuple[list[Event], list[Event]]:
        """Return the few events before and after this one: in its session, or in its file if it has none."""
        catalog = self._catalog
        row = catalog.row_of[event.id]
        mask = self._select(Filter(session=event.session or None))
        if not event.session:
            mask &= catalog["file"] == catalog["file"][row]
        mask[row] = True
        rows = catalog.in_order(np.flatnonzero(mask)).tolist()
        place = rows.index(row)
        before = rows[:place][-_NEIGHBOURS:]
        after = rows[place + 1 :][:_NEIGHBOURS]
        return list(map(self._read, before)), list(map(self._read, after))

    def corrections(self, event: Event) -> list[Event]:
        """Return the chain of corrections that an event is part of, oldest first."""
        may_be_linked = self._select(Filter(with_superseded=True))
        chain = {self._catalog.row_of[event.id]}
        waiting = list(chain)
        while waiting:
            for row in self._linked_rows(waiting.pop()):
                if may_be_linked[row] and row not in chain:
                    chain.add(row)
                    waiting.append(row)
        return list(map(self._read, self._catalog.in_order(np.array(list(chain), np.intp))))

    def oldest(self, wanted: Filter, limit: int) -> list[Event]:
        """Return the first events that pass a filter, oldest first."""
        rows = self._catalog.in_order(np.flatnonzero(self._select(wanted)))
        return list(map(self._read, rows[:limit]))

    def sessions(self, wanted: Filter, limit: int, offset: int = 0, *, single: bool | None = None) -> Page[Session]:
        """List the sessions of the entries that pass a filter, the last one to be active first.

        With `single`, list only those that a single command began and ended, or if it is false only the others.
        """
        mask = self._select(wanted)
        if single is not None:
            mask &= self._single_commands() == single
        return history.sessions(self._catalog, mask, limit, offset)

    def count_sessions(self) -> int:
        """Count the sessions that have a current, dated entry."""
        codes = self._catalog["session"][self._select(Filter(dated=True))]
        return int(np.count_nonzero(np.unique(codes)))  # code 0 is no session

    def count_single_commands(self, wanted: Filter) -> int:
        """Count the sessions that `sessions` lists with `single`."""
        return int((self._select(wanted) & self._single_commands()).sum())

    def count_by_day(self, wanted: Filter, days: Sequence[date]) -> list[int]:
        """Count each day's entries that pass a filter. The days must follow each other."""
        return history.count_by_day(self._catalog, self._select(wanted), days)

    def day_before(self, wanted: Filter, day: date) -> date | None:
        """Return the nearest earlier day with an entry that passes a filter."""
        return history.day_before(self._catalog, self._select(wanted), day)

    def day_after(self, wanted: Filter, day: date) -> date | None:
        """Return the nearest later day with an entry that passes a filter."""
        return history.day_after(self._catalog, self._select(wanted), day)

    def commonest(self, field: str) -> list[str]:
        """Return the most used values of "category", "tags", "project" or "session", sorted."""
        return history.commonest(self._catalog, self._select(Filter()), field, _COMMONEST)

    def project_names(self) -> set[str]:
        """Return the current name of every project that has an entry."""
        return set(history.commonest(self._catalog, self._select(Filter()), "project", len(self._catalog)))

    def files(self, wanted: Filter, limit: int, *, named: bool = False) -> Page[str]:
        """Return the `files` of the entries that pass a filter, the latest first. `named` adds paths in their text."""
        has_paths = ~self._catalog.labelled("paths", "")
        rows = newest_first(self._catalog, self._select(wanted) & has_paths)
        paths = history.paths(self._catalog, rows, named=named)
        return Page(paths[:limit], len(paths) - limit)

    def _select(self, wanted: Filter) -> Mask:
        return select(self._catalog, self._seen, wanted)

    def _linked_rows(self, row: int) -> list[int]:
        catalog = self._catalog
        graph = catalog.graph
        before = graph.superseded_rows[graph.successor_rows == row]
        after = [each.successor for each in graph.successions.get(catalog.ids[row], ())]
        return [*before.tolist(), *catalog.rows_of(after)]

    def _single_commands(self) -> Mask:
        """Each command gets a session of its own: one event, which no client wrote, under a name that nobody chose."""
        catalog = self._catalog
        entries = self._select(Filter(with_superseded=True))
        sizes = np.bincount(catalog["session"][entries], minlength=len(catalog.labels["session"]))
        mask: Mask = sizes[catalog["session"]] == 1
        mask &= catalog.labelled("kind", "event") & catalog.labelled("client", "")
        return mask & catalog.where("session", is_default_session)
