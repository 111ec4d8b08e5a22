"""What the owner should know about a workspace as a whole, beyond what is wrong with single files."""

import os
from datetime import datetime, timedelta
from typing import TYPE_CHECKING

from session_memory.catalog.catalog import Catalog
from session_memory.domain import times
from session_memory.domain.errors import StorageError
from session_memory.domain.event import file_of
from session_memory.journal import recent
from session_memory.journal.workspace import RECENT_FILE, Workspace
from session_memory.system import reports

if TYPE_CHECKING:
    from session_memory.search.external.parts import External

_MOST_NAMED = 3  # files or entries in one warning; the rest are named once these are dealt with
_AFRESH_FOR = timedelta(days=1)  # long enough to be seen, and no burden to someone who meant to start afresh


def about_folder(workspace: Workspace) -> list[str]:
    """Warn of a folder that has gone or was started afresh, and of edits that were saved from RECENT_EVENTS.md."""
    try:
        workspace.check_present()
    except StorageError as error:
        return [str(error)]
    found = []
    report = reports.read_report(workspace.root, reports.WORKSPACE)
    is_recent = "afresh" in report and times.now() - datetime.fromisoformat(report["afresh"]) < _AFRESH_FOR
    if is_recent and report["folder"] == os.stat(workspace.root).st_ino:
        found.append(f"{workspace.root} had gone and was started afresh. If you moved it, give the new --workspace.")
    recovered = recent.recovered_files(workspace)
    if recovered:
        names = ", ".join(recovered[-_MOST_NAMED:])
        found.append(f"Edits to {RECENT_FILE} were saved in {names}. Record what counts, then delete.")
    return found


def about_hidden_text(workspace: Workspace, catalog: Catalog) -> list[str]:
    """Warn of a purge that has not finished, and of notes that are hidden in doubt. Hold the catalog's lock."""
    found = []
    unerased = [catalog.event(row) for row in catalog.rows_of(catalog.graph.purged)]
    # Other agents' logs are never written, so a purge of one of their entries is as finished as it gets.
    ids = {event.id for event in unerased if not file_of(event).startswith("memory/")}
    ids.update(reports.read_report(workspace.root, reports.PURGE).get("ids", ()))
    if ids:
        command = f"session-memory purge {' '.join(sorted(ids)[:_MOST_NAMED])} --yes"
        found.append(f"A purge has not finished, so hidden text is still stored. Run `{command}`.")
    for row in sorted(catalog.rows_of(catalog.graph.grown))[:_MOST_NAMED]:
        event = catalog.event(row)
        found.append(
            f"{event.source} has grown since it was forgotten or corrected, and all of it stays hidden. "
            f"Make the new text an entry of its own, or forget {event.id}."
        )
    return found


def about_store(external: "External") -> list[str]:
    """Warn of deletions that an external store of vectors has yet to carry out."""
    if not external.erasure.is_behind:
        return []
    return [f"{external.name} may still have vectors of erased text. Once it is up, a search or `index` deletes them."]
