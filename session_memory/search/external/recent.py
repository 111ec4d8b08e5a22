"""The vectors that were last fetched or made, which the next call is likely to need again."""

import threading
from collections import OrderedDict
from collections.abc import Iterable, Mapping

# About 10,000 passages of the default model, or the candidates of twenty queries.
_MOST_BYTES = 4_000_000


class RecentVectors:
    """Vectors by key, in memory only. Those that were not used for longest make way. Threads may share one."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._vectors: OrderedDict[int, bytes] = OrderedDict()
        self._bytes = 0

    def get(self, keys: Iterable[int]) -> dict[int, bytes]:
        """Return the vectors of those keys that are here."""
        with self._lock:
            found = {key: self._vectors[key] for key in keys if key in self._vectors}
            for key in found:
                self._vectors.move_to_end(key)
        return found

    def put(self, vectors: Mapping[int, bytes]) -> None:
        """Keep vectors under their keys."""
        with self._lock:
            for key, data in vectors.items():
                self._bytes += len(data) - len(self._vectors.pop(key, b""))
                self._vectors[key] = data
            while self._bytes > _MOST_BYTES:
                _, dropped = self._vectors.popitem(last=False)
                self._bytes -= len(dropped)
