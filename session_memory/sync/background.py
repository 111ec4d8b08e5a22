"""Syncing while a server runs. No call waits for it."""

import contextlib
import logging
import random
import threading
import time
from collections.abc import Iterator

from session_memory.domain.errors import SessionMemoryError
from session_memory.memory import Memory
from session_memory.sync import hubs
from session_memory.sync.exchange import Exchange, report_error
from session_memory.sync.remote import Remote
from session_memory.system.settings import hub_url
from session_memory.system.threads import Worker

_LOOK_SECONDS = 0.25  # between two looks for local writes
_GATHER_SECONDS = 0.05  # so that a busy hub's notifications are answered together
_HEARTBEAT_SECONDS = 15  # an exchange without any news, which covers a connection pooler that drops notifications
# After a failure the pause doubles, so that a hub that is down is not hammered.
_FIRST_PAUSE_SECONDS = 0.5
_LONGEST_PAUSE_SECONDS = 30
_LEAST_SHARE_OF_PAUSE = 0.5  # the rest is random, so that machines do not all come back at once
_LAST_EXCHANGE_SECONDS = 3  # time for a session's last writes to get out, without holding up the client's exit
_log = logging.getLogger(__name__)


@contextlib.contextmanager
def syncing(memory: Memory) -> Iterator[None]:
    """Keep a workspace in step with the hub, if one is set, in a thread that stops at the end of the block."""
    url = hub_url()
    if not url:
        yield
        return
    worker = Worker("sync", lambda stopping: _keep_syncing(memory, url, stopping))
    try:
        yield
    finally:
        worker.stop(_LAST_EXCHANGE_SECONDS)


def _keep_syncing(memory: Memory, url: str, stopping: threading.Event) -> None:
    """Whatever goes wrong, the next connection starts afresh."""
    pause = _FIRST_PAUSE_SECONDS
    while True:
        try:
            with hubs.connect(url, memory.workspace, listen=True) as remote:
                exchange = Exchange(memory, remote)
                is_last = stopping.is_set()
                exchange.run()
                pause = _FIRST_PAUSE_SECONDS
                if not is_last:
                    _follow_news(exchange, remote, stopping)
            return
        except (SessionMemoryError, OSError) as error:
            _log.debug("Sync failed, and will be tried again: %s", error)
            report_error(memory.workspace, error)
        except Exception as error:  # noqa: BLE001 - the server goes on, so sync must too
            _log.exception("Sync failed.")
            report_error(memory.workspace, error)
        if stopping.wait(pause * random.uniform(_LEAST_SHARE_OF_PAUSE, 1)):
            return
        pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)


def _follow_news(exchange: Exchange, remote: Remote, stopping: threading.Event) -> None:
    """Run an exchange whenever either side has news. After the signal to stop, it looks once more."""
    last_run = time.monotonic()
    is_last = False
    while not is_last:
        stopping.wait(_GATHER_SECONDS)
        hub_has_news = remote.wait_for_news(_LOOK_SECONDS)
        is_last = stopping.is_set()
        is_due = time.monotonic() - last_run >= _HEARTBEAT_SECONDS
        if hub_has_news or is_due or exchange.has_news():
            exchange.run()
            last_run = time.monotonic()
