"""What a workspace sends to the hub, and in which order."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from session_memory.domain.access import is_member_name
from session_memory.domain.amendment import AMENDMENT_KIND, AMENDS_KEY, Amendment
from session_memory.domain.event import Event, targets_of, without_text
from session_memory.store.view import View
from session_memory.sync.remote import FOREIGN_KEY, Identity

_BATCH = 1_000  # entries in one transaction of the hub; an interrupted sync keeps the batches before
# The hub says nothing while it works on a batch, and a long silence counts as a failure. These keep that work short.
_BATCH_CHARS = 2_000_000
_BATCH_PURGES = 5  # for each, the hub searches all its rows


def named_by(event: Event) -> tuple[str, ...]:
    """Return the ids that the hub must hold before it can check an entry."""
    amendment = Amendment.of(event) if event.kind == AMENDMENT_KIND else None  # another's `extra` may be anything
    if amendment is None:
        return targets_of(event)
    successors = [amendment.successor] if amendment.successor else []
    return amendment.target, *successors, *amendment.undoes


def ours_to_send(events: Iterable[Event], identity: Identity) -> list[Event]:
    """Return those of these entries that this machine may send: its member's, and others' where the hub takes those."""
    return [event for event in events if not _is_anothers(event, identity) and FOREIGN_KEY not in event.extra]


def held_elsewhere(view: View, events: Iterable[Event]) -> set[str]:
    """Return the ids that these entries change, and that other machines may hold even if the hub does not.

    Another tool may have deleted its record since they read it. Of a purged entry we cannot tell whether it was one.
    """
    ids: set[str] = set()
    for event in events:
        if event.purged and event.scope != "user":
            ids.update(event.retracts)
        named = filter(None, map(view.stored.get, named_by(event)))
        ids.update(each.id for each in named if FOREIGN_KEY in each.extra)
    return ids


def as_sent(view: View, events: Sequence[Event], on_hub: set[str]) -> list[Event]:
    """Return those of these entries that can be sent, without any text that was forgotten."""
    successors = _successors(view, events, on_hub)
    sent = []
    for event in events:
        replaces = event.supersedes or not successors.isdisjoint((event.id, *event.retracts))
        if event.purged and replaces and on_hub.isdisjoint(event.retracts):
            # A correction or successor that was purged before it was sent. The hub takes links only to what it holds.
            sent += [replace(event, id=id, kind="event", retracts=(), purged=False) for id in event.retracts]
        if not view.is_forgotten(event.id):
            sent.append(event)
        elif replaces:  # its text need not travel, but what it replaced stays replaced
            sent.append(without_text(event))
    return sent


def must_wait(view: View, event: Event, on_hub: set[str], identity: Identity) -> bool:
    """Say whether an entry names one of another member's that the hub lacks, as after a restore from a backup.

    Sent now, it would lose that link.
    """
    named = (view.stored.get(id) for id in named_by(event) if id not in on_hub)
    return identity.checks_entries and any(entry and _is_anothers(entry, identity) for entry in named)


def needs_amendments(view: View, event: Event) -> bool:
    """Say whether an entry is an amendment, or a retraction that would mislead without the one that undid it."""
    if event.kind == AMENDMENT_KIND:
        return True
    return not event.purged and any(view.stored.is_undone(event.id, id) for id in event.retracts)


def for_hub(event: Event, on_hub: set[str]) -> Event | None:
    """Return an entry as it goes to a hub that holds these ids, or None if it stays home."""
    if event.kind != AMENDMENT_KIND:
        return event if on_hub.issuperset(event.retracts) else None  # what never left needs no taking back
    amendment = Amendment.of(event)
    if amendment is None or amendment.target not in on_hub:
        return None
    if amendment.successor and amendment.successor not in on_hub:
        return None

    # What never left needs no undoing.
    amendment = amendment._replace(undoes=[id for id in amendment.undoes if id in on_hub])
    # The hub takes only the plain spelling of these two. Fields that a later release wrote go as they are.
    others = {key: value for key, value in event.extra[AMENDS_KEY].items() if key not in ("supersededBy", "undoes")}
    changes = others | amendment.stored()[AMENDS_KEY]
    if changes.keys() == {"counter"}:
        return None
    return replace(event, extra={**event.extra, AMENDS_KEY: changes})


def batches(events: Sequence[Event]) -> Iterator[Sequence[Event]]:
    """Split entries into batches, such that each comes after the entries that it names."""
    while events:
        unsent = {event.id for event in events}
        later = [event for event in events if not unsent.isdisjoint(named_by(event))]
        if len(later) == len(events):  # a circle, made by hand
            later = []
        later_ids = {event.id for event in later}
        ready = [event for event in events if event.id not in later_ids]
        yield from _cut(ready)
        events = later


def _successors(view: View, events: Sequence[Event], on_hub: set[str]) -> set[str]:
    """The ids that those amendments which can be sent name as successors."""
    standing = [event for event in events if not view.is_forgotten(event.id)]
    going = {event.id for event in standing}
    successors = set()
    for amendment in filter(None, map(Amendment.of, standing)):
        if amendment.successor and (amendment.target in on_hub or amendment.target in going):
            successors.add(amendment.successor)
    return successors


def _cut(events: Sequence[Event]) -> Iterator[Sequence[Event]]:
    batch = []
    chars = 0
    purges = 0
    for event in events:
        batch.append(event)
        chars += len(event.content)
        if event.purged:
            purges += 1
        if len(batch) == _BATCH or chars >= _BATCH_CHARS or purges == _BATCH_PURGES:
            yield batch
            batch = []
            chars = 0
            purges = 0
    if batch:
        yield batch


def _is_anothers(event: Event, identity: Identity) -> bool:
    if not identity.member or event.actor in (None, identity.member):
        return False
    is_passed_on = not identity.checks_entries and event.scope != "user" and is_member_name(event.actor)
    return not is_passed_on
