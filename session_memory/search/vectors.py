"""Each row's passages as vectors, and how close they are to a query."""

from collections.abc import Mapping
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from session_memory.catalog.catalog import Catalog
from session_memory.catalog.table import Mask, Rows, Scores, Table, distinct, runs
from session_memory.domain.event import RECALLED_KINDS
from session_memory.search.model import Model, Vector
from session_memory.search.passage_table import PassageTable
from session_memory.search.remote_model import RemoteModel
from session_memory.system import capture

# In the centre of a journal, the model's baseline counts as this many rows, so it decides only while there are few.
_BASELINE_ROWS = 20
# The centre is worked out for every query, so it is taken from at most this many rows.
_CENTRE_SAMPLE = 200
# Keeps a vector that equals the centre from being divided by zero.
_TINY_LENGTH = 1e-6


class Located(NamedTuple):
    """A table of passages, and for each of some rows where its own start and how many there are, which may be 0."""

    table: PassageTable
    firsts: NDArray[np.int32]
    counts: NDArray[np.int32]


class VectorSource(Protocol):
    """Where the vectors of a catalog's rows are kept. No method uses the network."""

    def follow(self) -> Rows:
        """Take in the catalog's new rows. Return those that lack vectors, and any earlier ones that lost theirs."""

    def holds(self, rows: Rows) -> Mask:
        """Tell for each of these rows whether it needs no embedding."""

    def at_hand(self, rows: Rows) -> Mask:
        """Tell for each of these rows whether `locate` finds its vectors."""

    def expected(self) -> Mask:
        """Mark all rows for which it is worth asking `at_hand`."""

    def load(self, rows: Rows) -> Rows:
        """Take what other processes on this workspace have embedded for these rows, and return the rest."""

    def keep(self, rows: Rows, embedded: Mapping[int, bytes]) -> None:
        """Take the rows' new vectors. `embedded` has what `embed` gave, by the key `meaning`."""

    def locate(self, rows: Rows) -> Located:
        """Tell where these rows' passages are."""

    def nearest(self, query: Vector, allowed: Mask, most: int) -> Rows:
        """Return the allowed rows of the `most` passages that are likely closest to a query, sorted by row."""


class Vectors:
    """The vectors of a catalog's rows by one model. Call `follow` after the catalog has grown.

    Attributes:
        model: The model that the vectors are from.
        source: Where they are kept.
    """

    def __init__(self, catalog: Catalog, model: Model, baseline: Vector, source: VectorSource) -> None:
        self.model = model
        self.source = source
        self._catalog = catalog
        self._baseline = baseline
        # A row that the model has refused is not missing, or it would be sent again without end.
        self._rows = Table.empty({"refused": "?"})
        self._waiting: Rows = np.zeros(0, np.intp)  # all that are missing, and some that no longer are

    def follow(self) -> Rows:
        """Take in the catalog's new rows, and return those that no process has embedded."""
        start = len(self._rows)
        if start < len(self._catalog):
            self._rows.append(len(self._catalog) - start, {})
        rows = self.source.follow()
        if not len(rows):
            return rows
        self._waiting = np.append(self._waiting, rows)
        if rows.min() < start:  # an earlier row may be there already
            self._waiting = distinct(self._waiting)
        return self.source.load(self.permitted(rows))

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
        rows = np.flatnonzero(self._rows["refused"])
        return rows.compress(self._catalog["alive"][rows] & ~self.source.holds(rows))

    def of(self, rows: Rows) -> Vector:
        """Return the unit vector of each row's first passage. They must be at hand."""
        table, firsts, _ = self.source.locate(rows)
        return table.unit_vectors(firsts)

    def cosines(self, query: Vector, rows: Rows) -> tuple[Scores, Scores]:
        """Return the cosine of a query with each row's closest passage, and with its cues or else that passage again.

        Both are 0 for a row that has no vectors at hand.
        """
        content = np.zeros(len(rows), np.float32)
        cues = np.zeros(len(rows), np.float32)
        table, firsts, counts = self.source.locate(rows)
        embedded = counts > 0
        has_cues = embedded & self._catalog["has_cues"][rows]
        if embedded.any():
            by_passage = table.cosines(query, runs(firsts, counts))
            ends = np.cumsum(counts)
            cues[has_cues] = by_passage[ends[has_cues] - 1]
            by_passage[ends[has_cues] - 1] = -1  # the least that a cosine can be, so that a passage wins
            content[embedded] = np.maximum.reduceat(by_passage, (ends - counts)[embedded])
        return content, np.where(has_cues, cues, content)

    def centre(self, among: Mask) -> Vector:
        """Return the mean vector of some rows, which is what they have in common."""
        rows = np.flatnonzero(among & self.source.expected())
        step = len(rows) // _CENTRE_SAMPLE + 1
        table, firsts, counts = self.source.locate(rows[::step])
        sample = table.unit_vectors(firsts[counts > 0])
        # A few rows say little about what is typical, so their mean is drawn to the baseline.
        total = sample.sum(axis=0) + _BASELINE_ROWS * self._baseline
        centre: Vector = total / (len(sample) + _BASELINE_ROWS)
        return centre

    def directions(self, rows: Rows, centre: Vector) -> Vector:
        """Return a unit vector for each of these rows, once `centre` is taken away. They must be at hand."""
        return _unit_length(self.of(rows) - centre)

    def likeness(self, row: int, others: Rows, centre: Vector) -> Scores:
        """Return how alike a row and each other one are, cues included, once `centre` is taken away.

        All must be at hand.
        """
        rows = np.append(others, row)
        table, firsts, counts = self.source.locate(rows)
        apart = _unit_length(table.unit_vectors(firsts) - centre)
        has_cues = self._catalog["has_cues"][rows]
        if has_cues.any():
            last = firsts + counts - 1
            apart[has_cues] += _unit_length(table.unit_vectors(last[has_cues]) - centre)
            apart = _unit_length(apart)
        cosines: Scores = apart[:-1] @ apart[-1]
        return cosines

    def _unsettled(self, rows: Rows) -> Rows:
        settled = self.source.holds(rows) | self._rows["refused"][rows]
        return rows.compress(self._catalog["alive"][rows] & ~settled)


def recalled_rows(catalog: Catalog, start: int) -> Rows:
    """Return the live rows, from `start` on, that a search could find."""
    is_recalled = np.array([kind in RECALLED_KINDS for kind in catalog.labels["kind"]])
    return start + np.flatnonzero(catalog["alive"][start:] & is_recalled[catalog["kind"][start:]])


def _unit_length(vectors: Vector) -> Vector:
    scaled: Vector = vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + _TINY_LENGTH)
    return scaled
