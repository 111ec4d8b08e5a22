"""Telling whether git is in the middle of something whose abort would undo what is written meanwhile."""

import os
from pathlib import Path

# What git keeps in its folder until a merge, a rebase, a cherry-pick or a revert is finished or aborted.
_UNFINISHED = ("MERGE_HEAD", "rebase-merge", "rebase-apply", "CHERRY_PICK_HEAD", "REVERT_HEAD")


def unfinished_merge(folder: Path) -> int | None:
    """Return a number that tells this merge from others, or None if the folder's repository is in the middle of none.

    It only looks at files, since running git would cost more than the write that asks.
    """
    git_folder = _git_folder(str(folder))
    if git_folder is None:
        return None
    for name in _UNFINISHED:
        try:
            return os.stat(os.path.join(git_folder, name)).st_mtime_ns
        except OSError:
            continue
    return None


def _git_folder(folder: str) -> str | None:
    while not os.path.exists(os.path.join(folder, ".git")):
        parent = os.path.dirname(folder)
        if parent == folder:
            return None
        folder = parent
    path = os.path.join(folder, ".git")
    if not os.path.isfile(path):
        return path
    # In a worktree or a submodule, it is a file that says "gitdir: PATH".
    try:
        named = os.fsdecode(Path(path).read_bytes())
    except OSError:
        return None
    return os.path.join(folder, named.removeprefix("gitdir:").strip())
