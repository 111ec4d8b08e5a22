"""Appending entries to day files: all of a batch, or none of it."""

import contextlib
import hashlib
import os
import platform
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from session_memory.domain.errors import StorageError
from session_memory.domain.event import Event
from session_memory.journal.days import DayFile
from session_memory.journal.entry import file_header, format_entry
from session_memory.journal.workspace import MAX_FILE_BYTES, Workspace
from session_memory.system.files import sync_folder

_EVENT_BULLET = re.compile(r"^[-*+][ \t]+\[(?!tags\]|[ x]\])", re.I | re.M)
_FULL_BYTES = MAX_FILE_BYTES // 10  # each write rereads its part, so parts stay small whatever the config says


@dataclass
class _Part:
    file: DayFile
    events: int
    size: int
    lead: str  # what must stand before the first new entry
    entries: list[str] = field(default_factory=list)


def append(workspace: Workspace, events: Sequence[Event], known_files: Iterable[str]) -> None:
    """Returns once every entry is on disk, at one fsync a file. Call with the lock held."""
    parts = _lay_out(workspace, events, known_files)
    with contextlib.ExitStack() as undo:
        for part in parts:
            undo.enter_context(_appended(workspace, part))
        workspace.announce(part.file.name for part in parts)


def _lay_out(workspace: Workspace, events: Sequence[Event], known_files: Iterable[str]) -> list[_Part]:
    config = workspace.config()
    machine = machine_name(workspace) if config.file_per_machine else ""
    known = list(known_files)
    parts: dict[DayFile, list[_Part]] = {}
    for event in events:
        first = DayFile("conversations" if event.kind == "turn" else "memories", event.timestamp.date(), machine)
        if first not in parts:
            workspace.path(first.folder)
            parts[first] = [_usable_part(workspace, _last_part(first, known))]
        part = parts[first][-1]
        while part.events >= config.max_events or part.size >= _FULL_BYTES:
            part = _usable_part(workspace, part.file.next())
            parts[first].append(part)
        part.entries.append(format_entry(event))
        part.events += 1
        part.size += len(part.entries[-1].encode())
    return [part for day in parts.values() for part in day if part.entries]


def _last_part(first: DayFile, known: Sequence[str]) -> DayFile:
    stem = first.name.removesuffix("md")
    others = (DayFile.parse(name) for name in known if name.startswith(stem))
    return max([first, *(other for other in others if other and other._replace(part=1) == first)])


def _usable_part(workspace: Workspace, file: DayFile) -> _Part:
    """A file that cannot be read stays as it is, and the day goes on in the next part."""
    while True:
        try:
            text = workspace.read_text(file.name)
            break
        except StorageError:
            if not os.path.lexists(workspace.root / file.name):
                raise
            file = file.next()
    if not text:
        return _Part(file, 0, 0, file_header(file.day) + "\n")
    # Editors often drop the final newline; without one our heading would join the person's last line.
    return _Part(file, len(_EVENT_BULLET.findall(text)), len(text.encode()), "\n" if text[-1] == "\n" else "\n\n")


@contextlib.contextmanager
def _appended(workspace: Workspace, part: _Part) -> Iterator[None]:
    """Append and sync; take it back if this or anything later in the batch fails."""
    path = workspace.path(part.file.name)
    if not path.parent.exists():
        path.parent.mkdir()
        sync_folder(workspace.root)
    size = path.stat().st_size if path.exists() else None
    try:
        with path.open("ab") as file:
            file.write((part.lead + "\n".join(part.entries)).encode())
            file.flush()
            os.fsync(file.fileno())
        if size is None:
            sync_folder(path.parent)
        yield
    except BaseException:
        with contextlib.suppress(OSError):
            if size is None:
                path.unlink()
            else:
                os.truncate(path, size)
        with contextlib.suppress(OSError, StorageError):
            workspace.announce([part.file.name])
        raise


def machine_name(workspace: Workspace) -> str:
    """Differs between two clones, also on one host or on two hosts with one name."""
    host = re.sub(r"[^a-z0-9]+", "-", platform.node().partition(".")[0].lower()).lstrip("0123456789-")[:20]
    clone = repr((platform.node(), workspace.root.as_posix(), workspace.root.stat().st_ino))
    return f"{host or 'host'}-{hashlib.sha256(clone.encode()).hexdigest()[:6]}"
