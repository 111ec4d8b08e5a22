"""Keeping RECENT_EVENTS.md true to the journal, without losing what a person typed there."""

from dataclasses import replace
from datetime import timedelta

from session_memory.catalog.catalog import Catalog, text_key
from session_memory.catalog.selection import Filter, newest_first
from session_memory.domain import times
from session_memory.domain.event import Event
from session_memory.journal import recent
from session_memory.journal.workspace import Workspace
from session_memory.store.lens import Lens
from session_memory.system.redaction import redacted_event

NEWS_KINDS = ("event", "summary")


def news(age: timedelta, projects: tuple[str, ...] = ()) -> Filter:
    """What happened lately. It reaches a day ahead, for another machine's fast clock."""
    now = times.now()
    return Filter(NEWS_KINDS, projects=projects, since=now - age, until=now + timedelta(days=1))


class RecentView:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._written = b""
        self._entries: dict[bytes, str] = {}

    def is_current(self, lens: Lens) -> bool:
        return self._stored() == self._wanted(lens)

    def rescue_edits(self, catalog: Catalog) -> list[Event]:
        """Return the typed entries that the journal lacks, and save any other change. Call with the lock held."""
        stored = self._stored()
        if stored == self._written:
            return []
        edits = recent.find_edits(stored)
        if edits.other:
            recent.save_recovered(self._workspace, stored)
        typed = (replace(redacted_event(event), source="") for event in edits.typed)
        return [event for event in typed if not _is_known(catalog, event)]

    def write(self, lens: Lens) -> None:
        """Call with the lock held, after `rescue_edits`."""
        wanted = self._wanted(lens)
        if wanted != self._stored():
            recent.write_view(self._workspace, wanted)
        self._written = wanted

    def _stored(self) -> bytes:
        return recent.stored_view(self._workspace).replace(b"\r\n", b"\n")

    def _wanted(self, lens: Lens) -> bytes:
        catalog, mask = lens.catalog, lens.select(news(timedelta(hours=24)))
        entries: dict[bytes, str] = {}
        for row in newest_first(catalog, mask, self._workspace.config().max_events).tolist():
            record = catalog.records[row]
            known = None if row in catalog.links else self._entries.get(record)
            entries[record] = known or recent.format_view_entry(lens.event(row))
        self._entries = entries
        return recent.format_view(list(entries.values()), int(mask.sum()) - len(entries))


def _is_known(catalog: Catalog, event: Event) -> bool:
    same = catalog["alive"] & (catalog["time"] == int(event.timestamp.timestamp()))
    return (
        event.id in catalog.row_of
        or event.id in catalog.standing.forgotten
        or text_key(event.content) in catalog["content"][same]
    )
