"""Appending entries to day files: all of a batch, or none of it."""

import contextlib
import hashlib
import logging
import os
import platform
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path

from session_memory.domain.errors import StorageError
from session_memory.domain.event import Event
from session_memory.journal.caption import Lookup, caption_of
from session_memory.journal.conflicts import has_conflict
from session_memory.journal.days import CAPTURED_FOLDER, LASTING_FOLDERS, DayFile
from session_memory.journal.entry import file_header, format_entry
from session_memory.journal.workspace import CAPTURED_GITIGNORE, MAX_FILE_BYTES, Workspace
from session_memory.system.files import sync_folder

_log = logging.getLogger(__name__)

# The start of "- [Decision] Buy oak", but not of "- [Tags] wood" or "- [x] Done"
_EVENT_BULLET = re.compile(r"^[-*+][ \t]+\[(?!tags\]|[ x]\])", re.I | re.M)
_FULL_BYTES = MAX_FILE_BYTES // 10  # each write rereads its part, so parts stay small whatever the config says
# A machine's name is part of each of its file names, so both halves are short.
_HOST_CHARACTERS = 20
_CLONE_DIGITS = 6


@dataclass
class _Addition:
    """The new entries for one day file, and how full they leave it."""

    file: DayFile
    events: int
    size: int
    lead: str  # what must stand before the first new entry
    entries: list[str] = field(default_factory=list)

    def is_full(self, max_events: int) -> bool:
        return self.events >= max_events or self.size >= _FULL_BYTES

    def add(self, event: Event, lookup: Lookup | None) -> None:
        entry = format_entry(event, caption_of(event, self.file.name, lookup))
        self.entries.append(entry)
        self.events += 1
        self.size += len(entry.encode())


def append(
    workspace: Workspace, events: Sequence[Event], known_files: Iterable[str], lookup: Lookup | None = None
) -> None:
    """Append events to their day files and return once all are on disk, at one fsync a file.

    Call with the lock held. `known_files` are the paths in the workspace, among which each day's last part is found.
    `lookup` finds the entries that the captions link to. If any write fails, the whole batch is taken back.
    """
    if any(event.captured for event in events):
        workspace.keep_captured_out_of_git()
    additions = _lay_out(workspace, events, list(known_files), lookup)
    with contextlib.ExitStack() as undo:
        for addition in additions:
            undo.enter_context(_appended(workspace, addition))
        workspace.announce(addition.file.name for addition in additions)


def machine_name(workspace: Workspace) -> str:
    """Return the name that this clone of a workspace puts in its file names, such as `laptop-3fa9c1`.

    It differs between two clones, also on one host or on two hosts with one name.
    """
    node = platform.node()
    host = node.partition(".")[0].lower()
    host = re.sub(r"[^a-z0-9]+", "-", host)
    host = host.lstrip("0123456789-")[:_HOST_CHARACTERS]  # in a day file's name it must start with a letter
    digest = _short_digest((node, workspace.root.as_posix(), workspace.root.stat().st_ino))
    return f"{host or 'host'}-{digest}"


def _lay_out(
    workspace: Workspace, events: Sequence[Event], known_files: Sequence[str], lookup: Lookup | None
) -> list[_Addition]:
    """Decide which file each event goes to, without writing anything."""
    config = workspace.config()
    machine = _mark_in_names(workspace)
    days: dict[DayFile, list[_Addition]] = {}
    for event in events:
        first_part = _first_part(workspace, event, machine)
        if first_part not in days:
            workspace.path(first_part.folder)  # raises if the folder is a link
            days[first_part] = [_start_addition(workspace, _last_part(first_part, known_files))]
        parts = days[first_part]
        while parts[-1].is_full(config.max_events):
            parts.append(_start_addition(workspace, parts[-1].file.next()))
        parts[-1].add(event, lookup)

    additions = []
    for parts in days.values():
        additions += [part for part in parts if part.entries]
    return additions


def _first_part(workspace: Workspace, event: Event, machine: str) -> DayFile:
    if event.kind in LASTING_FOLDERS and not event.captured:
        return DayFile(LASTING_FOLDERS[event.kind], date.today(), machine)
    day = event.timestamp.date()
    if event.captured:
        return DayFile(CAPTURED_FOLDER, day, _local_mark(workspace) or machine)
    return DayFile("conversations" if event.kind == "turn" else "memories", day, machine)


def _local_mark(workspace: Workspace) -> str:
    """Return a mark for the names of captured files that git is to ignore, or "" if they are shared.

    git goes on tracking a file that it has, as from a clone or a time of sharing. So the mark changes with the rule.
    """
    rule = workspace.status(CAPTURED_GITIGNORE)
    return f"local-{_short_digest((rule.st_ino, rule.st_mtime_ns))}" if rule else ""


def _mark_in_names(workspace: Workspace) -> str:
    """Return what stands after the day in the names of the files that are written now, if anything."""
    merge = workspace.merge_in_progress()
    if merge:
        # Aborting it resets every file that git tracks, so these entries go to one that no commit has.
        return f"merge-{_short_digest((machine_name(workspace), merge))}"
    return machine_name(workspace) if workspace.config().file_per_machine else ""


def _short_digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:_CLONE_DIGITS]


def _last_part(first_part: DayFile, known_files: Sequence[str]) -> DayFile:
    stem = first_part.name.removesuffix("md")
    last = first_part
    for name in known_files:
        if not name.startswith(stem):
            continue
        other = DayFile.parse(name)
        if other and other._replace(part=1) == first_part:
            last = max(last, other)
    return last


def _start_addition(workspace: Workspace, file: DayFile) -> _Addition:
    file, text = _first_sound_part(workspace, file)
    if not text:
        return _Addition(file, events=0, size=0, lead=file_header(file.day) + "\n")
    # Editors often drop the final newline; without one our heading would join the person's last line.
    lead = "\n" if text.endswith("\n") else "\n\n"
    return _Addition(file, events=len(_EVENT_BULLET.findall(text)), size=len(text.encode()), lead=lead)


def _first_sound_part(workspace: Workspace, file: DayFile) -> tuple[DayFile, str]:
    """Return a part and its text. One that is unreadable or in conflict is left, and the day goes on after it."""
    while True:
        try:
            text = workspace.read_text(file.name)
        except StorageError:
            if not os.path.lexists(workspace.root / file.name):
                raise
            _log.debug("%s cannot be read, so the day goes on in its next part.", file.name, exc_info=True)
        else:
            if not has_conflict(text):
                return file, text
        file = file.next()


@contextlib.contextmanager
def _appended(workspace: Workspace, addition: _Addition) -> Iterator[None]:
    """Append and sync; take it back if this or anything later in the batch fails."""
    path = workspace.path(addition.file.name)
    if not path.parent.exists():
        path.parent.mkdir()
        sync_folder(workspace.root)
    old_size = path.stat().st_size if path.exists() else None
    text = addition.lead + "\n".join(addition.entries)
    try:
        with path.open("ab") as file:
            file.write(text.encode())
            file.flush()
            os.fsync(file.fileno())
        if old_size is None:
            sync_folder(path.parent)
        yield
    except BaseException:
        _take_back(workspace, addition.file.name, path, old_size)
        raise


def _take_back(workspace: Workspace, name: str, path: Path, old_size: int | None) -> None:
    """Put a file back as it was. A failure here is only logged, so that the caller hears of the first one."""
    try:
        if old_size is None:
            path.unlink()
        else:
            os.truncate(path, old_size)
    except OSError:
        _log.warning("A failed write to %s could not be taken back.", name, exc_info=True)
    try:
        workspace.announce([name])
    except (OSError, StorageError):
        _log.debug("A failed write to %s could not be announced.", name, exc_info=True)
