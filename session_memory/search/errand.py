"""Work that may be slow, in a thread of its own, so that a caller can stop waiting for it."""

import threading
import time
from collections.abc import Callable

from session_memory.system.threads import Worker


class Errand:
    """A piece of work that has begun. It cannot be interrupted, so it must end by itself.

    Attributes:
        began: When, by `time.monotonic`.
        has_failed: Whether it raised an error, which is logged.
    """

    def __init__(self, name: str, work: Callable[[], None]) -> None:
        self.began = time.monotonic()
        self.has_failed = False
        self._work = work
        self._ended = threading.Event()
        Worker(name, self._run)

    @property
    def is_running(self) -> bool:
        """Whether it has yet to end."""
        return not self._ended.is_set()

    def wait_until(self, moment: float) -> bool:
        """Wait for its end, but not past a moment of `time.monotonic`, and say whether it has ended."""
        return self._ended.wait(max(moment - time.monotonic(), 0))

    def _run(self, _stopping: threading.Event) -> None:
        try:
            self._work()
        except BaseException:
            self.has_failed = True
            raise
        finally:
            self._ended.set()
