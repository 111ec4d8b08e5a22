"""Entries as they stand in the files, with nothing hidden: for checking a write, and for export and sync."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from session_memory.catalog.columns import audience_label, text_key
from session_memory.catalog.links import Succession
from session_memory.catalog.selection import select
from session_memory.catalog.table import Mask
from session_memory.domain.access import Audience
from session_memory.domain.amendment import AMENDMENT_KIND, AMENDS_KEY, Amendment
from session_memory.domain.event import (
    LEARNED_KIND,
    PROJECT_KIND,
    RECALLED_KINDS,
    SESSION_KINDS,
    STUB_TEXT,
    Event,
    derived_id,
    file_of,
)
from session_memory.domain.filter import Filter
from session_memory.domain.users import ERASED_KEY, OF_USER_KEY
from session_memory.journal.topics import is_long_term
from session_memory.store.cache import Cache
from session_memory.system import capture

# Not what was learned: two members would send one commit under one id, and each machine can learn it for itself.
_SHARED_KINDS = (*SESSION_KINDS, "retraction", AMENDMENT_KIND, PROJECT_KIND)


class Bookmark(NamedTuple):
    """How far the journal had been read at some moment. Two are equal when no entry came or went in between."""

    catalog: str
    rows: int
    changes: int


class StoredEntries:
    """All entries, also forgotten ones, retractions and other members'. Never put what it gives in a reply."""

    def __init__(self, cache: Cache) -> None:
        self._cache = cache

    def __contains__(self, id: str) -> bool:
        return id in self._cache.catalog.row_of

    def get(self, id: str) -> Event | None:
        """Return the entry with this id, if the files hold it."""
        catalog = self._cache.catalog
        row = catalog.row_of.get(id)
        return None if row is None else catalog.stored(row)

    def current_id(self, id: str) -> str:
        """Return the id of the hand-typed entry that was once read under this one, or else the id itself."""
        return self._cache.catalog.current_id(id)

    def is_retracted(self, id: str) -> bool:
        """Say whether an entry is forgotten for certain, and not only because a shorter text of it was."""
        graph = self._cache.catalog.graph
        return id in graph.forgotten and id not in graph.grown

    def amended(self, id: str) -> Event | None:
        """Return what `get` does, but as its amendments leave it."""
        catalog = self._cache.catalog
        row = catalog.row_of.get(id)
        return None if row is None else catalog.event(row)

    def matching(self, wanted: Filter) -> list[str]:
        """Return the ids of the entries that pass a filter, forgotten or not, oldest first."""
        catalog = self._cache.catalog
        mask = select(catalog, catalog["first"], wanted)
        mask[catalog.graph.verbatim_rows] = False  # a topic's copy of an event shares that event's fate
        return [catalog.ids[row] for row in catalog.in_order(np.flatnonzero(mask))]

    def successions(self) -> Mapping[str, Sequence[Succession]]:
        """Return, for each superseded id, what supersedes it, with the newest link last."""
        return self._cache.catalog.graph.successions

    def next_counter(self, id: str) -> int:
        """Return the counter for a new amendment of an event."""
        return self._cache.catalog.graph.amendments.counters.get(id, 0) + 1

    def retractions(self, id: str) -> list[Event]:
        """Return the retractions that keep an entry forgotten."""
        found = map(self.get, self._cache.catalog.graph.retractions.get(id, ()))
        return list(filter(None, found))

    def superseding(self, id: str) -> list[str]:
        """Return the ids of the corrections and amendments that give an entry a successor."""
        graph = self._cache.catalog.graph
        counting = [each.entry for each in graph.successions.get(id, ())]
        overruled = [each.id for each in graph.amendments.links.get(id, ())]
        return list(dict.fromkeys([*counting, *overruled]))

    def is_undone(self, entry: str, target: str) -> bool:
        """Say whether what an entry did to a target was undone by restoring that target."""
        return self._cache.catalog.graph.amendments.is_undone(entry, target)

    def successors(self) -> set[str]:
        """Return the ids that amendments name as successors."""
        amendments = (links.amendment for links in self._cache.catalog.graph.links.values())
        return {each.successor for each in amendments if each and each.successor}

    def stubs(self) -> dict[str, Event]:
        """Return, by id, the events that came here without their text, since they were forgotten when they left."""
        catalog = self._cache.catalog
        mask = catalog["first"] & catalog.labelled("kind", *RECALLED_KINDS)
        mask &= catalog["content"] == text_key(STUB_TEXT)
        events = map(catalog.stored, np.flatnonzero(mask))
        # An export says the same of a summary whose statements were all forgotten, and those must not come back.
        return {event.id: event for event in events if event.kind != "summary" or event.supersedes}

    def leads_to(self, start: str, goal: str) -> bool:
        """Say whether an entry is another, or is superseded by it, however indirectly."""
        return self._cache.catalog.graph.leads_to(start, goal)

    def twins(self, event: Event) -> list[Event]:
        """Return the entries that have this event's content and its time, to the second."""
        catalog = self._cache.catalog
        rows = np.flatnonzero(catalog["content"] == text_key(event.content))
        same_time = catalog["time"][rows] == int(event.timestamp.timestamp())
        return [catalog.stored(row) for row in rows[same_time & catalog["first"][rows]]]

    def learned(self, projects: Collection[str]) -> list[Event]:
        """Return what was learned under these names of a project, or has been moved there. "" stands for none."""
        catalog = self._cache.catalog
        is_here = catalog.labelled("project", *projects)
        mask = is_here.copy()
        mask[catalog.rows_of(catalog.graph.amendments.fields)] = True
        mask &= catalog["first"] & catalog.labelled("kind", LEARNED_KIND)
        rows = catalog.in_order(np.flatnonzero(mask))
        entries = zip(is_here[rows], map(catalog.stored, rows), strict=True)
        return [entry for here, entry in entries if here or (entry.project or "") in projects]

    def purged_ids(self) -> set[str]:
        """Return the ids that a purge has marked. An entry may still be here, if its purge was cut short."""
        return set(self._cache.catalog.graph.purged)

    def is_purged(self, id: str) -> bool:
        """Say whether a purge has marked this id."""
        return id in self._cache.catalog.graph.purged

    def is_erased(self, id: str) -> bool:
        """Say whether an id was purged along with its user."""
        return self.is_purged(id) and any(marker.extra.get(ERASED_KEY) for marker in self.retractions(id))

    def unerased(self, id: str) -> str:
        """Return a derived id, or one that follows from it if it went with an erased user, whose name is free again."""
        while self.is_erased(id):
            id = derived_id(ERASED_KEY, id)
        return id

    def of_user(self, actor: str) -> list[str]:
        """Return the ids of a user's entries, of all that rests on them, and of others' retractions of those."""
        catalog = self._cache.catalog
        theirs = catalog["alive"] & catalog.labelled("audience", audience_label(Audience("user", actor)))
        ids = self.with_derived(catalog.ids[row] for row in np.flatnonzero(theirs).tolist())
        for row, links in catalog.graph.links.items():
            # A purge's marker stays, since it keeps its target from coming back.
            if not links.retracts or links.purged:
                continue
            id = catalog.ids[row]
            if ids.issuperset(links.retracts) or self.is_erased(id):  # an erasing that died may have left only this
                ids.add(id)
        return sorted(ids)

    def is_statement(self, id: str) -> bool:
        """Say whether an entry is a statement of a topic or of MEMORY.md."""
        entry = self.get(id)
        return entry is not None and is_long_term(file_of(entry))

    def rescan(self) -> None:
        """Look at every file now, and not only at those that writers have announced."""
        self._cache.refresh(scan=True)

    def with_derived(self, ids: Iterable[str]) -> set[str]:
        """Return these ids, and that of every entry which rests on one of them, however indirectly."""
        return self._cache.catalog.graph.with_derived(ids)

    def bookmark(self) -> Bookmark:
        """Note how far the journal has been read, to tell later what is new."""
        catalog = self._cache.catalog
        return Bookmark(catalog.instance, len(catalog), catalog.change_count)

    def has_changed(self, since: Bookmark | None) -> bool:
        """Look at the files again, and say whether an entry came or went since a bookmark. It is cheap to poll."""
        self._cache.refresh()
        return self.bookmark() != since

    def journal(self) -> Iterator[Event]:
        """Give every entry but the statements of topics and MEMORY.md, oldest first."""
        catalog = self._cache.catalog
        entries = self._oldest_first(catalog["first"] & ~catalog.where("file", is_long_term))
        return map(self._with_current_targets, entries)

    def long_term_paths(self) -> list[str]:
        """Return the paths of MEMORY.md and of all topics, except those that cannot be read."""
        positions = self._cache.catalog.follower.positions
        return sorted(path for path, position in positions.items() if is_long_term(path) and not position.problem)

    def shareable(
        self, *, private: bool, after: Bookmark | None, also: Collection[str], without: Collection[str]
    ) -> Iterator[Event]:
        """Give the entries that may go to another machine, oldest first.

        Args:
            private: Whether entries with the scope `user` may go too.
            after: Leave out what was here at this bookmark.
            also: Ids to give even so.
            without: Ids to leave out in any case.
        """
        catalog = self._cache.catalog
        mask = self._shareable_rows(private)
        if after and after.catalog == catalog.instance:
            mask[: after.rows] = False
        mask[catalog.rows_of(also)] = True
        known = [row for row in np.flatnonzero(mask).tolist() if catalog.ids[row] in without]
        mask[known] = False
        entries = (entry for entry in self._oldest_first(mask) if not entry.extra.get(OF_USER_KEY))
        return map(self._with_current_amended, entries)

    def _shareable_rows(self, private: bool) -> Mask:
        catalog = self._cache.catalog
        mask: Mask = catalog["first"] & catalog.labelled("kind", *_SHARED_KINDS)
        # Topics and other agents' logs stay here.
        mask &= ~catalog.where("file", lambda name: is_long_term(name) or name.startswith("memory/"))
        if catalog["captured"].any() and not capture.is_shared():
            mask &= ~catalog["captured"]
        mask &= ~self._about_users()
        personal = catalog.where("audience", lambda label: label.startswith("user:"))
        if not private:
            # What was once sent can always be taken back, and put back.
            always_goes = catalog.labelled("kind", "retraction")
            always_goes[self._rows_undoing_a_forget()] = True
            mask &= ~personal | always_goes

        # So does a shared text that cites what its readers cannot see.
        citing = catalog.graph.citing_rows
        cited = catalog.graph.cited_rows
        other_audience = catalog["audience"][citing] != catalog["audience"][cited]
        for_everyone = catalog.labelled("audience", "org:")[cited]
        mask[citing[other_audience & ~for_everyone & ~personal[citing]]] = False
        return mask

    def _about_users(self) -> Mask:
        """The entries of an application's users, and those that name one. A hub knows only a team's members."""
        catalog = self._cache.catalog
        theirs = catalog["of_user"]
        if not theirs.any():
            return theirs
        mask = theirs.copy()
        for row, links in catalog.graph.links.items():
            if not theirs[row] and theirs[catalog.rows_of(links.named)].any():
                mask[row] = True
        return mask

    def _rows_undoing_a_forget(self) -> list[int]:
        """The amendments that undo retractions, and do nothing else."""
        catalog = self._cache.catalog
        is_retraction = catalog.labelled("kind", "retraction")
        rows = []
        for row, links in catalog.graph.links.items():
            amendment = links.amendment
            if not amendment or amendment.fields or amendment.successor or not amendment.undoes:
                continue
            if is_retraction[catalog.rows_of(amendment.undoes)].all():
                rows.append(row)
        return rows

    def _with_current_amended(self, entry: Event) -> Event:
        """An amendment too must name a hand-typed target or successor by the id that it has now."""
        amendment = Amendment.of(entry)
        if amendment is None:
            return entry
        changes = dict(entry.extra[AMENDS_KEY])
        if amendment.successor:
            changes["supersededBy"] = self._id_now(amendment.successor)
        return replace(entry, cites=(self._id_now(amendment.target),), extra={**entry.extra, AMENDS_KEY: changes})

    def _id_now(self, id: str) -> str:
        if id in self:
            return id
        return self._cache.catalog.graph.renamed.get(id, [id])[0]

    def _with_current_targets(self, event: Event) -> Event:
        """Elsewhere, a hand-typed entry is known only by the id that it has now, so its correction must name that."""
        catalog = self._cache.catalog
        if not event.supersedes:
            return self._with_current_amended(event)
        return replace(event, supersedes=tuple(catalog.graph.links[catalog.row_of[event.id]].supersedes))

    def _oldest_first(self, mask: Mask) -> Iterator[Event]:
        catalog = self._cache.catalog
        return map(catalog.stored, catalog.in_order(np.flatnonzero(mask)))
