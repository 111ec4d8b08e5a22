"""Finding pairs of events in which the newer may have made the older stale. Only a reader can tell whether it has."""

from collections.abc import Sequence
from typing import NamedTuple

from session_memory.consolidation.amendable import may_be_superseded
from session_memory.consolidation.quoting import wording
from session_memory.domain.access import Audience
from session_memory.domain.event import Event
from session_memory.domain.filter import Filter
from session_memory.store.recording import repeats_replaced
from session_memory.store.view import View

_MOST_LISTED = 5  # about as many as a person will check after a command
# Below these, benchmarks/stale.py finds hardly another right pair. With cues, right pairs stand out more.
_LEAST_LIKENESS = 0.535
_LEAST_LIKENESS_WITH_CUES = 0.585
_EVENTS_SEARCHED = 200  # each costs a search, so this keeps the list cheap however long the journal is
_PAIRS_AN_EVENT = 3  # as many as an agent is shown when it records
_HITS_AN_EVENT = 8  # more than that, since some are for other readers


class Pair(NamedTuple):
    """Two current events for the same readers, and how alike they are, from 0 to 1."""

    older: Event
    newer: Event
    likeness: float


def stale_pairs(
    view: View,
    limit: int = _MOST_LISTED,
    *,
    fresh: int = 0,
    least: float | None = None,
    searched: int = _EVENTS_SEARCHED,
    projects: Sequence[str] = (),
) -> list[Pair]:
    """Return the pairs that a person should check, the likeliest first. No event is the older in two of them.

    Args:
        view: The owner's view. A member's raises `AccessError`.
        limit: The most pairs to return.
        fresh: How many of the newest events are new to the reader. Their pairs go before all others, since
            look-alikes that are both true would otherwise fill every list.
        least: The lowest likeness that counts, in place of the tuned ones.
        searched: How many of the newest events may be the newer of a pair. The older may be of any age.
        projects: Only pairs whose newer event is in one of these.
    """
    events = view.newest(Filter(("event",), projects=projects, dated=True), searched)
    found = [*_closest_pairs(view, events[:fresh]), *_closest_pairs(view, events[fresh:])]

    by_older: dict[str, Pair] = {}
    for pair in found:
        if len(by_older) == limit:
            break
        threshold = _threshold(pair) if least is None else least
        if pair.likeness >= threshold and may_link(view, pair):
            by_older.setdefault(pair.older.id, pair)
    return list(by_older.values())


def pairs_of(view: View, newer: Event) -> list[Pair]:
    """Pair an event with the earlier ones that it is most like, the closest first. It checks no rights."""
    pairs = []
    for hit in view.similar(newer, _HITS_AN_EVENT):
        older = hit.event
        is_repeat = wording(older) == wording(newer)  # which confirms the older
        if Audience.of(older) == Audience.of(newer) and older.timestamp <= newer.timestamp and not is_repeat:
            pairs.append(Pair(older, newer, hit.score))
    return pairs[:_PAIRS_AN_EVENT]


def may_link(view: View, pair: Pair) -> bool:
    """Say whether both events are current, and all that a link would hide may be. It takes the owner's view."""
    if view.is_gone(pair.older.id) or view.is_gone(pair.newer.id):
        return False
    return all(may_be_superseded(view.stored, event) for event in hidden_by(view, pair))


def hidden_by(view: View, pair: Pair) -> list[Event]:
    """Return the events that linking a pair would supersede: the older one, and then its repeats."""
    repeats = repeats_replaced(view, pair.older, pair.newer)
    return [pair.older, *(event for event in repeats if event.id != pair.older.id)]


def _closest_pairs(view: View, events: list[Event]) -> list[Pair]:
    """One pair an event, the likeliest first. An event seldom replaces two, so its second match is mostly wrong."""
    pairs = [pair for event in events for pair in pairs_of(view, event)[:1]]
    return sorted(pairs, key=lambda pair: pair.likeness, reverse=True)


def _threshold(pair: Pair) -> float:
    return _LEAST_LIKENESS_WITH_CUES if pair.older.cues and pair.newer.cues else _LEAST_LIKENESS
