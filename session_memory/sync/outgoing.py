"""What a workspace sends to the hub, and in which order."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from session_memory.domain.event import Event, targets_of, without_text
from session_memory.store.view import View

_BATCH = 1_000  # entries in one transaction of the hub; an interrupted sync keeps the batches before
# The hub says nothing while it works on a batch, and a long silence counts as a failure. These keep that work short.
_BATCH_CHARS = 2_000_000
_BATCH_PURGES = 5  # for each, the hub searches all its rows


def as_sent(view: View, events: Iterable[Event], on_hub: set[str], member: str | None) -> list[Event]:
    """Return those of these entries that this member can send, without any text that was forgotten."""
    sent = []
    for event in events:
        if _is_anothers(event, member):
            continue  # only they can send it
        if event.purged and event.supersedes and on_hub.isdisjoint(event.retracts):
            # A correction that was purged before it was sent. The hub takes the marker's links only from it.
            sent += [replace(event, id=id, kind="event", retracts=(), purged=False) for id in event.retracts]
        if not view.is_forgotten(event.id):
            sent.append(event)
        elif event.supersedes:  # its text need not travel, but what it replaced stays replaced
            sent.append(without_text(event))
    return sent


def must_wait(view: View, event: Event, on_hub: set[str], member: str | None) -> bool:
    """Say whether an entry changes another member's event that the hub lacks, as after a restore from a backup.

    Sent now, it would lose that link.
    """
    targets = (view.stored.get(id) for id in targets_of(event) if id not in on_hub)
    return any(target and _is_anothers(target, member) for target in targets)


def batches(events: Sequence[Event]) -> Iterator[Sequence[Event]]:
    """Split entries into batches, such that each comes after the entries that it corrects or retracts."""
    while events:
        unsent = {event.id for event in events}
        later = [event for event in events if not unsent.isdisjoint(targets_of(event))]
        if len(later) == len(events):  # a circle, made by hand
            later = []
        later_ids = {event.id for event in later}
        ready = [event for event in events if event.id not in later_ids]
        yield from _cut(ready)
        events = later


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


def _is_anothers(event: Event, member: str | None) -> bool:
    return bool(member) and event.actor not in (None, member)
