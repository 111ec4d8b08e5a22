"""The evidence that ranking weighs: words, meaning, threads and time. docs/search.md explains each."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from session_memory.catalog.catalog import Catalog
from session_memory.catalog.table import Mask, Rows, Scores
from session_memory.domain import terms as analysis
from session_memory.search.periods import Period
from session_memory.search.vectors import Vector, Vectors
from session_memory.search.words import Words

_K1, _B = 1.2, 0.3  # BM25: journal entries are short, so their length tells little
# By a neighbour's place: just before, two before, just after, two after.
_WORD_SHARES = np.array([[0.4], [0.3], [0.3], [0.3]], np.float32)
_SCORE_SHARES = np.array([[0.2], [0.1], [0.2], [0.1]], np.float32)


@dataclass(frozen=True)
class Search:
    catalog: Catalog
    words: Words
    vectors: Vectors | None
    seen: Mask  # statistics come from these rows alone, so that a score tells nothing of another member's text
    allowed: Mask  # the rows that may be returned
    mode: str = "auto"
    project: str | None = None
    depth: int = 10  # how many results the caller will use

    @cached_property
    def centre(self) -> Vector:
        assert self.vectors
        return self.vectors.centre(self.seen)


class WordMatch:
    """BM25, as a share of what a text of average length with every term would get. `bonus` terms only add."""

    def __init__(self, search: Search, terms: Sequence[str], bonus: Sequence[str] = ()) -> None:
        size, count = search.catalog["size"], np.count_nonzero(search.seen)
        average = max(size.sum(where=search.seen) / max(count, 1), 1)
        self._postings: list[tuple[Rows, Scores]] = []
        self.scores = np.zeros(len(size), np.float32)
        total = known = 0.0
        for term in dict.fromkeys([*terms, *bonus]):
            rows, times = search.words.postings(term)
            holders = np.count_nonzero(search.seen[rows])
            weight = float(np.log(1 + (count - holders + 0.5) / (holders + 0.5)))
            strength = weight * times * (_K1 + 1) / (times + _K1 * (1 - _B + _B * size[rows] / average))
            self._postings.append((rows, strength))
            self.scores[rows] += strength
            if term in terms or not terms:
                total, known = total + weight, known + weight * bool(holders)
        self._total = total or 1
        self.scores /= self._total
        self.known = known / self._total  # the share of the query that the journal has words for

    def in_threads(self, threads: "Threads") -> Scores:
        """A term that an entry lacks counts in part when a neighbour has it: a reply seldom repeats the subject."""
        found = np.zeros(len(threads.rows), np.float32)
        strengths = np.zeros(len(self.scores) + 1, np.float32)  # the last one is for "no neighbour"
        for rows, strength in self._postings:
            strengths[rows] = strength
            borrowed = (strengths[threads.around] * _WORD_SHARES).max(axis=0) * threads.strength
            found += np.maximum(strengths[threads.rows], borrowed)
            strengths[rows] = 0
        return found / self._total


class Threads:
    """The neighbours of some sorted rows in their sessions, and how far each stretch reads as one conversation."""

    def __init__(self, search: Search, rows: Rows) -> None:
        self._catalog, self.rows = search.catalog, rows
        steps = []
        for column in ("before", "after"):
            near = rows
            for _ in range(2):
                near = np.where(near >= 0, self._catalog[column][near], -1)
                steps.append(np.where(search.allowed[near], near, -1))
        self.around: Rows = np.stack(steps)  # -1 where there is none
        there, leans = self.around >= 0, self._catalog["conversational"]
        share = (leans[rows] + (leans[self.around] & there).sum(axis=0)) / (1 + there.sum(axis=0))
        # Squared, so that a list of independent facts with a stray "it" does not pull itself up.
        self.strength: Scores = share**2 * there.any(axis=0)

    def spread(self, own: Scores) -> Scores:
        """Add shares of the neighbours' scores and of the session's best. Answers rise; questions and asides sink."""
        catalog, rows, strength = self._catalog, self.rows, self.strength
        at = np.searchsorted(rows, self.around).clip(max=len(rows) - 1)
        theirs = np.where(rows[at] == self.around, own[at], 0)
        shared = (theirs * _SCORE_SHARES).sum(axis=0) + 0.2 * theirs[0] * catalog["question"][self.around[0]]
        _, session = np.unique(catalog.conversation_of(rows), return_inverse=True)
        np.maximum.at(best := np.zeros(len(rows), own.dtype), session, own)
        total = own * (1 - 0.3 * strength * catalog["question"][rows]) + strength * (shared + 0.5 * best[session])
        brevity = np.minimum(catalog["size"][rows] / 200, 1) ** (0.15 * strength)
        spread: Scores = total * brevity / (1 + 0.75 * strength)
        return spread


def meaning(search: Search, query: Vector, rows: Rows) -> Scores:
    """How much closer to the query each row is than the journal's typical entry: 0 for no closer, 1 for equal."""
    assert search.vectors
    typical = float(search.centre @ query)
    closer: Scores = np.maximum(search.vectors.cosines(query, rows) - typical, 0) / (1 - typical)
    return closer


def likeness(search: Search, row: int, others: Rows) -> Scores:
    """How nearly other rows say what this one says: by meaning, or without a model by shared words."""
    if search.vectors and search.vectors.embedded_all(np.append(others, row)):
        return search.vectors.likeness(row, others, search.centre)
    ours, *theirs = (set(leading_terms(search.catalog, each)) for each in (row, *others))
    return np.array([len(ours & each) / (len(ours) * len(each) or 1) ** 0.5 for each in theirs], np.float32)


def leading_terms(catalog: Catalog, row: int) -> tuple[str, ...]:
    return analysis.parse_query(catalog.event(row).content[:1_000]).terms


def within(catalog: Catalog, period: Period) -> Mask:
    found, time = np.zeros(len(catalog), bool), catalog["time"]
    for start, end in period.spans:
        found |= (time >= int(start.timestamp())) & (time < int(end.timestamp()))
    found &= catalog["dated"]
    return found
