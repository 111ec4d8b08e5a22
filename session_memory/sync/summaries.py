"""Keeping purged words out of summaries, where the hub does not rewrite those itself."""

from collections.abc import Collection, Sequence

from session_memory.domain.event import PURGED_TEXT, Event, cited_ids
from session_memory.domain.filter import Filter
from session_memory.memory import Memory
from session_memory.sync.remote import Listed, Remote

_ALL = Filter(("summary",), with_superseded=True)


def less_cleared(memory: Memory, remote: Remote, entries: Sequence[Listed]) -> list[Event]:
    """Return the summaries here that still quote what another machine has cleared from the hub's.

    They came after the purged event had gone from this machine, which therefore cannot tell its words.
    """
    marks = {entry.id: entry.purge_marks for entry in entries if entry.purge_marks and entry.wanted}
    with memory.view() as view:
        held = filter(None, map(view.stored.get, marks))
        behind = {each.id: each for each in held if each.content.count(PURGED_TEXT) < marks[each.id]}
    theirs = filter(None, remote.fetch(list(behind)))
    return [behind[each.id] for each in theirs if _place(each) == _place(behind[each.id])]


def after_purges(memory: Memory, on_hub: Collection[str]) -> list[Event]:
    """Take the lines that cite a purged event out of the summaries here, and return those that are on the hub."""
    with memory.view() as view:
        ids = [id for id in view.stored.matching(_ALL) if id in on_hub]
        summaries = list(filter(None, map(view.stored.get, ids)))
        purged = {id for each in summaries for id in cited_ids(each.content) if view.stored.is_purged(id)}
    if not purged:
        return summaries
    with memory.transaction() as transaction:
        transaction.erase(sorted(purged))
        return list(filter(None, map(transaction.stored.get, ids)))


def _place(event: Event) -> tuple[str, str, str | None]:
    return event.kind, event.scope, event.project
