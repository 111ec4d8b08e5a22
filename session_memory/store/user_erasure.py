"""Erasing one of an application's users: their entries, their topics and their name."""

from session_memory.domain import limits, times
from session_memory.domain.errors import StorageError
from session_memory.domain.event import Event, new_id
from session_memory.domain.users import ERASED_KEY, OF_USER_KEY
from session_memory.store.transaction import Transaction


def erase_user(transaction: Transaction, actor: str) -> list[str]:
    """Erase all that is a user's or rests on it, and return the files that may still hold some of that."""
    stored = transaction.stored
    stored.rescan()  # a file that git has just brought counts too
    ids = stored.of_user(actor)
    unmarked = [id for id in ids if not stored.is_purged(id) and not stored.is_statement(id)]
    # The markers go first: if the process dies, the events are hidden, and a second call finishes the work.
    starts = range(0, len(unmarked), limits.MAX_BATCH)
    transaction.append([_marker(unmarked[start : start + limits.MAX_BATCH]) for start in starts])
    try:
        # Even with no ids, since an earlier call may have died before it had cleared the cache.
        return transaction.erase(ids, user=actor)
    except OSError as error:
        raise StorageError(
            f"The user is not erased yet: {error.filename or 'a file'} cannot be written ({error.strerror}). "
            "Their events are hidden. Erase the user again to finish."
        ) from error


def _marker(ids: list[str]) -> Event:
    """It keeps an old export from bringing the entries back, and tells nothing but their ids."""
    return Event(
        id=new_id(),
        timestamp=times.now(),
        category="Retraction",
        content="Purged",
        kind="retraction",
        retracts=tuple(ids),
        purged=True,
        extra={OF_USER_KEY: True, ERASED_KEY: True},
    )
