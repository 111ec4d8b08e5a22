"""Sending the hub what it lacks."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from session_memory.catalog.table import Mask
from session_memory.domain.event import RECALLED_KINDS, Event
from session_memory.journal.topics import is_long_term
from session_memory.store.lens import Lens
from session_memory.sync import rows
from session_memory.sync.connection import Database

import psycopg  # isort: skip (`connection` says what to do when it is missing)

_BATCH = 1_000
_INSERT = f"INSERT INTO session_memory.entries ({rows.COLUMNS}) VALUES ({', '.join(['%s'] * 11)})"


def shareable(lens: Lens, *, private: bool) -> Mask:
    """Topics and other agents' logs stay here, and so does a text that cites what its readers cannot see."""
    catalog, standing = lens.catalog, lens.catalog.standing
    mask: Mask = catalog["first"] & catalog.labelled("kind", *RECALLED_KINDS, "retraction")
    mask &= ~catalog.where("file", lambda name: is_long_term(name) or name.startswith("memory/"))
    personal = catalog.where("audience", lambda label: label.startswith("user:"))
    if not private:
        mask &= ~personal | catalog.labelled("kind", "retraction")  # what was once sent can always be taken back
    citing, cited = standing.citing_rows, standing.cited_rows
    narrower = (catalog["audience"][citing] != catalog["audience"][cited]) & ~catalog.labelled("audience", "org:")[
        cited
    ]
    mask[citing[narrower & ~personal[citing]]] = False
    return mask


def unsent(lens: Lens, mask: Mask, on_hub: set[str], member: str | None) -> list[Event]:
    catalog, events = lens.catalog, []
    for row in catalog.in_order(np.flatnonzero(mask)).tolist():
        if catalog.ids[row] not in on_hub:
            event = catalog.event(row)
            if member and event.actor not in (None, member):
                continue  # another member's, which only they can send
            if event.purged and event.supersedes and on_hub.isdisjoint(event.retracts):
                # A correction that was purged before it was sent. The hub takes the marker's links only from it.
                events += [replace(event, id=id, kind="event", retracts=(), purged=False) for id in event.retracts]
            if event.id not in catalog.standing.forgotten:
                events.append(event)
            elif event.supersedes:  # its text need not travel, but what it replaced stays replaced
                events.append(replace(event, content="Forgotten", tags=()))
    return events


def waiting(lens: Lens, events: Sequence[Event], on_hub: set[str], member: str | None) -> set[str]:
    """Changes to another member's event that the hub lacks, as after a restore. Sent now, they would lose the link."""
    catalog = lens.catalog

    def is_awaited(id: str) -> bool:
        missing = member and id not in on_hub and id in catalog.row_of
        return bool(missing) and catalog.event(catalog.row_of[id]).actor not in (None, member)

    return {event.id for event in events if any(map(is_awaited, (*event.supersedes, *event.retracts)))}


def push(database: Database, events: Sequence[Event], member: str | None, on_hub: set[str]) -> dict[str, str]:
    """Adds what arrives to `on_hub`. Returns why each of the others was refused."""
    refused: dict[str, str] = {}
    for batch in _targets_first(events):
        values = {
            event.id: rows.to_row(event, event.actor or member, [id for id in event.supersedes if id in on_hub])
            for event in batch
            if all(id in on_hub for id in event.retracts)  # what never left needs no taking back
        }
        if _insert(database, list(values.values())):
            reasons = ((id, _insert(database, [row], alone=True)) for id, row in values.items())
            refused |= {id: reason for id, reason in reasons if reason}
        on_hub.update(values.keys() - refused.keys())
    return refused


def _targets_first(events: Sequence[Event]) -> Iterator[Sequence[Event]]:
    while events:
        ids = {event.id for event in events}
        later = [event for event in events if not ids.isdisjoint((*event.supersedes, *event.retracts))]
        later = later if len(later) < len(events) else []  # a circle, made by hand
        waiting = {event.id for event in later}
        ready = [event for event in events if event.id not in waiting]
        yield from (ready[start : start + _BATCH] for start in range(0, len(ready), _BATCH))
        events = later


def _insert(database: Database, values: Sequence[Sequence[object]], *, alone: bool = False) -> str:
    """All or none. Returns the hub's reason, if it refused."""
    try:
        if values:
            with database.transaction(), database.cursor() as cursor:
                cursor.executemany(_INSERT, values)
    except psycopg.errors.UniqueViolation:
        # Usually another process of this workspace was faster.
        ours = alone and database.execute("SELECT FROM session_memory.entries WHERE id = %s", values[0][:1]).rowcount
        return "" if ours else "id: another member has an entry with this id"
    except (psycopg.errors.InsufficientPrivilege, psycopg.IntegrityError, psycopg.DataError) as error:
        return error.diag.message_primary or str(error)
    except psycopg.errors.DeadlockDetected:
        return _insert(database, values, alone=alone)
    return ""
