"""Importing a file or a folder: telling each file's format, and counting what came of it."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Protocol

from session_memory.domain.errors import InputError, SessionMemoryError
from session_memory.domain.event import Event
from session_memory.importers import basic_memory, claude_code, codex, export, memory_service, server_memory
from session_memory.importers.source import Document, Item, Skipped, Source, pieces
from session_memory.journal.entry import split_lines
from session_memory.journal.topics import Parts, without_statements
from session_memory.journal.workspace import MEMORY_FILE
from session_memory.memory import Memory
from session_memory.store.topics import write_overview
from session_memory.system.redaction import redacted


class Format(Protocol):
    NAME: str

    def recognises(self, source: Source) -> bool: ...

    def read(self, source: Source) -> Iterator[Item]: ...


FORMATS: tuple[Format, ...] = (export, codex, claude_code, server_memory, memory_service, basic_memory)

_OUR_MARK = re.compile(r'^<!-- (?:\{"id":"|session-memory (?:begin|view))', re.M)
_TOPIC_PATH = re.compile(r"topics(?:/[^./\\:\x00-\x1f][^/\\:\x00-\x1f]*)+\.md", re.I)


@dataclass
class Report:
    formats: Counter[str] = field(default_factory=Counter)  # files
    added: int = 0
    known: int = 0
    masked: int = 0
    skipped: Counter[str] = field(default_factory=Counter)  # by reason
    failures: list[str] = field(default_factory=list)  # files that could not be read to their end


def import_path(memory: Memory, path: Path, project: str | None, progress: Callable[[int, int], None]) -> Report:
    """`project` is given to what has none. `progress` is told the bytes read, and of how many."""
    report, documents = Report(), list[Document]()
    sources = _sources(path, memory.workspace, report)

    def advance(done: int, size: int, total: int, position: int) -> None:
        progress(done + min(position, size), total)

    def events() -> Iterator[Event]:
        done, total = 0, sum(source.path.stat().st_size for source, _ in sources)
        for source, format in sources:
            size = source.path.stat().st_size
            source.on_read = partial(advance, done, size, total)
            report.formats[format.NAME] += 1
            for item in _items(source, format, report):
                if isinstance(item, Skipped):
                    report.skipped[item.reason] += 1
                elif isinstance(item, Document):
                    documents.append(item)
                else:
                    yield from [item] if format is export else pieces(replace(item, project=item.project or project))
            done += size

    memory.overview()
    memory._store.index.save()  # now, since saving later would first read all that is imported
    merged = memory._merge(events())
    report.added, report.known, report.masked = merged.added, merged.known, merged.masked
    report.skipped.update(reason for _, reason in merged.refused)
    if documents:
        _restore(memory, documents, report)
    return report


def _sources(path: Path, workspace: Path, report: Report) -> list[tuple[Source, Format]]:
    if not path.is_file() and not path.is_dir():
        raise InputError(f"{path} is not a file or a folder.")
    if path.resolve().is_relative_to(workspace) and (path.is_dir() or path.suffix == ".md"):
        raise InputError(f"{path} is in the workspace, which is searched as it is.")
    found, others = [], []
    for file in _walk(path, workspace) if path.is_dir() else [path]:
        try:
            source = Source(file)
            format = next((each for each in FORMATS if each.recognises(source)), None)
        except (InputError, OSError):
            if file == path:
                raise
            report.skipped["a file that is not UTF-8, or cannot be read"] += 1
            continue
        if basic_memory.is_note(source) and _OUR_MARK.search(source.head):
            raise InputError(f"{file} is part of a workspace. Run `export` on that, and import what it prints.")
        if format:
            found.append((Source(file), format))  # a new one, without the sample
        else:
            others.append(Source(file))
    if not found:
        names = ", ".join(each.NAME for each in FORMATS)
        raise InputError(f"{path} holds no format that can be imported. The known ones: {names}.")
    among_notes = any(format is basic_memory for _, format in found)
    for source in others:
        if among_notes and basic_memory.is_note(source):
            found.append((source, basic_memory))
        else:
            report.skipped["a file of no known format"] += 1
    return found


def _walk(folder: Path, workspace: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if name[0] != "." and Path(parent, name).resolve() != workspace)
        yield from (path for name in sorted(names) if name[0] != "." and (path := Path(parent, name)).is_file())


def _items(source: Source, format: Format, report: Report) -> Iterator[Item]:
    try:
        yield from format.read(source)
    except (SessionMemoryError, OSError) as error:
        report.failures.append(str(error))


def _restore(memory: Memory, documents: list[Document], report: Report) -> None:
    """Text that is in the workspace is never replaced."""
    workspace = memory._store.workspace
    with memory._store.writing() as lens:
        for path, given in documents:
            if path != MEMORY_FILE and not _TOPIC_PATH.fullmatch(path):
                report.skipped["a file that is not a topic"] += 1
                continue
            valid = redacted(given.encode(errors="replace").decode())
            text = without_statements(valid, lens.catalog.standing.forgotten.__contains__)
            present = _substance(path, workspace.read_text(path))
            if present == _substance(path, text):
                report.known += 1
            elif present:
                report.skipped["a topic or MEMORY.md that is here with another text"] += 1
            else:
                workspace.replace(path, text)
                report.added += 1
        memory._store.index.refresh()
        write_overview(memory._store)


def _substance(path: str, text: str) -> list[str]:
    """The list in MEMORY.md is derived, so only a person's own text counts there."""
    if path == MEMORY_FILE:
        text = Parts.split(split_lines(text)).with_ours("").shown().removeprefix("# Memory")
    return text.split()
