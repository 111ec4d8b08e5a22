"""Retracting events: `forget` hides them, and `purge` also erases their text."""

from collections.abc import Sequence
from dataclasses import replace

from session_memory.domain import arguments, limits
from session_memory.domain.access import Audience
from session_memory.domain.amendment import AMENDMENT_KIND
from session_memory.domain.errors import InputError, StorageError
from session_memory.domain.event import RECALLED_KINDS, Event
from session_memory.domain.users import OF_USER_KEY
from session_memory.store.caller import Caller
from session_memory.store.transaction import Transaction
from session_memory.store.view import unknown_id
from session_memory.system import capture
from session_memory.system.redaction import redacted


def required_ids(given: object) -> tuple[str, ...]:
    """Read a caller's `ids`, of which there must be at least one."""
    ids = arguments.ids("ids", given)
    if not ids:
        raise InputError("ids: missing or empty. Give the ids of one or more events.")
    return ids


def checked_reason(given: object) -> str:
    """Return the reason for a forget as it is stored, or raise `InputError`."""
    return redacted(arguments.text("reason", given, limits.MAX_QUERY))


def forget(transaction: Transaction, ids: Sequence[str], reason: str) -> None:
    """Write a retraction for each event, or raise and write none. Forgetting an event twice is no error."""
    stored = transaction.stored
    retractions = []
    for id in ids:
        target = _target(transaction, id)
        # Another's retraction is not enough, nor is a forgotten source: either may be restored without this caller.
        actors = [retraction.actor for retraction in stored.retractions(target.id)]
        if not stored.is_retracted(target.id) or transaction.caller.actor not in actors:
            retractions.append(retraction_of(transaction.caller, target, reason))
    transaction.append(retractions)
    transaction.update_overview()


def purge(transaction: Transaction, ids: Sequence[str]) -> list[str]:
    """Erase entries and all that rests on them, and return the files that may still hold their text."""
    stored = transaction.stored
    ids = [stored.current_id(id) for id in ids]
    for id in ids:
        has_left_something = len(stored.with_derived([id])) > 1  # as after its entry was deleted by hand
        if id not in stored and not stored.is_purged(id) and not has_left_something:
            raise unknown_id("ids", id)

    asked_for = set(ids)
    markers = []
    for id in sorted(stored.with_derived(ids)):
        target = stored.amended(id)
        if target is None or stored.is_purged(id):
            continue
        if target.kind == AMENDMENT_KIND and id not in asked_for:  # its target's marker covers it
            continue
        if id in asked_for or not target.source.startswith("topics/"):  # a topic's statement falls with its source
            markers.append(retraction_of(transaction.caller, target, "Purged", purged=True))
    # The markers go first: if the process dies, the events are hidden, and a second purge finishes the work.
    transaction.append(markers)
    try:
        return transaction.erase(ids)
    except OSError as error:
        raise StorageError(
            f"The purge has not finished: {error.filename or 'a file'} cannot be written ({error.strerror}). "
            "The events are hidden. Run the same purge again to erase them."
        ) from error


def retraction_of(caller: Caller, target: Event, reason: str, *, purged: bool = False) -> Event:
    """Return the entry that hides an event. A purged correction hands on its links, so nothing is revived."""
    entry = caller.entry_about(target, kind="retraction", category="Retraction", content=reason or "Forgotten")
    if purged and Audience.of(target).is_user:  # the marker outlasts the user, whom their project may name
        entry = replace(entry, project=None, extra={OF_USER_KEY: True})
    return replace(entry, retracts=(target.id,), supersedes=target.supersedes if purged else (), purged=purged)


def _target(transaction: Transaction, id: str) -> Event:
    target = transaction.stored.get(transaction.stored.current_id(id))
    if not target or target.kind not in RECALLED_KINDS:
        raise unknown_id("ids", id)
    member = transaction.caller.member
    if member:
        if target.captured and not capture.is_shared():
            raise unknown_id("ids", id)
        # An admin may forget what they cannot read.
        if member.role != "admin" and not member.sees(Audience.of(target)):
            raise unknown_id("ids", id)
        member.check_forget(target)
    return target
