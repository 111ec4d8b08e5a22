"""The vectors of passages in one table, and finding those that are closest to a query."""

import itertools
import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from session_memory.catalog.table import Mask, Rows, Table, highest
from session_memory.search.model import Vector
from session_memory.search.sideline import Sideline

_SIGNS_A_COLUMN = 64  # the bits of one number
# Signs tell most when taken from the middle of the vectors, which a sample of at most this many shows.
_ORIGIN_SAMPLE = 1_000
# A new middle means taking all signs again, so it waits until there are this many times as many passages.
_GROWTH_FOR_NEW_ORIGIN = 4
# Signs pick this many times as many passages as are wanted, and their cosines pick among those.
_SHORTLIST_FACTOR = 5
# Signs are compared only in this share of the dimensions: those in which the query is strongest. The rest is noise.
_TELLING_SHARE = 0.55
# A query is taken from a point this far towards the middle. Both were tuned on the texts of benchmarks/signs.py.
_QUERY_CENTRING = 0.5
_WIDENED_AT_ONCE = 5_000  # vectors; as floats they take four times the memory
_COMPARED_AT_ONCE = 65_536  # passages; the steps in between then stay in the processor's cache


class PassageTable:
    """For each passage: its vector, the factor that gives that unit length, and its signs.

    A sign is one bit, which says on which side of the middle of all vectors this one lies in one dimension. Counting
    the signs that differ is over ten times faster than working out cosines.

    Args:
        dimensions: Of each vector.
        saved: A table that `columns` gave.
        origin: What `origin` was when that was saved.

    Attributes:
        origin: The `middle` from which the signs were taken, and the number of `passages` that it was taken from.
    """

    def __init__(self, dimensions: int, saved: Table | None = None, origin: dict[str, Any] | None = None) -> None:
        self.origin = origin or {"middle": [0.0] * dimensions, "passages": 0}
        self._middle = np.array(self.origin["middle"], np.float32)
        self._dimensions = dimensions
        self._sign_columns = [f"signs{number}" for number in range(math.ceil(dimensions / _SIGNS_A_COLUMN))]
        kinds = {"vector": f"({dimensions},)i1", "scale": "f4", **dict.fromkeys(self._sign_columns, "u8")}
        self._is_saved = saved is not None
        self._table = saved or Table.empty(kinds)

    def __len__(self) -> int:
        return len(self._table)

    def append(self, data: bytes) -> None:
        """Add vectors, which are given one after the other with a byte for each dimension."""
        start = len(self)
        vectors = np.frombuffer(data, np.int8).reshape(-1, self._dimensions)
        lengths = np.linalg.norm(vectors.astype(np.float32), axis=1)
        self._table.append(len(vectors), {"vector": vectors, "scale": 1 / np.maximum(lengths, 1)})
        self._store_signs(start)
        if not self._is_saved:  # or every new process would do it again, until the next save
            self._move_origin_if_due()

    def columns(self, passages: Rows) -> dict[str, NDArray[Any]]:
        """Return a copy of the table with only these passages, to be saved."""
        self._move_origin_if_due()
        return {name: self._table[name][passages] for name in ("vector", "scale", *self._sign_columns)}

    def packed(self, first: int, count: int) -> bytes:
        """Return a run of passages as `append` took them."""
        return self._table["vector"][first : first + count].tobytes()

    def unit_vectors(self, passages: NDArray[np.integer[Any]] | slice) -> Vector:
        """Return the vectors of some passages."""
        vectors: Vector = self._table["vector"][passages].astype(np.float32)
        vectors *= self._table["scale"][passages, None]
        return vectors

    def cosines(self, query: Vector, passages: Rows) -> Vector:
        """Return the cosine of a query with each of some passages."""
        products = self._table["vector"].take(passages, axis=0).astype(np.float32) @ query
        cosines: Vector = products * self._table["scale"].take(passages)
        return cosines

    def nearest(self, query: Vector, usable: Mask, most: int, sideline: Sideline) -> Rows:
        """Return, in no order, the `most` usable passages that are likely closest to a query."""
        shortlist = self._most_equal_signs(query, usable, most * _SHORTLIST_FACTOR, sideline)
        if len(shortlist) <= most:
            return shortlist
        return shortlist[np.argpartition(self.cosines(query, shortlist), -most)[-most:]]

    def _most_equal_signs(self, query: Vector, usable: Mask, most: int, sideline: Sideline) -> Rows:
        if np.count_nonzero(usable) <= most:
            return np.flatnonzero(usable)
        centred = query - _QUERY_CENTRING * self._middle
        strength = np.abs(centred)
        is_telling = strength >= np.sort(strength)[-math.ceil(_TELLING_SHARE * self._dimensions)]
        query_signs, telling = self._packed(np.array([centred > 0, is_telling]))
        highest_count = np.count_nonzero(is_telling) + 1  # one more, since 0 is for those not usable
        equal = np.full(len(self), highest_count, np.min_scalar_type(highest_count))

        def compare(some: slice) -> None:
            for number, name in enumerate(self._sign_columns):
                differing = self._table[name][some] ^ query_signs[number]
                differing &= telling[number]
                equal[some] -= np.bitwise_count(differing)

        edges = np.linspace(0, len(self), math.ceil(len(self) / _COMPARED_AT_ONCE) + 1, dtype=int).tolist()
        sideline.share(compare, [slice(start, stop) for start, stop in itertools.pairwise(edges)])
        return highest(equal * usable, most)

    def _move_origin_if_due(self) -> None:
        if len(self) <= _GROWTH_FOR_NEW_ORIGIN * self.origin["passages"]:
            return
        step = len(self) // _ORIGIN_SAMPLE + 1
        self._middle = self.unit_vectors(slice(0, len(self), step)).mean(axis=0)
        self.origin = {"middle": self._middle.tolist(), "passages": len(self)}
        self._store_signs(0)

    def _store_signs(self, start: int) -> None:
        for first in range(start, len(self), _WIDENED_AT_ONCE):
            some = slice(first, first + _WIDENED_AT_ONCE)
            signs = self._packed(self.unit_vectors(some) > self._middle)
            for name, column in zip(self._sign_columns, signs.T, strict=True):
                self._table[name][some] = column

    def _packed(self, bits: Mask) -> NDArray[np.uint64]:
        """Pack rows that have a bit for each dimension into one number for each sign column."""
        padded = np.zeros((len(bits), _SIGNS_A_COLUMN * len(self._sign_columns)), bool)
        padded[:, : self._dimensions] = bits
        return np.packbits(padded, axis=1).view(np.uint64)
