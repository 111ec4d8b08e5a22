"""The built-in store of vectors: a table in memory, which comes from files in the cache folder."""

import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from session_memory.catalog import mapped
from session_memory.catalog.catalog import Catalog
from session_memory.catalog.mapped import Columns, MappedFile
from session_memory.catalog.table import NO_ROW, Mask, Rows, Table, distinct, runs
from session_memory.search.model import Model, Vector
from session_memory.search.passage_table import PassageTable
from session_memory.search.sideline import Sideline
from session_memory.search.vector_cache import VectorCache
from session_memory.search.vectors import Located, recalled_rows

_SNAPSHOT_SUFFIX = ".1.map"  # raise the number when the file's tables change
_LOADED_AT_ONCE = 5_000  # rows, which bounds the memory that a large journal needs

_log = logging.getLogger(__name__)


class Packed(NamedTuple):
    """A copy of the live rows' vectors, which can be written while they change."""

    path: Path
    tables: dict[str, Columns]
    notes: dict[str, Any]

    def write(self) -> None:
        """Replace the snapshot of the vectors. Hold the cache's lock."""
        mapped.write(self.path, self.tables, self.notes)


class BuiltInVectors:
    """A `VectorSource` that has all of its vectors at hand.

    Most come from a snapshot, which all processes share. Those that it lacks are read from `cache`.
    With `only_captured`, it has a snapshot of its own, for the captured rows that an external store must not get.

    Attributes:
        cache: Where every process keeps each vector as soon as it has it.
        snapshot: The file that these started from.
        unsaved: How many rows have got vectors that are not in that file.
    """

    def __init__(
        self,
        folder: Path,
        catalog: Catalog,
        model: Model,
        dimensions: int,
        sideline: Sideline,
        *,
        only_captured: bool = False,
    ) -> None:
        self.cache = VectorCache.of_model(folder, model.key)
        self._path = self.cache.path.with_suffix(f".captured{_SNAPSHOT_SUFFIX}" if only_captured else _SNAPSHOT_SUFFIX)
        self.snapshot = MappedFile(self._path)
        self.unsaved = 0
        self._catalog = catalog
        self._model = model
        self._sideline = sideline
        self._dimensions = dimensions
        self._only_captured = only_captured
        self._warned = False

        # For each row of the catalog: where its passages start, and how many it has. It has none until it is embedded.
        self._rows = Table.empty({"first": "i4", "count": "i4"})
        self._passages = PassageTable(dimensions)
        self._owners = Table.empty({"row": "i8"})  # of each passage, or `NO_ROW`

    def follow(self) -> Rows:
        """Take in the catalog's new rows, and return those for which the snapshot has nothing."""
        start = len(self._rows)
        if start == len(self._catalog):
            return np.zeros(0, np.intp)
        self._rows.append(len(self._catalog) - start, {})
        rows = recalled_rows(self._catalog, start)
        if self._only_captured:
            rows = rows[self._catalog["captured"][rows]]
        if start == 0:
            self._take_snapshot(rows)
        return rows[~self.holds(rows)]

    def holds(self, rows: Rows) -> Mask:
        """Tell for each of these rows whether it has its vectors."""
        return self._rows["count"][rows] > 0

    at_hand = holds

    def expected(self) -> Mask:
        """Mark all rows that have their vectors."""
        return self._rows["count"] > 0

    def load(self, rows: Rows) -> Rows:
        """Take what the cache has for these rows, and return the rest."""
        for start in range(0, len(rows), _LOADED_AT_ONCE):
            batch = rows[start : start + _LOADED_AT_ONCE]
            keys = self._catalog["meaning"][batch].tolist()
            self._add(batch, self.cache.get(keys))
        return rows.compress(self._rows["count"][rows] == 0)

    def keep(self, rows: Rows, embedded: Mapping[int, bytes]) -> None:
        """Give vectors to those of the rows that have none, and put them in the cache."""
        self.cache.put(embedded)
        self._add(rows, embedded)

    def locate(self, rows: Rows) -> Located:
        """Tell where these rows' passages are."""
        return Located(self._passages, self._rows["first"][rows], self._rows["count"][rows])

    def nearest(self, query: Vector, allowed: Mask, most: int) -> Rows:
        """Return the allowed rows of the `most` passages that are likely closest to a query, sorted by row."""
        owners = self._owners["row"]
        usable = np.append(allowed, False).take(owners)  # `NO_ROW` picks the last
        return distinct(owners[self._passages.nearest(query, usable, most, self._sideline)])

    def packed(self, rows: Rows) -> list[bytes]:
        """Return each row's vectors as they were kept, or no bytes if it has none."""
        return list(map(self._passages.packed, self._rows["first"][rows].tolist(), self._rows["count"][rows].tolist()))

    def cached(self, rows: Rows) -> dict[int, bytes]:
        """Return what the cache has for any rows, by the key `meaning`, without taking it in."""
        if not self.cache.path.exists():
            return {}
        keys = self._catalog["meaning"][rows].tolist()
        return dict(zip(keys, self._blobs_for(rows, self.cache.get(keys)), strict=True))

    def drop_uncaptured(self) -> None:
        """Delete from the disk the vectors of all but the captured rows, once an external store has them."""
        self.cache.path.with_suffix(_SNAPSHOT_SUFFIX).unlink(missing_ok=True)
        captured = self._catalog["meaning"][self._catalog["captured"] & self._catalog["alive"]]
        if len(captured):
            self.cache.keep_only(set(captured.tolist()))
        else:
            self.cache.close()
            self.cache.path.unlink(missing_ok=True)

    def pack(self) -> Packed:
        """Copy what a snapshot needs: the live rows' passages, and for each of those rows its key."""
        rows = np.flatnonzero((self._rows["count"] > 0) & self._catalog["alive"][: len(self._rows)])
        counts = self._rows["count"][rows]
        passages = self._passages.columns(runs(self._rows["first"][rows], counts))
        keys = self._catalog["meaning"][rows]
        order = np.argsort(keys)
        firsts = np.cumsum(counts, dtype=np.int32) - counts
        by_key = {"key": keys[order], "first": firsts[order], "count": counts[order]}
        self.unsaved = 0
        return Packed(self._path, {"passages": passages, "keys": by_key}, self._passages.origin)

    def _add(self, rows: Rows, embedded: Mapping[int, bytes]) -> None:
        rows = rows[self._rows["count"][rows] == 0]
        blobs = self._blobs_for(rows, embedded)
        counts = np.array([len(blob) // self._dimensions for blob in blobs], np.intp)
        if not counts.any():
            return
        self._rows["first"][rows] = len(self._passages) + np.cumsum(counts) - counts
        self._rows["count"][rows] = counts
        self._passages.append(b"".join(blobs))
        self._owners.append(int(counts.sum()), {"row": np.repeat(rows, counts)})
        self.unsaved += int(np.count_nonzero(counts))

    def _take_snapshot(self, rows: Rows) -> None:
        """Give rows the passages that the snapshot has under their keys. It may be older or newer than the catalog."""
        saved = self.snapshot.tables.get("keys")
        if not saved or len(self.snapshot.notes["middle"]) != self._dimensions:
            return
        self._passages = PassageTable(self._dimensions, self.snapshot.tables["passages"], self.snapshot.notes)
        rows = rows[np.argsort(self._catalog["meaning"][rows])]
        keys = self._catalog["meaning"][rows]
        # A passage has one owner, so the second row with some key gets the second place with it, and so on.
        earlier_equals = np.arange(len(keys)) - np.searchsorted(keys, keys)
        places = np.searchsorted(saved["key"], keys) + earlier_equals
        is_saved = (places < len(saved)) & (saved["key"].take(places, mode="clip") == keys)
        rows = rows[is_saved]
        firsts = saved["first"][places[is_saved]]
        counts = saved["count"][places[is_saved]]
        self._rows["first"][rows] = firsts
        self._rows["count"][rows] = counts
        self._owners.append(len(self._passages), {"row": NO_ROW})
        self._owners["row"][runs(firsts, counts)] = np.repeat(rows, counts)

    def _blobs_for(self, rows: Rows, embedded: Mapping[int, bytes]) -> list[bytes]:
        """Return each row's vectors as bytes; none where they are missing or damaged."""
        blobs = []
        for key in self._catalog["meaning"][rows].tolist():
            blob = embedded.get(key, b"")
            if not isinstance(blob, bytes) or len(blob) % self._dimensions:
                self._warn_of_damage()
                blob = b""
            blobs.append(blob)
        return blobs

    def _warn_of_damage(self) -> None:
        if not self._warned:
            _log.warning("Some vectors of %s are damaged and will be rebuilt (their size is wrong).", self._model.name)
        self._warned = True
