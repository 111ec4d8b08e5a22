"""What corrections, retractions and citations mean for the entries that they name."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from session_memory.catalog.table import Rows
from session_memory.domain.event import QUOTED_EVENT, Event, cited_ids


class Links(NamedTuple):
    supersedes: Sequence[str]
    retracts: Sequence[str]
    cites: Sequence[str]  # the whole entry rests on these
    quotes: Sequence[str]  # single statements of it rest on these
    purged: bool
    verbatim: bool  # a topic's statement that only repeats its source
    written: bool  # a written summary, which tells what was so at the time

    @classmethod
    def of(cls, event: Event) -> "Links | None":
        quotes = cited_ids(event.content) if event.kind == "summary" or event.topic else ()
        verbatim = bool(event.topic and quotes and QUOTED_EVENT.search(event.content))
        written = bool(quotes) and event.kind == "summary" and not event.digest
        links = cls(event.supersedes, event.retracts, event.cites, quotes, event.purged, verbatim, written)
        return links if any(links) else None


class Standing:
    """Worked out from the links alone, so the order in which entries arrived never matters."""

    def __init__(
        self, links: Mapping[int, Links], ids: Sequence[str], row_of: Mapping[str, int], time: Sequence[int] | Rows
    ) -> None:
        self.superseded_by: dict[str, str] = {}
        self.forgotten: set[str] = set()
        self.purged: set[str] = set()
        self.derived: defaultdict[str, list[str]] = defaultdict(list)
        since: dict[int, int] = {}
        sources: list[tuple[int, int]] = []
        for row in sorted(links, key=lambda row: time[row]):
            each = links[row]
            self.forgotten.update(each.retracts)
            self.purged.update(each.retracts if each.purged else ())
            for id in each.supersedes:
                self.superseded_by[id] = ids[row]
                if id in row_of:
                    since.setdefault(row_of[id], time[row])
            for id in each.cites:
                self.derived[id].append(ids[row])
            sources += [(row, row_of[id]) for id in (*each.cites, *each.quotes) if id in row_of]
        self.forgotten = self.with_derived(self.forgotten)
        self.named = {id for each in links.values() for group in each[:4] for id in group}
        self.forgotten_rows = _rows(row_of[id] for id in self.forgotten if id in row_of)
        self.superseded_rows, self.superseded_since = _rows(since), _rows(since.values())
        self.outdated_rows = _rows(row for row, each in links.items() if self._is_outdated(each))
        self.echo_rows = _rows(row for row, each in links.items() if each.verbatim and each.quotes[0] in row_of)
        self.citing_rows, self.cited_rows = _rows(row for row, _ in sources), _rows(row for _, row in sources)

    def is_gone(self, id: str) -> bool:
        return id in self.forgotten or id in self.superseded_by

    def all_gone(self, ids: Sequence[str]) -> bool:
        return bool(ids) and all(map(self.is_gone, ids))

    def _is_outdated(self, links: Links) -> bool:
        if links.written:
            return not self.forgotten.isdisjoint(links.quotes)
        return any(map(self.is_gone, links.quotes)) or self.all_gone(links.cites)

    def with_derived(self, ids: Iterable[str]) -> set[str]:
        """These, and every entry that rests on one of them, however indirectly."""
        found = set(ids)
        waiting = list(found)
        while waiting:
            more = set(self.derived.get(waiting.pop(), ())) - found
            found |= more
            waiting += more
        return found


def _rows(values: Iterable[int]) -> Rows:
    return np.fromiter(values, np.intp)
