"""All that an open workspace has of its external store, and that outlasts a reload of the catalog."""

import contextlib
import threading
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from session_memory.catalog.catalog import Catalog
from session_memory.catalog.columns import name_key
from session_memory.search.external.erasure import Erasure
from session_memory.search.external.keys import Keys
from session_memory.search.external.link import NAME, Link
from session_memory.search.external.protocol import VectorStoreError
from session_memory.search.external.reading import Reading
from session_memory.search.external.recent import RecentVectors

_Result = TypeVar("_Result")

# A query takes two passes, or three if it weighs its candidates' neighbours. The rest are for entries that other calls
# write meanwhile. What the last pass still lacks is weighed by its words.
_MOST_PASSES = 6


class External:
    """The store at `location`, for the workspace whose cache is in `cache_folder`. `Erasure` explains the rest.

    Attributes:
        name: Of the store, for messages.
        folder: The part of the cache that tells of this store.
        link: Makes the requests.
        erasure: Deletes what was purged.
        recent: The few vectors that this process has.
        reading: That of the pass under way. Hold the catalog's lock to use it.
        lacking: Keys that a reading did not find in the store, for the vectors to take. Hold that lock too.
    """

    name = NAME

    def __init__(
        self, location: str, cache_folder: Path, lock: threading.RLock, latest_catalog: Callable[[], Catalog]
    ) -> None:
        self.folder = cache_folder / f"external-{name_key(location)}"
        self.link = Link(location)
        self.erasure = Erasure(self.folder, self.link, lock, latest_catalog)
        self.recent = RecentVectors()
        self.reading: Reading | None = None
        self.lacking: list[Keys] = []
        self._lock = lock

    def read(self, one_pass: Callable[[], _Result], seconds: float | None) -> _Result:
        """Run a pass until it has had all the vectors that it needs, and return what it gave then. Hold no lock.

        A server is given `seconds` in all, or with None a few for each request. If it fails, a pass goes by words.
        """
        reading = Reading(self.recent)
        with self.link.patience(seconds) if seconds else contextlib.nullcontext():
            for _ in range(_MOST_PASSES - 1):
                result = self._run(one_pass, reading)
                if reading.is_complete:
                    return result
                self._fetch(reading)
        return self._run(one_pass, reading)

    def _run(self, one_pass: Callable[[], _Result], reading: Reading) -> _Result:
        with self._lock:
            reading.begin_pass()
            self.reading = reading
            try:
                return one_pass()
            finally:
                self.reading = None

    def _fetch(self, reading: Reading) -> None:
        with contextlib.suppress(VectorStoreError):  # the link keeps the reason, by which the next pass goes by words
            lacking = reading.fetch(self.link)
            with self._lock:
                self.lacking.append(lacking)
