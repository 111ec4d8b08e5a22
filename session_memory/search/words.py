"""The word index: Whoosh on disk, and beside it an in-memory tail of what no process has committed yet.

Whoosh documents are keyed by a hash of their text, so the index can never contradict the files: a text that it lacks
goes to the tail, and one that the files lack matches no row.
"""

import contextlib
import shutil
from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from whoosh import columns, fields
from whoosh.codec.whoosh3 import W3Codec, W3LeafMatcher
from whoosh.filedb.filestore import FileStorage
from whoosh.reading import SegmentReader, TermNotFound

from session_memory.catalog.catalog import Catalog, searched_text
from session_memory.catalog.table import Rows, runs
from session_memory.domain import terms as analysis

Keys = NDArray[np.int64]

_NAME = f"terms{analysis.VERSION}"
_CACHED_TERMS = 5_000


class Words:
    def __init__(self, folder: Path, catalog: Catalog) -> None:
        self._folder, self._catalog = folder, catalog
        self._reader: Any = None
        self.reopen()

    def reopen(self) -> None:
        self.close()
        keys: Keys = np.zeros(0, np.int64)
        with contextlib.suppress(Exception):  # missing or damaged: the tail serves until the next commit rebuilds it
            self._reader = _storage(self._folder).open_index(_NAME).reader()
            keys = _keys(self._reader)
        self._start(keys)

    def close(self) -> None:
        with contextlib.suppress(Exception):
            self._reader.close()
        self._reader = None

    def uncommitted(self) -> Rows:
        self._follow()
        rows = np.array(self._tail_rows, np.intp)
        return rows.compress(self._catalog["alive"][rows])

    def postings(self, term: str) -> tuple[Rows, NDArray[np.float32]]:
        """The rows that hold a term, dead ones included, and how often each holds it."""
        if term not in self._cache:
            try:
                found = self._read(term)
            except Exception:  # Whoosh raises anything for a damaged file
                self.close()
                shutil.rmtree(self._folder, ignore_errors=True)
                self._start(np.zeros(0, np.int64))
                found = self._read(term)
            if len(self._cache) >= _CACHED_TERMS:
                self._cache.clear()
            self._cache[term] = found
        self._follow()
        rows, counts = self._cache[term]
        if term not in self._tail:
            return rows, counts
        tail = np.array(self._tail[term]).reshape(-1, 2)
        return np.concatenate([rows, tail[:, 0]]), np.concatenate([counts, tail[:, 1]], dtype=np.float32)

    def _start(self, keys: Keys) -> None:
        wanted = self._catalog["words"]
        self._rows_by_key = np.argsort(wanted)
        ordered = wanted[self._rows_by_key]
        # One document stands for every row with its text: a run of `_rows_by_key`.
        self._run_start = np.searchsorted(ordered, keys)
        self._run_length = np.searchsorted(ordered, keys, "right") - self._run_start
        self._cache: dict[str, tuple[Rows, NDArray[np.float32]]] = {}
        self._tail: defaultdict[str, array[int]] = defaultdict(lambda: array("i"))
        self._tail_rows: list[int] = []
        self._followed = len(wanted)
        self._add(np.flatnonzero(~np.isin(wanted, keys)).tolist())

    def _follow(self) -> None:
        start, self._followed = self._followed, len(self._catalog)
        self._add(range(start, self._followed))

    def _add(self, rows: Iterable[int]) -> None:
        alive = self._catalog["alive"]
        for row in rows:
            if alive[row]:
                self._tail_rows.append(row)
                for term, count in Counter(analysis.terms(searched_text(self._catalog.event(row)))).items():
                    self._tail[term].extend((row, count))

    def _read(self, term: str) -> tuple[Rows, NDArray[np.float32]]:
        documents, counts = [np.zeros(0, np.intp)], [np.zeros(0, np.float32)]
        for segment, offset in self._reader.leaf_readers() if len(self._run_start) else ():
            for ids, weights in _blocks(segment, term):
                documents.append(np.array(ids, np.intp) + offset)
                counts.append(np.array(weights, np.float32))
        found = np.concatenate(documents)
        lengths = self._run_length[found]
        return self._rows_by_key[runs(self._run_start[found], lengths)], np.repeat(np.concatenate(counts), lengths)


def commit(folder: Path, live: Keys, text_of: Callable[[int], str | None], most: int) -> int:
    """Add up to `most` of the rows whose keys are `live`, drop dead texts, and return how many are still missing.

    Call with the cache's lock held. `text_of` takes a position in `live`, and gives None for a row that has died since.
    """
    try:
        index = _storage(folder).open_index(_NAME)
        with contextlib.closing(index.reader()) as reader:
            keys = _keys(reader)
    except Exception:
        shutil.rmtree(folder, ignore_errors=True)
        schema = fields.Schema(key=fields.COLUMN(columns.NumericColumn("q")), terms=fields.KEYWORD())
        index, keys = _storage(folder).create().create_index(schema, _NAME), np.zeros(0, np.int64)
    distinct, positions = np.unique(live, return_index=True)
    missing = np.sort(positions[~np.isin(distinct, keys)])
    dead = np.flatnonzero((keys != 0) & ~np.isin(keys, distinct))
    if len(missing) or len(dead):
        with index.writer(codec=W3Codec(blocklimit=4096), limitmb=32) as writer:
            writer.mergetype = _merge_smaller
            for document in dead.tolist():
                writer.delete_document(document)
            for position in missing[:most].tolist():
                if (text := text_of(position)) is not None:
                    writer.add_document(key=int(live[position]), terms=" ".join(analysis.terms(text)))
    return max(len(missing) - most, 0)


def _storage(folder: Path) -> Any:
    return FileStorage(str(folder), supports_mmap=False)  # a mapped file that shrinks kills the process


def _keys(reader: Any) -> Keys:
    """Each document's key, or 0 for a deleted one."""
    keys = np.zeros(reader.doc_count_all(), np.int64)
    for segment, offset in reader.leaf_readers() if len(keys) else ():
        own = keys[offset : offset + segment.doc_count_all()]
        own[:] = list(segment.column_reader("key", translate=False))
        own[list(segment.segment().deleted_docs())] = 0
    return keys


def _blocks(segment: Any, term: str) -> Iterator[tuple[Any, Any]]:
    """Whoosh's matchers give one posting a call, which is twenty times slower than taking their blocks whole."""
    try:
        matcher = segment._terms.matcher("terms", term.encode(errors="replace"), segment.schema["terms"].format)
    except TermNotFound:
        return
    while matcher.is_active():
        if isinstance(matcher, W3LeafMatcher):
            matcher.id(), matcher.weight()
            yield matcher._ids, matcher._weights
            matcher._next_block()
        else:
            yield [matcher.id()], [matcher.weight()]
            matcher.next()


def _merge_smaller(writer: Any, segments: list[Any]) -> list[Any]:
    """Fold in segments no larger than the new one, which keeps them few; large ones would take too long."""
    size, kept = max(writer.docnum, 1), []
    for segment in sorted(segments, key=lambda segment: segment.doc_count()):
        if segment.doc_count() <= min(size, 4_000):
            with contextlib.closing(SegmentReader(writer.storage, writer.schema, segment)) as reader:
                writer.add_reader(reader)
            size += segment.doc_count()
        else:
            kept.append(segment)
    return kept
