"""The word index: which rows hold a term. It is on disk, but for the texts that no process has committed yet.

Documents on disk are keyed by a hash of their text, so the index can never contradict the journal: a text that it
lacks is indexed in memory, and one that the journal lacks matches no row.
"""

import contextlib
from array import array
from collections import Counter, OrderedDict, defaultdict
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from session_memory.catalog.catalog import Catalog
from session_memory.catalog.columns import searched_text
from session_memory.catalog.table import Rows, runs
from session_memory.domain.terms import indexed_terms
from session_memory.search import whoosh_index
from session_memory.search.whoosh_index import IndexReader, UnreadableIndexError
from session_memory.search.whoosh_segment import DELETED, Counts, Documents, Keys

# The postings that were used last stay in memory, up to this much, which bounds what a server that runs for long holds.
_CACHED_BYTES = 50_000_000
_BYTES_A_TERM = 500  # for its name and its arrays, besides their numbers
_HIGHEST_COUNT = 255  # of a term in one text, so that it fits a byte; long before that, more adds nothing to a score

_Compact = tuple[NDArray[np.int32], NDArray[np.uint8]]  # rows and counts, in under half the memory


class Words:
    """The word index of one catalog. It takes in the catalog's new rows by itself.

    An index on disk that is missing or damaged costs time, never an answer: every text is then indexed in memory,
    until `commit` has rebuilt it.
    """

    def __init__(self, folder: Path, catalog: Catalog) -> None:
        self._folder = folder
        self._catalog = catalog
        self._committed: _Committed | None = None
        self._uncommitted = _Uncommitted(catalog, [], start=0)
        self.reopen()

    def reopen(self) -> None:
        """Open the index on disk again, to use what has been committed since."""
        self.close()
        try:
            reader = IndexReader(self._folder)
        except UnreadableIndexError:
            return
        self._committed = _Committed(reader, self._catalog)
        self._uncommitted = _Uncommitted(self._catalog, self._committed.lacking(), start=len(self._catalog))

    def close(self) -> None:
        """Close the files on disk. Whatever is asked before the next `reopen` is answered from memory."""
        if self._committed:
            self._committed.close()
        self._committed = None
        self._uncommitted = _Uncommitted(self._catalog, [], start=0)

    def count_uncommitted(self) -> int:
        """Count the live rows that the index on disk lacks."""
        return self._uncommitted.count()

    def postings(self, term: str) -> tuple[Rows, Counts]:
        """Return the rows that hold a term, dead ones included, and how often each holds it."""
        rows, counts = self._committed_postings(term)
        self._uncommitted.follow()
        if term not in self._uncommitted.postings:
            return rows, counts
        pairs = np.array(self._uncommitted.postings[term]).reshape(-1, 2)
        rows = np.concatenate([rows, pairs[:, 0]])
        counts = np.concatenate([counts, pairs[:, 1]], dtype=np.float32)
        return rows, counts

    def _committed_postings(self, term: str) -> tuple[Rows, Counts]:
        if self._committed:
            try:
                return self._committed.postings(term)
            except UnreadableIndexError:
                self.close()
        return np.zeros(0, np.intp), np.zeros(0, np.float32)


class _Committed:
    """The postings on disk, as rows of the catalog."""

    def __init__(self, reader: IndexReader, catalog: Catalog) -> None:
        self._reader = reader
        self._cache: OrderedDict[str, _Compact] = OrderedDict()
        self._cached_bytes = 0
        # One document stands for every row with its text. Those rows are a run of `_rows_by_key`.
        self._rows_by_key = np.argsort(catalog["words"]).astype(np.int32)
        sorted_keys = catalog["words"][self._rows_by_key]
        documents_by_key = np.argsort(reader.keys)  # sorted keys are looked up several times faster
        wanted = reader.keys[documents_by_key]
        self._run_starts = np.zeros(len(wanted), np.int32)
        self._run_lengths = np.zeros(len(wanted), np.int32)
        self._run_starts[documents_by_key] = np.searchsorted(sorted_keys, wanted)
        self._run_lengths[documents_by_key] = np.searchsorted(sorted_keys, wanted, "right")
        self._run_lengths -= self._run_starts

    def lacking(self) -> list[int]:
        """Return the rows for which there is no document."""
        is_lacking = np.ones(len(self._rows_by_key), bool)
        is_lacking[self._rows_by_key[runs(self._run_starts, self._run_lengths)]] = False
        return np.flatnonzero(is_lacking).tolist()

    def postings(self, term: str) -> tuple[Rows, Counts]:
        if term not in self._cache:
            self._cache[term] = self._read(term)
            self._cached_bytes += _size_of(self._cache[term])
        self._cache.move_to_end(term)
        rows, counts = self._cache[term]
        while self._cached_bytes > _CACHED_BYTES:
            _, oldest = self._cache.popitem(last=False)
            self._cached_bytes -= _size_of(oldest)
        return rows.astype(np.intp), counts.astype(np.float32)

    def close(self) -> None:
        self._reader.close()

    def _read(self, term: str) -> _Compact:
        documents, counts = self._reader.postings(term)
        lengths = self._run_lengths[documents]
        rows = self._rows_by_key[runs(self._run_starts[documents], lengths)]
        return rows, np.repeat(counts.clip(max=_HIGHEST_COUNT).astype(np.uint8), lengths)


class _Uncommitted:
    """The postings in memory: after `follow`, those of the `earlier` rows and of all from `start` on."""

    def __init__(self, catalog: Catalog, earlier: list[int], *, start: int) -> None:
        # For each term: a row, its count, the next row, its count, and so on.
        self.postings: defaultdict[str, array[int]] = defaultdict(lambda: array("i"))
        self._catalog = catalog
        self._earlier = earlier
        self._start = start
        self._next_row: int | None = None

    def count(self) -> int:
        alive = self._catalog["alive"]
        return int(np.count_nonzero(alive[self._earlier]) + np.count_nonzero(alive[self._start :]))

    def follow(self) -> None:
        if self._next_row is None:
            self._add(self._earlier)
            self._next_row = self._start
        new_rows = range(self._next_row, len(self._catalog))
        self._next_row = new_rows.stop
        self._add(new_rows)

    def _add(self, rows: Iterable[int]) -> None:
        alive = self._catalog["alive"]
        for row in rows:
            if not alive[row]:
                continue
            text = searched_text(self._catalog.event(row))
            for term, count in Counter(indexed_terms(text)).items():
                self.postings[term].extend((row, count))


def commit(folder: Path, live: Keys, text_of: Callable[[int], str | None], most: int) -> int:
    """Bring the index on disk closer to the texts whose keys are `live`, and return how many it still lacks.

    It adds up to `most` texts and drops those that are no longer live. Call it with the cache's lock held. `text_of`
    takes a position in `live`, and gives None for a row that has died since.
    """
    stored = _keys_of_usable_index(folder)
    distinct, positions = np.unique(live, return_index=True)
    missing = np.sort(positions[~np.isin(distinct, stored)])
    dead = _dead_documents(stored, distinct)

    def texts_to_add() -> Iterator[tuple[int, str]]:
        for position in missing[:most].tolist():
            text = text_of(position)
            if text is not None:
                yield int(live[position]), text

    if len(missing) or len(dead):
        whoosh_index.update(folder, delete=dead.tolist(), add=texts_to_add())
    return max(len(missing) - most, 0)


def erase_dead(folder: Path, live: Keys) -> None:
    """Erase from the disk all that came from texts whose keys are not `live`, and keep the rest of the index.

    Call it with the cache's lock held. If it is cut short, the index stays usable and the next call does the work.
    """
    try:
        with contextlib.closing(IndexReader(folder)) as reader:
            stored = reader.keys
    except UnreadableIndexError:
        whoosh_index.remove(folder)  # it may hold the index of another version
        return
    whoosh_index.erase(folder, _dead_documents(stored, live).tolist())


def _size_of(postings: _Compact) -> int:
    rows, counts = postings
    return rows.nbytes + counts.nbytes + _BYTES_A_TERM


def _dead_documents(stored: Keys, live: Keys) -> Documents:
    return np.flatnonzero((stored != DELETED) & ~np.isin(stored, live))


def _keys_of_usable_index(folder: Path) -> Keys:
    """Return the keys of the index's documents, after making an empty index if there is none that can be read."""
    try:
        with contextlib.closing(IndexReader(folder)) as reader:
            return reader.keys
    except UnreadableIndexError:
        whoosh_index.create(folder)
        return np.zeros(0, np.int64)
