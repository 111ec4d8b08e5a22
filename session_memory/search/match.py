"""How one query meets the catalog, and which rows are worth weighing for it."""

from dataclasses import dataclass

import numpy as np

from session_memory.catalog.selection import newest_first
from session_memory.catalog.table import Mask, Rows, Scores, distinct
from session_memory.domain import times
from session_memory.domain.languages import ENGLISH, language_of
from session_memory.domain.terms import has_phrase, parse_query
from session_memory.search import files, signals
from session_memory.search.model import Vector
from session_memory.search.periods import named_period
from session_memory.search.signals import Search, WordMatch


@dataclass(frozen=True)
class Match:
    """A query, read for one search. Each mask has a value for every row.

    Attributes:
        text: The query as it was typed.
        words: How the rows' words match.
        identifiers: The terms that name one thing exactly, such as a function or a ticket.
        vector: What the query means, or None if no model can read it.
        in_period: The rows of the period that the query names, or None if it names none.
        about_files: How far each row is about the files that the query names, or None if none is.
        pool: The rows that may be weighed: the allowed ones and those that lead to one, less repeats.
        eligible: Those of the pool that also hold the quoted phrases, and in mode "keyword" a word or file.
    """

    text: str
    words: WordMatch
    identifiers: tuple[str, ...]
    vector: Vector | None
    in_period: Mask | None
    about_files: Scores | None
    pool: Mask
    eligible: Mask

    @classmethod
    def of(cls, search: Search, text: str) -> "Match":
        """Read a query. Raises `ModelError` if a remote model fails."""
        query = search.parse(text)
        period = named_period(text, times.now())
        if period:
            # An entry need not hold the words that name the period, but a date in its text still counts.
            words = WordMatch(search, search.parse(period.rest), bonus=query)
            in_period = signals.within(search.catalog, period)
            subject = period.rest or text
        else:
            words = WordMatch(search, query)
            in_period = None
            subject = text

        # Kept apart, so that a superseded copy never takes the place of a current one.
        groups = [search.allowed, search.superseded] if search.chains else [search.allowed]
        pool = np.logical_or.reduce(groups)
        about_files = files.about_files(search, text)
        eligible = pool.copy()
        if search.mode == "keyword":
            eligible &= words.scores > 0 if about_files is None else words.scores + about_files > 0
        for phrase in query.phrases:
            eligible = _holding_phrase(search, eligible, phrase)
        for group in groups:
            lesser = _lesser_copies(search, group, eligible, words, in_period if about_files is None else about_files)
            pool[lesser] = False
            eligible[lesser] = False
        if search.vectors:
            _ = search.centre  # it is needed later, and the model may still be at work on the query
        return cls(text, words, query.identifiers, _vector(search, subject), in_period, about_files, pool, eligible)

    def words_by_file(self, rows: Rows) -> Scores:
        """Return the share of the query's words that each row lacks, and makes up for by being about that file."""
        if self.about_files is None:
            return np.zeros(len(rows))
        return self.about_files[rows] * files.lacked_words(self.text, self.words, rows)

    def candidates(self, search: Search, most: int) -> Rows:
        """Return, sorted, about `most` rows by words and as many by meaning, since weighing every row would be slow."""
        groups = [self.eligible]
        found = []
        if self.in_period is not None:
            # They get candidates of their own, and "What happened yesterday?" shares no word with its answers.
            groups.append(self.eligible & self.in_period)
            found.append(np.flatnonzero(groups[-1])[-most:])
        if self.about_files is not None:
            groups.append(self.eligible & (self.about_files > 0))
            found.append(signals.highest(self.about_files, self.eligible, most))
        for group in groups:
            found.append(signals.highest(self.words.scores, group, most))
            if search.vectors and self.vector is not None:
                found.append(search.vectors.source.nearest(self.vector, group & search.readable, most))
        return distinct(np.concatenate(found))


def _vector(search: Search, text: str) -> Vector | None:
    if search.vectors is None:
        return None
    model = search.vectors.model
    if model.reads_only_english and language_of(text) != ENGLISH:
        return None
    return model.query(text)


def _holding_phrase(search: Search, among: Mask, phrase: str) -> Mask:
    words = WordMatch(search, parse_query(phrase))
    rows = np.flatnonzero(among & (words.scores > 0))
    # Each content is read once, however many copies it has.
    _, firsts, content_of_row = np.unique(search.catalog["content"][rows], return_index=True, return_inverse=True)
    holds = [has_phrase(search.catalog.event(row).content, phrase) for row in rows[firsts]]
    holding = np.zeros_like(among)
    holding[rows] = np.array(holds, bool)[content_of_row]
    return holding


def _lesser_copies(
    search: Search, among: Mask, eligible: Mask, words: WordMatch, asked_for: Mask | Scores | None
) -> Rows:
    """Return the rows whose content has a copy that answers the query better, or as well and is newer.

    Left in, the many copies of one text would crowd all others out. They differ in their time, project and importance,
    and in their tags, cues and category, which count as words. `asked_for` tells those of the query's period or file.
    """
    catalog = search.catalog
    rows = newest_first(catalog, among & catalog["repeated"])
    if not len(rows):
        return rows
    merits = [eligible[rows], words.scores[rows], search.in_own_project(rows), catalog["importance"][rows]]
    if asked_for is not None:
        merits.insert(1, asked_for[rows])
    best_first = rows[np.lexsort(-np.array(merits[::-1], np.float32))]
    _, best = np.unique(catalog["content"][best_first], return_index=True)
    return np.delete(best_first, best)
