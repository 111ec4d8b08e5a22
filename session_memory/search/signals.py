"""What ranking knows of an entry: how well its words, its meaning and its time fit. docs/search.md explains each."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from session_memory.catalog.catalog import Catalog
from session_memory.catalog.table import Mask, Rows, Scores
from session_memory.domain.terms import parse_query
from session_memory.search.neighbours import Neighbours
from session_memory.search.periods import Period
from session_memory.search.vectors import Vector, Vectors
from session_memory.search.words import Words

# BM25's k1, at its usual value: how soon more of the same term stops counting.
_K1 = 1.2
# BM25's b, below its usual value: journal entries are short, so their length tells little.
_B = 0.3
# Entries are compared by their start alone, so that a long one costs no more than a short one.
_LEADING_CHARS = 1_000


@dataclass(frozen=True)
class Search:
    """Where one caller's search looks, and how.

    Attributes:
        catalog: The entries.
        words: Their word index.
        vectors: Their vectors, or None to search by words alone.
        seen: The rows that the caller may see. Statistics come from these alone, so that a score tells nothing of
            another member's text.
        allowed: The rows that may be returned.
        mode: "auto", "keyword" or "exact".
        project: The caller's project, whose entries rank a little higher.
        depth: How many results the caller will use.
    """

    catalog: Catalog
    words: Words
    vectors: Vectors | None
    seen: Mask
    allowed: Mask
    mode: str = "auto"
    project: str | None = None
    depth: int = 10

    @cached_property
    def centre(self) -> Vector:
        """The vector of the typical entry among those that the caller sees. It needs `vectors`."""
        assert self.vectors
        return self.vectors.centre(self.seen)


class WordMatch:
    """How well each row's words match some terms, by BM25.

    `bonus` terms add to the score of a row that holds them, and cost a row that lacks them nothing. Where there are
    no `terms`, they take their place.

    Attributes:
        scores: Each row's BM25, as a share of what a text of average length with every term would get.
        known_share: The share of the terms, by weight, that the journal uses at all.
    """

    def __init__(self, search: Search, terms: Sequence[str], bonus: Sequence[str] = ()) -> None:
        sizes = search.catalog["size"]
        entries = np.count_nonzero(search.seen)
        average_size = max(sizes.sum(where=search.seen) / max(entries, 1), 1)
        required = terms or bonus

        self.scores = np.zeros(len(sizes), np.float32)
        self._term_scores: list[tuple[Rows, Scores]] = []
        total_weight = 0.0
        known_weight = 0.0
        for term in dict.fromkeys([*terms, *bonus]):
            rows, counts = search.words.postings(term)
            holders = np.count_nonzero(search.seen[rows])
            weight = float(np.log(1 + (entries - holders + 0.5) / (holders + 0.5)))  # BM25's IDF
            length_factor = 1 - _B + _B * sizes[rows] / average_size
            scores = weight * counts * (_K1 + 1) / (counts + _K1 * length_factor)
            self._term_scores.append((rows, scores))
            self.scores[rows] += scores
            if term in required:
                total_weight += weight
                if holders:
                    known_weight += weight

        self._full_score = total_weight or 1
        self.scores /= self._full_score
        self.known_share = known_weight / self._full_score

    def with_neighbours(self, neighbours: Neighbours) -> Scores:
        """Return the scores of `neighbours.rows`, counting in part a term that a row lacks and a neighbour holds."""
        total = np.zeros(len(neighbours.rows), np.float32)
        by_row = np.zeros(len(self.scores) + 1, np.float32)  # the last one stands for "no neighbour"
        for rows, scores in self._term_scores:
            by_row[rows] = scores
            total += np.maximum(by_row[neighbours.rows], neighbours.borrowed_term(by_row))
            by_row[rows] = 0
        return total / self._full_score


def meaning(search: Search, query: Vector | None, rows: Rows) -> Scores:
    """Return how much closer to the query each row is than the journal's typical entry.

    That is 1 for the same meaning, and 0 for a row that is no closer or when the query has no vector.
    """
    if search.vectors is None or query is None:
        return np.zeros(len(rows), np.float32)
    typical = float(search.centre @ query)
    cosines = search.vectors.cosines(query, rows)
    closer: Scores = np.maximum(cosines - typical, 0) / (1 - typical)
    return closer


def likeness(search: Search, row: int, others: Rows) -> Scores:
    """Return how nearly other rows say what this one says: by meaning if all are embedded, else by shared words."""
    if search.vectors and search.vectors.embedded_all(np.append(others, row)):
        return search.vectors.likeness(row, others, search.centre)
    ours = set(leading_terms(search.catalog, row))
    overlaps = []
    for other in others:
        theirs = set(leading_terms(search.catalog, other))
        overlaps.append(_overlap(ours, theirs))
    return np.array(overlaps, np.float32)


def leading_terms(catalog: Catalog, row: int) -> tuple[str, ...]:
    """Return the terms that the start of a row's content would have as a query."""
    content = catalog.event(row).content
    return parse_query(content[:_LEADING_CHARS]).terms


def within(catalog: Catalog, period: Period) -> Mask:
    """Return which rows are dated in a period."""
    times = catalog["time"]
    found = np.zeros(len(catalog), bool)
    for start, end in period.spans:
        found |= (times >= int(start.timestamp())) & (times < int(end.timestamp()))
    found &= catalog["dated"]
    return found


def _overlap(ours: set[str], theirs: set[str]) -> float:
    """Return the cosine of two sets of terms."""
    if not ours or not theirs:
        return 0.0
    mean_size: float = (len(ours) * len(theirs)) ** 0.5
    return len(ours & theirs) / mean_size
