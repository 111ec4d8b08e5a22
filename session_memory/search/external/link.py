"""The way to the store that the settings name: opening it, not waiting long for it, and pausing after it has failed."""

import contextlib
import logging
import os
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from pathlib import Path
from typing import TypeVar
from urllib.parse import urlsplit

from session_memory.search.errand import Errand
from session_memory.search.external.protocol import VectorStore, VectorStoreError
from session_memory.system.settings import setting

_Result = TypeVar("_Result")

NAME = "Qdrant"  # of the store, in messages
# For this long words answer alone, so that not every call waits for a store that is down.
_PAUSE_SECONDS = 10
# For one request outside `patience`. Closing waits 5 seconds for the background thread, which may be making one.
_REQUEST_SECONDS = 4.0

_log = logging.getLogger(__name__)


class Link:
    """Makes the requests of one process. Threads may share one, with no lock held. Its owner calls `close`.

    Args:
        location: The value of SESSION_MEMORY_QDRANT.

    Attributes:
        problem: Why the last request failed, in words for the user. It is empty once one has succeeded again.
    """

    def __init__(self, location: str) -> None:
        self.problem = ""
        self._location = location
        self._store: VectorStore | None = None
        self._opening = threading.Lock()
        self._trying_again = threading.Lock()  # held for the first request after a pause
        self._paused_until = 0.0
        self._is_closed = False
        self._of_thread = threading.local()  # has `seconds` inside `patience`: what is left of it

    @property
    def is_paused(self) -> bool:
        """Whether a request would fail at once."""
        return time.monotonic() < self._paused_until

    def resume(self) -> None:
        """End a pause, as for work that someone has asked for by name."""
        self._paused_until = 0.0
        self.problem = ""

    @contextlib.contextmanager
    def patience(self, seconds: float) -> Iterator[None]:
        """Wait this long at most for all that this thread asks of a server during the block."""
        self._of_thread.seconds = seconds
        try:
            yield
        finally:
            del self._of_thread.seconds

    def ask(self, request: Callable[[VectorStore], _Result]) -> _Result:
        """Return what a request gives. Raises `VectorStoreError` if it fails or is late, and during the pause after."""
        if not self.problem:
            return self._try(request)
        # One thread finds out whether it is back. In a server that is mostly the background's, so no call waits.
        if self.is_paused or not self._trying_again.acquire(blocking=False):
            raise VectorStoreError(self.problem)
        try:
            result = self._try(request)
            self.resume()
            return result
        finally:
            self._trying_again.release()

    def load(self) -> None:
        """Load the store's library, so that no call waits for that."""
        with contextlib.suppress(VectorStoreError):  # the first request reports it
            self._open()

    def close(self) -> None:
        """Close the store. A request that is under way ends by itself."""
        self._is_closed = True
        if self._store:
            self._store.close()

    def _try(self, request: Callable[[VectorStore], _Result]) -> _Result:
        try:
            store = self._open()
            return self._in_time(store, request) if store.is_remote else request(store)
        except VectorStoreError as error:
            _log.debug("Words answer alone for %d seconds. %s", _PAUSE_SECONDS, error)
            self._paused_until = time.monotonic() + _PAUSE_SECONDS
            self.problem = str(error)
            raise

    def _open(self) -> VectorStore:
        if self._is_closed:
            raise VectorStoreError(f"This Memory is closed, and no longer asks {NAME}. Open a new one.")
        with self._opening:
            if self._store is None:
                self._store = _qdrant(_checked(self._location))
            return self._store

    def _in_time(self, store: VectorStore, request: Callable[[VectorStore], _Result]) -> _Result:
        """A client's timeout is for each read, so only a thread of its own puts a limit on the whole request."""
        answer: Future[_Result] = Future()

        def run() -> None:
            try:
                answer.set_result(request(store))
            except Exception as error:  # noqa: BLE001 - it is raised again in the caller's thread
                answer.set_exception(error)

        seconds = getattr(self._of_thread, "seconds", _REQUEST_SECONDS)
        errand = Errand("vector store", run)
        has_ended = errand.wait_until(errand.began + seconds)
        if hasattr(self._of_thread, "seconds"):
            self._of_thread.seconds -= time.monotonic() - errand.began
        if not has_ended:
            raise VectorStoreError(f"{NAME} did not answer in time. Check its load, and the network.")
        return answer.result()


def _checked(location: str) -> str | Path:
    """Return a URL, or a folder's path. No message repeats the value, which may hold a password."""
    if "://" in location:
        return _checked_url(location)
    folder = Path(os.path.expanduser(location))  # `Path.expanduser` raises if there is no such user
    # A client starts its server in any folder that it likes, and "localhost:6333" is surely not meant as one.
    if not folder.is_absolute():
        raise VectorStoreError(
            f"SESSION_MEMORY_QDRANT takes {NAME}'s URL, such as http://localhost:6333, or a folder's full path."
        )
    return folder


def _checked_url(url: str) -> str:
    try:
        parts = urlsplit(url)
        is_usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_usable = False
    if "@" in url or "?" in url:
        raise VectorStoreError(f"{NAME}'s URL takes no password or query. Put the key in SESSION_MEMORY_QDRANT_KEY.")
    if not is_usable:
        raise VectorStoreError(f"SESSION_MEMORY_QDRANT is no usable URL. {NAME}'s looks like http://localhost:6333.")
    return url


def _qdrant(location: str | Path) -> VectorStore:
    try:
        from session_memory.search.external.qdrant import Qdrant  # noqa: PLC0415 (an extra, and slow to import)
    except ImportError:
        raise VectorStoreError(
            f"{NAME} needs session-memory's `qdrant` extra. Install that, or unset SESSION_MEMORY_QDRANT."
        ) from None
    key = setting("SESSION_MEMORY_QDRANT_KEY")
    return Qdrant(location, key.strip() if key else None)
