"""One event, and the forms that change it."""

from collections.abc import Sequence
from http import HTTPStatus
from typing import Any

from session_memory.dashboard import lists
from session_memory.dashboard.answers import Address, Given, WebPage, problem
from session_memory.domain.access import Audience
from session_memory.domain.errors import SessionMemoryError, quoted
from session_memory.domain.event import Event
from session_memory.memory import Memory
from session_memory.store import correcting, forgetting, taking_back, updating
from session_memory.store.browsing import Browsing
from session_memory.store.view import View

_OVERTAKEN = (
    "Your text was not saved, because this event was corrected in the meantime. "
    "The current version is above. To replace that one with your text, save again."
)


def event(memory: Memory, given: Given) -> WebPage:
    """Show one event whole, with its neighbours, its corrections, and the forms that change it."""
    with memory.view() as view:
        found = view.get(given["id"])
        if not found:
            return problem(f"There is no event {quoted(given['id'])}, or it was forgotten.", HTTPStatus.NOT_FOUND)
        browsing = _browsing_around(view, found)
        before, after = browsing.neighbours(found)
        values = {
            "event": found,
            "current": correcting.current_version(view, found),
            "before": lists.rows_of(view, before),
            "after": lists.rows_of(view, after),
            "chain": lists.rows_of(view, browsing.corrections(found)),
            "originals": view.oldest_first(taking_back.current_again(view, [found.id])),
            "repeats": [id for id in view.copies([found.id]) if id != found.id],
            "categories": view.config.categories,
        }
    return WebPage("event", values, address=Address(f"/event/{found.id}"))


def correct(memory: Memory, given: Given) -> WebPage | Address:
    """Record a correction and go to it, or show the form again with the reason why it was refused."""
    try:
        with memory.transaction() as transaction:
            category = given.get("category", "")
            result = correcting.correct_once(transaction, given["id"], category, given.get("content", ""))
    except SessionMemoryError as error:
        return _refused(memory, given, "correct", str(error))
    if result.current is None:
        return problem("This event was replaced, and what replaced it was forgotten.", HTTPStatus.CONFLICT)
    if not result.is_as_wanted:
        return _refused(memory, {**given, "id": result.current.id}, "correct", _OVERTAKEN, HTTPStatus.CONFLICT)
    return Address(f"/event/{result.current.id}", {"done": "corrected" if result.is_new else "repeated"})


def edit(memory: Memory, given: Given) -> WebPage | Address:
    """Change an event's tags, importance, cues or status, and show it again."""
    try:
        with memory.transaction() as transaction:
            stored = transaction.view.require("id", given["id"])
            changes = _changes(given, stored)
            if changes:
                updating.update(transaction, [stored.id], updating.Update.of(changes))
    except SessionMemoryError as error:
        return _refused(memory, given, "edit", str(error))
    return Address(f"/event/{given['id']}", {"done": "edited"})


def forget(memory: Memory, given: Given) -> Address:
    """Forget an event, with or without bringing back what it replaced, and go to where it can be undone."""
    reason = forgetting.checked_reason(given.get("reason"))
    with memory.transaction() as transaction:
        found = transaction.view.get(given["id"])
        originals = _originals_wanted(transaction.view, found, given)
        if found and originals:
            taking_back.take_back(transaction, [found], reason)
        else:
            forgetting.forget(transaction, [given["id"]], reason)
    if not found:  # it was forgotten already
        return Address("/forgotten")
    if originals:
        return Address(f"/event/{originals[-1]}", {"done": "taken-back", "about": found.id})
    return Address(f"/day/{found.timestamp.astimezone().date()}", {"done": "forgotten", "about": found.id})


def revive(memory: Memory, given: Given) -> Address:
    """Make an event that was replaced current again, with the repeats that were replaced along with it."""
    with memory.view() as view:
        found = view.require("id", given["id"])
        chain = _browsing_around(view, found).corrections(found)
    repeats = [each for each in chain if (each.content, each.superseded_by) == (found.content, found.superseded_by)]
    memory.update([each.id for each in repeats], restore=True)
    return Address(f"/event/{given['id']}", {"done": "revived"})


def _browsing_around(view: View, found: Event) -> Browsing:
    """A search may lead to the event of an application's user, which no list shows."""
    return view.with_users().browsing if Audience.of(found).is_user else view.browsing


def _changes(given: Given, stored: Event) -> dict[str, Any]:
    """Only what the person changed, since an agent may have changed the rest while the form was open."""
    typed = {
        "tags": _merged(_tags(given.get("tags", "")), _tags(given.get("shown_tags", "")), stored.tags),
        "cues": _merged(_cues(given.get("cues", "")), _cues(given.get("shown_cues", "")), stored.cues),
        "importance": given.get("importance"),
        "status": given.get("status"),
    }
    return {name: value for name, value in typed.items() if given.get(name) != given.get(f"shown_{name}")}


def _merged(typed: list[str], shown: list[str], stored: Sequence[str]) -> list[str]:
    """The list as it was typed, and whatever has been added to the stored one since the form was shown."""
    return [*typed, *(item for item in stored if item not in shown and item.removeprefix("#") not in shown)]


def _tags(text: str) -> list[str]:
    return [tag.strip().removeprefix("#") for tag in text.split(",")]


def _cues(text: str) -> list[str]:
    return list(filter(str.strip, text.splitlines()))


def _originals_wanted(view: View, found: Event | None, given: Given) -> list[str]:
    if found is None or given.get("original") != "back":
        return []
    return taking_back.current_again(view, [found.id])


def _refused(memory: Memory, given: Given, form: str, reason: str, status: int = HTTPStatus.BAD_REQUEST) -> WebPage:
    """The event's page, with one form open and still holding what was typed."""
    page = event(memory, given)
    return page._replace(values=page.values | {"refused": form, "refusal": reason}, status=status)
