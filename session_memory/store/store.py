"""One open workspace: it hands out views and transactions, and does the housekeeping around them.

Locks are always taken in this order: the workspace's, the cache folder's, the catalog's.
"""

import contextlib
import logging
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from datetime import date
from pathlib import Path
from typing import TypeVar

from session_memory.domain.access import Member
from session_memory.domain.errors import SessionMemoryError, StorageError
from session_memory.domain.event import Event
from session_memory.domain.projects import Traits
from session_memory.domain.results import Progress
from session_memory.journal import retention
from session_memory.journal.projects import ProjectFolder
from session_memory.journal.workspace import RECENT_FILE, Workspace
from session_memory.store import merging, notices, whereabouts
from session_memory.store.cache import Cache
from session_memory.store.caller import Caller
from session_memory.store.recent_file import RecentFile
from session_memory.store.transaction import Transaction
from session_memory.store.view import View
from session_memory.system import reports
from session_memory.system.settings import cache_folder
from session_memory.system.threads import Worker

_Result = TypeVar("_Result")

# How often RECENT_EVENTS.md is compared with the journal. A person's edit must show in a call within 2 seconds.
_CHECK_SECONDS = 1.0
_IDLE_CHECK_SECONDS = 20.0  # between calls, only a reader of the file is waiting
_REST_SECONDS = 0.5  # between two rounds of the background thread, when it has nothing to do
_QUIET_SECONDS = 1.0  # saving is pure Python and would slow a call down, so it waits for this long a pause
_LONGEST_UNSAVED_SECONDS = 60.0  # but a busy server never pauses
_CLOSING_SECONDS = 5.0  # more than any one step of the background thread should take
_FEW_ENTRIES = 2_000  # a merge of more leaves it to the next call to read them, so that it stays small in memory
_log = logging.getLogger(__name__)


class Store:
    """A workspace's files and its cache. With `background`, it owns a thread that embeds and saves until `close`."""

    def __init__(self, root: Path, *, background: bool) -> None:
        self.workspace = Workspace(root)
        whereabouts.note_opening(self.workspace, was_missing=self.workspace.create())
        self.workspace.config()  # a wrong config is refused at once
        self.cache = Cache(self.workspace, cache_folder(root), background=background)
        self.projects = ProjectFolder(self.workspace)
        self._recent_file = RecentFile(self.workspace, self.cache)
        self._day: date | None = None  # on which the chores were last done; a mere reader does none
        self.is_serving = False
        self._is_closed = False
        self._checked_at = float("-inf")
        self._used_at = float("-inf")
        self._last_failure = ""
        self._worker = Worker("cache", self._work_in_background) if background else None

    @contextlib.contextmanager
    def view(self, member: Member | None, *, refresh: bool = True, captured_in: str | None = None) -> Iterator[View]:
        """Read as a member, or as the owner. Start no other read or write inside the block."""
        if refresh:
            self._begin_call()
            self._catch_up(_CHECK_SECONDS)
        with self.cache.lock:
            self.cache.recover()
            yield View(self.workspace, self.cache, member, captured_in)

    def with_vectors(
        self,
        read: Callable[[View], _Result],
        member: Member | None,
        *,
        refresh: bool,
        captured_in: str | None,
        seconds: float | None = None,
    ) -> _Result:
        """Return what a function reads through a view, where it searches by meaning. It must change nothing.

        An external store is never asked under the lock, so the function is run again once what it lacked is fetched.
        The store is given `seconds` for all of that, or else a few for each request.
        """
        if refresh:
            self._begin_call()
            self._catch_up(_CHECK_SECONDS)

        def one_pass() -> _Result:
            with self.view(member, refresh=False, captured_in=captured_in) as view:
                return read(view)

        external = self.cache.external
        return external.read(one_pass, seconds) if external else one_pass()

    @contextlib.contextmanager
    def view_of_newest_days(self, captured_in: str | None) -> Iterator[View | None]:
        """Read as the owner without waiting for a large journal that has no cache yet. Any other gives None.

        The view cannot search. Start no other read or write inside the block.
        """
        self._begin_call()
        with self.cache.of_newest_days() as cache:
            yield View(self.workspace, cache, None, captured_in) if cache else None

    @contextlib.contextmanager
    def transaction(self, caller: Caller) -> Iterator[Transaction]:
        """Write as a caller. No other thread or process writes during the block."""
        self._begin_write()
        with self.cache.lock:
            self.cache.refresh()  # this may take long, and other writers need not wait for that
        with self._write_locks():
            self._recent_file.rescue_edits()
            transaction = Transaction(self.workspace, self.cache, self._recent_file, caller)
            yield transaction
            self._recent_file.update()
        if transaction.has_erased:
            self._scrub()
            transaction.unreached = self.cache.scrub_store()

    def merge(self, events: Iterable[Event], *, command: str = "", dry_run: bool = False) -> merging.Merged:
        """Add a stream of entries that have ids already, taking the lock for a part at a time."""
        if dry_run:
            with self.cache.lock:
                self.cache.refresh()
            return merging.merge(self.workspace, self.cache, events, dry_run=True)
        self._begin_write()
        self._catch_up(_CHECK_SECONDS)
        with self._logging_failures():
            self.cache.save()  # now, since saving at the close would first read all that is merged
        merged = merging.merge(self.workspace, self.cache, events, command=command)
        if 0 < merged.added <= _FEW_ENTRIES:
            with self.transaction(Caller()) as transaction:  # which brings RECENT_EVENTS.md up to date
                if merged.linked:
                    transaction.update_overview()
        return merged

    def index_words(self, progress: Progress) -> None:
        """Save the word index with all that is new, so that the next search need not make it. It embeds nothing."""
        with self._logging_failures():
            self.cache.save(everything=True, progress=progress)

    def claim(self, repository: Traits) -> str:
        """Return a repository's project, after noting which one that is."""
        self._check_open()
        return self.projects.claim(repository)

    def prune(self) -> list[str]:
        """Move or delete the day files that are past retention, and return their names."""
        self._check_open()
        if self.workspace.config().prune == "move":
            moved = retention.move_expired(self.workspace)
            self._begin_day()
            return moved
        with self.transaction(Caller()) as transaction:
            return transaction.delete_expired()

    def start_serving(self) -> None:
        """Do the day's chores, as a first write would, and keep RECENT_EVENTS.md current from now on."""
        self.is_serving = True
        self._begin_day()

    def refuse_writes(self) -> None:
        """Have every later write raise `StorageError`."""
        self._is_closed = True

    def warnings(self) -> list[str]:
        """Say what the owner should know about the files."""
        found = [*self.workspace.config().warnings, *notices.about_folder(self.workspace)]
        with self.cache.lock:
            found += notices.about_hidden_text(self.workspace, self.cache.catalog)
            found += self.cache.catalog.follower.warnings
            if self._recent_file.problem:
                found.append(self._recent_file.problem)
        if self.cache.external:
            found += notices.about_store(self.cache.external)
        return found

    def close(self) -> None:
        """Stop the threads, and save the cache if that is worth it."""
        if self._worker:
            self._worker.stop(_CLOSING_SECONDS)
        with self._logging_failures():
            self.cache.save()
        self.cache.close()

    def _begin_call(self) -> None:
        self._used_at = time.monotonic()
        self.workspace.config()  # it may have been edited, and a wrong one is this call's error

    def _begin_write(self) -> None:
        self._check_open()
        self._begin_call()
        self._begin_day()

    def _check_open(self) -> None:
        if self._is_closed:
            raise StorageError("This Memory is closed, so nothing was written. Open a new one.")
        self.workspace.check_present()

    def _scrub(self) -> None:
        try:
            self.cache.scrub()
        except OSError as error:
            raise StorageError(
                f"Erased text may be left in {cache_folder(self.workspace.root)}: {error.strerror}. Delete that folder."
            ) from error
        reports.write_report(self.workspace.root, reports.PURGE, {})

    def _begin_day(self) -> None:
        """Do the chores that are due once a day. A read-only workspace still answers."""
        if self._day == date.today():
            return
        self._day = date.today()
        whereabouts.note_writing(self.workspace)
        try:
            self.workspace.keep_out_of_git()
        except StorageError as error:
            _log.debug(".gitignore was not updated: %s", error)
        try:
            if self.workspace.config().prune == "move":
                retention.move_expired(self.workspace)
        except StorageError as error:
            _log.debug("Old day files were not moved: %s", error)

    def _catch_up(self, check_seconds: float) -> None:
        """Refresh the catalog, and RECENT_EVENTS.md too if that was last checked more than `check_seconds` ago."""
        with self.cache.lock:
            self.cache.refresh()
        if not self._is_check_due(check_seconds):
            return
        self._checked_at = time.monotonic()
        try:
            with self.cache.lock:
                # A mere reader leaves a committed workspace clean, though the file's entries have grown old.
                is_due = not self._recent_file.is_current() if self._day else self._recent_file.is_edited()
            if is_due and not self._is_closed:
                self._begin_day()
                with self._write_locks():
                    self._recent_file.update()
        except StorageError as error:  # a read-only workspace still answers
            _log.debug("%s was not updated: %s", RECENT_FILE, error)

    def _is_check_due(self, seconds: float) -> bool:
        return abs(time.monotonic() - self._checked_at) >= seconds

    @contextlib.contextmanager
    def _write_locks(self) -> Iterator[None]:
        """Take the locks for writing, just after a refresh."""
        with self.workspace.lock(), self.cache.lock:
            if self.cache.catalog.follower.is_behind():  # someone wrote before the lock was ours
                self.cache.refresh()
            yield

    def _work_in_background(self, stopping: threading.Event) -> None:
        busy = False
        saved_at = time.monotonic()
        while not stopping.wait(0 if busy else _REST_SECONDS):
            busy = False
            with self._logging_failures():
                if self._day:
                    self._begin_day()
                if self._is_check_due(_IDLE_CHECK_SECONDS):
                    self._catch_up(_IDLE_CHECK_SECONDS)
                busy = self.cache.embed_some()
                save_at = min(self._used_at + _QUIET_SECONDS, saved_at + _LONGEST_UNSAVED_SECONDS)
                if time.monotonic() > save_at:
                    saved_at = time.monotonic()
                    self.cache.load_latest()
                    busy |= self.cache.save()

    @contextlib.contextmanager
    def _logging_failures(self) -> Iterator[None]:
        """For work on derived data, which the next call or process does again if it must."""
        try:
            yield
        except Exception as error:  # noqa: BLE001 - the journal is safe, so no failure here may reach a caller
            # The background thread tries twice a second, so the same failure is logged once.
            if repr(error) == self._last_failure:
                return
            self._last_failure = repr(error)
            # A cache folder may be read-only or deleted at any moment, and the next call reports a wrong config.
            expected = isinstance(error, OSError | SessionMemoryError)
            level = logging.DEBUG if expected else logging.WARNING
            _log.log(level, "The cache was not brought up to date.", exc_info=error)
