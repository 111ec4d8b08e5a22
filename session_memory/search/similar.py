"""Finding the earlier entries that a new one may replace or finish, while its writer can still say whether it does.

The numbers were tuned on a made-up, model-labelled engineering log and tasks; docs/benchmarks.md has the figures.
"""

import numpy as np

from session_memory.catalog.table import Mask, Rows, Scores, distinct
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
# Open work needs only this share of that. A result is told in other words than its task, and there are few to mistake.
_SHARE_FOR_OPEN = 0.8
# So many places go to related open work, however close other events are. One is left for what the event may replace.
_PLACES_FOR_OPEN = 2


def similar(search: Search, row: int) -> tuple[Rows, Scores]:
    """Return up to `search.depth` allowed rows on the same subject as this one, and their scores, best first."""
    catalog = search.catalog
    event = catalog.event(row)
    coverage = WordMatch(search, search.parse(signals.leading_text(event))).coverage()
    rows = _candidates(search, row, coverage, search.allowed)
    open_work = search.allowed & catalog.labelled("status", "open")
    if open_work.any():  # it gets candidates of its own, or the many events on its subject would crowd it out
        rows = np.union1d(rows, _candidates(search, row, coverage, open_work))
    is_open = open_work[rows]

    brevity = np.sqrt(catalog["size"][row] / catalog["size"][rows].clip(1)).clip(max=_MOST_FOR_BREVITY)
    shared_words = (coverage[rows] * brevity).clip(max=1)
    closeness = (signals.likeness(search, row, rows) + shared_words) / 2
    closeness = closeness.clip(0) + _CHANGE_BONUS * tells_of_change(event.content)

    both_have_cues = catalog["has_cues"][rows] & catalog["has_cues"][row]
    related = np.where(both_have_cues, _RELATED_WITH_CUES, _RELATED)
    related[is_open] *= _SHARE_FOR_OPEN
    scores = closeness / (closeness + related)
    best = _best(scores, is_open, search.depth)
    return rows[best], scores[best]


def _best(scores: Scores, is_open: Mask, most: int) -> Rows:
    """Return the places of up to `most` related candidates, best first, with the best open work among them."""
    best = np.argsort(-scores)
    best = best[scores[best] >= RELATED_SCORE]
    has_place = is_open[best] & (np.cumsum(is_open[best]) <= _PLACES_FOR_OPEN)
    chosen = np.argsort(~has_place, kind="stable")[:most]
    return best[np.sort(chosen)]


def _candidates(search: Search, row: int, coverage: Scores, among: Mask) -> Rows:
    rows = signals.highest(coverage, among, _CANDIDATES_BY_WORDS)
    itself = np.array([row])
    if not search.vectors or not search.has_meaning(itself).all():
        return rows
    vector = search.vectors.of(itself)[0]
    nearest = search.vectors.source.nearest(vector, among & search.readable, _CANDIDATES_BY_MEANING)
    return distinct(np.append(rows, nearest))
