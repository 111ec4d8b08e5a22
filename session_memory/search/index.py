"""Search over one catalog: its word index and its vectors, kept in step with its rows."""

import contextlib
import threading
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from session_memory.catalog.catalog import Catalog
from session_memory.catalog.chains import Chains
from session_memory.catalog.columns import searched_text
from session_memory.catalog.table import Mask, Rows, Scores
from session_memory.domain.results import Progress
from session_memory.search import ranking, talk
from session_memory.search.embedder import Embedder
from session_memory.search.model import ModelSource, Vector
from session_memory.search.ranking import Ranking
from session_memory.search.signals import Search
from session_memory.search.similar import similar
from session_memory.search.vector_cache import VectorCache
from session_memory.search.vectors import Vectors
from session_memory.search.words import Words, commit, erase_dead
from session_memory.system import capture
from session_memory.system.model_files import ModelError

if TYPE_CHECKING:
    from session_memory.search.external.parts import External

# The background takes small steps, so that closing never waits long.
_BACKGROUND_WORDS = 2_000


class SearchIndex:
    """Finds and orders rows. Hold the catalog's lock for every call but those that say they take it themselves.

    No call uses the network. What an endpoint has not sent by then, through `embedder`, is found by words alone.
    With an `external` store, call `rank`, `similar` and `directions` inside its `read`.

    Attributes:
        embedder: Gives the rows their vectors.
    """

    def __init__(
        self,
        folder: Path,
        catalog: Catalog,
        lock: threading.RLock,
        models: ModelSource,
        refresh: Callable[[], None],
        *,
        has_background: bool,
        external: "External | None",
    ) -> None:
        self.embedder = Embedder(
            folder, catalog, lock, models, refresh, has_background=has_background, external=external
        )
        self._external = external
        self._folder = folder
        self._catalog = catalog
        self._lock = lock
        self._models = models
        self._words: Words | None = None

    def rank(
        self, text: str, seen: Mask, allowed: Mask, *, mode: str, project: str | None, depth: int, chains: Chains | None
    ) -> Ranking:
        """Order the `allowed` rows for a query. `Search`, in signals.py, explains the arguments."""
        vectors = self._usable_vectors() if mode == "auto" else None
        search = Search(self._catalog, self.words(), vectors, seen, allowed, mode, project, depth, chains)
        try:
            return ranking.rank(search, text)
        except ModelError as error:
            self._models.problem = str(error)
            return ranking.rank(replace(search, vectors=None), text)

    def similar(self, row: int, seen: Mask, allowed: Mask, most: int) -> tuple[Rows, Scores]:
        """Find up to `most` allowed rows that this one may replace or finish."""
        # The row's vector would be sent to the store as the query.
        must_stay_here = self._external and self._catalog["captured"][row] and not capture.is_shared()
        vectors = None if must_stay_here else self._usable_vectors()
        search = Search(self._catalog, self.words(), vectors, seen, allowed, depth=most)
        return similar(talk.of_records(search), row)

    def directions(self, rows: list[int], seen: Mask) -> dict[int, Vector]:
        """Return unit vectors for those rows that are embedded, less what the `seen` records have in common."""
        vectors = self._usable_vectors()
        if not vectors:
            return {}
        wanted = np.array(rows, np.intp)
        embedded = wanted[vectors.source.at_hand(wanted)]
        records = talk.is_record(self._catalog, seen)
        directions = vectors.directions(embedded, vectors.centre(records))
        return dict(zip(embedded.tolist(), directions, strict=True))

    def words(self) -> Words:
        """Return the word index, which is opened on first use."""
        if self._words is None:
            self._words = Words(self._folder / "words", self._catalog)
        return self._words

    def vectors(self) -> Vectors | None:
        """Return the vectors, or None while there is no model to search with."""
        return self.embedder.vectors()

    def unsaved_words(self) -> int:
        """Count the rows whose words are only in this process's memory."""
        return self._words.count_uncommitted() if self._words else 0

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
        erase_dead(self._folder / "words", self._catalog["words"][self._catalog["alive"]])
        live = set(self._catalog["meaning"][self._catalog["alive"]].tolist())
        for path in self._folder.glob("*vectors-*.map*"):  # also one that is half written
            path.unlink(missing_ok=True)
        for path in self._folder.glob("vectors-*.db"):
            with contextlib.closing(VectorCache(path)) as cache:
                cache.keep_only(live)

    def close(self) -> None:
        """Close the word index and let go of the vectors."""
        self._close_words()
        self.embedder.close()

    def _usable_vectors(self) -> Vectors | None:
        return None if self._external and self._external.link.problem else self.vectors()

    def _close_words(self) -> None:
        if self._words:
            self._words.close()
        self._words = None
