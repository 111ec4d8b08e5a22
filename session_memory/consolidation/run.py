"""One run of consolidation. Each batch is thought over without a lock, then checked and written under one."""

from dataclasses import dataclass, field

import filelock

from session_memory.consolidation import backends, progress
from session_memory.consolidation.batch import Batch, Note, Thinker, Thought, current_notes, next_batch
from session_memory.consolidation.extractive import Extractive
from session_memory.consolidation.llm import LanguageModel
from session_memory.domain import times
from session_memory.domain.errors import SessionMemoryError
from session_memory.journal.topics import TopicFile, topic_path
from session_memory.memory import Memory
from session_memory.store import status, topics
from session_memory.store.lens import Lens

_MOST_FAILURES = 3
_RUNS_REPORTED = 5


@dataclass
class Outcome:
    thinker: str
    entries: int = 0
    facts: list[str] = field(default_factory=list)
    changes: dict[str, tuple[str, str]] = field(default_factory=dict)  # by file: our text before and after
    errors: list[str] = field(default_factory=list)

    def summary(self) -> dict[str, object]:
        counts = {"by": self.thinker, "entries": self.entries, "facts": len(self.facts), "topics": len(self.changes)}
        return counts | ({"error": self.errors[-1]} if self.errors else {})

    def note_change(self, path: str, before: str, after: str) -> None:
        if before != after:
            self.changes[path] = (self.changes.get(path, (before,))[0], after)


def chosen_thinker(*, use_model: bool = True) -> Thinker:
    return LanguageModel(ask) if use_model and (ask := backends.configured()) else Extractive()


def consolidate(memory: Memory, thinker: Thinker, *, dry_run: bool = False, most: int | None = None) -> Outcome:
    """Takes up to `most` batches. One that fails changes nothing, and waits for the next run."""
    store, outcome = memory._store, Outcome(thinker.name)
    store.index.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    try:
        with filelock.FileLock(store.index.folder / "consolidation.lock", timeout=0):
            _take_batches(memory, thinker, outcome, dry_run, most)
            if not outcome.errors:
                _drop_outdated(memory, outcome, dry_run)
            if not dry_run and (outcome.entries or outcome.changes or outcome.errors):
                runs = status.read_report(store, "consolidation").get("runs", [])[: _RUNS_REPORTED - 1]
                latest = {"at": times.now().isoformat(), **outcome.summary()}
                status.write_report(store, "consolidation", {"runs": [latest, *runs]})
    except filelock.Timeout:
        raise SessionMemoryError("Another consolidation of this workspace is running. Try again later.") from None
    return outcome


def _take_batches(memory: Memory, thinker: Thinker, outcome: Outcome, dry_run: bool, most: int | None) -> None:
    tried, batches = set[str](), 0
    for kind in thinker.kinds:
        while len(outcome.errors) < _MOST_FAILURES and batches != most:
            with memory._reading() as lens:
                batch = next_batch(memory._store.workspace, lens, kind, thinker.most_chars, tried)
            if batch is None:
                break
            batches += 1
            tried.update(event.id for event in batch.events)
            try:
                thought = thinker.think(batch)
                if not dry_run:
                    _write(memory, thinker, batch, thought)
            except SessionMemoryError as error:
                outcome.errors.append(str(error))
                continue
            outcome.entries += len(batch.events)
            outcome.facts += [fact.content for fact in thought.facts]
            for note in thought.notes:
                before = batch.notes.get(note.name, Note("")).text
                outcome.note_change(topic_path(batch.audience, note.name), before, note.text)


def _write(memory: Memory, thinker: Thinker, batch: Batch, thought: Thought) -> None:
    """Progress goes last: after a kill the batch comes again, less the events that a topic cites by then."""
    store = memory._store
    with store.writing() as lens:
        now = current_notes(store.workspace, lens, batch.audience)
        edited = any(now.get(note.name) != batch.notes.get(note.name) for note in thought.notes)
        if edited or any(lens.catalog.standing.is_gone(event.id) for event in batch.events):
            raise SessionMemoryError("A topic or an event changed while it was being consolidated. Run it again.")
        files = {file.path.casefold().replace(" ", "-"): file for file in topics.topic_files(store.workspace, lens)}
        if thought.facts:
            memory._merge(thought.facts)
        for note in thought.notes:
            path = topic_path(batch.audience, note.name)
            cites = _lasting_cites(Lens(store.index, None), files.get(path.casefold(), TopicFile(path)))
            topics.store_topic(
                store, memory._caller(), TopicFile(path, note.description, note.project, cites), note.text
            )
        topics.write_overview(store)
        progress.add(store.workspace, thinker.name, [event.id for event in batch.events])


def _drop_outdated(memory: Memory, outcome: Outcome, dry_run: bool) -> None:
    """Replies hide such statements at once; this takes them out of the files too."""
    store = memory._store
    with store.reading() if dry_run else store.writing() as lens:
        for file in topics.topic_files(store.workspace, lens):
            lens = Lens(store.index, None)
            text = topics.current_text(store.workspace, lens, file)
            if text != file.text and file.path not in outcome.changes:
                outcome.note_change(file.path, file.text, text)
                if not dry_run:
                    topics.store_topic(
                        store, memory._caller(), TopicFile(file.path, cites=_lasting_cites(lens, file)), text
                    )
        if not dry_run:
            topics.write_overview(store)


def _lasting_cites(lens: Lens, file: TopicFile) -> tuple[str, ...]:
    """What an agent's text as a whole rests on holds for as long as that text stays."""
    return () if topics.is_void(lens, file) else file.cites
