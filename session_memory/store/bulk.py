"""Forgetting, purging and updating the entries of a selection, however many, for the workspace's owner.

Each takes the ids that the owner was shown, so nothing that was written since is touched. One that has gone since is
passed over.
"""

from collections.abc import Sequence
from dataclasses import replace

from session_memory.domain.event import Event
from session_memory.store import forgetting, taking_back, updating
from session_memory.store.transaction import Transaction


def forget(transaction: Transaction, ids: Sequence[str], reason: str, batch: str | None) -> list[str]:
    """Hide events in one write, and return their ids. With their `batch`, what they superseded is current again."""
    targets = _still_here(transaction, ids)
    ids = [target.id for target in targets]
    if batch:
        taking_back.take_back(transaction, targets, reason, batch)
    else:
        forgetting.forget(transaction, ids, reason)
    return ids


def purge(transaction: Transaction, ids: Sequence[str], batch: str | None) -> list[str]:
    """Erase entries, and return the files that may still hold their text. A `batch` counts as it does for `forget`."""
    ids = [id for id in ids if id in transaction.stored]
    if batch:
        transaction.append(taking_back.reviving_entries(transaction, ids))
    return forgetting.purge(transaction, ids)


def update(transaction: Transaction, ids: Sequence[str], wanted: updating.Update, batch: str | None) -> list[str]:
    """Change events in one write, and return the ids of those that were not as wanted already.

    A restore undoes only the forgetting, so that a chain of corrections comes back as it was.
    """
    targets = _still_here(transaction, ids)
    entries = taking_back.restoring_entries(transaction, targets, batch) if wanted.restore else []
    entries += updating.entries_for(transaction, targets, replace(wanted, restore=False))
    transaction.append(entries)
    transaction.update_overview()
    changed = {id for entry in entries for id in entry.cites}
    return [target.id for target in targets if target.id in changed]


def _still_here(transaction: Transaction, ids: Sequence[str]) -> list[Event]:
    stored = transaction.stored
    found = [stored.amended(id) for id in ids if not stored.is_purged(id)]
    return list(filter(None, found))
