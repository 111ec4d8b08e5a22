"""Each row's event as JSON, which takes a fifth of the memory that `Event` objects would."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from session_memory.catalog.table import Rows, Table


class Records:
    """`records[row]` is a live row's JSON. Those of a snapshot stay in its file until one is asked for.

    Args:
        text: The saved records, one after the other, in the column `byte`.
        edges: Where each of them starts, and where the last one ends, in the column `edge`.
    """

    def __init__(self, text: Table | None = None, edges: Table | None = None) -> None:
        self._text = text["byte"] if text else np.zeros(0, np.uint8)
        self._edges = edges["edge"] if edges else np.zeros(1, np.int64)
        self._saved = len(self._edges) - 1
        self._later: list[bytes] = []

    def __getitem__(self, row: int | np.intp) -> bytes:
        if row >= self._saved:
            return self._later[row - self._saved]
        return self._text[self._edges[row] : self._edges[row + 1]].tobytes()

    def append(self, record: bytes) -> None:
        """Keep the record of the next row."""
        self._later.append(record)

    def drop(self, row: int) -> None:
        """Free the memory of a row that has died."""
        if row >= self._saved:
            self._later[row - self._saved] = b""

    def columns(self, rows: Rows) -> tuple[dict[str, NDArray[Any]], dict[str, NDArray[Any]]]:
        """Return the two tables from which the records of just these sorted rows can be made again."""
        saved = rows[rows < self._saved]
        later = [self[row] for row in rows[len(saved) :].tolist()]
        unbroken_runs = np.split(saved, np.flatnonzero(np.diff(saved) > 1) + 1)
        pieces = [self._text[self._edges[run[0]] : self._edges[run[-1] + 1]] for run in unbroken_runs if len(run)]
        text = b"".join([*(piece.data for piece in pieces), *later])
        sizes = np.concatenate([[0], np.diff(self._edges)[saved], np.fromiter(map(len, later), np.int64)])
        return {"byte": np.frombuffer(text, np.uint8)}, {"edge": np.cumsum(sizes)}
