"""Finding out what changed in the files since a saved position.

Our own writes, other processes' writes, hand edits and git checkouts all reach search by this one path.
"""

import copy
import hashlib
import os
import time
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import NamedTuple

from session_memory.domain.errors import StorageError
from session_memory.domain.event import Event
from session_memory.journal.entry import sealed_entries, split_lines
from session_memory.journal.reader import read_entries
from session_memory.journal.topics import is_long_term, long_term_entries
from session_memory.journal.workspace import (
    CHANGES_FILE,
    MEMORY_FILE,
    SEARCHED_FOLDERS,
    Signature,
    Workspace,
    decode,
    signature,
)

_SCAN_SECONDS = 1.0
_CLOCK_GRAIN_SECONDS = 2.0  # the coarsest file times in use (FAT)


class Position(NamedTuple):
    """How a file stood when it was last read."""

    signature: Signature | None  # None while a second edit could still leave the same file times
    size: int = 0
    digest: str = ""
    lines: int = 0
    problem: str = ""


class Change(NamedTuple):
    name: str
    events: list[Event]
    appended: bool = False  # the events follow the file's known ones; otherwise they replace them


class Follower:
    def __init__(self, workspace: Workspace, positions: dict[str, Position]) -> None:
        self.positions = positions
        self._workspace = workspace
        self._scanned = float("-inf")
        self._announced = 0
        self._skipped: list[str] = []

    @property
    def warnings(self) -> list[str]:
        return self._skipped + [position.problem for position in self.positions.values() if position.problem]

    def fork(self) -> "Follower":
        """Another follower, which goes on from here by itself."""
        other = copy.copy(self)
        other.positions = dict(self.positions)
        return other

    def changes(self, *, scan: bool = False) -> Iterator[Change]:
        """Writers announce their files; people do not, so all files are looked at once a second."""
        names = self._announcements()
        if scan or names is None or abs(time.monotonic() - self._scanned) >= _SCAN_SECONDS:
            started = time.monotonic()
            found = self._scan()
            stale = {name for name in found if name not in self.positions or self.positions[name][0] != found[name]}
            yield from self._read_all(stale | (self.positions.keys() - found.keys()) | (names or set()))
            self._scanned = started
            # Whatever was moved or written during the scan.
            names = self._announcements()
        yield from self._read_all(names or set())

    def _announcements(self) -> set[str] | None:
        """None when the list was started afresh, and only a scan can tell."""
        try:
            status = self._workspace.status(CHANGES_FILE)
            size = status.st_size if status else 0
            if size == self._announced:
                return set()
            start, self._announced = self._announced, size
            if size < start or self._scanned < 0 or size - start > 100_000:
                return None
            with (self._workspace.root / CHANGES_FILE).open("rb") as file:
                file.seek(start)
                return {name for name in map(os.fsdecode, file.read(size - start).splitlines()) if _is_searched(name)}
        except (OSError, StorageError):
            return None

    def _scan(self) -> dict[str, Signature]:
        found: dict[str, Signature] = {}
        self._skipped = []
        folders = list(SEARCHED_FOLDERS)
        for folder in folders:
            try:
                with os.scandir(self._workspace.path(folder)) as listing:
                    for entry in listing:
                        name = f"{folder}/{entry.name}"
                        if _is_searched(name) and not entry.is_dir(follow_symlinks=False):
                            found[name] = _signature(entry.path)
                        elif not entry.name.startswith(".") and entry.is_dir():
                            folders.append(name)
            except (FileNotFoundError, NotADirectoryError):
                continue
            except OSError as error:
                self._skipped.append(f"{folder}/ cannot be read: {error.strerror}.")
            except StorageError as error:
                self._skipped.append(str(error))
        if os.path.lexists(self._workspace.root / MEMORY_FILE):
            found[MEMORY_FILE] = _signature(str(self._workspace.root / MEMORY_FILE))
        return found

    def _read_all(self, names: set[str]) -> Iterator[Change]:
        for name in sorted(names):
            if change := self._read(name):
                yield change

    def _read(self, name: str) -> Change | None:
        old = self.positions.get(name, Position(None))
        seen = None
        try:
            if not name.isprintable() and name.encode(errors="replace").decode() != name:
                raise StorageError(f"{name!a} has a name that is not UTF-8 and was skipped. Rename it.")
            if (status := self._workspace.status(name)) is None:
                return Change(name, []) if self.positions.pop(name, None) else None
            if abs(time.time() - status.st_mtime) > _CLOCK_GRAIN_SECONDS:
                seen = signature(status)
            data = self._workspace.read(name)
            digest = _digest(data)
            if digest == old.digest:
                self.positions[name] = old._replace(signature=seen)
                return None
            text = decode(name, data)
        except (StorageError, OSError) as error:
            self.positions[name] = Position(seen, problem=str(error))
            return None if old.problem else Change(name, [])
        self.positions[name] = Position(
            seen, len(data), digest, text.count("\n") + text.count("\r") - text.count("\r\n")
        )
        modified = datetime.fromtimestamp(max(int(status.st_mtime), 86_400), UTC).astimezone()
        if is_long_term(name):
            return Change(name, [entry.event for entry in long_term_entries(name, text, modified)])
        if (appended := _appended(name, old, data)) is not None:
            return Change(name, appended, appended=True)
        return Change(name, [entry.event for entry in read_entries(name, text, modified)])


def _appended(name: str, old: Position, data: bytes) -> list[Event] | None:
    """The new events, if the file only grew by whole entries of ours. Anything else may change what came before."""
    if data[old.size - 1 : old.size] != b"\n" or _digest(data[: old.size]) != old.digest:
        return None
    lines = split_lines(data[old.size :].decode())
    entries = list(sealed_entries(name, lines, old.lines))
    covered = {number for entry in entries for number in entry.lines}
    if any(line and number not in covered for number, line in enumerate(lines, old.lines)):
        return None
    return [entry.event for entry in entries]


def _is_searched(name: str) -> bool:
    # Hidden files are editors' locks and backups; "/." also rules out "/..".
    in_folder = name.partition("/")[0] in SEARCHED_FOLDERS and "/." not in name and "\0" not in name
    return name == MEMORY_FILE or (in_folder and name.lower().endswith(".md"))


def _signature(path: str) -> Signature:
    try:
        return signature(os.lstat(path))  # a directory listing's own figures lag on Windows
    except OSError:
        return (0, 0, 0, 0)


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:24]
