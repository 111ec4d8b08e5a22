"""Keeping what was merely said, and a repository's history, from burying what was recorded.

Hooks capture far more turns than an agent records events, on the same subjects and in the same words. So the two are
ranked apart, the records as if there were no talk, and the talk is then fitted in between them. Commits are
as many, and often tell what no longer holds, so what was learned is ranked apart in the same way.

The numbers were tuned on made-up talk about two made-up engineering logs; docs/benchmarks.md has the figures.
"""

from dataclasses import replace

import numpy as np

from session_memory.catalog.catalog import Catalog
from session_memory.catalog.table import Mask, Scores
from session_memory.domain.event import LEARNED_KIND
from session_memory.search.features import EVIDENCE_OF_RELATED, Weighed
from session_memory.search.match import Match
from session_memory.search.signals import Search

# Among thousands of turns, some fit any query. The best turn of the conversation in this place shows how well.
# Conversations are counted and not turns, since a turn that does answer lifts all those around it.
_PLACE_OF_CHANCE = 10
# Every turn loses this share of that one's evidence. With all of it, a subject that was much discussed would be lost.
_SHARE_OF_CHANCE = 0.4
# Against a leading record, the best turn counts by the first of these shares, the next by the second, and all others by
# the last. A question and its reply may both be needed, but further turns mostly say the same again.
_SHARES_AGAINST_A_RECORD = (0.7, 0.6, 0.4)
# The best turn is no echo, and counts in full, if it holds this much more of the query's words than the best record.
_MORE_OF_THE_WORDS = 0.1
_LEADING_RECORDS = 4  # with the best turn, they make the five hits that a reader takes in
# A record with less evidence seldom answers, so a turn that is likely to does not make way for it.
_EVIDENCE_OF_PLAUSIBLE = 3.0


def is_talk(catalog: Catalog, seen: Mask) -> Mask:
    """Mark the talk among the rows that a caller sees: what was captured, and once there is any, every other turn too.

    Where nothing is captured, the turns may be all that the memory is for, and they rank as any entry does.
    """
    captured: Mask = seen & catalog["captured"]
    if not captured.any():
        return captured
    return captured | (seen & catalog.labelled("kind", "turn"))


def is_record(catalog: Catalog, seen: Mask) -> Mask:
    """Mark, among the rows that a caller sees, those that are neither talk nor learned."""
    return seen & ~is_talk(catalog, seen) & ~catalog.labelled("kind", LEARNED_KIND)


def of_records(search: Search) -> Search:
    """Return the search as it would be with only records, so that no other sways a word's rarity or what is typical."""
    records = is_record(search.catalog, search.seen)
    return replace(search, seen=records, allowed=search.allowed & records)


def of_others(search: Search) -> list[Search]:
    """Return a search for what was learned and one for the talk, if the caller sees any.

    Their statistics come from the entries that are ranked before them too, since a few would tell little.
    """
    talk = is_talk(search.catalog, search.seen)
    learned = search.seen & ~talk & search.catalog.labelled("kind", LEARNED_KIND)
    others = []
    if learned.any():
        others.append(replace(search, seen=search.seen & ~talk, allowed=search.allowed & learned))
    if talk.any():
        others.append(replace(search, allowed=search.allowed & talk))
    return others


def evidence_beside(records: Weighed, talk: Weighed, catalog: Catalog, match: Match) -> Scores:
    """Return the evidence of talk or learned entries beside the records. They keep their order, and yield to equals."""
    is_learned = catalog.labelled("kind", LEARNED_KIND)[talk.rows].all()
    evidence = talk.evidence if is_learned else _beyond_chance(catalog, talk)
    if not len(evidence) or not len(records.rows):
        return evidence

    shares = np.take(_SHARES_AGAINST_A_RECORD, np.arange(len(evidence)), mode="clip")
    best = np.array([talk.rows[0], records.rows[0]])
    of_turn, of_record = match.words.shares @ match.words.held(best) + match.words_by_file(best)
    if of_turn > of_record + _MORE_OF_THE_WORDS:
        shares[0] = 1
    discounted = evidence * shares

    for to_beat in records.evidence[:_LEADING_RECORDS]:
        stays = discounted > to_beat
        if to_beat < _EVIDENCE_OF_PLAUSIBLE:
            stays |= evidence >= EVIDENCE_OF_RELATED
        evidence = np.where(stays, evidence, np.minimum(evidence, to_beat))
    return evidence


def _beyond_chance(catalog: Catalog, talk: Weighed) -> Scores:
    """Return the talk's evidence, less a part of what so many turns reach by chance."""
    _, best_of_each = np.unique(catalog["conversation"][talk.rows], return_index=True)
    if len(best_of_each) < _PLACE_OF_CHANCE:
        return talk.evidence
    by_chance = talk.evidence[np.sort(best_of_each)[_PLACE_OF_CHANCE - 1]]
    lowered: Scores = talk.evidence - _SHARE_OF_CHANCE * by_chance
    return lowered.clip(0)
