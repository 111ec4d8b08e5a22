"""Syncing while a server runs. No call waits for it."""

import contextlib
import logging
import random
import threading
import time
from collections.abc import Iterator

from session_memory.domain.errors import SessionMemoryError
from session_memory.memory import Memory
from session_memory.store import status
from session_memory.system.settings import setting

_LOOK_SECONDS = 0.25  # for local writes
_HEARTBEAT_SECONDS = 15  # also covers a connection pooler that drops notifications
_LONGEST_PAUSE_SECONDS = 30
_FAREWELL_SECONDS = 3
_log = logging.getLogger(__name__)


@contextlib.contextmanager
def syncing(memory: Memory) -> Iterator[None]:
    """Does nothing unless a hub is set. At the end it waits briefly, so that a session's last writes get out."""
    if not (url := setting("SESSION_MEMORY_HUB")):
        yield
        return
    stop = threading.Event()
    thread = threading.Thread(target=_keep_syncing, args=(memory, url, stop), name="hub", daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join(_FAREWELL_SECONDS)


def _keep_syncing(memory: Memory, url: str, stop: threading.Event) -> None:
    pause = 0.5
    while True:
        try:
            for _ in _exchanges(memory, url, stop):
                pause = 0.5
            return
        except Exception as error:  # whatever went wrong, the next connection starts afresh
            if not isinstance(error, SessionMemoryError | OSError):
                _log.exception("Sync failed.")
            status.report_hub_error(memory._store, error)
        if stop.wait(pause * random.uniform(0.5, 1)):
            return
        pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)


def _exchanges(memory: Memory, url: str, stop: threading.Event) -> Iterator[object]:
    from session_memory.sync import connection, sync

    with connection.connect(url) as database:
        database.execute("LISTEN session_memory")
        exchange, due = sync.Exchange(memory, database), 0.0
        while True:
            notified = list(database.notifies(timeout=_LOOK_SECONDS, stop_after=1)) if due else []
            last = stop.is_set()
            if notified or time.monotonic() >= due or exchange.has_news():
                yield exchange.run()
                due = time.monotonic() + _HEARTBEAT_SECONDS
            if last:
                return
            stop.wait(0.05)  # a busy hub's notifications are answered together
