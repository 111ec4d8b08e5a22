"""What was forgotten, and the way back."""

from typing import NamedTuple

from session_memory.dashboard import lists
from session_memory.dashboard.answers import Address, Given, WebPage, in_project
from session_memory.domain.errors import InputError, quoted
from session_memory.domain.event import Event
from session_memory.domain.users import is_user
from session_memory.memory import Memory
from session_memory.store import bulk
from session_memory.store.selection import Selection
from session_memory.store.updating import Update

_RESTORE = Update({}, restore=True)


class Forgotten(NamedTuple):
    """A forgotten event, and the last retraction of it."""

    event: Event
    retraction: Event


def forgotten(memory: Memory, given: Given) -> WebPage:
    """List the events that can be restored, the last one to be forgotten first."""
    offset = lists.offset(given)
    with memory.view() as view:
        events = Selection(in_project(given)).to_update(view, _RESTORE)
        found = [Forgotten(event, view.stored.retractions(event.id)[-1]) for event in reversed(events)]
        found = [each for each in found if not is_user(each.retraction.actor)]  # that is their own affair
        found.sort(key=lambda each: each.retraction.timestamp, reverse=True)
        shown = found[offset : offset + lists.PAGE_ROWS]
        items = [(lists.row_of(view, each.event), each.retraction) for each in shown]
    span = lists.Span(offset + 1, offset + len(shown), len(found))
    return WebPage("forgotten", {"items": items, "span": span})


def restore(memory: Memory, given: Given) -> Address:
    """Undo a forget and nothing else, so that a chain of corrections comes back as it was, and go to the event."""
    with memory.transaction() as transaction:
        bulk.update(transaction, [given["id"]], _RESTORE, None)
        if not transaction.view.get(given["id"]):
            raise InputError(f"{quoted(given['id'])} cannot come back: it was purged, or rests on a forgotten event.")
    return Address(f"/event/{given['id']}", {"done": "restored"})
