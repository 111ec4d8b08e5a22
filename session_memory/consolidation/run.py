"""One run of consolidation. What to make of a batch is decided without a lock, then checked and written under one."""

from pathlib import Path

import filelock

from session_memory.consolidation import backends, tidying, writing
from session_memory.consolidation.batch import Batch, Method, next_batch, next_review, uncued_ids, waiting
from session_memory.consolidation.extractive import Extractive
from session_memory.consolidation.llm import LanguageModel
from session_memory.consolidation.result import RunResult
from session_memory.domain import times
from session_memory.domain.errors import SessionMemoryError
from session_memory.memory import Memory
from session_memory.store.view import View
from session_memory.system import reports
from session_memory.system.settings import cache_folder

_MOST_FAILURES = 3  # by then the model is probably down, and more batches would only cost time or money
_RUNS_REPORTED = 5  # they go into the reply of `memory_status`

# Events that were filed without cues get theirs a little at a time, so that a long journal does not run up a bill.
_CATCH_UP_BATCHES = 5
_CATCH_UP_EVENTS = 400  # about what those batches can hold


def chosen_method(*, use_model: bool = True) -> Method:
    """Return the user's language model if they have named one, and else the method that only quotes."""
    ask = backends.configured() if use_model else None
    return LanguageModel(ask) if ask else Extractive()


def consolidate(memory: Memory, method: Method, *, dry_run: bool = False, most: int | None = None) -> RunResult:
    """Consolidate all that waits, or `most` batches. One that fails changes nothing, and waits for the next run."""
    run = _Run(memory, method, dry_run=dry_run, most=most)
    result = run.result
    folder = cache_folder(memory.workspace)
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    try:
        with filelock.FileLock(folder / "consolidation.lock", timeout=0):
            run.file_waiting()
            if not result.errors:
                run.catch_up()
                refiled = run.refile_moved()
                tidying.tidy(memory, refiled, result, dry_run=dry_run)
            if not dry_run and result.has_news:
                _report(memory.workspace, result)
    except filelock.Timeout:
        raise SessionMemoryError("Another consolidation of this workspace is running. Try again later.") from None
    return result


class _Run:
    """The batches of one run, which all count towards one limit."""

    def __init__(self, memory: Memory, method: Method, *, dry_run: bool, most: int | None) -> None:
        self.result = RunResult(method.name)
        self._memory = memory
        self._method = method
        self._carry_out = writing.preview if dry_run else writing.write
        self._most = most
        self._batches = 0
        self._tried: set[str] = set()

    def file_waiting(self) -> None:
        """Take the entries that no run has seen."""
        for kind in self._method.kinds:
            while len(self.result.errors) < _MOST_FAILURES and self._batches != self._most:
                self._memory.embed_new()
                batch = self._next_batch(kind)
                if batch is None:
                    break
                self._take(batch)

    def catch_up(self) -> None:
        """Review some of the events that were filed without cues. It stops at the first failure."""
        if not self._method.reviews or self._batches == self._most:
            return
        workspace = self._memory.workspace
        with self._memory.view() as view:
            ids = uncued_ids(workspace, view, self._done(), _CATCH_UP_EVENTS)
        for _ in range(_CATCH_UP_BATCHES):
            done = self._done()
            batch = self._next_review([id for id in ids if id not in done], self._method)
            if batch is None:
                return
            self._take(batch)
            if self.result.errors or self._batches == self._most:
                return

    def refile_moved(self) -> set[str]:
        """Quote the events that have moved to another project in its topics, with no model, and return their ids."""
        method = Extractive()
        with self._memory.view() as view:
            ids = [id for id in tidying.moved_ids(view) if id not in self.result.superseded]
        refiled: set[str] = set()
        while True:
            batch = self._next_review([id for id in ids if id not in refiled], method)
            if batch is None:
                return refiled
            try:
                self._carry_out(self._memory, batch, method.propose(batch), self.result)
            except SessionMemoryError as error:
                self.result.errors.append(str(error))
                return refiled
            refiled.update(event.id for event in batch.events)

    def _next_batch(self, kind: str) -> Batch | None:
        workspace = self._memory.workspace

        def gather(view: View) -> Batch | None:
            wanted = waiting(workspace, view, [kind], skip=self._done())
            return next_batch(workspace, view, wanted, self._method)

        return self._memory.with_vectors(gather)

    def _next_review(self, ids: list[str], method: Method) -> Batch | None:
        return self._memory.with_vectors(lambda view: next_review(self._memory.workspace, view, ids, method))

    def _done(self) -> set[str]:
        """In a dry run, the events that it would have superseded are still current."""
        return self._tried | self.result.superseded

    def _take(self, batch: Batch) -> None:
        self._batches += 1
        self._tried.update(event.id for event in batch.events)
        try:
            proposal = self._method.propose(batch)
            self._carry_out(self._memory, batch, proposal, self.result)
        except SessionMemoryError as error:
            self.result.errors.append(str(error))


def _report(workspace: Path, result: RunResult) -> None:
    earlier = reports.read_report(workspace, reports.CONSOLIDATION).get("runs", [])
    latest = {"at": times.now().isoformat(), **result.summary()}
    runs = [latest, *earlier][:_RUNS_REPORTED]
    reports.write_report(workspace, reports.CONSOLIDATION, {"runs": runs})
