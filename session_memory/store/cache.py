"""Everything that is derived from the journal, and its copy in the user's cache folder."""

import contextlib
import logging
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import filelock
import numpy as np

from session_memory.catalog import snapshot
from session_memory.catalog.columns import cue_text
from session_memory.domain.event import Event
from session_memory.domain.results import Progress
from session_memory.journal.workspace import Workspace
from session_memory.search.model import ModelSource

if TYPE_CHECKING:
    from session_memory.search.embedder import Embedder
    from session_memory.search.index import SearchIndex

_WORTH_SAVING = 500  # rows; fewer are read again faster than they are saved
_TOLERATED_DEAD_ROWS = 10_000  # fewer waste too little memory to be worth loading the catalog again
# How long a call waits for an endpoint to embed new entries. The request goes on without it.
_SIMILAR_SECONDS = 1.0  # every record waits this long for a slow one, and words find similar events too
_NEW_ENTRIES_SECONDS = 3.0  # enough for a first request, which has to connect
_log = logging.getLogger(__name__)


class Cache:
    """The catalog and the search index of one workspace. All of it can be made again from the files.

    Hold `lock`, the catalog's lock, while using `catalog`, `search`, `refresh` or `recover`. The rest take it.
    Call `prepare_query`, `prepare_similar` and `embed_new` with no lock held, since they may wait for an endpoint.
    """

    def __init__(self, workspace: Workspace, folder: Path, *, fetch_model: bool) -> None:
        self.lock = threading.RLock()
        self.models = ModelSource(fetch=fetch_model)
        self.catalog = snapshot.load(folder, workspace)
        self._workspace = workspace
        self._folder = folder
        self._search: SearchIndex | None = None
        self._was_reloaded = False
        self._saved_changes = 0  # the catalog's count of changes when it was last saved

    @property
    def search(self) -> "SearchIndex":
        """The search index over the catalog."""
        if self._search is None:
            # Whoosh and the ranking rules are slow to import, and a briefing needs neither.
            from session_memory.search.index import SearchIndex  # noqa: PLC0415

            self._search = SearchIndex(self._folder, self.catalog, self.lock, self.models, self.refresh)
        return self._search

    def refresh(self, *, scan: bool = False) -> None:
        """Bring the catalog up to date with the files."""
        try:
            self.catalog.refresh(scan=scan)
        except BaseException:
            self._reload()
            raise
        self._was_reloaded = False

    def recover(self) -> None:
        """Refresh if another thread's refresh has failed, which leaves the catalog as old as its snapshot."""
        if self._was_reloaded:
            self.refresh()

    def prepare_query(self, text: str) -> None:
        """Get the vectors that a search for this text will need."""
        if not text:
            return
        if self.models.remote():
            self._fresh_embedder().prepare_query(text)
        else:
            self.models.prepare(text, query=True)

    def prepare_similar(self, event: Event) -> None:
        """Get the vectors of an entry that was just written, unless an endpoint is slow to send them."""
        self.models.prepare(event.content, query=False)
        self.models.prepare(cue_text(event), query=False)
        self.embed_new(_SIMILAR_SECONDS)

    def embed_new(self, seconds: float = _NEW_ENTRIES_SECONDS) -> None:
        """Give an endpoint a moment to embed the new entries. A local model embeds them when they are first needed."""
        if self.models.remote():
            self._fresh_embedder().wait_for_new(seconds)

    def backlog(self) -> int:
        """Count the rows that search by meaning does not cover yet. It is 0 until something was searched."""
        with self.lock:
            return self._search.embedder.backlog() if self._search else 0

    def embed_some(self) -> bool:
        """Embed a little of the backlog, and say whether there was any."""
        search = self._search
        return search.embedder.embed_some() if search else False

    def save(self, *, everything: bool = False, progress: Progress | None = None) -> bool:
        """Save what is worth saving, unless another process is at it, and say whether more is waiting."""
        with self.lock:
            unsaved_rows = self.catalog.change_count - self._saved_changes
            unsaved_words = self._search.unsaved_words() if self._search else 0
        save_words = everything or unsaved_words >= _WORTH_SAVING
        if not save_words and unsaved_rows < _WORTH_SAVING:
            return False

        more = False
        try:
            with self._folder_lock(wait=everything):
                self._save_catalog(everything)
                if save_words:
                    with self.lock:
                        search = self.search
                    more = search.save_words(everything=everything, progress=progress)
        except filelock.Timeout:
            return False  # the other process saves the same
        self._shed_dead_rows()
        return more

    def complete(self, progress: Progress) -> None:
        """Fetch the model if it is missing, and bring all of the cache up to date."""
        self.save(everything=True, progress=progress)
        self.models.get(wait=True)
        with self.lock:
            search = self.search
        search.embedder.embed_all(progress)

    def scrub(self) -> None:
        """Delete from the cache folder every text that has left the files."""
        with self._folder_lock(wait=True), self.lock:
            self.refresh(scan=True)
            snapshot.delete(self._folder)
            self.search.scrub()
            if len(self.catalog.row_of) >= _WORTH_SAVING:
                self._save_catalog(always=True)

    def close(self) -> None:
        """Stop any download of the model, and close the search index's files."""
        self.models.close()
        with self.lock:
            self._drop_search()

    def _fresh_embedder(self) -> "Embedder":
        with self.lock:
            self.refresh()
            return self.search.embedder

    def _save_catalog(self, always: bool) -> None:
        with self.lock:
            self.refresh(scan=always)  # after taking the folder's lock, so that no purged text goes back in
            if not always and self.catalog.change_count == self._saved_changes:
                return
            packed = snapshot.pack(self.catalog)
            self._saved_changes = self.catalog.change_count
        snapshot.write(self._folder, packed)
        _log.debug("Saved the catalog in %s.", self._folder)

    def _shed_dead_rows(self) -> None:
        """A snapshot has no dead rows, so loading it again frees them."""
        with self.lock:
            dead = np.count_nonzero(~self.catalog["alive"])
            if dead > max(len(self.catalog) // 2, _TOLERATED_DEAD_ROWS):
                self._reload()
                self.refresh()

    def _reload(self) -> None:
        self._drop_search()
        self.catalog = snapshot.load(self._folder, self._workspace)
        self._was_reloaded = True
        self._saved_changes = 0

    def _drop_search(self) -> None:
        if self._search:
            self._search.close()
        self._search = None

    @contextlib.contextmanager
    def _folder_lock(self, *, wait: bool) -> Iterator[None]:
        """Keep other processes from writing the cache folder."""
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with filelock.FileLock(self._folder / "lock", timeout=-1 if wait else 0):
            yield
