"""From a query to rows in order.

Words and meaning each name some candidates. A candidate's signals add up to its *evidence*, which decides its place
and its score. One set of weights serves all data; docs/search.md says how they were chosen.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from session_memory.catalog.catalog import Catalog
from session_memory.catalog.selection import drop_repeats, newest_first
from session_memory.catalog.table import Mask, Rows, Scores
from session_memory.domain import times
from session_memory.domain.exact import ExactText
from session_memory.domain.limits import USUAL_IMPORTANCE
from session_memory.domain.results import RELATED_SCORE
from session_memory.domain.terms import has_phrase, parse_query
from session_memory.search import signals
from session_memory.search.neighbours import NO_NEIGHBOUR, Neighbours
from session_memory.search.periods import named_period
from session_memory.search.signals import Search, WordMatch
from session_memory.search.vectors import Vector

# The evidence that gives `RELATED_SCORE`. It is fixed, so that a score means the same from one query to the next.
_EVIDENCE_OF_RELATED = 0.38

# Words and meaning each name this many candidates, because weighing every row would be slow.
_CANDIDATES = 200
# A page beyond them takes this many times as many, so that a deep page needs few rounds.
_WIDENING = 5
# The neighbours of this many of the best candidates are weighed too: an answer may match nothing itself.
_BEST_WITH_NEIGHBOURS = 40
# That holds only in a conversation, so the entries around a candidate must read as one by more than this.
_MIN_CONVERSATIONAL = 0.4

# Words count a little more than meaning, provided that the journal uses all those of the query.
_WORDS_WEIGHT = 1.2
# Who names a period wants its entries. The bonus lifts those that share nothing else with the query.
_PERIOD_FACTOR = 2
_PERIOD_BONUS = 0.2
# Importance and the caller's project should only decide between hits that are close, so they count little.
_GAIN_PER_IMPORTANCE = 0.02
_OWN_PROJECT_FACTOR = 1.1

# A newer statement may go first only if it answers the query nearly as well: it is among this many of the best hits,
# and has more than this share of the best one's evidence.
_CLOSE_HITS = 5
_CLOSE_SHARE = 0.65
# It restates the best hit if their likeness is above this. Entries of one session are alike anyway, so they need more.
_RESTATED = 0.5
_RESTATED_IN_SESSION = 0.7

# `similar` suggests what to supersede, so it names only entries that are at least this alike.
_SIMILAR = 0.7
# Its candidates by meaning are rough but cheap to compare. By words, each one's text must be analysed.
_SIMILAR_CANDIDATES_BY_MEANING = 50
_SIMILAR_CANDIDATES_BY_WORDS = 5


class Ranking(NamedTuple):
    """Rows with the best first, their scores, and how many rows are worth paging through."""

    rows: Rows
    scores: Scores
    matches: int


@dataclass(frozen=True)
class _Match:
    """How one query meets the catalog. Each array but `vector` has a value for every row."""

    words: WordMatch
    vector: Vector | None  # None without a model
    allowed: Mask  # what the search allows, narrowed by quoted phrases and by the mode
    in_period: Mask | None  # None if the query names no period
    identifiers: NDArray[np.int16]  # how many of the query's identifiers a row holds

    def among(self, rows: Mask) -> "_Match":
        """Return this match with only some rows allowed."""
        in_period = None if self.in_period is None else self.in_period & rows
        return replace(self, allowed=self.allowed & rows, in_period=in_period)


def rank(search: Search, text: str) -> Ranking:
    """Return the allowed rows that answer a query, best first. Of equal contents, only the best copy is among them.

    Only the first `search.depth` places are sure to be filled. Raises `ModelError` if a remote model fails.
    """
    if search.mode == "exact":
        return _rank_exact(search, text)
    match = _match(search, text)
    # Left in, the many copies of one text would crowd all others out of the candidates.
    distinct = ~_lesser_copies(search, match)
    search = replace(search, allowed=search.allowed & distinct)
    match = match.among(distinct)
    most = _CANDIDATES
    ranking = _rank_candidates(search, match, most)
    while most < min(search.depth, len(search.catalog)):
        wider = _rank_candidates(search, match, most * _WIDENING)
        ranking = _extend(ranking, most, wider)
        most *= _WIDENING
    return ranking


def similar(search: Search, row: int) -> Ranking:
    """Return the allowed rows that say nearly what this one says, and so may be what it corrects."""
    itself = np.array([row])
    if search.vectors and search.vectors.embedded_all(itself):
        vector = search.vectors.of(itself)[0]
        rows = search.vectors.nearest(vector, search.allowed, _SIMILAR_CANDIDATES_BY_MEANING)
    else:
        words = WordMatch(search, signals.leading_terms(search.catalog, row))
        rows = _highest(words.scores, search.allowed, _SIMILAR_CANDIDATES_BY_WORDS)
    scores = signals.likeness(search, row, rows)
    order = np.argsort(-scores)[: search.depth]
    order = order[scores[order] >= _SIMILAR]
    return Ranking(rows[order], scores[order], len(order))


def _rank_exact(search: Search, text: str) -> Ranking:
    """Return the rows that hold the text, newest first."""
    catalog = search.catalog
    wanted = ExactText(text)
    allowed = search.allowed.copy()
    drop_repeats(catalog, allowed)  # only the content is searched, so all copies match alike
    found = []
    for row in np.flatnonzero(allowed).tolist():
        # Looking in the stored JSON first spares parsing most rows.
        if not wanted.may_be_in(catalog.records[row].decode()):
            continue
        if wanted.is_in(catalog.event(row).content):
            found.append(row)
    oldest_first = catalog.in_order(np.array(found, np.intp))
    return Ranking(oldest_first[::-1], np.ones(len(found)), len(found))


def _match(search: Search, text: str) -> _Match:
    query = parse_query(text)
    period = named_period(text, times.now())
    if period:
        # An entry need not hold the words that name the period, but a date in its text still counts.
        words = WordMatch(search, parse_query(period.rest).terms, bonus=query.terms)
        subject = period.rest or text
    else:
        words = WordMatch(search, query.terms)
        subject = text
    vector = search.vectors.model.query(subject) if search.vectors else None

    allowed = search.allowed
    for phrase in query.phrases:
        allowed = _holding_phrase(search, allowed, phrase)
    if search.mode == "keyword":
        allowed = allowed & (words.scores > 0)

    in_period = signals.within(search.catalog, period) & allowed if period else None
    return _Match(words, vector, allowed, in_period, _count_identifiers(search, query.identifiers))


def _holding_phrase(search: Search, among: Mask, phrase: str) -> Mask:
    words = WordMatch(search, parse_query(phrase).terms)
    rows = np.flatnonzero(among & (words.scores > 0))
    # Each content is read once, however many copies it has.
    _, firsts, content_of_row = np.unique(search.catalog["content"][rows], return_index=True, return_inverse=True)
    holds = [has_phrase(search.catalog.event(row).content, phrase) for row in rows[firsts]]
    holding = np.zeros_like(among)
    holding[rows] = np.array(holds, bool)[content_of_row]
    return holding


def _count_identifiers(search: Search, identifiers: tuple[str, ...]) -> NDArray[np.int16]:
    held = np.zeros(len(search.catalog), np.int16)
    for identifier in identifiers:
        rows, _ = search.words.postings(identifier)
        held[rows] += 1
    return held


def _lesser_copies(search: Search, match: _Match) -> Mask:
    """Mark the allowed rows whose content has a copy that answers the query better, or as well and is newer.

    Copies mean the same. They differ in their tags, category and topic, which count as words, and in what lifts them.
    """
    catalog = search.catalog
    lesser: Mask = search.allowed & catalog["repeated"]
    rows = newest_first(catalog, lesser)
    by_words = _lifted(search, match, rows, match.words.scores[rows])
    # This decides between copies that share no word with the query.
    by_meaning = _lifted(search, match, rows, np.ones(len(rows), np.float32))
    best_first = rows[np.lexsort((-by_meaning, -by_words, ~match.allowed[rows]))]
    _, best = np.unique(catalog["content"][best_first], return_index=True)
    lesser[best_first[best]] = False
    return lesser


def _extend(ranking: Ranking, settled: int, wider: Ranking) -> Ranking:
    """Keep the first `settled` places of a ranking, and go on with the other rows of a wider one.

    More candidates may order the same rows differently, so they only add to the end: pages never overlap.
    """
    rows = ranking.rows[:settled]
    scores = ranking.scores[:settled]
    new = ~np.isin(wider.rows, rows)
    rows = np.append(rows, wider.rows[new])
    scores = np.append(scores, wider.scores[new])
    never_rising = np.minimum.accumulate(scores)
    return Ranking(rows, never_rising, wider.matches)


def _rank_candidates(search: Search, match: _Match, most: int) -> Ranking:
    catalog = search.catalog
    rows = _candidates(search, match, most)
    if not len(rows):
        return Ranking(rows, np.zeros(0), 0)

    rows, evidence = _weigh_words_and_meaning(search, match, rows)
    evidence = _lifted(search, match, rows, evidence)

    # Of rows with equal evidence, the newer goes first.
    order = np.lexsort((catalog["place"][rows], catalog["time"][rows], evidence))[::-1]
    rows = rows[order]
    evidence = evidence[order]
    if match.in_period is None:
        _put_newer_first(search, match, rows, evidence)

    scores = evidence / (evidence + _EVIDENCE_OF_RELATED)
    matches = _count_matches(match, scores)
    if search.vectors:
        return Ranking(rows, scores, matches)
    found = scores > 0
    return Ranking(rows[found], scores[found], matches)


def _candidates(search: Search, match: _Match, most: int) -> Rows:
    """Return the rows that are worth weighing, sorted."""
    # Rows that will be lifted get candidates of their own, or better matches elsewhere would crowd them out.
    lifted = []
    if match.in_period is not None:
        lifted.append(match.in_period)
    if match.identifiers.any():
        lifted.append(match.allowed & (match.identifiers > 0))

    groups = [match.allowed, *lifted]
    found = [_highest(match.words.scores, group, most) for group in groups]
    if search.vectors and match.vector is not None:
        found += [search.vectors.nearest(match.vector, group, most) for group in groups]
    else:
        # "What happened yesterday?" shares no word with its answers.
        found += [np.flatnonzero(group)[-most:] for group in lifted]
    return np.unique(np.concatenate(found))


def _highest(scores: Scores, among: Mask, most: int) -> Rows:
    """Return at most this many rows with the highest scores above 0, in no order."""
    rows = np.flatnonzero(among & (scores > 0))
    if len(rows) <= most:
        return rows
    values = scores[rows]
    least = np.partition(values, -most)[-most]
    # Of equal scores the later rows stay, so that one page of results follows on from the other.
    return np.concatenate([rows[values == least], rows[values > least]])[-most:]


def _weigh_words_and_meaning(search: Search, match: _Match, candidates: Rows) -> tuple[Rows, Scores]:
    """Return the candidates and the neighbours of the best of them, sorted, with the evidence for each."""
    # A query in words that the journal never uses is a paraphrase, and its few matches are mostly chance.
    words_weight = 1 if match.vector is None else _WORDS_WEIGHT * match.words.known_share
    meaning = signals.meaning(search, match.vector, candidates)
    evidence_alone = words_weight * match.words.scores[candidates] + meaning

    added = _neighbours_of_best(search, candidates, evidence_alone)
    added = added[match.allowed[added]]
    rows = np.append(candidates, added)
    meaning = np.append(meaning, signals.meaning(search, match.vector, added))

    order = np.argsort(rows)
    neighbours = Neighbours(search.catalog, search.allowed, rows[order])
    own_evidence = words_weight * match.words.with_neighbours(neighbours) + meaning[order]
    return neighbours.rows, neighbours.share_evidence(own_evidence)


def _neighbours_of_best(search: Search, candidates: Rows, evidence: Scores) -> Rows:
    """Return the rows around the best candidates in a conversation, but for those that are candidates already."""
    best = candidates[np.argsort(evidence)[-_BEST_WITH_NEIGHBOURS:]]
    neighbours = Neighbours(search.catalog, search.allowed, best)
    around = neighbours.around[:, neighbours.conversational > _MIN_CONVERSATIONAL]
    return np.setdiff1d(around, np.append(candidates, NO_NEIGHBOUR))


def _lifted(search: Search, match: _Match, rows: Rows, evidence: Scores) -> Scores:
    """Return the rows' evidence with what their period, importance, project and identifiers add."""
    lifted = evidence.copy()
    if match.in_period is not None:
        lifted = np.where(match.in_period[rows], _PERIOD_FACTOR * evidence + _PERIOD_BONUS, evidence)
    _favour_importance_and_project(search, rows, lifted)
    _lift_identifiers(match.identifiers[rows], lifted)
    return lifted


def _favour_importance_and_project(search: Search, rows: Rows, evidence: Scores) -> None:
    """Scale `evidence` in place."""
    catalog = search.catalog
    evidence *= 1 + _GAIN_PER_IMPORTANCE * (catalog["importance"][rows] - USUAL_IMPORTANCE)
    if search.project:
        own_project = catalog.labels["project"].get(search.project)
        evidence[catalog["project"][rows] == own_project] *= _OWN_PROJECT_FACTOR


def _lift_identifiers(held: NDArray[np.int16], evidence: Scores) -> None:
    """Raise `evidence` in place, so that a row with more of the query's identifiers stands above all with fewer."""
    for count in np.unique(held[held > 0]):
        best_with_fewer = evidence.max(where=held < count, initial=_EVIDENCE_OF_RELATED)
        evidence[held == count] += best_with_fewer


def _put_newer_first(search: Search, match: _Match, rows: Rows, evidence: Scores) -> None:
    """Move to the front of `rows` a close hit that restates the best one later, since the fact has probably changed.

    The evidence stays where it is, so that scores still fall from one place to the next.
    """
    catalog = search.catalog
    best = int(rows[0])
    leading = rows[:_CLOSE_HITS]
    close = evidence[:_CLOSE_HITS] > _CLOSE_SHARE * evidence[0]
    same_identifiers = match.identifiers[leading] == match.identifiers[best]
    later = _later_in_project(catalog, best, leading[close & same_identifiers])
    if not len(later):
        return

    same_session = catalog["session"][later] == catalog["session"][best]
    needed = np.where(same_session, _RESTATED_IN_SESSION, _RESTATED)
    restating = later[signals.likeness(search, best, later) > needed]
    if len(restating):
        place = list(leading).index(restating[-1])
        rows[: place + 1] = np.roll(rows[: place + 1], 1)


def _later_in_project(catalog: Catalog, row: int, among: Rows) -> Rows:
    """Return those of some rows that are dated after this one of them, in its project, oldest first."""
    # The same words about another project are another fact.
    same_project = catalog["project"][among] == catalog["project"][row]
    oldest_first = catalog.in_order(among[catalog["dated"][among] & same_project])
    if row not in oldest_first:
        return np.zeros(0, np.intp)
    place = list(oldest_first).index(row)
    return oldest_first[place + 1 :]


def _count_matches(match: _Match, scores: Scores) -> int:
    """Return how many rows hold a word of the query or lie in its period, or how many are related if that is more."""
    matching = match.words.scores > 0
    if match.in_period is not None:
        matching |= match.in_period
    by_words_or_period = int(np.count_nonzero(match.allowed & matching))
    related = int(np.count_nonzero(scores >= RELATED_SCORE))
    return max(by_words_or_period, related)
