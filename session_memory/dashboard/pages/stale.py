"""Pairs of events in which the newer may have made the older stale."""

from session_memory.consolidation.pairs import Pair, may_link, stale_pairs
from session_memory.dashboard import lists
from session_memory.dashboard.answers import Address, Given, WebPage, in_project
from session_memory.memory import Memory
from session_memory.store import updating
from session_memory.store.view import View

_MOST_PAIRS = 20  # about as many as a person will check in one sitting


def stale(memory: Memory, given: Given) -> WebPage:
    """List the pairs that a person should check, the likeliest first."""
    memory.embed_new()

    def page(view: View) -> WebPage:
        found = stale_pairs(view, _MOST_PAIRS, projects=in_project(given).projects)
        return WebPage("stale", {"pairs": [lists.rows_of(view, (pair.older, pair.newer)) for pair in found]})

    return memory.with_vectors(page)


def link(memory: Memory, given: Given) -> Address:
    """Let the newer of a pair supersede the older, if both still hold, and go back to the list."""
    with memory.transaction() as transaction:
        older = transaction.view.get(given.get("older", ""))
        newer = transaction.view.get(given.get("newer", ""))
        if not (older and newer and may_link(transaction.view, Pair(older, newer, likeness=0))):
            return Address("/stale", {"done": "overtaken"})
        updating.update(transaction, [older.id], updating.Update({}, successor=newer.id))
    return Address("/stale", {"done": "linked", "about": older.id})
