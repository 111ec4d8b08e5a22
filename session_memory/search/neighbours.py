"""What an entry gains from its neighbours in a conversation, where a reply seldom repeats the subject.

Like all weights of the ranking, those here were chosen on the sets that docs/search.md names.
"""

import numpy as np

from session_memory.catalog.catalog import Catalog
from session_memory.catalog.table import Mask, Rows, Scores

NO_NEIGHBOUR = -1  # as in the catalog's columns `before` and `after`

_NEIGHBOURS_A_SIDE = 2
# What an entry borrows from the neighbour just before it, two before, just after and two after.
# Of a term that it lacks, it takes most from the one just before, which is the one that it replies to.
_TERM_SHARES = np.array([[0.4], [0.3], [0.3], [0.3]], np.float32)
# Of their evidence, it takes more from the nearer ones.
_EVIDENCE_SHARES = np.array([[0.2], [0.1], [0.2], [0.1]], np.float32)
# The entry after a question is probably its answer, so it takes this much more of the question's evidence.
_ANSWER_SHARE = 0.2
# A question matches a query well but does not answer it, so it loses this share of its own evidence.
_QUESTION_PENALTY = 0.3
# A conversation keeps to its subject, so each of its entries takes this share of the best one's evidence.
_BEST_ENTRY_SHARE = 0.5
# A shorter turn, such as "Thanks!", says little, so it sinks. The small exponent makes it sink gently.
_FULL_TURN_CHARS = 200
_SHORT_TURN_EXPONENT = 0.15
# Offsets what is borrowed, so that entries of a conversation do not outrank those that stand alone for that only.
_BORROWING_DISCOUNT = 0.75


class Neighbours:
    """The allowed entries just before and after some rows, in the same session and file.

    Attributes:
        rows: The rows whose neighbours these are.
        around: A column for each row, with the neighbour just before it, two before, just after and two after.
        conversational: For each row, from 0 to 1, how far it and its neighbours read as a conversation. All that a row
            borrows is scaled by this.
    """

    def __init__(self, catalog: Catalog, allowed: Mask, rows: Rows) -> None:
        self._catalog = catalog
        self.rows = rows
        self.around = _rows_around(catalog, allowed, rows)
        self.conversational = _how_conversational(catalog, rows, self.around)

    def borrowed_term(self, term_scores: Scores) -> Scores:
        """Return the most that each row can borrow of one term's score from a neighbour.

        `term_scores` has a value for every row of the catalog, and then a 0, which `NO_NEIGHBOUR` picks.
        """
        offered = term_scores[self.around] * _TERM_SHARES
        borrowed: Scores = offered.max(axis=0) * self.conversational
        return borrowed

    def share_evidence(self, own: Scores) -> Scores:
        """Return each row's evidence with shares of its neighbours' and of its conversation's best.

        Answers rise, and questions and very short turns sink. `rows` must be sorted, and `own` in the same order.
        """
        is_question = self._catalog["question"][self.rows]
        kept = own * (1 - _QUESTION_PENALTY * self.conversational * is_question)
        borrowed = self._from_neighbours(own) + _BEST_ENTRY_SHARE * self._best_in_conversation(own)
        total = kept + self.conversational * borrowed

        fullness = np.minimum(self._catalog["size"][self.rows] / _FULL_TURN_CHARS, 1)
        length_factor = fullness ** (_SHORT_TURN_EXPONENT * self.conversational)
        evidence: Scores = total * length_factor / (1 + _BORROWING_DISCOUNT * self.conversational)
        return evidence

    def _from_neighbours(self, own: Scores) -> Scores:
        # A neighbour that is not among `rows` has no evidence to give.
        positions = np.searchsorted(self.rows, self.around).clip(max=len(self.rows) - 1)
        theirs = np.where(self.rows[positions] == self.around, own[positions], 0)
        follows_question = self._catalog["question"][self.around[0]]
        as_answer = _ANSWER_SHARE * theirs[0] * follows_question
        shares: Scores = (theirs * _EVIDENCE_SHARES).sum(axis=0) + as_answer
        return shares

    def _best_in_conversation(self, own: Scores) -> Scores:
        _, conversations = np.unique(self._catalog.conversation_of(self.rows), return_inverse=True)
        best = np.zeros(len(self.rows), own.dtype)
        np.maximum.at(best, conversations, own)
        return best[conversations]


def _rows_around(catalog: Catalog, allowed: Mask, rows: Rows) -> Rows:
    around = []
    for side in ("before", "after"):
        reached = rows
        for _ in range(_NEIGHBOURS_A_SIDE):
            reached = np.where(reached != NO_NEIGHBOUR, catalog[side][reached], NO_NEIGHBOUR)
            around.append(np.where(allowed[reached], reached, NO_NEIGHBOUR))
    return np.stack(around)


def _how_conversational(catalog: Catalog, rows: Rows, around: Rows) -> Scores:
    present = around != NO_NEIGHBOUR
    conversational = catalog["conversational"]
    count = conversational[rows] + (conversational[around] & present).sum(axis=0)
    share = count / (1 + present.sum(axis=0))
    # Squared, so that a list of independent facts with a stray "it" does not pull itself up.
    degree: Scores = share**2 * present.any(axis=0)
    return degree
