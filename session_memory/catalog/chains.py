"""Chains of corrections, as one caller sees them at one time: which current row each superseded one leads to."""

from datetime import datetime

import numpy as np

from session_memory.catalog.catalog import Catalog
from session_memory.catalog.table import NO_ROW, Mask, Rows


class Chains:
    """The links between rows, for a search.

    Args:
        catalog: The entries.
        usable: The rows that may lend their text to a successor.
        allowed: The current rows that the search may return.
        as_of: Links that count only after this time are left out.

    Attributes:
        superseded: The usable rows that lead to an allowed one.
    """

    def __init__(self, catalog: Catalog, usable: Mask, allowed: Mask, as_of: datetime | None) -> None:
        graph = catalog.graph
        self._catalog = catalog
        counts = graph.successor_rows != NO_ROW
        if as_of:
            counts &= graph.superseded_since <= as_of.timestamp()
            counts &= catalog["time"][graph.superseded_rows] <= as_of.timestamp()
        self._old = graph.superseded_rows[counts]
        self._new = graph.successor_rows[counts]

        old, new = _one_successor_each(self._old, self._new, usable)
        self._current = _ends_of_chains(old, new, len(catalog))
        self.superseded = np.zeros(len(catalog), bool)
        self.superseded[old] = usable[old] & allowed[self._current[old]]

    def current(self, rows: Rows) -> Rows:
        """Return for each row the last of its chain, which for most is the row itself."""
        return self._current[rows]

    def earlier_version(self, row: int) -> int | None:
        """Return a superseded row itself, and for a current one the newest usable row that it supersedes, if any."""
        if self.superseded[row]:
            return row
        rows = self._old[self._new == row]
        rows = rows[self.superseded[rows]]
        return int(self._catalog.in_order(rows)[-1]) if len(rows) else None


def _one_successor_each(old: Rows, new: Rows, usable: Mask) -> tuple[Rows, Rows]:
    """Of a row's links, which come oldest first, keep the last one to a usable row, or else the very last."""
    best_first = np.argsort(usable[new], kind="stable")[::-1]
    distinct, best = np.unique(old[best_first], return_index=True)
    return distinct, new[best_first][best]


def _ends_of_chains(old: Rows, new: Rows, rows: int) -> Rows:
    """Return, for each of the catalog's rows, the one at which following the links ends."""
    ends = np.arange(rows)
    ends[old] = new
    # Each round doubles the steps taken, so even a long chain, or a loop made by hand, takes few.
    for _ in range(len(old).bit_length()):
        ends[old] = ends[ends[old]]
    return ends
