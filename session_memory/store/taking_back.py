"""Taking back a batch or a correction. Unlike a plain forget, it makes current again what they had superseded.

Each of its retractions names any batch, and the events that it revived, so that a restore can undo exactly that.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from session_memory.domain.event import Event
from session_memory.store import forgetting, updating
from session_memory.store.transaction import Transaction
from session_memory.store.view import View

# The keys in a retraction's `extra`.
_BATCH_KEY = "batch"
_REVIVED_KEY = "revived"


class Revival(NamedTuple):
    """An event that stays, though entries that are taken back supersede it.

    Attributes:
        id: The event's id.
        successors: Those entries.
        links: The corrections and amendments that say so.
        heir: What has superseded those entries in turn, and so supersedes this event from now on.
    """

    id: str
    successors: list[str]
    links: list[str]
    heir: str | None


def revivals(view: View, ids: Collection[str]) -> list[Revival]:
    """Return the events that these entries supersede, and that are not among them."""
    taken = set(ids)
    found = []
    for id, successions in view.stored.successions().items():
        ours = [each for each in successions if each.successor in taken]
        if not ours or id in taken or id not in view.stored or view.stored.is_purged(id):
            continue
        successors = [each.successor for each in ours]
        found.append(Revival(id, successors, [each.entry for each in ours], _heir(view, successors, taken)))
    return found


def current_again(view: View, ids: Collection[str]) -> list[str]:
    """Return the ids of the events that will be recalled again once these entries are taken back."""
    successions = view.stored.successions()
    found = []
    for revival in revivals(view, ids):
        has_other_successor = revival.heir or len(successions[revival.id]) > len(revival.links)
        if not has_other_successor and not view.is_forgotten(revival.id):
            found.append(revival.id)
    return found


def hiding_others(view: View, ids: Collection[str]) -> set[str]:
    """Return those of these entries that supersede an event which is not among them."""
    return {successor for revival in revivals(view, ids) for successor in revival.successors}


def reviving_entries(transaction: Transaction, ids: Collection[str]) -> list[Event]:
    """Return the amendments that free what these entries supersede."""
    entries = []
    for revival in revivals(transaction.view, ids):
        target = transaction.stored.get(revival.id)
        if target:
            entries.append(updating.link_entry(transaction, target, revival.links, revival.heir))
    return entries


def take_back(transaction: Transaction, targets: Sequence[Event], reason: str, batch: str | None = None) -> None:
    """Forget the owner's entries, and free what they supersede, in one write."""
    reviving = reviving_entries(transaction, [target.id for target in targets])
    transaction.append([*_retractions(transaction, targets, reason, batch), *reviving])
    transaction.update_overview()


def _retractions(transaction: Transaction, targets: Sequence[Event], reason: str, batch: str | None) -> list[Event]:
    revived: defaultdict[str, list[str]] = defaultdict(list)
    for revival in revivals(transaction.view, [target.id for target in targets]):
        for successor in revival.successors:
            revived[successor].append(revival.id)

    usual_reason = f"Taken back with {batch}" if batch else ""
    entries = []
    for target in targets:
        entry = forgetting.retraction_of(transaction.caller, target, reason or usual_reason)
        marks: dict[str, object] = {_BATCH_KEY: batch} if batch else {}
        if target.id in revived:
            marks[_REVIVED_KEY] = revived[target.id]
        entries.append(replace(entry, extra=marks))
    return entries


def to_undo(view: View, id: str, batch: str | None) -> list[Event]:
    """Return the retractions that a restore undoes. That of a batch leaves alone what was forgotten on its own."""
    standing = view.stored.retractions(id)
    return [each for each in standing if _BATCH_KEY in each.extra] if batch else standing


def restoring_entries(transaction: Transaction, targets: Sequence[Event], batch: str | None) -> list[Event]:
    """Return the amendments that bring forgotten events back, and supersede again what taking them back revived."""
    entries = []
    for target in targets:
        undone = to_undo(transaction.view, target.id, batch)
        if undone:
            entries.append(updating.link_entry(transaction, target, [each.id for each in undone]))
        for old in _revived_by(transaction.view, undone):
            if not transaction.stored.leads_to(target.id, old.id):  # which would make a loop
                entries.append(updating.link_entry(transaction, old, (), target.id))
    return entries


def count_by_batch(view: View, ids: Iterable[str]) -> Counter[str]:
    """Count those of these entries that were taken back, by the name of their batch."""
    counts: Counter[str] = Counter()
    for id in ids:
        marked = [each for each in view.stored.retractions(id) if _BATCH_KEY in each.extra]
        if marked:
            counts[str(marked[-1].extra[_BATCH_KEY])] += 1
    return counts


def _heir(view: View, successors: list[str], taken: set[str]) -> str | None:
    """The first entry down the chain of corrections that is not taken back."""
    successions = view.stored.successions()
    reached = set(successors)
    waiting = list(successors)
    while waiting:
        for each in reversed(successions.get(waiting.pop(), ())):
            if each.successor not in taken:
                return each.successor
            if each.successor not in reached:
                reached.add(each.successor)
                waiting.append(each.successor)
    return None


def _revived_by(view: View, undone: list[Event]) -> list[Event]:
    ids: list[str] = []
    for retraction in undone:
        listed = retraction.extra.get(_REVIVED_KEY)
        if isinstance(listed, list):  # a person or an export may have put anything there
            ids += map(str, listed)
    return list(filter(None, map(view.stored.get, dict.fromkeys(ids))))
