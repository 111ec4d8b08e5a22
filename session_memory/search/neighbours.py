"""An entry's neighbours in a conversation, where a reply seldom repeats the subject."""

import numpy as np

from session_memory.catalog.catalog import Catalog
from session_memory.catalog.table import NO_ROW, Mask, Rows, Scores

_NEIGHBOURS_A_SIDE = 2


class Neighbours:
    """The allowed entries just before and after some rows, in the same session and file.

    Attributes:
        rows: The rows whose neighbours these are.
        around: A column for each row, with the neighbour just before it, two before, just after and two after.
        conversational: For each row, from 0 to 1, how far it and its neighbours read as a conversation.
    """

    def __init__(self, catalog: Catalog, allowed: Mask, rows: Rows) -> None:
        self._catalog = catalog
        self.rows = rows
        self.around = _rows_around(catalog, allowed, rows)
        self.conversational = _how_conversational(catalog, rows, self.around)

    def of_question_before(self, values: Scores) -> Scores:
        """Return for each row the value of the entry just before it, if that asks something and is among `rows`.

        `rows` must be sorted, and `values` in the same order.
        """
        before = self.around[0]
        places = np.searchsorted(self.rows, before).clip(max=len(self.rows) - 1)
        is_known_question = (self.rows[places] == before) & self._catalog["question"][before]
        return np.where(is_known_question, values[places], 0)

    def best_in_conversation(self, values: Scores) -> Scores:
        """Return for each row the highest of the values in its conversation, none of which may be negative."""
        _, conversations = np.unique(self._catalog["conversation"][self.rows], return_inverse=True)
        best = np.zeros(len(self.rows), values.dtype)
        np.maximum.at(best, conversations, values)
        return best[conversations]


def _rows_around(catalog: Catalog, allowed: Mask, rows: Rows) -> Rows:
    around = []
    for side in ("before", "after"):
        reached = rows
        for _ in range(_NEIGHBOURS_A_SIDE):
            reached = np.where(reached != NO_ROW, catalog[side][reached], NO_ROW)
            around.append(np.where(allowed[reached], reached, NO_ROW))
    return np.stack(around)


def _how_conversational(catalog: Catalog, rows: Rows, around: Rows) -> Scores:
    present = around != NO_ROW
    conversational = catalog["conversational"]
    count = conversational[rows] + (conversational[around] & present).sum(axis=0)
    share = count / (1 + present.sum(axis=0))
    # Squared, so that a list of independent facts with a stray "it" does not pull itself up.
    degree: Scores = share**2 * present.any(axis=0)
    return degree
