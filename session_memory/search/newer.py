"""Telling from its words that a later entry restates a fact, where nobody has linked the two.

The rule is narrow, since entries that look alike are often all still true. Its words are English.
"""

import re

import numpy as np

from session_memory.catalog.catalog import Catalog
from session_memory.catalog.table import Rows, Scores
from session_memory.domain.terms import terms
from session_memory.search import signals
from session_memory.search.match import Match
from session_memory.search.signals import Search

_CHANGE = re.compile(
    r"\b(?:now|no longer|instead of|rather than|moved|switched|migrated|relocated|changed|replaced|renamed|reverted"
    r"|updated|upgraded|downgraded|bumped|raised|lowered|increased|decreased|reduced|extended|shortened)\b",
    re.I,
)
_ABOUT_THE_PAST = re.compile(
    r"\b(?:before|originally|previously|previous|earlier|initially|at first|former|formerly|old|used? to be)\b", re.I
)
# "Flags moved to Unleash" answers "where are flags managed?", though it lacks that verb.
_VERB = re.compile(r"\b(?:[a-z]{3,}ed|use[sd]?|runs?)\b")

_CLOSE_HITS = 5  # only these are looked at
# How alike the later entry must be, and how much less evidence it may have. One that tells of a change needs less.
_ALIKE = 0.7
_BEHIND = 2
_ALIKE_IF_CHANGE = 0.5
_BEHIND_IF_CHANGE = 6


def tells_of_change(text: str) -> bool:
    """Say whether a text starts out by saying that something is no longer as it was."""
    return bool(_CHANGE.search(text, 0, signals.LEADING_CHARS))


def place_of_newer(search: Search, match: Match, rows: Rows, evidence: Scores) -> int:
    """Return the place of the latest close hit that restates the best one, or 0 if none does. `rows` is best first."""
    if match.in_period is not None or _ABOUT_THE_PAST.search(match.text):
        return 0
    catalog = search.catalog
    leading = rows[:_CLOSE_HITS][evidence[:_CLOSE_HITS] > evidence[0] - _BEHIND_IF_CHANGE]
    best = int(rows[0])
    later = _later_peers(catalog, best, leading)
    if not len(later) or not search.allowed[best]:  # what replaced a superseded one is known
        return 0

    held = match.words.held(np.append(best, later))
    lacked = held[:, :1] & ~held[:, 1:]
    is_verb = np.isin(match.words.terms, terms(" ".join(_VERB.findall(match.text))))
    likeness = signals.likeness(search, best, later)
    for number in reversed(range(len(later))):
        place = leading.tolist().index(later[number])
        if tells_of_change(catalog.event(later[number]).content):
            restates = likeness[number] > _ALIKE_IF_CHANGE and not lacked[~is_verb, number].any()
        else:
            is_close = evidence[place] > evidence[0] - _BEHIND
            restates = is_close and likeness[number] > _ALIKE and not lacked[:, number].any()
        if restates:
            return int(place)
    return 0


def _later_peers(catalog: Catalog, row: int, among: Rows) -> Rows:
    """Return those of some rows that are dated after this one of them, oldest first.

    The same words about another project are another fact, and a summary that repeats an event is no news.
    """
    is_peer = catalog["dated"][among]
    for column in ("project", "kind"):
        is_peer = is_peer & (catalog[column][among] == catalog[column][row])
    oldest_first = catalog.in_order(among[is_peer])
    if row not in oldest_first:
        return np.zeros(0, np.intp)
    return oldest_first[oldest_first.tolist().index(row) + 1 :]
