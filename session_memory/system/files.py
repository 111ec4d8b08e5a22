"""Replacing a file so that a reader or a crash sees the old one or the new one, never a part."""

import contextlib
import logging
import os
import shutil
import sys
import threading
import time
from collections.abc import Sequence
from pathlib import Path

# Windows refuses to replace a file while any program has it open. Most let go at once, so a short wait is enough.
_RENAME_ATTEMPTS = 10
_RENAME_PAUSE_SECONDS = 0.01

_log = logging.getLogger(__name__)


def replace_file(path: Path, *data: bytes | memoryview, durable: bool = True) -> None:
    """Make `data` the content of a file in one step, keeping its permissions and creating its folder if need be.

    With `durable`, it is on disk when this returns. The caller must hold a lock that keeps other writers out.
    """
    # Under the lock one temporary name serves, and the next write clears what a crash left.
    temporary = path.with_name(f".{path.name}.tmp")
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary.unlink(missing_ok=True)
    try:
        _write(temporary, "xb", data, durable)
        _copy_permissions(path, temporary)
        renamed = _try_rename(temporary, path)
        if not renamed:
            # A program that keeps the file open still allows writing in place.
            _log.debug("%s cannot be replaced, and is written in place.", path)
            _write(path, "wb", data, durable)
    finally:
        temporary.unlink(missing_ok=True)
    if durable:
        sync_folder(path.parent)


def replace_cached(path: Path, data: bytes) -> None:
    """Make `data` the content of a file of the cache in one step. It needs no lock, and may not outlast a power cut."""
    # No lock is held, so each writer needs a temporary name of its own.
    temporary = path.with_suffix(f".{os.getpid()}-{threading.get_ident()}.tmp")
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    temporary.write_bytes(data)
    temporary.replace(path)


def sync_folder(folder: Path) -> None:
    """Make the new names in a folder durable."""
    # Windows cannot open a folder, and logs names itself.
    if sys.platform == "win32":
        return
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _write(path: Path, mode: str, data: Sequence[bytes | memoryview], durable: bool) -> None:
    with path.open(mode) as file:
        file.writelines(data)
        if durable:
            file.flush()
            os.fsync(file.fileno())


def _copy_permissions(source: Path, target: Path) -> None:
    if source.is_symlink():
        return
    with contextlib.suppress(FileNotFoundError):  # a new file has none to keep
        shutil.copymode(source, target)


def _try_rename(source: Path, target: Path) -> bool:
    """Return False if the system goes on refusing."""
    for _ in range(_RENAME_ATTEMPTS):
        try:
            os.replace(source, target)
        except PermissionError:
            if target.is_symlink():  # writing in place would follow the link
                raise
            time.sleep(_RENAME_PAUSE_SECONDS)
        else:
            return True
    return False
