"""Retracting events: `forget` hides them, and `purge` also erases their text."""

from collections.abc import Sequence

import numpy as np

from session_memory.catalog.catalog import Catalog
from session_memory.catalog.selection import Filter
from session_memory.domain import arguments, limits, times
from session_memory.domain.access import Audience
from session_memory.domain.errors import AccessError, InputError
from session_memory.domain.event import RECALLED_KINDS, Event, new_id
from session_memory.store.caller import Caller
from session_memory.store.erasing import Erased, erase
from session_memory.store.lens import Lens, unknown_id
from session_memory.store.store import Store
from session_memory.store.topics import write_overview
from session_memory.system.redaction import redacted


def forget(store: Store, caller: Caller, ids: object, reason: object) -> list[str]:
    wanted, why = _ids(ids), redacted(arguments.text("reason", reason, limits.MAX_QUERY))
    with store.writing(caller.member) as lens:
        targets = [_target(lens, id) for id in wanted]
        forgotten = lens.catalog.standing.forgotten
        store.append([_retraction(caller, each, why or "Forgotten") for each in targets if each.id not in forgotten])
        write_overview(store)
    return list(wanted)


def purge(store: Store, caller: Caller, ids: object) -> Erased:
    if caller.member:
        raise AccessError("purge: only the workspace's owner may erase text. Use forget.")
    wanted = _ids(ids)
    with store.writing() as lens:
        catalog, standing = lens.catalog, lens.catalog.standing
        for id in wanted:
            if id not in catalog.row_of and id not in standing.purged:
                raise unknown_id("ids", id)
        # The markers go first: if the process dies, the events are hidden, and a second purge finishes the work.
        doomed = sorted(standing.with_derived(wanted) & catalog.row_of.keys() - standing.purged)
        targets = [catalog.event(catalog.row_of[id]) for id in doomed]
        marked = [each for each in targets if each.id in wanted or not each.source.startswith("topics/")]
        store.append([_retraction(caller, each, "Purged", purged=True) for each in marked])
    return erase(store, wanted)


def copies(lens: Lens, ids: Sequence[str]) -> list[str]:
    """The current events that say exactly what one of these said."""
    catalog: Catalog = lens.catalog
    contents = catalog["content"][[catalog.row_of[id] for id in ids if id in catalog.row_of]]
    return [catalog.ids[row] for row in np.flatnonzero(lens.select(Filter()) & np.isin(catalog["content"], contents))]


def _ids(given: object) -> tuple[str, ...]:
    if ids := arguments.ids("ids", given):
        return ids
    raise InputError("ids: missing or empty. Give the ids of one or more events.")


def _target(lens: Lens, id: str) -> Event:
    """Forgetting twice is no error. An admin may forget what they cannot read."""
    row, member = lens.catalog.row_of.get(id), lens.member
    target = None if row is None else lens.catalog.event(row)
    if not target or target.kind not in RECALLED_KINDS:
        raise unknown_id("ids", id)
    if member:
        if member.role != "admin" and not member.sees(Audience.of(target)):
            raise unknown_id("ids", id)
        member.check_forget(target)
    return target


def _retraction(caller: Caller, target: Event, reason: str, *, purged: bool = False) -> Event:
    """It goes to the same readers as its target. A purged correction hands on its links, so nothing is revived."""
    return Event(
        new_id(),
        times.now(),
        "Retraction",
        reason,
        kind="retraction",
        session=caller.session,
        project=target.project,
        scope=target.scope,
        actor=caller.actor,
        client=caller.client,
        retracts=(target.id,),
        supersedes=target.supersedes if purged else (),
        purged=purged,
    )
