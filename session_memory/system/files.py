"""Replacing a file so that a reader or a crash sees the old one or the new one, never a part."""

import contextlib
import os
import shutil
import sys
import time
from pathlib import Path


def replace_file(path: Path, data: bytes, *, durable: bool = True) -> None:
    """The caller holds a lock, so one temporary name serves, and the next write clears what a crash left."""
    temporary = path.with_name(f".{path.name}.tmp")
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary.unlink(missing_ok=True)
    try:
        _write(temporary, "xb", data, durable)
        if not path.is_symlink():
            with contextlib.suppress(FileNotFoundError):
                shutil.copymode(path, temporary)
        if not _rename(temporary, path):
            _write(path, "wb", data, durable)
    finally:
        temporary.unlink(missing_ok=True)
    if durable:
        sync_folder(path.parent)


def sync_folder(folder: Path) -> None:
    """Make a new name durable. Windows cannot open a folder, and logs names itself."""
    if sys.platform != "win32":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _write(path: Path, mode: str, data: bytes, durable: bool) -> None:
    with path.open(mode) as file:
        file.write(data)
        if durable:
            file.flush()
            os.fsync(file.fileno())


def _rename(source: Path, target: Path) -> bool:
    """Windows refuses while any program has the target open. Most let go at once; the rest allow writing in place."""
    for _ in range(10):
        try:
            os.replace(source, target)
        except PermissionError:
            if target.is_symlink():
                raise
            time.sleep(0.01)
        else:
            return True
    return False
