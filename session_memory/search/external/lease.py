"""Taking turns at a folder that only one process may have open."""

import contextlib
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Generic, TypeVar

import filelock

from session_memory.system.threads import Worker

_Opened = TypeVar("_Opened")

# Opening reads the whole folder, so it stays open between the requests of a call, unless someone else is waiting.
_IDLE_SECONDS = 2.0
_LOOK_SECONDS = 0.02  # between two looks at the queue, by the holder and by those who wait
_WAIT_SECONDS = 10.0  # for a turn; enough for several others to open a large folder first


class Lease(Generic[_Opened]):
    """Opens a folder when it is used, and closes it when it is idle or wanted elsewhere. Its owner calls `close`.

    Whoever has the folder open holds one lock file. Whoever is next holds another, which tells the first to finish, and
    keeps it from taking the next turn too. A thread watches for that while the folder is open.
    """

    def __init__(self, folder: Path, opening: Callable[[], contextlib.AbstractContextManager[_Opened]]) -> None:
        self._folder = folder
        self._opening = opening
        self._turn = filelock.FileLock(folder / "turn.lock", thread_local=False)
        self._queue = filelock.FileLock(folder / "queue.lock", thread_local=False)
        self._lock = threading.RLock()
        self._to_close = contextlib.ExitStack()
        self._opened: _Opened | None = None
        self._opened_as: int | None = None
        self._used_at = 0.0

    @contextlib.contextmanager
    def use(self) -> Iterator[_Opened]:
        """Give what `opening` gives, to one thread at a time. Raises `TimeoutError` if no turn comes."""
        if not self._lock.acquire(timeout=_WAIT_SECONDS):
            raise TimeoutError
        try:
            if self._opened is not None and self._must_give_way():
                self.close()
            yield self._open() if self._opened is None else self._opened
        except BaseException:
            self.close()  # what it has in memory may no longer be what is in the folder
            raise
        finally:
            self._used_at = time.monotonic()
            self._lock.release()

    def close(self) -> None:
        """End this turn, if there is one."""
        with self._lock:
            self._opened = None
            self._to_close.close()

    def _open(self) -> _Opened:
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        end = time.monotonic() + _WAIT_SECONDS
        with self._queue.acquire(_WAIT_SECONDS, _LOOK_SECONDS):
            self._turn.acquire(max(end - time.monotonic(), 0), _LOOK_SECONDS)
        self._to_close.callback(self._turn.release)
        self._opened_as = self._identity()
        self._opened = self._to_close.enter_context(self._opening())
        watcher = Worker("lease", self._watch)
        self._to_close.callback(watcher.stop, 0)
        return self._opened

    def _watch(self, stopping: threading.Event) -> None:
        while not stopping.wait(_LOOK_SECONDS):
            with self._lock:
                if stopping.is_set():
                    return
                if time.monotonic() > self._used_at + _IDLE_SECONDS or self._must_give_way():
                    self.close()

    def _must_give_way(self) -> bool:
        """Say whether someone is waiting, or the folder was deleted and what is open is therefore out of date."""
        if self._identity() != self._opened_as:
            return True
        try:
            with self._queue.acquire(0):
                return False
        except OSError:  # which a timeout is too
            return True

    def _identity(self) -> int | None:
        try:
            return Path(self._turn.lock_file).stat().st_ino
        except OSError:
            return None
