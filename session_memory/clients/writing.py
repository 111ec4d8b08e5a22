"""Carrying out a plan: backing up each file, writing it, and keeping the receipt in step."""

import contextlib
import os
import tempfile
import time
from pathlib import Path

from session_memory.clients.planning import FileChange, FilePlan
from session_memory.clients.receipt import FileRecord, Receipt
from session_memory.clients.user_files import write_user_file
from session_memory.system.settings import config_folder

# The mode of a file while it holds a token or a key.
_OWNER_ONLY = 0o600


def write_changes(plan: FilePlan, receipt: Receipt) -> Path | None:
    """Make the planned changes, and return the folder of backups if any file needed one.

    The receipt is saved after each file, so `remove` can take back a run that was cut short.
    """
    backups = None
    for change in plan.changes:
        name = str(change.path)
        earlier = receipt.files.get(name)
        if change.before is not None and change.alters_content:
            if backups is None:
                backups = _new_backup_folder()
            backup = _backup_path(backups, change.path)
            write_user_file(backup, change.before)
            if earlier is None:
                change.record.backup = str(backup)
        if change.after:
            receipt.folders += [str(folder) for folder in change.path.parents if not folder.exists()]
        _write(change, earlier)
        if change.record.done:
            receipt.files[name] = change.record
        else:
            receipt.files.pop(name, None)
        receipt.save()
    _remove_empty_folders(receipt)
    receipt.save()
    return backups


def _write(change: FileChange, earlier: FileRecord | None) -> None:
    """Write or delete the file. It is private for as long as it holds a secret of ours."""
    path = change.path
    if change.after is None:
        path.resolve().unlink(missing_ok=True)
        return
    has_secret = change.record.has_secret
    had_secret = earlier is not None and earlier.has_secret
    if has_secret and change.before is not None:
        path.chmod(_OWNER_ONLY)
    if change.alters_content:
        write_user_file(path, change.after)
    if had_secret and not has_secret and change.record.mode is not None:
        path.chmod(change.record.mode)


def _new_backup_folder() -> Path:
    root = config_folder() / "backups"
    root.mkdir(parents=True, exist_ok=True)
    return Path(tempfile.mkdtemp(prefix=time.strftime("%Y-%m-%d-%H%M%S-"), dir=root))


def _backup_path(backups: Path, path: Path) -> Path:
    base = Path.home() if path.is_relative_to(Path.home()) else path.anchor
    return backups / path.relative_to(base)


def _remove_empty_folders(receipt: Receipt) -> None:
    """Remove the folders that setup made and that are empty now. The receipt keeps those that hold a file of ours."""
    for folder in sorted(receipt.folders, reverse=True):
        with contextlib.suppress(OSError):  # only an empty folder goes
            os.rmdir(folder)
    in_use: set[str] = set()
    for name in receipt.files:
        in_use.update(str(parent) for parent in Path(name).parents)
    receipt.folders = [folder for folder in receipt.folders if folder in in_use]
