"""The files beside those that are searched in which recorded text may lie: backups, swap files and merge leftovers."""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from session_memory.journal.days import JOURNAL_FOLDERS
from session_memory.journal.workspace import LOCK_FILE, RECOVERED_FOLDER, SEARCHED_FOLDERS, Workspace
from session_memory.system.files import sync_folder

_OUR_FOLDERS = ("", *SEARCHED_FOLDERS, RECOVERED_FOLDER)  # "" is the top of the workspace
_WRITTEN_FOLDERS = (*JOURNAL_FOLDERS, "topics", RECOVERED_FOLDER)


def files_with_text(workspace: Workspace) -> Iterator[str]:
    """Give every file in the product's folders, and from any other folder those with `.md` in their names."""
    for folder, subfolders, files in os.walk(workspace.root):
        if ".git" in subfolders:
            subfolders.remove(".git")
        parts = Path(folder).relative_to(workspace.root).parts
        top = parts[0] if parts else ""
        for file in files:
            name = "/".join([*parts, file])
            is_wanted = top in _OUR_FOLDERS or ".md" in file.lower()
            is_link = os.path.islink(os.path.join(folder, file))
            if is_wanted and not is_link and name != LOCK_FILE:  # Windows lets nobody read a locked file
                yield name


def delete_folder(workspace: Workspace, name: str) -> None:
    """Delete a folder with whatever is left in it, if it is there. It follows no link. Call with the lock held."""
    path = workspace.path(name)
    if path.is_dir():
        shutil.rmtree(path)
        sync_folder(path.parent)


def delete_temporary(workspace: Workspace) -> None:
    """Delete the half-written files that a killed process has left. Call with the lock held."""
    for name in files_with_text(workspace):
        path = workspace.root / name
        is_ours = name.partition("/")[0] in _WRITTEN_FOLDERS or path.parent == workspace.root
        if is_ours and path.match(".*.md.tmp"):
            path.unlink()
