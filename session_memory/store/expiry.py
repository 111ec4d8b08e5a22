"""Pruning set to `delete`, which beside a purge is the only way in which text leaves the files."""

from collections.abc import Collection

import numpy as np

from session_memory.catalog.catalog import Catalog
from session_memory.journal import retention
from session_memory.journal.workspace import Workspace


def delete_expired(workspace: Workspace, catalog: Catalog) -> list[str]:
    """Erase the expired day files, but for the entries that must last, and return their names. Hold the lock."""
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
    for row, links in catalog.graph.links.items():
        if stays[row]:
            cited.update(links.sources)

    # Keeping a correction may in turn keep the correction of that one.
    while True:
        count = len(kept)
        for row, links in catalog.graph.links.items():
            if links.purged or any(id in kept or id in cited for id in links.targets):
                kept.add(catalog.ids[row])
        if len(kept) == count:
            return kept
