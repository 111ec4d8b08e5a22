"""One open workspace: the journal, the index that follows it, and the housekeeping around each call.

Locks are always taken in this order: the workspace's, the cache's, the index's.
"""

import contextlib
import logging
import threading
import time
from collections.abc import Iterator, Sequence
from datetime import date
from pathlib import Path

from session_memory.domain.access import Member
from session_memory.domain.errors import SessionMemoryError, StorageError
from session_memory.domain.event import Event
from session_memory.journal import recent, retention, writer
from session_memory.journal.workspace import RECENT_FILE, Workspace
from session_memory.search.index import Index
from session_memory.store.lens import Lens
from session_memory.store.recent_view import RecentView
from session_memory.system.settings import cache_folder

_TIDY_SECONDS = 1.0
_IDLE_TIDY_SECONDS = 20.0
_LONGEST_UNSAVED_SECONDS = 60.0
_log = logging.getLogger(__name__)


class Store:
    def __init__(self, root: Path, *, background: bool) -> None:
        self.workspace = Workspace(root)
        self.workspace.config()
        self.index = Index(self.workspace, cache_folder(root), fetch_model=background)
        self._view = RecentView(self.workspace)
        self._view_problem = ""
        self._pruned_on: date | None = None
        self._tidied = self._used = float("-inf")
        self._closed = threading.Event()
        self._worker = threading.Thread(target=self._work, name="session-memory", daemon=True) if background else None
        if self._worker:
            self._worker.start()

    @contextlib.contextmanager
    def reading(self, member: Member | None = None) -> Iterator[Lens]:
        """Never start a read or a write inside this block."""
        self._used = time.monotonic()
        self.workspace.config()
        self._tidy(_TIDY_SECONDS)
        with self.index.lock:
            self.index.refresh()
            yield Lens(self.index, member)

    @contextlib.contextmanager
    def writing(self, member: Member | None = None) -> Iterator[Lens]:
        """No other process writes during this block, so what it checks still holds when it appends."""
        self._used = time.monotonic()
        self.workspace.config()
        self._start_day()
        with self.index.lock:
            self.index.refresh()  # catching up may take long, and other writers need not wait for that
        with self.workspace.lock(), self.index.lock:
            self.index.refresh()
            self._rescue_view()
            yield Lens(self.index, member)
            self.index.refresh()
            self.update_view()

    def append(self, events: Sequence[Event]) -> None:
        """Call inside `writing`. The block's lens is stale afterwards."""
        if events:
            writer.append(self.workspace, events, self.index.follower.positions)
            self.index.refresh()

    def update_view(self) -> None:
        """Call inside `writing`. The journal is safe by now, so a failure here is only a warning."""
        if self._rescue_view():
            with self._view_failures():
                self._view.write(Lens(self.index, None))

    def warnings(self) -> list[str]:
        """What the owner should know about the files."""
        with self.index.lock:
            found = [*self.workspace.config().warnings, *self.index.follower.warnings, self._view_problem]
        if saved := recent.recovered_files(self.workspace):
            found.append(
                f"Edits to {RECENT_FILE} were saved in {', '.join(saved[-3:])}. Record what counts, then delete."
            )
        return list(filter(None, found))

    def close(self) -> None:
        if not self._closed.is_set():
            self._closed.set()
            if self._worker:
                self._worker.join(5)
            with _best_effort():
                self.index.save()
            self.index.close()

    def _rescue_view(self) -> bool:
        self._view_problem = ""
        with self._view_failures():
            self.append(self._view.rescue_edits(self.index.catalog))
        return not self._view_problem

    @contextlib.contextmanager
    def _view_failures(self) -> Iterator[None]:
        try:
            yield
        except (OSError, StorageError) as error:
            self._view_problem = f"{RECENT_FILE} could not be updated: {getattr(error, 'strerror', None) or error}"

    def _start_day(self) -> None:
        if self._pruned_on != date.today():
            self._pruned_on = date.today()
            with contextlib.suppress(StorageError):  # a read-only workspace still answers
                self.workspace.keep_out_of_git()
            if self.workspace.config().prune == "move":
                with contextlib.suppress(StorageError):
                    retention.move_expired(self.workspace)

    def _tidy(self, interval: float) -> None:
        self._start_day()
        if abs(time.monotonic() - self._tidied) < interval:
            return
        self._tidied = time.monotonic()
        with contextlib.suppress(StorageError):
            with self.index.lock:
                self.index.refresh()
                if self._view.is_current(Lens(self.index, None)):
                    return
            with self.workspace.lock(), self.index.lock:
                self.index.refresh()
                self.update_view()

    def _work(self) -> None:
        busy, saved = False, time.monotonic()
        while not self._closed.wait(0 if busy else 0.5):
            busy = False
            with _best_effort():
                self._tidy(_IDLE_TIDY_SECONDS)
                busy = self.index.embed_some()
                # Saving is pure Python and would slow a call down, so it waits for a pause.
                if time.monotonic() > min(self._used + 1, saved + _LONGEST_UNSAVED_SECONDS):
                    saved = time.monotonic()
                    busy |= self.index.save()


@contextlib.contextmanager
def _best_effort() -> Iterator[None]:
    """For work on derived data, which the next call or process does again if it must."""
    try:
        yield
    except (OSError, SessionMemoryError):
        pass
    except Exception:  # Whoosh raises anything when its files vanish under it
        _log.debug("the index was not saved", exc_info=True)
