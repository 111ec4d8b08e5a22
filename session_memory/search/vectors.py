"""Each row's passages as vectors, and how close they are to a query."""

import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from session_memory.catalog import mapped
from session_memory.catalog.catalog import Catalog
from session_memory.catalog.mapped import Columns, MappedFile
from session_memory.catalog.table import NO_ROW, Mask, Rows, Scores, Table, distinct, runs
from session_memory.domain.event import RECALLED_KINDS
from session_memory.search.model import Model, Vector
from session_memory.search.passage_table import PassageTable
from session_memory.search.remote_model import RemoteModel
from session_memory.search.sideline import Sideline
from session_memory.search.vector_cache import VectorCache
from session_memory.system import capture

_SNAPSHOT_SUFFIX = ".1.map"  # raise the number when the file's tables change

# In the centre of a journal, the model's baseline counts as this many rows, so it decides only while there are few.
_BASELINE_ROWS = 20
# The centre is worked out for every query, so it is taken from at most this many rows.
_CENTRE_SAMPLE = 200
_LOADED_AT_ONCE = 5_000  # rows, which bounds the memory that a large journal needs
# Keeps a vector that equals the centre from being divided by zero.
_TINY_LENGTH = 1e-6

_log = logging.getLogger(__name__)


class Packed(NamedTuple):
    """A copy of the live rows' vectors, which can be written while they change."""

    path: Path
    tables: dict[str, Columns]
    notes: dict[str, Any]

    def write(self) -> None:
        """Replace the snapshot of the vectors. Hold the cache's lock."""
        mapped.write(self.path, self.tables, self.notes)


class Vectors:
    """The vectors of a catalog's rows by one model. Call `follow` after the catalog has grown.

    Most come from a snapshot, which all processes share. Those that it lacks are read from `cache`.

    Attributes:
        model: The model that the vectors are from.
        cache: Where every process keeps each vector as soon as it has it.
        snapshot: The file that these started from.
        unsaved: How many rows have got vectors that are not in that file.
    """

    def __init__(self, folder: Path, catalog: Catalog, model: Model, baseline: Vector, sideline: Sideline) -> None:
        self.model = model
        self.cache = VectorCache.of_model(folder, model.key)
        self._path = self.cache.path.with_suffix(_SNAPSHOT_SUFFIX)
        self.snapshot = MappedFile(self._path)
        self.unsaved = 0
        self._catalog = catalog
        self._baseline = baseline
        self._sideline = sideline
        self._dimensions = len(baseline)
        self._warned = False

        # For each row of the catalog: where its passages start, and how many it has. It has none until it is embedded.
        # One that the model has refused is not missing, or it would be sent again without end.
        self._rows = Table.empty({"first": "i4", "count": "i4", "refused": "?"})
        self._waiting: Rows = np.zeros(0, np.intp)  # all that are missing, and some that no longer are
        self._passages = PassageTable(self._dimensions)
        self._owners = Table.empty({"row": "i8"})  # of each passage, or `NO_ROW`

    def follow(self) -> Rows:
        """Take in the catalog's new rows, and return those that no process has embedded."""
        start = len(self._rows)
        rows = np.arange(start, len(self._catalog))
        if not len(rows):
            return rows
        self._rows.append(len(rows), {})
        kinds = self._catalog.labels["kind"]
        is_recalled = np.array([kind in RECALLED_KINDS for kind in kinds])
        rows = rows[self._catalog["alive"][start:] & is_recalled[self._catalog["kind"][start:]]]
        if start == 0:
            self._take_snapshot(rows)
        rows = rows[~self.embedded(rows)]
        self._waiting = np.append(self._waiting, rows)
        return self.load(self.permitted(rows))

    def missing(self) -> Rows:
        """Return the rows that a search could find and the model may read, but that have no vectors."""
        self._waiting = self._unsettled(self._waiting)
        return self.permitted(self._waiting)

    def lacking(self, rows: Rows) -> Rows:
        """Return those of some missing rows that are missing still."""
        return self.permitted(self._unsettled(rows))

    def permitted(self, rows: Rows) -> Rows:
        """Return those of some rows that the model may read. Captured text goes to an endpoint only if it is shared."""
        if not isinstance(self.model, RemoteModel):
            return rows
        is_captured = self._catalog["captured"][rows]
        if not is_captured.any() or capture.is_shared():
            return rows
        return rows.compress(~is_captured)

    def refuse(self, rows: list[int]) -> None:
        """Note that the model has no vector for these rows."""
        self._rows["refused"][rows] = True

    def refused(self) -> Rows:
        """Return the rows that the model has refused, and that are still there without a vector."""
        rows = np.flatnonzero(self._rows["refused"] & (self._rows["count"] == 0))
        return rows.compress(self._catalog["alive"][rows])

    def embedded(self, rows: Rows) -> Mask:
        """Tell for each of these rows whether it has its vectors."""
        return self._rows["count"][rows] > 0

    def load(self, rows: Rows) -> Rows:
        """Take what the cache has for these rows, and return the rest."""
        for start in range(0, len(rows), _LOADED_AT_ONCE):
            batch = rows[start : start + _LOADED_AT_ONCE]
            keys = self._catalog["meaning"][batch].tolist()
            self.add(batch, self.cache.get(keys))
        return rows.compress(self._rows["count"][rows] == 0)

    def add(self, rows: Rows, embedded: Mapping[int, bytes]) -> None:
        """Give vectors to those of the rows that have none. `embedded` has what `embed` gave, by the key `meaning`."""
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

    def of(self, rows: Rows) -> Vector:
        """Return the unit vector of each row's first passage. The rows must be embedded."""
        return self._passages.unit_vectors(self._rows["first"][rows])

    def nearest(self, query: Vector, allowed: Mask, most: int) -> Rows:
        """Return the allowed rows of the `most` passages that are likely closest to a query, sorted by row."""
        owners = self._owners["row"]
        usable = np.append(allowed, False).take(owners)  # `NO_ROW` picks the last
        return distinct(owners[self._passages.nearest(query, usable, most, self._sideline)])

    def cosines(self, query: Vector, rows: Rows) -> tuple[Scores, Scores]:
        """Return the cosine of a query with each row's closest passage, and with its cues or else that passage again.

        Both are 0 for a row that is not embedded.
        """
        content = np.zeros(len(rows), np.float32)
        cues = np.zeros(len(rows), np.float32)
        counts = self._rows["count"][rows]
        embedded = counts > 0
        has_cues = embedded & self._catalog["has_cues"][rows]
        if embedded.any():
            by_passage = self._passages.cosines(query, runs(self._rows["first"][rows], counts))
            ends = np.cumsum(counts)
            cues[has_cues] = by_passage[ends[has_cues] - 1]
            by_passage[ends[has_cues] - 1] = -1  # the least that a cosine can be, so that a passage wins
            content[embedded] = np.maximum.reduceat(by_passage, (ends - counts)[embedded])
        return content, np.where(has_cues, cues, content)

    def centre(self, among: Mask) -> Vector:
        """Return the mean vector of some rows, which is what they have in common."""
        rows = np.flatnonzero(among & (self._rows["count"] > 0))
        step = len(rows) // _CENTRE_SAMPLE + 1
        sample = rows[::step]
        # A few rows say little about what is typical, so their mean is drawn to the baseline.
        total = self.of(sample).sum(axis=0) + _BASELINE_ROWS * self._baseline
        centre: Vector = total / (len(sample) + _BASELINE_ROWS)
        return centre

    def directions(self, rows: Rows, centre: Vector) -> Vector:
        """Return a unit vector for each of these embedded rows, once `centre` is taken away."""
        return _unit_length(self.of(rows) - centre)

    def likeness(self, row: int, others: Rows, centre: Vector) -> Scores:
        """Return how alike a row and each other one are, cues included, once `centre` is taken away.

        All must be embedded.
        """
        rows = np.append(others, row)
        apart = self.directions(rows, centre)
        has_cues = self._catalog["has_cues"][rows]
        if has_cues.any():
            last = self._rows["first"][rows] + self._rows["count"][rows] - 1
            apart[has_cues] += _unit_length(self._passages.unit_vectors(last[has_cues]) - centre)
            apart = _unit_length(apart)
        cosines: Scores = apart[:-1] @ apart[-1]
        return cosines

    def _unsettled(self, rows: Rows) -> Rows:
        settled = self.embedded(rows) | self._rows["refused"][rows]
        return rows.compress(self._catalog["alive"][rows] & ~settled)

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
            _log.warning("Some vectors of %s are damaged and will be rebuilt (their size is wrong).", self.model.name)
        self._warned = True


def _unit_length(vectors: Vector) -> Vector:
    scaled: Vector = vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + _TINY_LENGTH)
    return scaled
