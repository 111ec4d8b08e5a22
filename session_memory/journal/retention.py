"""What happens to day files that are older than `retentionDays`."""

import contextlib
import os
from collections.abc import Collection
from datetime import date

from session_memory.domain import times
from session_memory.domain.errors import StorageError
from session_memory.journal.days import DAY_FOLDERS, DayFile
from session_memory.journal.entry import file_header, format_entry
from session_memory.journal.reader import read_entries
from session_memory.journal.workspace import Workspace
from session_memory.system.files import sync_folder

_PRUNED_FOLDERS = {"memories": "pruned", "conversations": "pruned/conversations"}


def expired(workspace: Workspace) -> dict[str, DayFile]:
    """By name, oldest first. Links are left alone, like everything else that is not a day file."""
    oldest = workspace.config().oldest_day()
    files = []
    for folder in DAY_FOLDERS if oldest > date.min else ():
        with contextlib.suppress(OSError, StorageError), os.scandir(workspace.path(folder)) as listing:
            names = [f"{folder}/{entry.name}" for entry in listing if entry.is_file(follow_symlinks=False)]
            files += [(file, name) for name in names if (file := DayFile.parse(name)) and file.day < oldest]
    return {name: file for file, name in sorted(files)}


def move_expired(workspace: Workspace) -> list[str]:
    if not expired(workspace):
        return []
    with workspace.lock():
        files = expired(workspace)
        for name, file in files.items():
            _move(workspace, name, file)
    return list(files)


def delete(workspace: Workspace, name: str, file: DayFile, keep: Collection[str]) -> bool:
    """Erase all of a file but the entries whose ids are in `keep`. Call with the lock held.

    False if that left nothing to erase.
    """
    events = [entry.event for entry in read_entries(name, workspace.read_text(name), times.now())]
    kept = [event for event in events if event.id in keep]
    if not kept:
        workspace.path(name).unlink()
        workspace.announce([name])
    elif kept != events:
        workspace.replace(name, "\n".join([file_header(file.day), *map(format_entry, kept)]))
    return not kept or kept != events


def _move(workspace: Workspace, name: str, file: DayFile) -> None:
    target = file._replace(folder=_PRUNED_FOLDERS[file.folder])
    while os.path.lexists(workspace.root / target.name):
        target = target.next()
    path = workspace.path(target.name)
    path.parent.mkdir(parents=True, exist_ok=True)
    workspace.path(name).rename(path)
    sync_folder(path.parent)
    workspace.announce([name, target.name])
