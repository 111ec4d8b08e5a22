"""What corrections, retractions, amendments and citations mean for the entries that they name."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from session_memory.catalog.aliases import Alias
from session_memory.catalog.amendments import Amending, Amendments
from session_memory.catalog.ids import Ids, RowOf
from session_memory.catalog.table import NO_ROW, Rows
from session_memory.domain.amendment import Amendment
from session_memory.domain.event import QUOTED_EVENT, Event, cited_ids


class Links(NamedTuple):
    """The ids that one entry names."""

    supersedes: Sequence[str] = ()
    retracts: Sequence[str] = ()
    cites: Sequence[str] = ()  # the whole entry rests on these
    quotes: Sequence[str] = ()  # single statements of it rest on these
    purged: bool = False  # its retraction is a purge
    verbatim: bool = False  # it is a topic's statement that only repeats its source
    written: bool = False  # it is a written summary, which tells what was so at the time
    author: str | None = None  # the member who wrote it, unless it is a topic's
    amendment: Amendment | None = None

    @classmethod
    def of(cls, event: Event) -> "Links | None":
        """Return an entry's links, or None for the usual entry that has none."""
        amendment = Amendment.of(event)
        if amendment:  # its rights were checked when it was written, so its author no longer matters
            return cls(cites=event.cites, amendment=amendment)
        is_summary = event.kind == "summary"
        quotes = cited_ids(event.content) if is_summary or event.topic else ()
        verbatim = bool(event.topic and quotes and QUOTED_EVENT.search(event.content))
        written = bool(quotes) and is_summary and not event.digest
        links = cls(event.supersedes, event.retracts, event.cites, quotes, event.purged, verbatim, written)
        if not any(links):
            return None
        return links if event.topic else links._replace(author=event.actor)

    @classmethod
    def from_json(cls, values: Sequence[Any]) -> "Links":
        """Read links that were written as JSON."""
        links = cls(*values)
        return links._replace(amendment=Amendment(*links.amendment)) if links.amendment else links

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
        """The ids that the entry corrects, retracts or gives a successor."""
        if self.amendment and self.amendment.successor:
            return tuple(self.cites)
        return *self.supersedes, *self.retracts

    @property
    def sources(self) -> tuple[str, ...]:
        """The ids that the entry, or a statement of it, rests on."""
        return *self.cites, *self.quotes

    @property
    def named(self) -> tuple[str, ...]:
        """Every id that the entry names."""
        if self.amendment and self.amendment.successor:
            return *self.cites, self.amendment.successor
        return *self.targets, *self.sources


class Succession(NamedTuple):
    """That an event has a successor."""

    successor: str
    since: int  # the successor's time
    entry: str  # the correction or amendment that says so
    entry_time: int


class LinkGraph:
    """All links together. It is worked out from the links alone, so the order in which entries arrived never matters.

    Attributes:
        links: The links of each row that has any, by every id that their targets and sources go by.
        renamed: For each id that a link names and that hand-typed text no longer has, the ids that it has now.
        grown: The ids that are corrected or retracted only because a shorter text of theirs was.
        amendments: What the amendments say.
        successions: For each superseded id, what supersedes it, with the newest link last.
        superseded_by: For each superseded id, the successor of that newest link.
        retractions: For each retracted id, the retractions that were not undone.
        forgotten: The ids that were retracted, and those that rest on one of them.
        purged: The ids that were retracted by a purge, and those of their amendments.
        named: Every id that some link names.
        forgotten_rows: The rows of `forgotten`.
        superseded_rows, successor_rows, superseded_since: For each succession, in the order of `successions`: the
            old row, the new one or `NO_ROW`, and the time from which it counts.
        outdated_rows: Derived texts with a statement whose source is gone.
        verbatim_rows: Topics' statements that only repeat an event which is here itself.
        citing_rows, cited_rows: Each row that rests on another, and beside it that other.
    """

    def __init__(
        self,
        links: Mapping[int, Links],
        ids: Ids,
        row_of: RowOf,
        time: Sequence[int] | Rows,
        aliases: Sequence[Alias] = (),
        *,
        is_partial: bool = False,
    ) -> None:
        self.renamed: dict[str, list[str]] = {}
        self.grown: set[str] = set()
        self.links = self._with_aliases(links, ids, aliases) if aliases else links
        links = self.links
        self.successions: dict[str, list[Succession]] = {}
        self.retractions: dict[str, list[str]] = {}
        self.purged: set[str] = set()
        self.named: set[str] = set()
        self._derived: defaultdict[str, list[str]] = defaultdict(list)
        citations: list[tuple[int, int]] = []

        amending = [Amending(int(time[row]), ids[row], each.amendment) for row, each in links.items() if each.amendment]
        self.amendments = Amendments(amending, self._names_of())
        for row in sorted(links, key=lambda row: time[row]):
            each = links[row]
            self.named.update(each.named)
            self._take_targets(each, ids[row], int(time[row]))
            for id in each.cites:
                self._derived[id].append(ids[row])
            citations += [(row, row_of[id]) for id in each.sources if id in row_of]
        self._take_later_links(row_of, time)

        self.superseded_by = {id: each[-1].successor for id, each in self.successions.items()}
        # An entry that was not read may be forgotten, or rest on one that is.
        unread = {id for each in links.values() for id in each.sources if id not in row_of} if is_partial else set()
        self.forgotten = self.with_derived([*self.retractions, *unread])
        self.grown = set(filter(self.is_gone, self.grown))
        self.purged -= self.grown  # the lines that were added since were never purged
        self.purged.update(each.id for each in amending if each.amendment.target in self.purged)
        self._hand_back_to_former_ids(row_of)

        successions = [(row_of[id], each) for id, some in self.successions.items() if id in row_of for each in some]
        self.superseded_rows = _array(row for row, _ in successions)
        self.successor_rows = _array(_row_or_no_row(row_of, each.successor) for _, each in successions)
        self.superseded_since = _array(each.since for _, each in successions)
        self.forgotten_rows = _array(row_of[id] for id in self.forgotten if id in row_of)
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

    def leads_to(self, start: str, goal: str) -> bool:
        """Say whether an entry is another, or is superseded by it, however indirectly."""
        reached = {start}
        waiting = [start]
        while waiting and goal not in reached:
            more = {each.successor for each in self.successions.get(waiting.pop(), ())} - reached
            reached |= more
            waiting += more
        return goal in reached

    def _names_of(self) -> Callable[[str], Iterable[str]]:
        """Return a function that gives an id, with those that its hand-typed entry had before or has now."""
        former: defaultdict[str, list[str]] = defaultdict(list)
        for old, current in self.renamed.items():
            for id in current:
                former[id].append(old)
        return lambda id: (id, *self.renamed.get(id, ()), *former.get(id, ()))

    def _take_targets(self, links: Links, entry: str, time: int) -> None:
        """Note what an entry corrects or retracts, unless that was undone."""
        is_undone = self.amendments.is_undone
        if links.purged:
            self.purged.update(links.retracts)
        for id in links.retracts:
            if links.purged or not is_undone(entry, id):
                self.retractions.setdefault(id, []).append(entry)
        # A purge's marker carries the links of the correction that it erased, so undoing those undoes its own.
        carriers = [entry, *links.retracts] if links.purged else [entry]
        for id in links.supersedes:
            if not any(is_undone(carrier, id) for carrier in carriers):
                self.successions.setdefault(id, []).append(Succession(entry, time, entry, time))

    def _take_later_links(self, row_of: RowOf, time: Sequence[int] | Rows) -> None:
        """Note the successors that amendments gave. Of links that together make a loop, the last is dropped."""
        counting = [(standing[-1], target) for target, standing in self.amendments.links.items()]
        has_predecessor = {each.successor for some in self.successions.values() for each in some}
        for link, target in sorted(counting, key=lambda each: (each[0].time, each[0].id)):
            successor = link.amendment.successor or ""
            if successor not in row_of and successor in self.renamed:
                successor = self.renamed[successor][0]
            if successor == target or (target in has_predecessor and self.leads_to(successor, target)):
                continue
            since = int(time[row_of[successor]]) if successor in row_of else link.time
            successions = self.successions.setdefault(target, [])
            successions.append(Succession(successor, since, link.id, link.time))
            successions.sort(key=lambda each: each.entry_time)
            has_predecessor.add(successor)

    def _with_aliases(self, links: Mapping[int, Links], ids: Ids, aliases: Sequence[Alias]) -> dict[int, Links]:
        targets = {id for each in links.values() for id in each.targets}
        for alias in aliases:
            self.renamed.setdefault(alias.id, []).append(ids[alias.row])
        hidden = [alias for alias in aliases if alias.id in targets]
        surely = {ids[alias.row] for alias in hidden if not alias.is_shorter}
        self.grown = {ids[alias.row] for alias in hidden} - surely - targets
        return {row: each.with_ids(self.renamed) for row, each in links.items()}

    def _hand_back_to_former_ids(self, row_of: RowOf) -> None:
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


def _row_or_no_row(row_of: RowOf, id: str) -> int:
    row = row_of.get(id)
    return NO_ROW if row is None else row


def _array(values: Iterable[int]) -> Rows:
    return np.fromiter(values, np.intp)
