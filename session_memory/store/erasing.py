"""The only two ways in which text leaves the files: a purge, and pruning set to `delete`."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from session_memory.catalog.catalog import Catalog
from session_memory.domain.errors import StorageError
from session_memory.journal import recent, retention
from session_memory.journal.erasure import Erasure, quotable
from session_memory.journal.workspace import Workspace
from session_memory.store.store import Store
from session_memory.store.topics import write_overview


@dataclass(frozen=True)
class Erased:
    ids: list[str]
    remaining: list[
        str
    ]  # files that may still hold the text: in memory/, unreadable, or with another event that repeats it


def erase(store: Store, ids: Sequence[str]) -> Erased:
    with store.writing():
        store.update_view()  # whatever a person typed there is now in a file that gets scrubbed
        catalog = store.index.refresh(scan=True)
        doomed = catalog.standing.with_derived(ids)
        events = [catalog.event(catalog.row_of[id]) for id in doomed if id in catalog.row_of]
        holders = {event.source.rpartition(":")[0] for event in events}
        erasure = Erasure(doomed, quotable(event.content for event in events if event.id in ids))
        names = [*store.index.follower.positions, *recent.recovered_files(store.workspace)]
        # The events' own files go last, so that a purge that was cut short still knows what text to look for.
        names.sort(key=holders.__contains__)
        remaining = [name for name in names if not _cleared(store.workspace, name, erasure, holder=name in holders)]
        store.index.refresh()
        write_overview(store)
    store.index.scrub()
    return Erased(list(ids), sorted(remaining))


def prune(store: Store) -> list[str]:
    """Returns the day files that were moved or deleted."""
    workspace = store.workspace
    if workspace.config().prune == "move":
        return retention.move_expired(workspace)
    with store.writing():
        catalog = store.index.refresh(scan=True)
        unread = {name for name, position in store.index.follower.positions.items() if position.problem}
        files = {name: file for name, file in retention.expired(workspace).items() if name not in unread}
        keep = _lasting(catalog, files)
        deleted = [name for name, file in files.items() if retention.delete(workspace, name, file, keep)]
    if deleted:
        store.index.scrub()
    return deleted


def _lasting(catalog: Catalog, expired: Collection[str]) -> set[str]:
    """The ids that outlive the expired files: a correction or retraction lasts while its target is kept or cited."""
    stays = catalog["alive"] & ~catalog.where("file", expired.__contains__)
    keep = {catalog.ids[row] for row in np.flatnonzero(stays).tolist()}
    cited = {id for row, links in catalog.links.items() if stays[row] for id in (*links.cites, *links.quotes)}
    while more := {
        catalog.ids[row]
        for row, links in catalog.links.items()
        if links.purged or any(id in keep or id in cited for id in (*links.supersedes, *links.retracts))
    }.difference(keep):
        keep |= more
    return keep


def _cleared(workspace: Workspace, name: str, erasure: Erasure, *, holder: bool) -> bool:
    """Erase what may be erased from one file. False if it may still hold the text."""
    try:
        text = workspace.read_text(name)
    except StorageError:
        return False
    if name.startswith("memory/"):  # other agents' logs are never written
        return not (holder or erasure.quoted_in(text))
    if not (holder or erasure.concerns(text)):
        return True
    cleared = erasure.applied(name, text)
    if name.startswith(recent.RECOVERED_FOLDER):
        cleared = erasure.scrubbed(cleared)
    if cleared != text:
        workspace.replace(name, cleared)
    return not erasure.quoted_in(cleared)
