"""Each row's id, and the rows that have an id. Those of a snapshot are looked up where they lie in its file."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from session_memory.catalog.table import Rows, Table
from session_memory.domain.event import ID_LENGTH

_COLUMNS = {
    "id": f"S{ID_LENGTH}",
    "order": "i8",  # the rows, sorted by their ids
}


class Ids:
    """`ids[row]` is a row's id. Rows are only added, and several may have one id."""

    def __init__(self, saved: Table | None = None) -> None:
        table = saved or Table.empty(_COLUMNS)
        self._saved = table["id"]
        self._order = table["order"]
        self._later: list[str] = []
        self._rows: dict[str, tuple[int, ...]] = {}  # of the later ids, and of the saved ones that were asked for

    def __len__(self) -> int:
        return len(self._saved) + len(self._later)

    def __getitem__(self, row: int | np.intp) -> str:
        if row >= len(self._saved):
            return self._later[row - len(self._saved)]
        id: str = self._saved[row].decode()
        return id

    def append(self, id: str) -> None:
        """Note the id of the next row."""
        self._rows[id] = (*self.rows(id), len(self))
        self._later.append(id)

    def rows(self, id: str) -> tuple[int, ...]:
        """Return the rows that have an id, dead ones included, in their order."""
        rows = self._rows.get(id)
        if rows is None:
            rows = self._saved_rows(id)
            if rows:
                self._rows[id] = rows
        return rows

    def of(self, rows: Rows) -> NDArray[np.bytes_]:
        """Return the ids of some rows, for `columns_of`."""
        return np.concatenate([self._saved, np.array(self._later, _COLUMNS["id"])])[rows]

    def _saved_rows(self, id: str) -> tuple[int, ...]:
        wanted = id.encode(errors="replace")
        if not len(self._saved) or len(wanted) != ID_LENGTH:  # for a longer one, numpy would widen the whole column
            return ()
        start = self._saved.searchsorted(wanted, "left", self._order)
        stop = self._saved.searchsorted(wanted, "right", self._order)
        return tuple(self._order[start:stop].tolist())


def columns_of(ids: NDArray[np.bytes_]) -> dict[str, NDArray[Any]]:
    """Return the table to save, from which `Ids` can be made."""
    return {"id": ids, "order": np.argsort(ids, kind="stable")}


class RowOf:
    """For each id, the row of the copy that counts. It reads like a dict, and goes by the catalog's column `first`."""

    def __init__(self, ids: Ids, table: Table) -> None:
        self._ids = ids
        self._table = table

    def __contains__(self, id: str) -> bool:
        return self.get(id) is not None

    def __getitem__(self, id: str) -> int:
        row = self.get(id)
        if row is None:
            raise KeyError(id)
        return row

    def get(self, id: str) -> int | None:
        """Return an id's row, or None if it has none."""
        for row in self._ids.rows(id):
            if self._table["first"][row]:
                return row
        return None
