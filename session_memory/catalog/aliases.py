"""The other ids by which a stored link may know a row, since a hand-typed entry's id follows its text."""

from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from session_memory.catalog.columns import text_key
from session_memory.catalog.table import Mask, Table, is_among
from session_memory.journal.entry import Entry

_COLUMNS = {
    "key": "i8",  # a hash of the other id
    "row": "i4",
    "shorter": "?",  # it is the id of a shorter text, and not of the same text read differently
}


class Alias(NamedTuple):
    """An id, and a row that it stands for."""

    id: str
    row: int
    is_shorter: bool


class Aliases:
    """A table, because a note has several for each of its lines and hardly any is ever asked for."""

    def __init__(self, saved: Table | None = None) -> None:
        self._table = saved or Table.empty(_COLUMNS)

    def __len__(self) -> int:
        return len(self._table)

    def add(self, first_row: int, entries: Iterable[Entry]) -> None:
        """Note the other ids of entries that have become the rows from `first_row` on."""
        found = []
        for row, entry in enumerate(entries, first_row):
            found += [(text_key(id), row, False) for id in entry.former_ids]
            found += [(text_key(id), row, True) for id in entry.shorter_ids]
        if found:
            self._table.append(len(found), dict(zip(_COLUMNS, zip(*found, strict=True), strict=True)))

    def move(self, old_row: int, new_row: int) -> None:
        """Give a row's other ids to the row that takes its place."""
        rows = self._table["row"]
        rows[rows == old_row] = new_row

    def find(self, ids: Collection[str], among: Mask) -> list[Alias]:
        """Return the rows in `among` that go by one of these ids too."""
        if not len(self):
            return []
        table = self._table
        id_of = {text_key(id): id for id in ids}
        places = np.flatnonzero(is_among(table["key"], np.fromiter(id_of, np.int64)))
        places = places[among[table["row"][places]]]
        return [Alias(id_of[table["key"][at]], int(table["row"][at]), bool(table["shorter"][at])) for at in places]

    def columns(self, kept: Mask) -> dict[str, NDArray[Any]]:
        """Return the table as it would be if the catalog had only the `kept` rows."""
        is_kept = kept[self._table["row"]]
        columns = {name: self._table[name][is_kept] for name in _COLUMNS}
        columns["row"] = (np.cumsum(kept) - 1)[columns["row"]].astype(_COLUMNS["row"])
        return columns
