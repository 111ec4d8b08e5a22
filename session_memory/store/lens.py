"""The store as one caller may see it. Every reply is read through a lens, so visibility is decided only here."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from session_memory.catalog.selection import Filter, select, visible
from session_memory.catalog.table import Mask, Rows
from session_memory.domain.access import Member
from session_memory.domain.errors import InputError, quoted
from session_memory.domain.event import RECALLED_KINDS, Event, cited_ids
from session_memory.journal.topics import without_statements
from session_memory.search.index import Index

if TYPE_CHECKING:
    from session_memory.search.signals import Search


class Lens:
    """Valid only inside the `Store.reading` or `Store.writing` block that gave it, and until the next append."""

    def __init__(self, index: Index, member: Member | None) -> None:
        self.index, self.catalog, self.member = index, index.catalog, member

    @cached_property
    def seen(self) -> Mask:
        return visible(self.catalog, self.member)

    @property
    def is_owner(self) -> bool:
        """Whether the caller may hear of the workspace's files."""
        return self.member is None or self.member.is_author(None)

    def select(self, wanted: Filter) -> Mask:
        return select(self.catalog, self.seen, wanted)

    def searchable(self, wanted: Filter) -> Mask:
        """A text with an outdated statement is left out whole: its words would lead to what is gone."""
        mask = self.select(wanted)
        mask[self.catalog.standing.outdated_rows] = False
        mask[self.catalog.standing.echo_rows] = False  # the event itself is found instead
        return mask

    def search(self, allowed: Mask, *, mode: str = "auto", project: str | None = None, depth: int = 10) -> "Search":
        from session_memory.search.signals import Search  # a briefing starts faster without Whoosh

        vectors = self.index.vectors() if mode == "auto" else None
        return Search(self.catalog, self.index.words(), vectors, self.seen, allowed, mode, project, depth)

    def event(self, row: int | np.intp) -> Event:
        event = self.catalog.event(row)
        if (links := self.catalog.links.get(int(row))) and links.quotes:
            text = without_statements(event.content, self.withholds if links.written else self.hides).strip()
            return replace(event, content=(text or "(outdated)") + self.remark_on(cited_ids(text)))
        return event

    def events(self, rows: Rows | Iterable[int]) -> list[Event]:
        return [self.event(row) for row in rows]

    def get(self, id: str) -> Event | None:
        """Also a superseded event; never a forgotten one."""
        row = self.catalog.row_of.get(id)
        event = self.event(row) if row is not None and self.seen[row] else None
        return event if event and event.kind in RECALLED_KINDS else None

    def require(self, argument: str, id: str) -> Event:
        if event := self.get(id):
            return event
        raise unknown_id(argument, id)

    def hides(self, id: str) -> bool:
        """Whether a statement that cites this id must be left out."""
        return self.catalog.standing.is_gone(id) or self.withholds(id)

    def remark_on(self, ids: Iterable[str]) -> str:
        """For a text that stays although some of what it rests on was corrected."""
        corrected = [id for id in ids if id in self.catalog.standing.superseded_by]
        return f"\n\n(Corrected since this was written: {', '.join(corrected)}.)" if corrected else ""

    def withholds(self, id: str) -> bool:
        """Whether the event is forgotten, or not for this caller."""
        row = self.catalog.row_of.get(id)
        return id in self.catalog.standing.forgotten or (row is not None and not self.seen[row])


def unknown_id(argument: str, id: str) -> InputError:
    """The same words for an event that never was, was forgotten or is another member's."""
    return InputError(f"{argument}: there is no event {quoted(id)}. Copy the id from a query's reply.")
