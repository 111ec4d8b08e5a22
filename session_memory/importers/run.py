"""Importing a file or a folder, and counting what came of it."""

import functools
import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from datetime import date
from pathlib import Path

from session_memory.domain import limits
from session_memory.domain.access import Audience
from session_memory.domain.errors import SessionMemoryError
from session_memory.domain.event import Event
from session_memory.domain.users import is_user
from session_memory.importers import codex, export
from session_memory.importers.codex_rollbacks import Rollbacks
from session_memory.importers.export_names import Names
from session_memory.importers.fitting import fitted
from session_memory.importers.formats import Format, files_to_import
from session_memory.importers.origins import Origins
from session_memory.importers.privacy import ALL_PRIVATE
from session_memory.importers.source import Document, Item, Reread, Skipped, Source, TakenBack
from session_memory.journal.entry import split_lines
from session_memory.journal.topics import Parts, locate, without_statements
from session_memory.journal.workspace import MEMORY_FILE, Workspace
from session_memory.memory import Memory
from session_memory.store import taking_back
from session_memory.store.transaction import OVERVIEW_TITLE
from session_memory.store.view import View
from session_memory.system.redaction import redacted

BytesRead = Callable[[int, int], None]  # is told how many bytes have been read, and of how many

# A Markdown file under topics/, with no part that is hidden, leads upwards or names a drive.
_TOPIC_PATH = re.compile(r"topics(?:/[^./\\:\x00-\x1f][^/\\:\x00-\x1f]*)+\.md", re.I)
_TAKEN_BACK = "a turn that was taken back"


@dataclass
class Report:
    """What came of an import. `import --json` prints these fields."""

    formats: Counter[str] = field(default_factory=Counter)  # how many files had each
    added: int = 0
    amendments: int = 0  # that were added; they are no events, so `added` and `known` leave them out
    known: int = 0
    masked: int = 0
    forgotten: int = 0  # turns that were imported earlier, and taken back since
    taken_back: Counter[str] = field(default_factory=Counter)  # of those known, how many with each batch
    purged: int = 0  # of those known
    documents: int = 0  # of those added, the topics and MEMORY.md, which are in no batch
    batch: str | None = None  # the name by which the added entries can be taken back
    renamed: dict[str, str] = field(default_factory=dict)  # by an export's name for a project, its name here
    dry_run: bool = False
    pruned_before: str | None = None  # if the files hold entries that go to pruned/, the first day that does not
    skipped: Counter[str] = field(default_factory=Counter)  # by reason
    unread: list[str] = field(default_factory=list)  # the files of a folder that were not imported
    failures: list[str] = field(default_factory=list)  # why files could not be read to their end


def import_path(
    memory: Memory, path: Path, project: str | None, progress: BytesRead, *, dry_run: bool = False
) -> Report:
    """Import a file, or every file of a known format under a folder. `project` is given to events that have none.

    A `dry_run` counts the same, and writes nothing.
    """
    files, left_out = files_to_import(path, memory.workspace)
    report = Report(skipped=Counter(left_out.values()), unread=[str(file) for file in left_out], dry_run=dry_run)
    rollbacks = Rollbacks([file for file, format in files if format is codex])
    intake = _Intake(memory, project, rollbacks, report)

    merged = memory.merge(intake.events(files, progress), command="import", dry_run=dry_run)
    report.batch = merged.batch
    report.added = merged.added - merged.amendments
    report.amendments = merged.amendments
    report.known += merged.known - merged.known_amendments
    report.masked = merged.masked
    report.purged = merged.purged
    with memory.view(refresh=False) as view:
        report.taken_back = taking_back.count_by_batch(view, {*merged.forgotten, *intake.stored_otherwise})
    report.skipped.update(reason for _, reason in merged.refused)
    report.pruned_before = _pruned_before(memory, intake.first_day) if report.added else None
    report.forgotten = _forget(memory, intake.taken_back(), dry_run=dry_run)
    documents = _of_unerased_users(memory, intake, report)
    if documents and dry_run:
        with memory.view(refresh=False) as view:
            _new_documents(view, Workspace(memory.workspace).read_text, documents, report)
    elif documents:
        _restore(memory, documents, report)
    return report


class _Intake:
    """Picks from what the importers yield the events to merge, and keeps what must wait until that is done."""

    def __init__(self, memory: Memory, project: str | None, rollbacks: Rollbacks, report: Report) -> None:
        self.documents: list[Document] = []
        self.stored_otherwise: set[str] = set()  # the ids under which events are here in another form
        self.last_of_user: dict[str, str] = {}  # by the actor of an application's user, an entry's id
        self.first_day = date.max
        self._memory = memory
        self._project = project
        self._rollbacks = rollbacks
        self._report = report
        self._names_by_export: dict[Path, Names] = {}
        self._undone: dict[str, list[str]] = {}  # for a turn that was taken back, the ids of its pieces
        self._standing: set[str] = set()  # of those, the ones that another file still holds
        self._rewound: list[str] = []  # the ids of the pieces of each `TakenBack`

    def events(self, files: list[tuple[Path, Format]], progress: BytesRead) -> Iterator[Event]:
        """Yield the events of these files as they are to be stored."""
        origins = Origins(functools.partial(self._memory.project_of, claim=not self._report.dry_run))
        for path, format, item in _items(files, origins, self._report, progress):
            for event in self._events_of(path, format, item):
                self.first_day = min(self.first_day, event.timestamp.date())
                if isinstance(event.actor, str) and is_user(event.actor):  # it has not been checked yet
                    self.last_of_user[event.actor] = event.id
                yield event

    def taken_back(self) -> list[str]:
        """Return the ids of the entries that should no longer be recalled, once all events have been read."""
        ids = list(self._rewound)
        for id in sorted(self._rollbacks.ids - self._standing):
            ids += self._undone.get(id) or [id]
        return ids

    def _events_of(self, path: Path, format: Format, item: Item) -> list[Event]:
        if isinstance(item, Skipped):
            self._report.skipped[item.reason] += 1
            return []
        if isinstance(item, Document):
            self.documents.append(self._names(path).document(item))
            return []
        if isinstance(item, Reread):
            return self._unless_stored(item)
        if isinstance(item, TakenBack):
            self._report.skipped[_TAKEN_BACK] += 1
            self._rewound += [piece.id for piece in fitted(item.event)]
            return []
        if format is export:  # our own entries come back as they were
            return self._names(path).entries(item)
        return self._unless_taken_back(path, item)

    def _names(self, path: Path) -> Names:
        if path not in self._names_by_export:
            with self._memory.view(refresh=False) as view:
                here = view.projects
            self._names_by_export[path] = Names.of(Source(path), here)
            self._report.renamed |= self._names_by_export[path].changed
        return self._names_by_export[path]

    def _unless_stored(self, reread: Reread) -> list[Event]:
        with self._memory.view(refresh=False) as view:
            is_stored = all(id in view.stored for id in reread.former_ids)
            is_gone = any(_was_removed(view, id, reread.event.client) for id in reread.former_ids)
            shorter = tuple(id for id in reread.former_ids if id == reread.first_line_id and id in view.stored)
        if is_stored or is_gone:
            self._report.known += 1
            self.stored_otherwise |= reread.former_ids
            return []
        return self._fitted(replace(reread.event, supersedes=shorter))

    def _unless_taken_back(self, path: Path, event: Event) -> list[Event]:
        pieces = self._fitted(event)
        if self._rollbacks.undoes(path, event.id):
            self._report.skipped[_TAKEN_BACK] += 1
            self._undone[event.id] = [piece.id for piece in pieces]
            return []
        if event.id in self._rollbacks.ids:
            self._standing.add(event.id)
        return pieces

    def _fitted(self, event: Event) -> list[Event]:
        pieces = fitted(replace(event, project=event.project or self._project))
        if not pieces:
            self._report.skipped[ALL_PRIVATE.reason] += 1
        return pieces


def _items(
    files: list[tuple[Path, Format]], origins: Origins, report: Report, progress: BytesRead
) -> Iterator[tuple[Path, Format, Item]]:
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
            for item in format.read(Source(path, on_read, origins)):
                yield path, format, item
        except (SessionMemoryError, OSError) as error:
            report.failures.append(str(error))
        done += size


def _was_removed(view: View, id: str, importer: str | None) -> bool:
    """Tell whether an entry was forgotten or corrected, other than by an import that read more of its text."""
    entry = view.stored.get(id)
    correction = view.stored.get(entry.superseded_by) if entry and entry.superseded_by else None
    if correction and correction.client == importer:
        return view.is_forgotten(id)
    return view.is_gone(id)


def _pruned_before(memory: Memory, first_day: date) -> str | None:
    with memory.view(refresh=False) as view:
        config = view.config
    oldest_kept = config.oldest_day()
    return oldest_kept.isoformat() if config.prune == "move" and first_day < oldest_kept else None


def _forget(memory: Memory, ids: list[str], *, dry_run: bool) -> int:
    """Forget those of these turns that an earlier import stored, and count them."""
    if not ids:
        return 0
    with memory.view(refresh=not dry_run) as view:
        recalled = [event.id for event in map(view.get, dict.fromkeys(ids)) if event]
    if not dry_run:
        for start in range(0, len(recalled), limits.MAX_BATCH):
            memory.forget(recalled[start : start + limits.MAX_BATCH], reason="Taken back in the conversation")
    return len(recalled)


def _of_unerased_users(memory: Memory, intake: _Intake, report: Report) -> list[Document]:
    """Return the documents less the topics of users who were erased since the export. Only their entries tell that."""
    with memory.view(refresh=False) as view:
        erased = {Audience("user", actor) for actor, id in intake.last_of_user.items() if view.stored.is_erased(id)}
    documents = []
    for document in intake.documents:
        audience, _ = locate(document.path)
        if audience in erased:
            report.skipped["a topic of a user who was erased"] += 1
        else:
            documents.append(document)
    return documents


def _restore(memory: Memory, documents: list[Document], report: Report) -> None:
    """Put back an export's topics and MEMORY.md."""
    with memory.transaction() as transaction:
        transaction.replace_files(_new_documents(transaction.view, transaction.read_file, documents, report))
        transaction.update_overview()


def _new_documents(
    view: View, read_file: Callable[[str], str], documents: list[Document], report: Report
) -> dict[str, str]:
    """Return by path the texts to write, and count all in `report`. Text that is in the workspace is never replaced."""
    restored: dict[str, str] = {}
    for path, given in documents:
        if path != MEMORY_FILE and not _TOPIC_PATH.fullmatch(path):
            report.skipped["a file that is not a topic"] += 1
            continue
        valid_unicode = given.encode(errors="replace").decode()
        text = without_statements(redacted(valid_unicode), view.is_forgotten)
        present = _own_words(path, restored.get(path) or read_file(path))
        if present == _own_words(path, text):
            report.known += 1
        elif present:
            report.skipped["a topic or MEMORY.md that is here with another text"] += 1
        else:
            restored[path] = text
            report.added += 1
            report.documents += 1
    return restored


def _own_words(path: str, text: str) -> list[str]:
    """The list in MEMORY.md is derived, so only a person's own text counts there."""
    if path == MEMORY_FILE:
        without_list = Parts.split(split_lines(text)).with_ours("")
        text = without_list.shown().removeprefix(OVERVIEW_TITLE)
    return text.split()
