"""What happens to day files that are older than `retentionDays`."""

import logging
import os
from collections.abc import Collection
from datetime import date

from session_memory.domain import times
from session_memory.domain.errors import StorageError
from session_memory.journal.caption import caption_of
from session_memory.journal.conflicts import has_conflict
from session_memory.journal.days import DAY_FOLDERS, PRUNED_FOLDERS, DayFile
from session_memory.journal.entry import file_header, format_entry
from session_memory.journal.erasure import Erasure
from session_memory.journal.reader import read_entries
from session_memory.journal.workspace import Workspace
from session_memory.system.files import sync_folder

_log = logging.getLogger(__name__)


def expired(workspace: Workspace) -> dict[str, DayFile]:
    """Return the day files that are past retention, by path, and oldest first within each folder.

    Links are left alone, like everything else that is not a day file.
    """
    oldest_kept = workspace.config().oldest_day()
    if oldest_kept == date.min:  # everything is kept
        return {}
    found = []
    for folder in DAY_FOLDERS:
        for name in _ordinary_files(workspace, folder):
            file = DayFile.parse(name)
            if file and file.day < oldest_kept:
                found.append((file, name))
    return {name: file for file, name in sorted(found)}


def move_expired(workspace: Workspace) -> list[str]:
    """Move the expired day files to `pruned/` and return their old paths. This takes the lock if there are any."""
    if not expired(workspace):
        return []
    with workspace.lock():
        files = expired(workspace)  # another process may have moved them meanwhile
        for name, file in files.items():
            workspace.check_no_merge(name)
            _move(workspace, name, file)
    return list(files)


def delete(workspace: Workspace, name: str, file: DayFile, keep: Collection[str]) -> bool:
    """Erase all of a day file but the entries whose ids are in `keep`. Call with the lock held.

    Return False if that left nothing to erase.
    """
    workspace.check_no_merge(name)
    entries = read_entries(name, workspace.read_text(name), times.now())
    kept = [entry.event for entry in entries if entry.event.id in keep]
    if not kept:
        workspace.delete(name)
        return True
    if len(kept) == len(entries):
        return False
    paragraphs = [file_header(file.day), *(format_entry(event, caption_of(event, name)) for event in kept)]
    workspace.replace(name, "\n".join(paragraphs))
    return True


def delete_entries(workspace: Workspace, name: str, ids: Collection[str]) -> None:
    """Erase some of our own entries from a day file that stays, unless git is merging it. Call with the lock held."""
    workspace.check_no_merge(name)
    text = workspace.read_text(name)
    if has_conflict(text):
        return
    erasure = Erasure([], ids, [], lambda _: "")
    workspace.replace(name, erasure.cleared_log(name, text, lambda _: True, keep_targets=False))


def _ordinary_files(workspace: Workspace, folder: str) -> list[str]:
    try:
        with os.scandir(workspace.path(folder)) as listing:
            return [f"{folder}/{entry.name}" for entry in listing if entry.is_file(follow_symlinks=False)]
    except FileNotFoundError:
        return []
    except (OSError, StorageError):
        _log.debug("%s/ cannot be listed, so nothing in it expires.", folder, exc_info=True)
        return []


def _move(workspace: Workspace, name: str, file: DayFile) -> None:
    target = file._replace(folder=PRUNED_FOLDERS[file.folder])
    while os.path.lexists(workspace.root / target.name):
        target = target.next()
    path = workspace.path(target.name)
    path.parent.mkdir(parents=True, exist_ok=True)
    workspace.path(name).rename(path)
    sync_folder(path.parent)
    workspace.announce([name, target.name])
