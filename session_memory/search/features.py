"""The features of a candidate, and the one set of weights by which they add up to its *evidence*.

docs/search.md explains each feature. After a change here, run `python -m benchmarks.fit` for new weights.
"""

from typing import NamedTuple

import numpy as np

from session_memory.catalog.table import NO_ROW, Rows, Scores, distinct, is_among
from session_memory.domain.limits import USUAL_IMPORTANCE
from session_memory.search import signals
from session_memory.search.match import Match
from session_memory.search.model import PASSAGE_CHARS
from session_memory.search.neighbours import Neighbours
from session_memory.search.signals import Search

FITTED_WEIGHTS = {
    "meaning": 7.2,
    "cue meaning": 6.8,
    "words": 4.1,
    "coverage": 1.3,
    "length": 0.5,
    "period": 4.6,
    "words nearby": 2.9,
    "turn coverage": 2.9,
    "answer": 2.5,
    "conversation": 6.9,
    "turn length": 1.4,
}
# The data sets have no importance or project, and too few rare identifiers, to fit these. They decide close cases.
CHOSEN_WEIGHTS = {"identifier": 2.0, "numbered identifier": 4.0, "importance": 0.25, "project": 1.2}
# Nor have they files. An entry about a file need not name it, so it gets about what a text with the path's words would.
CHOSEN_WEIGHTS |= {"file": 3.0, "file words": 14.0}
_WEIGHTS = FITTED_WEIGHTS | CHOSEN_WEIGHTS
# The evidence that gives `RELATED_SCORE`. It is fixed, so that a score means the same from one query to the next.
EVIDENCE_OF_RELATED = 5.0

# The neighbours of this many of the best candidates are weighed too: an answer may match nothing itself.
_BEST_WITH_NEIGHBOURS = 40
# That holds only in a conversation, so the entries around a candidate must read as one by more than this.
_MIN_CONVERSATIONAL = 0.4
# An entry that holds all of a query's words is about this close to it in meaning. That puts the two on one scale.
_MEANING_OF_ALL_WORDS = 0.5
_DIGITS_OF_A_NUMBER = 2  # with one, an identifier is more often a name, such as utf-8 or http/2
_USUAL_CHARS = 200  # an entry of this length neither gains nor loses by it

Features = dict[str, Scores]


class Weighed(NamedTuple):
    """Candidates with the best first, and beside each its evidence."""

    rows: Rows
    evidence: Scores


def features(search: Search, match: Match, candidates: Rows) -> tuple[Rows, Features]:
    """Return the candidates and the neighbours of the best of them, sorted, and each feature's value for those rows."""
    catalog = search.catalog
    rows, content, cues = _with_neighbours(search, match, candidates)
    neighbours = Neighbours(catalog, match.pool, rows)
    talk = neighbours.conversational

    held = match.words.held(np.vstack([rows, neighbours.around]))
    held_itself = held[:, 0]
    coverage = np.minimum(match.words.shares @ held_itself, 1)
    nearby = talk * (match.words.shares @ (held.any(axis=1) & ~held_itself))
    words = match.words.scores[rows]

    # Where the model has nothing to say, words speak for it, so that a score means the same with and without it.
    is_unread = ~search.has_meaning(rows) | (match.vector is None)
    by_words = _MEANING_OF_ALL_WORDS * (words + nearby / 2)
    content = np.where(is_unread, by_words, content)
    cues = np.where(is_unread, by_words, cues)

    relevance = content + _MEANING_OF_ALL_WORDS * coverage
    length = np.log(catalog["size"][rows].clip(1, PASSAGE_CHARS) / _USUAL_CHARS)
    numbered = [term for term in match.identifiers if sum(map(str.isdigit, term)) >= _DIGITS_OF_A_NUMBER]
    return rows, {
        "meaning": content,
        "cue meaning": cues,
        # A query in words that the journal never uses is a paraphrase, and its few matches are mostly chance.
        "words": words * match.words.known_share**0.5,
        "coverage": coverage**2,
        "length": length,
        "period": np.zeros(len(rows)) if match.in_period is None else match.in_period[rows].astype(float),
        "words nearby": nearby,
        "turn coverage": talk * coverage,
        "answer": talk * neighbours.of_question_before(relevance),
        "conversation": talk * (neighbours.best_in_conversation(relevance) - relevance),
        "turn length": talk * length,
        "identifier": np.minimum(match.words.rarity(match.identifiers) @ held_itself, 1),
        # To the model, ticket 412 is as good as ticket 413.
        "numbered identifier": np.minimum(match.words.rarity(numbered) @ held_itself, 1),
        "importance": relevance * (catalog["importance"][rows] - USUAL_IMPORTANCE),
        "project": relevance * search.in_own_project(rows),
        "file": np.zeros(len(rows)) if match.about_files is None else match.about_files[rows],
        "file words": match.words_by_file(rows),
    }


def evidence(found: Features) -> Scores:
    """Return the weighted sum of the features."""
    total: Scores = np.array([_WEIGHTS[name] for name in found]) @ np.array(list(found.values()))
    return total


def _with_neighbours(search: Search, match: Match, candidates: Rows) -> tuple[Rows, Scores, Scores]:
    """Return the rows to weigh, sorted, with the meaning of their contents and of their cues."""
    content, cues = _meaning(search, match, candidates)
    roughly = content + _MEANING_OF_ALL_WORDS * match.words.scores[candidates]
    best = candidates[np.argsort(roughly)[-_BEST_WITH_NEIGHBOURS:]]
    neighbours = Neighbours(search.catalog, match.pool, best)
    around = neighbours.around[:, neighbours.conversational > _MIN_CONVERSATIONAL]
    added = distinct(around[around != NO_ROW])
    added = added[~is_among(added, candidates)]
    added = added[match.eligible[added]]

    added_content, added_cues = _meaning(search, match, added)
    rows = np.append(candidates, added)
    order = np.argsort(rows)
    return rows[order], np.append(content, added_content)[order], np.append(cues, added_cues)[order]


def _meaning(search: Search, match: Match, rows: Rows) -> tuple[Scores, Scores]:
    if match.vector is None:
        return np.zeros(len(rows)), np.zeros(len(rows))
    return signals.meaning(search, match.vector, rows)
