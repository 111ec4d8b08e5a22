"""Filling an external store: finding out what it lacks, and sending that."""

import random
import threading
from collections.abc import Iterator, Mapping

import numpy as np

from session_memory.catalog.catalog import Catalog
from session_memory.catalog.table import Rows
from session_memory.search.external.keys import label_hashes
from session_memory.search.external.parts import External
from session_memory.search.external.protocol import Embedded
from session_memory.search.external.vectors import ExternalVectors

_ASKED_AT_ONCE = 1_000  # rows; a call waits for one such request, and the background thread makes the rest
# Each call also asks about this many rows that should be there. If one is not, the store may have been emptied.
_SPOT_CHECKS = 4
_PASSAGES_AN_UPLOAD = 256  # or a little more; many long entries at once would not be answered in time


class Uploader:
    """Keeps the store in step with one catalog. Hold no lock for its methods, which raise `VectorStoreError`.

    It goes on working when that catalog has been replaced, since what was erased is told by the latest one.
    """

    def __init__(self, external: External, vectors: ExternalVectors, catalog: Catalog, lock: threading.RLock) -> None:
        self._external = external
        self._vectors = vectors
        self._catalog = catalog
        self._lock = lock

    def has_questions(self) -> bool:
        """Say whether `check` would learn something: of rows that are unknown, or whether the store is back."""
        with self._lock:
            return bool(self._external.link.problem or len(self._vectors.unasked()))

    def check(self) -> None:
        """Ask whether the store holds the latest of the unknown rows, and still holds a few of the known ones."""
        with self._lock:
            held = self._vectors.held()
            spots = held[random.sample(range(len(held)), min(len(held), _SPOT_CHECKS))]
            spots = self._vectors.belonging(spots)
            unasked = self._vectors.belonging(self._vectors.unasked()[-_ASKED_AT_ONCE:])
            expected = self._vectors.keys(spots)
        if not self._ask(np.append(spots, unasked)).issuperset(expected):
            self._doubt_all()
            self.check()

    def check_all(self) -> None:
        """Ask about every row, whatever the ledger says."""
        self.check()  # if the store is down, the ledger stays as it is
        self._doubt_all()
        with self._lock:
            rows = self._vectors.belonging(self._vectors.unasked())
        for start in range(0, len(rows), _ASKED_AT_ONCE):
            self._ask(rows[start : start + _ASKED_AT_ONCE])

    def lacking(self, rows: Rows) -> Rows:
        """Return those of some rows that need the model, now that any other server may have embedded them.

        What this process still has in memory, or the built-in cache from before the store was set, is sent from there.
        """
        with self._lock:
            external = self._vectors.belonging(rows)
        if len(external):
            self._ask(external)
            self._send_cached(external)
        with self._lock:
            return rows[~self._vectors.holds(rows)]

    def send(self, rows: Rows, embedded: Mapping[int, bytes]) -> None:
        """Store the vectors of those rows that belong in the store. `embedded` has them by the key `meaning`."""
        with self._lock:
            rows = self._vectors.belonging(rows)
            entries = self._entries(rows, embedded)
        # First, so that a store which refuses them does not have them embedded anew for every try.
        self._external.recent.put({entry.key: entry.vectors for entry in entries})
        for batch in _batches(entries, self._vectors.collection.dimensions):
            self._put(rows, batch)

    def _put(self, rows: Rows, entries: list[Embedded]) -> None:
        try:
            self._external.link.ask(lambda store: store.put(self._vectors.collection, entries))
            with self._lock:
                self._vectors.note(rows, {entry.key for entry in entries})
        finally:
            # A purge may have overtaken the upload, even one that seems to have failed.
            self._external.erasure.note_uploaded({entry.key: entry.id for entry in entries})
            self._external.erasure.catch_up()

    def _ask(self, rows: Rows) -> set[int]:
        with self._lock:
            keys = self._vectors.keys(rows)
        held = self._external.link.ask(lambda store: store.held(self._vectors.collection, keys))
        with self._lock:
            self._vectors.note(rows, held)
        return held

    def _doubt_all(self) -> None:
        with self._lock:
            self._vectors.doubt(self._vectors.held())

    def _send_cached(self, rows: Rows) -> None:
        with self._lock:
            rows = rows[~self._vectors.holds(rows)]
            cached = self._vectors.built_in.cached(rows)
            meanings = dict(zip(self._vectors.keys(rows), self._catalog["meaning"][rows].tolist(), strict=True))
        for key, vectors in self._external.recent.get(meanings).items():
            cached[meanings[key]] = vectors
        self.send(rows, cached)

    def _entries(self, rows: Rows, embedded: Mapping[int, bytes]) -> list[Embedded]:
        catalog = self._catalog
        kinds = list(catalog.labels["kind"])
        audiences = label_hashes(catalog, "audience", rows).tolist()
        entries = []
        for row, key, audience in zip(rows.tolist(), self._vectors.keys(rows), audiences, strict=True):
            vectors = embedded.get(int(catalog["meaning"][row]))
            if vectors:
                entries.append(Embedded(key, catalog.ids[row], audience, kinds[catalog["kind"][row]], vectors))
        return entries


def _batches(entries: list[Embedded], dimensions: int) -> Iterator[list[Embedded]]:
    batch: list[Embedded] = []
    passages = 0
    for entry in entries:
        batch.append(entry)
        passages += len(entry.vectors) // dimensions
        if passages >= _PASSAGES_AN_UPLOAD:
            yield batch
            batch = []
            passages = 0
    if batch:
        yield batch
