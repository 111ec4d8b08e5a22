"""What corrections, retractions and citations mean for the entries that they name."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from session_memory.catalog.aliases import Alias
from session_memory.catalog.table import Rows
from session_memory.domain.event import QUOTED_EVENT, Event, cited_ids


class Links(NamedTuple):
    """The ids that one entry names."""

    supersedes: Sequence[str]
    retracts: Sequence[str]
    cites: Sequence[str]  # the whole entry rests on these
    quotes: Sequence[str]  # single statements of it rest on these
    purged: bool  # its retraction is a purge
    verbatim: bool  # it is a topic's statement that only repeats its source
    written: bool  # it is a written summary, which tells what was so at the time
    author: str | None = None  # the member who wrote it, unless it is a topic's

    @classmethod
    def of(cls, event: Event) -> "Links | None":
        """Return an entry's links, or None for the usual entry that has none."""
        is_summary = event.kind == "summary"
        quotes = cited_ids(event.content) if is_summary or event.topic else ()
        verbatim = bool(event.topic and quotes and QUOTED_EVENT.search(event.content))
        written = bool(quotes) and is_summary and not event.digest
        links = cls(event.supersedes, event.retracts, event.cites, quotes, event.purged, verbatim, written)
        if not any(links):
            return None
        return links if event.topic else links._replace(author=event.actor)

    def with_ids(self, more: Mapping[str, Sequence[str]]) -> "Links":
        """Return links that also name, after each id, those that `more` has for it."""

        def extended(ids: Sequence[str]) -> list[str]:
            return [each for id in ids for each in (id, *more.get(id, ()))]

        if more.keys().isdisjoint((*self.targets, *self.sources)):
            return self
        return self._replace(
            supersedes=extended(self.supersedes),
            retracts=extended(self.retracts),
            cites=extended(self.cites),
            quotes=extended(self.quotes),
        )

    def without_sources(self, ids: Collection[str]) -> "Links":
        """Return links that do not rest on these ids."""
        cites = [id for id in self.cites if id not in ids]
        quotes = [id for id in self.quotes if id not in ids]
        return self._replace(cites=cites, quotes=quotes)

    @property
    def targets(self) -> tuple[str, ...]:
        """The ids that the entry corrects or retracts."""
        return *self.supersedes, *self.retracts

    @property
    def sources(self) -> tuple[str, ...]:
        """The ids that the entry, or a statement of it, rests on."""
        return *self.cites, *self.quotes


class LinkGraph:
    """All links together. It is worked out from the links alone, so the order in which entries arrived never matters.

    Attributes:
        links: The links of each row that has any, by every id that their targets and sources go by.
        renamed: For each id that a link names and that hand-typed text no longer has, the ids that it has now.
        grown: The ids that are corrected or retracted only because a shorter text of theirs was.
        superseded_by: For each corrected id, its newest correction.
        forgotten: The ids that were retracted, and those that rest on one of them.
        purged: The ids that were retracted by a purge.
        named: Every id that some link names.
        forgotten_rows: The rows of `forgotten`.
        superseded_rows, superseded_since: Each corrected row, and beside it the time of its first correction.
        outdated_rows: Derived texts with a statement whose source is gone.
        verbatim_rows: Topics' statements that only repeat an event which is here itself.
        citing_rows, cited_rows: Each row that rests on another, and beside it that other.
    """

    def __init__(
        self,
        links: Mapping[int, Links],
        ids: Sequence[str],
        row_of: Mapping[str, int],
        time: Sequence[int] | Rows,
        aliases: Sequence[Alias] = (),
    ) -> None:
        self.renamed: dict[str, list[str]] = {}
        self.grown: set[str] = set()
        self.links = self._with_aliases(links, ids, aliases) if aliases else links
        links = self.links
        self.superseded_by: dict[str, str] = {}
        self.purged: set[str] = set()
        self.named: set[str] = set()
        self._derived: defaultdict[str, list[str]] = defaultdict(list)
        retracted: set[str] = set()
        first_corrected: dict[int, int] = {}
        citations: list[tuple[int, int]] = []

        for row in sorted(links, key=lambda row: time[row]):
            each = links[row]
            self.named.update(each.targets, each.sources)
            retracted.update(each.retracts)
            if each.purged:
                self.purged.update(each.retracts)
            for id in each.supersedes:
                self.superseded_by[id] = ids[row]
                if id in row_of:
                    first_corrected.setdefault(row_of[id], time[row])
            for id in each.cites:
                self._derived[id].append(ids[row])
            citations += [(row, row_of[id]) for id in each.sources if id in row_of]

        self.forgotten = self.with_derived(retracted)
        self.purged -= self.grown  # the lines that were added since were never purged
        self._hand_back_to_former_ids(row_of)
        self.forgotten_rows = _array(row_of[id] for id in self.forgotten if id in row_of)
        self.superseded_rows = _array(first_corrected.keys())
        self.superseded_since = _array(first_corrected.values())
        self.outdated_rows = _array(row for row, each in links.items() if self._is_outdated(each))
        self.verbatim_rows = _array(row for row, each in links.items() if each.verbatim and each.quotes[0] in row_of)
        self.citing_rows = _array(citing for citing, _ in citations)
        self.cited_rows = _array(cited for _, cited in citations)

    def is_gone(self, id: str) -> bool:
        """Say whether an entry was forgotten or corrected."""
        return id in self.forgotten or id in self.superseded_by

    def with_derived(self, ids: Iterable[str]) -> set[str]:
        """Return these ids, and that of every entry which rests on one of them, however indirectly."""
        found = set(ids)
        waiting = list(found)
        while waiting:
            more = set(self._derived.get(waiting.pop(), ())) - found
            found |= more
            waiting += more
        return found

    def _with_aliases(
        self, links: Mapping[int, Links], ids: Sequence[str], aliases: Sequence[Alias]
    ) -> dict[int, Links]:
        targets = {id for each in links.values() for id in each.targets}
        for alias in aliases:
            self.renamed.setdefault(alias.id, []).append(ids[alias.row])
        hidden = [alias for alias in aliases if alias.id in targets]
        surely = {ids[alias.row] for alias in hidden if not alias.is_shorter}
        self.grown = {ids[alias.row] for alias in hidden} - surely - targets
        return {row: each.with_ids(self.renamed) for row, each in links.items()}

    def _hand_back_to_former_ids(self, row_of: Mapping[str, int]) -> None:
        """A statement that cites a former id falls with the entry, by whichever id that is hidden."""
        for former, current in self.renamed.items():
            if former in row_of:
                continue
            for id in current:
                if id in self.forgotten:
                    self.forgotten.add(former)
                if id in self.superseded_by:
                    self.superseded_by.setdefault(former, self.superseded_by[id])

    def _is_outdated(self, links: Links) -> bool:
        if links.written:  # a later correction does not make the report of a session wrong
            return not self.forgotten.isdisjoint(links.quotes)
        if any(map(self.is_gone, links.quotes)):
            return True
        return bool(links.cites) and all(map(self.is_gone, links.cites))


def _array(values: Iterable[int]) -> Rows:
    return np.fromiter(values, np.intp)
