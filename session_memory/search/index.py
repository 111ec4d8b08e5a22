"""Keeps the catalog, the words and the vectors in step with the files, and saves them off the request path."""

import contextlib
import os
import shutil
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import filelock
import numpy as np

from session_memory.catalog import snapshot
from session_memory.catalog.catalog import Catalog, searched_text
from session_memory.catalog.table import Rows
from session_memory.journal.follower import Follower
from session_memory.journal.workspace import Workspace
from session_memory.search.model import ModelSource
from session_memory.search.vector_cache import VectorCache
from session_memory.search.vectors import Vectors, embed
from session_memory.system.endpoint import EndpointError
from session_memory.system.files import replace_file

if TYPE_CHECKING:
    from session_memory.search.words import Words

Progress = Callable[[str, int, int], None]  # the step's name, how much is done, and of how much

_WORTH_SAVING = 500  # rows; fewer are read again faster than they are saved
_INLINE_CHARS = 20_000  # how much new text a call embeds before it leaves the rest to the background


class Index:
    """Hold `lock` while using the catalog, the words or the vectors. The saving methods take it themselves."""

    def __init__(self, workspace: Workspace, folder: Path, *, fetch_model: bool) -> None:
        self.lock = threading.RLock()
        self.folder = folder
        self.models = ModelSource(fetch=fetch_model)
        self._workspace = workspace
        self._words: Words | None = None
        self._vectors: Vectors | None = None
        self._unsaved = 0
        self._load()

    def refresh(self, *, scan: bool = False) -> Catalog:
        try:
            self._unsaved += self.catalog.apply(self.follower.changes(scan=scan))
        except BaseException:  # the follower may be ahead of the catalog now
            self._load()
            raise
        return self.catalog

    def words(self) -> "Words":
        from session_memory.search.words import Words  # Whoosh is slow to import, and a briefing needs none

        self._words = self._words or Words(self.folder / "words", self.catalog)
        return self._words

    def vectors(self) -> Vectors | None:
        """With the newest arrivals embedded, so that a record is found by meaning in the very next call."""
        if not (model := self.models.get()):
            return None
        try:
            self._vectors = self._vectors or Vectors(self.folder, self.catalog, model)
            if len(fresh := self.catalog.in_order(self._vectors.follow())[::-1]):
                size = self.catalog["size"][fresh] + 50
                self._embed(self._vectors, fresh[np.cumsum(size) - size < _INLINE_CHARS])
        except EndpointError as error:
            self.models.pause(error)
            return None
        return self._vectors

    def backlog(self) -> int:
        """How many rows search by meaning does not cover yet."""
        return len(self._vectors.missing()) if self._vectors else 0

    def embed_some(self) -> bool:
        """Embed a little of the backlog, newest first. False when there is none."""
        with self.lock:
            vectors = self._vectors
            if vectors is None or not self.models.get() or not len(rows := vectors.missing()):
                return False
            newest = rows[np.argpartition(-self.catalog["time"][rows], min(64, len(rows) - 1))[:64]]
            rows = vectors.load(newest)
        try:
            self._embed(vectors, rows)
        except EndpointError as error:
            self.models.pause(error)
        return True

    def save(self, *, everything: bool = False, progress: Progress | None = None) -> bool:
        """Save what is worth saving, unless another process is at it. True when more is waiting."""
        with self.lock:
            uncommitted = len(self._words.uncommitted()) if self._words else 0
            if not everything and max(self._unsaved, uncommitted) < _WORTH_SAVING:
                return False
        with self._cache_lock(wait=everything):
            with self.lock:
                self.refresh(scan=everything)  # after taking the cache's lock, so that no purged text goes back in
                packed = snapshot.pack(self.catalog, self.follower.positions) if self._unsaved or everything else None
                self._unsaved = 0
            if packed:
                replace_file(snapshot.snapshot_path(self.folder), packed, durable=False)
            more = (everything or uncommitted >= _WORTH_SAVING) and self._commit_words(everything, progress)
        with self.lock:
            if np.count_nonzero(~self.catalog["alive"]) > max(len(self.catalog) // 2, 10_000):
                self._load()
        return more

    def complete(self, progress: Progress) -> None:
        """Bring everything derived up to date, on all cores."""
        self.save(everything=True, progress=progress)
        self.models.get(wait=True)
        with self.lock:
            vectors = self.vectors()
            rows = self.catalog.in_order(vectors.missing())[::-1] if vectors else np.zeros(0, np.intp)
        with ThreadPoolExecutor(min(os.cpu_count() or 1, 8)) as pool:
            for start in range(0, len(rows), 256):
                assert vectors
                self._embed(vectors, rows[start : start + 256], pool)
                progress("Meaning", min(start + 256, len(rows)), len(rows))

    def scrub(self) -> None:
        """Drop from the cache every text that has left the files. Whoosh only hides a deleted one, so it goes whole."""
        with self._cache_lock(wait=True), self.lock:
            live = set(self.refresh(scan=True)["content"][self.catalog["alive"]].tolist())
            self.close()
            for path in self.folder.glob("*catalog-*"):
                path.unlink()
            with contextlib.suppress(FileNotFoundError):
                shutil.rmtree(self.folder / "words")
            for path in self.folder.glob("vectors-*.db"):
                VectorCache(path).keep_only(live)
            self._unsaved = len(live)

    def close(self) -> None:
        with self.lock:
            if self._words:
                self._words.close()
            self._words = None

    def _load(self) -> None:
        self.close()
        self.catalog, positions = snapshot.load(snapshot.snapshot_path(self.folder))
        self.follower = Follower(self._workspace, positions)
        self._vectors = None
        self._unsaved = 0

    def _embed(self, vectors: Vectors, rows: Rows, pool: ThreadPoolExecutor | None = None) -> None:
        with self.lock:
            if vectors is not self._vectors:
                return
            rows = rows[self.catalog["alive"][rows]]
            texts = {int(self.catalog["content"][row]): self.catalog.event(row).content for row in rows}
        embedded = dict(
            zip(texts, (pool.map if pool else map)(partial(embed, vectors.model), texts.values()), strict=True)
        )
        vectors.cache.put(embedded)
        with self.lock:
            vectors.add(rows, embedded)

    def _commit_words(self, everything: bool, progress: Progress | None) -> bool:
        from session_memory.search.words import commit

        with self.lock:
            catalog = self.catalog
            rows = np.flatnonzero(catalog["alive"])
            keys = catalog["words"][rows]

        def text_of(position: int) -> str | None:
            if progress:
                progress("Words", position + 1, len(rows))
            with self.lock:
                return searched_text(catalog.event(rows[position])) if catalog["alive"][rows[position]] else None

        # A small batch in the background, so that closing never waits long.
        waiting = commit(self.folder / "words", keys, text_of, len(rows) if everything else 2_000)
        with self.lock:
            if self._words and not waiting:
                self._words.reopen()
        return waiting > 0

    @contextlib.contextmanager
    def _cache_lock(self, *, wait: bool) -> Iterator[None]:
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with filelock.FileLock(self.folder / "lock", timeout=-1 if wait else 0):
            yield
