"""Finding out what changed in the files since a saved position.

Our own writes, other processes' writes, hand edits and git checkouts all reach search by this one path.
"""

import copy
import hashlib
import logging
import os
import stat
import time
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from session_memory.domain import times
from session_memory.domain.errors import StorageError
from session_memory.domain.event import Event
from session_memory.journal import flaws
from session_memory.journal.entry import Entry, sealed_entries, split_lines
from session_memory.journal.mending import links_in
from session_memory.journal.reader import read_entries, start_of_file
from session_memory.journal.topics import is_long_term, long_term_entries
from session_memory.journal.workspace import (
    BLOT,
    CHANGES_FILE,
    MEMORY_FILE,
    SEARCHED_FOLDERS,
    Signature,
    Workspace,
    decode,
    signature,
)

_log = logging.getLogger(__name__)

_SCAN_SECONDS = 1.0  # a person's edit has to show within two seconds
_CLOCK_GRAIN_SECONDS = 2.0  # the coarsest file times in use (FAT)
_MOST_ANNOUNCED_BYTES = 100_000  # bounds one read of the list; a scan finds the same files
_DIGEST_DIGITS = 24  # saved positions hold this many, and another length would have every file read again
_NEVER = float("-inf")
_NO_SIGNATURE = (0, 0, 0, 0)


class Position(NamedTuple):
    """How a file stood when it was last read."""

    signature: Signature | None  # None while a second edit could still leave the same file times
    size: int = 0
    digest: str = ""
    lines: int = 0
    problem: str = ""  # why it could not be read
    flaw: str = ""  # what a person should put right, though it was read


class Change(NamedTuple):
    """The entries of a file that has changed. One that is gone has none, and one that cannot be read only links."""

    name: str
    entries: list[Entry]
    appended: bool = False  # the entries follow the file's known ones; otherwise they replace them
    is_shut: bool = False  # not even its links could be read, so those that were known still hold

    @property
    def events(self) -> list[Event]:
        """The event of each entry."""
        return [entry.event for entry in self.entries]


class Follower:
    """Reports the files of a workspace that changed since they were last read.

    `positions` says, by path, how each file stood then. The follower keeps it up to date, so it can be saved and given
    to a later follower. Only one thread at a time may take changes.
    """

    def __init__(self, workspace: Workspace, positions: dict[str, Position]) -> None:
        self.positions = positions
        self._workspace = workspace
        self._scanned_at = _NEVER
        self._announced_bytes = 0  # how much of `.changes` has been taken in
        self._folder_problems: list[str] = []
        self._file_problems = {name: text for name, each in positions.items() if (text := each.problem or each.flaw)}
        self._skipped: list[str] = []  # the files that lie among the searched ones, and are not Markdown

    @property
    def warnings(self) -> list[str]:
        """A sentence or two for each folder and file that could not be read, or that has a flaw."""
        return [*self._folder_problems, *self._file_problems.values(), *flaws.about_skipped(self._skipped)]

    def fork(self) -> "Follower":
        """Return another follower, which goes on from here by itself."""
        other: Follower = copy.copy(self)
        other.positions = dict(self.positions)
        other._file_problems = dict(self._file_problems)
        return other

    def is_behind(self) -> bool:
        """Tell whether `changes` would have something to look at. This costs one stat and changes nothing.

        That is so when a scan is due, when `.changes` has another size than was taken in, or when it cannot be read.
        While another thread is taking changes, the answer may be False before that thread has read them all.
        """
        if self._is_scan_due():
            return True
        try:
            # Not `Workspace.status`, which looks for a link in every folder on the way.
            status = os.lstat(self._workspace.root / CHANGES_FILE)
        except (FileNotFoundError, NotADirectoryError):
            return self._announced_bytes != 0
        except OSError:
            return True
        return not stat.S_ISREG(status.st_mode) or status.st_size != self._announced_bytes

    def changes(self, *, scan: bool = False) -> Iterator[Change]:
        """Yield a change for each file that differs from its position, and move that position on.

        Writers announce their files. People do not, so all files are looked at once a second, or now with `scan`.
        """
        announced = self._take_announcements()
        if scan or announced is None or self._is_scan_due():
            started = time.monotonic()
            names = self._differing(self.scan())
            yield from self.read(names.union(announced or ()))
            self._scanned_at = started
            # Whatever was moved or written during the scan.
            announced = self._take_announcements()
        if announced:
            yield from self.read(announced)

    def scan(self) -> dict[str, Signature]:
        """Return the signature of every searched file, and note the folders that cannot be read."""
        found: dict[str, Signature] = {}
        self._folder_problems = []
        self._skipped = []
        folders = list(SEARCHED_FOLDERS)
        for folder in folders:  # grows as subfolders are found
            try:
                self._scan_folder(folder, found, folders)
            except (FileNotFoundError, NotADirectoryError):
                continue
            except OSError as error:
                self._folder_problems.append(f"{folder}/ cannot be read: {error.strerror}.")
            except StorageError as error:
                self._folder_problems.append(str(error))
        memory_file = self._workspace.root / MEMORY_FILE
        if os.path.lexists(memory_file):
            found[MEMORY_FILE] = _signature_at(str(memory_file))
        return found

    def read(self, names: Iterable[str]) -> Iterator[Change]:
        """Yield a change for each of these files that differs from its position, and move that position on."""
        for name in sorted(names):
            change = self._read(name)
            self._note_problem(name)
            if change is not None:
                yield change

    def _note_problem(self, name: str) -> None:
        position = self.positions.get(name)
        if position and (position.problem or position.flaw):
            self._file_problems[name] = position.problem or position.flaw
        else:
            self._file_problems.pop(name, None)

    def _is_scan_due(self) -> bool:
        return abs(time.monotonic() - self._scanned_at) >= _SCAN_SECONDS

    def _take_announcements(self) -> set[str] | None:
        """Return the files that writers have announced since the last call, or None when only a scan can tell."""
        try:
            status = self._workspace.status(CHANGES_FILE)
            size = status.st_size if status else 0
            start = self._announced_bytes
            if size == start:
                return set()
            self._announced_bytes = size
            started_afresh = size < start
            if started_afresh or self._scanned_at == _NEVER or size - start > _MOST_ANNOUNCED_BYTES:
                return None
            with (self._workspace.root / CHANGES_FILE).open("rb") as file:
                file.seek(start)
                data = file.read(size - start)
        except (OSError, StorageError):
            _log.debug("%s cannot be read, so all files are looked at.", CHANGES_FILE, exc_info=True)
            return None
        if BLOT in data:
            return None
        names = map(os.fsdecode, data.splitlines())
        return {name for name in names if _is_searched(name)}

    def _scan_folder(self, folder: str, found: dict[str, Signature], folders: list[str]) -> None:
        """Add a folder's files to `found` and its subfolders to `folders`."""
        with os.scandir(self._workspace.path(folder)) as listing:
            for entry in listing:
                name = f"{folder}/{entry.name}"
                if _is_searched(name) and not entry.is_dir(follow_symlinks=False):
                    found[name] = _signature_at(entry.path)
                elif entry.name.startswith("."):
                    continue
                elif entry.is_dir():
                    folders.append(name)
                else:
                    self._skipped.append(name)

    def _differing(self, found: dict[str, Signature]) -> set[str]:
        """Return the files that are gone, new or perhaps changed."""
        names = self.positions.keys() - found.keys()
        for name, current in found.items():
            position = self.positions.get(name)
            if position is None or position.signature != current:
                names.add(name)
        return names

    def _read(self, name: str) -> Change | None:
        """Read one file and move its position on. Return None if its events are as they were."""
        old = self.positions.get(name, Position(None))
        settled = None
        try:
            _check_name(name)
            status = self._workspace.status(name)
            if status is None:
                return self._drop(name)
            settled = _settled_signature(status)
            data = self._workspace.read(name)
            digest = _digest(data)
            if digest == old.digest:
                self.positions[name] = old._replace(signature=settled)
                return None
            text = decode(name, data)
        except (StorageError, OSError) as error:
            self.positions[name] = Position(settled, problem=str(error))
            return self._salvage(name)

        position = Position(settled, len(data), digest, _count_line_ends(text))
        appended = None if is_long_term(name) else _appended_entries(name, old, data)
        if appended is not None:
            self.positions[name] = position._replace(flaw=old.flaw)
            return Change(name, appended, appended=True)
        del data  # up to 50 MB, which would stay for as long as the text is parsed
        read = long_term_entries if is_long_term(name) else read_entries
        entries = read(name, text, times.file_time(status.st_mtime))
        self.positions[name] = position._replace(flaw=flaws.flaw_of(name, text, entries))
        return Change(name, entries)

    def _salvage(self, name: str) -> Change:
        """Read only the corrections and retractions of a file, since what they hide must not show again."""
        if is_long_term(name):
            return Change(name, [])
        try:
            _check_name(name)
            modified = times.file_time(os.lstat(self._workspace.root / name).st_mtime)
            links = list(links_in(name, self._workspace.lossy_lines(name), start_of_file(name, modified)))
        except (StorageError, OSError):
            _log.debug("Not even the links of %a can be read.", name, exc_info=True)
            position = self.positions[name]
            self.positions[name] = position._replace(problem=f"{position.problem} What it forgot may show again.")
            return Change(name, [], is_shut=True)
        return Change(name, links)

    def _drop(self, name: str) -> Change | None:
        if name not in self.positions:
            return None
        del self.positions[name]
        return Change(name, [])


def _appended_entries(name: str, old: Position, data: bytes) -> list[Entry] | None:
    """Return the new entries, if the file only grew by whole entries of ours.

    Anything else may change what came before, and gives None.
    """
    old_data = data[: old.size]
    if not old_data.endswith(b"\n") or _digest(old_data) != old.digest:
        return None
    lines = split_lines(data[old.size :].decode())
    entries = list(sealed_entries(name, lines, old.lines))
    covered: set[int] = set()
    for entry in entries:
        covered.update(entry.lines)
    for number, line in enumerate(lines, old.lines):
        if line and number not in covered:
            return None
    return entries


def _is_searched(name: str) -> bool:
    if name == MEMORY_FILE:
        return True
    # Hidden files are editors' locks and backups; "/." also rules out "/..".
    if "/." in name or "\0" in name:
        return False
    return name.partition("/")[0] in SEARCHED_FOLDERS and name.lower().endswith(".md")


def _check_name(name: str) -> None:
    if not name.isprintable() and name.encode(errors="replace").decode() != name:
        raise StorageError(f"{name!a} has a name that is not UTF-8 and was skipped. Rename it.")


def _signature_at(path: str) -> Signature:
    try:
        return signature(os.lstat(path))  # a directory listing's own figures lag on Windows
    except OSError:
        return _NO_SIGNATURE  # matches no position, so the file is read and its problem is reported


def _settled_signature(status: os.stat_result) -> Signature | None:
    """Return None for a file so fresh that a second edit could still leave the same file times."""
    if abs(time.time() - status.st_mtime) > _CLOCK_GRAIN_SECONDS:
        return signature(status)
    return None


def _count_line_ends(text: str) -> int:
    return text.count("\n") + text.count("\r") - text.count("\r\n")


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:_DIGEST_DIGITS]
