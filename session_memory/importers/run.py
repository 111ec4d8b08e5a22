"""Importing a file or a folder, and counting what came of it."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from session_memory.domain.errors import SessionMemoryError
from session_memory.domain.event import Event
from session_memory.importers import export
from session_memory.importers.formats import Format, files_to_import
from session_memory.importers.source import Document, Item, Skipped, Source, pieces
from session_memory.journal.entry import split_lines
from session_memory.journal.topics import Parts, without_statements
from session_memory.journal.workspace import MEMORY_FILE
from session_memory.memory import Memory
from session_memory.store.transaction import OVERVIEW_TITLE
from session_memory.system.redaction import redacted

BytesRead = Callable[[int, int], None]  # is told how many bytes have been read, and of how many

# A Markdown file under topics/, with no part that is hidden, leads upwards or names a drive.
_TOPIC_PATH = re.compile(r"topics(?:/[^./\\:\x00-\x1f][^/\\:\x00-\x1f]*)+\.md", re.I)


@dataclass
class Report:
    """What came of an import. `import --json` prints these fields."""

    formats: Counter[str] = field(default_factory=Counter)  # how many files had each
    added: int = 0
    known: int = 0
    masked: int = 0
    skipped: Counter[str] = field(default_factory=Counter)  # by reason
    failures: list[str] = field(default_factory=list)  # why files could not be read to their end


def import_path(memory: Memory, path: Path, project: str | None, progress: BytesRead) -> Report:
    """Import a file, or every file of a known format under a folder. `project` is given to events that have none."""
    report = Report()
    files = files_to_import(path, memory.workspace, report.skipped)
    documents: list[Document] = []

    def events() -> Iterator[Event]:
        for format, item in _items(files, report, progress):
            if isinstance(item, Skipped):
                report.skipped[item.reason] += 1
            elif isinstance(item, Document):
                documents.append(item)
            elif format is export:  # our own entries come back exactly as they were
                yield item
            else:
                yield from pieces(replace(item, project=item.project or project))

    merged = memory.merge(events())
    report.added = merged.added
    report.known = merged.known
    report.masked = merged.masked
    report.skipped.update(reason for _, reason in merged.refused)
    if documents:
        _restore(memory, documents, report)
    return report


def _items(files: list[tuple[Path, Format]], report: Report, progress: BytesRead) -> Iterator[tuple[Format, Item]]:
    """All that the files hold. One that fails midway is noted in the report, and the rest go on."""
    total = sum(path.stat().st_size for path, _ in files)
    done = 0
    size = 0

    def on_read(position: int) -> None:
        progress(done + min(position, size), total)  # in a compressed file, the position runs past the size

    for path, format in files:
        size = path.stat().st_size
        report.formats[format.NAME] += 1
        try:
            for item in format.read(Source(path, on_read)):
                yield format, item
        except (SessionMemoryError, OSError) as error:
            report.failures.append(str(error))
        done += size


def _restore(memory: Memory, documents: list[Document], report: Report) -> None:
    """Put back an export's topics and MEMORY.md. Text that is in the workspace is never replaced."""
    restored: dict[str, str] = {}
    with memory.transaction() as transaction:
        for path, given in documents:
            if path != MEMORY_FILE and not _TOPIC_PATH.fullmatch(path):
                report.skipped["a file that is not a topic"] += 1
                continue
            valid_unicode = given.encode(errors="replace").decode()
            text = without_statements(redacted(valid_unicode), transaction.view.is_forgotten)
            present = _own_words(path, restored.get(path) or transaction.read_file(path))
            if present == _own_words(path, text):
                report.known += 1
            elif present:
                report.skipped["a topic or MEMORY.md that is here with another text"] += 1
            else:
                restored[path] = text
                report.added += 1
        transaction.replace_files(restored)
        transaction.update_overview()


def _own_words(path: str, text: str) -> list[str]:
    """The list in MEMORY.md is derived, so only a person's own text counts there."""
    if path == MEMORY_FILE:
        without_list = Parts.split(split_lines(text)).with_ours("")
        text = without_list.shown().removeprefix(OVERVIEW_TITLE)
    return text.split()
