"""Finding the earlier entries that a new one may replace, while its writer can still say whether it does.

The numbers were tuned on a made-up, model-labelled engineering log; docs/benchmarks.md has the figures.
"""

import numpy as np

from session_memory.catalog.table import Rows, Scores
from session_memory.domain.results import RELATED_SCORE
from session_memory.search import signals
from session_memory.search.newer import tells_of_change
from session_memory.search.signals import Search, WordMatch

# The candidates by meaning are rough but cheap to compare. Without a model, each one's text must be analysed.
_CANDIDATES_BY_MEANING = 50
_CANDIDATES_BY_WORDS = 8
# A much shorter entry shares a larger part of its own words, but a scrap should not win by that alone.
_MOST_FOR_BREVITY = 1.5
# Closeness is the mean of likeness and shared words. An entry that tells of a change probably replaces something.
_CHANGE_BONUS = 0.05
# The closeness that gives `RELATED_SCORE`. Cues name the subject, so entries on one subject are closer with them.
_RELATED = 0.26
_RELATED_WITH_CUES = 0.32


def similar(search: Search, row: int) -> tuple[Rows, Scores]:
    """Return up to `search.depth` allowed rows on the same subject as this one, and their scores, best first."""
    catalog = search.catalog
    event = catalog.event(row)
    coverage = WordMatch(search, search.parse(signals.leading_text(event))).coverage()
    rows = _candidates(search, row, coverage)

    brevity = np.sqrt(catalog["size"][row] / catalog["size"][rows].clip(1)).clip(max=_MOST_FOR_BREVITY)
    shared_words = (coverage[rows] * brevity).clip(max=1)
    closeness = (signals.likeness(search, row, rows) + shared_words) / 2
    closeness = closeness.clip(0) + _CHANGE_BONUS * tells_of_change(event.content)

    both_have_cues = catalog["has_cues"][rows] & catalog["has_cues"][row]
    scores = closeness / (closeness + np.where(both_have_cues, _RELATED_WITH_CUES, _RELATED))
    best = np.argsort(-scores)[: search.depth]
    best = best[scores[best] >= RELATED_SCORE]
    return rows[best], scores[best]


def _candidates(search: Search, row: int, coverage: Scores) -> Rows:
    rows = signals.highest(coverage, search.allowed, _CANDIDATES_BY_WORDS)
    itself = np.array([row])
    if not search.vectors or not search.has_meaning(itself).all():
        return rows
    vector = search.vectors.of(itself)[0]
    return np.union1d(rows, search.vectors.nearest(vector, search.allowed & search.readable, _CANDIDATES_BY_MEANING))
