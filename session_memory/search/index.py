"""Search over one catalog: its word index and its vectors, kept in step with its rows."""

import contextlib
import os
import shutil
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from session_memory.catalog.catalog import Catalog
from session_memory.catalog.columns import searched_text
from session_memory.catalog.table import Mask, Rows
from session_memory.domain.results import Progress
from session_memory.search import ranking
from session_memory.search.model import ModelSource
from session_memory.search.ranking import Ranking
from session_memory.search.signals import Search
from session_memory.search.vector_cache import VectorCache
from session_memory.search.vectors import Vector, Vectors, embed
from session_memory.search.words import Words, commit
from session_memory.system.endpoint import EndpointError

_INLINE_CHARS = 20_000  # how much new text a call embeds before it leaves the rest to the background
_CHARS_PER_RUN = 50  # running the model at all costs about as much as this much text
# The background takes small steps, so that closing never waits long.
_BACKGROUND_VECTORS = 64
_BACKGROUND_WORDS = 2_000
_PROGRESS_ROWS = 256  # embedded between two reports of progress
_MOST_THREADS = 8  # so that `index` does not take over a large machine


class SearchIndex:
    """Finds and orders rows. Hold the catalog's lock for every call but those that say they take it themselves."""

    def __init__(
        self, folder: Path, catalog: Catalog, lock: AbstractContextManager[object], models: ModelSource
    ) -> None:
        self._folder = folder
        self._catalog = catalog
        self._lock = lock
        self._models = models
        self._words: Words | None = None
        self._vectors: Vectors | None = None

    def rank(self, text: str, seen: Mask, allowed: Mask, *, mode: str, project: str | None, depth: int) -> Ranking:
        """Order the `allowed` rows for a query. `Search`, in signals.py, explains the arguments."""
        vectors = self.vectors() if mode == "auto" else None
        search = Search(self._catalog, self.words(), vectors, seen, allowed, mode, project, depth)
        try:
            return ranking.rank(search, text)
        except EndpointError as error:
            self._models.pause(error)
            return ranking.rank(replace(search, vectors=None), text)

    def similar(self, row: int, seen: Mask, allowed: Mask, most: int) -> Ranking:
        """Find up to `most` allowed rows that say nearly what this one says."""
        vectors = self.vectors()
        return ranking.similar(Search(self._catalog, self.words(), vectors, seen, allowed, depth=most), row)

    def directions(self, rows: list[int], seen: Mask) -> dict[int, Vector]:
        """Return unit vectors for those rows that are embedded, less what all `seen` rows have in common."""
        vectors = self.vectors()
        if not vectors:
            return {}
        waiting = set(vectors.missing().tolist())
        embedded = [row for row in rows if row not in waiting]
        directions = vectors.directions(np.array(embedded, np.intp), vectors.centre(seen))
        return dict(zip(embedded, directions, strict=True))

    def words(self) -> Words:
        """Return the word index, which is opened on first use."""
        if self._words is None:
            self._words = Words(self._folder / "words", self._catalog)
        return self._words

    def vectors(self) -> Vectors | None:
        """Return the vectors, or None without a model. It embeds new rows first, so that they are found at once."""
        model = self._models.get()
        if not model:
            return None
        try:
            if self._vectors is None:
                self._vectors = Vectors(self._folder, self._catalog, model)
            new_rows = self._vectors.follow()
            if len(new_rows):
                self._embed(self._vectors, self._newest_few(new_rows))
        except EndpointError as error:
            self._models.pause(error)
            return None
        return self._vectors

    def backlog(self) -> int:
        """Count the rows that search by meaning does not cover yet."""
        return len(self._vectors.missing()) if self._vectors else 0

    def unsaved_words(self) -> int:
        """Count the rows whose words are only in this process's memory."""
        return len(self._words.uncommitted()) if self._words else 0

    def embed_some(self) -> bool:
        """Embed a little of the backlog, newest first, and say whether there was any. It takes the lock itself."""
        with self._lock:
            vectors = self._vectors
            if vectors is None or not self._models.get():
                return False
            missing = vectors.missing()
            if not len(missing):
                return False
            order = np.argpartition(-self._catalog["time"][missing], min(_BACKGROUND_VECTORS, len(missing) - 1))
            rows = vectors.load(missing[order[:_BACKGROUND_VECTORS]])  # another process may have done them
        try:
            self._embed(vectors, rows)
        except EndpointError as error:
            self._models.pause(error)
        return True

    def embed_all(self, progress: Progress) -> None:
        """Embed the whole backlog, on all cores. It takes the lock itself."""
        with self._lock:
            vectors = self.vectors()
            if not vectors:
                return
            rows = self._catalog.in_order(vectors.missing())[::-1]
        with ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS)) as pool:
            for start in range(0, len(rows), _PROGRESS_ROWS):
                some = rows[start : start + _PROGRESS_ROWS]
                self._embed(vectors, some, pool.map)
                progress("Meaning", start + len(some), len(rows))

    def save_words(self, *, everything: bool, progress: Progress | None) -> bool:
        """Write some or all new words to disk, and say whether more are waiting.

        Hold the cache's lock. It takes the catalog's lock itself, for a moment at a time.
        """
        catalog = self._catalog
        with self._lock:
            rows = np.flatnonzero(catalog["alive"])
            keys = catalog["words"][rows]

        def text_of(position: int) -> str | None:
            if progress:
                progress("Words", position + 1, len(rows))
            with self._lock:
                row = rows[position]
                return searched_text(catalog.event(row)) if catalog["alive"][row] else None

        waiting = commit(self._folder / "words", keys, text_of, len(rows) if everything else _BACKGROUND_WORDS)
        with self._lock:
            if self._words and not waiting:
                self._words.reopen()
        return waiting > 0

    def scrub(self) -> None:
        """Delete from the disk all that came from texts which have left the catalog. Hold the cache's lock too."""
        self._close_words()
        # Whoosh only hides a deleted document, so its index goes whole.
        with contextlib.suppress(FileNotFoundError):
            shutil.rmtree(self._folder / "words")
        live = set(self._catalog["content"][self._catalog["alive"]].tolist())
        for path in self._folder.glob("vectors-*.db"):
            VectorCache(path).keep_only(live)

    def close(self) -> None:
        """Close the word index and let go of the vectors. A later call would open them again."""
        self._close_words()
        self._vectors = None

    def _close_words(self) -> None:
        if self._words:
            self._words.close()
        self._words = None

    def _newest_few(self, rows: Rows) -> Rows:
        newest = self._catalog.in_order(rows)[::-1]
        cost = self._catalog["size"][newest] + _CHARS_PER_RUN
        cost_before = np.cumsum(cost) - cost
        few: Rows = newest[cost_before < _INLINE_CHARS]
        return few

    def _embed(self, vectors: Vectors, rows: Rows, run_each: Callable[..., Iterable[bytes]] = map) -> None:
        with self._lock:
            if vectors is not self._vectors:  # closed meanwhile, so these rows may be out of date
                return
            rows = rows[self._catalog["alive"][rows]]
            texts = {int(self._catalog["content"][row]): self._catalog.event(row).content for row in rows}
        results = run_each(partial(embed, vectors.model), texts.values())
        embedded = dict(zip(texts, results, strict=True))
        vectors.cache.put(embedded)
        with self._lock:
            vectors.add(rows, embedded)
