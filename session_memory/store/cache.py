"""Everything that is derived from the journal, and its copy in the user's cache folder."""

import contextlib
import copy
import logging
import os
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import filelock

from session_memory.catalog import newest_days, snapshot
from session_memory.catalog.catalog import Catalog
from session_memory.catalog.columns import cue_text
from session_memory.catalog.mapped import MappedFile
from session_memory.domain.event import Event
from session_memory.domain.results import Progress
from session_memory.journal.follower import Change
from session_memory.journal.workspace import Workspace
from session_memory.search.model import ModelSource
from session_memory.system.settings import setting

if TYPE_CHECKING:
    from session_memory.search.built_in import BuiltInVectors
    from session_memory.search.embedder import Embedder
    from session_memory.search.external.parts import External
    from session_memory.search.index import SearchIndex

_WORTH_SAVING = 500  # rows; fewer are read again faster than they are saved
_WORDS_WORTH_KEEPING = 2_000  # rows whose words are only in memory; a query would wait long for more to be read again
# How long a call waits for an endpoint to embed new entries. The request goes on without it.
_SIMILAR_SECONDS = 1.0  # every record waits this long for a slow one, and words find similar events too
_NEW_ENTRIES_SECONDS = 3.0  # enough for a first request, which has to connect
# How long a call waits for an external store: once to store new vectors, and once more to fetch its candidates'.
STORE_SECONDS_OF_RECORD = 2.0
STORE_SECONDS_OF_QUERY = 5.0
_STORE_SECONDS_OF_INDEX = 1_000_000.0  # as good as no limit, but for that on each request
_log = logging.getLogger(__name__)


class Cache:
    """The catalog and the search index of one workspace. All of it can be made again from the files.

    Hold `lock`, the catalog's lock, while using `catalog`, `search`, `refresh` or `recover`. The rest take it.
    Call `prepare_query`, `prepare_similar` and `embed_new` with no lock held, since they wait for the model.
    With `background`, a missing model is fetched, and the owner has a thread that calls `embed_some`.

    Attributes:
        external: The store that holds the vectors in place of the cache folder, if the user has set one.
    """

    def __init__(self, workspace: Workspace, folder: Path, *, background: bool) -> None:
        self.lock = threading.RLock()
        self.models = ModelSource(fetch=background)
        self._workspace = workspace
        self._folder = folder
        self._background = background
        self._snapshot = snapshot.find(folder)
        self.catalog = snapshot.load(self._snapshot, workspace)
        self._search: SearchIndex | None = None
        self._was_reloaded = False
        self._was_similar_asked = False
        self._saved_changes = 0  # the catalog's count of changes when it was last saved
        self._is_cold = not self._snapshot.tables  # then the next refresh reads the whole journal
        self._hurry = threading.Lock()  # that refresh pauses while someone holds this
        self._upkeep = threading.RLock()  # held by long work, during which the catalog must stay the same object
        self.external = _external(folder, self.lock, self._latest_catalog)

    @property
    def search(self) -> "SearchIndex":
        """The search index over the catalog."""
        if self._search is None:
            # Whoosh and the ranking rules are slow to import, and a briefing needs neither.
            from session_memory.search.index import SearchIndex  # noqa: PLC0415

            self._search = SearchIndex(
                self._folder,
                self.catalog,
                self.lock,
                self.models,
                self.refresh,
                has_background=self._background,
                external=self.external,
            )
        return self._search

    def refresh(self, *, scan: bool = False) -> None:
        """Bring the catalog up to date with the files."""
        self._drop_if_overwritten()
        try:
            if self._is_cold:
                self.catalog.take_in(self._giving_way(self.catalog.follower.changes()))
            else:
                self.catalog.refresh(scan=scan)
        except BaseException:
            self._reload()
            raise
        self._is_cold = False
        self._was_reloaded = False

    def recover(self) -> None:
        """Refresh if the catalog is only as old as its snapshot, as after another thread's refresh has failed."""
        self._drop_if_overwritten()
        if self._was_reloaded:
            self.refresh()

    @contextlib.contextmanager
    def of_newest_days(self) -> Iterator["Cache | None"]:
        """Give a cache with a partial catalog and no search, or None if the whole one takes hardly longer.

        It needs no lock. A thread that is reading the whole journal pauses during the block, or it would slow it down.
        """
        with self._hurry:
            partial = newest_days.read(self._workspace) if self._is_cold and self._can_save() else None
            if partial is None:
                yield None
                return
            other = copy.copy(self)
            other.catalog = partial
            yield other

    def load_search(self, *, shares_cores: bool) -> None:
        """Load the catalog, the word index and the model, or start its download."""
        self.models.sideline.is_on = not shares_cores
        with self.lock:
            self.refresh()
        self.models.get()  # with no lock, so that a briefing need not wait for it
        if self.external:
            self.external.link.load()
        with self.lock:
            self.recover()
            self._open_search()

    def prepare_query(self, text: str) -> None:
        """Get the vectors that a search for this text will need."""
        if text:
            self._prepare(lambda embedder: embedder.prepare_query(text), STORE_SECONDS_OF_QUERY)

    def expect_similar(self, content: str, cues: Sequence[str]) -> None:
        """Start on the vectors of an entry that is about to be written, if this caller asks for similar ones."""
        if self._was_similar_asked:
            self.models.begin(content, query=False)
            self.models.begin(cue_text(cues), query=False)

    def prepare_similar(self, event: Event) -> None:
        """Get the vectors of an entry that was just written, unless an endpoint is slow to send them."""
        self._was_similar_asked = True
        self._prepare(lambda embedder: embedder.embed_new(_SIMILAR_SECONDS, event.id), STORE_SECONDS_OF_RECORD)

    def embed_new(self) -> None:
        """Embed the new entries, unless an endpoint is slow to."""
        self._prepare(lambda embedder: embedder.embed_new(_NEW_ENTRIES_SECONDS, None), STORE_SECONDS_OF_QUERY)

    def backlog(self) -> int:
        """Count the rows that search by meaning does not cover yet. It is 0 until something was searched."""
        with self.lock:
            return self._search.embedder.backlog() if self._search else 0

    def embed_some(self) -> bool:
        """Embed a little of the backlog, and say whether there was any. Deletions that are waiting go first."""
        if self.external and not self._is_cold:
            self.external.erasure.catch_up()
        with self.lock:
            self.recover()
            search = self._search
        return search.embedder.embed_some() if search else False

    def save(self, *, everything: bool = False, progress: Progress | None = None) -> bool:
        """Save what is worth saving, unless another process is at it, and say whether more is waiting."""
        with self.lock:
            self._drop_if_overwritten()
            save_rows = self.catalog.change_count - self._saved_changes >= _WORTH_SAVING or self._lacks_snapshot()
            save_words = everything or self._unsaved_words() >= _WORTH_SAVING
            if not (save_rows or save_words or self._vectors_to_save()):
                return False
        try:
            with self._folder_lock(wait=everything):
                if save_rows or save_words:
                    self._save_catalog(everything)
                self._save_vectors()
                if not save_words:
                    return False
                with self.lock:
                    search = self.search
                return search.save_words(everything=everything, progress=progress)
        except filelock.Timeout:
            return False  # the other process saves the same

    def load_latest(self) -> None:
        """Start again from the snapshots if some process has saved later ones, so that all share the same memory.

        This also frees the dead rows, which no snapshot has.
        """
        if not self._upkeep.acquire(blocking=False):
            return
        try:
            with self.lock:
                self._load_latest()
        finally:
            self._upkeep.release()

    def complete(self, progress: Progress) -> None:
        """Fetch the model if it is missing, and bring all of the cache up to date."""
        with self._upkeep:
            self.save(everything=True, progress=progress)
            self.models.get(wait=True)
            with self.lock:
                search = self.search
            if self.external:
                self._complete_store(self.external, search.embedder, progress)
            else:
                search.embedder.embed_all(progress)
            with self._folder_lock(wait=True):
                self._save_vectors()

    def scrub(self) -> None:
        """Delete from the cache folder every text that has left the files, and note what an external store must."""
        with self._folder_lock(wait=True), self.lock:
            self.refresh(scan=True)
            if self.external:
                self.external.erasure.note_erased()
            snapshot.delete(self._folder)
            self.search.scrub()
            if self.catalog["first"].sum() >= _WORTH_SAVING:
                self._save_catalog(always=True)

    def scrub_store(self) -> list[str]:
        """Delete from an external store what `scrub` has noted, and name it if that is left to do. Hold no lock."""
        if not self.external:
            return []
        self.external.link.resume()
        self.external.erasure.catch_up()
        if not self.external.erasure.is_behind or not self.external.link.problem:
            return []
        _log.warning("%s", self.external.link.problem)
        return [self.external.name]

    def close(self) -> None:
        """Stop any download of the model, and close the search index's files."""
        self.models.close()
        if self.external:
            self.external.link.close()
        with self.lock:
            self._drop_search()

    def _giving_way(self, changes: Iterable[Change]) -> Iterator[Change]:
        for change in changes:
            with self._hurry:
                pass
            yield change

    def _prepare(self, step: Callable[["Embedder"], None], store_seconds: float) -> None:
        if not self.external:
            step(self._fresh_embedder())
            return
        with self.external.link.patience(store_seconds):
            step(self._fresh_embedder())
            self.external.erasure.catch_up()

    def _complete_store(self, external: "External", embedder: "Embedder", progress: Progress) -> None:
        external.link.resume()
        with external.link.patience(_STORE_SECONDS_OF_INDEX):
            external.erasure.catch_up()
            embedder.embed_all(progress)
            if not external.link.problem:  # else replies would warn of deletions that were done long ago
                external.erasure.repeat_purges()
                external.erasure.note_erased()
                external.erasure.catch_up()

    def _fresh_embedder(self) -> "Embedder":
        with self.lock:
            self._latest_catalog()
            return self.search.embedder

    def _latest_catalog(self) -> Catalog:
        """Hold the lock."""
        self.recover()
        if self.catalog.follower.is_behind():
            self.refresh()
        return self.catalog

    def _vectors(self) -> "BuiltInVectors | None":
        return self._search.embedder.built_in if self._search else None

    def _snapshots(self) -> list[MappedFile]:
        vectors = self._vectors()
        return [self._snapshot, vectors.snapshot] if vectors else [self._snapshot]

    def _can_save(self) -> bool:
        """If not, no hook's briefing would ever be whole."""
        with contextlib.suppress(OSError):
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        return os.access(self._folder, os.W_OK)

    def _lacks_snapshot(self) -> bool:
        """A large journal needs one even if it has few entries, or every hook would read only its newest days."""
        if self._snapshot.tables or self._saved_changes:
            return False
        return newest_days.is_large(position.size for position in self.catalog.follower.positions.values())

    def _unsaved_words(self) -> int:
        return self._search.unsaved_words() if self._search else 0

    def _vectors_to_save(self) -> "BuiltInVectors | None":
        """While a large backlog is worked off, they are saved only each time that half of it is done."""
        return self._search.embedder.worth_saving(_WORTH_SAVING) if self._search else None

    def _save_catalog(self, always: bool) -> None:
        with self.lock:
            self.refresh(scan=always)  # after taking the folder's lock, so that no purged text goes back in
            if not always and self.catalog.change_count == self._saved_changes:
                return
            packed = snapshot.pack(self.catalog)
            self._saved_changes = self.catalog.change_count
        snapshot.write(self._folder, packed)
        _log.debug("Saved the catalog in %s.", self._folder)

    def _save_vectors(self) -> None:
        with self.lock:
            self.refresh()  # as for the catalog
            vectors = self._vectors_to_save()
            packed = vectors.pack() if vectors else None
        if packed:
            packed.write()

    def _load_latest(self) -> None:
        if not any(each.is_replaced() for each in self._snapshots()):
            return
        if self._unsaved_words() > _WORDS_WORTH_KEEPING:
            return
        had_vectors = self._vectors() is not None
        self._reload()
        self.refresh()
        if had_vectors:  # so that the next query need not wait
            self._open_search()

    def _open_search(self) -> None:
        self.search.vectors()
        self.search.words()

    def _drop_if_overwritten(self) -> None:
        if any(each.is_overwritten() for each in self._snapshots()):
            self._reload()

    def _reload(self) -> None:
        self._drop_search()
        self._snapshot = snapshot.find(self._folder)
        self.catalog = snapshot.load(self._snapshot, self._workspace)
        self._is_cold = not self._snapshot.tables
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


def _external(folder: Path, lock: threading.RLock, latest_catalog: Callable[[], Catalog]) -> "External | None":
    location = (setting("SESSION_MEMORY_QDRANT") or "").strip()
    if not location:
        return None
    from session_memory.search.external.parts import External  # noqa: PLC0415 (only for those who have set a store)

    return External(location, folder, lock, latest_catalog)
