"""Correcting an event from a form, which may be sent twice, or long after it was shown."""

from typing import NamedTuple

from session_memory.domain.event import Event
from session_memory.store import recording
from session_memory.store.transaction import Transaction
from session_memory.store.view import View


class Corrected(NamedTuple):
    """What came of a correction.

    Attributes:
        current: The version that holds now, or None if what replaced the event was forgotten.
        is_new: Whether this correction wrote that version.
        is_as_wanted: Whether that version says what this correction says.
    """

    current: Event | None
    is_new: bool
    is_as_wanted: bool


def correct_once(transaction: Transaction, id: str, category: str, content: str) -> Corrected:
    """Supersede an event, unless that has happened since it was read. It keeps its cues and its status."""
    view = transaction.view
    old = view.require("id", id)
    cues = () if old.captured else old.cues  # those must stay on this machine
    given = {"category": category, "content": content, "supersedes": old.id, "status": old.status, "cues": cues}
    draft = recording.Draft.of(view.config, given)
    if not old.superseded_by:
        (new,) = recording.record(transaction, [draft])
        return Corrected(new, is_new=True, is_as_wanted=True)

    current = current_version(view, old)
    is_repeat = current is not None and (current.category, current.content) == (draft.category, draft.content)
    return Corrected(current, is_new=False, is_as_wanted=is_repeat)


def current_version(view: View, event: Event) -> Event | None:
    """Follow an event's corrections to the last, and return that unless it is forgotten. It takes the owner's view."""
    successions = view.stored.successions()
    id = event.id
    passed = set()
    while successions.get(id) and id not in passed:  # entries that were edited by hand may form a loop
        passed.add(id)
        id = successions[id][-1].successor
    last = view.get(id)
    return None if last is None or last.superseded_by else last
