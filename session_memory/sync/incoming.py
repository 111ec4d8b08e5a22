"""What a workspace takes from the hub."""

from collections.abc import Sequence
from dataclasses import replace

from session_memory.domain.event import Event
from session_memory.domain.filter import Filter
from session_memory.store.stored import StoredEntries
from session_memory.sync.remote import FOREIGN_KEY, Listed


def missing(stored: StoredEntries, entries: Sequence[Listed], *, private: bool) -> list[str]:
    """Return the ids of the listed entries that this workspace lacks and should have, in the order of their arrival.

    Whoever holds an event takes what changes it, and its successor, even if those are too old to be wanted.
    """
    lacking = [entry for entry in entries if entry.id not in stored and not stored.is_purged(entry.id)]
    taken = {entry.id for entry in lacking if entry.wanted}
    undecided = [entry for entry in lacking if not entry.wanted]
    links = [entry for entry in entries if entry.successor]

    def changes_ours(entry: Listed) -> bool:
        return any(target in taken or target in stored for target in entry.changes)

    # A successor that is taken may in turn have amendments and a successor.
    while True:
        count = len(taken)
        successors = {link.successor for link in links if changes_ours(link)}
        for entry in undecided:
            is_successor = entry.id in successors and (private or not entry.is_private)
            if is_successor or changes_ours(entry):
                taken.add(entry.id)
        if len(taken) == count:
            break

    stubs = stored.stubs()
    taken.update(entry.id for entry in entries if entry.id in stubs and _fills_stub(entry, private))
    return [entry.id for entry in entries if entry.id in taken]


def lacks_successor(stored: StoredEntries, entries: Sequence[Listed], taken: Sequence[str]) -> bool:
    """Say whether an amendment that is taken names a successor which is neither here nor listed with it."""
    listed = {entry.id for entry in entries}
    taken_ids = set(taken)
    successors = [entry.successor for entry in entries if entry.successor and entry.id in taken_ids]
    return any(id not in listed and id not in stored and not stored.is_purged(id) for id in successors)


def with_earlier_texts(stored: StoredEntries, event: Event) -> Event:
    """Return another tool's record such that it corrects the texts that it had before."""
    record = event.extra[FOREIGN_KEY]
    same_time = Filter(since=event.timestamp, until=event.timestamp, with_superseded=True)  # an edit keeps that
    held = filter(None, map(stored.get, stored.matching(same_time)))
    earlier = [each.id for each in held if each.extra.get(FOREIGN_KEY) == record and each.id != event.id]
    return replace(event, supersedes=tuple(earlier))


def _fills_stub(entry: Listed, private: bool) -> bool:
    return not entry.is_stub and (private or not entry.is_private)
