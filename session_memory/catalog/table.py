"""Named numpy columns of one length that grow cheaply."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Rows = NDArray[np.intp]  # row numbers
Mask = NDArray[np.bool_]  # one yes or no for every row
Scores = NDArray[np.floating[Any]]
NO_ROW = -1  # where a row number is expected and there is none

# A full column grows by a quarter, which wastes little memory and still makes copying rare.
_GROWTH_DIVISOR = 4
_LEAST_GROWTH = 64  # rows, for a table so small that a quarter is nothing
_FEW_WANTED = 20  # so many values are faster compared with a column one by one than looked up
_SAMPLE_STEP = 31  # a prime, so that it falls in step with no pattern, such as prompt and reply
_SAMPLE_MARGIN = 3  # then a sample hardly ever lets too few through


class Table:
    """Columns by name. `table[name]` is the column itself, so writing to it changes the table.

    With a `length`, the rest of each column is room to grow.
    """

    def __init__(self, columns: Mapping[str, NDArray[Any]], length: int | None = None) -> None:
        self._columns = dict(columns)
        self._length = len(next(iter(columns.values()))) if length is None else length
        self._filled: dict[str, NDArray[Any]] = {}  # the columns without their room, since slicing each time adds up

    @classmethod
    def empty(cls, kinds: Mapping[str, str]) -> "Table":
        """Return a table with no rows, whose columns have these numpy types."""
        return cls({name: np.zeros(0, kind) for name, kind in kinds.items()})

    def __len__(self) -> int:
        return self._length

    def __getitem__(self, name: str) -> NDArray[Any]:
        if name not in self._filled:
            self._filled[name] = self._columns[name][: self._length]
        return self._filled[name]

    def append(self, count: int, values: Mapping[str, ArrayLike]) -> None:
        """Add `count` rows. A column that is not among `values` gets zeros."""
        end = self._length + count
        for name in self._columns:
            if end > len(self._columns[name]):
                self._grow(name, end + end // _GROWTH_DIVISOR + _LEAST_GROWTH)
            self._columns[name][self._length : end] = values.get(name, 0)
        self._length = end
        self._filled = {}

    def _grow(self, name: str, capacity: int) -> None:
        column = self[name]
        grown = np.zeros((capacity, *column.shape[1:]), column.dtype)
        grown[: self._length] = column
        self._columns[name] = grown


def runs(starts: NDArray[np.integer[Any]], lengths: NDArray[np.integer[Any]]) -> Rows:
    """Spell out runs of numbers in one array: starts 10 and 20 with lengths 2 and 3 give 10, 11, 20, 21, 22."""
    places = np.cumsum(lengths) - lengths
    shifts: Rows = np.repeat(starts - places, lengths)
    return shifts + np.arange(len(shifts), dtype=np.intp)


def is_among(values: NDArray[Any], wanted: ArrayLike) -> Mask:
    """Mark the values that are wanted. `np.isin` would sort a whole column as soon as a few dozen are."""
    in_order = np.sort(wanted)
    found = np.zeros(len(values), bool)
    if len(in_order) > _FEW_WANTED:
        found |= in_order.take(np.searchsorted(in_order, values), mode="clip") == values
        return found
    for value in in_order.tolist():
        found |= values == value
    return found


def distinct(rows: Rows) -> Rows:
    """Return some rows sorted, and each once. For a few hundred, `np.unique` takes several times as long."""
    in_order = np.sort(rows)
    is_first = np.ones(len(rows), bool)
    is_first[1:] = in_order[1:] != in_order[:-1]
    return in_order[is_first]


def highest(values: NDArray[Any], most: int) -> Rows:
    """Return the places of up to `most` of the highest values above 0, in no order. Of equals, the later ones stay."""
    places = _above_sample(values, most)
    if len(places) <= most:
        return places
    found = values[places]
    least = np.partition(found, -most)[-most]
    return np.concatenate([places[found == least], places[found > least]])[-most:]


def _above_sample(values: NDArray[Any], most: int) -> Rows:
    """Rule out nearly all values by a sample, which is much cheaper than partitioning them all."""
    sample = values[::_SAMPLE_STEP].astype(np.float32)  # which numpy sorts fastest
    sample = np.sort(sample[sample > 0])
    rank = _SAMPLE_MARGIN * (most // _SAMPLE_STEP + 1)
    floor = values.dtype.type(sample[-rank]) if len(sample) > rank else 0
    if floor > 0:
        places = np.flatnonzero(values >= floor)
        if len(places) >= most:
            return places
    return np.flatnonzero(values > 0)
