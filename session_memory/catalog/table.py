"""Named numpy columns of one length that grow cheaply."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Rows = NDArray[np.intp]
Mask = NDArray[np.bool_]
Scores = NDArray[np.floating[Any]]


class Table:
    def __init__(self, columns: Mapping[str, NDArray[Any]]) -> None:
        self._columns = dict(columns)
        self._length = len(next(iter(columns.values())))

    def __len__(self) -> int:
        return self._length

    def __getitem__(self, name: str) -> NDArray[Any]:
        return self._columns[name][: self._length]

    def append(self, count: int, values: Mapping[str, ArrayLike]) -> None:
        """Add `count` rows; a column that is not given gets zeros."""
        end = self._length + count
        for name, column in self._columns.items():
            if end > len(column):
                grown = np.zeros((end + end // 4 + 64, *column.shape[1:]), column.dtype)
                grown[: self._length] = column[: self._length]
                self._columns[name] = column = grown
            column[self._length : end] = values.get(name, 0)
        self._length = end


def runs(starts: Rows, lengths: Rows) -> Rows:
    """Every number of each run, in one array."""
    shifts: Rows = np.repeat(starts - (np.cumsum(lengths) - lengths), lengths)
    return shifts + np.arange(len(shifts), dtype=np.intp)
