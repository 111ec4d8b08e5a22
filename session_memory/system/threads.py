"""The one way in which the product starts a thread. Whoever starts a `Worker` owns it, and stops it."""

import logging
import threading
from collections.abc import Callable

_log = logging.getLogger(__name__)


class Worker:
    """A running thread. Its work is given an event that says when to return."""

    def __init__(self, name: str, work: Callable[[threading.Event], None]) -> None:
        self._stopping = threading.Event()
        # A daemon, so that work which is stuck in a network call cannot keep the process alive.
        self._thread = threading.Thread(target=self._run, args=(work,), name=f"session-memory {name}", daemon=True)
        self._thread.start()

    def stop(self, seconds: float) -> None:
        """Tell the work to return, and wait for that at most this long."""
        self._stopping.set()
        # The garbage collector may close an owner from any thread, also from this one.
        if self._thread is threading.current_thread():
            return
        self._thread.join(seconds)
        if self._thread.is_alive():
            _log.debug("The thread %r is still busy, and ends after its current step.", self._thread.name)

    def _run(self, work: Callable[[threading.Event], None]) -> None:
        try:
            work(self._stopping)
        except Exception:  # noqa: BLE001 - a thread has no caller to tell
            _log.exception("The thread %r failed.", threading.current_thread().name)
