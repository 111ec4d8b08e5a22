"""What search can tell of an entry: how well its words, its meaning and its time fit."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from session_memory.catalog import table
from session_memory.catalog.catalog import Catalog
from session_memory.catalog.chains import Chains
from session_memory.catalog.columns import cue_text
from session_memory.catalog.table import Mask, Rows, Scores
from session_memory.domain.event import Event
from session_memory.domain.languages import STEMMED_LATIN
from session_memory.domain.terms import NOT_ENGLISH, Query, language_term, parse_query
from session_memory.search.model import Vector
from session_memory.search.periods import Period
from session_memory.search.vectors import Vectors
from session_memory.search.whoosh_segment import Counts
from session_memory.search.words import Words

# BM25's k1 and b at their usual values: how soon more of a term stops counting, and how much a text's length does.
_K1 = 1.2
_B = 0.75
_FEW_SHARE = 0.5  # of all rows; for a caller who sees fewer, it pays to drop the others before scoring
# Entries are compared by their start alone, so that a long one costs no more than a short one.
LEADING_CHARS = 1_000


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
        chains: The superseded rows that lead to an allowed one, if they are to be searched too.
    """

    catalog: Catalog
    words: Words
    vectors: Vectors | None
    seen: Mask
    allowed: Mask
    mode: str = "auto"
    project: str | None = None
    depth: int = 10
    chains: Chains | None = None

    @cached_property
    def readable(self) -> Mask:
        """The rows in a language that the model reads. To an English model, all other text is much alike."""
        readable = np.full(len(self.catalog), self.vectors is not None)
        if self.vectors and self.vectors.model.reads_only_english:
            readable[self._rows_with(NOT_ENGLISH)] = False
        return readable

    @cached_property
    def centre(self) -> Vector:
        """The vector of the typical entry among those that the caller sees. It needs `vectors`."""
        assert self.vectors
        return self.vectors.centre(self.seen & self.readable)

    @cached_property
    def superseded(self) -> Mask:
        """The rows of `chains` that lead to a row which this search allows. It needs `chains`."""
        assert self.chains
        superseded = self.chains.superseded.copy()
        rows = np.flatnonzero(superseded)
        superseded[rows] = self.allowed[self.chains.current(rows)]
        return superseded

    def has_meaning(self, rows: Rows) -> Mask:
        """Tell for each of these rows whether the model has read it."""
        if self.vectors is None:
            return np.zeros(len(rows), bool)
        return self.vectors.source.at_hand(rows) & self.readable[rows]

    def in_own_project(self, rows: Rows) -> Mask:
        """Tell for each of these rows whether it belongs to the caller's project."""
        is_own = np.zeros(len(rows), bool)
        for name in self.catalog.projects.names_of(self.project) if self.project else ():
            is_own |= self.catalog["project"][rows] == self.catalog.labels["project"].get(name, -1)
        return is_own

    def parse(self, text: str) -> Query:
        """Read a query, with the forms that its words have in the journal's languages."""
        return parse_query(text, self._languages)

    @cached_property
    def _languages(self) -> list[str]:
        if not len(self._rows_with(NOT_ENGLISH)):
            return []
        return [language for language in STEMMED_LATIN if len(self._rows_with(language_term(language)))]

    def _rows_with(self, marker: str) -> Rows:
        rows, _ = self.words.postings(marker)
        return rows


class WordMatch:
    """How well each row's words match those of a query.

    The terms of `bonus` add to the score of a row that holds them, and cost a row that lacks them nothing. Where the
    query has none, they take their place.

    Attributes:
        terms: The terms of both.
        shares: Each term's IDF, as a share of the sum over those that are required.
        known_share: The share of the required terms, by weight, that the journal uses at all.
    """

    def __init__(self, search: Search, query: Query, bonus: Query | None = None) -> None:
        self._search = search
        bonus = bonus or query
        required = query.terms or bonus.terms
        forms = {**bonus.forms, **query.forms}
        self.terms = list(dict.fromkeys([*query.terms, *bonus.terms]))
        self._postings = [_postings(search.words, [term, *forms.get(term, ())]) for term in self.terms]

        entries = np.count_nonzero(search.seen)
        self._holders = np.array([np.count_nonzero(search.seen.take(rows)) for rows, _ in self._postings])
        weights = np.log(1 + (entries - self._holders + 0.5) / (self._holders + 0.5))  # BM25's IDF
        is_required = np.array([term in required for term in self.terms], bool)
        self.shares: Scores = weights / (weights[is_required].sum() or 1)
        self.known_share = float(self.shares[is_required & (self._holders > 0)].sum())

    @cached_property
    def scores(self) -> Scores:
        """Each row's BM25, as a share of what a text of average length with every term would get."""
        seen = self._search.seen
        sizes = self._search.catalog["size"]
        average_size = max(int((sizes * seen).sum()) / max(int(np.count_nonzero(seen)), 1), 1)
        scores = np.zeros(len(sizes), np.float32)
        wanted = seen | self._search.superseded if self._search.chains else seen
        wants_few = np.count_nonzero(wanted) < _FEW_SHARE * len(wanted)
        for (rows, counts), share in zip(self._postings, self.shares.tolist(), strict=True):
            if wants_few:
                places = np.flatnonzero(wanted[rows])
                rows, counts = rows[places], counts[places]
            length_factor = 1 - _B + _B / average_size * sizes.take(rows).astype(np.float32)
            np.add.at(scores, rows, share * (_K1 + 1) * counts / (counts + _K1 * length_factor))
        return scores

    def coverage(self) -> Scores:
        """Return for every row the share of the terms, by weight, that it holds. It is much cheaper than `scores`."""
        coverage = np.zeros(len(self._search.catalog), np.float32)
        for (rows, _), share in zip(self._postings, self.shares.tolist(), strict=True):
            np.add.at(coverage, rows, np.float32(share))
        return coverage

    def held(self, rows: Rows) -> NDArray[np.bool_]:
        """Tell, for each term and each of these rows, whether the row holds it. `NO_ROW` holds none."""
        found = np.zeros((len(self.terms), *rows.shape), bool)
        for place, (holders, _) in enumerate(self._postings):
            holds = np.zeros(len(self._search.catalog) + 1, bool)  # `NO_ROW` picks the last
            holds[holders] = True
            found[place] = holds[rows]
        return found

    def rarity(self, terms: Sequence[str]) -> Scores:
        """Return for each term 1 divided by the number of entries that hold it, or 0 if it is not among `terms`."""
        is_wanted = np.array([term in terms for term in self.terms], bool)
        rarity: Scores = is_wanted / np.maximum(self._holders, 1)
        return rarity


def meaning(search: Search, query: Vector, rows: Rows) -> tuple[Scores, Scores]:
    """Return how much closer to a query than the journal's typical entry each row's content is, and its cues.

    That is 1 for the same meaning, and 0 for a text that is no closer. A row without cues gets its content's twice.
    """
    assert search.vectors
    typical = float(search.centre @ query)
    content, cues = (
        np.maximum(cosines - typical, 0) / (1 - typical) for cosines in search.vectors.cosines(query, rows)
    )
    return content, cues


def likeness(search: Search, row: int, others: Rows) -> Scores:
    """Return how nearly other rows say what this one says: by meaning where the model has read both, else by words."""
    found = np.zeros(len(others), np.float32)
    by_meaning = search.has_meaning(others) & search.has_meaning(np.array([row]))
    if search.vectors and by_meaning.any():
        found[by_meaning] = search.vectors.likeness(row, others[by_meaning], search.centre)
    if not by_meaning.all():
        ours = _leading_terms(search.catalog, row)
        found[~by_meaning] = [_overlap(ours, _leading_terms(search.catalog, other)) for other in others[~by_meaning]]
    return found


def leading_text(event: Event) -> str:
    """Return the text by which an event is compared with others: the start of its content, and its cues."""
    return f"{event.content[:LEADING_CHARS]}\n{cue_text(event.cues)}"


def within(catalog: Catalog, period: Period) -> Mask:
    """Return which rows are dated in a period."""
    times = catalog["time"]
    found = np.zeros(len(catalog), bool)
    for start, end in period.spans:
        found |= (times >= int(start.timestamp())) & (times < int(end.timestamp()))
    found &= catalog["dated"]
    return found


def highest(scores: Scores, among: Mask, most: int) -> Rows:
    """Return at most this many rows with the highest scores above 0, in no order.

    Of equal scores the later rows stay, so that one page of results follows on from the other.
    """
    return table.highest(scores * among, most)


def _postings(words: Words, forms: Sequence[str]) -> tuple[Rows, Counts]:
    """Return the rows that hold any form of a word, and how often each holds its commonest one."""
    if len(forms) == 1:
        return words.postings(forms[0])
    all_rows, all_counts = zip(*map(words.postings, forms), strict=True)
    rows, places = np.unique(np.concatenate(all_rows), return_inverse=True)
    counts = np.zeros(len(rows), np.float32)
    np.maximum.at(counts, places, np.concatenate(all_counts))
    return rows, counts


def _leading_terms(catalog: Catalog, row: int) -> set[str]:
    return set(parse_query(leading_text(catalog.event(row))).terms)


def _overlap(ours: set[str], theirs: set[str]) -> float:
    """Return the cosine of two sets of terms."""
    if not ours or not theirs:
        return 0.0
    mean_size: float = (len(ours) * len(theirs)) ** 0.5
    return len(ours & theirs) / mean_size
