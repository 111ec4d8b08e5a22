"""One run of consolidation. What to make of a batch is decided without a lock, then checked and written under one."""

from dataclasses import dataclass, field
from pathlib import Path

import filelock

from session_memory.consolidation import backends, progress
from session_memory.consolidation.batch import Batch, Method, Proposal, current_topics, next_batch, waiting
from session_memory.consolidation.extractive import Extractive
from session_memory.consolidation.llm import LanguageModel
from session_memory.domain import times
from session_memory.domain.errors import SessionMemoryError
from session_memory.journal.topics import TopicFile, topic_path
from session_memory.memory import Memory
from session_memory.store import topics
from session_memory.store.topic_writing import save_topic
from session_memory.store.view import View
from session_memory.system import reports
from session_memory.system.settings import cache_folder

_MOST_FAILURES = 3  # by then the model is probably down, and more batches would only cost time or money
_RUNS_REPORTED = 5  # they go into the reply of `memory_status`


@dataclass
class RunResult:
    """What a run did, or in a dry run would do."""

    method: str
    entries: int = 0
    facts: list[str] = field(default_factory=list)
    changes: dict[str, tuple[str, str]] = field(default_factory=dict)  # by file: our text before and after
    errors: list[str] = field(default_factory=list)

    def summary(self) -> dict[str, object]:
        """Return the counts and the last error, as `--json` and `status` show them."""
        summary: dict[str, object] = {
            "by": self.method,
            "entries": self.entries,
            "facts": len(self.facts),
            "topics": len(self.changes),
        }
        if self.errors:
            summary["error"] = self.errors[-1]
        return summary

    def add_change(self, path: str, before: str, after: str) -> None:
        """Note a topic's new text. Of several changes to one file, the first text and the last are kept."""
        if before == after:
            return
        if path in self.changes:
            before, _ = self.changes[path]
        self.changes[path] = (before, after)

    def add_batch(self, batch: Batch, proposal: Proposal) -> None:
        """Note what was made of one batch."""
        self.entries += len(batch.events)
        self.facts += [fact.content for fact in proposal.facts]
        for topic in proposal.topics:
            old = batch.topics.get(topic.name)
            self.add_change(topic_path(batch.audience, topic.name), old.text if old else "", topic.text)


def chosen_method(*, use_model: bool = True) -> Method:
    """Return the user's language model if they have named one, and else the method that only quotes."""
    ask = backends.configured() if use_model else None
    return LanguageModel(ask) if ask else Extractive()


def consolidate(memory: Memory, method: Method, *, dry_run: bool = False, most: int | None = None) -> RunResult:
    """Consolidate all that waits, or `most` batches. One that fails changes nothing, and waits for the next run."""
    result = RunResult(method.name)
    folder = cache_folder(memory.workspace)
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    try:
        with filelock.FileLock(folder / "consolidation.lock", timeout=0):
            _take_batches(memory, method, result, dry_run=dry_run, most=most)
            if not result.errors:
                _drop_outdated(memory, result, dry_run=dry_run)
            if not dry_run and (result.entries or result.changes or result.errors):
                _report(memory.workspace, result)
    except filelock.Timeout:
        raise SessionMemoryError("Another consolidation of this workspace is running. Try again later.") from None
    return result


def _take_batches(memory: Memory, method: Method, result: RunResult, *, dry_run: bool, most: int | None) -> None:
    tried: set[str] = set()
    batches = 0
    for kind in method.kinds:
        while len(result.errors) < _MOST_FAILURES and batches != most:
            memory.embed_new()
            with memory.view() as view:
                wanted = waiting(memory.workspace, view, [kind], skip=tried)
                batch = next_batch(view, wanted, method.most_chars)
            if batch is None:
                break
            batches += 1
            tried.update(event.id for event in batch.events)
            try:
                proposal = method.propose(batch)
                if not dry_run:
                    _write(memory, method, batch, proposal)
            except SessionMemoryError as error:
                result.errors.append(str(error))
            else:
                result.add_batch(batch, proposal)


def _write(memory: Memory, method: Method, batch: Batch, proposal: Proposal) -> None:
    with memory.transaction() as transaction:
        view = transaction.view
        if _has_changed(view, batch, proposal):
            raise SessionMemoryError("A topic or an event changed while it was being consolidated. Run it again.")
        files = {topics.loose_name(file.path): file for file in view.topic_files()}
        if proposal.facts:
            transaction.merge(proposal.facts)
        for topic in proposal.topics:
            path = topic_path(batch.audience, topic.name)
            old = files.get(path.casefold())
            cites = _lasting_cites(view, old) if old else ()
            save_topic(transaction, TopicFile(path, topic.description, topic.project, cites), topic.text)
        transaction.update_overview()
        # This goes last: after a kill the batch comes again, less the events that a topic cites by then.
        progress.add(memory.workspace, method.name, [event.id for event in batch.events])


def _has_changed(view: View, batch: Batch, proposal: Proposal) -> bool:
    now = current_topics(view, batch.audience)
    was_edited = any(now.get(topic.name) != batch.topics.get(topic.name) for topic in proposal.topics)
    return was_edited or any(view.is_gone(event.id) for event in batch.events)


def _drop_outdated(memory: Memory, result: RunResult, *, dry_run: bool) -> None:
    """Replies hide outdated statements at once; this takes them out of the files too."""
    if dry_run:
        with memory.view() as view:
            for file in view.topic_files():
                _note_outdated(view, file, result)
        return
    with memory.transaction() as transaction:
        view = transaction.view
        for file in view.topic_files():
            if _note_outdated(view, file, result):
                _, text = result.changes[file.path]
                save_topic(transaction, TopicFile(file.path, cites=_lasting_cites(view, file)), text)
        transaction.update_overview()


def _note_outdated(view: View, file: TopicFile, result: RunResult) -> bool:
    """Add a change to the result if the topic has outdated statements and no batch has rewritten it, and say if so."""
    text = topics.current_text(view, file)
    if text == file.text or file.path in result.changes:
        return False
    result.add_change(file.path, file.text, text)
    return True


def _lasting_cites(view: View, file: TopicFile) -> tuple[str, ...]:
    """What an agent's text as a whole rests on holds for as long as that text stays."""
    return () if topics.has_lost_its_sources(view, file) else file.cites


def _report(workspace: Path, result: RunResult) -> None:
    earlier = reports.read_report(workspace, reports.CONSOLIDATION).get("runs", [])
    latest = {"at": times.now().isoformat(), **result.summary()}
    runs = [latest, *earlier][:_RUNS_REPORTED]
    reports.write_report(workspace, reports.CONSOLIDATION, {"runs": runs})
