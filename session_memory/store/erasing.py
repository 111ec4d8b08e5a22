"""The only two ways in which text leaves the files: a purge, and pruning set to `delete`. Hold the workspace's lock."""

from collections.abc import Collection, Sequence

import numpy as np

from session_memory.catalog.catalog import Catalog
from session_memory.domain.errors import StorageError
from session_memory.domain.event import file_of
from session_memory.journal import recent, retention
from session_memory.journal.erasure import Erasure, quotable
from session_memory.journal.workspace import Workspace


def erase(workspace: Workspace, catalog: Catalog, ids: Sequence[str]) -> list[str]:
    """Erase these entries and all that rests on them, and return the files that may still hold their text.

    Those are other agents' logs, files that cannot be read, and files with another event that repeats the text.
    """
    doomed = catalog.graph.with_derived(ids)
    events = [catalog.event(row) for row in catalog.rows_of(doomed)]
    erasure = Erasure(doomed, quotable(event.content for event in events if event.id in ids))
    own_files = {file_of(event) for event in events}

    names = [*catalog.follower.positions, *recent.recovered_files(workspace)]
    # The events' own files go last, so that a purge that was cut short still knows what text to look for.
    names.sort(key=lambda name: name in own_files)
    remaining = []
    for name in names:
        is_clear = _clear_file(workspace, name, erasure, holds_entry=name in own_files)
        if not is_clear:
            remaining.append(name)
    return sorted(remaining)


def delete_expired(workspace: Workspace, catalog: Catalog) -> list[str]:
    """Erase the day files that are past retention, but for the entries that must last, and return their names."""
    unread = {name for name, position in catalog.follower.positions.items() if position.problem}
    files = {name: file for name, file in retention.expired(workspace).items() if name not in unread}
    lasting = _lasting_ids(catalog, files)
    deleted = []
    for name, file in files.items():
        if retention.delete(workspace, name, file, lasting):
            deleted.append(name)
    return deleted


def _lasting_ids(catalog: Catalog, expired: Collection[str]) -> set[str]:
    """The ids that outlive the expired files: a correction or retraction lasts while its target is kept or cited."""
    stays = catalog["alive"] & ~catalog.where("file", lambda name: name in expired)
    kept = {catalog.ids[row] for row in np.flatnonzero(stays).tolist()}
    cited: set[str] = set()
    for row, links in catalog.links.items():
        if stays[row]:
            cited.update(links.sources)

    # Keeping a correction may in turn keep the correction of that one.
    while True:
        count = len(kept)
        for row, links in catalog.links.items():
            if links.purged or any(id in kept or id in cited for id in links.targets):
                kept.add(catalog.ids[row])
        if len(kept) == count:
            return kept


def _clear_file(workspace: Workspace, name: str, erasure: Erasure, *, holds_entry: bool) -> bool:
    """Erase what may be erased from one file, and say whether it is now surely free of the text."""
    try:
        text = workspace.read_text(name)
    except StorageError:
        return False
    if name.startswith("memory/"):  # other agents' logs are never written
        return not (holds_entry or erasure.quoted_in(text))
    if not (holds_entry or erasure.concerns(text)):
        return True
    cleared = erasure.applied(name, text)
    if name.startswith(recent.RECOVERED_FOLDER):
        cleared = erasure.scrubbed(cleared)
    if cleared != text:
        workspace.replace(name, cleared)
    return not erasure.quoted_in(cleared)
