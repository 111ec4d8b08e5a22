"""Each row's event as JSON, which takes a fifth of the memory that `Event` objects would."""

import numpy as np

from session_memory.catalog.mapped import Columns, MappedFile
from session_memory.catalog.table import Rows

_READ_AT_ONCE = 1_000  # records; one read cannot give more than 2 GB


class Records:
    """`records[row]` is a live row's JSON. Those of a snapshot stay in its file until one is asked for."""

    def __init__(self, file: MappedFile | None = None) -> None:
        self._file = file
        # Where each saved record starts, and where the last one ends.
        self._edges = file.tables["edges"]["edge"] if file else np.zeros(1, np.int64)
        self._saved = len(self._edges) - 1
        self._later: list[bytes] = []

    def __getitem__(self, row: int | np.intp) -> bytes:
        if row >= self._saved:
            return self._later[row - self._saved]
        return self._read(row, row)

    def append(self, record: bytes) -> None:
        """Keep the record of the next row."""
        self._later.append(record)

    def drop(self, row: int) -> None:
        """Free the memory of a row that has died."""
        if row >= self._saved:
            self._later[row - self._saved] = b""

    def tables(self, rows: Rows) -> dict[str, Columns]:
        """Return the tables from which the records of just these sorted rows can be made again."""
        saved = rows[rows < self._saved]
        later = [self[row] for row in rows[len(saved) :].tolist()]
        starts_piece = (np.diff(saved) > 1) | (saved[1:] % _READ_AT_ONCE == 0)
        pieces = np.split(saved, np.flatnonzero(starts_piece) + 1)
        text = bytearray()
        for piece in filter(len, pieces):
            text += self._read(piece[0], piece[-1])
        text += b"".join(later)
        sizes = np.concatenate([[0], np.diff(self._edges)[saved], np.fromiter(map(len, later), np.int64)])
        return {"text": {"byte": np.frombuffer(text, np.uint8)}, "edges": {"edge": np.cumsum(sizes)}}

    def _read(self, first: int | np.intp, last: int | np.intp) -> bytes:
        assert self._file
        return self._file.read("text", self._edges.item(first), self._edges.item(last + 1))
