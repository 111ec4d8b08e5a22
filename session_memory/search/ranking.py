"""From a query to rows in order. One set of weights serves all data; docs/search.md says how they were chosen."""

import json
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from session_memory.catalog.table import Mask, Rows, Scores
from session_memory.domain import terms as analysis
from session_memory.domain import times
from session_memory.search import signals
from session_memory.search.periods import named_period
from session_memory.search.signals import Search, Threads, WordMatch
from session_memory.search.vectors import Vector

RELATED = 0.5
_EVIDENCE_OF_RELATED = 0.38  # the evidence that gives that score
_CANDIDATES = 200  # from each of words and meaning
_THREADS_FOLLOWED = 40
_THREAD = 0.4  # how strong one must be to bring in entries that match nothing themselves
_RESTATED, _RESTATED_IN_SESSION, _SIMILAR = 0.5, 0.7, 0.7  # likeness


class Ranking(NamedTuple):
    rows: Rows  # best first
    scores: Scores
    matches: int  # how many rows are worth paging through


def rank(search: Search, text: str) -> Ranking:
    if search.mode == "exact":
        return _exact(search, text)
    # A wider pool of candidates may order the same rows differently, so it only adds to the end: pages never overlap.
    most = _CANDIDATES
    rows, scores, matches = _rank(search, text, most)
    while most < min(search.depth, len(search.catalog)):
        rows, scores, most = rows[:most], scores[:most], most * 5
        wider = _rank(search, text, most)
        new = ~np.isin(wider.rows, rows)
        rows, scores = np.append(rows, wider.rows[new]), np.minimum.accumulate(np.append(scores, wider.scores[new]))
        matches = wider.matches
    return Ranking(rows, scores, matches)


def _rank(search: Search, text: str, most: int) -> Ranking:
    catalog, query, period = search.catalog, analysis.parse_query(text), named_period(text, times.now())
    subject = period.rest if period else text
    words = WordMatch(search, analysis.parse_query(subject).terms if period else query.terms, query.terms)
    vector = search.vectors.model.query(subject or text) if search.vectors else None
    allowed = _with_phrases(search, query.phrases)
    if search.mode == "keyword":
        allowed = allowed & (words.scores > 0)
    in_period = signals.within(catalog, period) & allowed if period else None
    named = _identifiers_held(search, query.identifiers)

    groups = [allowed, *([] if in_period is None else [in_period]), *([allowed & (named > 0)] if named.any() else [])]
    rows = np.unique(np.concatenate([_candidates(search, words, vector, group, allowed, most) for group in groups]))
    if not len(rows):
        return Ranking(rows, np.zeros(0), 0)
    rows, evidence = _weigh(search, words, vector, rows, allowed)
    if in_period is not None:
        evidence = np.where(in_period[rows], 2 * evidence + 0.2, evidence)
    evidence *= 1 + 0.02 * (catalog["importance"][rows] - 5)
    if search.project:
        evidence[catalog["project"][rows] == catalog.labels["project"].get(search.project)] *= 1.1
    for count in np.unique(held := named[rows])[int(held.min() == 0) :]:  # each one more lifts a row above the rest
        evidence[held == count] += evidence.max(where=held < count, initial=_EVIDENCE_OF_RELATED)

    order = np.lexsort((catalog["place"][rows], catalog["time"][rows], evidence))[::-1]
    rows, evidence = rows[order], evidence[order]
    if not period:
        _put_newer_first(search, rows, evidence, named)
    scores = evidence / (evidence + _EVIDENCE_OF_RELATED)
    found = (scores > 0) | bool(search.vectors)
    matching = np.count_nonzero(allowed & ((words.scores > 0) | (False if in_period is None else in_period)))
    return Ranking(rows[found], scores[found], max(int(matching), int((scores >= RELATED).sum())))


def similar(search: Search, row: int) -> Ranking:
    """The allowed rows that say nearly what this one says, and so may be what it corrects."""
    if search.vectors and search.vectors.embedded_all(np.array([row])):
        rows = search.vectors.nearest(search.vectors.of(np.array([row]))[0], search.allowed, 50)
    else:
        rows = _highest(WordMatch(search, signals.leading_terms(search.catalog, row)).scores, search.allowed, 5)
    scores = signals.likeness(search, row, rows)
    order = np.argsort(-scores)[: search.depth]
    order = order[scores[order] >= _SIMILAR]
    return Ranking(rows[order], scores[order], len(order))


def _candidates(search: Search, words: WordMatch, vector: Vector | None, group: Mask, allowed: Mask, most: int) -> Rows:
    found = [_highest(words.scores, group, most)]
    if search.vectors and vector is not None:
        found.append(search.vectors.nearest(vector, group, most))
    elif group is not allowed:  # "what happened yesterday?" shares no word with its answers
        found.append(np.flatnonzero(group)[-most:])
    return np.concatenate(found)


def _weigh(search: Search, words: WordMatch, vector: Vector | None, rows: Rows, allowed: Mask) -> tuple[Rows, Scores]:
    """Words plus meaning, for the candidates and for the neighbours of the best of them."""
    # A query in words that the journal never uses is a paraphrase, and its few matches are mostly chance.
    trust = 1 if vector is None else 1.2 * words.known

    def meaning(rows: Rows) -> Scores:
        return np.zeros(len(rows), np.float32) if vector is None else signals.meaning(search, vector, rows)

    close = meaning(rows)
    best = Threads(search, rows[np.argsort(trust * words.scores[rows] + close)[-_THREADS_FOLLOWED:]])
    more = np.setdiff1d(best.around[:, best.strength > _THREAD], np.append(rows, -1))
    more = more[allowed[more]]
    order = np.argsort(rows := np.append(rows, more))
    threads = Threads(search, rows[order])
    return threads.rows, threads.spread(trust * words.in_threads(threads) + np.append(close, meaning(more))[order])


def _put_newer_first(search: Search, rows: Rows, evidence: Scores, named: NDArray[np.int16]) -> None:
    """If a close runner-up restates the best hit at a later time, the fact has probably changed."""
    catalog, first = search.catalog, int(rows[0])
    rivals = rows[:5][(evidence[:5] > 0.65 * evidence[0]) & (named[rows[:5]] == named[first])]
    # The same words about another project are another fact.
    rivals = catalog.in_order(
        rivals[catalog["dated"][rivals] & (catalog["project"][rivals] == catalog["project"][first])]
    )
    if first not in rivals or not len(later := rivals[list(rivals).index(first) + 1 :]):
        return
    needed = np.where(catalog["session"][later] == catalog["session"][first], _RESTATED_IN_SESSION, _RESTATED)
    if len(restating := later[signals.likeness(search, first, later) > needed]):
        place = list(rows[:5]).index(restating[-1])
        rows[: place + 1] = np.roll(rows[: place + 1], 1)


def _identifiers_held(search: Search, identifiers: tuple[str, ...]) -> NDArray[np.int16]:
    held = np.zeros(len(search.catalog), np.int16)
    for identifier in identifiers:
        held[search.words.postings(identifier)[0]] += 1
    return held


def _highest(scores: Scores, among: Mask, most: int) -> Rows:
    rows = np.flatnonzero(among & (scores > 0))
    if len(rows) <= most:
        return rows
    # Of equal scores the later rows stay, so that one page of results follows on from the other.
    least = np.partition(values := scores[rows], -most)[-most]
    return np.concatenate([rows[values == least], rows[values > least]])[-most:]


def _with_phrases(search: Search, phrases: tuple[str, ...]) -> Mask:
    allowed = search.allowed
    for phrase in phrases:
        rows = np.flatnonzero(allowed & (WordMatch(search, analysis.parse_query(phrase).terms).scores > 0)).tolist()
        allowed = np.zeros_like(allowed)
        allowed[[row for row in rows if analysis.has_phrase(search.catalog.event(row).content, phrase)]] = True
    return allowed


def _exact(search: Search, text: str) -> Ranking:
    catalog, needle = search.catalog, text.casefold()
    in_json = json.dumps(needle, ensure_ascii=False)[1:-1]
    found = [
        row
        for row in np.flatnonzero(search.allowed).tolist()
        if in_json in catalog.records[row].decode().casefold() and needle in catalog.event(row).content.casefold()
    ]
    return Ranking(catalog.in_order(np.array(found, np.intp))[::-1], np.ones(len(found)), len(found))
